"""Laws of the parts' textures."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.color import deltaE_ciede2000, rgb2lab

from headsmith.core.palette import BROWN_EYES, LIGHT_EYES, to_levels
from headsmith.core.part_layout import (
    BROW_CARDS,
    EYE_DISTANCES_MM,
    EYE_UV_RADII,
    IRIS_RADIUS_MM,
    LASH_CARDS,
    PUPIL_RADIUS_MM,
    UPPER_ARCH,
)
from headsmith.rendermap.parts import PartPainter
from headsmith.rendermap.parts.tongue import paint_tongue

FANTASY = ("#000000", "#ffffff", "#ff0000", "#00ff00", "#0000ff", "#ffd000", "#8020c0")


@pytest.fixture(scope="module")
def paint(pack, make_recipe):
    painter = PartPainter(pack)
    return lambda size=2048, **controls: {each.material: each for each in painter.paint(make_recipe(**controls), size)}


def ring(eye, inner_mm, outer_mm):
    """The texels between two distances from the pupil's centre."""
    radii = np.hypot(*((np.indices(eye.shape[:2]) + 0.5) / len(eye) - 0.5))
    distances = np.interp(radii, EYE_UV_RADII, EYE_DISTANCES_MM)
    return eye[(distances >= inner_mm) & (distances < outer_mm)]


def lab(levels):
    return rgb2lab(np.asarray(levels) / 255)


def median_error(texels, color):
    return deltaE_ciede2000(lab(np.median(texels, axis=0)), lab(to_levels(color)))


@pytest.mark.parametrize("color", [*BROWN_EYES, *LIGHT_EYES, *FANTASY])
def test_the_iris_has_the_colour_asked_for(paint, color):
    for size, age in ((2048, 25), (2048, 80), (512, 80)):
        eye = paint(size, seed=1, age=age, eyes=color)["eyes"].albedo
        assert median_error(ring(eye, PUPIL_RADIUS_MM, IRIS_RADIUS_MM), color) < 1


@pytest.mark.parametrize("color", [BROWN_EYES[1], LIGHT_EYES[-1]])
def test_the_eye_has_a_pupil_fibres_a_limbal_ring_and_an_off_white_sclera(paint, color):
    eye = paint(seed=1, age=25, eyes=color)["eyes"].albedo
    pupil, iris, limbus, sclera = (lab(ring(eye, *span)) for span in ((0, 1.5), (3.5, 4.5), (5.4, 5.6), (7, 10)))
    assert eye.shape[2] == 3
    assert pupil[:, 0].max() < 6
    assert iris[:, 0].std() > 0.1 * iris[:, 0].mean()
    assert limbus[:, 0].mean() < 0.8 * iris[:, 0].mean()
    assert 55 < np.median(sclera[:, 0]) < 82 and sclera[:, 0].max() < 88


def test_teeth_are_ivory_and_darken_toward_the_throat(paint):
    def crown(age, along_mm):
        teeth = paint(seed=1, age=age)["teeth"].albedo
        column, row = (UPPER_ARCH.uvs(np.array(along_mm), np.array(0.45)) * teeth.shape[1::-1]).astype(int)
        return lab(teeth[row, column])

    assert 75 < crown(25, 4.3)[0] < 88
    assert 8 < crown(25, 4.3)[2] < crown(80, 4.3)[2] < 26
    assert crown(25, 51.0)[0] < 0.65 * crown(25, 4.3)[0]


def test_a_crowd_shares_its_textures(paint):
    heads = [paint(1024, seed=seed) for seed in range(60)]
    for material, most in {"eyes": 30, "teeth": 2, "lashes": 2, "tearline": 1}.items():
        assert len({head[material].albedo.tobytes() for head in heads}) <= most


def test_a_new_painter_gives_the_same_bytes(pack, make_recipe, paint):
    for part in PartPainter(pack).paint(make_recipe(seed=3), 2048):
        assert np.array_equal(part.albedo, paint(seed=3)[part.material].albedo)


@pytest.mark.parametrize(("material", "atlas"), [("brows", BROW_CARDS), ("lashes", LASH_CARDS)])
def test_each_kind_of_card_keeps_its_coverage_across_mips(paint, material, atlas):
    coverage = paint(seed=1)[material].albedo[..., 3]
    for hairs in atlas.hairs:
        left, right = atlas.columns(hairs, np.array([0, atlas.variants - 1])).diagonal() * coverage.shape[1]
        means = []
        for level in range(5):
            mip = cv2.resize(coverage, None, fx=0.5**level, fy=0.5**level, interpolation=cv2.INTER_AREA)
            means.append(cv2.resize(mip, coverage.shape[::-1])[:, int(left) : int(right)].mean() / 255)
        assert means[0] > 0.08
        assert means == pytest.approx([means[0]] * 5, rel=0.15)


def test_lashes_are_one_colour_so_their_order_cannot_matter(paint):
    assert len(np.unique(paint(seed=1)["lashes"].albedo[..., :3].reshape(-1, 3), axis=0)) == 1


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(24, 200), st.integers(24, 200), st.sampled_from(["#bd6f6e", "#a85d60", "#3050a0"]))
def test_the_tongue_fills_any_box_with_its_colour_and_is_dark_at_the_root(rows, columns, color):
    tongue = paint_tongue(rows, columns, color)
    assert {image.shape[:2] for image in tongue} == {(rows, columns)}
    assert median_error(tongue.albedo.reshape(-1, 3), color) < 1
    assert tongue.albedo[0].mean() < 0.5 * tongue.albedo[-1].mean()
    assert tongue.occlusion[0].max() < tongue.occlusion[-1].min()
