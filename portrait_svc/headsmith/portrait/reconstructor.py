"""R: from a cropped picture to our coefficients, pose and colours.

The slides' R regresses coefficients with a ResNet-50. Ours finds dense landmarks, which takes far fewer pictures to
learn, and solves for the head behind them. A linear layer then weighs that solution against its direct guesses.
"""

from dataclasses import dataclass

import torch
from jaxtyping import Float32
from torch import Tensor, nn
from torch.nn import functional

from headsmith.portrait.crop import CROP_METRES
from headsmith.portrait.face_space import EXPRESSIONS, IDENTITY_MODES, LANDMARKS, FaceSpace
from headsmith.portrait.traits import FACE_COLORS

CROP_PIXELS = 128
READ_AMOUNTS = ("stubble", "scalp_hair", "balding", "greying", "brow_thickness", "brow_density", "brow_arch")
LEVEL_DEPTHS = (0, 1, 2, 1, 1)
OFFSET_GAIN = 0.05
"""A landmark's offset from the cells that vote for it is about this share of the crop."""
NUDGE_GAIN = 0.02
NEARNESS = 12.0
"""How strongly a landmark prefers the cells where it usually lies."""
FIRST_ERROR = 0.05
DARKEST_LEVEL = 0.08


@dataclass(frozen=True, eq=False)
class Sighting:
    """What the network itself gives."""

    points: Float32[Tensor, "B K 3"]
    """Right, down and away, in the crop's coordinates."""
    rough_points: Float32[Tensor, "B K 3"]
    errors: Float32[Tensor, "B K"]
    relief: Float32[Tensor, "B K"]
    """How far each landmark stands forward of the mean face's."""
    presence: Float32[Tensor, " B"]
    """The logit that the crop is about a face."""
    identity: Float32[Tensor, "B I"]
    expression: Float32[Tensor, "B E"]
    colors: Float32[Tensor, "B 4 3"]
    """`FACE_COLORS`, in sRGB from 0 to 1."""
    traits: Float32[Tensor, "B T"]
    """Age, gender and `READ_AMOUNTS`, each from 0 to 1."""
    ancestry: Float32[Tensor, "B A"]
    """Logits."""


@dataclass(frozen=True, eq=False)
class Reading:
    sighting: Sighting
    identity: Float32[Tensor, "B I"]
    expression: Float32[Tensor, "B E"]
    angles: Float32[Tensor, "B 3"]
    """The camera's yaw and pitch, and the head's roll in the crop."""
    evidence: Float32[Tensor, "B F"]
    """What the last layer weighs."""


def _layer(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 2 + stride, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Level(nn.Module):
    """Halves the resolution."""

    def __init__(self, inputs: int, outputs: int, depth: int) -> None:
        super().__init__()
        self.entry = _layer(inputs, outputs, 2)
        self.layers = nn.ModuleList(_layer(outputs, outputs) for _ in range(depth))

    def forward(self, features: Tensor) -> Tensor:
        features = self.entry(features)
        for layer in self.layers:
            features = features + layer(features)
        return torch.as_tensor(features)


class _EachLandmark(nn.Module):
    """A linear layer for each landmark."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(LANDMARKS, inputs, outputs))
        self.bias = nn.Parameter(torch.zeros(LANDMARKS, outputs))

    def forward(self, features: Float32[Tensor, "B K C"]) -> Float32[Tensor, "B K outputs"]:
        return torch.einsum("bkc,kco->bko", features, self.weight) / 4 + self.bias


class Reconstructor(nn.Module):
    def __init__(self, space: FaceSpace, ancestries: int, width: int) -> None:
        super().__init__()
        self.space = space
        widths = (4, width, 2 * width, 4 * width, 6 * width, 6 * width)
        self.levels = nn.ModuleList(_Level(widths[at], widths[at + 1], depth) for at, depth in enumerate(LEVEL_DEPTHS))
        self.summary = nn.Sequential(nn.Linear(16 * widths[5] + 6, 12 * width), nn.BatchNorm1d(12 * width), nn.SiLU())
        self.context = nn.Linear(12 * width, widths[4])
        self.rise = nn.Sequential(_layer(widths[4], widths[4]), nn.Conv2d(widths[4], widths[3], 1))
        self.cells = _layer(widths[3], widths[3])
        self.votes = nn.Linear(widths[3], LANDMARKS)
        self.offsets = _EachLandmark(widths[3], 3)
        self.narrow, self.close = nn.Conv2d(widths[3], widths[2], 1), _layer(widths[2], widths[2])
        self.nudges = _EachLandmark(widths[2] + 2 * widths[3], 5)
        self.depth_slopes = nn.Linear(12 * width, 4)
        self._sizes = [1, IDENTITY_MODES, EXPRESSIONS, 3 * len(FACE_COLORS), 2 + len(READ_AMOUNTS), ancestries]
        self.guesses = nn.Linear(12 * width + widths[3], sum(self._sizes))
        coefficients = IDENTITY_MODES + EXPRESSIONS
        self.weigh = nn.Linear(2 * coefficients + LANDMARKS + sum(self._sizes[-2:]), coefficients)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, crops: Float32[Tensor, "B 3 128 128"]) -> Sighting:
        """For sRGB from 0 to 1."""
        features, exposure = _evened(crops)
        pyramid = []
        for level in self.levels:
            pyramid.append(features := level(features))
        summary = self.summary(torch.cat([features.flatten(1), exposure], 1))
        coarse = pyramid[3] + _doubled(features) + self.context(summary)[..., None, None]
        fine = pyramid[2] + _doubled(self.rise(coarse))
        fine = fine + self.cells(fine)
        cells = fine.flatten(2).mT

        # Each landmark attends to a few cells, and reads its offset from their features.
        line = torch.linspace(-1, 1, fine.shape[2], device=crops.device)
        places = torch.cartesian_prod(line, line).flip(1)
        usual = self.space.mean - self.space.mean.mean(0)
        usual = usual * usual.new_tensor([1, -1, -1]) / (CROP_METRES / 2)
        shares = (self.votes(cells).mT - NEARNESS * torch.cdist(usual[:, :2], places).square()).softmax(2)
        seen = shares @ cells
        depths = usual[:, 2] + 0.1 * self.depth_slopes(summary) @ functional.pad(usual, (0, 1), value=1).T
        rough = torch.cat([shares @ places, depths[..., None]], 2) + OFFSET_GAIN * self.offsets(seen)

        # Then it looks closely at the place that it found.
        close = self.close(pyramid[1] + _doubled(self.narrow(fine)))
        where = rough[:, None, :, :2].detach()
        near = [functional.grid_sample(each, where, align_corners=False)[:, :, 0].mT for each in (close, fine)]
        nudges, errors, relief = self.nudges(torch.cat([*near, seen], 2)).split([3, 1, 1], 2)

        guesses = self.guesses(torch.cat([summary, seen.mean(1)], 1)).split(self._sizes, 1)
        presence, identity, expression, colors, traits, ancestry = guesses
        return Sighting(
            rough + NUDGE_GAIN * nudges, rough, FIRST_ERROR * errors[..., 0].exp(), relief[..., 0], presence[:, 0],
            identity, expression / 4, colors.sigmoid().unflatten(1, (-1, 3)), traits.sigmoid(), ancestry,
        )  # fmt: skip

    def read(self, crops: Float32[Tensor, "B 3 128 128"]) -> Reading:
        sighting = self.forward(crops)
        solved = self.space.solve(sighting.points * CROP_METRES / 2, sighting.errors * CROP_METRES / 2)
        guesses = [sighting.identity, sighting.expression, sighting.relief, sighting.traits]
        evidence = torch.cat([solved.identity, solved.expression, *guesses, sighting.ancestry.softmax(1)], 1)
        identity, expression = self.weigh(evidence).split([IDENTITY_MODES, EXPRESSIONS], 1)
        right, down, away = solved.rotation.unbind(1)
        angles = [torch.atan2(-away[:, 0], -away[:, 2]), torch.asin(-away[:, 1]), torch.atan2(right[:, 1], -down[:, 1])]
        return Reading(sighting, identity, expression, torch.stack(angles, 1), evidence)


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2)


def _evened(crops: Float32[Tensor, "B 3 H W"]) -> tuple[Float32[Tensor, "B 4 H W"], Float32[Tensor, "B 6"]]:
    """Logarithms about the face's mean, so that dark skin has as much contrast as light, and the fine detail."""
    levels = (crops + DARKEST_LEVEL).log()
    quarter = crops.shape[2] // 4
    middle = levels[..., quarter:-quarter, quarter:-quarter]
    means, grey = middle.mean((2, 3)), levels.mean(1, keepdim=True)
    detail = grey - functional.interpolate(functional.avg_pool2d(grey, 4), scale_factor=4, mode="bilinear")
    evened = torch.cat([2 * (levels - means[..., None, None]), (8 * detail).tanh()], 1)
    exposure = torch.cat([2 * means + 2, 10 * (means - means.mean(1, keepdim=True))], 1)
    return evened.contiguous(memory_format=torch.channels_last), exposure
