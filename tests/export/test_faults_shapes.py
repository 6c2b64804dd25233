"""Faults of blendshapes that users of head tools report, checked on exported files."""

import numpy as np
import pytest
import scipy.sparse
from scipy.spatial import KDTree

from tests.export.gltf import Rays, degrees_between

SIDED = (
    "browDown browOuterUp cheekSquint eyeBlink eyeLookDown eyeLookIn eyeLookOut eyeLookUp eyeSquint eyeWide jaw mouth "
    "mouthDimple mouthFrown mouthLowerDown mouthPress mouthSmile mouthStretch mouthUpperUp noseSneer"
)
CENTRAL = (
    "browInnerUp cheekPuff jawForward jawOpen mouthClose mouthFunnel mouthPucker mouthRollLower mouthRollUpper "
    "mouthShrugLower mouthShrugUpper tongueOut"
)
ARKIT = {name + side for name in SIDED.split() for side in ("Left", "Right")} | set(CENTRAL.split())
# Towards a viewer in front, at each side, above and below.
VIEWS = ((0, 0, 1), (0.6, 0, 1), (-0.6, 0, 1), (0, 0.4, 1), (0, -0.4, 1))
SAMPLES = 1200
MM = 0.001


def travel(part, shape, where=slice(None)):
    return np.linalg.norm(part.offsets(shape)[where], axis=1)


def surface_points(part, **pose):
    random = np.random.default_rng(0)
    triangles, barycentrics = random.integers(len(part.triangles), size=SAMPLES), random.dirichlet([1] * 3, SAMPLES)
    return part.interpolate(part.posed(**pose), triangles, barycentrics)


def count_visible(glb, names, **pose):
    """How many sample points of some parts a viewer can see past the skin."""
    skin = glb.parts["skin"]
    rays = Rays(skin.posed(**pose), skin.triangles)
    points = np.concatenate([surface_points(glb.parts[name], **pose) for name in names])
    return sum(int((rays.first(points, view)[0] < 0).sum()) for view in VIEWS)


def test_shapes_have_their_exact_names_on_every_primitive(head):
    assert len(ARKIT) == 52
    for glb in head.animated:
        assert sorted(glb.shape_names) == sorted(ARKIT)
        assert glb.shape_names == head.lods[0].shape_names
        assert all(len(part.entry["targets"]) == 52 for part in glb.parts.values())
    assert not head.lods[3].shape_names


def test_every_shape_moves_something(head):
    for glb in head.animated:
        for shape in ARKIT:
            assert max(travel(part, shape).max() for part in glb.parts.values()) > 0.5 * MM, shape


def test_sided_shapes_move_their_own_side(head):
    skin = head.lods[1].parts["skin"]
    for name in set(SIDED.split()) - {"jaw", "mouth"}:
        for side, sign in (("Left", 1), ("Right", -1)):
            assert sign * np.average(skin.positions[:, 0], weights=travel(skin, name + side) + 1e-12) > 0.005, name


@pytest.mark.parametrize("lod", range(3))
def test_morphed_normals_are_within_two_degrees_of_recomputed_ones(head, lod):
    glb = head.lods[lod]
    for name in ("skin", "eyes", "teeth", "tongue"):
        part = glb.parts[name]
        corners = part.points[part.triangles]
        around = scipy.sparse.csr_array((np.ones(corners.size), (corners.ravel(), np.arange(corners.size) // 3)))

        def error(positions, normals, part=part, around=around):
            first, second, third = (positions.take(corner, axis=0) for corner in part.triangles.T)
            return degrees_between((around @ np.cross(second - first, third - first))[part.points], normals)

        # The neck ring's normals are the body's, and a part's may be those of the smooth shape that it stands for.
        authored = error(part.positions, part.normals)
        if name == "skin":
            assert (
                np.delete(authored, np.isin(part.points, part.points[glb.mesh["extras"]["neck"]["vertices"]])).max() < 2
            )
        allowed = np.where(authored < 2, 2, authored + 2) if name == "skin" else authored + 2
        for shape in glb.shape_names:
            if part.offsets(shape).any():
                morphed = error(part.posed(**{shape: 1}), part.normals + part.offsets(shape, "NORMAL"))
                assert (morphed - allowed).max() <= 0, (name, shape)


def test_the_jaw_takes_lower_teeth_and_tongue_and_leaves_upper_teeth(head):
    for glb in head.animated:
        teeth, tongue = glb.parts["teeth"], glb.parts["tongue"]
        lower = teeth.weight_on("jaw") > 0.5
        assert 0.3 < lower.mean() < 0.7
        assert teeth.positions[lower, 1].mean() < teeth.positions[~lower, 1].mean()
        assert teeth.offsets("jawOpen")[lower, 1].max() < -3 * MM
        assert tongue.offsets("jawOpen")[:, 1].mean() < -3 * MM
        for shape, axis, sign in (("jawLeft", 0, 1), ("jawRight", 0, -1), ("jawForward", 2, 1)):
            assert sign * teeth.offsets(shape)[lower, axis].mean() > 1 * MM, shape
        for shape in ARKIT:
            assert not teeth.offsets(shape)[~lower].any(), shape


def test_the_tongue_comes_out(head):
    for glb in head.animated:
        tongue = glb.parts["tongue"].posed(tongueOut=1)
        assert tongue[:, 2].max() > glb.parts["teeth"].positions[:, 2].max() + 10 * MM
        assert count_visible(glb, ["tongue"], tongueOut=1) > 0


def test_gaze_turns_one_eyeball_the_right_way(head):
    for glb in head.animated:
        eyes = glb.parts["eyes"]
        for side, outward in (("Left", 1), ("Right", -1)):
            own = eyes.weight_on(f"eye_{side.lower()}") > 0.5
            pupil = np.where(own, eyes.positions[:, 2], -np.inf).argmax()
            for way, direction in {"Up": (0, 1), "Down": (0, -1), "Out": (outward, 0), "In": (-outward, 0)}.items():
                offsets = eyes.offsets(f"eyeLook{way}{side}")
                assert offsets[pupil, :2] @ direction > 3 * MM
                assert not offsets[~own].any()


def test_brows_lashes_and_tear_line_follow_the_skin(head):
    assert {"brows", "lashes", "tearline"} <= head.lods[0].parts.keys() & head.lods[1].parts.keys()
    for glb in head.animated:
        for name, shape, way in (("brows", "browOuterUp", 1), ("lashes", "eyeBlink", -1), ("tearline", "eyeBlink", -1)):
            if part := glb.parts.get(name):
                for side, sign in (("Left", 1), ("Right", -1)):
                    own = sign * part.positions[:, 0] > 0
                    assert (way * part.offsets(shape + side)[own, 1]).max() > 2 * MM, (name, side)


def test_no_teeth_or_tongue_show_at_rest(head):
    for lod, glb in enumerate(head.animated):
        assert count_visible(glb, ["teeth", "tongue"]) == 0, lod
        assert count_visible(glb, ["teeth"], jawOpen=1) > 0, lod


def test_no_eyeball_shows_in_a_blink(head):
    for lod, glb in enumerate(head.animated):
        assert count_visible(glb, ["eyes"], eyeBlinkLeft=1, eyeBlinkRight=1) == 0, lod
        assert count_visible(glb, ["eyes"]) > 0, lod


def test_teeth_poke_through_the_skin_in_no_shape(head, template):
    """A tooth seen between the lips has the mouth's inside behind it. One that pokes through has the face."""
    glb = head.lods[1]
    skin, teeth = glb.parts["skin"], glb.parts["teeth"]
    inside = np.maximum(template.regions["mouth_interior"], template.regions["lips"])[template.triangles].max(1) > 0
    nearest = KDTree(template.uvs[template.triangle_uvs].mean(1)).query(skin.uvs[skin.triangles].mean(1))[1]
    near_mouth = np.linalg.norm(skin.positions[skin.triangles[:, 0]] - teeth.positions.mean(0), axis=1) < 0.07
    outer = ~inside[nearest][near_mouth]
    for shape in (name for name in glb.shape_names if name.startswith(("mouth", "jaw", "cheek", "tongue"))):
        if shape == "mouthClose":  # It only makes sense on top of an open jaw.
            continue
        rays, points = Rays(skin.posed(**{shape: 1}), skin.triangles[near_mouth]), surface_points(teeth, **{shape: 1})
        for view in VIEWS[:3]:
            seen = points[rays.first(points, view)[0] < 0]
            if len(seen):
                behind, distances, _ = rays.first(seen, -np.array(view))
                assert not (outer[behind] & (distances < 5 * MM * Rays.SCALE)).any(), shape
