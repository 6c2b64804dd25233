"""Painting on the skin in millimetres: the layers of one head, and the marks that are made on them."""

from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Float

from headsmith.rendermap.detail.anatomy import FIELD_SIZE, Anatomy, Uvs
from headsmith.rendermap.detail.canvas import Canvas, Values

GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
# A longer step of a line, in the atlas, has jumped a seam.
LONGEST_STEP_UV = 0.03


@dataclass(eq=False)
class Layer:
    """One quantity over the skin."""

    anatomy: Anatomy
    canvas: Canvas

    def lines(self, points: Float[np.ndarray, "lines points 2"], sigmas_mm: Values, peaks: Values) -> None:
        jumps = np.abs(np.diff(points, axis=1, prepend=points[:, :1])).max(axis=2, keepdims=True) > LONGEST_STEP_UV
        self.canvas.stroke(np.where(jumps, np.nan, points), self.anatomy.to_uv(sigmas_mm, points), peaks)

    def dots(self, centers: Uvs, sigmas_mm: Values, peaks: Values) -> None:
        self.canvas.dab(centers, self.anatomy.to_uv(sigmas_mm, centers), peaks)

    def blots(self, centers: Uvs, outlines_mm: np.ndarray, radii_mm: np.ndarray, peaks: np.ndarray) -> None:
        """Spots with an edge, filled with one dab at each of `blot_shapes`."""
        dabs = outlines_mm.shape[1]
        places = self.anatomy.step(centers[:, None], outlines_mm * radii_mm[:, None])
        self.dots(places, 1.1 * radii_mm[:, None] / dabs**0.5, peaks / (2 * 1.1**2))


def vary(rng: np.random.Generator, spread: float, shape: int | tuple[int, ...]) -> np.ndarray:
    """Log-normal factors around 1, without the tails that would make one mark in thousands a wound."""
    return np.asarray(np.exp(spread * rng.standard_normal(shape).clip(-2.2, 2.2)))


def blot_shapes(rng: np.random.Generator, count: int, dabs: int, ragged: float) -> np.ndarray:
    """For each blot, complex places that evenly fill a lobed disc of radius about 1."""
    angles = GOLDEN_ANGLE * np.arange(dabs)
    lobes = np.arange(2, 7)[:, None]
    swell = (
        rng.normal(0, ragged, (count, 5, 1)) / lobes**0.6 * np.cos(lobes * angles + rng.uniform(0, 7, (count, 5, 1)))
    )
    return np.asarray(np.sqrt((np.arange(dabs) + 0.5) / dabs) * np.exp(swell.sum(axis=1) + 1j * angles))


def waver(rng: np.random.Generator, count: int, points: int, waves: float) -> Float[np.ndarray, "count points"]:
    """Smooth noise of deviation 1 along each of some lines, with about this many waves in their length."""
    frequencies = 2 * np.pi * waves * rng.uniform(0.4, 1.6, (count, 4, 1))
    phases = frequencies * np.linspace(0, 1, points) + rng.uniform(0, 2 * np.pi, (count, 4, 1))
    return np.asarray(np.sin(phases.astype(np.float32)).sum(axis=1) / 2**0.5)


@dataclass(eq=False)
class Layers:
    anatomy: Anatomy
    size: int
    folds: Layer = field(init=False)
    """The depth of broad relief, in millimetres, at the size of the fields."""
    shade: Layer = field(init=False)
    """The darkness that gathers in folds, at the size of the fields."""
    creases: Layer = field(init=False)
    """The depth of fine relief, in millimetres."""
    melanin: Layer = field(init=False)
    """Optical depth, like `blood`."""
    blood: Layer = field(init=False)

    def __post_init__(self) -> None:
        self.folds, self.shade = (Layer(self.anatomy, Canvas(FIELD_SIZE)) for _ in range(2))
        self.creases, self.melanin, self.blood = (Layer(self.anatomy, Canvas(self.size)) for _ in range(3))
