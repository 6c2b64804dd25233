"""Arithmetic on images of one channel, in as few passes over them as OpenCV allows."""

import cv2
import numpy as np
from jaxtyping import Float32

Plane = Float32[np.ndarray, "rows columns"]


def expand(image: np.ndarray, size: int) -> np.ndarray:
    """A square image at another size. At its own size it is not copied."""
    if size == len(image):
        return image
    return cv2.resize(image, (size, size), interpolation=cv2.INTER_LINEAR if size > len(image) else cv2.INTER_AREA)


def weighted(*terms: tuple[float, np.ndarray], plus: float = 0) -> Plane:
    """The sum of two or more planes, each times its weight. The first two may hold bytes."""
    (first_weight, first), (second_weight, second), *rest = terms
    total = cv2.addWeighted(first, first_weight, second, second_weight, plus, dtype=cv2.CV_32F)
    for weight, plane in rest:
        cv2.scaleAdd(plane, weight, total, total)
    return np.asarray(total)


def product(first: np.ndarray, second: np.ndarray, scale: float = 1) -> Plane:
    """Either may hold bytes."""
    return np.asarray(cv2.multiply(first, second, scale=scale, dtype=cv2.CV_32F))


def exponential(plane: Plane) -> Plane:
    """In place."""
    return np.asarray(cv2.exp(plane, plane))


def at_least(plane: Plane, floor: float) -> Plane:
    """In place."""
    return plane.clip(floor, np.inf, out=plane)


def white_noise(rng: np.random.Generator, shape: tuple[int, int]) -> Plane:
    """Uniform noise of deviation 1. A byte a value is ample, and a quarter of the work of drawing floats."""
    levels = np.frombuffer(rng.bytes(shape[0] * shape[1]), np.uint8).reshape(shape)
    return weighted((12**0.5 / 256, levels), (0, levels), plus=-127.5 * 12**0.5 / 256)


def tilt_of(depth_mm: Plane, metric: list[Plane], size: int) -> tuple[Plane, Plane]:
    """The tangent-space tilt, Y+, of a depth map. It and `Anatomy.inverse_metric` are parts of an atlas of `size`."""
    # Differences along the flattened plane run as one long row, faster than a Sobel filter.
    flat = depth_mm.reshape(-1)
    by_u, by_v = np.empty_like(depth_mm), np.empty_like(depth_mm)
    np.subtract(flat[2:], flat[:-2], out=by_u.reshape(-1)[1:-1])
    np.subtract(depth_mm[:-2], depth_mm[2:], out=by_v[1:-1])
    by_u[:, 0], by_u[:, -1], by_v[0], by_v[-1] = by_u[:, 1], by_u[:, -2], by_v[1], by_v[-2]
    cv2.multiply(by_u, metric[0], by_u, size / 2)
    cv2.multiply(by_v, metric[2], by_v, size / 2)
    return by_u, np.asarray(cv2.accumulateProduct(by_u, metric[1], by_v))
