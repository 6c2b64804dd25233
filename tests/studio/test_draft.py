import pytest
from hypothesis import given
from hypothesis import strategies as st

from headsmith.core.errors import InputError, PackError
from headsmith.studio.draft import Draft, History, with_share

NAMES = ("african", "asian", "european")


@pytest.fixture
def draft(pack, make_recipe):
    return Draft.of(make_recipe(seed=8), pack.manifest)


@given(seed=st.integers(0, 10**6), age=st.none() | st.integers(18, 85), fitted=st.booleans())
def test_an_opened_recipe_is_unchanged_also_after_storage(pack, make_recipe, seed, age, fitted):
    recipe = make_recipe(seed=seed, age=age, lips="#7a3b3b", details={"scars": 0.9}, features={"weight": -0.5})
    if fitted:
        recipe = recipe.replace(identity=recipe.identity[::-1])
    assert Draft.from_json(Draft.of(recipe, pack.manifest).to_json()).recipe(pack.manifest) == recipe


def test_a_draft_for_another_pack_is_refused(pack, draft):
    with pytest.raises(PackError):
        draft.replace(pack="0123").recipe(pack.manifest)


def test_a_lock_holds_its_half_and_the_other_is_drawn_again(pack, draft):
    before = draft.recipe(pack.manifest)
    skin = draft.rolled(frozenset({"cohort", "shape"}), 99).recipe(pack.manifest)
    shape = draft.rolled(frozenset({"cohort", "skin"}), 99).recipe(pack.manifest)
    assert (skin.identity, skin.cohort) == (before.identity, before.cohort) and skin.style != before.style
    assert shape.identity != before.identity
    assert shape.replace(identity=before.identity, shape_seed=before.shape_seed) == before


def test_what_was_set_by_hand_outlives_a_new_seed_until_it_is_reset(pack, draft, make_recipe):
    edited = draft.set(("age",), 80).set(("details", "freckles"), 1).rolled(frozenset(), 5)
    assert edited.recipe(pack.manifest) == make_recipe(seed=5, age=80, details={"freckles": 1})
    assert edited.is_set(("details", "freckles")) and not edited.is_set(("details", "moles"))
    assert edited.set(("details", "freckles"), None).recipe(pack.manifest) == make_recipe(seed=5, age=80)
    assert edited.released().recipe(pack.manifest) == make_recipe(seed=5)


def test_a_blank_seed_changes_nothing_and_a_bad_one_is_refused(draft):
    assert draft.with_seed(" ") == draft
    with pytest.raises(InputError):
        draft.with_seed("-4")


@given(st.dictionaries(st.sampled_from(NAMES), st.floats(0.01, 1)), st.sampled_from(NAMES), st.floats(0, 1))
def test_ancestry_shares_always_sum_to_one(ancestry, name, share):
    shares = with_share(ancestry, name, share, NAMES)
    assert shares.get(name, 0) == share and sum(shares.values()) == pytest.approx(1)


def test_undo_and_redo(draft):
    older, oldest = draft.set(("age",), 70), draft.set(("age",), 85)
    history = History(draft)
    for each in (older, older, oldest):
        history.record(each)
    for _ in range(5):
        history.undo()
    assert history.present == draft
    history.redo()
    assert history.present == older
    history.record(draft)
    history.redo()
    assert history.present == draft and history.past == [draft, older]
