"""Finding a face in a picture, and reading it. The reconstructor does both."""

import cmath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from jaxtyping import Float32

from headsmith.core.errors import InputError
from headsmith.core.images import decode_rgba
from headsmith.core.streams import stream
from headsmith.portrait.camera import Camera
from headsmith.portrait.crop import Crop
from headsmith.portrait.pixels import to_tensor
from headsmith.portrait.reconstructor import CROP_PIXELS, Reconstructor
from headsmith.portrait.sitting import MAX_PICTURE_BYTES, Picture
from headsmith.portrait.skin_color import with_seen_skin

CLEAR_GREY = 110
"""What shows through a transparent picture."""
LARGEST_WINDOW, SMALLEST_WINDOW = 1.3, 0.2
"""As shares of the picture's shorter side."""
LEAST_FACE_PIXELS = 40
LONGEST_SHAPE = 2.5
"""A picture longer than this, for its height, is searched less finely."""
WINDOW_RATIO, WINDOW_STRIDE = 1.35, 0.28
CANDIDATES = 3
SETTLE_ROUNDS = 3
LEAST_HINT, LEAST_PRESENCE = -1.0, 2.0
"""Logits: to look closer, and to accept."""
MOST_ERROR = 0.03
"""The landmarks' mean error, by the network's own estimate, in half sides of the crop."""
GLANCES = 16
GLANCE_DEVIATIONS = (0.02, 0.02, 0.02, 0.03)
BATCH = 64


class Photo:
    """A picture from which any crop can be cut without aliasing."""

    def __init__(self, content: bytes, name: str = "the picture") -> None:
        if len(content) > MAX_PICTURE_BYTES:
            raise InputError(f"{name} is larger than the limit of {MAX_PICTURE_BYTES >> 20} MiB")
        rgba = decode_rgba(content, name)
        opacity = cv2.cvtColor(rgba[..., 3], cv2.COLOR_GRAY2RGB)
        shown = cv2.multiply(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), opacity, scale=1 / 255)
        self.name, self.pixels = name, cv2.addWeighted(shown, 1, cv2.bitwise_not(opacity), CLEAR_GREY / 255, 0)
        self._shrunk: dict[float, Picture] = {}

    def cut(self, crop: Crop, size: int) -> Picture:
        # The nearest quarter octave that leaves a little more than the crop's own resolution.
        scale = min(1.0, 2 ** (np.ceil(4 * np.log2(1.15 * size / abs(2 * crop.half_side))) / 4))
        if scale not in self._shrunk:
            self._shrunk[scale] = cv2.resize(self.pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return Crop(scale * crop.centre, scale * crop.half_side).cut(self._shrunk[scale], size)


@dataclass(frozen=True, eq=False)
class Face:
    """The mean of several readings."""

    points: Float32[np.ndarray, "K 3"]
    """Landmarks, in the picture's pixels."""
    camera: Camera
    identity: Float32[np.ndarray, " I"]
    expression: Float32[np.ndarray, " E"]
    colors: Float32[np.ndarray, "4 3"]
    traits: Float32[np.ndarray, " T"]

    def frame(self, landmarks: Float32[np.ndarray, "K 3"]) -> Crop:
        """The square of the picture that `camera` would show of a head with these landmarks."""
        places = (2 * self.camera.project(landmarks)[:, :2] - 1) @ np.array([1, 1j])
        half_side, centre = np.polyfit(places, self.points[:, :2] @ np.array([1, 1j]), 1)
        return Crop(centre, half_side)


@torch.no_grad()
def find_face(reconstructor: Reconstructor, photo: Photo) -> Face:
    """The largest face."""
    for windows in _windows(*photo.pixels.shape[:2]):
        batches = (windows[start : start + BATCH] for start in range(0, len(windows), BATCH))
        hints = torch.cat([reconstructor(_cut(reconstructor, photo, batch)).presence for batch in batches])
        for index in hints.argsort(descending=True)[:CANDIDATES].tolist():
            if hints[index] > LEAST_HINT and (crop := _settle(reconstructor, photo, windows[index])):
                return _read(reconstructor, photo, crop)
    raise InputError(
        f"no face was found in {photo.name}: it needs an upright head, turned less than 60 degrees, "
        f"and at least a fifth as tall as the picture's shorter side"
    )


def _windows(rows: int, columns: int) -> Iterator[list[Crop]]:
    shorter = max(min(rows, columns), max(rows, columns) / LONGEST_SHAPE)
    side = LARGEST_WINDOW * shorter
    while min(rows, columns) >= LEAST_FACE_PIXELS and side >= max(SMALLEST_WINDOW * shorter, LEAST_FACE_PIXELS):
        reaches = (max(0, round((length - 0.6 * side) / (2 * WINDOW_STRIDE * side))) for length in (columns, rows))
        across, down = (WINDOW_STRIDE * side * np.arange(-reach, reach + 1) for reach in reaches)
        yield [Crop(complex(columns / 2 + x, rows / 2 + y), side / 2) for y in down for x in across]
        side /= WINDOW_RATIO


def _cut(reconstructor: Reconstructor, photo: Photo, crops: Sequence[Crop]) -> torch.Tensor:
    return to_tensor(np.array([photo.cut(crop, CROP_PIXELS) for crop in crops]), reconstructor.space.mean.device)


def _settle(reconstructor: Reconstructor, photo: Photo, crop: Crop) -> Crop | None:
    """Move a crop on to the landmarks found in it, again and again. One that has no face loses its way."""
    space = reconstructor.space
    for _ in range(SETTLE_ROUNDS + 1):
        reading = reconstructor.read(_cut(reconstructor, photo, [crop]))
        roll = cmath.phase(crop.half_side) + float(reading.angles[0, 2])
        crop = Crop.around(crop.to_picture(reading.sighting.points[0].cpu().numpy()), space.mean.cpu().numpy(), roll)
        if not LEAST_FACE_PIXELS <= abs(2 * crop.half_side) <= 2 * max(photo.pixels.shape):
            return None
    sure = reading.sighting.presence > LEAST_PRESENCE and reading.sighting.errors[0, space.on_face].mean() < MOST_ERROR
    return crop if sure else None


def _read(reconstructor: Reconstructor, photo: Photo, crop: Crop) -> Face:
    nudges = stream(0, "glances").normal(0, GLANCE_DEVIATIONS, (GLANCES // 2, 4)).view(complex)
    crops = [crop.moved(*nudge) for nudge in (*nudges, *-nudges)]
    reading = reconstructor.read(_cut(reconstructor, photo, crops))
    seen = reading.sighting
    points = np.mean([crop.to_picture(each) for crop, each in zip(crops, seen.points.cpu().numpy(), strict=True)], 0)
    identity, expression, colors, traits, angles = (
        each.mean(0).cpu().numpy()
        for each in (reading.identity, reading.expression, seen.colors, seen.traits, reading.angles)
    )
    places = (crop.from_picture(points)[reconstructor.space.on_face.cpu().numpy(), :2] + 1) * CROP_PIXELS / 2
    columns, rows = places.astype(int).clip(0, CROP_PIXELS - 1).T
    colors = with_seen_skin(colors, photo.cut(crop, CROP_PIXELS)[rows, columns] / 255)
    return Face(points, Camera(*angles[:2].tolist()), identity, expression.clip(0, 1), colors, traits)
