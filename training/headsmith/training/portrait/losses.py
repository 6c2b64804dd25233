"""The losses on cGOF's slides. The slides write sums; these are means, in metres unless they say otherwise."""

import torch
from jaxtyping import Bool, Float32
from torch import Tensor
from torch.nn import functional

from headsmith.portrait.camera import DEPTH_METRES, Camera
from headsmith.portrait.sampler import Guide
from headsmith.portrait.volume import Solid, Trace, along, normals_at, occupancy, query

DENSITY_GROWTH = 4.8 / DEPTH_METRES
"""alpha, for each metre."""
SMOOTHING_METRES = 0.001


def adversarial(scores: Tensor) -> Tensor:
    """L_gan, non-saturating, for pictures that the discriminator should take for real."""
    return functional.softplus(-scores).mean()


def gradient_penalty(scores: Float32[Tensor, " B"], pictures: Float32[Tensor, "B C H W"]) -> Tensor:
    """R1: half the squared norm of the discriminator's gradient on real pictures."""
    (gradient,) = torch.autograd.grad(scores.sum(), pictures, create_graph=True)
    return gradient.square().flatten(1).sum(1).mean() / 2


def parameter_reconstruction(read: list[Tensor], given: list[Tensor]) -> Tensor:
    """L_recon = |tau(R(G(z))) - z|, with each block of z counting alike."""
    return torch.stack([functional.l1_loss(*pair) for pair in zip(read, given, strict=True)]).mean()


def density_regulariser(trace: Trace, guide: Guide) -> Tensor:
    """R_d, for each ray inside the mask.

    The slides weigh sigma_i. Our fields are solid behind their surface, so, like the authors' code, we weigh w_i.
    """
    guide = guide.of_rays(trace.rays)
    strays = ((trace.depths - guide.depths[:, None]).abs() - guide.margin_metres / 2).relu()
    return _mean((trace.weights * torch.expm1(DENSITY_GROWTH * strays)).sum(1), guide.mask)


def normal_smoothness(solid: Solid, points: Float32[Tensor, "P 3"], directions: Float32[Tensor, "P 3"]) -> Tensor:
    """R_smooth: how much the normal changes over a short step in a random direction."""
    beside = points + SMOOTHING_METRES * functional.normalize(directions, dim=1)
    return (normals_at(solid, points) - normals_at(solid, beside)).square().sum() / max(1, len(points))


def lifted(
    places: Float32[Tensor, "K 2"], depths: Float32[Tensor, "1 1 H W"], camera: Camera
) -> Float32[Tensor, "K 3"]:
    """The points in space at some places of a depth map. Only the depths pass gradients."""
    places = places.detach()
    depth = functional.grid_sample(depths, 2 * places[None, None] - 1, padding_mode="border", align_corners=False)
    origins, steps = (places.new_tensor(each) for each in camera.rays(places.cpu().numpy()))
    return origins + depth.view(-1, 1) * steps


def landmarks_3d(
    found: Float32[Tensor, "K 2"],
    wanted: Float32[Tensor, "K 2"],
    lifted_found: Float32[Tensor, "K 3"],
    wanted_points: Float32[Tensor, "K 3"],
    inner: Bool[Tensor, " K"],
) -> Tensor:
    """L_ldmk. The first term is in the picture's plane, as in the authors' code; the second leaves out the outline."""
    return (found - wanted).abs().sum(1).mean() + _mean((lifted_found - wanted_points).abs().sum(1), inner)


def warped(solid: Solid, trace: Trace, flow: Float32[Tensor, "R 3"]) -> Trace:
    """Another expression's field, at this trace's samples after each ray has followed the mesh's movement."""
    origins = trace.origins + flow
    return Trace(
        trace.rays, origins, trace.steps, trace.depths, *query(solid, along(origins, trace.steps, trace.depths))
    )


def volume_warping(first: Trace, second: Trace, pictures: tuple[Tensor, Tensor], mask: Bool[Tensor, " R"]) -> Tensor:
    """L_warp, with each beta 1. Density is compared as occupancy, which runs from 0 to 1 like the colours.

    Samples count on the first face's mask alone, and so never where only the second face is. Pictures count whole.
    """
    densities = (occupancy(first.distances) - occupancy(second.distances)).abs().mean(1)
    colors = (first.features - second.features)[..., :3].abs().mean((1, 2))
    return _mean(densities + colors, mask) + functional.avg_pool2d(pictures[0] - pictures[1], 3, 1).abs().mean()


def _mean(values: Float32[Tensor, " N"], chosen: Bool[Tensor, " N"]) -> Tensor:
    return (values * chosen).sum() / chosen.sum().clamp_min(1)
