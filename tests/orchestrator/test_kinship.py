import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headsmith.core.controls import Controls
from headsmith.core.errors import InputError
from headsmith.core.pack import encode_arrays, update_pack
from headsmith.geometry.shape_model import SHAPE_ARRAYS, ShapeModel
from headsmith.orchestrator.blending import blend, sweep
from headsmith.orchestrator.migration import migrate
from headsmith.orchestrator.relatives import child, older, sibling


def likeness(one, other):
    return np.corrcoef(one.identity, other.identity)[0, 1]


@given(st.integers(0, 999), st.floats(0, 1))
def test_a_blend_lies_on_the_line_between_its_ends(pack, make_recipe, seed, amount):
    first, second = make_recipe(seed=seed), make_recipe(seed=seed + 1, features={"weight": 1})
    between = blend(first, second, amount)
    between.check(pack.manifest)
    line = (1 - amount) * np.array(first.identity) + amount * np.array(second.identity)
    assert between.identity == pytest.approx(line, abs=1e-4)
    assert between.features.get("weight", 0) == pytest.approx(amount, abs=1e-4)
    assert (blend(first, second, 0), blend(first, second, 1)) == (first, second)


def test_a_sweep_moves_one_control_of_one_person(pack, make_recipe):
    base = make_recipe(seed=3)
    ages = sweep(base, pack.manifest, "age", 3, "20", "80")
    assert ages == [make_recipe(seed=3, age=age) for age in (20, 50, 80)]
    assert [each.features for each in sweep(base, pack.manifest, "Weight", 3)] == [{"weight": -1}, {}, {"weight": 1}]
    middle = sweep(base, pack.manifest, "ancestry", 3, "african", "asian")[1]
    assert (middle.cohort.ancestry, middle.identity) == ({"african": 0.5, "asian": 0.5}, base.identity)
    with pytest.raises(InputError, match="needs both ends"):
        sweep(base, pack.manifest, "skin", 3)


def test_relatives_resemble_their_kin_and_are_no_plainer(pack, make_recipe):
    mother, father = make_recipe(seed=1, age=60, ancestry="asian"), make_recipe(seed=2, age=62, ancestry="african")
    siblings = [sibling(mother, pack.manifest, number, Controls()) for number in range(20)]
    children = [child(mother, father, pack.manifest, number, Controls(gender=1)) for number in range(20)]
    assert all(0.5 < likeness(each, mother) < 0.9 and abs(likeness(each, father)) < 0.35 for each in siblings)
    assert all(min(likeness(each, mother), likeness(each, father)) > 0.35 for each in children)
    assert np.std([each.identity for each in siblings + children]) == pytest.approx(1, abs=0.12)
    assert all(each.cohort.ancestry == {"african": 0.5, "asian": 0.5} and each.cohort.gender == 1 for each in children)


def test_the_same_person_older_keeps_the_face_and_ages_the_skin(pack, make_recipe):
    young = make_recipe(age=25, details={"wrinkles": 0.2, "scars": 0.9})
    old = older(young, pack.manifest, 50)
    assert (old.identity, old.skin_seed, old.colors.skin) == (young.identity, young.skin_seed, young.colors.skin)
    assert (old.details.wrinkles > 0.7, old.details.greying > 0.5, old.details.scars) == (True, True, 0.9)


def test_a_migrated_recipe_is_the_same_face_in_other_coefficients(pack, make_recipe, tmp_path):
    basis = ShapeModel(pack).basis
    shutil.copytree(pack.folder, tmp_path / "pack")
    arrays = replace(basis, modes=-basis.modes).to_arrays()
    other = update_pack(tmp_path / "pack", {f"{SHAPE_ARRAYS}.safetensors": encode_arrays(arrays)})
    recipe = make_recipe(seed=4, features={"weight": 0.5})
    carried, error_mm = migrate(recipe, pack, other)
    carried.check(other.manifest)
    assert error_mm < 0.5
    assert likeness(carried, recipe) < -0.7
    assert (carried.colors, carried.features) == (recipe.colors, recipe.features)
