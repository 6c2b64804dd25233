"""G_R and G_CT (MUNCH 4.2, 4.3).

The paper's are image-to-image networks too large for a CPU. Every map here shares one atlas, so each network owns
learned feature planes in that atlas and works texel by texel. It trains on any texels, and runs on all of them.
"""

import numpy as np
import torch
from jaxtyping import Float32, Int64, UInt8
from torch import Tensor, nn
from torch.nn import functional

from headsmith.color.curves import TOE_LEVELS
from headsmith.color.grid import GRID
from headsmith.core.palette import SKIN_SWATCHES, natural_skin
from headsmith.training.skin.complexion import CHANNELS, MID_LEVEL, log_albedo
from headsmith.training.skin.presets import Preset

GIVEN, TONE, AGE, GENDER, FIRST_SHARE = range(5)
"""The columns of G_R's `cohort`. Each ancestry has a share."""
SHAPE_MAP_SIZE = 128
SHAPE_CELLS = 16
SHAPE_COMPONENTS = 128
SHAPE_CODES = 4
HIDDEN_SCALE = 0.01
VARIATION_GAIN = 5.0
"""Brings a skin's variation about its median, in the logarithm, to about unit size."""
SHIFT_SCALE = 0.1


def _perceptron(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, outputs)
    )


def _zeroed(layer: nn.Module) -> nn.Module:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class Planes(nn.Module):
    """Features for each texel of a square map."""

    def __init__(self, size: int, count: int) -> None:
        super().__init__()
        self.size = size
        self.features = nn.Parameter(torch.randn(size * size, count))

    def forward(self, matrices: Float32[Tensor, "P C F"], texels: Int64[Tensor, " T"] | None, size: int) -> Tensor:
        """Matrices times the features at some texels of a map of `size`, or at all of them."""
        if texels is not None:
            return matrices @ self._sample(texels, size).T
        maps = self.project(matrices).unflatten(2, (self.size, self.size))
        if size != self.size:
            maps = functional.interpolate(maps, scale_factor=size / self.size, mode="bilinear")
        return torch.flatten(maps, 2)

    def project(self, matrices: Float32[Tensor, "P C F"]) -> Float32[Tensor, "P C N"]:
        return matrices @ self.features.T

    def _sample(self, texels: Int64[Tensor, " T"], size: int) -> Float32[Tensor, "T F"]:
        if size == self.size:
            return self.features.index_select(0, texels)
        at = ((torch.stack([texels // size, texels % size]) + 0.5) * self.size / size - 0.5).clamp(0, self.size - 1)
        first = at.long().clamp(max=self.size - 2)
        down, across = at - first
        corners = (first[0] * self.size + first[1])[:, None] + texels.new_tensor([0, 1, self.size, self.size + 1])
        shares = torch.stack([(1 - down) * (1 - across), (1 - down) * across, down * (1 - across), down * across], 1)
        around: Tensor = self.features.index_select(0, corners.flatten()).unflatten(0, (-1, 4))
        return (around * shares[..., None]).sum(1)


class RenderMapGenerator(nn.Module):
    """G_R. The shape map, style and cohort give a person's own matrices, which mix the planes into seven channels."""

    shape_mean: Tensor
    shape_axes: Tensor
    matrix_mean: Tensor
    matrix_spread: Tensor
    swatches: Tensor

    def __init__(self, preset: Preset, style_modes: int, ancestries: int) -> None:
        super().__init__()
        self.size, self.hidden_channels = preset.resolution, preset.hidden_channels
        self.coarse = Planes(self.size // 2, preset.coarse_planes)
        self.fine = Planes(self.size, preset.fine_planes)
        columns, labels = preset.coarse_planes + preset.fine_planes + 1, ancestries + 2
        self.register_buffer("shape_mean", torch.zeros(3 * SHAPE_CELLS**2))
        self.register_buffer("shape_axes", torch.zeros(3 * SHAPE_CELLS**2, SHAPE_COMPONENTS))
        self.register_buffer("matrix_mean", torch.zeros(CHANNELS + self.hidden_channels, columns))
        self.register_buffer("matrix_spread", torch.full_like(self.matrix_mean, 0.05))
        self.matrix_mean[CHANNELS:].normal_(std=columns**-0.5)
        swatches = log_albedo(natural_skin(np.linspace(0, 1, len(SKIN_SWATCHES))))
        self.register_buffer("swatches", torch.tensor(swatches, dtype=torch.float32))

        self.read_cohort = _zeroed(nn.Linear(SHAPE_COMPONENTS, labels))
        self.read_tone = _zeroed(nn.Linear(labels + style_modes, 1))
        self.read_code = nn.Linear(SHAPE_COMPONENTS, SHAPE_CODES)
        inputs = style_modes + labels + SHAPE_CODES
        self.surface_mapping = _perceptron(inputs, preset.width // 2, preset.width // 2)
        self.albedo_mapping = _perceptron(inputs + 1, preset.width, preset.width)
        self.surface_rows = _zeroed(nn.Linear(inputs + preset.width // 2, (4 + self.hidden_channels) * columns))
        self.albedo_rows = _zeroed(nn.Linear(2 * inputs + 1 + preset.width, 3 * columns))
        self.mix_hidden = nn.Parameter(torch.zeros(CHANNELS, self.hidden_channels))

    def read_shape(self, shape_map: Float32[Tensor, "P rows rows 3"], style: Tensor) -> tuple[Tensor, Tensor]:
        """The tone and cohort that a shape suggests, and a code for whatever else it says of the skin."""
        cells = functional.avg_pool2d(shape_map.permute(0, 3, 1, 2), int(shape_map.shape[1]) // SHAPE_CELLS)
        components = (cells.permute(0, 2, 3, 1).flatten(1) - self.shape_mean) @ self.shape_axes
        labels = self.read_cohort(components)
        tone = self.read_tone(torch.cat([labels.clamp(0, 1), style], 1))
        return torch.cat([tone, labels], 1), 0.1 * torch.tanh(self.read_code(components))

    def forward(
        self,
        shape_map: Float32[Tensor, "P rows rows 3"],
        style: Float32[Tensor, "P S"],
        cohort: Float32[Tensor, "P A+4"],
        texels: Int64[Tensor, " T"] | None = None,
    ) -> Float32[Tensor, "P 7 T"]:
        estimate, code = self.read_shape(shape_map, style)
        given = cohort[:, GIVEN:TONE]
        labels = given * cohort[:, TONE:] + (1 - given) * estimate.clamp(0, 1)
        tone = labels[:, :1]
        person = torch.cat([style, 2 * labels[:, 1:] - 1, code], 1)
        toned = torch.cat([person, 4 * tone - 2], 1)
        # Only the albedo's rows see the tone, so a new skin colour leaves the other maps as they were.
        albedo = self.albedo_rows(torch.cat([toned, person * (2 * tone - 1), self.albedo_mapping(toned)], 1))
        surface = self.surface_rows(torch.cat([person, self.surface_mapping(person)], 1))
        matrices = self.matrix_mean + self.matrix_spread * torch.cat([albedo, surface], 1).view(
            -1, *self.matrix_mean.shape
        )
        coarse, fine, bias = matrices.split([self.coarse.features.shape[1], self.fine.features.shape[1], 1], 2)
        bias = bias + functional.pad(self.swatch(tone), (0, 4 + self.hidden_channels))[..., None]
        mixed = self.coarse(coarse, texels, self.size) + self.fine(fine, texels, self.size) + bias
        direct, hidden = mixed.split([CHANNELS, self.hidden_channels], 1)
        maps: Tensor = direct + (HIDDEN_SCALE * self.mix_hidden) @ functional.softsign(hidden)
        return maps

    def swatch(self, tone: Float32[Tensor, "P 1"]) -> Float32[Tensor, "P 3"]:
        steps = torch.arange(len(self.swatches), device=tone.device)
        return functional.relu(1 - (tone * (len(self.swatches) - 1) - steps).abs()) @ self.swatches


def to_images(maps: Float32[Tensor, "P 7 R R"]) -> tuple[UInt8[Tensor, "P R R ..."], ...]:
    """Albedo, normal, gloss and specular, as they are stored."""
    logarithm, slopes, gloss, specular = maps.split([3, 2, 1, 1], 1)
    upward = (1 - (slopes * slopes).sum(1, keepdim=True)).clamp(min=0).sqrt()
    levels = (MID_LEVEL * logarithm.exp(), 127.5 * torch.cat([slopes, upward], 1) + 127.5, 255 * gloss, 255 * specular)
    albedo, normal, gloss, specular = ((each + 0.5).clamp(0, 255).to(torch.uint8) for each in levels)
    return albedo.permute(0, 2, 3, 1), normal.permute(0, 2, 3, 1), gloss[:, 0], specular[:, 0]


class ColorTransformer(nn.Module):
    """G_CT. It gives what the tone curve misses, such as the way blood and lips show on skin of another tone.

    The shift is a matrix times the change of colour, so a region that keeps its colour is not touched at all.
    """

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.features = nn.Parameter(0.1 * torch.randn(GRID * GRID, preset.color_planes))
        self.matrices = _perceptron(9 + preset.color_planes, preset.color_width, 9)
        _zeroed(self.matrices[-1])

    def forward(
        self,
        albedo: Float32[Tensor, "P T 3"],
        source_colors: Float32[Tensor, "P T 3"],
        target_colors: Float32[Tensor, "P T 3"],
        texels: Int64[Tensor, " T"] | None = None,
    ) -> Float32[Tensor, "P T 3"]:
        """All in sRGB levels."""
        own, source, target = (
            ((each + TOE_LEVELS) / MID_LEVEL).log() for each in (albedo, source_colors, target_colors)
        )
        features = self.features if texels is None else self.features.index_select(0, texels)
        colors = torch.cat(
            [torch.tanh(VARIATION_GAIN / 2 * (own - source)) * 4, source.clamp(min=-2), target.clamp(min=-2)], 2
        )
        matrices = self.matrices(torch.cat([colors, features.expand(colors.shape[0], -1, -1)], 2))
        change = (target - source).clamp(-2, 2)
        relative = (matrices.unflatten(2, (3, 3)) * change[:, :, None]).sum(3)
        # In proportion to the texel's new brightness, so that a dark crease is not lit.
        shift: Tensor = SHIFT_SCALE * relative * (MID_LEVEL * (own + target - source).exp()).clamp(max=255)
        return shift
