import cv2
import numpy as np
import pytest

from headsmith.core.inference import EmbeddedNetwork
from headsmith.core.palette import SKIN_SWATCHES, to_levels, tone_of
from headsmith.core.raster import AtlasRaster
from headsmith.core.regions import PackMasks
from headsmith.core.template import Template
from headsmith.geometry.shape_model import ShapeModel
from headsmith.rendermap.network import base_maps

MEAN_SHAPE = np.zeros((128, 128, 3), np.float32)


@pytest.fixture(scope="module")
def network(pack):
    return EmbeddedNetwork(pack, "rendermap")


@pytest.fixture(scope="module")
def base(pack, network, make_recipe):
    return lambda shape=MEAN_SHAPE, **controls: base_maps(network, pack.manifest, make_recipe(**controls), shape)


@pytest.fixture(scope="module")
def probe(pack):
    return PackMasks.load(pack).resized(pack.manifest.resolution).probe > 127


@pytest.fixture(scope="module")
def shape_map(pack, make_recipe):
    model, raster = ShapeModel(pack), AtlasRaster.of(Template.load(pack), 128)
    return lambda **controls: raster.bake(1000 * (model.vertices(make_recipe(**controls)) - model.mean))


@pytest.mark.parametrize("swatch", ["porcelain", "golden", "ebony"])
def test_the_albedo_is_near_the_tone_and_the_other_maps_ignore_it(base, probe, swatch):
    maps, other = base(skin=swatch), base(skin="tan")
    assert np.abs(np.median(maps.albedo[probe], axis=0) - to_levels(SKIN_SWATCHES[swatch])).max() <= 5
    for name in ("normal", "gloss", "specular"):
        assert np.array_equal(getattr(maps, name), getattr(other, name))


def test_the_seed_changes_the_skin_far_more_than_the_shape_does(base, probe, shape_map):
    def change(maps):
        return np.abs(maps.albedo[probe] - base(skin="sand").albedo[probe].astype(float)).mean()

    reseeded = change(base(skin="sand", skin_seed=1))
    assert reseeded > 1
    assert change(base(shape_map(shape_seed=1), skin="sand")) < reseeded / 3


def test_with_no_cohort_given_the_tone_follows_the_shape(pack, network, probe, shape_map):
    inputs = {
        "shape_map": np.stack([shape_map(ancestry=name) for name in ("european", "african")]),
        "style": np.zeros((2, pack.manifest.style_modes), np.float32),
        "cohort": np.zeros((2, len(pack.manifest.ancestries) + 4), np.float32),
    }
    light, dark = (tone_of(np.median(albedo[probe], axis=0)) for albedo in network.run(inputs)["albedo"])
    assert dark - light > 0.25


def test_the_seam_at_the_back_does_not_show(pack, base):
    template, albedo = Template.load(pack), base(skin="ivory", age=80).albedo.astype(np.float32)
    vertices, corners = np.unique(np.c_[template.triangles.ravel(), template.triangle_uvs.ravel()], axis=0).T
    at = (template.uvs[corners] * len(albedo) - 0.5)[:, None]
    colors = cv2.remap(albedo, at[..., 0].copy(), at[..., 1].copy(), cv2.INTER_LINEAR)[:, 0]
    twins = np.flatnonzero((np.diff(vertices) == 0) & (template.vertices[vertices[:-1], 2] < -0.05))
    assert len(twins) > 8
    assert np.abs(colors[twins] - colors[twins + 1]).mean() < 1.2
