"""The GLB container of glTF 2.0: a JSON document, and the binary buffer that its accessors point into."""

import json
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Float32, Int32

from headsmith.core.errors import InputError

Json = dict[str, Any]

VERTEX_TARGET = 34962
INDEX_TARGET = 34963
COMPONENT_TYPES = {"uint8": 5121, "uint16": 5123, "uint32": 5125, "float32": 5126}
ELEMENT_TYPES = {(): "SCALAR", (2,): "VEC2", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}
ALIGNMENT_BYTES = 4
# The file's magic, version and length, then the JSON chunk's length and type.
HEADER = struct.Struct("<4sIII4s")
CHUNK_HEADER = struct.Struct("<I4s")


class Container:
    """Collects arrays and images. Each method gives the index by which the document refers to what it added."""

    def __init__(self, accessors: Sequence[Json] = ()) -> None:
        self._pieces: list[bytes] = []
        self._length = 0
        self._views: list[Json] = []
        self._accessors = list(accessors)

    def view(self, content: bytes, target: int | None = None) -> int:
        view = {"buffer": 0, "byteOffset": self._length, "byteLength": len(content)}
        self._views.append(view | {"target": target} if target else view)
        padding = bytes(-len(content) % ALIGNMENT_BYTES)
        self._pieces += [content, padding]
        self._length += len(content) + len(padding)
        return len(self._views) - 1

    def dense(self, array: np.ndarray, target: int | None = VERTEX_TARGET, *, bounded: bool = False) -> int:
        bounds = _bounds(array) if bounded else {}
        return self._accessor(array, len(array), {"bufferView": self.view(array.tobytes(), target)} | bounds)

    def indices(self, indices: Int32[np.ndarray, " K"], vertex_count: int) -> int:
        return self.dense(_narrow(indices, vertex_count), INDEX_TARGET)

    def sparse(
        self, vertices: Int32[np.ndarray, " K"], vertex_count: int, *offsets: Float32[np.ndarray, "K 3"]
    ) -> list[int]:
        """An accessor for each array of offsets, which is zero away from `vertices`."""
        vertices = _narrow(vertices, vertex_count)
        where = {"bufferView": self.view(vertices.tobytes()), "componentType": COMPONENT_TYPES[vertices.dtype.name]}
        accessors = []
        for values in offsets:
            sparse = {"count": len(values), "indices": where, "values": {"bufferView": self.view(values.tobytes())}}
            bounds = _bounds(values, with_zero=len(values) < vertex_count)
            accessors.append(self._accessor(values, vertex_count, {"sparse": sparse} | bounds))
        return accessors

    def to_bytes(self, document: Json) -> bytes:
        tables = {"accessors": self._accessors, "bufferViews": self._views, "buffers": [{"byteLength": self._length}]}
        text = json.dumps(document | tables, separators=(",", ":"), allow_nan=False).encode()
        text += b" " * (-len(text) % ALIGNMENT_BYTES)
        length = HEADER.size + len(text) + CHUNK_HEADER.size + self._length
        header = HEADER.pack(b"glTF", 2, length, len(text), b"JSON")
        return b"".join([header, text, CHUNK_HEADER.pack(self._length, b"BIN\0"), *self._pieces])

    def _accessor(self, array: np.ndarray, count: int, fields: Json) -> int:
        kind = {"componentType": COMPONENT_TYPES[array.dtype.name], "type": ELEMENT_TYPES[array.shape[1:]]}
        self._accessors.append(kind | {"count": count} | fields)
        return len(self._accessors) - 1


def read_document(glb: bytes) -> Json:
    """The JSON document of a GLB."""
    try:
        *_, text_length, _ = HEADER.unpack_from(glb)
        return dict(json.loads(glb[HEADER.size : HEADER.size + text_length]))
    except (struct.error, ValueError, TypeError):
        raise InputError("this is not a whole GLB file") from None


def read_views(glb: bytes, document: Json) -> list[memoryview]:
    """The content of each of a GLB's buffer views."""
    buffer = memoryview(glb)[HEADER.size + HEADER.unpack_from(glb)[3] + CHUNK_HEADER.size :]
    return [buffer[view["byteOffset"] :][: view["byteLength"]] for view in document["bufferViews"]]


def swap_image(glb: bytes, old: bytes, new: bytes) -> bytes:
    """The same GLB with another file in place of one that it embeds."""
    document = read_document(glb)
    container = Container(document["accessors"])
    for view, content in zip(document["bufferViews"], map(bytes, read_views(glb, document)), strict=True):
        container.view(new if content == old else content, view.get("target"))
    return container.to_bytes(document)


def _narrow(indices: np.ndarray, vertex_count: int) -> np.ndarray:
    # The largest value of a type is reserved for restarting strips.
    return indices.astype(np.uint16 if vertex_count <= np.iinfo(np.uint16).max else np.uint32)


def _bounds(array: Float32[np.ndarray, "N 3"], *, with_zero: bool = False) -> Json:
    # NumPy reduces along a contiguous axis many times faster.
    axes = np.ascontiguousarray(array.T)
    return {
        "min": axes.min(1, initial=0 if with_zero else np.inf).tolist(),
        "max": axes.max(1, initial=0 if with_zero else -np.inf).tolist(),
    }
