import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from headsmith.export.png import encode_png, encode_pngs
from tests.export.gltf import decode_png


@given(st.integers(1, 70), st.integers(1, 70), st.sampled_from([(), (3,), (4,)]), st.integers(1, 256), st.booleans())
def test_any_image_comes_back_exactly(rows, columns, channels, levels, mirrored):
    image = np.random.default_rng(levels).integers(levels, size=(rows, columns, *channels), dtype=np.uint8)
    image = image[:, ::-1] if mirrored else image
    assert np.array_equal(decode_png(encode_png(image)), image)


def test_an_image_with_two_names_is_made_once():
    calls = []

    def make():
        calls.append(1)
        return np.zeros((4, 4), np.uint8)

    pngs = encode_pngs({"a": make, "b": make})
    assert len(calls) == 1 and pngs["a"] == pngs["b"]


def test_an_image_of_several_bands_decodes_whole():
    image = np.random.default_rng(0).integers(0, 9, (1300, 1300, 3), np.uint8)
    assert np.array_equal(cv2.imdecode(np.frombuffer(encode_png(image), np.uint8), cv2.IMREAD_COLOR_RGB), image)
