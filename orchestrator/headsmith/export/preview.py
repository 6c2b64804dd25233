"""Light files to look at while later stages work."""

from collections.abc import Iterable
from dataclasses import replace

import cv2

from headsmith.core.maps import RenderMaps
from headsmith.core.mesh import Geometry
from headsmith.export.glb import encode_glb
from headsmith.export.png import Image, encode_png

GEOMETRY_FILE = "geometry.glb"
PREVIEW_TEXELS = 512


def geometry_preview(geometry: Geometry) -> dict[str, bytes]:
    """The first LOD in clay, without blendshapes."""
    return {GEOMETRY_FILE: encode_glb(replace(geometry.meshes[0], shape_names=()))}


def maps_preview(maps: RenderMaps, names: Iterable[str]) -> dict[str, bytes]:
    """`NAME.png` for each named field of the maps, at most `PREVIEW_TEXELS` wide."""
    return {f"{name}.png": encode_png(_shrink(getattr(maps, name))) for name in names}


def _shrink(image: Image) -> Image:
    size = min(len(image), PREVIEW_TEXELS)
    return cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA)
