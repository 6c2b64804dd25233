"""Reading users' images. Decoders are imported on use, because recipes import this and seldom hold an image."""

import io
import warnings
from pathlib import Path

import numpy as np
from jaxtyping import UInt8

from headsmith.core.errors import InputError

MAX_IMAGE_BYTES = 256 * 2**20
MAX_IMAGE_PIXELS = 8192
"""Along each side."""
FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP")
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
PNG_START = PNG_SIGNATURE + b"\x00\x00\x00\rIHDR"
PNG_END = b"IEND"


def png_side(content: bytes) -> int:
    """The longer side that a PNG's header declares, or 0 for anything else."""
    if not content.startswith(PNG_START):
        return 0
    return max(int.from_bytes(content[16:20]), int.from_bytes(content[20:24]))


def read_rgba(path: Path | str, role: str) -> UInt8[np.ndarray, "rows columns 4"]:
    """The pixels of an image file. `role`, such as "tattoo", names it in errors."""
    try:
        with Path(path).open("rb") as file:
            return decode_rgba(file.read(MAX_IMAGE_BYTES + 1), f"the {role} {path}")
    except OSError as error:
        raise InputError(f"cannot read the {role} {path}: {error.strerror}") from None


def decode_rgba(content: bytes, name: str) -> UInt8[np.ndarray, "rows columns 4"]:
    """A PNG, JPEG, WebP, TIFF or BMP image of 8 or 16 bits, upright."""
    import cv2
    from PIL import Image

    too_large = InputError(
        f"{name} is past the limits of {MAX_IMAGE_BYTES >> 20} MiB and {MAX_IMAGE_PIXELS} pixels a side"
    )
    unreadable = InputError(f"{name} is not a whole PNG, JPEG, WebP, TIFF or BMP image of 8 or 16 bits")
    # A small file can declare a huge image, and only Pillow reads a header without decoding the rest.
    try:
        with warnings.catch_warnings(action="ignore"):
            side = max(Image.open(io.BytesIO(content), formats=FORMATS).size)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError):
        raise unreadable from None
    if len(content) > MAX_IMAGE_BYTES or side > MAX_IMAGE_PIXELS:
        raise too_large
    # libpng would report a cut-off file on the terminal itself.
    if png_side(content) and PNG_END not in content:
        raise unreadable
    encoded = np.frombuffer(content, np.uint8)
    try:
        stored = cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED)
    except cv2.error:
        raise unreadable from None
    if stored is None or stored.dtype.kind != "u":
        raise unreadable
    if stored.shape[2:] == (4,):
        return cv2.cvtColor(cv2.convertScaleAbs(stored, alpha=255 / (256**stored.itemsize - 1)), cv2.COLOR_BGRA2RGBA)
    # Only this mode follows a photograph's orientation tag.
    return cv2.cvtColor(np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR)), cv2.COLOR_BGR2RGBA)
