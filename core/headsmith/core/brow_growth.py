"""How brows grow, hair by hair, in a flat chart of the forehead.

The chart is in millimetres: x runs around the head from the midline toward the left temple, and y up from the eyes.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from jaxtyping import Bool, Float, Int, UInt8

from headsmith.core.grooming import Grooming
from headsmith.core.linear_light import LUMINANCE, hex_to_linear, linear_to_srgb
from headsmith.core.recipe import Recipe
from headsmith.core.streams import stream
from headsmith.core.surface import smoothstep

POINTS = 5
HAIRS_PER_MM2 = (1.6, 3.0)
HAIR_WIDTHS_MM = (0.05, 0.09)
"""Both at the least and the most `brow_density`."""
ROGUE_SHARE = 0.07
"""Of long, wiry hairs, in the untidiest brow."""
STRAY_SHARE = 0.14
MOST_LIFT_MM = 4.5
# Hairs crowd together above this height, rather than grow into the fold of the lid.
LID_TOP_MM = 8.0
# The steps of the R2 low-discrepancy sequence: inverse powers of the plastic number.
EVEN_STEPS = (0.7548776662466927, 0.5698402909980532)
# The brightness of each shade against the recipe's colour; two greys follow.
SHADE_GAINS = (0.6, 0.75, 0.9, 1.1, 1.35, 1.7)
# Melanin absorbs red the least, so a darker hair is also redder.
ABSORPTION = (0.88, 1.02, 1.14)
GREYS = ((0.2, 0.175, 0.15), (0.42, 0.385, 0.335))
# Brows grey later than the scalp, and a woman's later than a man's.
MOST_GREY_SHARES = (0.25, 0.62)
# Light passes through fair and grey hair: the opacity of a hair, by the luminance of the brows.
OPACITY = ((0.02, 0.12), (1, 0.62))

# Profiles along a brow, from its head (0) to its tail (1): places, and then values.
CROWDING = ((-0.04, 0.04, 0.2, 0.6, 1), (0.15, 0.7, 1, 0.95, 0.35))
HAIR_LENGTH_MM = ((0, 0.3, 0.7, 1), (3.8, 5.9, 6.1, 4.6))
HAIR_COARSENESS = ((0, 0.2, 0.7, 1), (0.68, 1, 1, 0.75))
CLIMB_DEGREES = ((0.2, 0.6, 1), (16, 7, 0))
CONVERGENCE_DEGREES = ((0.2, 0.5, 1), (16, 25, 12))
# Hairs are faint at the ends and toward the edges, most at the upper one, so that a brow has a core and no outline.
BOLDNESS_ALONG = ((0, 0.22, 0.62, 1), (0.45, 1, 1, 0.5))
BOLDNESS_ACROSS = ((-1, -0.45, 0.05, 0.9), (0.55, 1.1, 1.1, 0.3))
# A slim brow is all core: the power of each of those, and of `OPACITY`, by `brow_thickness`.
FADING = ((0, 0.6), (0.2, 1))
# Quantiles of a hair's place across the brow, whose lower edge (-1) is the crisper.
ACROSS = ((0, 0.04, 0.2, 0.75, 0.94, 1), (-1.1, -0.85, -0.5, 0.4, 0.85, 1.25))
# How far a hair bends toward the temple, in radians, by its heading in degrees.
BEND = ((-30, 0, 50, 100), (0.0, 0.25, 0.65, 0.3))
# A slim brow's hairs are shorter and finer, and lie flatter: the factor, by `brow_thickness`.
SLIMNESS = ((0, 0.6), (0.68, 1))


@dataclass(frozen=True, eq=False)
class FlatHairs:
    """Both brows in the chart. Their order is random, so the first few are a fair sample."""

    points: Float[np.ndarray, "H K 2"]
    """From root to tip."""
    widths_mm: Float[np.ndarray, " H"]
    """At the root."""
    lifts_mm: Float[np.ndarray, " H"]
    """How far the tip stands off the skin."""
    boldness: Float[np.ndarray, " H"]
    """How strongly the hair is painted on the skin, about 1 at most."""
    shades: Int[np.ndarray, " H"]
    """Rows of `brow_shades`."""


@dataclass(frozen=True)
class Outline:
    """The left brow's middle line and thickness, from its head (0) to its tail (1)."""

    head_mm: float
    length_mm: float
    height_mm: float
    rise_mm: float
    fall_mm: float
    peak: float
    thickness_mm: float
    tail_share: float

    @classmethod
    def of(cls, grooming: Grooming, quirks: Float[np.ndarray, " 4"]) -> Self:
        """`quirks`, each from about -1 to 1, are what the controls leave to the seed."""
        head = 6.5 + 8 * grooming.brow_spacing
        rise = 1.6 + 6.0 * grooming.brow_arch + 0.8 * quirks[0]
        return cls(
            head_mm=head,
            length_mm=56 + 12 * grooming.brow_length - head,
            height_mm=12.4 + 5.4 * grooming.brow_height - 0.42 * rise + 1.6 * grooming.brow_thickness,
            rise_mm=rise,
            # A tail that ends much below the head looks worried.
            fall_mm=0.5 * rise + 0.8 + 1.6 * grooming.brow_length + 0.9 * quirks[1],
            peak=0.66 + 0.05 * quirks[2],
            thickness_mm=3.2 + 7.6 * grooming.brow_thickness,
            tail_share=0.34 + 0.14 * quirks[3] + 0.25 * grooming.brow_untidiness,
        )

    def middle(self, along: Float[np.ndarray, " H"]) -> Float[np.ndarray, "H 2"]:
        before, after = np.minimum(along / self.peak - 1, 0), np.maximum((along - self.peak) / (1 - self.peak), 0)
        height = self.height_mm + self.rise_mm * (1 - np.abs(before) ** 1.45) - self.fall_mm * after**1.8
        return np.stack([self.head_mm + self.length_mm * along, height], -1)

    def thickness(self, along: Float[np.ndarray, " H"]) -> Float[np.ndarray, " H"]:
        tail = self.tail_share
        return np.asarray(
            self.thickness_mm
            * np.interp(along, (0, 0.12, 0.3, 0.62, 0.85, 1), (0.7, 1, 1, 0.88, (0.7 + tail) / 2, tail))
        )


def _grey_share(recipe: Recipe) -> float:
    return float(np.interp(recipe.cohort.gender, (0, 1), MOST_GREY_SHARES) * recipe.details.greying**1.5)


def brow_opacity(recipe: Recipe) -> float:
    """A slim brow stays nearly opaque, or it would vanish."""
    opacity = np.interp(hex_to_linear(recipe.colors.brows) @ LUMINANCE, *OPACITY)
    return float(opacity ** np.interp(recipe.grooming.brow_thickness, *FADING))


def brow_shades(recipe: Recipe) -> UInt8[np.ndarray, "8 3"]:
    """The sRGB colours that single hairs take."""
    # The recipe's colour is that of the whole brow, so the more hairs are grey, the darker are the rest.
    color, share = hex_to_linear(recipe.colors.brows), _grey_share(recipe)
    pigment = np.maximum((color - share * np.mean(GREYS, 0)) / (1 - share), 0.4 * color)
    linear = np.r_[pigment * np.power.outer(SHADE_GAINS, ABSORPTION), GREYS]
    return np.asarray(np.rint(255 * linear_to_srgb(np.minimum(linear, 1))), np.uint8)


def grow_brows(recipe: Recipe) -> FlatHairs:
    """Two brows that are alike but not mirror images, with their hairs taken in turn."""
    rng = stream(recipe.skin_seed, "brows")
    quirks = rng.uniform(-1, 1, 4)
    outlines = [Outline.of(recipe.grooming, quirks + rng.uniform(-0.3, 0.3, 4)) for _ in range(2)]
    density = np.interp(recipe.grooming.brow_density, (0, 1), HAIRS_PER_MM2)
    count = round(density * outlines[0].length_mm * (0.7 + 0.9 * outlines[0].thickness_mm))
    left, right = (_grow_brow(outline, recipe.grooming, count, rng) for outline in outlines)
    points, widths, lifts, boldness = (
        np.stack(pair, 1).reshape(2 * count, *pair[0].shape[1:])
        for pair in zip(left, (right[0] * (-1, 1), *right[1:]), strict=True)
    )
    grey = rng.random(2 * count) < _grey_share(recipe)
    shades = rng.integers(len(SHADE_GAINS), size=2 * count)
    shades = np.where(grey, len(SHADE_GAINS) + shades % len(GREYS), shades)
    return FlatHairs(points, widths, lifts, brow_opacity(recipe) * boldness, shades)


@dataclass(frozen=True, eq=False)
class _Follicles:
    along: Float[np.ndarray, " H"]
    across: Float[np.ndarray, " H"]
    middles: Float[np.ndarray, "H 2"]
    """Where the middle of each hair will lie."""
    stray: Bool[np.ndarray, " H"]


def _scatter(outline: Outline, grooming: Grooming, count: int, rng: np.random.Generator) -> _Follicles:
    wild = grooming.brow_untidiness
    places = np.linspace(CROWDING[0][0], 1, 64)
    crowding = outline.thickness(places) * np.interp(places, *CROWDING)
    # Follicles keep their distance, so any first few of the hairs must too: plain random places leave bald patches.
    first, second = ((rng.random(2) + np.outer(np.arange(count), EVEN_STEPS)) % 1).T
    along = np.interp(first, crowding.cumsum() / crowding.sum(), places) + rng.normal(0, 0.005, count)
    across = np.asarray(np.interp(second, *ACROSS))

    # Fine strays soften the outline, and may bridge the gap between the brows.
    stray = rng.random(count) < STRAY_SHARE * (1.0 + 0.6 * wild)
    inmost = -(1.05 - grooming.brow_spacing) * outline.head_mm / outline.length_mm
    along = np.where(stray, rng.uniform(inmost, 1.02, count), along)
    within = np.clip(along, 0, 1)
    middles = outline.middle(within)
    middles[:, 0] += (along - within) * outline.length_mm
    middles[:, 1] += across * outline.thickness(within) / 2 + stray * rng.normal(0.5, 1.4 + 1.2 * wild, count)
    return _Follicles(along, across, middles, stray)


def _flow(outline: Outline, follicles: _Follicles, slim: float) -> Float[np.ndarray, " H"]:
    """Headings in radians. At the head hairs stand up; beyond it the lower ones climb and the upper ones descend."""
    along, across = follicles.along, follicles.across
    within = np.clip(along, 0, 1)
    run, rise = (outline.middle(within + 0.02) - outline.middle(within)).T
    slant = np.interp(within, *CLIMB_DEGREES) - np.interp(within, *CONVERGENCE_DEGREES) * across
    upright = np.radians(80 * slim - 110 * np.minimum(along, 0))
    lying = np.arctan2(rise, run) + np.radians(slant * slim)
    return np.asarray(upright + (lying - upright) * smoothstep(-0.02, 0.3, along + 0.07 * across))


def _grow_brow(
    outline: Outline, grooming: Grooming, count: int, rng: np.random.Generator
) -> tuple[Float[np.ndarray, "H K 2"], Float[np.ndarray, " H"], Float[np.ndarray, " H"], Float[np.ndarray, " H"]]:
    """The points, widths, lifts and boldness of a left brow's hairs."""
    wild, slim = grooming.brow_untidiness, float(np.interp(grooming.brow_thickness, *SLIMNESS))
    follicles = _scatter(outline, grooming, count, rng)
    along, stray = follicles.along, follicles.stray
    rogue = rng.random(count) < ROGUE_SHARE * wild

    # Neighbours sway together, in tufts.
    tufts = np.sin(follicles.middles @ rng.normal(0, 0.7, (2, 6)) + rng.uniform(0, 2 * np.pi, 6)).sum(1) / np.sqrt(3)
    scatter = 0.07 + 0.13 * wild + 0.25 * rogue + 0.1 * stray
    heading = _flow(outline, follicles, slim) + (0.035 + 0.11 * wild) * tufts + rng.normal(0, scatter)
    bend = rng.normal(-np.interp(np.degrees(heading), *BEND), 0.15 + 0.3 * wild)
    lengths = np.interp(along, *HAIR_LENGTH_MM) * (0.85 + 0.45 * wild) * slim
    lengths *= rng.uniform(0.65, 1.25, count) * (1 - 0.4 * stray) * (1 + 0.55 * rogue)

    headings = heading[:, None] + bend[:, None] * np.linspace(-0.5, 0.5, POINTS - 1)
    steps = np.stack([np.cos(headings), np.sin(headings)], -1) * (lengths / (POINTS - 1))[:, None, None]
    points = np.concatenate([np.zeros((count, 1, 2)), steps.cumsum(1)], 1)
    points += (follicles.middles - points[:, POINTS // 2])[:, None]
    points[..., 1] += np.logaddexp(0, LID_TOP_MM - points[..., 1].min(1))[:, None]

    widths = (np.interp(grooming.brow_density, (0, 1), HAIR_WIDTHS_MM) + 0.02 * wild) * slim
    widths *= np.interp(along, *HAIR_COARSENESS) * rng.uniform(0.75, 1.2, count)
    widths *= (1 - 0.45 * stray) * (1 - 0.25 * smoothstep(0.7, 1.3, np.abs(follicles.across)))
    lifts = lengths * rng.uniform(0.04, 0.16 + 0.14 * wild, count) * (1 + rogue)
    fading = np.interp(along, *BOLDNESS_ALONG) * np.interp(follicles.across, *BOLDNESS_ACROSS) * np.exp(0.2 * tufts)
    boldness = np.where(stray, 1, fading ** np.interp(grooming.brow_thickness, *FADING))
    return points, np.asarray(widths), np.minimum(lifts, MOST_LIFT_MM), boldness
