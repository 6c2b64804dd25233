"""Heads between other heads (eq. 15), and sweeps along one control."""

from collections.abc import Mapping, Sequence

import numpy as np

from headsmith.core.cohort import OLDEST_YEARS, YOUNGEST_YEARS, Cohort
from headsmith.core.controls import SEEDS, Controls, control_tables
from headsmith.core.document import quote
from headsmith.core.errors import InputError
from headsmith.core.manifest import Manifest
from headsmith.core.palette import to_hex, to_levels
from headsmith.core.recipe import Recipe
from headsmith.core.resolve import DECIMALS, coefficients, resolve, rounded_shares
from headsmith.core.spelling import read_name

# By control, or by the table that holds it.
WHOLE_RANGES = {
    "age": (YOUNGEST_YEARS, OLDEST_YEARS),
    "gender": (0, 1),
    "features": (-1, 1),
    "details": (0, 1),
    "grooming": (0, 1),
}


def blend(first: Recipe, second: Recipe, amount: float) -> Recipe:
    """From `first` at 0 to `second` at 1. Seeds and tattoos cannot be mixed, and come from the nearer one."""
    if not 0 <= amount <= 1:
        raise InputError(f"amount {amount}: must be from 0 to 1")
    if len({(each.pack, len(each.identity), len(each.style)) for each in (first, second)}) > 1:
        raise InputError(f"the recipes are for different packs ({first.pack}, {second.pack}): see `headsmith migrate`")
    nearer = second if amount > 0.5 else first
    if amount in (0, 1):
        return nearer

    def mixed(one: Sequence[float], other: Sequence[float]) -> np.ndarray:
        return np.asarray((1 - amount) * np.array(one) + amount * np.array(other))

    def table(one: Mapping[str, float], other: Mapping[str, float]) -> dict[str, float]:
        names = list({**one, **other})
        values = mixed([one.get(name, 0) for name in names], [other.get(name, 0) for name in names])
        return dict(zip(names, values.round(DECIMALS).tolist(), strict=True))

    one, other = first.cohort, second.cohort
    return nearer.replace(
        cohort=Cohort(
            **table(one.model_dump(exclude={"ancestry"}), other.model_dump(exclude={"ancestry"})),
            ancestry=rounded_shares(table(one.ancestry, other.ancestry)),
        ),
        colors={
            name: to_hex(mixed(to_levels(color).tolist(), to_levels(getattr(second.colors, name)).tolist()))
            for name, color in first.colors
        },
        details=table(dict(first.details), dict(second.details)),
        grooming=table(dict(first.grooming), dict(second.grooming)),
        features=table(first.features, second.features),
        identity=coefficients(mixed(first.identity, second.identity)),
        style=coefficients(mixed(first.style, second.style)),
    )


def sweep(
    base: Recipe, manifest: Manifest, control: str, steps: int, start: str | None = None, end: str | None = None
) -> list[Recipe]:
    """One person at even steps of one control: over its whole range, unless `start` and `end` are given."""
    name, tables = read_name(control), control_tables(manifest)
    if name not in tables or name in SEEDS:
        raise InputError(f"cannot sweep {quote(control)}: `headsmith controls` lists the controls, all but seeds")
    whole = WHOLE_RANGES.get(tables[name] or name, (None, None))
    typed = (whole[0] if start is None else start, whole[1] if end is None else end)
    if None in typed or "" in typed:
        raise InputError(f"a sweep of {name} needs both ends: give --from and --to")

    def with_value(value: object) -> Recipe:
        return resolve(Controls.from_names({name: value}, manifest), manifest, base)

    def value_in(recipe: Recipe) -> object:
        groups = (recipe.cohort, recipe.colors, recipe.details, recipe.grooming, recipe.features)
        return next((dict(group)[name] for group in groups if name in dict(group)), 0)

    # Each step is resolved afresh, so that what depends on the control follows its own curve between the ends.
    first, last = map(with_value, typed)
    return [with_value(value_in(blend(first, last, amount))) for amount in np.linspace(0, 1, steps).tolist()]
