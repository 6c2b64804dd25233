import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headsmith.core.errors import InputError
from headsmith.geometry.shape_names import ARKIT_NAMES
from headsmith.portrait.sitting import MAX_SHAPE_WEIGHT, SHAPES, Sitting


def weights(**expression):
    found = Sitting.parse(expression=expression).shape_weights()
    return {name: pytest.approx(weight) for name, weight in zip(ARKIT_NAMES, found.tolist(), strict=True) if weight}


@given(st.sampled_from(ARKIT_NAMES), st.sampled_from([str, str.upper, str.lower, " {} ".format]))
def test_a_shape_is_known_in_any_letter_case(name, typed):
    assert weights(**{typed(name): "0,5"}) == {name: 0.5}


def test_a_name_without_its_side_is_both_sides():
    assert weights(eye_blink="50%") == {"eyeBlinkLeft": 0.5, "eyeBlinkRight": 0.5}


def test_whole_expressions_and_visemes_are_mixes():
    assert weights(smile=0.5)["mouthSmileLeft"] == 0.4
    assert weights(viseme_aa=1)["jawOpen"] == 0.55
    assert weights(neutral=1) == {}


@given(st.dictionaries(st.sampled_from(SHAPES), st.floats(0, MAX_SHAPE_WEIGHT)))
def test_no_mix_passes_the_limit(expression):
    found = Sitting(expression=expression).shape_weights()
    assert np.array_equal(found, found.clip(0, MAX_SHAPE_WEIGHT))


@given(st.text(max_size=12))
def test_any_text_is_a_shape_or_is_refused_in_one_line(name):
    try:
        assert Sitting.parse(expression={name: 1}).shape_weights().shape == (52,)
    except InputError as error:
        assert "unknown shape" in str(error)
        assert "\n" not in str(error)
