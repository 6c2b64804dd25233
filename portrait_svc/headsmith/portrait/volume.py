"""The volume renderer. A field gives a signed distance, whose sigmoid is its occupancy and so its density."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
from jaxtyping import Float32, Int64
from torch import Tensor
from torch.nn import functional

from headsmith.portrait.camera import DEPTH_METRES, PIVOT_METRES
from headsmith.portrait.sampler import Guide, by_importance, compositing_weights

SOFTNESS_METRES = 0.0003
NORMAL_REACH_METRES = 0.0009
TETRAHEDRON = ((1.0, 1.0, 1.0), (1.0, -1.0, -1.0), (-1.0, 1.0, -1.0), (-1.0, -1.0, 1.0))
PROPOSAL_HALF_METRES = 0.16
PROPOSAL_SOFTNESS = 0.15
"""As a share of the gap between samples, so that they notice an ear that lies between them."""
LEAST_PROPOSAL_WEIGHT = 0.1
RAYS_AT_ONCE = 2**14
POINTS_AT_ONCE = 2**13
"""So that the decoder's activations stay in the cache."""

Solid = Callable[[Float32[Tensor, "B P 3"]], tuple[Float32[Tensor, "B P"], Float32[Tensor, "B P F"]]]


@dataclass(frozen=True)
class Sampling:
    proposal_cells: int
    """The uniform samples only propose, so they read a grid of this many distances a side."""
    volume: int
    """N_vol."""
    surface: int
    """N_surf."""


@dataclass(frozen=True, eq=False)
class Trace:
    """The rays that come near the surface, and their sorted samples."""

    rays: Int64[Tensor, " R"]
    origins: Float32[Tensor, "R 3"]
    steps: Float32[Tensor, "R 3"]
    depths: Float32[Tensor, "R S"]
    distances: Float32[Tensor, "R S"]
    features: Float32[Tensor, "R S F"]

    @cached_property
    def weights(self) -> Float32[Tensor, "R S"]:
        return compositing_weights(density(self.distances), self.depths)

    @cached_property
    def coverage(self) -> Float32[Tensor, " R"]:
        return self.weights.sum(1)

    def gathered(self, values: Float32[Tensor, "R S C"]) -> Float32[Tensor, "R C"]:
        """The mean of what each ray meets, however little that is."""
        weights = self.weights + 1e-7
        return (weights[:, None] @ values)[:, 0] / weights.sum(1, keepdim=True)

    @cached_property
    def depth(self) -> Float32[Tensor, " R"]:
        return self.gathered(self.depths[..., None])[:, 0]

    @property
    def surface(self) -> Float32[Tensor, "R 3"]:
        return self.origins + self.depth[:, None] * self.steps


def occupancy(distances: Tensor, softness_metres: float = SOFTNESS_METRES) -> Tensor:
    return (-distances / softness_metres).sigmoid()


def density(distances: Tensor, softness_metres: float = SOFTNESS_METRES) -> Tensor:
    """sigma. A ray that meets the surface head-on is half spent where the distance is 0."""
    return occupancy(distances, softness_metres) / softness_metres


def query(solid: Solid, points: Float32[Tensor, "*P 3"]) -> tuple[Float32[Tensor, "*P"], Float32[Tensor, "*P F"]]:
    """One person's field at any array of points."""
    answers = [solid(part[None]) for part in points.reshape(-1, 3).split(POINTS_AT_ONCE)]
    distances, features = (
        torch.cat(column, 1)[0].unflatten(0, points.shape[:-1]) for column in zip(*answers, strict=True)
    )
    return distances, features


def normal_probes(points: Float32[Tensor, "*P 3"]) -> Float32[Tensor, "*P 4 3"]:
    return points[..., None, :] + NORMAL_REACH_METRES * points.new_tensor(TETRAHEDRON)


def slopes(distances: Float32[Tensor, "*P 4"]) -> Float32[Tensor, "*P 3"]:
    """The gradient, from the distances at `normal_probes`. Differences need no second derivative to be trained."""
    return distances @ distances.new_tensor(TETRAHEDRON) / (4 * NORMAL_REACH_METRES)


def normals_at(solid: Solid, points: Float32[Tensor, "P 3"]) -> Float32[Tensor, "P 3"]:
    """Minus the normalised gradient of density."""
    return functional.normalize(slopes(query(solid, normal_probes(points))[0]), dim=1, eps=1e-3)


def distance_grid(solid: Solid, cells: int, device: torch.device) -> Float32[Tensor, "cells cells cells"]:
    """By x, y and z, from corner to corner of a cube about the pivot."""
    line = torch.linspace(-PROPOSAL_HALF_METRES, PROPOSAL_HALF_METRES, cells, device=device)
    with torch.no_grad():
        return query(solid, torch.cartesian_prod(line, line, line) + line.new_tensor(PIVOT_METRES))[0].view(
            cells, cells, cells
        )


def trace(
    solid: Solid,
    grid: Float32[Tensor, "cells cells cells"],
    origins: Float32[Tensor, "all 3"],
    steps: Float32[Tensor, "all 3"],
    sampling: Sampling,
    guide: Guide | None = None,
) -> Trace:
    """Uniform samples propose the N_vol, whose weights propose the N_surf, which a guide pulls to the mesh."""
    bundles = torch.arange(len(steps), device=grid.device).split(RAYS_AT_ONCE)
    traced = (_trace_bundle(solid, grid, rays, origins[rays], steps[rays], sampling, guide) for rays in bundles)
    return Trace(*(torch.cat(column) for column in zip(*(vars(each).values() for each in traced), strict=True)))


def _trace_bundle(
    solid: Solid,
    grid: Float32[Tensor, "cells cells cells"],
    rays: Int64[Tensor, " R"],
    origins: Float32[Tensor, "R 3"],
    steps: Float32[Tensor, "R 3"],
    sampling: Sampling,
    guide: Guide | None,
) -> Trace:
    uniform = torch.linspace(-DEPTH_METRES / 2, DEPTH_METRES / 2, len(grid), device=grid.device).expand(len(steps), -1)
    places = (along(origins, steps, uniform) - grid.new_tensor(PIVOT_METRES)) / PROPOSAL_HALF_METRES
    rough = functional.grid_sample(
        grid.permute(2, 1, 0)[None, None], places[None, None], padding_mode="border", align_corners=True
    )
    weights = compositing_weights(density(rough[0, 0, 0], PROPOSAL_SOFTNESS * DEPTH_METRES / len(grid)), uniform)
    near = weights.sum(1) > LEAST_PROPOSAL_WEIGHT
    near = near if guide is None else near | guide.mask[rays]
    if not near.any():
        near[0] = True  # A field cannot be asked about no points at all.
    rays, origins, steps = rays[near], origins[near], steps[near]

    depths = by_importance(uniform[near], weights[near], sampling.volume)
    depths = _widened(depths, DEPTH_METRES / len(grid))
    distances, features = query(solid, along(origins, steps, depths))
    closer = by_importance(depths, compositing_weights(density(distances.detach()), depths), sampling.surface)
    closer = closer if guide is None else guide.of_rays(rays).pull(closer)
    more_distances, more_features = query(solid, along(origins, steps, closer))

    depths, order = torch.cat([depths, closer], 1).sort(dim=1)
    distances = torch.cat([distances, more_distances], 1).gather(1, order)
    features = torch.cat([features, more_features], 1).take_along_dim(order[..., None], 1)
    return Trace(rays, origins, steps, depths, distances, features)


def along(origins: Float32[Tensor, "R 3"], steps: Float32[Tensor, "R 3"], depths: Float32[Tensor, "R S"]) -> Tensor:
    return origins[:, None] + depths[..., None] * steps[:, None]


def _widened(depths: Float32[Tensor, "R S"], gap_metres: float) -> Float32[Tensor, "R S"]:
    """The grid is too coarse to be trusted, so samples reach a gap further each way, and further still behind."""
    reach = torch.linspace(-1, 1, depths.shape[1], device=depths.device)
    return depths + gap_metres * (reach + 2 * reach.clamp_min(0) ** 6)
