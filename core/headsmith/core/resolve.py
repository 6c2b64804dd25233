"""From controls to a recipe: whatever is not given is drawn from the seed, to suit what is."""

import math
import secrets
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from jaxtyping import Float

from headsmith.core.cohort import OLDEST_YEARS, YOUNGEST_YEARS, Cohort
from headsmith.core.controls import SEEDS, Controls
from headsmith.core.details import Details, draw_details
from headsmith.core.document import Document, quote
from headsmith.core.errors import InputError
from headsmith.core.grooming import Grooming, draw_grooming
from headsmith.core.manifest import Manifest
from headsmith.core.palette import Colors, draw_colors
from headsmith.core.recipe import MAX_DEVIATIONS, Recipe
from headsmith.core.spelling import read_name
from headsmith.core.streams import stream

DECIMALS = 4
# Short enough to read out to a colleague.
FRESH_SEEDS = 1_000_000
STRANGENESS_DEVIATIONS = 1.5
"""How far the length of a drawn vector may lie above its usual length."""
LEADING_MODES = 12
"""These hold most of the variance, so they are limited on their own as well."""
MIXED = "mixed"
MIXED_ODDS = 0.12
ANCESTRY_SYNONYMS = {
    "caucasian": "european",
    "white": "european",
    "black": "african",
    "african_american": "african",
    "latino": "hispanic",
    "latina": "hispanic",
    "native_american": "indigenous_american",
}


def fresh_seed() -> int:
    return secrets.randbelow(FRESH_SEEDS)


def resolve(controls: Controls, manifest: Manifest, base: Recipe | None = None) -> Recipe:
    """The recipe for some controls, on top of an earlier recipe if there is one.

    What `base` drew from its seeds is drawn again, so that its hair greys when its age is raised. What was set by
    hand, blended or fitted stays.
    """
    check_controls(controls, manifest)
    kept: dict[str, Any] = {}
    if base is not None:
        base.check(manifest)
        # A fitted or blended face comes from no seed, so it stays unless its seed is given.
        if controls.seed is None:
            kept |= {"identity": base.identity} if controls.shape_seed is None else {}
            kept |= {"style": base.style} if controls.skin_seed is None else {}
        controls = controls.over(chosen_controls(base, manifest, with_seeds=controls.seed is None))

    seed = fresh_seed() if controls.seed is None else controls.seed
    shape_seed = seed if controls.shape_seed is None else controls.shape_seed
    skin_seed = seed if controls.skin_seed is None else controls.skin_seed
    cohort = resolve_cohort(controls, manifest, seed)
    colors = draw_colors(manifest, cohort, skin_seed, controls.skin)
    vectors = {
        "identity": coefficients(draw_vector(shape_seed, "identity", manifest.identity_modes)),
        "style": coefficients(draw_vector(skin_seed, "style", manifest.style_modes)),
    }
    return Recipe.parse(
        pack=manifest.digest,
        seed=seed,
        shape_seed=shape_seed,
        skin_seed=skin_seed,
        cohort=cohort,
        colors=dict(colors) | controls.model_dump(include=set(Colors.model_fields), exclude_none=True),
        details=dict(draw_details(cohort, colors.skin, skin_seed)) | controls.details,
        grooming=dict(draw_grooming(cohort, skin_seed)) | controls.grooming,
        features={name: value for name, value in sorted(controls.features.items()) if value},
        tattoo=controls.tattoo,
        **vectors | kept,
    )


def check_controls(controls: Controls, manifest: Manifest) -> None:
    """Refuse a name that the pack does not have."""
    _check_names("feature", controls.features, manifest.features)
    _check_names("detail", controls.details, Details.model_fields)
    _check_names("brow or lash control", controls.grooming, Grooming.model_fields)
    if controls.ancestry is not None:
        _ancestry(controls.ancestry, manifest, 0)


def ancestry_names(manifest: Manifest) -> list[str]:
    return list(dict.fromkeys((*manifest.ancestries, MIXED))) if manifest.ancestries else []


def chosen_controls(recipe: Recipe, manifest: Manifest, *, with_seeds: bool = True) -> Controls:
    """A recipe's cohort, and every other control that is not what its seeds would draw."""

    def changed(values: Document, drawn: Document) -> dict[str, Any]:
        return {name: value for name, value in values if value != getattr(drawn, name)}

    cohort, seed, skin = recipe.cohort, recipe.skin_seed, recipe.colors.skin
    return Controls(
        **{name: getattr(recipe, name) for name in SEEDS if with_seeds},
        age=cohort.age,
        gender=cohort.gender,
        ancestry=cohort.ancestry or None,
        skin=None if skin == draw_colors(manifest, cohort, seed).skin else skin,
        **changed(recipe.colors, draw_colors(manifest, cohort, seed, skin)),
        features=recipe.features,
        details=changed(recipe.details, draw_details(cohort, skin, seed)),
        grooming=changed(recipe.grooming, draw_grooming(cohort, seed)),
        tattoo=recipe.tattoo,
    )


def resolve_cohort(controls: Controls, manifest: Manifest, seed: int) -> Cohort:
    # Skewed toward the young, as adult populations are.
    age = round(YOUNGEST_YEARS + (OLDEST_YEARS - YOUNGEST_YEARS) * stream(seed, "age").beta(1.15, 1.6))
    gender = float(stream(seed, "gender").integers(2))
    return Cohort(
        age=age if controls.age is None else controls.age,
        gender=gender if controls.gender is None else controls.gender,
        ancestry=_ancestry(controls.ancestry, manifest, seed),
    )


def _ancestry(asked: Mapping[str, float] | None, manifest: Manifest, seed: int) -> dict[str, float]:
    known = manifest.ancestries
    if asked is None:
        random = stream(seed, "ancestry")
        if not known:
            return {}
        asked = {MIXED if random.random() < MIXED_ODDS else known[random.integers(len(known))]: 1.0}
    by_spelling = {ANCESTRY_SYNONYMS.get(read_name(name), read_name(name)): name for name in known}
    by_spelling |= {read_name(name): name for name in known}
    shares = dict.fromkeys(known, 0.0)
    for typed, share in asked.items():
        if name := by_spelling.get(typed) or by_spelling.get(ANCESTRY_SYNONYMS.get(typed, typed)):
            shares[name] += share
        elif typed == MIXED and known:
            random = stream(seed, "mixed ancestry")
            first = round(random.uniform(0.3, 0.7), 2)
            for index, part in zip(
                random.choice(len(known), 2, replace=len(known) < 2), (first, 1 - first), strict=True
            ):
                shares[known[index]] += share * part
        else:
            allowed = ", ".join(ancestry_names(manifest)) or "no ancestry labels"
            raise InputError(f"unknown ancestry {quote(typed)}: this pack has {allowed}")
    return rounded_shares(shares)


def rounded_shares(shares: Mapping[str, float]) -> dict[str, float]:
    """Whole ten-thousandths that sum to 1, so that resolving them again changes nothing."""
    parts = apportion(list(shares.values()), 10**DECIMALS) if shares else []
    return {name: part / 10**DECIMALS for name, part in zip(shares, parts, strict=True) if part}


def apportion(weights: list[float], count: int) -> list[int]:
    """Split a count by the largest remainders, so that each part is within 1 of its exact share."""
    exact = np.array(weights) / sum(weights) * count
    parts = np.floor(exact).astype(int)
    parts[np.argsort(parts - exact, kind="stable")[: count - parts.sum()]] += 1
    return [int(part) for part in parts]


def draw_vector(seed: int, aspect: str, count: int) -> Float[np.ndarray, " count"]:
    """Standard normal weights (eq. 2), with their overall strangeness limited rather than each one."""
    return limit_strangeness(stream(seed, aspect).standard_normal(count))


def limit_strangeness(vector: Float[np.ndarray, " count"]) -> Float[np.ndarray, " count"]:
    limited = vector.copy()
    for part in (limited[:LEADING_MODES], limited):
        # The length of n standard normals is near the root of n, with a deviation near the root of a half.
        longest = math.sqrt(len(part)) + STRANGENESS_DEVIATIONS * math.sqrt(0.5)
        if (length := math.hypot(*part.tolist())) > longest:
            part *= longest / length
    return limited


def coefficients(vector: Float[np.ndarray, " count"]) -> tuple[float, ...]:
    """As a recipe stores them."""
    return tuple(np.round(np.clip(vector, -MAX_DEVIATIONS, MAX_DEVIATIONS), DECIMALS).tolist())


def _check_names(kind: str, names: Collection[str], known: Collection[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"unknown {kind} {quote(unknown[0])}: choose from {', '.join(known) or 'none'}")
