import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headsmith.rendermap.detail.canvas import Canvas, knots

PLACES = st.tuples(st.floats(0.35, 0.65), st.floats(0.35, 0.65))
SIZES = st.sampled_from([128, 256, 512])


@given(PLACES, st.floats(0.0002, 0.03), SIZES)
def test_a_dab_keeps_its_place_mass_and_width(center, sigma, size):
    canvas = Canvas(size)
    canvas.dab(knots(np.array([center]), sigma, 2.0))
    moments = cv2.moments(canvas.finish() * 1e6)
    assert moments["m00"] / 1e6 == pytest.approx(4 * np.pi * (sigma * size) ** 2, rel=1e-3)
    assert np.divide((moments["m10"], moments["m01"]), moments["m00"]) + 0.5 == pytest.approx(
        np.multiply(center, size), abs=0.01
    )
    assert (moments["mu20"] / moments["m00"]) ** 0.5 == pytest.approx(sigma * size, rel=0.2, abs=0.5)


@given(st.floats(0, np.pi), st.floats(0.004, 0.015))
def test_a_stroke_is_an_even_ridge_of_the_given_section(angle, sigma):
    points = 0.5 + np.linspace(-0.4, 0.4, 5)[:, None] * (np.cos(angle), np.sin(angle))
    canvas = Canvas(512)
    canvas.stroke(knots(points, sigma, 1.0))
    across = np.arange(-50, 51)[:, None] * (-np.sin(angle), np.cos(angle))
    places = np.linspace(points[1], points[3], 50)[:, None] * 512 - 0.5 + across
    sections = cv2.remap(canvas.finish(), places.astype(np.float32), None, cv2.INTER_LINEAR)
    assert sections.sum(axis=1) == pytest.approx((2 * np.pi) ** 0.5 * sigma * 512, rel=0.12)
    assert abs(sections.argmax(axis=1) - 50).max() <= 1 + 0.3 * sigma * 512


def test_a_small_canvas_is_a_mip_of_a_large_one():
    rng = np.random.default_rng(0)
    points = rng.uniform(0.2, 0.8, (40, 1, 2)) + rng.normal(0, 0.03, (40, 4, 2))
    strokes, pictures = knots(points, rng.uniform(0.0005, 0.01, (40, 1)), 1.0), []
    for size in (128, 1024):
        canvas = Canvas(size)
        canvas.stroke(strokes)
        pictures.append(cv2.resize(canvas.finish(), (128, 128), interpolation=cv2.INTER_AREA))
    assert pictures[0].sum() == pytest.approx(pictures[1].sum(), rel=1e-3)
    assert np.corrcoef(pictures[0].ravel(), pictures[1].ravel())[0, 1] > 0.97


def test_strokes_drawn_together_are_not_joined():
    strokes = knots(np.array([[(0.2, 0.2), (0.8, 0.2)], [(0.2, 0.8), (0.8, 0.8)]]), 0.004, 1.0)
    canvas = Canvas(128)
    canvas.stroke(strokes)
    picture = canvas.finish()
    assert picture[:32].sum() == pytest.approx(picture[96:].sum()) and picture.sum() > 0
    assert not picture[32:96].any()


def test_what_lies_outside_or_at_nan_is_left_out():
    canvas = Canvas(64)
    canvas.dab(knots(np.array([(-0.2, 0.5), (0.5, 1.0), (3, 3)]), 0.05, 1.0))
    canvas.stroke(knots(np.array([(0.2, 0.2), (np.nan, np.nan), (0.8, 0.8)]), 0.01, 1.0))
    assert not canvas.finish().any()
