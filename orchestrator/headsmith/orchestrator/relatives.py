"""Siblings, children, and the same person at another age."""

import math
from collections.abc import Sequence

import numpy as np

from headsmith.core.cohort import OLDEST_YEARS, YOUNGEST_YEARS
from headsmith.core.controls import Controls
from headsmith.core.errors import InputError
from headsmith.core.manifest import Manifest
from headsmith.core.palette import to_hex, to_levels
from headsmith.core.recipe import Recipe
from headsmith.core.resolve import DECIMALS, coefficients, limit_strangeness, resolve
from headsmith.core.streams import derive_seed, stream
from headsmith.orchestrator.blending import blend

SIBLING_LIKENESS = 0.7
"""The correlation of two siblings' features. Genes give about 0.4, which a player would not notice."""
PARENT_LIKENESS = 0.6
"""The correlation of a child's features with each parent's."""
SIBLING_GAP_YEARS = 6
GENERATION_YEARS = 28
GENERATION_SPREAD_YEARS = 4
INHERITED_DETAILS = ("freckles", "hair_curl")
TONE_SPREAD = 0.04


def sibling(recipe: Recipe, manifest: Manifest, number: int, controls: Controls) -> Recipe:
    """The `number`th brother or sister of a head. `controls` override what is inherited or drawn."""
    seed = derive_seed(recipe.seed if controls.seed is None else controls.seed, f"sibling {number}")
    age = recipe.cohort.age + _age_gap(seed, SIBLING_GAP_YEARS)
    return _descendant([recipe], SIBLING_LIKENESS, age, manifest, controls.replace(seed=seed))


def child(first: Recipe, second: Recipe, manifest: Manifest, number: int, controls: Controls) -> Recipe:
    """The `number`th grown child of two heads."""
    family = first.seed ^ second.seed if controls.seed is None else controls.seed
    seed = derive_seed(family, f"child {number}")
    age = min(first.cohort.age, second.cohort.age) - GENERATION_YEARS + _age_gap(seed, GENERATION_SPREAD_YEARS)
    return _descendant([first, second], PARENT_LIKENESS, age, manifest, controls.replace(seed=seed))


def older(recipe: Recipe, manifest: Manifest, years: float) -> Recipe:
    """The same person some years on, or with negative years, before.

    Details that were set by hand or fitted age as well, by as much as the seed's own would.
    """
    age = recipe.cohort.age + years
    if not YOUNGEST_YEARS <= age <= OLDEST_YEARS:
        raise InputError(
            f"{years:g} years on, the age is {age:g}: it must be from {YOUNGEST_YEARS:g} to {OLDEST_YEARS:g}"
        )
    aged = resolve(Controls.parse(age=age), manifest, recipe)
    same = Controls.parse(
        seed=recipe.skin_seed,
        gender=recipe.cohort.gender,
        ancestry=recipe.cohort.ancestry or None,
        skin=recipe.colors.skin,
    )
    before, after = (resolve(same.replace(age=each), manifest).details for each in (recipe.cohort.age, age))
    details = {name: value + getattr(after, name) - getattr(before, name) for name, value in recipe.details}
    return aged.replace(details={name: round(min(max(value, 0.0), 1.0), DECIMALS) for name, value in details.items()})


def _age_gap(seed: int, most_years: int) -> int:
    return int(stream(seed, "age gap").integers(-most_years, most_years, endpoint=True))


def _descendant(kin: Sequence[Recipe], likeness: float, age: float, manifest: Manifest, controls: Controls) -> Recipe:
    for recipe in kin:
        recipe.check(manifest)
    middle = blend(kin[0], kin[-1], 0.5)
    random = stream(controls.seed or 0, "inheritance")
    inherited = Controls.parse(
        age=min(max(age, YOUNGEST_YEARS), OLDEST_YEARS),
        ancestry=middle.cohort.ancestry or None,
        skin=to_hex(to_levels(middle.colors.skin) * (1 + TONE_SPREAD * random.standard_normal())),
        eyes=kin[int(random.integers(len(kin)))].colors.eyes,
        features=middle.features,
        details={name: getattr(middle.details, name) for name in INHERITED_DETAILS},
    )
    own = resolve(controls.over(inherited), manifest)

    def vector(name: str) -> tuple[float, ...]:
        # Fresh variation makes up the rest, so that relatives are no plainer than anyone else.
        fresh = math.sqrt(1 - len(kin) * likeness**2) * np.array(getattr(own, name))
        return coefficients(limit_strangeness(fresh + likeness * np.sum([getattr(each, name) for each in kin], axis=0)))

    return own.replace(identity=vector("identity"), style=vector("style"))
