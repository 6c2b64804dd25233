"""EG3D's backbone: a StyleGAN2 network from a style vector w to three feature planes."""

import math

import torch
from jaxtyping import Float32
from torch import Tensor, nn
from torch.nn import functional

FIRST_CELLS = 4
LEAK = 0.2
WIDEST = 512


class _Modulated(nn.Module):
    """A convolution whose inputs are scaled by the style, and whose outputs are brought back to unit variance."""

    def __init__(self, style: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.scales = nn.Linear(style, inputs)
        self.weight = nn.Parameter(0.1 * torch.randn(outputs, inputs, 3, 3))
        self.bias = nn.Parameter(torch.zeros(outputs, 1, 1))

    def forward(self, features: Tensor, style: Tensor) -> Tensor:
        scales = 1 + self.scales(style)
        norms = (scales.square() @ self.weight.square().sum((2, 3)).T + 1e-8).rsqrt()
        features = functional.conv2d(features * scales[..., None, None], self.weight, padding=1)
        return functional.leaky_relu(features * norms[..., None, None] + self.bias, LEAK) * math.sqrt(2)


class Synthesis(nn.Module):
    def __init__(self, style: int, cells: int, channels: int, last_width: int) -> None:
        super().__init__()
        doublings = int(math.log2(cells // FIRST_CELLS))
        widths = [min(WIDEST, round(last_width * 1.5**left)) for left in range(doublings, -1, -1)]
        self.constant = nn.Parameter(torch.randn(1, widths[0], FIRST_CELLS, FIRST_CELLS))
        self.layers = nn.ModuleList(_Modulated(style, *widths[at : at + 2]) for at in range(doublings))
        self.skips = nn.ModuleList(nn.Conv2d(width, 3 * channels, 1) for width in widths[1:])

    def forward(self, style: Float32[Tensor, "B W"]) -> Float32[Tensor, "B 3 C cells cells"]:
        features, planes = torch.as_tensor(self.constant), style.new_zeros(1, 1, FIRST_CELLS, FIRST_CELLS)
        for layer, skip in zip(self.layers, self.skips, strict=True):
            features = layer(enlarged(features), style)
            planes = enlarged(planes) + skip(features)
        return torch.unflatten(planes, 1, (3, -1)) / len(self.skips)


def enlarged(features: Tensor, times: int = 2) -> Tensor:
    return functional.interpolate(features, scale_factor=times, mode="bilinear")
