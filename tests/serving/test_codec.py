import json
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from jaxtyping import Float32, Int32

from headsmith.core.errors import InputError
from headsmith.core.options import Options
from headsmith.core.serving.codec import decode, encode


@dataclass(frozen=True)
class Piece:
    kind: Literal["skin", "eyes"]
    vertices: Float32[np.ndarray, "N 3"]
    starts: Int32[np.ndarray, " S+1"] | None
    weight: float


@dataclass(frozen=True)
class Whole:
    pieces: tuple[Piece, ...]
    options: Options
    counts: dict[str, int]


PIECE = Piece("skin", np.arange(12, dtype=np.float32).reshape(3, 4).T, np.zeros(0, np.int32), np.float32(0.5))
WHOLE = Whole((PIECE, replace(PIECE, starts=None)), Options(size=512, lods=(1, 3)), {"a": np.int64(2)})


def with_outline(change):
    arrays = safetensors.numpy.load(encode(WHOLE))
    outline = json.loads(arrays["outline"].tobytes())
    change(outline)
    return safetensors.numpy.save(arrays | {"outline": np.frombuffer(json.dumps(outline).encode(), np.uint8)})


def test_a_value_comes_back_as_it_was():
    whole = decode(encode(WHOLE), Whole, "it")
    assert (whole.options, whole.counts) == (WHOLE.options, {"a": 2})
    first, second = whole.pieces
    np.testing.assert_array_equal(first.vertices, PIECE.vertices, strict=True)
    assert (first.kind, first.weight, first.starts.shape, second.starts) == ("skin", 0.5, (0,), None)
    assert first.vertices.flags.writeable


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"vertices": np.full((4, 3), np.nan, np.float32)}, "vertices of it holds NaN"),
        ({"vertices": np.zeros((4, 2), np.float32)}, r"float32 \(4, 2\); it must be float32 \(N, 3\)"),
        ({"vertices": np.zeros(3, np.float32)}, "must be float32"),
        ({"vertices": np.zeros((4, 3))}, "is float64"),
        ({"vertices": None}, "must be a valid"),
        ({"kind": "hair"}, "one of skin, eyes"),
        ({"weight": float("nan")}, "weight of it is nan"),
        ({"weight": 10**400}, "weight"),
    ],
)
def test_a_value_that_breaks_its_hint_is_refused_by_name(change, message):
    with pytest.raises(InputError, match=message):
        decode(encode(replace(PIECE, **change)), Piece, "it")


def test_another_release_is_refused():
    with pytest.raises(InputError, match="format 2"):
        decode(with_outline(lambda outline: outline.update(format=2)), Whole, "it")
    with pytest.raises(InputError, match="another release"):
        decode(with_outline(lambda outline: outline["value"].update(more=1)), Whole, "it")


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(["0", "1", "skin", "{}"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3),
    max_leaves=4,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(["pieces", "options", "counts", "kind", "vertices", "starts", "weight"]), JSON)
def test_any_outline_gives_a_value_or_an_input_error(field, value):
    def change(outline):
        (outline["value"] if field in outline["value"] else outline["value"]["pieces"][0])[field] = value

    try:
        assert isinstance(decode(with_outline(change), Whole, "it"), Whole)
    except InputError as error:
        assert "\n" not in str(error)


def test_every_truncation_is_refused():
    content = encode(WHOLE)
    for length in range(0, len(content), 7):
        with pytest.raises(InputError, match="not in the stages' format"):
            decode(content[:length], Whole, "it")
