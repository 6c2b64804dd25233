"""Laws of grooming and of the hairs that it grows."""

import igl
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headsmith.core.brow_growth import SHADE_GAINS, grow_brows
from headsmith.core.brow_hairs import CHART_BOX_MM, BrowField
from headsmith.core.cohort import Cohort
from headsmith.core.grooming import Grooming, draw_grooming
from headsmith.core.template import Template

GROOMINGS = st.builds(Grooming, **{name: st.sampled_from([0.0, 0.3, 1.0]) for name in Grooming.model_fields})


@pytest.fixture(scope="module")
def recipe(make_recipe):
    return make_recipe(seed=1)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(GROOMINGS, st.integers(0, 2**53 - 1))
def test_any_grooming_grows_two_unlike_brows_above_the_eyes(recipe, grooming, seed):
    points = grow_brows(recipe.replace(grooming=grooming, skin_seed=seed)).points
    left, right = points[::2], points[1::2] * (-1, 1)
    assert 100 < len(left) == len(right) < 2600
    assert ((points > CHART_BOX_MM[0]) & (points < CHART_BOX_MM[1])).all(2).mean() > 0.98
    assert np.allclose(left.mean((0, 1)), right.mean((0, 1)), atol=5)
    assert not np.allclose(left, right, atol=1)


@pytest.mark.parametrize(
    ("control", "measure"),
    [
        ("brow_density", len),
        ("brow_thickness", lambda points: points[abs(points[:, 2, 0] - 35) < 4, 2, 1].std()),
        ("brow_arch", lambda points: np.ptp(np.percentile(points[:, 2, 1], (5, 95)))),
        ("brow_length", lambda points: np.percentile(points[:, 2, 0], 97)),
        ("brow_height", lambda points: points[:, 2, 1].mean()),
        ("brow_spacing", lambda points: np.percentile(points[:, 2, 0], 3)),
        ("brow_untidiness", lambda points: np.linalg.norm(points[:, -1] - points[:, 0], axis=1).mean()),
    ],
)
def test_each_control_does_what_it_says(recipe, control, measure):
    middling = Grooming(**dict.fromkeys(Grooming.model_fields, 0.5))
    least, most = (
        measure(grow_brows(recipe.replace(grooming=middling.replace(**{control: end}))).points[::2]) for end in (0, 1)
    )
    assert most > 1.15 * least


def test_greying_turns_hairs_grey_and_moves_none(recipe):
    recipe = recipe.replace(cohort=recipe.cohort.replace(gender=1))
    dark, grey = (grow_brows(recipe.replace(details=recipe.details.replace(greying=end))) for end in (0, 1))
    assert np.array_equal(dark.points, grey.points)
    assert (dark.shades >= len(SHADE_GAINS)).mean() == 0
    assert (grey.shades >= len(SHADE_GAINS)).mean() > 0.5


def test_a_thick_brow_fades_toward_its_upper_edge_and_more_so_if_fair(recipe):
    thick = recipe.replace(grooming=recipe.grooming.replace(brow_thickness=1))
    dark, fair = (grow_brows(thick.replace(colors=thick.colors.replace(brows=each))) for each in ("#201810", "#a07848"))
    middle = abs(abs(dark.points[:, 2, 0]) - 35) < 4
    order = dark.points[middle, 2, 1].argsort()
    _, _, core, _, top = (np.median(fifth) for fifth in np.array_split(dark.boldness[middle][order], 5))
    assert top < 0.7 * core
    assert np.array_equal(dark.points, fair.points)
    assert (fair.boldness < 0.7 * dark.boldness).all()


def test_hairs_lie_on_the_reference_head_and_at_the_same_place_in_the_atlas(pack, recipe):
    template = Template.load(pack)
    hairs = BrowField(template).hairs(recipe)
    vertices, triangles = template.vertices.astype(float), template.triangles.astype(np.int64)
    squares, faces, nearest = igl.point_mesh_squared_distance(hairs.points[:, 2].astype(float), vertices, triangles)
    weights = igl.barycentric_coordinates(nearest, *(vertices[corner] for corner in triangles[faces].T))
    uvs = np.einsum("hk,hkc->hc", weights, template.uvs[template.triangle_uvs[faces]])
    assert np.percentile(np.sqrt(squares), 99) < 2e-4
    assert np.percentile(np.linalg.norm(uvs - hairs.uvs[:, 2], axis=1), 99) < 1 / 2048


def test_defaults_suit_gender_and_age_and_still_vary():
    def draws(name, age, gender):
        cohort = Cohort(age=age, gender=gender, ancestry={})
        return np.array([getattr(draw_grooming(cohort, seed), name) for seed in range(40)])

    assert (draws("brow_thickness", 25, 1) > draws("brow_thickness", 25, 0)).all()
    assert (draws("brow_density", 25, 0) > draws("brow_density", 80, 0)).all()
    assert (draws("brow_untidiness", 80, 1) > draws("brow_untidiness", 25, 1)).all()
    assert draws("brow_arch", 25, 0).std() > 0.12
