from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from headsmith.core.controls import Controls
from headsmith.core.errors import InputError, OutputError
from headsmith.core.options import Options
from headsmith.geometry.shape_model import ShapeModel
from headsmith.orchestrator.crowd.cast import Cast, read_recipes
from headsmith.orchestrator.crowd.folder import cast_crowd
from headsmith.orchestrator.crowd.order import Request
from headsmith.orchestrator.crowd.plan import plan_crowd
from headsmith.orchestrator.crowd.spacing import Spacing

ONE_COHORT = Controls(age=30, gender=0, ancestry="asian")
SPEC = """
count = 50
age = [20, 40]
[gender]
female = 0.7
male = 0.3
[ancestry]
african = 2
asian = 2
"european+asian" = 1
[details]
freckles = { "0" = 4, "0.6..1" = 1 }
"""


@pytest.fixture(scope="module")
def faces(pack):
    model = ShapeModel(pack)
    return lambda recipes: np.array([model.face_signature(recipe) for recipe in recipes])


def plan(pack, controls=ONE_COHORT, avoid=(), **request):
    return dict(plan_crowd(pack, Request(controls, **request), avoid))


def test_the_closest_pair_of_200_is_well_beyond_plain_samplings(pack, faces):
    spaced, plain = (plan(pack, count=200, min_distance_mm=distance).values() for distance in (None, 0))
    closest = pdist(faces(spaced)).min()
    assert closest >= Spacing(pack, None, 0).min_distance_mm - 1e-6
    assert closest >= 1.3 * pdist(faces(plain)).min()


def test_every_member_is_a_head_that_plain_sampling_gives(pack, make_recipe):
    recipes = list(plan(pack, count=60).values())
    assert any(recipe.shape_seed != recipe.seed for recipe in recipes)
    for recipe in recipes:
        assert recipe == make_recipe(**dict(ONE_COHORT) | {"seed": recipe.seed, "shape_seed": recipe.shape_seed})


def test_a_crowd_keeps_clear_of_an_existing_cast(pack, faces):
    first = list(plan(pack, count=20, min_distance_mm=2).values())
    assert cdist(faces(first), faces(plan(pack, avoid=first, count=20, min_distance_mm=2).values())).min() >= 2


def test_a_distance_that_cannot_be_met_is_reported(pack):
    with pytest.raises(InputError, match="40 mm cannot be met beyond 1 faces"):
        plan(pack, count=2, min_distance_mm=40)


def test_a_spec_is_met_exactly(pack):
    recipes = plan(pack, Controls(), spec_toml=SPEC).values()
    cohorts = [recipe.cohort for recipe in recipes]
    assert Counter(cohort.gender for cohort in cohorts) == {0: 35, 1: 15}
    assert Counter("+".join(cohort.ancestry) for cohort in cohorts) == {
        "african": 20,
        "asian": 20,
        "asian+european": 10,
    }
    assert np.histogram([cohort.age for cohort in cohorts], 5, (20, 40))[0].tolist() == [10] * 5
    assert Counter(recipe.details.freckles >= 0.6 for recipe in recipes) == {False: 40, True: 10}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("count = 5\nage = [10, 40]", "age '10'"),
        ("count = 5\nage = [50, 40]", "smaller number to a larger"),
        ("count = 5\nheight = 2", "unknown control 'height'"),
        ("count = 5\n[ancestry]\nmartian = 1", "unknown ancestry 'martian'"),
        ("count = 5\n[gender]\nmale = -1", "ratios of 0 or more"),
        ("count = ", "Invalid value"),
        ("count = 10001", "from 1 to 10000"),
        ("age = 30", "how many heads"),
    ],
)
def test_a_bad_spec_names_its_fault(pack, spec, message):
    with pytest.raises(InputError, match=message):
        plan(pack, spec_toml=spec)


def test_a_roster_as_a_spreadsheet_saves_it_gives_the_same_cast(pack):
    clean = "name,age,gender,weight\nGuard,30,male,0.5\nSmith,old,,\n"
    saved = "\ufeffCast list;;;\r\n;;;\r\nName;AGE;Gender;Weight;Notes\r\nGuard;30;Male;0,5;x\r\n;;;\r\nSmith;Old\r\n"
    assert plan(pack, roster_csv=saved) == plan(pack, roster_csv=clean)


@pytest.mark.parametrize(
    "row", ["../out", "/abs", "a\\b", "..", "GUARD", "guard.", "sheet.png", "NUL", ",30", "b,200", "Total,30"]
)
def test_a_bad_row_is_named_by_its_line(pack, row):
    with pytest.raises(InputError, match="the roster line 4: "):
        plan(pack, roster_csv=f"name,age\nGuard,30\n\n{row}\n")


def test_an_unknown_column_is_refused_with_the_way_to_keep_it(pack):
    with pytest.raises(InputError, match=r"line 2: unknown column 'role': .* begin its heading with #"):
        plan(pack, roster_csv="name,Role\nGuard,watch\n")
    assert plan(pack, roster_csv="name,#Role\nGuard,watch\n") == plan(pack, roster_csv="name\nGuard\n")


def test_a_pinned_seed_is_never_rejected(pack, make_recipe):
    twins = plan(pack, roster_csv="name,seed\na,7\nb,7\n")
    assert twins["a"] == twins["b"] == make_recipe(**dict(ONE_COHORT) | {"seed": 7})


def test_adding_a_row_recasts_no_one(pack, tmp_path):
    def cast(names):
        request = Request(ONE_COHORT, roster_csv="\n".join(["name", *names]), min_distance_mm=2.5)
        return cast_crowd(tmp_path, pack, request, Options())

    names = [f"extra {number}" for number in range(20)]
    before = cast(names)
    after = cast([*(f"new {number}" for number in range(20)), *reversed(names)])
    assert {name: after[name] for name in names} == before
    assert len(read_recipes(tmp_path)) == len(Cast.read(tmp_path / "cast.json").members) == 40


def test_a_changed_row_never_replaces_a_head_without_force(pack, tmp_path):
    def cast(age, force=False):
        return cast_crowd(tmp_path, pack, Request(Controls(), roster_csv=f"name,age\na,{age}"), Options(), force=force)

    recipe = cast(30)["a"]
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "recipe.json").write_text(recipe.to_json())
    with pytest.raises(OutputError, match="--force"):
        cast(40)
    assert read_recipes(tmp_path) == [recipe]
    assert cast(40, force=True)["a"].identity == recipe.identity
