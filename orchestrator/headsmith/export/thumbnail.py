"""A small lit picture of an exported head, drawn without a GPU."""

import math
from pathlib import Path

import cv2
import numpy as np
from jaxtyping import Float32, Int, UInt8

from headsmith.core.raster import cover
from headsmith.export.container import COMPONENT_TYPES, read_document, read_views

THUMBNAIL_PIXELS = 224
SUPERSAMPLING = 1.5
MOST_TEXELS = 512
BACKGROUND = 104
FAR_METRES = -1e9
FRAME_METRES = 0.28
CENTER_METRES = np.array([0.022, -0.012], np.float32)
YAW_RADIANS = math.radians(20)
KEY_LIGHT = np.array([-0.42, 0.45, 0.79], np.float32)
AMBIENT = 0.3
GAMMA = 2.2
# Brows and the lash line are also painted on the skin, and the rest is hidden at rest.
DRAWN_MATERIALS = ("skin", "eyes")


class _Reader:
    """Reads the tightly packed GLBs that this package writes."""

    def __init__(self, glb: bytes, folder: Path) -> None:
        self._folder = folder
        self.document = read_document(glb)
        self._views = [np.frombuffer(view, np.uint8) for view in read_views(glb, self.document)]

    def array(self, index: int) -> np.ndarray:
        accessor = self.document["accessors"][index]
        dtype = next(kind for kind, code in COMPONENT_TYPES.items() if code == accessor["componentType"])
        return np.asarray(self._views[accessor["bufferView"]].view(dtype).reshape(accessor["count"], -1))

    def albedo(self, material: int) -> UInt8[np.ndarray, "rows columns 3"]:
        texture = self.document["materials"][material]["pbrMetallicRoughness"]["baseColorTexture"]["index"]
        image = self.document["images"][self.document["textures"][texture]["source"]]
        png = np.fromfile(self._folder / image["uri"], np.uint8) if "uri" in image else self._views[image["bufferView"]]
        return np.asarray(cv2.imdecode(png, cv2.IMREAD_COLOR_RGB))


def draw_thumbnail(
    glb: bytes, albedo: UInt8[np.ndarray, "H W 3"] | None = None, folder: Path = Path()
) -> UInt8[np.ndarray, "rows columns 3"]:
    """The head a little from its left, under one light.

    The skin's `albedo`, where it is at hand, saves decoding it. Shared textures are found from the head's `folder`.
    """
    reader = _Reader(glb, folder)
    cosine, sine = math.cos(YAW_RADIANS), math.sin(YAW_RADIANS)
    turn = np.array([[cosine, 0, sine], [0, 1, 0], [-sine, 0, cosine]], np.float32)
    size = round(THUMBNAIL_PIXELS * SUPERSAMPLING)
    picture = np.full((size, size, 3), BACKGROUND, np.uint8)
    nearest = np.full((size, size), FAR_METRES, np.float32)
    for primitive in reader.document["meshes"][0]["primitives"]:
        material = reader.document["materials"][primitive["material"]]["name"]
        if material not in DRAWN_MATERIALS:
            continue
        texture = albedo if material == "skin" and albedo is not None else reader.albedo(primitive["material"])
        while len(texture) > MOST_TEXELS:
            texture = cv2.resize(texture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        positions, normals, uvs = (
            reader.array(primitive["attributes"][name]) for name in ("POSITION", "NORMAL", "TEXCOORD_0")
        )
        positions = positions @ turn
        lights = (AMBIENT + (1 - AMBIENT) * np.maximum(normals @ turn @ KEY_LIGHT, 0)) ** (1 / GAMMA)
        screen = (positions[:, :2] - CENTER_METRES) * np.array([1, -1], np.float32) / FRAME_METRES + 0.5
        texels = uvs * np.array(texture.shape[1::-1], np.float32) - 0.5
        values = np.vstack([screen.T, positions[:, 2], lights, texels.T])
        box, (depth, light, column, row) = _rasterize(values, reader.array(primitive["indices"]).reshape(-1, 3), size)
        if depth.size:
            colors = cv2.remap(texture, column, row, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            lit = cv2.multiply(colors, cv2.merge([light] * 3), dtype=cv2.CV_8U)
            cv2.copyTo(lit, (depth > nearest[box]).view(np.uint8), picture[box])
            np.maximum(nearest[box], depth, out=nearest[box])
    return cv2.resize(picture, (THUMBNAIL_PIXELS, THUMBNAIL_PIXELS), interpolation=cv2.INTER_AREA)


def _rasterize(
    values: Float32[np.ndarray, "2+C N"], triangles: Int[np.ndarray, "T 3"], size: int
) -> tuple[tuple[slice, slice], Float32[np.ndarray, "C rows columns"]]:
    """A mesh's box, and its values at each pixel there. Screen x and y come first, then depth."""
    first, second, third = values.take(triangles.T, 1).transpose(1, 0, 2)
    one, other = second - first, third - first
    areas = one[0] * other[1] - one[1] * other[0]
    facing = np.flatnonzero(areas < 0)
    facing = facing[(first[2] + second[2] + third[2])[facing].argsort()]
    first, one, other, areas = (each.take(facing, -1) for each in (first, one, other, areas))
    # Each value is linear across a triangle. The last column serves the pixels that no triangle covers.
    planes = np.zeros((3, len(values) - 2, len(facing) + 1), np.float32)
    along_x, along_y, at_origin = planes[..., :-1]
    along_x[:] = (one[2:] * other[1] - other[2:] * one[1]) / areas
    along_y[:] = (other[2:] * one[0] - one[2:] * other[0]) / areas
    at_origin[:] = first[2:] - first[0] * along_x - first[1] * along_y
    planes[2, 0, -1] = FAR_METRES

    ids = cover(values[:2].T[triangles[facing]], size)
    left, top, width, height = cv2.boundingRect((ids >= 0).view(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    centres = (np.arange(size, dtype=np.float32) + 0.5) / size
    along_x, along_y, at_origin = planes.take(ids[box], -1)
    return box, at_origin + along_x * centres[box[1]] + along_y * centres[box[0], None]
