import numpy as np
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from headsmith.core.surface import pack_morphs, strongest_joints, vertex_normals, vertex_tangents

seeds = st.integers(0, 2**32 - 1)
SQUARE = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], float)
HALVES = np.array([(0, 1, 2), (0, 2, 3)])


def test_a_stack_of_spheres_has_radial_normals():
    sphere = trimesh.creation.icosphere(3)
    normals = vertex_normals(np.stack([sphere.vertices, 2 * sphere.vertices + 5]), sphere.faces)
    assert np.allclose(normals, sphere.vertices, atol=0.02)


@given(seeds, st.booleans())
def test_the_tangent_points_right_in_the_image_and_the_bitangent_up(seed, mirrored):
    turn, right = Rotation.random(rng=seed), -1 if mirrored else 1
    positions = turn.apply(SQUARE)
    normals = vertex_normals(positions, HALVES)
    tangents = vertex_tangents(positions, normals, SQUARE[:, :2] * (right, -1), HALVES)
    assert np.allclose(tangents[:, :3], turn.apply((right, 0, 0)), atol=1e-5)
    assert np.allclose(np.cross(normals, tangents[:, :3]) * tangents[:, 3:], turn.apply((0, 1, 0)), atol=1e-5)


def test_collapsed_uvs_still_give_unit_tangents():
    tangents = vertex_tangents(SQUARE, vertex_normals(SQUARE, HALVES), np.zeros((4, 2)), HALVES)
    assert np.allclose(np.linalg.norm(tangents[:, :2], axis=1), 1)


@given(seeds)
def test_packed_morphs_unpack_to_the_same_offsets(seed):
    random = np.random.default_rng(seed)
    dense = random.uniform(0.1, 1, (2, 5, 9, 3)) * (random.random((2, 5, 9, 1)) < 0.3)
    morphs, unpacked = pack_morphs(*dense), np.zeros_like(dense)
    unpacked[:, np.arange(5).repeat(np.diff(morphs.starts)), morphs.vertices] = (
        morphs.position_offsets,
        morphs.normal_offsets,
    )
    assert np.allclose(unpacked, dense) and len(morphs.vertices) == dense.any((0, 3)).sum()


def test_the_four_strongest_joints_share_a_vertex():
    joints, weights = strongest_joints(np.array([(0.1, 0.3, 0.2, 0.25, 0.15), (0, -0.01, 1.01, 0, 0)]))
    assert joints.tolist() == [[1, 3, 2, 4], [2, 0, 0, 0]]
    assert np.allclose(weights, [np.array([0.3, 0.25, 0.2, 0.15]) / 0.9, (1, 0, 0, 0)])
