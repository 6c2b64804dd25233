import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import lab2lch, rgb2lab

from headsmith.core.cohort import Cohort
from headsmith.core.manifest import Manifest
from headsmith.core.palette import BROWN_EYES, LIGHT_EYES, SKIN_SWATCHES, draw_colors, to_hex, to_levels, tone_of

seeds = st.integers(0, 2**40)


def person(age=30, ancestry="european"):
    return Cohort(age=age, gender=0, ancestry={ancestry: 1} if ancestry else {})


def lch(color):
    lightness, chroma, hue = lab2lch(rgb2lab(to_levels(color) / 255))
    return lightness, chroma, np.degrees(hue)


def test_swatches_run_from_lightest_to_darkest():
    tones = tone_of(np.array([to_levels(color) for color in SKIN_SWATCHES.values()]))
    assert tones == pytest.approx(np.linspace(0, 1, 10))


@given(seed=seeds)
def test_default_skin_is_neither_grey_nor_orange_and_lips_are_redder(seed):
    colors = draw_colors(Manifest(), person(ancestry=None), seed)
    (_, chroma, hue), (_, lip_chroma, lip_hue) = lch(colors.skin), lch(colors.lips)
    assert 11 < chroma < 31
    assert 33 < hue < 67
    assert lip_hue < hue
    assert lip_chroma < 38


def test_ancestries_vary_widely_and_overlap(pack):
    tones = {
        name: [
            float(tone_of(to_levels(draw_colors(pack.manifest, person(ancestry=name), seed).skin)))
            for seed in range(60)
        ]
        for name in pack.manifest.ancestries
    }
    for name, own in tones.items():
        assert np.ptp(own) > 0.22
        assert any(
            min(other) < np.median(own) < max(other) or min(other) < min(own) < max(other)
            for key, other in tones.items()
            if key != name
        )


@given(seed=seeds)
def test_age_greys_the_brows_and_leaves_skin_and_eyes(pack, seed):
    young, old = (draw_colors(pack.manifest, person(age), seed) for age in (25, 85))
    assert lch(old.brows)[0] > lch(young.brows)[0]
    assert (old.skin, old.eyes) == (young.skin, young.eyes)


@given(seed=seeds, skin=st.tuples(*[st.integers(0, 255)] * 3))
def test_any_given_skin_is_kept_and_eyes_come_from_the_fixed_list(pack, seed, skin):
    colors = draw_colors(pack.manifest, person(), seed, to_hex(np.array(skin)))
    assert tuple(to_levels(colors.skin)) == skin
    assert colors.eyes in BROWN_EYES + LIGHT_EYES
