"""The morphable model as the networks know it: landmarks that are linear in whitened identity and in expression.

Identity here is tau of the pack's cohort and identity weights together, so it has unit variance over all people.
"""

from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Float, Float32
from torch import Tensor, nn

from headsmith.geometry.shape_names import ARKIT_NAMES

LANDMARKS = 176
IDENTITY_MODES = 48
EXPRESSIONS = len(ARKIT_NAMES)
USUAL_DISTANCE_METRES = 1.1
"""One picture hardly tells how far away its camera stood."""
EXPRESSION_DEVIATION = 0.15
PICTURE_ERROR_GAIN = 2.0
"""Neighbouring landmarks err together, so each says less than its own error suggests."""
DEPTH_ERROR_METRES = 0.012
SOLVE_ROUNDS = 2


@dataclass(frozen=True, eq=False)
class Solution:
    identity: Float32[Tensor, "B I"]
    expression: Float32[Tensor, "B E"]
    rotation: Float32[Tensor, "B 3 3"]
    """From the head's frame to the picture's right, down and away."""


class FaceSpace(nn.Module):
    vertices: Tensor
    """The figure's vertex for each landmark."""
    on_face: Tensor
    """The inner landmarks, which the slides number from 18."""
    mean: Tensor
    identity_modes: Tensor
    expression_modes: Tensor
    to_identity: Tensor
    to_shape_weights: Tensor
    """From identity, followed by a 1, to the shape model's cohort and identity weights."""

    def __init__(self, shape_weights: int) -> None:
        super().__init__()
        self.register_buffer("vertices", torch.zeros(LANDMARKS, dtype=torch.long))
        self.register_buffer("on_face", torch.zeros(LANDMARKS, dtype=torch.bool))
        self.register_buffer("mean", torch.zeros(LANDMARKS, 3))
        self.register_buffer("identity_modes", torch.zeros(IDENTITY_MODES, LANDMARKS, 3))
        self.register_buffer("expression_modes", torch.zeros(EXPRESSIONS, LANDMARKS, 3))
        self.register_buffer("to_identity", torch.zeros(3 * LANDMARKS, IDENTITY_MODES))
        self.register_buffer("to_shape_weights", torch.zeros(IDENTITY_MODES + 1, shape_weights))

    def marks(self, positions: Float[np.ndarray, "N 3"]) -> Float32[np.ndarray, "K 3"]:
        return np.asarray(positions[self.vertices.cpu().numpy()], np.float32)

    def identity_of(self, resting: Float[np.ndarray, "N 3"]) -> Float32[Tensor, " I"]:
        """tau, for a figure at rest. Feature sliders count as far as the modes can show them."""
        return (self.mean.new_tensor(self.marks(resting)) - self.mean).flatten() @ self.to_identity

    def landmarks(self, identity: Float32[Tensor, "B I"], expression: Float32[Tensor, "B E"]) -> Tensor:
        modes = torch.cat([self.identity_modes, self.expression_modes])
        return self.mean + torch.einsum("bm,mkc->bkc", torch.cat([identity, expression], 1), modes)

    def solve(self, points: Float32[Tensor, "B K 3"], errors: Float32[Tensor, "B K"]) -> Solution:
        """The most likely head behind landmarks, given in metres as right, down and away, with their likely errors.

        Gauss-Newton on pose, scale and coefficients together. Only the last round passes gradients.
        """
        points = torch.cat([points[..., :2] * (1 + points[..., 2:] / USUAL_DISTANCE_METRES), points[..., 2:]], 2)
        across = PICTURE_ERROR_GAIN * errors.detach()
        trust = 1 / torch.stack([across, across, across + DEPTH_ERROR_METRES], 2)
        modes = torch.cat([self.identity_modes, EXPRESSION_DEVIATION * self.expression_modes])
        prior = torch.diag(torch.cat([points.new_ones(len(modes)), points.new_full((7,), 1e-3)]))
        axes = torch.eye(3, device=points.device)[None, :, None]
        head = self.mean.expand_as(points)
        rotation, scale, shift = _similarity(head, points.detach())
        for _ in range(SOLVE_ROUNDS):
            turned = head.detach() @ rotation.mT
            target = (points - shift) / scale
            moves = [axes.expand(len(points), 3, LANDMARKS, 3), torch.cross(axes, turned[:, None], 3), turned[:, None]]
            columns = torch.cat([torch.einsum("mkc,brc->bmkr", modes, rotation), *moves], 1)
            weighted = (columns * trust[:, None]).flatten(2)
            wanted = ((target - self.mean @ rotation.mT) * trust).flatten(1)[..., None]
            found = torch.linalg.solve(weighted @ weighted.mT + prior, weighted @ wanted)[..., 0]
            head = self.mean + torch.einsum("bm,mkc->bkc", found[:, : len(modes)], modes)
            placed = self.mean @ rotation.mT + torch.einsum("bm,bmkc->bkc", found, columns)
            rotation, scale, shift = _similarity(head.detach(), (placed * scale + shift).detach())
        identity, expression = found[:, :IDENTITY_MODES], EXPRESSION_DEVIATION * found[:, IDENTITY_MODES:-7]
        return Solution(identity, expression, rotation)


def _similarity(source: Float32[Tensor, "B K 3"], target: Float32[Tensor, "B K 3"]) -> tuple[Tensor, Tensor, Tensor]:
    """The rotation, scale and shift that best take `source` to `target` (Umeyama)."""
    start, end = source.mean(1, keepdim=True), target.mean(1, keepdim=True)
    left, spreads, right = torch.linalg.svd((target - end).mT @ (source - start))
    signs = torch.ones_like(spreads)
    signs[:, 2] = torch.linalg.det(left @ right).sign()
    rotation = left * signs[:, None] @ right
    scale = ((spreads * signs).sum(1) / (source - start).square().sum((1, 2))).clamp_min(1e-6)[:, None, None]
    return rotation, scale, end - scale * start @ rotation.mT
