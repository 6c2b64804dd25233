"""The single hairs of a person's brows. The geometry stage raises cards on them, and the render-map stage paints them.

Hairs grow in a flat chart of the reference head's forehead, in millimetres: x runs around the head from the midline
toward the left temple, and y up from the level of the eyes.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Float, Float32, Int, UInt8

from headsmith.core.grooming import Grooming
from headsmith.core.linear_light import hex_to_linear, linear_to_srgb
from headsmith.core.raster import AtlasRaster
from headsmith.core.recipe import Recipe
from headsmith.core.streams import stream
from headsmith.core.surface import smoothstep
from headsmith.core.template import Template

# The chart is a cylinder about a vertical axis this far behind the eyes.
AXIS_DEPTH_MM = 55.0
CHART_RADIUS_MM = 80.0
CHART_BOX_MM = np.array([(-80.0, 6.0), (80.0, 40.0)])
CHART_NODES = 96

POINTS = 5
HAIRS_PER_MM2 = (1.3, 3.0)
"""At the least and the most `brow_density`."""
STRAY_SHARE = 0.14
MOST_LIFT_MM = 4.5
# Hairs crowd together above this height, rather than grow into the fold of the lid.
LID_TOP_MM = 8.5
# The steps of the R2 low-discrepancy sequence: inverse powers of the plastic number.
EVEN_STEPS = (0.7548776662466927, 0.5698402909980532)
# The brightness of each shade against the recipe's colour; two greys follow.
SHADE_GAINS = (0.6, 0.75, 0.9, 1.1, 1.35, 1.7)
# Melanin absorbs red the least, so a darker hair is also redder.
ABSORPTION = (0.88, 1.02, 1.14)
GREYS = ((0.25, 0.22, 0.185), (0.5, 0.46, 0.40))
# Brows grey later than the scalp.
MOST_GREY_SHARE = 0.65


@dataclass(frozen=True, eq=False)
class FlatHairs:
    """Both brows in the chart. Their order is random, so the first few are a fair sample."""

    points: Float[np.ndarray, "H K 2"]
    """From root to tip."""
    widths_mm: Float[np.ndarray, " H"]
    """At the root."""
    lifts_mm: Float[np.ndarray, " H"]
    """How far the tip stands off the skin."""
    shades: Int[np.ndarray, " H"]
    """Rows of `brow_shades`."""


@dataclass(frozen=True, eq=False)
class BrowHairs:
    points: Float32[np.ndarray, "H K 3"]
    """On the skin of the reference head, from root to tip."""
    uvs: Float32[np.ndarray, "H K 2"]
    """The same points in the atlas."""
    widths_mm: Float[np.ndarray, " H"]
    """At the root; a hair tapers to nothing."""
    colors: UInt8[np.ndarray, "H 3"]


class BrowChart:
    """Finds points of the chart on any mesh of the reference head."""

    def __init__(self, vertices: Float[np.ndarray, "N 3"], triangles: Int[np.ndarray, "T 3"]) -> None:
        x, y, z = (1000 * vertices + (0, 0, AXIS_DEPTH_MM)).T
        low, high = CHART_BOX_MM
        corners = ((np.c_[CHART_RADIUS_MM * np.arctan2(x, z), y] - low) / (high - low))[triangles]
        inside = np.flatnonzero(((corners.max(1) > 0) & (corners.min(1) < 1)).all(1) & (z[triangles].min(1) > 0))
        # The outermost skin is drawn last, and so hides folds and eye sockets.
        self.triangle_ids = inside[np.hypot(x, z)[triangles[inside]].mean(1).argsort(kind="stable")]
        self.raster = AtlasRaster.draw(corners[self.triangle_ids], triangles[self.triangle_ids], CHART_NODES)

    @staticmethod
    def between_nodes(points: Float[np.ndarray, "*P 2"]) -> sparse.csr_array:
        """The matrix from values at the raster's texels to values at points of the chart."""
        low, high = CHART_BOX_MM
        places = np.clip((points.reshape(-1, 2) - low) / (high - low) * CHART_NODES - 0.5, 0, CHART_NODES - 1.001)
        right, up = (places % 1).T.astype(np.float32)
        nodes = (places.astype(int) @ (1, CHART_NODES))[:, None] + (0, 1, CHART_NODES, CHART_NODES + 1)
        weights = np.c_[(1 - right) * (1 - up), right * (1 - up), (1 - right) * up, right * up]
        starts = np.arange(0, nodes.size + 1, 4)
        return sparse.csr_array((weights.ravel(), nodes.ravel(), starts), shape=(len(places), CHART_NODES**2))


class BrowField:
    """The brows of any recipe, laid on a pack's reference head and in its atlas."""

    def __init__(self, template: Template) -> None:
        self._template = template

    @cached_property
    def _nodes(self) -> Float32[np.ndarray, "nodes 5"]:
        template = self._template
        chart = BrowChart(template.vertices, template.triangles)
        uvs = chart.raster.bake_corners(template.uvs[template.triangle_uvs[chart.triangle_ids]])
        return np.dstack([chart.raster.bake(template.vertices), uvs]).reshape(-1, 5)

    def hairs(self, recipe: Recipe) -> BrowHairs:
        flat = grow_brows(recipe)
        found = (BrowChart.between_nodes(flat.points) @ self._nodes).reshape(-1, POINTS, 5)
        return BrowHairs(found[..., :3], found[..., 3:], flat.widths_mm, brow_shades(recipe)[flat.shades])


def _grey_share(recipe: Recipe) -> float:
    return float(MOST_GREY_SHARE * recipe.details.greying**1.5)


def brow_shades(recipe: Recipe) -> UInt8[np.ndarray, "8 3"]:
    """The sRGB colours that single hairs take."""
    # The recipe's colour is that of the whole brow, so the more hairs are grey, the darker are the rest.
    color, share = hex_to_linear(recipe.colors.brows), _grey_share(recipe)
    pigment = np.maximum((color - share * np.mean(GREYS, 0)) / (1 - share), 0.4 * color)
    linear = np.r_[pigment * np.power.outer(SHADE_GAINS, ABSORPTION), GREYS]
    return np.asarray(np.rint(255 * linear_to_srgb(np.minimum(linear, 1))), np.uint8)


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

    def middle(self, along: Float[np.ndarray, " H"]) -> Float[np.ndarray, "H 2"]:
        before, after = np.minimum(along / self.peak - 1, 0), np.maximum((along - self.peak) / (1 - self.peak), 0)
        height = self.height_mm + self.rise_mm * (1 - np.abs(before) ** 1.6) - self.fall_mm * after**1.8
        return np.stack([self.head_mm + self.length_mm * along, height], -1)

    def thickness(self, along: Float[np.ndarray, " H"]) -> Float[np.ndarray, " H"]:
        tail = self.tail_share
        return self.thickness_mm * np.interp(
            along, (0, 0.12, 0.3, 0.62, 0.85, 1), (0.7, 1, 1, 0.88, (0.7 + tail) / 2, tail)
        )


def _outline(grooming: Grooming, quirks: Float[np.ndarray, " 4"]) -> Outline:
    """`quirks`, each from -1 to 1, are what the controls leave to the seed."""
    head = 6.5 + 8 * grooming.brow_spacing
    rise = 0.8 + 4.6 * grooming.brow_arch + 0.9 * quirks[0]
    return Outline(
        head_mm=head,
        length_mm=54 + 13 * grooming.brow_length - head,
        height_mm=13.6 + 4.5 * grooming.brow_height - 0.3 * rise + 2 * grooming.brow_thickness,
        rise_mm=rise,
        fall_mm=2.2 + 2.6 * grooming.brow_arch + 2.0 * grooming.brow_length + 1.2 * quirks[1],
        peak=0.6 + 0.08 * quirks[2],
        thickness_mm=4.2 + 7.0 * grooming.brow_thickness,
        tail_share=0.34 + 0.14 * quirks[3] + 0.25 * grooming.brow_untidiness,
    )


def grow_brows(recipe: Recipe) -> FlatHairs:
    """Two brows that are alike but not mirror images, with their hairs taken in turn."""
    rng = stream(recipe.skin_seed, "brows")
    quirks = rng.uniform(-1, 1, 4)
    outlines = [_outline(recipe.grooming, quirks + rng.uniform(-0.3, 0.3, 4)) for _ in range(2)]
    density = np.interp(recipe.grooming.brow_density, (0, 1), HAIRS_PER_MM2)
    count = round(density * outlines[0].length_mm * outlines[0].thickness_mm)
    left, right = (_grow_brow(outline, recipe.grooming, count, rng) for outline in outlines)
    points, widths, lifts = (
        np.stack(pair, 1).reshape(2 * count, *pair[0].shape[1:])
        for pair in zip(left, (right[0] * (-1, 1), *right[1:]), strict=True)
    )
    grey = rng.random(2 * count) < _grey_share(recipe)
    shades = rng.integers(len(SHADE_GAINS), size=2 * count)
    return FlatHairs(points, widths, lifts, np.where(grey, len(SHADE_GAINS) + shades % len(GREYS), shades))


def _grow_brow(
    outline: Outline, grooming: Grooming, count: int, rng: np.random.Generator
) -> tuple[Float[np.ndarray, "H K 2"], Float[np.ndarray, " H"], Float[np.ndarray, " H"]]:
    """The points, widths and lifts of a left brow's hairs."""
    wild = grooming.brow_untidiness
    places = np.linspace(-0.04, 1, 64)
    crowding = outline.thickness(places) * np.interp(places, (-0.04, 0.04, 0.2, 0.6, 1), (0.15, 0.7, 1, 0.95, 0.35))
    # Follicles keep their distance, so any first few of the hairs must too: plain random places leave bald patches.
    first, second = ((rng.random(2) + np.outer(np.arange(count), EVEN_STEPS)) % 1).T
    along = np.interp(first, crowding.cumsum() / crowding.sum(), places) + rng.normal(0, 0.005, count)
    across = np.interp(second, (0, 0.04, 0.2, 0.75, 0.94, 1), (-1.1, -0.85, -0.5, 0.4, 0.85, 1.25))

    # Fine strays soften the outline, and may bridge the gap between the brows.
    stray = rng.random(count) < STRAY_SHARE * (0.6 + wild)
    inmost = -(1.05 - grooming.brow_spacing) * outline.head_mm / outline.length_mm
    along = np.where(stray, rng.uniform(inmost, 1.02, count), along)
    within = np.clip(along, 0, 1)
    middle = outline.middle(within)
    middle[:, 0] += (along - within) * outline.length_mm
    middle[:, 1] += across * outline.thickness(within) / 2 + stray * rng.normal(0.5, 1.4 + 1.2 * wild, count)

    # At the head hairs stand up. Beyond it the lower ones climb and the upper ones descend, to meet in a ridge.
    ahead = outline.middle(within + 0.02) - outline.middle(within)
    body = smoothstep(-0.02, 0.3, along + 0.07 * across)
    ridge = np.interp(within, (0.2, 0.6, 1), (16, 7, 0)) - np.interp(within, (0.2, 0.5, 1), (16, 25, 12)) * across
    heading = np.radians((1 - body) * (86 - 110 * np.minimum(along, 0)) + body * ridge)
    heading += body * np.arctan2(ahead[:, 1], ahead[:, 0])
    # Neighbours sway together, in tufts.
    waves = rng.normal(0, 0.7, (2, 6))
    tufts = np.sin(middle @ waves + rng.uniform(0, 2 * np.pi, 6)).sum(1) / np.sqrt(3)
    rogue = rng.random(count) < 0.07 * wild
    heading += (0.035 + 0.11 * wild) * tufts + (0.07 + 0.13 * wild + 0.25 * rogue + 0.1 * stray) * rng.normal(
        size=count
    )

    lengths = np.interp(along, (0, 0.3, 0.7, 1), (3.8, 5.9, 6.1, 4.6)) * (0.85 + 0.45 * wild)
    lengths *= rng.uniform(0.65, 1.25, count) * (1 - 0.4 * stray) * (1 + 0.55 * rogue)
    bend = -np.interp(np.degrees(heading), (-30, 0, 50, 100), (0.0, 0.25, 0.65, 0.3)) + rng.normal(
        0, 0.15 + 0.3 * wild, count
    )
    headings = heading[:, None] + bend[:, None] * np.linspace(-0.5, 0.5, POINTS - 1)
    steps = np.stack([np.cos(headings), np.sin(headings)], -1) * (lengths / (POINTS - 1))[:, None, None]
    points = np.concatenate([np.zeros((count, 1, 2)), steps.cumsum(1)], 1)
    points += (middle - points[:, POINTS // 2])[:, None]
    points[..., 1] += np.logaddexp(0, LID_TOP_MM - points[..., 1].min(1))[:, None]

    widths = (0.05 + 0.04 * grooming.brow_density + 0.02 * wild) * rng.uniform(0.75, 1.2, count)
    widths *= (1 - 0.45 * stray) * (1 - 0.25 * smoothstep(0.7, 1.3, np.abs(across)))
    widths *= np.interp(along, (0, 0.2, 0.7, 1), (0.68, 1, 1, 0.75))
    lifts = lengths * rng.uniform(0.04, 0.16 + 0.14 * wild, count) * (1 + rogue)
    return points, widths, np.minimum(lifts, MOST_LIFT_MM)
