import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from headsmith.portrait.camera import DEPTH_METRES, PIVOT_METRES, Camera, pixel_places
from headsmith.portrait.crop import Crop
from headsmith.portrait.sampler import Guide, by_importance, compositing_weights
from headsmith.portrait.volume import normals_at
from tests.portrait.sphere import CPU, RADIUS, ball, ball_mesh, traced

cameras = st.builds(Camera, st.floats(-3, 3), st.floats(-0.5, 0.5), st.floats(0.6, 2))
seeds = st.integers(0, 1000)


@given(cameras, st.floats(-0.13, 0.13))
def test_a_point_on_a_ray_projects_to_its_pixel_and_depth(camera, depth):
    places = pixel_places(4)
    origins, steps = camera.rays(places)
    assert camera.project(origins + depth * steps) == pytest.approx(np.c_[places, np.full(16, depth)], abs=1e-5)


def test_the_camera_goes_to_the_characters_left_and_up():
    assert (Camera(yaw=0.5, pitch=0.2).axes[2] > 0).all()


@given(seeds)
def test_weights_are_what_beers_law_takes_from_a_ray(seed):
    densities = torch.tensor(np.random.default_rng(seed).uniform(0, 30, (3, 11)))
    weights = compositing_weights(densities, torch.linspace(0, 0.1, 11).expand(3, -1))
    assert weights.min() >= 0
    assert weights.sum(1) == pytest.approx(1 - torch.exp(-0.01 * densities.sum(1)), abs=1e-5)


@given(st.integers(1, 8))
def test_samples_gather_about_the_heavy_one(heavy):
    depths = by_importance(torch.arange(10.0)[None], torch.eye(10)[heavy][None], 8)
    assert (depths.diff() > 0).all()
    assert heavy - 1 < depths.min() < depths.median() < heavy < depths.max() < heavy + 1


def test_the_margin_shrinks_from_the_whole_ray_to_a_band_about_the_mesh():
    depths, mask = torch.linspace(-0.1, 0.1, 6).expand(2, -1), torch.tensor([True, False])
    start, middle, end = (Guide(torch.tensor([0.02, 0.02]), mask, shrunk) for shrunk in (0, 0.5, 1))
    assert (start.margin_metres, end.margin_metres) == pytest.approx((DEPTH_METRES, 0.005 * DEPTH_METRES))
    assert torch.equal(start.pull(depths), depths)
    assert end.pull(depths)[0] == pytest.approx(0.02 + torch.linspace(-0.5, 0.5, 6) * end.margin_metres, abs=1e-6)
    assert middle.pull(depths) == pytest.approx((depths + end.pull(depths)) / 2, abs=1e-6)
    assert torch.equal(end.pull(depths)[1], depths[1])


@pytest.mark.parametrize("camera", [Camera(), Camera(1.0, 0.3, 0.7)])
def test_a_sphere_is_rendered_with_its_outline_depth_and_normals(camera):
    trace, view = traced(ball(), camera), ball_mesh().view(camera, 32)
    solid = trace.coverage > 0.5
    assert len(set(trace.rays[solid].tolist()) ^ set(view.pixels.tolist())) <= 0.06 * len(view.pixels)
    offsets = trace.surface[solid] - torch.tensor(PIVOT_METRES)
    assert (offsets.norm(dim=1) - RADIUS).abs().mean() < 0.0004
    assert normals_at(ball(), trace.surface[solid]) == pytest.approx(offsets / RADIUS, abs=0.03)
    assert trace.gathered(trace.features)[solid] == pytest.approx(offsets / RADIUS, abs=0.03)


def test_the_guide_finds_a_shell_that_is_too_thin_for_the_other_samples():
    def shell(points):
        distances, features = ball()(points)
        return torch.where((distances > -0.002) & (distances < 0), -0.01, 0.05), features

    guide = ball_mesh().guide(Camera(), 32, CPU)
    guided, plain = traced(shell, guide=guide), traced(shell)
    inside = guide.mask[guided.rays]
    assert guided.coverage[inside].min() > 0.8
    assert (guided.depth - guide.depths[guided.rays])[inside].abs().median() < 0.001
    assert (plain.coverage[guide.mask[plain.rays]] > 0.8).sum() < inside.sum()


@given(seeds, st.complex_numbers(max_magnitude=0.3), st.complex_numbers(max_magnitude=1))
def test_a_crop_shows_a_point_where_its_coordinates_say(seed, shift, turn):
    crop = Crop(100 + 100j, 30).moved(shift, turn)
    inside = np.c_[np.random.default_rng(seed).uniform(-0.5, 0.5, (1, 2)), 0]
    place = crop.to_picture(inside)
    assert crop.from_picture(place) == pytest.approx(inside, abs=1e-4)
    ramps = np.dstack(np.meshgrid(np.arange(200.0), np.arange(200.0))).astype(np.float32) + 0.5
    column, row = ((inside[0, :2] + 1) * 256).astype(int)
    assert crop.cut(ramps, 512)[row, column] == pytest.approx(place[0, :2], abs=0.3)
