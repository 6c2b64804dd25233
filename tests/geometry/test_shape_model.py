import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from headsmith.core.errors import InputError
from headsmith.core.pack import encode_arrays, update_pack
from headsmith.core.surface import face_normals
from headsmith.core.template import Template
from headsmith.geometry.cohort_terms import term_count
from headsmith.geometry.shape_model import STEP_METRES, ShapeBasis, ShapeModel

seeds = st.integers(0, 10**6)


@pytest.fixture(scope="module")
def model(pack):
    return ShapeModel(pack)


@pytest.fixture(scope="module")
def template(pack):
    return Template.load(pack)


@pytest.fixture(scope="module")
def span_mm(model, template, make_recipe):
    def span(first, second, seed=0, **controls):
        vertices = model.vertices(make_recipe(seed=seed, **controls))
        return 1000 * np.linalg.norm(vertices[template.landmarks[first]] - vertices[template.landmarks[second]])

    return span


def test_a_basis_survives_storage(tmp_path):
    random = np.random.default_rng(0)
    cohorts, modes, sliders = (random.normal(0, 0.02, (*shape, 9, 3)) for shape in ((term_count(1),), (5,), (2, 2)))
    basis = ShapeBasis(random.normal(size=(9, 3)), np.full(9, 1 / 9), cohorts, modes, sliders)
    files = {"shape_model.safetensors": encode_arrays(basis.to_arrays())}
    loaded = ShapeBasis.load(update_pack(tmp_path, files, ancestries=("elf",), identity_modes=5, features=("a", "b")))
    for name in ("cohorts", "modes", "sliders"):
        assert getattr(loaded, name) == pytest.approx(getattr(basis, name), abs=STEP_METRES * 0.51)


@given(seeds, seeds)
def test_signatures_are_as_far_apart_as_faces_of_one_size(model, make_recipe, first, second):
    weights = model.basis.face_weights.astype(float)

    def centred(vertices):
        face = 1000 * (vertices - weights @ vertices)
        return face, np.sqrt(weights @ (face**2).sum(1))

    recipes = make_recipe(seed=first), make_recipe(seed=second, features={"nose_width": -0.5})
    faces = [face / size * centred(model.mean)[1] for face, size in (centred(model.vertices(r)) for r in recipes)]
    apart = np.linalg.norm(model.face_signature(recipes[0]) - model.face_signature(recipes[1]))
    assert apart == pytest.approx(np.sqrt(weights @ ((faces[0] - faces[1]) ** 2).sum(1)), abs=1e-3)


@given(seeds, st.data())
def test_no_triangle_flips_and_the_neck_ring_stays(pack, model, template, make_recipe, seed, data):
    slider = {data.draw(st.sampled_from(pack.manifest.features)): data.draw(st.sampled_from((-1, 1)))}
    vertices, ring = model.vertices(make_recipe(seed=seed, features=slider)), template.paths["neck_ring"]
    assert (face_normals(vertices, template.triangles) * face_normals(model.mean, template.triangles)).sum(1).min() > 0
    assert np.array_equal(vertices[ring], model.mean[ring])


def test_a_slider_does_the_same_on_any_seed(pack, model, make_recipe):
    assert len(pack.manifest.features) >= 20
    for name in pack.manifest.features:
        first, second = (
            model.vertices(make_recipe(seed=seed, features={name: 1})) - model.vertices(make_recipe(seed=seed))
            for seed in (1, 2)
        )
        assert abs(first - second).max() < 1e-6 and abs(first).max() > 5e-4, name


@pytest.mark.parametrize(
    ("slider", "first", "second"),
    [
        ("nose_width", "ala_left", "ala_right"),
        ("nose_length", "nasion", "subnasale"),
        ("mouth_width", "mouth_corner_left", "mouth_corner_right"),
        ("eye_spacing", "eye_inner_left", "eye_inner_right"),
        ("eye_size", "eye_inner_left", "eye_outer_left"),
        ("jaw_width", "jaw_angle_left", "jaw_angle_right"),
        ("chin_length", "lower_lip", "menton"),
        ("ear_size", "lobe_left", "ear_top_left"),
    ],
)
def test_sliders_do_what_they_are_called(span_mm, slider, first, second):
    low, high = (span_mm(first, second, features={slider: end}) for end in (-1, 1))
    assert high > low + 1


def test_cohorts_differ_as_people_do(span_mm):
    jaw, ear, lips = ("jaw_angle_left", "jaw_angle_right"), ("lobe_left", "ear_top_left"), ("upper_lip", "lower_lip")
    assert span_mm(*jaw, gender="male") > span_mm(*jaw, gender="female") + 5
    assert span_mm(*ear, age=80) > span_mm(*ear, age=50) > span_mm(*ear, age=20)
    assert span_mm(*lips, age=80) < span_mm(*lips, age=20) - 1


def test_faces_are_a_little_asymmetric(model, template, make_recipe):
    left, right = (template.landmarks[f"mouth_corner_{side}"] for side in ("left", "right"))
    heads = np.array([model.vertices(make_recipe(seed=seed)) for seed in range(30)])
    assert 1e-4 < np.std(heads[:, left, 1] - heads[:, right, 1]) < 2e-3


@pytest.mark.parametrize("seed", range(3))
def test_fitting_finds_a_head_wherever_it_stands(model, make_recipe, seed):
    recipe = make_recipe(seed=seed, age=25 + 25 * seed)
    moved = Rotation.random(rng=seed).apply(model.vertices(recipe)) + 3
    fit = model.fit(moved)
    assert fit.cohort.age == pytest.approx(recipe.cohort.age, abs=3)
    assert fit.cohort.gender == pytest.approx(recipe.cohort.gender, abs=0.05)
    errors = np.linalg.norm(fit.place(model.shape(fit.cohort, fit.identity)) - moved, axis=1)
    assert model.basis.face_weights @ errors < 1e-4


def test_fitting_keeps_what_is_given(model, make_recipe):
    fit = model.fit(model.vertices(make_recipe(age=30, gender=1)), age=60, ancestry={"asian": 1.0})
    assert (fit.cohort.age, fit.cohort.ancestry) == (60, {"asian": 1.0})
    assert fit.cohort.gender > 0.7
    with pytest.raises(InputError, match="shape"):
        model.fit(np.zeros((5, 3)))
