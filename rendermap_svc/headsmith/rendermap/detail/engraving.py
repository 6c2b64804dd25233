"""Turns lines in the chart into wrinkles: a narrow, branching crease in a soft trough, often under a roll of flesh."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Complex

from headsmith.core.surface import smoothstep
from headsmith.rendermap.detail.brush import Layers, waver

POINTS = 48
ALONG = np.linspace(0, 1, POINTS)
# The lengths over which a wrinkle wanders, and over which it kinks and breaks up.
SLOW_WAVE_MM = 40.0
QUICK_WAVE_MM = 7.0
BRANCH_LENGTHS_MM = (5.0, 15.0)


class Section(NamedTuple):
    """The cross-section of a wrinkle at full strength, in millimetres."""

    crease_depth: float
    crease_sigma: float
    trough_depth: float
    trough_sigma: float
    bulge: float = 0.0
    """The height of the roll of flesh on the line's left, as it is drawn."""
    bulge_sigma: float = 3.0
    wander: float = 0.25
    branches: int = 2
    shade: float = 0.16
    """How much each millimetre of the trough darkens the skin. Renderers cast no shadow from a normal map."""


class Wrinkle(NamedTuple):
    section: Section
    line: Complex[np.ndarray, " POINTS"]
    strength: float
    fades: tuple[float, float]
    """The shares of the line over which it fades in and out."""
    side: int
    """1 where the line lies as it is drawn, and -1 for its mirror image."""


def _branches(
    rng: np.random.Generator, lines: np.ndarray, lefts: np.ndarray, lengths_mm: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each line, one that runs with it and then peels away, and the strength of that."""
    shape = (len(lines), 1)
    beyond_mm = (ALONG - rng.uniform(0.15, 0.85, shape)) * lengths_mm * rng.choice((-1, 1), shape)
    away = rng.choice((-1, 1), shape) * rng.uniform(0.14, 0.4, shape)
    fading = smoothstep(-2, 1.5, beyond_mm) * smoothstep(1, 0.3, beyond_mm / rng.uniform(*BRANCH_LENGTHS_MM, shape))
    softplus_mm = beyond_mm.clip(0) + np.log(1 + np.exp(-np.abs(beyond_mm, dtype=np.float32)))
    return lines + lefts * away * softplus_mm, 0.6 * fading


def engrave(layers: Layers, rng: np.random.Generator, wrinkles: Sequence[Wrinkle]) -> None:
    sections, lines, strengths, fades, sides = (np.array(column) for column in zip(*wrinkles, strict=True))
    crease, crease_sigma, trough, trough_sigma, bulge, bulge_sigma, wander, branches, shade = sections.T[..., None]
    lengths_mm = np.abs(np.diff(lines)).sum(axis=1, keepdims=True)
    lefts = 1j * np.sign(np.gradient(lines, axis=1))

    def slow() -> np.ndarray:
        return waver(rng, len(lines), POINTS, lengths_mm / SLOW_WAVE_MM)

    def quick() -> np.ndarray:
        return waver(rng, len(lines), POINTS, np.minimum(lengths_mm / QUICK_WAVE_MM, POINTS / 5))

    def uvs(lines: np.ndarray, sides: np.ndarray = sides) -> np.ndarray:
        return layers.anatomy.from_chart(lines.real * sides[:, None] + 1j * lines.imag)

    lines = lines + lefts * wander * (slow() + 0.2 * quick())
    strengths = strengths[:, None] * np.exp(0.16 * slow())
    strengths *= smoothstep(0, 1, ALONG / fades[:, :1]) * smoothstep(0, 1, (1 - ALONG) / fades[:, 1:])
    points = uvs(lines)
    # What is wide needs only every other point.
    layers.folds.lines(points[:, ::2], trough_sigma, trough * strengths[:, ::2])
    layers.shade.lines(points[:, ::2], trough_sigma, shade * trough * strengths[:, ::2])
    layers.folds.lines(uvs((lines + lefts * 1.35 * bulge_sigma)[:, ::2]), bulge_sigma, -bulge * strengths[:, ::2])

    # The crease comes later than the trough, and breaks up along its length.
    depths = crease * strengths * np.minimum(strengths + 0.5, 1)
    sigmas = crease_sigma * (0.75 + 0.3 * strengths)
    layers.creases.lines(points, sigmas, depths * np.exp(0.2 * quick()))
    parents = np.arange(len(lines)).repeat(branches[:, 0].astype(int))
    twigs, shares = _branches(rng, lines[parents], lefts[parents], lengths_mm[parents])
    layers.creases.lines(uvs(twigs, sides[parents]), sigmas[parents], depths[parents] * shares)
