"""The many short lines that follow the grain of the skin: crepe, the lines of the lips, and those around them."""

import numpy as np

from headsmith.core.recipe import Recipe
from headsmith.core.streams import stream
from headsmith.rendermap.detail.anatomy import Anatomy, Uvs
from headsmith.rendermap.detail.brush import Layers, Scattering

CREPE = Scattering("crepe", per_cm2=22, size_mm=7, spread=0.38, strength=0.055)
LIP_LINES = Scattering("lips", per_cm2=30, size_mm=5.5, spread=0.45, strength=0.034)
PURSE_LINES = Scattering("purse", per_cm2=11, size_mm=9, spread=0.3, strength=0.06)
CREPE_SIGMA_MM = 0.2
LIP_SIGMA_MM = 0.17
PURSE_SIGMA_MM = 0.27
PURSE_ONSET = 0.45
# In slack skin, each crease lies in a soft trough.
TROUGH_SIGMA_MM = 0.65
TROUGH_PER_CREASE = 2.4
TROUGH_SHADE_PER_MM = 0.09

HALF_STEPS = 3
TAPER = np.array([0, 0.6, 0.95, 1, 0.95, 0.6, 0])


def _trace(
    anatomy: Anatomy, rng: np.random.Generator, middles: Uvs, lengths_mm: np.ndarray, askew: np.ndarray, kink: float
) -> Uvs:
    """Lines through `middles`, each at its own angle in radians to the grain."""

    def grain(uvs: Uvs) -> np.ndarray:
        angles = np.pi * anatomy["line_angle"].take(anatomy.texels(uvs)) + askew + rng.normal(0, kink, len(askew))
        return np.asarray(np.exp(1j * angles))

    places = [np.stack([middles, middles])]
    headings = grain(middles) * np.array([[1], [-1]])
    for _ in range(HALF_STEPS):
        places.append(anatomy.step(places[-1], headings * lengths_mm / (2 * HALF_STEPS)))
        turned = grain(places[-1])
        headings = turned * np.sign((turned / headings).real)
    ahead, behind = np.stack(places, axis=2)
    return np.concatenate([behind[:, :0:-1], ahead], axis=1)


def _crepe(layers: Layers, recipe: Recipe) -> None:
    anatomy, rng = layers.anatomy, stream(recipe.skin_seed, "crepe")
    middles, sizes = CREPE.strew(anatomy, rng)
    slackness, neck = (anatomy[name].take(anatomy.texels(middles)) for name in ("crepe", "neck"))
    # Most lines cross the grain slightly, to one side or the other. A few short ones cut across it, and close the mesh.
    askew = rng.choice((-0.3, 0.3, 0, 1.2), len(sizes), p=(0.3, 0.3, 0.3, 0.1)) + rng.normal(0, 0.12, len(sizes))
    # On the neck they are longer, and lie closer to the grain.
    lengths_mm = CREPE.size_mm * (1 + neck) * sizes * np.where(askew > 0.8, 0.55, 1)
    points = _trace(anatomy, rng, middles, lengths_mm, askew * (1 - 0.55 * neck), kink=0.12)
    grown = np.maximum(0.1 + recipe.details.wrinkles - 0.5 * rng.random(len(sizes)), 0)
    depths_mm = (CREPE.strength * grown * sizes * (0.45 + 0.7 * slackness - 0.2 * neck))[:, None] * TAPER
    layers.creases.lines(points, CREPE_SIGMA_MM * sizes[:, None] ** 0.7, depths_mm)
    troughs_mm = TROUGH_PER_CREASE * slackness[:, None] * depths_mm[:, ::2]
    layers.folds.lines(points[:, ::2], TROUGH_SIGMA_MM * sizes[:, None], troughs_mm)
    layers.shade.lines(points[:, ::2], TROUGH_SIGMA_MM * sizes[:, None], TROUGH_SHADE_PER_MM * troughs_mm)


def _lip_lines(layers: Layers, recipe: Recipe) -> None:
    anatomy, rng = layers.anatomy, stream(recipe.skin_seed, "lip lines")
    middles, sizes = LIP_LINES.strew(anatomy, rng)
    points = _trace(anatomy, rng, middles, LIP_LINES.size_mm * sizes, rng.normal(0, 0.17, len(sizes)), kink=0.17)
    depths_mm = LIP_LINES.strength * (1 + 0.65 * recipe.details.wrinkles) * sizes[:, None] * TAPER
    on_lips = anatomy["lips"].take(anatomy.texels(points))
    layers.creases.lines(points, LIP_SIGMA_MM * sizes[:, None] ** 0.6, depths_mm * on_lips)


def _purse_lines(layers: Layers, recipe: Recipe) -> None:
    rng = stream(recipe.skin_seed, "purse lines")
    middles, sizes = PURSE_LINES.strew(layers.anatomy, rng)
    askew = rng.normal(0, 0.1, len(sizes))
    points = _trace(layers.anatomy, rng, middles, PURSE_LINES.size_mm * sizes, askew, kink=0.12)
    # A beard's roots keep the upper lip firm.
    grown = max(0.0, recipe.details.wrinkles - PURSE_ONSET) * (1.9 - 0.9 * recipe.cohort.gender)
    depths_mm = PURSE_LINES.strength * grown * sizes[:, None] * TAPER
    layers.creases.lines(points, PURSE_SIGMA_MM, depths_mm)
    layers.folds.lines(points, TROUGH_SIGMA_MM, TROUGH_PER_CREASE * depths_mm)


def cut_fine_lines(layers: Layers, recipe: Recipe) -> None:
    for cut in (_crepe, _lip_lines, _purse_lines):
        cut(layers, recipe)
