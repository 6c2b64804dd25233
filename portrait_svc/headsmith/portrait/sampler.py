"""Where rays are sampled: by importance, and with the mesh-guided sampler (MgS) in a shrinking band about the mesh."""

from dataclasses import dataclass

import torch
from jaxtyping import Bool, Float32
from torch import Tensor
from torch.nn import functional

from headsmith.portrait.camera import DEPTH_METRES

LAST_MARGIN = 0.005
"""As a share of the sampled depth."""
OVERSHOOT = 0.25
"""The surface most likely lies before a heavy sample. The gap after it gets this much as well."""


@dataclass(frozen=True, eq=False)
class Guide:
    """The conditioning mesh, for each ray."""

    depths: Float32[Tensor, " R"]
    """t_m."""
    mask: Bool[Tensor, " R"]
    """M."""
    shrunk: float = 1.0
    """s, which rises from 0 to 1 early in training."""

    @property
    def margin_metres(self) -> float:
        """delta."""
        return DEPTH_METRES * (1 - (1 - LAST_MARGIN) * self.shrunk)

    def of_rays(self, rays: Tensor) -> "Guide":
        return Guide(self.depths[rays], self.mask[rays], self.shrunk)

    def pull(self, depths: Float32[Tensor, "R S"]) -> Float32[Tensor, "R S"]:
        """Move sorted samples toward an even band about the mesh. They are composited where they are queried."""
        band = torch.linspace(-0.5, 0.5, depths.shape[1], device=depths.device) * LAST_MARGIN * DEPTH_METRES
        return torch.where(self.mask[:, None], depths.lerp(self.depths[:, None] + band, self.shrunk), depths)


def compositing_weights(densities: Float32[Tensor, "R S"], depths: Float32[Tensor, "R S"]) -> Float32[Tensor, "R S"]:
    """w_i, for sorted samples. What they leave of 1 belongs to the backdrop."""
    gaps = depths.diff(dim=1)
    thickness = densities * torch.cat([gaps, gaps[:, -1:]], 1)
    return -torch.expm1(-thickness) * functional.pad(-thickness[:, :-1].cumsum(1), (1, 0)).exp()


def by_importance(
    depths: Float32[Tensor, "R S"], weights: Float32[Tensor, "R S"], count: int
) -> Float32[Tensor, "R count"]:
    """Sorted samples at even quantiles of the weights."""
    cumulative = functional.pad((weights[:, 1:] + OVERSHOOT * weights[:, :-1] + 1e-6).cumsum(1), (1, 0))
    wanted = (torch.arange(count, device=depths.device) + 0.5) / count * cumulative[:, -1:]
    after = torch.searchsorted(cumulative, wanted).clamp(1, depths.shape[1] - 1)
    low, high = cumulative.gather(1, after - 1), cumulative.gather(1, after)
    return depths.gather(1, after - 1).lerp(depths.gather(1, after), (wanted - low) / (high - low).clamp_min(1e-9))
