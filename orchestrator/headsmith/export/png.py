"""Lossless images, written for speed: encoding is the largest share of a head's time."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from jaxtyping import UInt8

Image = UInt8[np.ndarray, "rows columns *channels"]
"""Grey, RGB or RGBA."""

ImageMaker = Callable[[], Image]
"""An image that is not packed until it is needed, so that few are in memory at once."""

ENCODER_THREADS = 4


def encode_png(image: Image) -> bytes:
    if image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_RGBA2BGRA if image.shape[2] == 4 else cv2.COLOR_RGB2BGR)
    return cv2.imencode(".png", image)[1].tobytes()


def encode_pngs(images: Mapping[str, ImageMaker]) -> dict[str, bytes]:
    """Encode images side by side. Names that share one maker share one encoding."""
    makers = list(dict.fromkeys(images.values()))
    with ThreadPoolExecutor(ENCODER_THREADS) as pool:
        encoded = dict(zip(makers, pool.map(lambda make: encode_png(make()), makers), strict=True))
    return {name: encoded[make] for name, make in images.items()}
