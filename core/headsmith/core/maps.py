"""What the render-map stage gives and the colour stage changes."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import UInt8

from headsmith.core.mesh import Material

REGION_CHANNELS = ("lips", "brows", "tongue", "kept")
"""Coverage of each region; the rest is skin. `kept` keeps its colour: hair, ink, and the mouth's and eyes' linings."""


@dataclass(frozen=True, eq=False)
class PartMaps:
    """The material of a part that lies outside the skin's atlas."""

    material: Material
    albedo: UInt8[np.ndarray, "rows columns channels"]
    """sRGB, with a fourth channel of coverage where the part is see-through."""
    roughness: float
    specular: float
    normal: UInt8[np.ndarray, "rows columns 3"] | None = None


@dataclass(frozen=True, eq=False)
class RenderMaps:
    """The skin's and the tongue's maps. Albedo is sRGB, the rest are linear, and normals are tangent-space, Y+."""

    albedo: UInt8[np.ndarray, "H W 3"]
    normal: UInt8[np.ndarray, "H W 3"]
    gloss: UInt8[np.ndarray, "H W"]
    """255 less glTF's roughness."""
    specular: UInt8[np.ndarray, "H W"]
    """The strength of `KHR_materials_specular`: about 0.7 of 255 on skin."""
    occlusion: UInt8[np.ndarray, "H W"]
    regions: UInt8[np.ndarray, "H W 4"]
    parts: tuple[PartMaps, ...]
