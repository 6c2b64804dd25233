"""G_R (MUNCH 4.2): from a shape map, a style and a cohort to the clean skin that lies under the detail layer."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float32, UInt8

from headsmith.core.cohort import OLDEST_YEARS, YOUNGEST_YEARS, Cohort
from headsmith.core.inference import Network
from headsmith.core.manifest import Manifest
from headsmith.core.palette import to_levels, tone_of
from headsmith.core.recipe import Recipe


@dataclass(frozen=True, eq=False)
class BaseMaps:
    """Maps at the pack's resolution, with gutters filled. Only the albedo depends on the skin's colour."""

    albedo: UInt8[np.ndarray, "R R 3"]
    normal: UInt8[np.ndarray, "R R 3"]
    gloss: UInt8[np.ndarray, "R R"]
    specular: UInt8[np.ndarray, "R R"]


def cohort_input(ancestries: tuple[str, ...], cohort: Cohort, tone: float) -> Float32[np.ndarray, " A+4"]:
    """G_R's `cohort`: 1 for "given", then tone, age and gender from 0 to 1, then the share of each ancestry.

    With 0 in the first place, the network ignores the rest and reads the cohort from the shape map, as in the paper.
    """
    age = (cohort.age - YOUNGEST_YEARS) / (OLDEST_YEARS - YOUNGEST_YEARS)
    return np.array([1, tone, age, cohort.gender, *(cohort.ancestry.get(name, 0) for name in ancestries)], np.float32)


def base_maps(
    network: Network, manifest: Manifest, recipe: Recipe, shape_map: Float32[np.ndarray, "rows rows 3"]
) -> BaseMaps:
    """The recipe's skin, in the natural colour that is as light as the one it asks for."""
    inputs = {
        "shape_map": np.asarray(shape_map, np.float32),
        "style": np.array(recipe.style, np.float32),
        "cohort": cohort_input(manifest.ancestries, recipe.cohort, float(tone_of(to_levels(recipe.colors.skin)))),
    }
    outputs = network.run({name: array[None] for name, array in inputs.items()})
    return BaseMaps(**{name: batch[0] for name, batch in outputs.items()})
