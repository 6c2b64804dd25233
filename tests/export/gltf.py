"""A GLB reader written from the specification, which shares no code with the exporter."""

import json
import struct
from functools import cached_property

import cv2
import igl
import numpy as np

DTYPES = {5121: np.uint8, 5123: np.uint16, 5125: np.uint32, 5126: np.float32}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def decode_png(content):
    image = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    return image if image.ndim == 2 else image[..., [2, 1, 0, 3][: image.shape[2]]]


def mip(image, level):
    rows, columns = (max(1, length >> level) for length in image.shape[:2])
    return cv2.resize(image.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA)


def sample(image, uvs):
    """Bilinear and clamped."""
    x, y = (uvs * image.shape[1::-1] - 0.5).astype(np.float32).T
    texels = cv2.remap(image.astype(np.float32), x[None], y[None], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return texels[0]


def unit(vectors):
    return vectors / np.maximum(np.sqrt(np.einsum("...i,...i", vectors, vectors)), 1e-30)[..., None]


def degrees_between(first, second):
    return np.degrees(np.arccos(np.einsum("...i,...i", unit(first), unit(second)).clip(-1, 1)))


class Rays:
    """Rays against triangles, from either side. Distances are in micrometres."""

    # libigl takes a triangle under 1e-6 square units for a miss.
    SCALE = 1e6

    def __init__(self, positions, triangles):
        self._mesh = self.SCALE * positions.astype(np.float64), triangles.astype(np.int64)
        self._tree = igl.AABB()
        self._tree.init(*self._mesh)

    def first(self, origins, direction):
        """The triangle hit (or -1), the distance (or infinity) and the barycentric coordinates."""
        triangles, distances, uv = self._tree.intersect_ray_first(*self._mesh, *self._bundle(origins, direction))
        uv[triangles < 0], distances[triangles < 0] = 0, np.inf
        return triangles, distances, np.c_[1 - uv.sum(1), uv]

    def every(self, origins, direction):
        """For each ray, its hits as (triangle, distance, second and third barycentric coordinate)."""
        return self._tree.intersect_ray(*self._mesh, *self._bundle(origins, direction))

    def _bundle(self, origins, direction):
        return self.SCALE * origins.astype(np.float64), np.tile(
            unit(np.array(direction, np.float64)), (len(origins), 1)
        )


class Part:
    """One primitive with its material."""

    def __init__(self, glb, entry):
        self.glb, self.entry = glb, entry
        self.material = glb.document["materials"][entry["material"]]
        self.triangles = glb.array(entry["indices"]).reshape(-1, 3).astype(np.int64)
        self.positions, self.normals, self.tangents, self.uvs, self.joints, self.weights = (
            glb.array(entry["attributes"][name])
            for name in ("POSITION", "NORMAL", "TANGENT", "TEXCOORD_0", "JOINTS_0", "WEIGHTS_0")
        )

    def offsets(self, shape, attribute="POSITION"):
        return self.glb.array(self.entry["targets"][self.glb.shape_names.index(shape)][attribute])

    def posed(self, **weights):
        return self.positions + sum(weight * self.offsets(shape) for shape, weight in weights.items())

    def weight_on(self, joint):
        return (self.weights * (self.joints == self.glb.joint_names.index(joint))).sum(1)

    def interpolate(self, values, triangles, barycentrics):
        return np.einsum("nc,nc...->n...", barycentrics, values[self.triangles[triangles]])

    @cached_property
    def points(self):
        """For each vertex, a number that it shares with its twins across UV seams."""
        rows = np.c_[self.positions, self.normals] + np.float32(0)
        return np.unique(rows.view("V24").ravel(), return_inverse=True)[1]

    @property
    def albedo(self):
        return self.glb.image(self.material["pbrMetallicRoughness"]["baseColorTexture"])

    @property
    def normal_map(self):
        return self.glb.image(self.material["normalTexture"])

    @property
    def orm(self):
        return self.glb.image(self.material["pbrMetallicRoughness"]["metallicRoughnessTexture"])


class Glb:
    def __init__(self, content):
        magic, version, length, text_length = struct.unpack_from("<4sIII", content)
        assert (magic, version, length) == (b"glTF", 2, len(content))
        self.document = json.loads(content[20 : 20 + text_length])
        self._binary = memoryview(content)[28 + text_length :]
        (self.mesh,) = self.document["meshes"]
        self.shape_names = self.mesh["extras"].get("targetNames", [])
        self.joint_nodes = [self.document["nodes"][index] for index in self.document["skins"][0]["joints"]]
        self.joint_names = [node["name"] for node in self.joint_nodes]
        parts = [Part(self, entry) for entry in self.mesh["primitives"]]
        self.parts = {part.material["name"]: part for part in parts}
        assert len(self.parts) == len(parts)

    def view(self, index):
        view = self.document["bufferViews"][index]
        return self._binary[view["byteOffset"] : view["byteOffset"] + view["byteLength"]]

    def array(self, index):
        accessor = self.document["accessors"][index]
        dtype, width = DTYPES[accessor["componentType"]], WIDTHS[accessor["type"]]
        if "bufferView" in accessor:
            return np.frombuffer(self.view(accessor["bufferView"]), dtype).reshape(accessor["count"], width)
        sparse, array = accessor["sparse"], np.zeros((accessor["count"], width), dtype)
        where = np.frombuffer(self.view(sparse["indices"]["bufferView"]), DTYPES[sparse["indices"]["componentType"]])
        array[where] = np.frombuffer(self.view(sparse["values"]["bufferView"]), dtype).reshape(sparse["count"], width)
        return array

    def image(self, reference):
        image = self.document["images"][self.document["textures"][reference["index"]]["source"]]
        return decode_png(self.view(image["bufferView"]))

    def joint_position(self, name):
        binds = self.array(self.document["skins"][0]["inverseBindMatrices"]).reshape(-1, 4, 4)
        return np.linalg.inv(binds[self.joint_names.index(name)].T)[:3, 3]
