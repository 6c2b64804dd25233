"""A crowd's spec: TOML that gives each control one value, a range, or ratios of values and ranges."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from headsmith.core.controls import SEEDS, TABLES, Controls, control_tables
from headsmith.core.document import quote
from headsmith.core.errors import InputError
from headsmith.core.manifest import Manifest
from headsmith.core.resolve import DECIMALS, apportion, check_controls
from headsmith.core.spelling import read_name, read_number
from headsmith.core.streams import stream

SETTINGS = ("count", "seed", "min_distance")
MAX_GROUPS = 1000


@dataclass(frozen=True)
class Group:
    """A share of the crowd, with one value or spread evenly over a range."""

    weight: float
    value: object = None
    span: tuple[float, float] | None = None

    def values(self, count: int, random: np.random.Generator) -> list[object]:
        if self.span is None:
            return [self.value] * count
        places = (np.arange(count) + random.random(count)) / max(count, 1)
        return list(np.interp(places, (0, 1), self.span).round(DECIMALS).clip(*self.span).tolist())


@dataclass(frozen=True)
class Spec:
    manifest: Manifest
    count: object
    seed: int | None
    min_distance: object
    groups: dict[str, list[Group]]

    @classmethod
    def parse(cls, text: str, source: str, manifest: Manifest) -> Self:
        try:
            entries = _flattened(tomllib.loads(text.removeprefix("\ufeff")))
            count, seed, distance = (entries.pop(name, None) for name in SETTINGS)
            groups = {name: _groups(name, entry, manifest) for name, entry in entries.items()}
            return cls(manifest, count, Controls.parse(seed=seed).seed, distance, groups)
        except (tomllib.TOMLDecodeError, RecursionError, InputError) as error:
            raise InputError(f"{source}: {error}") from None

    def deal(self, count: int, seed: int) -> list[Controls]:
        """The controls of each member. Every ratio is met to within one head, and controls are shuffled apart."""
        columns = {}
        for name, groups in self.groups.items():
            random = stream(seed, f"spec {name}")
            sizes = apportion([group.weight for group in groups], count)
            values = [value for group, size in zip(groups, sizes, strict=True) for value in group.values(size, random)]
            columns[name] = [values[index] for index in random.permutation(count)]
        rows = ({name: values[index] for name, values in columns.items()} for index in range(count))
        return [Controls.from_names(row, self.manifest) for row in rows]


def _flattened(document: Mapping[str, object]) -> dict[str, object]:
    """Sliders may stand at the top, or under `[features]`, `[details]` or `[grooming]`."""
    entries: dict[str, object] = {}
    for key, entry in document.items():
        inner = entry if read_name(key) in TABLES and isinstance(entry, dict) else {key: entry}
        for name, value in inner.items():
            if read_name(name) in entries:
                raise InputError(f"{quote(name)} is given twice")
            entries[read_name(name)] = value
    return entries


def _groups(name: str, entry: object, manifest: Manifest) -> list[Group]:
    if name in SEEDS:
        raise InputError(f"a crowd cannot share a {name}: give it in a roster's column")
    if isinstance(entry, dict):
        weighted = [(value, read_number(weight)) for value, weight in entry.items()]
    elif isinstance(entry, list) and len(entry) == 2 and not any(isinstance(end, str) for end in entry):
        weighted = [(f"{entry[0]}..{entry[1]}", 1.0)]
    else:
        weighted = [(value, 1.0) for value in (entry if isinstance(entry, list) else [entry])]
    weights = [weight for _, weight in weighted]
    if not 0 < sum(weights) < math.inf or min(weights) < 0 or len(weights) > MAX_GROUPS:
        raise InputError(f"{name} {quote(entry)}: needs 1 to {MAX_GROUPS} values, with ratios of 0 or more, not all 0")
    return [_group(name, value, weight, manifest) for value, weight in weighted]


def _group(name: str, value: object, weight: float, manifest: Manifest) -> Group:
    def checked(typed: object) -> object:
        controls = Controls.from_names({name: typed}, manifest)
        check_controls(controls, manifest)
        table = control_tables(manifest)[name]
        return getattr(controls, table)[name] if table else getattr(controls, name)

    if not isinstance(value, str) or ".." not in value:
        return Group(weight, checked(value))
    least, most = map(checked, value.split("..", 1))
    if not (isinstance(least, float) and isinstance(most, float) and least <= most):
        raise InputError(f"{name} {quote(value)}: a range runs from a smaller number to a larger one")
    return Group(weight, span=(least, most))
