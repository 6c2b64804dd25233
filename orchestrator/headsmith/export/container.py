"""The GLB container of glTF 2.0: a JSON document, and the binary buffer that its accessors point into."""

import json
import struct
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from jaxtyping import Bool, Float32, Int, Int32

from headsmith.core.errors import InputError

Json = dict[str, Any]

VERTEX_TARGET = 34962
INDEX_TARGET = 34963
COMPONENT_TYPES = {np.uint8: 5121, np.uint16: 5123, np.uint32: 5125, np.float32: 5126}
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
        bounds = next(_bounds(array, np.array([0]), np.array([False]))) if bounded else {}
        return self._accessor(array, len(array), {"bufferView": self.view(array.tobytes(), target)} | bounds)

    def indices(self, indices: Int32[np.ndarray, " K"], vertex_count: int) -> int:
        return self.dense(_narrow(indices, vertex_count), INDEX_TARGET)

    def sparse(
        self,
        starts: Int32[np.ndarray, " S+1"],
        vertices: Int32[np.ndarray, " K"],
        vertex_count: int,
        *offsets: Float32[np.ndarray, "K 3"],
    ) -> Iterator[list[int]]:
        """For each run of entries, an accessor for each array of offsets. They are zero away from `vertices`.

        A sparse accessor needs an entry, so an empty run has none.
        """
        vertices, lengths = _narrow(vertices, vertex_count), np.diff(starts)
        filled = lengths > 0
        bounds = [_bounds(values, starts[:-1][filled], lengths[filled] < vertex_count) for values in offsets]
        for start, stop in pairwise(starts.tolist()):
            if start == stop:
                yield []
                continue
            view = self.view(vertices[start:stop].tobytes())
            entries = {"count": stop - start, "indices": {"bufferView": view, "componentType": _component(vertices)}}
            accessors = []
            for values, limits in zip(offsets, bounds, strict=True):
                sparse = entries | {"values": {"bufferView": self.view(values[start:stop].tobytes())}}
                accessors.append(self._accessor(values, vertex_count, {"sparse": sparse} | next(limits)))
            yield accessors

    def zeros(self, vertex_count: int) -> int:
        """An accessor of offsets that are all zero."""
        starts, vertices = np.arange(2, dtype=np.int32), np.zeros(1, np.int32)
        return next(self.sparse(starts, vertices, vertex_count, np.zeros((1, 3), np.float32)))[0]

    def to_bytes(self, document: Json) -> bytes:
        tables = {"accessors": self._accessors, "bufferViews": self._views, "buffers": [{"byteLength": self._length}]}
        text = json.dumps(document | tables, separators=(",", ":"), allow_nan=False).encode()
        text += b" " * (-len(text) % ALIGNMENT_BYTES)
        length = HEADER.size + len(text) + CHUNK_HEADER.size + self._length
        header = HEADER.pack(b"glTF", 2, length, len(text), b"JSON")
        return b"".join([header, text, CHUNK_HEADER.pack(self._length, b"BIN\0"), *self._pieces])

    def _accessor(self, array: np.ndarray, count: int, fields: Json) -> int:
        kind = {"componentType": _component(array), "type": ELEMENT_TYPES[array.shape[1:]]}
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


def _component(array: np.ndarray) -> int:
    return COMPONENT_TYPES[array.dtype.type]


def _bounds(
    array: Float32[np.ndarray, "N 3"], starts: Int[np.ndarray, " runs"], with_zero: Bool[np.ndarray, " runs"]
) -> Iterator[Json]:
    """The bounds of each run of rows."""
    # NumPy reduces along a contiguous axis many times faster.
    axes = np.ascontiguousarray(array.T)
    least, most = (pick.reduceat(axes, starts, 1) for pick in (np.minimum, np.maximum))
    least, most = np.where(with_zero & (least >= 0), 0, least), np.where(with_zero & (most <= 0), 0, most)
    return ({"min": low, "max": high} for low, high in zip(least.T.tolist(), most.T.tolist(), strict=True))
