import pytest
from hypothesis import given
from hypothesis import strategies as st

from headsmith.core.controls import Controls, control_tables
from headsmith.core.errors import InputError


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("age", " Old ", 72),
        ("age", "Middle-aged", 48),
        ("age", "33,5", 33.5),
        ("gender", "F", 0),
        ("gender", "75%", 0.75),
        ("seed", "12.0", 12),
        ("seed", "", None),
        ("lips", "7A3B3B", "#7a3b3b"),
        ("lips", "#F00", "#ff0000"),
        ("ancestry", "Middle Eastern", {"middle_eastern": 1}),
        ("ancestry", "african=0,25, asian=0,75", {"african": 0.25, "asian": 0.75}),
        ("ancestry", "african=1;asian=3", {"african": 0.25, "asian": 0.75}),
        ("ancestry", "african + asian", {"african": 0.5, "asian": 0.5}),
    ],
)
def test_values_are_read_as_people_type_them(name, typed, value):
    assert getattr(Controls.parse(**{name: typed}), name) == value


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("age", "200"),
        ("age", "nan"),
        ("gender", "2"),
        ("seed", "-1"),
        ("seed", "1.000"),
        ("seed", "1.2e+15"),
        ("skin", "#12345"),
        ("ancestry", "african=0.5,asian"),
        ("ancestry", "african=-1,asian=2"),
        ("ancestry", "african=x"),
        ("ancestry", "asian,asian"),
    ],
)
def test_a_bad_value_is_named(name, typed):
    with pytest.raises(InputError) as refusal:
        Controls.parse(**{name: typed})
    assert str(refusal.value).startswith(f"{name} {typed!r}: ")


@given(st.sampled_from(["seed", "age", "gender", "ancestry", "skin", "eyes"]), st.text(max_size=30))
def test_any_text_is_read_to_a_fixed_point_or_refused_in_one_line(name, text):
    try:
        controls = Controls.parse(**{name: text})
    except InputError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert controls.replace() == controls


def test_flat_names_find_their_tables(pack):
    feature = pack.manifest.features[0]
    controls = Controls.from_names({"Age": "30", feature.upper(): "-0,5", "Age Spots": "50%"}, pack.manifest)
    assert (controls.age, controls.features, controls.details) == (30, {feature: -0.5}, {"age_spots": 0.5})


def test_no_feature_hides_or_is_hidden_by_another_control(pack):
    tables = control_tables(pack.manifest)
    assert {tables[name] for name in pack.manifest.features} == {"features"}
    assert not set(pack.manifest.features) & set(Controls.model_fields)
