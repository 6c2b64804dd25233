"""Each loss and metric against a case whose answer is known."""

import math

import numpy as np
import pytest
import torch

from headsmith.portrait.camera import PIVOT_METRES, Camera
from headsmith.training.portrait import losses
from headsmith.training.portrait.metrics import chamfer_millimetres, disentanglement, frechet_distance
from headsmith.training.portrait.muon import Muon
from tests.portrait.sphere import CPU, RADIUS, ball, ball_mesh, traced


@pytest.fixture(scope="module")
def guide():
    return ball_mesh().guide(Camera(), 32, CPU)


def test_an_undecided_discriminator_costs_log_two():
    assert losses.adversarial(torch.zeros(3)) == pytest.approx(math.log(2))
    assert losses.adversarial(torch.tensor([20.0])) < 1e-6 < 19 < losses.adversarial(torch.tensor([-20.0]))


def test_the_gradient_penalty_of_a_linear_discriminator_is_half_its_squared_weights():
    pictures = torch.rand(2, 3, 4, 4, requires_grad=True)
    assert losses.gradient_penalty((0.5 * pictures).sum((1, 2, 3)), pictures).item() == pytest.approx(48 * 0.25 / 2)


def test_each_block_counts_alike_in_parameter_reconstruction():
    given = [torch.zeros(1, 40), torch.zeros(1, 2)]
    assert losses.parameter_reconstruction(given, given) == 0
    assert losses.parameter_reconstruction([given[0] + 1, given[1] - 3], given) == pytest.approx(2)


@pytest.mark.parametrize("excess", [0.01, -0.01])
def test_the_density_regulariser_grows_as_the_slides_say_with_distance_from_the_mesh(guide, excess):
    trace = traced(ball(RADIUS + excess), guide=guide)
    other = ball_mesh(RADIUS + excess).guide(Camera(), 32, CPU)
    gaps = (other.depths - guide.depths)[guide.mask].abs() - guide.margin_metres / 2
    wanted = torch.expm1(losses.DENSITY_GROWTH * gaps).mean().item()
    assert losses.density_regulariser(trace, guide) == pytest.approx(wanted, rel=0.1)
    assert losses.density_regulariser(traced(ball(), guide=guide), guide) < 0.05 * wanted


def test_the_density_regulariser_pulls_a_sphere_on_to_the_mesh(guide):
    radius = torch.tensor(RADIUS + 0.002, requires_grad=True)
    losses.density_regulariser(traced(ball(radius), guide=guide), guide).backward()
    assert radius.grad > 0


def test_normal_smoothness_is_the_squared_angle_of_one_step_round_a_sphere():
    pole, sideways = torch.tensor(np.add(PIVOT_METRES, [[0, 0, RADIUS]])).float(), torch.tensor([[3.0, 0, 0]])
    wanted = (losses.SMOOTHING_METRES / RADIUS) ** 2
    assert losses.normal_smoothness(ball(), pole, sideways) == pytest.approx(wanted, rel=0.05)
    assert losses.normal_smoothness(lambda points: (points[..., 2], points), pole, sideways) < 1e-9


def test_landmarks_are_lifted_on_to_the_sphere_and_the_outline_counts_once():
    mesh, camera = ball_mesh(), Camera(yaw=0.3)
    points = torch.tensor(mesh.positions[mesh.triangles[mesh.face][250::500, 0]])
    places = torch.tensor(camera.project(points.numpy())[:, :2])
    lifted = losses.lifted(places, mesh.guide(camera, 128, CPU).depths.view(1, 1, 128, 128), camera)
    assert lifted == pytest.approx(points, abs=5e-4)
    inner = torch.arange(len(points)) > 0
    astray = points + torch.tensor([0, 0, 0.004])
    astray[0] += 1
    assert losses.landmarks_3d(places + 0.001, places, astray, points, inner) == pytest.approx(0.006, rel=1e-3)


def test_warping_costs_nothing_only_when_the_field_moves_as_the_mesh_does(guide):
    shift, trace = (0.0, -0.01, 0.005), traced(ball(), guide=guide)

    def cost(other):
        moved = losses.warped(other, trace, torch.tensor(shift).expand(len(trace.rays), -1))
        pictures = tuple(
            each.gathered(each.features).T[None, :, :256].unflatten(2, (16, 16)) for each in (trace, moved)
        )
        return losses.volume_warping(trace, moved, pictures, guide.mask[trace.rays])

    assert cost(ball(shift=shift)) < 1e-4
    assert cost(ball()) > 0.2


def test_the_chamfer_distance_of_concentric_spheres_is_the_gap_between_them():
    assert chamfer_millimetres(ball(RADIUS + 0.003), ball_mesh()) == pytest.approx(3, abs=0.05)


def test_the_chamfer_distance_counts_a_surface_that_is_hidden_behind_the_face():
    def hollow(points):
        distances, features = ball()(points)
        return torch.maximum(distances, -0.02 - distances), features

    assert chamfer_millimetres(ball(), ball_mesh()) < 0.1 < 5 < chamfer_millimetres(hollow, ball_mesh())


def test_the_frechet_distance_has_the_closed_form_of_scaled_and_shifted_gaussians():
    features = np.random.default_rng(0).standard_normal((50, 4))
    features -= features.mean(0)
    assert frechet_distance(features, features) == pytest.approx(0, abs=1e-9)
    assert frechet_distance(features, 3 * features + 2) == pytest.approx(16 + 4 * features.var(0, ddof=1).sum())


def test_disentanglement_is_the_product_of_the_ratios():
    assert disentanglement(np.array([[1, 0.5, 0.25], [1, 1, 1], [0.1, 0.1, 1]])) == pytest.approx([8, 1, 100])


def test_muon_steps_alike_along_strong_and_weak_directions():
    weights = torch.zeros(2, 3, requires_grad=True)
    optimizer = Muon([weights])
    optimizer.param_groups[0]["lr"], weights.grad = 1.0, torch.tensor([[10.0, 0, 0], [0, 0.5, 0]])
    optimizer.step()
    assert weights.detach() == pytest.approx(-torch.eye(2, 3), abs=0.35)
