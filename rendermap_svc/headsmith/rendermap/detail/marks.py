"""Freckles, moles, age spots, blemishes, small veins and scars.

Each kind draws every mark that the person could have. Its control then decides how many show, so that raising it
adds marks and moves none.
"""

import numpy as np

from headsmith.core.recipe import Recipe
from headsmith.core.streams import stream
from headsmith.core.surface import smoothstep
from headsmith.rendermap.detail.brush import Layers, blot_shapes, vary, waver

# Where scars fall, in the chart: brow, cheek, chin, forehead, upper lip, temple and jaw.
SCAR_SITES_MM = (42 + 24j, 52 - 34j, 12 - 94j, 22 + 46j, 12 - 52j, 68 + 4j, 66 - 70j)
SCAR_POINTS = 24


def _freckles(layers: Layers, recipe: Recipe) -> None:
    anatomy, rng, amount = layers.anatomy, stream(recipe.skin_seed, "freckle places"), recipe.details.freckles
    centers = anatomy.scatter(rng, 30, "freckles")
    count = len(centers)
    radii, shapes = 0.52 * vary(rng, 0.38, count), blot_shapes(rng, count, 7, 0.3)
    peaks = (0.05 + 0.06 * amount) * vary(rng, 0.45, (count, 1))
    shown = rng.random(count) < amount**1.2
    layers.melanin.blots(centers[shown], shapes[shown], radii[shown], peaks[shown])


def _moles(layers: Layers, recipe: Recipe) -> None:
    anatomy, rng = layers.anatomy, stream(recipe.skin_seed, "mole places")
    centers = anatomy.scatter(rng, 0.36, "pores")
    count = len(centers)
    radii, shapes = (0.55 * vary(rng, 0.48, count)), blot_shapes(rng, count, 24, 0.1)
    darkness = rng.uniform(0.13, 0.42, (count, 1)) * np.linspace(1.2, 0.8, 24)
    raised = rng.random(count) * smoothstep(0.5, 1.2, radii)
    # The boldest come last, so that most people have only small or faint ones.
    shown = np.maximum(rng.random(count), 0.9 * smoothstep(0.08, 0.4, radii * darkness[:, 0])) < recipe.details.moles
    layers.melanin.blots(centers[shown], shapes[shown], radii[shown], darkness[shown])
    layers.blood.dots(centers[shown], 0.7 * radii[shown], 0.14 * raised[shown])
    layers.creases.dots(centers[shown], 0.6 * radii[shown], -0.22 * (raised * radii)[shown])


def _age_spots(layers: Layers, recipe: Recipe) -> None:
    anatomy, rng = layers.anatomy, stream(recipe.skin_seed, "age spot places")
    for per_cm2, radius_mm, dabs in ((0.42, 2.1, 64), (5.0, 0.7, 10)):
        centers = anatomy.scatter(rng, per_cm2, "sun")
        count = len(centers)
        radii, shapes = radius_mm * vary(rng, 0.4, count), blot_shapes(rng, count, dabs, 0.24)
        grown = smoothstep(0, 0.35, recipe.details.age_spots - 0.85 * rng.random(count))
        # One in seven has lost its pigment instead.
        peaks = 0.07 * vary(rng, 0.4, count) * grown * np.where(rng.random(count) < 1 / 7, -0.5, 1)
        speckled = peaks[:, None] * vary(rng, 0.3, (count, dabs))
        layers.melanin.blots(centers[grown > 0], shapes[grown > 0], radii[grown > 0], speckled[grown > 0])


def _blemishes(layers: Layers, recipe: Recipe) -> None:
    """The faint specks, bumps and pits that all skin has."""
    anatomy, rng = layers.anatomy, stream(recipe.skin_seed, "blemishes")
    coarseness = 0.5 + recipe.details.pores
    centers = anatomy.scatter(rng, 5, "pores")
    layers.melanin.dots(centers, 0.26 * vary(rng, 0.4, len(centers)), 0.055 * vary(rng, 0.55, len(centers)))
    centers = anatomy.scatter(rng, 2.2, "pores")
    sigmas, sizes = 0.42 * vary(rng, 0.35, len(centers)), coarseness * vary(rng, 0.55, len(centers))
    layers.blood.dots(centers, 1.3 * sigmas, 0.03 * sizes)
    layers.creases.dots(centers, sigmas, 0.06 * sigmas * sizes * rng.choice((-1, -1, 1), len(centers)))


def _veins(layers: Layers, recipe: Recipe) -> None:
    anatomy, rng = layers.anatomy, stream(recipe.skin_seed, "veins")
    starts = anatomy.scatter(rng, 5, "flush")
    count, points = len(starts), 10
    headings = rng.uniform(0, 2 * np.pi, (count, 1)) + 0.75 * waver(rng, count, points, 1.8)
    paths = anatomy.step(starts[:, None], (rng.uniform(0.2, 0.6, (count, 1)) * np.exp(1j * headings)).cumsum(axis=1))
    redness = rng.uniform(0.3, 1.2) * np.interp(recipe.cohort.age, (20, 80), (0.06, 0.17))
    layers.blood.lines(paths, 0.09, redness * vary(rng, 0.45, (count, 1)) * np.hanning(points) ** 0.5)


def _scars(layers: Layers, recipe: Recipe) -> None:
    """Healed cuts: pale and smooth, sunk between puckered edges. The worst show their stitches."""
    rng, amount = stream(recipe.skin_seed, "scar places"), recipe.details.scars
    along = np.linspace(-1, 1, SCAR_POINTS)
    for rank, site in enumerate(rng.permutation(SCAR_SITES_MM)[: int(np.ceil(4 * amount**1.5))]):
        heading, side = np.exp(1j * rng.normal(np.pi / 2, 0.55)), rng.choice((-1, 1))
        half_mm = rng.uniform(0.8, 1.2) * (5 + 17 * amount) / (1 + 0.45 * rank) * (0.45 if -60 < site.imag < -45 else 1)
        bends, swell = waver(rng, 2, SCAR_POINTS, 3)
        line = site + heading * (half_mm * (along + 1j * rng.normal(0, 0.12) * along**2) + 0.25j * bends)
        width = (0.4 + 0.45 * amount) * (1.1 - along**2) ** 0.5 * np.exp(0.2 * swell)
        strength = (1 - along**2) ** 0.4

        def uvs(lines: np.ndarray, side: int = side) -> np.ndarray:
            return layers.anatomy.from_chart(side * lines.real + 1j * lines.imag)

        middle = uvs(line[None])
        layers.melanin.lines(middle, width, -0.3 * strength)
        layers.melanin.lines(middle, 2.4 * width, 0.08 * strength)
        layers.blood.lines(middle, 1.8 * width, 0.07 * strength)
        layers.creases.lines(middle, 0.7 * width, 0.17 * width * strength)
        layers.folds.lines(middle, 2.2 * width, 0.2 * strength)
        stitches = uvs(line[3:-3:3, None] + 1j * heading * np.linspace(-2.4, 2.4, 3) + rng.normal(0, 0.25, (6, 3)))
        sewn = float(smoothstep(0.55, 1, np.array(amount))) / (1 + 3 * rank)
        layers.melanin.lines(stitches, 0.3, -0.13 * sewn)
        layers.creases.lines(stitches, 0.25, 0.05 * sewn)


def paint_marks(layers: Layers, recipe: Recipe) -> None:
    for paint in (_freckles, _moles, _age_spots, _blemishes, _veins, _scars):
        paint(layers, recipe)
