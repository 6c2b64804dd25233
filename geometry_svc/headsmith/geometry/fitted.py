"""From a fitted shape to a recipe, keeping whatever the user gave."""

from typing import Any

from headsmith.core.controls import Controls
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.core.resolve import resolve, resolve_cohort
from headsmith.geometry.shape_fit import ShapeFit


def known_cohort(pack: Pack, controls: Controls) -> dict[str, Any]:
    """What `controls` say of the cohort, as keywords of `ShapeModel.fit`."""
    ancestry = resolve_cohort(controls, pack.manifest, controls.seed or 0).ancestry if controls.ancestry else None
    return {"age": controls.age, "gender": controls.gender, "ancestry": ancestry}


def nearest_recipe(pack: Pack, fit: ShapeFit, colors: dict[str, str], controls: Controls) -> Recipe:
    """`controls` win over what was measured. What neither gives comes from their seed, or from seed 0."""
    cohort = fit.cohort
    measured = Controls.parse(seed=0, age=cohort.age, gender=cohort.gender, ancestry=cohort.ancestry or None, **colors)
    return resolve(controls.over(measured), pack.manifest).replace(identity=fit.identity)
