import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headsmith.rendermap.detail.planes import tilt_of, weighted, white_noise

SLOPES = st.floats(-2, 2)


@given(SLOPES, SLOPES, SLOPES)
def test_a_ramp_has_one_tilt_up_to_its_borders_on_any_sheared_atlas(along, down, shear):
    size, a, d = 64, 300.0, 450.0
    v, u = np.indices((9, 14)) / size
    depth_mm = (along * (a * u + shear * d * v) + down * d * v).astype(np.float32)
    x, y = tilt_of(depth_mm, [np.full_like(depth_mm, value) for value in (1 / a, shear, 1 / d)], size)
    assert x == pytest.approx(np.full_like(x, along), abs=1e-3)
    assert y == pytest.approx(np.full_like(y, -down), abs=1e-3)


def test_a_weighted_sum_takes_bytes_and_changes_no_term():
    levels, plane = np.full((5, 6), 200, np.uint8), np.ones((5, 6), np.float32)
    assert (weighted((2, levels), (-1, plane), (0.5, plane), plus=3) == 402.5).all()
    assert (plane == 1).all()


def test_white_noise_is_standard():
    noise = white_noise(np.random.default_rng(0), (256, 256))
    assert (noise.mean(), noise.std()) == pytest.approx((0, 1), abs=0.015)
