"""Faults of scale, skeleton, neck and budget that users of head tools report, checked on exported files."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from headsmith.export.neck import Neck
from tests.export.cast import GLB_FILES
from tests.export.gltf import degrees_between, sample

TRIANGLES = (45_000, 14_000, 4_000, 1_200)
# The most triangles of each part at each LOD. 0 means that it must be absent.
PART_TRIANGLES = {
    "eyes": (1_500, 800, 300, 200),
    "teeth": (4_500, 2_200, 400, 0),
    "tongue": (600, 300, 100, 0),
    "brows": (4_500, 1_800, 0, 0),
    "lashes": (2_000, 800, 250, 0),
    "tearline": (800, 400, 150, 0),
}


def test_scale_and_axes(head):
    for glb in head.lods:
        for root in glb.document["scenes"][0]["nodes"]:
            assert not {"matrix", "translation", "rotation", "scale"} & glb.document["nodes"][root].keys()
        eyes, skin = glb.parts["eyes"], glb.parts["skin"].positions
        left, right = (eyes.positions[eyes.weight_on(joint) > 0.99] for joint in ("eye_left", "eye_right"))
        left_pupil, right_pupil = (eye[eye[:, 2] > eye[:, 2].max() - 1e-4].mean(0) for eye in (left, right))
        assert left_pupil[0] > 0 > right_pupil[0]
        assert 0.050 <= np.linalg.norm(left_pupil - right_pupil) <= 0.078
        nose = skin[skin[:, 2].argmax()]
        assert abs(nose[0]) < 0.015 and nose[1] < left_pupil[1] and nose[2] > left_pupil[2] + 0.005
        assert skin[:, 1].max() > left_pupil[1] + 0.07


def test_every_head_has_the_same_joints(head, reference):
    def hierarchy(glb):
        return [
            (node["name"], node.get("children"), node.get("rotation"), node.get("scale")) for node in glb.joint_nodes
        ]

    for glb in head.lods:
        assert glb.joint_names == ["neck", "head", "jaw", "eye_left", "eye_right"]
        assert hierarchy(glb) == hierarchy(reference.lods[0])
        assert glb.joint_nodes == head.lods[0].joint_nodes


def test_eyes_turn_about_their_joints(head):
    for glb in head.lods:
        eyes = glb.parts["eyes"]
        for joint in ("eye_left", "eye_right"):
            radii = np.linalg.norm(eyes.positions[eyes.weight_on(joint) > 0.99] - glb.joint_position(joint), axis=1)
            assert np.ptp(radii) < 0.002


def test_weights_are_whole_and_every_joint_has_some(head):
    for glb in head.lods:
        for part in glb.parts.values():
            assert part.weights.min() >= 0 and np.allclose(part.weights.sum(1), 1, atol=1e-6)
        for joint in glb.joint_names:
            assert max(part.weight_on(joint).max() for part in glb.parts.values()) > 0.9


def test_every_head_has_the_same_skin_vertices(head, reference):
    for glb, other in zip(head.lods, reference.lods, strict=True):
        assert np.array_equal(glb.parts["skin"].triangles, other.parts["skin"].triangles)
        assert np.array_equal(glb.parts["skin"].uvs, other.parts["skin"].uvs)


def test_lods_share_one_uv_layout(head):
    finest = head.lods[0].parts["skin"]
    for glb in head.lods[1:]:
        skin = glb.parts["skin"]
        nearest = KDTree(finest.uvs).query(skin.uvs)[1]
        assert np.percentile(np.linalg.norm(finest.positions[nearest] - skin.positions, axis=1), 99) < 0.004


def test_the_neck_ring_is_the_same_for_all_heads_and_lods(head, reference):
    standard = Neck.from_glb(reference.files["head.glb"])
    for name, glb in zip(GLB_FILES, head.lods, strict=True):
        neck, skin = Neck.from_glb(head.files[name]), glb.parts["skin"]
        ring = list(neck.vertices)
        assert neck.positions == standard.positions
        assert np.allclose(skin.positions[ring], neck.positions, atol=1e-6)
        assert degrees_between(skin.normals[ring], np.array(standard.normals)).max() < 1
        assert np.allclose(skin.weight_on("neck")[ring], 1)
        for shape in glb.shape_names:
            assert not skin.offsets(shape)[ring].any(), shape
            assert not skin.offsets(shape, "NORMAL")[ring].any(), shape


def test_the_reported_ring_is_the_whole_opening(head):
    for name, glb in zip(GLB_FILES, head.lods, strict=True):
        skin = glb.parts["skin"]
        ring = skin.points[list(Neck.from_glb(head.files[name]).vertices)]
        corners = skin.points[skin.triangles]
        edges = np.sort(np.c_[corners.ravel(), np.roll(corners, 1, 1).ravel()], axis=1)
        keys, counts = np.unique(edges @ (2**20, 1), return_counts=True)
        assert np.isin(np.sort(np.c_[ring, np.roll(ring, 1)], axis=1) @ (2**20, 1), keys[counts == 1]).all()


def test_the_neck_colour_is_reported_and_even(head):
    for name, glb in zip(GLB_FILES, head.lods, strict=True):
        neck, skin = Neck.from_glb(head.files[name]), glb.parts["skin"]
        errors = abs(sample(skin.albedo, skin.uvs[list(neck.vertices)]) - list(bytes.fromhex(neck.color[1:]))).max(1)
        assert np.percentile(errors, 90) <= 6


@pytest.mark.parametrize("lod", range(4))
def test_triangle_budgets(head, lod):
    counts = {name: len(part.triangles) for name, part in head.lods[lod].parts.items()}
    assert sum(counts.values()) == pytest.approx(TRIANGLES[lod], rel=0.12)
    for name, budgets in PART_TRIANGLES.items():
        assert counts.get(name, 0) <= budgets[lod], name


def test_the_last_lod_has_no_mouth_interior(head, template):
    inside = template.regions["mouth_interior"][template.triangles].min(1) > 0.99
    hidden = template.uvs[template.triangle_uvs[inside]].mean(1)
    visible = template.uvs[template.triangle_uvs[~inside]].mean(1)

    def share_inside(glb):
        skin = glb.parts["skin"]
        centres = skin.uvs[skin.triangles].mean(1)
        return (KDTree(hidden).query(centres)[0] < KDTree(visible).query(centres)[0] - 0.01).mean()

    assert share_inside(head.lods[0]) > 0
    assert share_inside(head.lods[3]) == 0
