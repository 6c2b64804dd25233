import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.rig_faults import Inspector, along, casts, is_seen
from headsmith.core.surface import face_normals
from headsmith.geometry.shape_names import ARKIT_NAMES, VISEME_MIXES, VISEME_NAMES, stem


@pytest.fixture(scope="module")
def inspector(pack):
    return Inspector(pack)


@pytest.fixture(scope="module")
def rig(inspector):
    return inspector.rig


@pytest.fixture(scope="module", params=range(4))
def skin(request, inspector, make_recipe):
    return inspector.rig.fit(inspector.shapes.vertices(make_recipe(seed=request.param)), "visemes")


def posed(skin, **weights):
    return skin.vertices + sum(
        weight * skin.shape_offsets[skin.shape_names.index(name)] for name, weight in weights.items()
    )


def sees_into_mouth(rig, vertices):
    lod = rig.lods[1]
    return is_seen(along(vertices[rig.lips.upper]) - (0, 0.001, 0.009), lod.operator @ vertices, lod.point_triangles)


@pytest.mark.parametrize("cast", ["seeds", "one slider at an end", "every slider at an end"])
def test_no_head_has_a_fault(inspector, pack, cast):
    for recipe in casts(pack, seeds=12, mixes=6)[cast]:
        assert not inspector.faults(recipe), (recipe.seed, recipe.features)


def test_lips_are_closed_even_on_a_head_that_gapes(inspector, rig):
    gaping = posed(rig.fit(inspector.shapes.mean), jawOpen=0.2)
    assert sees_into_mouth(rig, gaping)
    assert not sees_into_mouth(rig, rig.fit(gaping).vertices)


def test_a_fold_is_eased_and_the_rest_of_the_head_is_left(inspector, rig):
    template, mean = inspector.template, inspector.shapes.mean
    folded, tip = mean.copy(), template.landmarks["nose_tip"]
    folded[tip, 0] += 0.008
    normals = face_normals(mean, template.triangles[(template.triangles == tip).any(1)])

    def is_folded(vertices):
        return (
            (face_normals(vertices, template.triangles[(template.triangles == tip).any(1)]) * normals).sum(1) < 0
        ).any()

    eased = rig.fit(folded).vertices
    assert is_folded(folded) and not is_folded(eased)
    far = np.linalg.norm(mean - mean[tip], axis=1) > 0.02
    assert np.allclose(eased[far], rig.fit(mean).vertices[far], atol=2e-4)


@settings(max_examples=10)
@given(st.floats(0.6, 1.5))
def test_pupils_stay_a_human_distance_apart(inspector, rig, scale):
    left, right = rig.fit(inspector.shapes.mean * scale, "none").eye_centers
    assert 0.050 <= left[0] - right[0] <= 0.078


def test_mouth_close_undoes_an_open_jaw(rig, skin):
    for weight in (0.4, 1):
        assert sees_into_mouth(rig, posed(skin, jawOpen=weight))
        assert not sees_into_mouth(rig, posed(skin, jawOpen=weight, mouthClose=weight))


def test_lids_slide_over_the_eyeball_in_every_shape(rig, skin):
    for eye, centre, radius in zip((rig.left_eye, rig.right_eye), skin.eye_centers, skin.eye_radii, strict=True):
        heights = np.linalg.norm((skin.vertices + skin.shape_offsets)[:, eye.zone] - centre, axis=2) - radius
        assert abs(heights[: len(ARKIT_NAMES), np.r_[eye.upper, eye.lower]]).max() < 0.0003
        halfway = np.linalg.norm((skin.vertices + skin.shape_offsets / 2)[:, eye.zone] - centre, axis=2) - radius
        assert halfway[:, eye.clearance * ~eye.socket > 0.0014].min() > 0.0007


def test_the_chin_goes_with_the_jaw_and_the_jaw_joint_agrees(inspector, skin):
    chin, shape = inspector.template.landmarks["menton"], skin.shape_names.index("jawOpen")
    motion, pivot = skin.jaw_motions[shape], skin.skeleton.positions[skin.skeleton.names.index("jaw")]
    assert np.linalg.norm(motion @ [*skin.vertices[chin], 1] - posed(skin, jawOpen=1)[chin]) < 0.006
    assert np.allclose(motion @ [*pivot, 1], pivot, atol=1e-6)
    assert np.allclose(motion[:, :3] @ motion[:, :3].T, np.eye(3), atol=1e-6)


def test_visemes_are_made_of_known_shapes_and_all_differ(rig, skin):
    assert len(VISEME_NAMES) == 15 and skin.shape_names == ARKIT_NAMES + VISEME_NAMES
    assert {name for mix in VISEME_MIXES.values() for name in mix} <= {stem(name) for name in ARKIT_NAMES}
    visemes = skin.shape_offsets[len(ARKIT_NAMES) :]
    assert min(abs(visemes[:index] - visemes[index]).max((1, 2)).min() for index in range(1, 15)) > 0.001
    assert not sees_into_mouth(rig, posed(skin, viseme_PP=1)) and sees_into_mouth(rig, posed(skin, viseme_aa=1))
