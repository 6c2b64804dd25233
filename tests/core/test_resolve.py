import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headsmith.core.controls import Controls
from headsmith.core.errors import InputError, PackError
from headsmith.core.recipe import Recipe
from headsmith.core.resolve import apportion, draw_vector, resolve
from headsmith.core.streams import MAX_SEED

seeds = st.integers(0, MAX_SEED)


def differing(one, other):
    return {name for name, value in one if value != getattr(other, name)}


@given(seeds)
def test_a_recipe_survives_json_and_resolves_to_itself(pack, make_recipe, seed):
    recipe = make_recipe(seed=seed)
    assert Recipe.from_json(recipe.to_json()) == recipe
    assert resolve(Controls(), pack.manifest, recipe).to_json() == recipe.to_json()
    assert sum(recipe.cohort.ancestry.values()) == pytest.approx(1)


@given(seeds)
def test_each_control_leaves_the_rest_alone(pack, make_recipe, seed):
    plain = make_recipe(seed=seed)
    assert differing(plain, make_recipe(seed=seed, features={pack.manifest.features[0]: 1})) == {"features"}
    assert differing(plain, make_recipe(seed=seed, shape_seed=seed ^ 1)) == {"shape_seed", "identity"}
    assert not differing(plain, make_recipe(seed=seed, skin_seed=seed ^ 1)) & {"identity", "cohort"}
    assert differing(plain.colors, make_recipe(seed=seed, lips="#010203").colors) == {"lips"}


@given(seeds, st.integers(18, 85))
def test_editing_a_recipe_is_the_same_as_asking_afresh(pack, make_recipe, seed, age):
    chosen = {"seed": seed, "eyes": "#102030", "details": {"moles": 0.987654}}
    assert resolve(Controls(age=age), pack.manifest, make_recipe(**chosen)) == make_recipe(age=age, **chosen)


def test_a_fitted_face_stays_until_its_seed_is_given(pack, make_recipe):
    fitted = make_recipe().replace(identity=make_recipe(seed=5).identity)
    assert resolve(Controls(skin_seed=9), pack.manifest, fitted).identity == fitted.identity
    assert resolve(Controls(shape_seed=9), pack.manifest, fitted).identity == make_recipe(seed=9).identity


def test_the_papers_words_name_ancestries(make_recipe):
    assert make_recipe(ancestry="Caucasian").cohort.ancestry == {"european": 1}
    assert make_recipe(ancestry="african-american").cohort.ancestry == {"african": 1}
    assert len(make_recipe(ancestry="mixed").cohort.ancestry) == 2


def test_cohort_names_come_from_the_pack(pack):
    elves = pack.manifest.replace(ancestries=("High Elf", "orc"))
    assert resolve(Controls(ancestry="high-elf"), elves).cohort.ancestry == {"High Elf": 1}
    with pytest.raises(InputError, match="unknown ancestry 'asian': this pack has High Elf, orc, mixed"):
        resolve(Controls(ancestry="asian"), elves)
    assert resolve(Controls(), pack.manifest.replace(ancestries=())).cohort.ancestry == {}


def test_a_recipe_for_another_pack_is_refused(pack, make_recipe):
    with pytest.raises(PackError, match="needs pack abc"):
        resolve(Controls(), pack.manifest, make_recipe().replace(pack="abc"))


def test_strangeness_is_limited_without_clipping_single_weights():
    vectors = np.array([draw_vector(seed, "identity", 100) for seed in range(500)])
    assert np.linalg.norm(vectors, axis=1).max() < 11.1
    assert np.abs(vectors).max() > 3.5
    assert vectors.std() == pytest.approx(1, abs=0.02)


@given(st.lists(st.floats(0.01, 100), min_size=1, max_size=8), st.integers(0, 5000))
def test_a_count_is_split_exactly_up_to_rounding(weights, count):
    parts = apportion(weights, count)
    assert sum(parts) == count
    assert all(abs(part - count * weight / math.fsum(weights)) < 1 for part, weight in zip(parts, weights, strict=True))
