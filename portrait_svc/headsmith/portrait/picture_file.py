"""Pictures and portraits on disk."""

from collections.abc import Sequence
from pathlib import Path

import cv2

from headsmith.core.errors import InputError
from headsmith.portrait.sitting import MAX_PICTURE_BYTES, Picture

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp")
TURN_MILLISECONDS = 4000


def read_picture(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_PICTURE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the picture {path}: {error.strerror}") from None
    if len(content) > MAX_PICTURE_BYTES:
        raise InputError(f"the picture {path} is larger than the limit of {MAX_PICTURE_BYTES >> 20} MiB")
    return content


def encode_frames(frames: Sequence[Picture]) -> bytes:
    """A PNG, which is animated if there are several frames."""
    images = [cv2.cvtColor(frame, cv2.COLOR_RGB2BGR) for frame in frames]
    if len(images) == 1:
        return cv2.imencode(".png", images[0])[1].tobytes()
    animation = cv2.Animation()
    animation.frames, animation.durations = images, [TURN_MILLISECONDS // len(images)] * len(images)
    return cv2.imencodeanimation(".png", animation)[1].tobytes()
