"""The camera xi, which circles the head and looks at one point inside it."""

import math
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Float32

PIVOT_METRES = np.array([0.0, -0.025, -0.05], np.float32)
FRAME_METRES = 0.29
"""The side of the picture, at the pivot's depth."""
DEPTH_METRES = 0.26
"""D: rays are sampled over this length, centred on the pivot."""


@dataclass(frozen=True)
class Camera:
    yaw: float = 0.0
    """Radians toward the character's left."""
    pitch: float = 0.0
    """Radians above."""
    distance_metres: float = 1.0

    @property
    def axes(self) -> Float32[np.ndarray, "3 3"]:
        """Rows: the picture's right, its up, and the direction to the camera."""
        right = np.array([math.cos(self.yaw), 0, -math.sin(self.yaw)])
        back = math.cos(self.pitch) * np.cross(right, (0, 1, 0)) + (0, math.sin(self.pitch), 0)
        return np.array([right, np.cross(back, right), back], np.float32)

    def project(self, points: Float[np.ndarray, "N 3"]) -> Float32[np.ndarray, "N 3"]:
        """Right and down in the picture, from 0 to 1, and then the depth behind the pivot in metres."""
        seen = (points - PIVOT_METRES).astype(np.float32) @ (self.axes.T * np.array([1, -1, -1], np.float32))
        seen[:, :2] = seen[:, :2] / (FRAME_METRES * (1 + seen[:, 2:] / self.distance_metres)) + 0.5
        return np.asarray(seen)

    def rays(self, places: Float[np.ndarray, "N 2"]) -> tuple[Float32[np.ndarray, "N 3"], Float32[np.ndarray, "N 3"]]:
        """Origins and steps, such that `origin + depth * step` projects to that place and depth."""
        right, up, back = self.axes
        across = (FRAME_METRES * (places - 0.5)).astype(np.float32) @ np.stack([right, -up])
        return PIVOT_METRES + across, across / self.distance_metres - back


def pixel_places(size: int) -> Float32[np.ndarray, "size*size 2"]:
    """The centres of a picture's pixels, row by row."""
    line = (np.arange(size, dtype=np.float32) + 0.5) / size
    return np.stack(np.meshgrid(line, line), -1).reshape(-1, 2)
