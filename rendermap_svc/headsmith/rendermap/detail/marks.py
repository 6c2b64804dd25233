"""Freckles, moles, age spots, blemishes, small veins and scars.

Each kind draws every mark that the person could have. Its control then decides how many show, so that raising it
adds marks and moves none.
"""

import numpy as np

from headsmith.core.palette import to_levels, tone_of
from headsmith.core.recipe import Recipe
from headsmith.core.streams import stream
from headsmith.core.surface import smoothstep
from headsmith.rendermap.detail.brush import Layers, Scattering, blot_shapes, headed, vary, waver

FRECKLES = Scattering("freckles", per_cm2=30, size_mm=0.52, spread=0.38, strength=0.11)
MOLES = Scattering("pores", per_cm2=0.36, size_mm=0.55, spread=0.48, strength=0.42)
LARGE_AGE_SPOTS = Scattering("sun", per_cm2=0.42, size_mm=2.1, spread=0.4, strength=0.07)
SMALL_AGE_SPOTS = Scattering("sun", per_cm2=5, size_mm=0.7, spread=0.4, strength=0.07)
SPECKS = Scattering("pores", per_cm2=5, size_mm=0.28, spread=0.45, strength=0.062)
BUMPS = Scattering("pores", per_cm2=2.2, size_mm=0.42, spread=0.35, strength=0.03)
HEALED_SPOTS = Scattering("flush", per_cm2=1.3, size_mm=0.8, spread=0.35, strength=0.05)
VEINS = Scattering("flush", per_cm2=5, size_mm=4, spread=0.3, strength=0.17)

FRECKLE_DABS = 7
MOLE_DABS = 24
MOLE_HEIGHT_PER_RADIUS = 0.22
AGE_SPOT_DABS_PER_MM2 = 4.6
PALE_AGE_SPOT_SHARE = 1 / 7
BUMP_HEIGHT_PER_RADIUS = 0.085
# Healed spots are most of what marks a young face: ages, and the share of the full strength.
HEALED_SPOTS_BY_AGE = ((25, 55), (1, 0.3))
CLEAR_SKIN_PORES = 0.25
"""Below this much `pores` they fade, so that flawless skin can be asked for."""
DARK_BLEMISH_BOOST = 0.8
"""The darkest skin answers any small hurt with this much more melanin."""
VEIN_POINTS = 10
VEIN_SIGMA_MM = 0.09

# Where scars fall, in the chart, and their share of the full length: brow, cheek, chin, forehead, lip, temple, jaw.
SCAR_SITES_MM = (
    (42 + 24j, 1),
    (52 - 34j, 1),
    (12 - 94j, 0.6),
    (22 + 46j, 1),
    (12 - 52j, 0.4),
    (68 + 4j, 1),
    (66 - 70j, 1),
)
MOST_SCARS = 4
SCAR_LENGTHS_MM = (10, 44)
SCAR_SIGMAS_MM = (0.4, 0.85)
SCAR_POINTS = 24
STITCH_MM = 4.8


def _freckles(layers: Layers, recipe: Recipe) -> None:
    rng, amount = stream(recipe.skin_seed, "freckle places"), recipe.details.freckles
    centers, sizes = FRECKLES.strew(layers.anatomy, rng)
    shapes = blot_shapes(rng, len(sizes), FRECKLE_DABS, ragged=0.3)
    peaks = FRECKLES.strength * (0.45 + 0.55 * amount) * vary(rng, 0.45, (len(sizes), 1))
    shown = rng.random(len(sizes)) < amount**1.2
    layers.melanin.blots(centers[shown], shapes[shown], FRECKLES.size_mm * sizes[shown], peaks[shown])


def _moles(layers: Layers, recipe: Recipe) -> None:
    rng = stream(recipe.skin_seed, "mole places")
    centers, sizes = MOLES.strew(layers.anatomy, rng)
    count, radii_mm = len(sizes), MOLES.size_mm * sizes
    shapes = blot_shapes(rng, count, MOLE_DABS, ragged=0.1)
    peaks = MOLES.strength * rng.uniform(0.3, 1, (count, 1)) * np.linspace(1.2, 0.8, MOLE_DABS)
    raised = rng.random(count) * smoothstep(0.5, 1.2, radii_mm)
    # The boldest come last, so that most people have only small or faint ones.
    shown = np.maximum(rng.random(count), 0.9 * smoothstep(0.08, 0.4, radii_mm * peaks[:, 0])) < recipe.details.moles
    centers, radii_mm, raised = centers[shown], radii_mm[shown], raised[shown]
    layers.melanin.blots(centers, shapes[shown], radii_mm, peaks[shown])
    layers.blood.dots(centers, 0.7 * radii_mm, MOLES.strength / 3 * raised)
    layers.creases.dots(centers, 0.6 * radii_mm, -MOLE_HEIGHT_PER_RADIUS * raised * radii_mm)


def _age_spots(layers: Layers, recipe: Recipe) -> None:
    rng = stream(recipe.skin_seed, "age spot places")
    for kind in (LARGE_AGE_SPOTS, SMALL_AGE_SPOTS):
        centers, sizes = kind.strew(layers.anatomy, rng)
        count, dabs = len(sizes), round(AGE_SPOT_DABS_PER_MM2 * np.pi * kind.size_mm**2)
        shapes = blot_shapes(rng, count, dabs, ragged=0.24)
        grown = smoothstep(0, 0.35, recipe.details.age_spots - 0.85 * rng.random(count))
        signs = np.where(rng.random(count) < PALE_AGE_SPOT_SHARE, -0.5, 1)
        peaks = (kind.strength * vary(rng, 0.4, count) * grown * signs)[:, None] * vary(rng, 0.3, (count, dabs))
        shown = grown > 0
        layers.melanin.blots(centers[shown], shapes[shown], kind.size_mm * sizes[shown], peaks[shown])


def _blemishes(layers: Layers, recipe: Recipe) -> None:
    """The faint specks, bumps, pits and healed spots that all skin has."""
    rng = stream(recipe.skin_seed, "blemishes")
    pigment = 1 + DARK_BLEMISH_BOOST * float(tone_of(to_levels(recipe.colors.skin)))
    centers, sizes = SPECKS.strew(layers.anatomy, rng)
    layers.melanin.dots(centers, SPECKS.size_mm * sizes, pigment * SPECKS.strength * vary(rng, 0.55, len(sizes)))
    centers, sizes = BUMPS.strew(layers.anatomy, rng)
    radii_mm, amounts = BUMPS.size_mm * sizes, (0.5 + recipe.details.pores) * vary(rng, 0.55, len(sizes))
    layers.blood.dots(centers, 1.3 * radii_mm, BUMPS.strength * amounts)
    signs = rng.choice((-1, -1, 1), len(sizes))
    layers.creases.dots(centers, radii_mm, BUMP_HEIGHT_PER_RADIUS * radii_mm * amounts * signs)
    proneness = rng.uniform(0.4, 1.3) * np.interp(recipe.cohort.age, *HEALED_SPOTS_BY_AGE)
    proneness *= min(1.0, recipe.details.pores / CLEAR_SKIN_PORES)
    centers, sizes = HEALED_SPOTS.strew(layers.anatomy, rng)
    peaks = HEALED_SPOTS.strength * proneness * vary(rng, 0.5, len(sizes))
    layers.melanin.dots(centers, HEALED_SPOTS.size_mm * sizes, pigment * peaks)
    layers.blood.dots(centers, HEALED_SPOTS.size_mm * sizes, peaks)


def _veins(layers: Layers, recipe: Recipe) -> None:
    rng = stream(recipe.skin_seed, "veins")
    starts, sizes = VEINS.strew(layers.anatomy, rng)
    count = len(sizes)
    headings = rng.uniform(0, 2 * np.pi, (count, 1)) + 0.75 * waver(rng, count, VEIN_POINTS, waves=1.8)
    steps_mm = VEINS.size_mm / VEIN_POINTS * sizes[:, None] * headed(headings)
    redness = VEINS.strength * rng.uniform(0.3, 1.2) * np.interp(recipe.cohort.age, (20, 80), (0.35, 1))
    peaks = redness * vary(rng, 0.45, (count, 1)) * np.hanning(VEIN_POINTS) ** 0.5
    layers.blood.lines(layers.anatomy.step(starts[:, None], steps_mm.cumsum(axis=1)), VEIN_SIGMA_MM, peaks)


def _scars(layers: Layers, recipe: Recipe) -> None:
    """Healed cuts: pale and smooth, sunk between puckered edges. The worst show their stitches."""
    rng, amount = stream(recipe.skin_seed, "scar places"), recipe.details.scars
    along = np.linspace(-1, 1, SCAR_POINTS)
    length_mm, sigma_mm = (np.interp(amount, (0, 1), ends) for ends in (SCAR_LENGTHS_MM, SCAR_SIGMAS_MM))
    for rank, index in enumerate(rng.permutation(len(SCAR_SITES_MM))[: int(np.ceil(MOST_SCARS * amount**1.5))]):
        site, share = SCAR_SITES_MM[index]
        heading, side = np.exp(1j * rng.normal(np.pi / 2, 0.55)), rng.choice((-1, 1))
        half_mm = rng.uniform(0.8, 1.2) * share * length_mm / (2 + 0.9 * rank)
        bends, swell = waver(rng, 2, SCAR_POINTS, 3)
        line = site + heading * (half_mm * (along + 1j * rng.normal(0, 0.12) * along**2) + 0.25j * bends)
        width = sigma_mm * (1.1 - along**2) ** 0.5 * np.exp(0.2 * swell)
        strength = (1 - along**2) ** 0.4

        def uvs(lines: np.ndarray, side: int = side) -> np.ndarray:
            return layers.anatomy.from_chart(side * lines.real + 1j * lines.imag)

        middle = uvs(line[None])
        layers.melanin.lines(middle, width, -0.3 * strength)
        layers.melanin.lines(middle, 2.4 * width, 0.08 * strength)
        layers.blood.lines(middle, 1.8 * width, 0.07 * strength)
        layers.creases.lines(middle, 0.7 * width, 0.17 * width * strength)
        layers.folds.lines(middle, 2.2 * width, 0.2 * strength)
        stitches = uvs(
            line[3:-3:3, None] + 1j * heading * STITCH_MM * np.linspace(-0.5, 0.5, 3) + rng.normal(0, 0.25, (6, 3))
        )
        sewn = float(smoothstep(0.55, 1, np.array(amount))) / (1 + 3 * rank)
        layers.melanin.lines(stitches, 0.3, -0.13 * sewn)
        layers.creases.lines(stitches, 0.25, 0.05 * sewn)


def paint_marks(layers: Layers, recipe: Recipe) -> None:
    for paint in (_freckles, _moles, _age_spots, _blemishes, _veins, _scars):
        paint(layers, recipe)
