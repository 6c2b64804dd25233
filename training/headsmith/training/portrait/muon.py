"""Muon (Jordan et al., 2024): momentum whose update is made orthogonal, for the weights of hidden layers.

Torch's own takes no convolutions, and works in bfloat16, which most CPUs only emulate.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
ROUNDS = 4
DECAY = 0.03


class Muon(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor]) -> None:
        super().__init__(parameters, {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weights in group["params"]:
                velocity = self.state[weights].setdefault("velocity", torch.zeros_like(weights))
                velocity.lerp_(weights.grad, 1 - MOMENTUM)
                update = _orthogonal(weights.grad.lerp(velocity, MOMENTUM).flatten(1))
                weights.mul_(1 - DECAY * group["lr"]).sub_(update.reshape(weights.shape), alpha=group["lr"])


def _orthogonal(matrix: Tensor) -> Tensor:
    """Nearly the same directions with every singular value near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-9)
    # The iteration multiplies from the left, so it can be run on the small square alone.
    square, product = matrix @ matrix.T, torch.eye(len(matrix), device=matrix.device)
    first, second, third = NEWTON_SCHULZ
    for _ in range(ROUNDS):
        factor = torch.addmm(square, square, square, beta=second, alpha=third)
        factor.diagonal().add_(first)
        square, product = factor @ square @ factor, factor @ product
    return product @ matrix
