import numpy as np
import pytest

from headsmith.core.errors import PackError
from headsmith.core.options import Options
from headsmith.geometry.stage import GeometryService

ALL_LODS = Options(lods=(0, 1, 2, 3))


@pytest.fixture(scope="module")
def service(pack):
    return GeometryService(pack)


@pytest.fixture(scope="module")
def geometry(service, make_recipe):
    return service.build(make_recipe(seed=5), ALL_LODS)


def test_lod_0_passes_through_every_vertex_of_the_others(geometry):
    finest = {tuple(point) for point in geometry.meshes[0].primitives[0].positions.tolist()}
    for mesh in geometry.meshes[1:]:
        assert {tuple(point) for point in mesh.primitives[0].positions.tolist()} <= finest


def test_a_lod_does_not_depend_on_what_else_is_asked_for(service, make_recipe, geometry):
    for lod, shapes in ((3, "arkit"), (1, "none"), (2, "visemes")):
        alone = service.build(make_recipe(seed=5), Options(lods=(lod,), shapes=shapes)).meshes[0]
        assert len(alone.shape_names) == {3: 0, 1: 0, 2: 67}[lod]
        assert np.array_equal(alone.primitives[0].positions, geometry.meshes[lod].primitives[0].positions)


def test_no_lod_has_a_flipped_uv_and_polygons_match_triangles(geometry):
    for mesh in geometry.meshes:
        skin = mesh.primitives[0]
        areas = np.linalg.det(skin.uvs[skin.triangles[:, 1:]] - skin.uvs[skin.triangles[:, :1]])
        diagonals = skin.uvs[skin.polygons[:, 2:]] - skin.uvs[skin.polygons[:, :2]]
        assert (areas < 0).all() and np.linalg.det(diagonals).sum() == pytest.approx(areas.sum(), rel=1e-4)


def test_the_shape_map_shows_identity_and_not_sliders(service, make_recipe, pack, geometry):
    options = Options(lods=(3,))
    slid = service.build(make_recipe(seed=5).replace(features=dict.fromkeys(pack.manifest.features, 0.5)), options)
    assert np.array_equal(slid.shape_map, geometry.shape_map) and abs(slid.vertices - geometry.vertices).max() > 0.001
    assert geometry.shape_map.shape == (128, 128, 3)
    assert 0.5 < abs(service.build(make_recipe(seed=6), options).shape_map - geometry.shape_map).mean() < 15


def test_another_packs_recipe_is_refused(service, make_recipe):
    with pytest.raises(PackError, match="needs pack 00"):
        service.build(make_recipe().replace(pack="00"), ALL_LODS)
