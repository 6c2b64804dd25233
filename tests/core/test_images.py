import cv2
import numpy as np
import pytest

from headsmith.core.errors import InputError
from headsmith.core.images import decode_rgba

GRADIENT = np.dstack([*10 * np.indices((16, 16)), np.zeros((16, 16))]).astype(np.uint8)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".tif", ".bmp"])
def test_every_format_gives_the_same_pixels(suffix):
    decoded = decode_rgba(cv2.imencode(suffix, GRADIENT[..., ::-1])[1].tobytes(), "it")
    assert np.abs(decoded[..., :3].astype(int) - GRADIENT).mean() < 3


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_sixteen_bits_give_the_same_pixels(suffix):
    decoded = decode_rgba(cv2.imencode(suffix, 257 * GRADIENT[..., ::-1].astype(np.uint16))[1].tobytes(), "it")
    assert np.array_equal(decoded[..., :3], GRADIENT)


@pytest.mark.parametrize("side", [10_000, 30_000])
def test_a_small_jpeg_that_declares_a_huge_image_is_refused_undecoded(side, monkeypatch):
    content = bytearray(cv2.imencode(".jpg", GRADIENT)[1].tobytes())
    sizes = content.index(b"\xff\xc0") + 5
    content[sizes : sizes + 4] = side.to_bytes(2) * 2
    monkeypatch.delattr(cv2, "imdecode")
    with pytest.raises(InputError, match="8192 pixels a side"):
        decode_rgba(bytes(content), "it")
