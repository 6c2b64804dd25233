"""The many short lines that follow the grain of the skin: crepe, the lines of the lips, and those around them."""

import numpy as np
from jaxtyping import Float32

from headsmith.core.recipe import Recipe
from headsmith.core.streams import stream
from headsmith.rendermap.detail.anatomy import Anatomy, Uvs
from headsmith.rendermap.detail.brush import Layers, Scattering, headed

CREPE = Scattering("crepe", per_cm2=22, size_mm=7, spread=0.38, strength=0.055)
LIP_LINES = Scattering("lips", per_cm2=30, size_mm=5.5, spread=0.45, strength=0.034)
PURSE_LINES = Scattering("purse", per_cm2=11, size_mm=9, spread=0.3, strength=0.06)
CREPE_SIGMA_MM = 0.2
LIP_SIGMA_MM = 0.17
PURSE_SIGMA_MM = 0.27
PURSE_ONSET = 0.45
FAINTEST_MM = 0.002
"""A shallower line would be lost in the grain."""
# In slack skin, each crease lies in a soft trough.
TROUGH_SIGMA_MM = 0.65
TROUGH_PER_CREASE = 2.4

HALF_STEPS = 3
TAPER = np.array([0, 0.6, 0.95, 1, 0.95, 0.6, 0], np.float32)


def _turns(rng: np.random.Generator, askew: np.ndarray, kink: float) -> Float32[np.ndarray, "steps 2 count"]:
    """The angle in radians between the grain and each step of a line, out from its middle toward each end."""
    turns = askew.astype(np.float32) + kink * rng.standard_normal((HALF_STEPS, 2, len(askew)), np.float32)
    turns[0, 1] = turns[0, 0]
    return np.asarray(turns)


def _trace(anatomy: Anatomy, middles: Uvs, lengths_mm: np.ndarray, turns: Float32[np.ndarray, "steps 2 count"]) -> Uvs:
    """Lines through `middles` that follow the grain."""
    steps_mm, places = (lengths_mm / (2 * HALF_STEPS)).astype(np.float32), [np.stack([middles, middles])]
    headings = (
        np.pi * (anatomy["line_angle"].take(anatomy.texels(middles)) + np.array([[0], [1]], np.float32)) + turns[0]
    )
    for turn in turns:
        # The grain has no sign, so a line keeps to the nearer of its two ways.
        grain = np.pi * anatomy["line_angle"].take(anatomy.texels(places[-1])) + turn
        headings = grain + np.pi * np.rint((headings - grain) / np.pi)
        places.append(anatomy.step(places[-1], headed(headings) * steps_mm))
    return np.stack([place[1] for place in places[:0:-1]] + [place[0] for place in places], axis=1)


def _crepe(layers: Layers, recipe: Recipe) -> None:
    anatomy, rng = layers.anatomy, stream(recipe.skin_seed, "crepe")
    middles, sizes = CREPE.strew(anatomy, rng)
    slackness, neck = (anatomy[name].take(anatomy.texels(middles)) for name in ("crepe", "neck"))
    # Most lines cross the grain slightly, to one side or the other. A few short ones cut across it, and close the mesh.
    askew = rng.choice((-0.3, 0.3, 0, 1.2), len(sizes), p=(0.3, 0.3, 0.3, 0.1)) + rng.normal(0, 0.12, len(sizes))
    # On the neck they are longer, and lie closer to the grain.
    lengths_mm = CREPE.size_mm * (1 + neck) * sizes * np.where(askew > 0.8, 0.55, 1)
    turns = _turns(rng, askew * (1 - 0.55 * neck), kink=0.12)
    grown = 0.1 + recipe.details.wrinkles - 0.5 * rng.random(len(sizes), np.float32)
    depths_mm = CREPE.strength * grown * sizes * (0.45 + 0.7 * slackness - 0.2 * neck)
    shown = np.flatnonzero(depths_mm > FAINTEST_MM)
    points = _trace(anatomy, middles[shown], lengths_mm[shown], turns[..., shown])
    sizes, depths_mm = sizes[shown, None], depths_mm[shown, None] * TAPER
    layers.creases.lines(points, CREPE_SIGMA_MM * sizes**0.7, depths_mm)
    troughs_mm = TROUGH_PER_CREASE * slackness[shown, None] * depths_mm[:, ::2]
    layers.troughs.lines(points[:, ::2], TROUGH_SIGMA_MM * sizes, troughs_mm)


def _lip_lines(layers: Layers, recipe: Recipe) -> None:
    anatomy, rng = layers.anatomy, stream(recipe.skin_seed, "lip lines")
    middles, sizes = LIP_LINES.strew(anatomy, rng)
    turns = _turns(rng, rng.normal(0, 0.17, len(sizes)), kink=0.17)
    points = _trace(anatomy, middles, LIP_LINES.size_mm * sizes, turns)
    depths_mm = LIP_LINES.strength * (1 + 0.65 * recipe.details.wrinkles) * sizes[:, None] * TAPER
    on_lips = anatomy["lips"].take(anatomy.texels(points))
    layers.creases.lines(points, LIP_SIGMA_MM * sizes[:, None] ** 0.6, depths_mm * on_lips)


def _purse_lines(layers: Layers, recipe: Recipe) -> None:
    if recipe.details.wrinkles <= PURSE_ONSET:
        return
    rng = stream(recipe.skin_seed, "purse lines")
    middles, sizes = PURSE_LINES.strew(layers.anatomy, rng)
    turns = _turns(rng, rng.normal(0, 0.1, len(sizes)), kink=0.12)
    points = _trace(layers.anatomy, middles, PURSE_LINES.size_mm * sizes, turns)
    # A beard's roots keep the upper lip firm.
    grown = (recipe.details.wrinkles - PURSE_ONSET) * (1.9 - 0.9 * recipe.cohort.gender)
    depths_mm = PURSE_LINES.strength * grown * sizes[:, None] * TAPER
    layers.creases.lines(points, PURSE_SIGMA_MM, depths_mm)
    layers.folds.lines(points, TROUGH_SIGMA_MM, TROUGH_PER_CREASE * depths_mm)


def cut_fine_lines(layers: Layers, recipe: Recipe) -> None:
    for cut in (_crepe, _lip_lines, _purse_lines):
        cut(layers, recipe)
