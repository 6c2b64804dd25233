"""The shape map that G_R reads: a head's displacement from the mean, drawn in the atlas (section 4.1)."""

import numpy as np
from jaxtyping import Float, Float32

from headsmith.core.raster import AtlasRaster
from headsmith.core.template import Template
from headsmith.geometry.shape_model import MM_PER_METRE

SHAPE_MAP_SIZE = 128


class ShapeMapBaker:
    def __init__(self, template: Template) -> None:
        self._raster = AtlasRaster.of(template, SHAPE_MAP_SIZE)

    def __call__(self, displacement: Float[np.ndarray, "V 3"]) -> Float32[np.ndarray, "128 128 3"]:
        """From metres at the vertices to millimetres at the texels."""
        return self._raster.bake(displacement * MM_PER_METRE)
