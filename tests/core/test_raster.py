import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headsmith.core.raster import AtlasRaster, cover
from headsmith.core.template import Template

SIZE = 32


def texel_centres(size):
    return (np.stack(np.meshgrid(np.arange(size), np.arange(size)), -1) + 0.5) / size


@given(st.integers(0, 2**32 - 1))
def test_a_triangle_covers_the_texels_whose_centres_it_holds(seed):
    corners = np.random.default_rng(seed).uniform(-0.3, 1.3, (3, 2))
    shares = np.linalg.solve(np.r_[corners.T, [[1, 1, 1]]], np.c_[texel_centres(SIZE).reshape(-1, 2), [1] * SIZE**2].T)
    assert np.array_equal(cover(corners[None], SIZE).ravel() == 0, shares.min(0) > 0)


def test_triangles_that_share_an_edge_through_texel_centres_leave_no_gap():
    square = np.array([[(0, 0), (1, 0), (1, 1)], [(0, 0), (1, 1), (0, 1)]], float)
    assert (cover(square, SIZE) >= 0).all()


@pytest.fixture(scope="module")
def template(pack):
    return Template.load(pack)


def test_baking_the_uvs_gives_each_texel_its_own_or_its_nearest_covered_one(template):
    raster = AtlasRaster.of(template, 256)
    baked = raster.bake_corners(template.uvs[template.triangle_uvs])
    assert np.allclose(baked, texel_centres(256).reshape(-1, 2)[raster.nearest], atol=1e-5)
    assert np.array_equal(raster.nearest[raster.covered], np.flatnonzero(raster.covered))
    assert raster.covered.ravel()[raster.nearest].all() and not raster.covered.all()


def test_values_at_vertices_bake_as_at_corners_and_stay_in_their_range(template):
    raster, lips = AtlasRaster.of(template, 128), template.regions["lips"]
    baked = raster.bake(lips)
    assert np.allclose(baked, raster.bake_corners(lips[template.triangles]))
    assert baked.shape == (128, 128) and baked.min() > -1e-4 and baked.max() == pytest.approx(1, abs=1e-4)
