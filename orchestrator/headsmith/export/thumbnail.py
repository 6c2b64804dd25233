"""A small lit picture of an exported head, drawn without a GPU."""

import math

import cv2
import numpy as np
from jaxtyping import Float32, UInt8

from headsmith.core.raster import cover
from headsmith.export.container import COMPONENT_TYPES, read_document, read_views

THUMBNAIL_PIXELS = 224
SUPERSAMPLING = 1.5
BACKGROUND = 104
FRAME_METRES = 0.28
CENTER_METRES = np.array([0.022, -0.012], np.float32)
YAW_RADIANS = math.radians(20)
KEY_LIGHT = np.array([-0.42, 0.45, 0.79], np.float32)
AMBIENT = 0.3
GAMMA = 2.2
# An eye whose texture is shared, and so not in the file, shows as dark with a hint of white.
PLAIN_EYE = np.full((1, 1, 3), 70, np.uint8)
# Brows and the lash line are also painted on the skin, and the rest is hidden at rest.
DRAWN_MATERIALS = ("skin", "eyes")


class _Reader:
    """Reads the tightly packed GLBs that this package writes."""

    def __init__(self, glb: bytes) -> None:
        self.document = read_document(glb)
        self._views = [np.frombuffer(view, np.uint8) for view in read_views(glb, self.document)]

    def array(self, index: int) -> np.ndarray:
        accessor = self.document["accessors"][index]
        dtype = next(name for name, code in COMPONENT_TYPES.items() if code == accessor["componentType"])
        return np.asarray(self._views[accessor["bufferView"]].view(dtype).reshape(accessor["count"], -1))

    def albedo(self, material: int) -> UInt8[np.ndarray, "rows columns 3"]:
        texture = self.document["materials"][material]["pbrMetallicRoughness"]["baseColorTexture"]["index"]
        image = self.document["images"][self.document["textures"][texture]["source"]]
        if "bufferView" not in image:
            return PLAIN_EYE
        return np.asarray(cv2.imdecode(self._views[image["bufferView"]], cv2.IMREAD_COLOR_RGB))


def draw_thumbnail(glb: bytes) -> UInt8[np.ndarray, "rows columns 3"]:
    """The head a little from its left, under one light."""
    reader = _Reader(glb)
    cosine, sine = math.cos(YAW_RADIANS), math.sin(YAW_RADIANS)
    turn = np.array([[cosine, 0, sine], [0, 1, 0], [-sine, 0, cosine]], np.float32)
    size = round(THUMBNAIL_PIXELS * SUPERSAMPLING)
    picture = np.full((size, size, 3), BACKGROUND, np.uint8)
    nearest = np.full((size, size), -np.inf, np.float32)
    for primitive in reader.document["meshes"][0]["primitives"]:
        if reader.document["materials"][primitive["material"]]["name"] not in DRAWN_MATERIALS:
            continue
        positions, normals, uvs = (
            reader.array(primitive["attributes"][n]) for n in ("POSITION", "NORMAL", "TEXCOORD_0")
        )
        positions = positions @ turn
        light = AMBIENT + (1 - AMBIENT) * np.maximum(normals @ turn @ KEY_LIGHT, 0)
        screen = (positions[:, :2] - CENTER_METRES) * np.array([1, -1], np.float32) / FRAME_METRES + 0.5
        values = np.column_stack([screen, positions[:, 2], light ** (1 / GAMMA), uvs])
        drawn = _rasterize(values[reader.array(primitive["indices"]).reshape(-1, 3)], size)
        albedo = reader.albedo(primitive["material"])
        if len(albedo) > 2 * size:
            albedo = cv2.resize(albedo, (512, 512), interpolation=cv2.INTER_AREA)
        texels = drawn[..., 2:] * np.array(albedo.shape[1::-1], np.float32) - 0.5
        colors = cv2.remap(albedo, texels[..., 0], texels[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        front = drawn[..., 0] > nearest
        picture[front], nearest[front] = colors[front] * drawn[front, 1:2].clip(0, 1), drawn[front, 0]
    return cv2.resize(picture, (THUMBNAIL_PIXELS, THUMBNAIL_PIXELS), interpolation=cv2.INTER_AREA)


def _rasterize(corners: Float32[np.ndarray, "T 3 6"], size: int) -> Float32[np.ndarray, "size size 4"]:
    """Depth, light and UV at each pixel, from triangles whose corners hold screen x and y and then those."""
    edges = corners[:, 1:] - corners[:, :1]
    areas = edges[:, 0, 0] * edges[:, 1, 1] - edges[:, 0, 1] * edges[:, 1, 0]
    facing = np.flatnonzero(areas < 0)
    facing = facing[corners[facing, :, 2].sum(axis=1).argsort()]
    corners, edges, areas = corners[facing], edges[facing], areas[facing, None]
    along_x = (edges[:, 0, 2:] * edges[:, 1, 1:2] - edges[:, 1, 2:] * edges[:, 0, 1:2]) / areas
    along_y = (edges[:, 1, 2:] * edges[:, 0, :1] - edges[:, 0, 2:] * edges[:, 1, :1]) / areas
    ids = cover(corners[..., :2], size)
    rows, columns = np.nonzero(ids >= 0)
    ids = ids[rows, columns]
    first = corners[ids, 0]
    x, y = ((np.array([columns, rows], np.float32).T + 0.5) / size - first[:, :2]).T[..., None]
    drawn = np.zeros((size, size, 4), np.float32)
    drawn[..., 0] = -np.inf
    drawn[rows, columns] = first[:, 2:] + x * along_x[ids] + y * along_y[ids]
    return drawn
