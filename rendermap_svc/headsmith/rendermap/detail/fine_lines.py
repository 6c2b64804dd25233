"""The many short lines that follow the grain of the skin: crepe, the lines of the lips, and those around them."""

import numpy as np

from headsmith.core.recipe import Recipe
from headsmith.core.streams import stream
from headsmith.rendermap.detail.anatomy import Anatomy, Uvs
from headsmith.rendermap.detail.brush import Layers, vary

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
    middles = anatomy.scatter(rng, 22, "crepe")
    count, slackness = len(middles), anatomy["crepe"].take(anatomy.texels(middles))
    sizes = vary(rng, 0.38, count)
    # Most lines cross the grain slightly, to one side or the other. A few cut across it, and close the mesh.
    askew = rng.choice((-0.3, 0.3, 0, 1.2), count, p=(0.3, 0.3, 0.3, 0.1)) + rng.normal(0, 0.12, count)
    # On the neck they are longer, and lie closer to the grain.
    neck = anatomy["neck"].take(anatomy.texels(middles))
    lengths_mm = (7 + 8 * neck) * sizes * np.where(askew > 0.8, 0.55, 1)
    points = _trace(anatomy, rng, middles, lengths_mm, askew * (1 - 0.55 * neck), 0.12)
    grown = np.maximum(0.1 + recipe.details.wrinkles - 0.5 * rng.random(count), 0)
    depths = (0.055 * grown * sizes * (0.45 + 0.7 * slackness - 0.2 * neck))[:, None] * TAPER
    layers.creases.lines(points, 0.2 * sizes[:, None] ** 0.7, depths)
    layers.folds.lines(points[:, ::2], 0.65 * sizes[:, None], 2.4 * slackness[:, None] * depths[:, ::2])
    layers.shade.lines(points[:, ::2], 0.5 * sizes[:, None], 0.25 * slackness[:, None] * depths[:, ::2])


def _lips(layers: Layers, recipe: Recipe) -> None:
    anatomy, rng = layers.anatomy, stream(recipe.skin_seed, "lip lines")
    middles = anatomy.scatter(rng, 30, "lips")
    sizes = vary(rng, 0.45, len(middles))
    points = _trace(anatomy, rng, middles, 5.5 * sizes, rng.normal(0, 0.17, len(middles)), 0.17)
    depths = (0.034 + 0.022 * recipe.details.wrinkles) * sizes[:, None] * TAPER
    layers.creases.lines(points, 0.17 * sizes[:, None] ** 0.6, depths * anatomy["lips"].take(anatomy.texels(points)))

    middles = anatomy.scatter(rng, 11, "purse")
    sizes = vary(rng, 0.3, len(middles))
    points = _trace(anatomy, rng, middles, 9 * sizes, rng.normal(0, 0.1, len(middles)), 0.12)
    # A beard's roots keep the upper lip firm.
    grown = max(0.0, recipe.details.wrinkles - 0.45) * (1.9 - 0.9 * recipe.cohort.gender)
    depths = 0.085 * grown * sizes[:, None] * TAPER
    layers.creases.lines(points, 0.27, 0.65 * depths)
    layers.folds.lines(points, 0.75, 1.9 * depths)


def cut_fine_lines(layers: Layers, recipe: Recipe) -> None:
    _crepe(layers, recipe)
    _lips(layers, recipe)
