"""What each generator is asked to do in a step of training."""

from typing import Protocol

import cv2
import numpy as np
import torch
from jaxtyping import Float32, Int64
from torch import Tensor, nn
from torch.nn import functional

from headsmith.color.curves import tone_curve
from headsmith.color.grid import GRID
from headsmith.color.medians import COLOR_REGIONS, CORE_SHARE
from headsmith.core.cohort import OLDEST_YEARS, YOUNGEST_YEARS
from headsmith.core.palette import GREY_HAIR, HAIR_COLORS, TONGUE_COLORS, along, natural_skin
from headsmith.core.regions import PackMasks
from headsmith.training.skin.complexion import CHANNELS, MID_LEVEL, log_albedo
from headsmith.training.skin.losses import Batch
from headsmith.training.skin.networks import (
    AGE,
    FIRST_SHARE,
    GENDER,
    SHAPE_CELLS,
    TONE,
    ColorTransformer,
    RenderMapGenerator,
)
from headsmith.training.skin.presets import Preset
from headsmith.training.skin.skins import Examples, Skins

AGE_CLASS_YEARS = (36.0, 60.0)
"""Young is below the first, and old from the second."""
SHAPE_SPREAD_MM = 5.0
FANTASY_SHARE = 0.15
FANTASY_SPREAD = 0.45
TINT_SPREADS = (0.03, 0.08, 0.1, 0.08)
"""Of skin, lips, brows and tongue about their natural colours, in the logarithm."""
MEDIAN_TEXELS = 96
SHADE_SPREAD = 0.012


class Task(Protocol):
    name: str
    size: int
    channels: int
    classes: int
    """Of all attributes together, or 0 for no attribute classifier."""
    importance: Float32[np.ndarray, "size size"]

    @property
    def generator(self) -> nn.Module: ...

    def settled_parameters(self) -> list[nn.Parameter]:
        """Those that start from the data, and sit out the warm-up."""

    def batch(self, random: np.random.Generator, count: int, texels: Int64[Tensor, " T"]) -> Batch: ...


class RenderMapTask:
    name, channels = "rendermap", CHANNELS

    def __init__(self, skins: Skins, preset: Preset) -> None:
        self.skins, self.size, self.importance = skins, skins.size, skins.importance()
        self.classes = 2 + len(AGE_CLASS_YEARS) + 1 + len(skins.ancestries)
        self.generator = RenderMapGenerator(preset, skins.style_modes, len(skins.ancestries)).to(skins.device)

    def settled_parameters(self) -> list[nn.Parameter]:
        return [self.generator.coarse.features, self.generator.fine.features]

    def batch(self, random: np.random.Generator, count: int, texels: Int64[Tensor, " T"]) -> Batch:
        examples = self.skins.draw(random, count)
        shape_maps, styles, cohorts = map(self.skins.tensor, (examples.shape_maps, examples.styles, examples.cohorts))
        wanted = self.skins.maps(examples, texels)
        cell = self.size // SHAPE_CELLS
        condition = shape_maps[:, texels // self.size // cell, texels % self.size // cell].mT / SHAPE_SPREAD_MM

        years = YOUNGEST_YEARS + cohorts[:, AGE].contiguous() * (OLDEST_YEARS - YOUNGEST_YEARS)
        ages = functional.one_hot(torch.bucketize(years, years.new_tensor(AGE_CLASS_YEARS)), len(AGE_CLASS_YEARS) + 1)
        attributes = [
            torch.stack([1 - cohorts[:, GENDER], cohorts[:, GENDER]], 1),
            ages.float(),
            cohorts[:, FIRST_SHARE:],
        ]
        errors = (self.generator.read_shape(shape_maps, styles)[0] - cohorts[:, TONE:]).square()
        reading = (errors * self.skins.tensor(examples.typical)[:, None]).mean()
        made = self.generator(shape_maps, styles, cohorts, texels)
        return Batch(
            made, wanted, wanted, condition, [each for each in attributes if each.shape[1]], {"reading": reading}
        )


class ColorTask:
    """Target shuffling (4.3): each albedo is given the region medians of another in the batch, or by chance its own.

    The paper compares the result with that other albedo, which rewards losing the face. Here the discriminators see
    the other albedo, and reconstruction compares with the same person drawn again in the other's colours.
    """

    name, size, channels, classes = "color", GRID, 3, 0

    def __init__(self, skins: Skins, masks: PackMasks, preset: Preset) -> None:
        self.skins = skins
        self.generator = ColorTransformer(preset).to(skins.device)
        self.importance = np.asarray(cv2.resize(skins.importance(), (GRID, GRID), interpolation=cv2.INTER_AREA))
        cell = skins.size // GRID
        centres = torch.arange(GRID, device=skins.device) * cell + cell // 2
        self._centres = (centres[:, None] * skins.size + centres).flatten()
        masks = masks.resized(skins.size)
        lips, brows, tongue, probe, cavity = (
            skins.tensor(mask).flatten()[self._centres] / 255
            for mask in (masks.lips, masks.brows, masks.tongue, masks.probe, 255 * skins.model.zones["cavity"])
        )
        self._coverage = torch.stack([(1 - lips - brows - tongue).clamp(min=0), lips, brows, tongue], 1)
        self._tinted = self._coverage * (1 - cavity * (1 - tongue))[:, None]
        cores = [(mask >= CORE_SHARE * mask.max()).nonzero()[:, 0] for mask in (probe, lips, brows, tongue)]
        self._cores = torch.cat([core[torch.linspace(0, len(core) - 1, MEDIAN_TEXELS).long()] for core in cores])

    def settled_parameters(self) -> list[nn.Parameter]:
        return []

    def batch(self, random: np.random.Generator, count: int, texels: Int64[Tensor, " T"]) -> Batch:
        examples = self.skins.draw(random, count)
        tints, others = self._draw_tints(random, examples), random.permutation(count)
        cells = torch.cat([texels, self._cores])
        albedo, medians = self._paint(examples, tints, cells)
        redrawn, redrawn_medians = self._paint(
            examples.with_tones(examples.cohorts[others, TONE]), tints[others], cells
        )
        # The detail layer's lines and shadows, which must come through as they are.
        shade = self.skins.tensor(np.exp(SHADE_SPREAD * (1 - random.exponential(size=(count, len(texels), 1)) ** 2)))
        albedo, redrawn = (albedo * shade).clamp(1, 255), redrawn * shade
        labels = self._coverage[texels].argmax(1)
        source, target = medians[:, labels], medians[others][:, labels]
        wanted = (redrawn * (self._coverage[texels] @ (medians[others] / redrawn_medians))).clamp(1, 255)

        # As in the colour stage, a texel on a border is unmixed, and moved by each region's share of it.
        coverage = self._coverage[texels]
        own = (albedo - coverage @ medians + source).clamp(1, 255)
        made = (
            albedo + coverage @ (medians[others] - medians) - (target - source) + tone_curve(own, source, target) - own
        )
        made = made + self.generator(own, source, target, texels)
        made = made + (made.clamp(1, 255) - made).detach()
        return Batch(*((each / MID_LEVEL).log().mT for each in (made, wanted, albedo[others], target)))  # type: ignore[arg-type]

    def _draw_tints(self, random: np.random.Generator, examples: Examples) -> Float32[np.ndarray, "P 4 3"]:
        """What to add to the logarithm of each region. The clean skins have no brows or tongue, so these make them."""
        count = len(examples.cohorts)
        tints = random.standard_normal((count, len(COLOR_REGIONS), 3)) * np.array(TINT_SPREADS)[:, None]
        fantasy = FANTASY_SPREAD * random.standard_normal(tints.shape) * (random.random((count, 1, 1)) < FANTASY_SHARE)
        skin = log_albedo(natural_skin(examples.cohorts[:, TONE]))
        tints[:, 2] += log_albedo(along((*HAIR_COLORS, GREY_HAIR), random.random(count))) - skin
        tints[:, 3] += log_albedo(along(TONGUE_COLORS, random.random(count))) - skin
        return np.asarray(tints + fantasy, np.float32)

    def _paint(self, examples: Examples, tints: np.ndarray, cells: Int64[Tensor, " T"]) -> tuple[Tensor, Tensor]:
        """sRGB levels at the cells, and the median of each region over the cores that end the list."""
        maps = self.skins.maps(examples, self._centres[cells])[:, :3].mT
        levels = (MID_LEVEL * maps.exp() * (1 + self._tinted[cells] @ self.skins.tensor(np.expm1(tints)))).clamp(1, 255)
        albedo, cores = levels.split([len(cells) - len(self._cores), len(self._cores)], 1)
        return albedo, cores.unflatten(1, (len(COLOR_REGIONS), MEDIAN_TEXELS)).median(2).values
