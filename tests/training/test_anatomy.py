"""The anatomy is authored on the head, so a studio's atlas must get the same face as ours."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from headsmith.core.raster import AtlasRaster
from headsmith.core.regions import PackMasks
from headsmith.core.template import Template
from headsmith.rendermap.detail.anatomy import FIELD_SIZE, Anatomy
from headsmith.rendermap.detail.painter import DetailPainter
from headsmith.rendermap.network import BaseMaps
from headsmith.training.anatomy import bake_anatomy
from headsmith.training.anatomy.seams import pair_seams
from headsmith.training.template.build import assemble_template


@pytest.fixture(scope="module")
def ours(pack):
    return Anatomy.load(pack)


def reatlased(template, corner_uvs):
    rest = (template.tongue_box, template.regions, template.paths, template.landmarks)
    return assemble_template(template.vertices, template.polygons, corner_uvs, *rest)


@pytest.fixture(scope="module")
def theirs(pack, ours):
    """Our atlas on its side, mirrored, smaller, and cut in two across the nose."""
    template = Template.load(pack)
    own = template.uvs[template.polygon_uvs]
    lower = own[..., 1].mean(axis=1) > 0.46
    template = reatlased(template, own[..., ::-1] * (0.85, 0.95) + 0.02 + lower[:, None, None] * (0.1, 0))
    to_ours = AtlasRaster.of(template, FIELD_SIZE).bake_corners(ours.template.uvs[ours.template.triangle_uvs])
    masks = vars(PackMasks.load(pack).resized(FIELD_SIZE)).values()
    masks = PackMasks(*(cv2.remap(mask, to_ours * FIELD_SIZE - 0.5, None, cv2.INTER_LINEAR) for mask in masks))
    return Anatomy(template, bake_anatomy(template), masks)


def at_triangles(anatomy, image):
    uvs = anatomy.template.uvs[anatomy.template.triangle_uvs].mean(axis=1)[None] * len(image) - 0.5
    return cv2.remap(image.astype(np.float32), uvs, None, cv2.INTER_LINEAR)[0]


def paint(anatomy, recipe):
    flat = (
        np.full((8, 8, *np.shape(level)), level, np.uint8) for level in ((190, 140, 120), (128, 128, 255), 128, 180)
    )
    return DetailPainter(anatomy).paint(recipe, lambda: BaseMaps(*flat), 1024)


@pytest.mark.parametrize("name", ["occlusion", "pores", "sun", "crepe", "beard", "scalp", "baldness", "collar"])
def test_fields_hold_for_another_atlas_and_the_pack_is_current(ours, theirs, name):
    assert abs(at_triangles(ours, ours[name]) - at_triangles(theirs, theirs[name])).mean() < 0.02


def test_folds_and_hair_fall_in_the_same_places(ours, theirs, make_recipe):
    recipe = make_recipe(seed=2, age=80, gender=1, details={"stubble": 0.6, "age_spots": 0, "moles": 0})
    face = ours.template.regions["face"][ours.template.triangles].min(axis=1) > 0.9
    tilts, covers = [], []
    for anatomy in (ours, theirs):
        maps = paint(anatomy, recipe)
        x, y, _ = at_triangles(anatomy, cv2.GaussianBlur(maps.normal, (0, 0), 1.5)).T - 128
        along_u, along_v = anatomy.triangle_maps[..., 0], anatomy.triangle_maps[..., 1]
        tangents = along_u / np.linalg.norm(along_u, axis=1, keepdims=True)
        up = tangents * (tangents * along_v).sum(axis=1, keepdims=True) - along_v
        tilts.append((x[:, None] * tangents + y[:, None] * up / np.linalg.norm(up, axis=1, keepdims=True))[face])
        covers.append(at_triangles(anatomy, cv2.GaussianBlur(maps.regions[..., 1::2], (0, 0), 3)))
    assert np.corrcoef(tilts[0].ravel(), tilts[1].ravel())[0, 1] > 0.7
    assert np.corrcoef(covers[0].ravel(), covers[1].ravel())[0, 1] > 0.9


def test_noise_has_no_step_at_a_seam_across_the_face(ours, theirs):
    noise = theirs.noise(np.random.default_rng(0), {8.0: 1.0})
    template = theirs.template
    columns, rows = (template.uvs * FIELD_SIZE).astype(int)[template.triangle_uvs.ravel()].T
    highest, lowest = np.full((2, len(template.vertices)), np.inf) * [[-1], [1]]
    np.maximum.at(highest, template.triangles.ravel(), noise[rows, columns])
    np.minimum.at(lowest, template.triangles.ravel(), noise[rows, columns])
    cut = (highest > lowest) & (template.regions["face"] > 0.9)
    assert cut.sum() > 20
    assert np.median((highest - lowest)[cut]) < 0.15 * noise.std()


def test_an_atlas_without_seams_needs_no_stitches(ours):
    template = ours.template
    flat = replace(template, uvs=template.vertices[:, :2] * 2.5 + 0.5, triangle_uvs=template.triangles)
    arrays, clear = pair_seams(flat, AtlasRaster.of(flat, FIELD_SIZE), ours["inside"])
    assert len(arrays["seam_texels"]) == 0
    assert clear.min() == 1
