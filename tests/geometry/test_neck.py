import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from headsmith.core.errors import InputError
from headsmith.core.options import Options
from headsmith.geometry.body import read_neck_ring
from headsmith.geometry.stage import GeometryService

ON_A_BODY = (0, 1.5, -0.02)


@pytest.fixture(scope="module")
def service(pack):
    return GeometryService(pack)


def collar(count, width=0.14, centre=ON_A_BODY):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False) + 0.1
    return np.c_[width / 2 * np.sin(angles), -0.02 * np.cos(angles), 0.06 * np.cos(angles)] + centre


def build(service, recipe, ring, lods=(3,)):
    return service.build(recipe, Options(lods=lods, neck_ring=np.asarray(ring).tolist())).meshes


def rim(skin):
    """The open edges of the skin that lie below the chin, as pairs of places."""
    mesh = trimesh.Trimesh(skin.positions, skin.triangles)
    edges = mesh.vertices[mesh.edges[trimesh.grouping.group_rows(mesh.edges_sorted, require_count=1)]]
    return edges[edges[:, 0, 1] < mesh.bounds[0, 1] + 0.05]


@settings(max_examples=8)
@given(count=st.integers(12, 200), width=st.floats(0.11, 0.18), backwards=st.booleans(), lod=st.integers(0, 3))
def test_the_skin_ends_in_exactly_the_bodys_ring(service, make_recipe, count, width, backwards, lod):
    ring = collar(count, width)
    first, second = (
        build(service, make_recipe(seed=seed), ring[:: -1 if backwards else 1], (lod,))[0] for seed in (1, 2)
    )
    skin = first.primitives[0]
    assert np.allclose(skin.positions[first.neck_ring], ring, atol=1e-6)
    assert np.array_equal(skin.normals[first.neck_ring], second.primitives[0].normals[second.neck_ring])
    assert len(rim(skin)) == count and not np.isin(skin.morphs.vertices, first.neck_ring).any()
    assert (skin.joints[first.neck_ring, 0] == 0).all() and (skin.weights[first.neck_ring, 0] == 1).all()
    assert len(skin.triangles) == len(skin.polygons) + (skin.polygons[:, 2] != skin.polygons[:, 3]).sum()


def test_the_head_goes_to_the_body_whole(service, make_recipe):
    (free,), (fitted,) = build(service, make_recipe(), []), build(service, make_recipe(), collar(30))
    shift = fitted.skeleton.positions[-1] - free.skeleton.positions[-1]
    assert np.allclose(fitted.skeleton.positions[0], ON_A_BODY, atol=1e-3) and shift[1] > 1.5
    assert np.allclose(fitted.primitives[1].positions - shift, free.primitives[1].positions, atol=1e-5)


def test_a_ring_in_the_heads_frame_leaves_the_head_in_place(service, make_recipe):
    (free,) = build(service, make_recipe(), [])
    (fitted,) = build(service, make_recipe(), free.primitives[0].positions[free.neck_ring] + (0, 0.005, 0))
    assert np.array_equal(fitted.skeleton.positions[1:], free.skeleton.positions[1:])


@pytest.mark.parametrize(
    ("ring", "cause"),
    [
        (collar(4), "at least 6"),
        (collar(20)[[0, 2, 1, *range(3, 20)]], "in order"),
        (np.r_[collar(20), collar(20)], "once around"),
        (collar(20, width=0.5), "differs from"),
        (collar(20) * 100, "in metres"),
    ],
)
def test_a_ring_that_is_no_neck_is_refused(service, make_recipe, ring, cause):
    with pytest.raises(InputError, match=cause):
        build(service, make_recipe(), ring)


def torso(count=24):
    """A tube that widens from the neck to an open waist."""
    rings = np.concatenate(
        [collar(count, width, (0, height, -0.02)) for width, height in ((0.14, 1.5), (0.4, 1.4), (0.2, 1.0))]
    )
    here = np.arange(2 * count)
    beside = here - here % count + (here + 1) % count
    return trimesh.Trimesh(rings, np.r_[np.c_[here, here + count, beside], np.c_[beside, here + count, beside + count]])


@pytest.mark.parametrize(
    ("suffix", "scale", "z_up"),
    [("obj", 1, False), ("glb", 1, False), ("stl", 1000, True), ("ply", 1 / 0.0254, False), ("obj", 100, True)],
)
def test_the_neck_is_found_in_any_format_unit_and_up_axis(tmp_path, suffix, scale, z_up):
    body = torso()
    body.vertices = (body.vertices[:, [0, 2, 1]] * (1, -1, 1) if z_up else body.vertices) * scale
    body.export(tmp_path / f"body.{suffix}")
    ring = np.array(read_neck_ring(tmp_path / f"body.{suffix}"))
    assert len(ring) == 24 and np.linalg.norm(ring[:, None] - collar(24), axis=2).min(0).max() < 1e-6


def test_a_body_with_no_neck_or_facing_backwards_is_refused(tmp_path):
    turned = torso()
    turned.vertices = turned.vertices * (-1, 1, -1)
    for body, cause in ((trimesh.creation.icosphere(), "no neck opening"), (turned, "face backwards")):
        body.export(tmp_path / "body.obj")
        with pytest.raises(InputError, match=cause):
            read_neck_ring(tmp_path / "body.obj")
