import numpy as np
import pytest
import trimesh

from benchmarks.rig_faults import along, is_seen
from headsmith.core.errors import InputError
from headsmith.core.raster import cover
from headsmith.core.template import Template
from headsmith.geometry.rig import Rig
from headsmith.geometry.shape_model import ShapeModel
from headsmith.training.template import build_template, carry_over
from headsmith.training.template.rigging import make_rig


@pytest.fixture(scope="module")
def template(pack):
    return Template.load(pack)


@pytest.fixture(scope="module")
def mean(pack):
    return ShapeModel(pack).mean.astype(float)


@pytest.fixture(scope="module")
def studio(template, mean):
    """Our mean head as a studio might have it: triangles, in another order, with a loose eyeball."""
    order = np.random.default_rng(0).permutation(len(mean))
    ball = trimesh.creation.icosphere(1, 0.012)
    triangles = np.r_[order.argsort()[template.triangles], ball.faces + len(mean)]
    uvs = np.r_[template.uvs[template.triangle_uvs], np.zeros((len(ball.faces), 3, 2))]
    return order, np.r_[mean[order], ball.vertices], triangles[:, [0, 1, 2, 2]], uvs[:, [0, 1, 2, 2]]


def assert_sound_atlas(template):
    corners = template.uvs[template.triangle_uvs].astype(float)
    areas, covered = np.linalg.det(corners[:, 1:] - corners[:, :1]) / -2, cover(corners, 1024) >= 0
    assert (areas > 0).all() and 0 <= corners.min() < corners.max() <= 1
    assert covered.mean() == pytest.approx(areas.sum(), rel=0.002)
    (left, top), (right, bottom) = np.rint(template.tongue_box * 1024).astype(int)
    assert right - left >= 40 and not covered[max(top - 8, 0) : bottom + 8, max(left - 8, 0) : right + 8].any()


def texels_between_pupils(template):
    uvs = np.zeros((len(template.vertices), 2))
    uvs[template.triangles] = template.uvs[template.triangle_uvs]
    left, right = (uvs[template.paths[f"upper_lid_{side}"]].mean(0) for side in ("left", "right"))
    return 2048 * (left[0] - right[0])


def test_the_shipped_template_is_what_the_code_builds(template):
    built, shipped = build_template().to_arrays(), template.to_arrays()
    assert built.keys() == shipped.keys()
    assert all(np.allclose(built[name], shipped[name], atol=1e-3) for name in built)


def test_the_atlas_is_sound_and_favours_the_face(template):
    assert_sound_atlas(template)
    assert texels_between_pupils(template) > 400


def test_paths_follow_edges_and_the_neck_is_the_only_opening(template):
    mesh = trimesh.Trimesh(template.vertices, template.triangles, process=False)
    edges = set(map(tuple, mesh.edges_sorted.tolist()))
    for name, path in template.paths.items():
        assert set(map(tuple, np.sort(np.c_[path[:-1], path[1:]]).tolist())) <= edges, name
    border = mesh.edges[trimesh.grouping.group_rows(mesh.edges_sorted, require_count=1)]
    assert set(border.ravel()) == set(template.paths["neck_ring"])


def test_the_shipped_rig_was_made_for_the_shipped_mean(pack, mean):
    rig = Rig.load(pack)
    assert np.allclose(rig.neck.mean, rig.corner_blur @ mean + rig.corner_detail, atol=1e-6)


@pytest.fixture(scope="module")
def carried(mean, studio):
    return carry_over(mean, *studio[1:])


def test_carrying_over_finds_the_same_anatomy_and_keeps_good_uvs(template, mean, studio, carried):
    (order, _, _, uvs), (own, kept) = studio, carried
    assert np.array_equal(kept, np.arange(len(mean)))
    assert np.allclose(own.uvs[own.polygon_uvs], uvs[: len(own.polygons)])
    assert np.array_equal(order[own.paths["neck_ring"]], template.paths["neck_ring"])
    assert {name: order[vertex] for name, vertex in own.landmarks.items()} == template.landmarks
    for name, path in own.paths.items():
        assert np.isin(order[path], template.paths[name]).all(), name
    for name, weights in own.regions.items():
        assert abs(weights - template.regions[name][order]).mean() < 0.02, name
    assert np.linalg.norm(own.vertices - template.vertices[order], axis=1).mean() < 0.0005


def test_a_carried_topology_is_rigged_and_stays_itself(mean, studio, carried):
    own, _ = carried
    rig = make_rig(own, mean[studio[0]])
    skin, lod = rig.fit(mean[studio[0]]), rig.lods[0]
    assert np.array_equal(lod.point_triangles, own.triangles)
    assert [len(level.triangles) for level in rig.lods[2:]] == pytest.approx([3000, 1000], abs=2)
    inside = along(skin.vertices[rig.lips.upper]) - (0, 0.002, 0.009)
    eye = skin.eye_centers[:1] + np.array([0, 0, skin.eye_radii[0]])
    for points, shape, at_rest in ((inside, "jawOpen", False), (eye, "eyeBlinkLeft", True)):
        pose = skin.vertices + skin.shape_offsets[skin.shape_names.index(shape)]
        assert is_seen(points, skin.vertices, own.triangles) == at_rest != is_seen(points, pose, own.triangles)


@pytest.mark.parametrize("layout", ["tiles", "mirrored"])
def test_uvs_that_cannot_hold_our_maps_are_repacked_or_replaced(mean, studio, layout):
    _, vertices, polygons, uvs = studio
    uvs = uvs * 3 + (2, -1) if layout == "tiles" else np.stack([abs(uvs[..., 0] - 0.5), uvs[..., 1]], -1)
    own, _ = carry_over(mean, vertices, polygons, uvs)
    assert_sound_atlas(own)
    assert texels_between_pupils(own) > 300


def test_a_head_that_is_closed_at_the_neck_is_refused(template, mean):
    ring = template.paths["neck_ring"]
    cap = np.c_[np.roll(ring, -1), ring, np.full((len(ring), 2), len(mean))]
    with pytest.raises(InputError, match="no opening at the neck"):
        carry_over(mean, np.r_[mean, [mean[ring].mean(0)]], np.r_[template.polygons, cap], None)
