"""Painting on the skin in millimetres: the layers of one head, and the marks that are made on them."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Float32

from headsmith.rendermap.detail.anatomy import FIELD_SIZE, Anatomy, Uvs
from headsmith.rendermap.detail.canvas import Canvas, Values, knots

GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
# A longer step of a line, in the atlas, has jumped a seam.
LONGEST_STEP_UV = 0.03
LEAST_HALVED_SIZE = 1024
BLOT_OUTLINES = 96


class Scattering(NamedTuple):
    """How one kind of mark or line is strewn over the skin."""

    field: str
    per_cm2: float
    """Where the field is 1."""
    size_mm: float
    """The typical radius of a mark, or length of a line."""
    spread: float
    """The deviation of the size's logarithm."""
    strength: float
    """The typical optical depth of a mark, or depth in millimetres of a line."""

    def strew(self, anatomy: Anatomy, rng: np.random.Generator) -> tuple[Uvs, Float[np.ndarray, " count"]]:
        """Places, and the size of each as a factor on the typical one."""
        places = anatomy.scatter(rng, self.per_cm2, self.field)
        return places, vary(rng, self.spread, len(places))


class Layer:
    """One quantity over the skin."""

    def __init__(self, anatomy: Anatomy, size: int, *, hairlines: bool = False) -> None:
        self._anatomy, self._size, self._hairlines = anatomy, size, hairlines
        self._lines, self._dots = [np.empty((4, 0), np.float32)], [np.empty((4, 0), np.float32)]

    def lines(self, points: Float[np.ndarray, "lines points 2"], sigmas_mm: Values, peaks: Values) -> None:
        """Marks wait until `finish`, since one large batch is quick. Lines lie end to end with a gap after each."""
        lines = np.full((4, len(points), points.shape[1] + 1), np.nan, np.float32)
        lines[..., :-1] = knots(points, sigmas_mm, peaks)
        self._lines.append(lines.reshape(4, -1))

    def dots(self, centers: Uvs, sigmas_mm: Values, peaks: Values) -> None:
        self._dots.append(knots(centers, sigmas_mm, peaks).reshape(4, -1))

    def finish(self) -> Float32[np.ndarray, "size size"]:
        canvas, lines = Canvas(self._size, hairlines=self._hairlines), self._in_atlas(self._lines)
        jumps = np.abs(np.diff(lines[:2])) > LONGEST_STEP_UV
        lines[0, 1:][jumps[0] | jumps[1]] = np.nan
        canvas.stroke(lines)
        canvas.dab(self._in_atlas(self._dots))
        return canvas.finish()

    def _in_atlas(self, batches: list[np.ndarray]) -> Float32[np.ndarray, "4 K"]:
        """Knots with their widths in UV. All but hairs fade toward a seam, since each lies on one side of it only."""
        points = np.concatenate(batches, axis=1)
        texels = self._anatomy.texels(points[:2].T).astype(np.intp)
        points[2] /= self._anatomy.span_mm.take(texels)
        if not self._hairlines:
            points[3] *= self._anatomy["clear_of_seams"].take(texels)
        return points

    def blots(self, centers: Uvs, outlines_mm: np.ndarray, radii_mm: np.ndarray, peaks: np.ndarray) -> None:
        """Spots with an edge, filled with one dab at each of `blot_shapes`."""
        dabs = outlines_mm.shape[1]
        places = self._anatomy.step(centers[:, None], outlines_mm * radii_mm[:, None].astype(np.float32))
        self.dots(places, 1.1 * radii_mm[:, None] / dabs**0.5, peaks / (2 * 1.1**2))


def vary(rng: np.random.Generator, spread: float, shape: int | tuple[int, ...]) -> np.ndarray:
    """Log-normal factors around 1, without the tails that would make one mark in thousands a wound."""
    return np.asarray(np.exp(spread * rng.standard_normal(shape, np.float32).clip(-2.2, 2.2)))


def headed(angles: np.ndarray) -> np.ndarray:
    """`exp(1j * angles)` in single precision, which is many times quicker this way."""
    single = angles.astype(np.float32, copy=False)
    return np.stack([np.cos(single), np.sin(single)], axis=-1).view(np.complex64)[..., 0]


def blot_shapes(rng: np.random.Generator, count: int, dabs: int, ragged: float) -> np.ndarray:
    """For each blot, complex places that evenly fill a lobed disc of radius about 1."""
    angles = GOLDEN_ANGLE * np.arange(dabs)
    lobes = np.arange(2, 7)[:, None]
    waves = np.r_[np.cos(lobes * angles), np.sin(lobes * angles)] / np.r_[lobes, lobes] ** 0.6
    swell = np.einsum("bw,wd->bd", rng.normal(0, 0.7 * ragged, (BLOT_OUTLINES, len(waves))), waves)
    outlines = np.sqrt((np.arange(dabs) + 0.5) / dabs) * headed(angles) * np.exp(swell)
    return np.asarray(outlines.astype(np.complex64).take(rng.integers(BLOT_OUTLINES, size=count), axis=0))


def waver(rng: np.random.Generator, count: int, points: int, waves: Values) -> Float[np.ndarray, "count points"]:
    """Smooth noise of deviation 1 along each of some lines, with about this many waves in their length."""
    frequencies = 2 * np.pi * waves * rng.uniform(0.4, 1.6, (4, count, 1))
    phases = frequencies * np.linspace(0, 1, points) + rng.uniform(0, 2 * np.pi, (4, count, 1))
    return np.asarray(np.sin(phases.astype(np.float32)).sum(axis=0) / 2**0.5)


class Layers:
    """All that is painted on one head. Depths are in millimetres, and pigments are optical depths."""

    def __init__(self, anatomy: Anatomy, size: int) -> None:
        self.anatomy = anatomy
        self.creases = Layer(anatomy, size)
        self.folds = Layer(anatomy, FIELD_SIZE)
        self.shade = Layer(anatomy, FIELD_SIZE)
        self.troughs = Layer(anatomy, FIELD_SIZE)
        """Small folds, which are all shaded alike."""
        # Pigment lies under the surface, which blurs it.
        pigment_size = min(size, max(size // 2, LEAST_HALVED_SIZE))
        self.melanin = Layer(anatomy, pigment_size)
        self.blood = Layer(anatomy, pigment_size)
