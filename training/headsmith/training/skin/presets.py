"""The one table of training presets."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil
from typing import Literal, Self

SkinSource = Literal["painted", "scanned"]
"""`painted` albedos are cleaned of light, make-up and hair and vary the skin model. `scanned` ones replace it."""


@dataclass(frozen=True)
class LossWeights:
    """The paper's lambda_f is 10 and its lambda_cls is 1 (4.4). It gives G_R no reconstruction term."""

    reconstruction: float = 300.0
    adversarial: float = 1.0
    feature_matching: float = 10.0
    perceptual: float = 10.0
    attribute: float = 1.0


@dataclass(frozen=True)
class Schedule:
    """A warm-up on scattered texels with reconstruction alone, then steps on windows with every loss."""

    warm_up_steps: int
    steps: int
    persons: int
    """In a step, on each process."""
    window: int
    """Rows and columns of what each discriminator sees."""
    strides: tuple[int, int, int] = (1, 2, 4)
    """The three scales. The last window holds the whole map, for the attribute classifier."""
    warm_up_persons: int = 64
    warm_up_texels: int = 1024
    warm_up_rate: float = 4e-3
    rate: float = 1e-4
    critic_rate: float = 5e-4
    critic_width: int = 12
    perceptual_stages: int = 1
    report_steps: int = 500
    """Steps between checkpoints, sample sheets and curves."""
    weights: LossWeights = LossWeights()


@dataclass(frozen=True)
class Preset:
    resolution: int
    fine_planes: int
    coarse_planes: int
    width: int
    hidden_channels: int
    source_modes: int
    shapes: int
    """Heads drawn from the shape model."""
    starting_persons: int
    """Skins whose principal components the planes start as."""
    color_planes: int
    color_width: int
    rendermap: Schedule
    color: Schedule

    def with_steps(self, factor: float) -> Self:
        """A longer or a shorter run."""
        return self._changed(
            lambda old: replace(old, warm_up_steps=ceil(old.warm_up_steps * factor), steps=ceil(old.steps * factor))
        )

    def without(self, *losses: str) -> Self:
        """The same, with some of `LossWeights` at 0."""
        return self._changed(lambda old: replace(old, weights=replace(old.weights, **dict.fromkeys(losses, 0.0))))

    def _changed(self, change: Callable[[Schedule], Schedule]) -> Self:
        return replace(self, rendermap=change(self.rendermap), color=change(self.color))


_TINY = Schedule(
    warm_up_steps=24, steps=2, persons=2, window=32, warm_up_persons=8, warm_up_texels=256, critic_width=4,
    report_steps=13, weights=LossWeights(perceptual=0),
)  # fmt: skip
_PAPER = Schedule(
    warm_up_steps=20_000, steps=100_000, persons=2, window=1024, warm_up_texels=8192, warm_up_rate=2e-3, rate=2e-4,
    critic_rate=2e-4, critic_width=64, perceptual_stages=4, report_steps=2000, weights=LossWeights(reconstruction=30),
)  # fmt: skip

PRESETS = {
    "cpu": Preset(
        resolution=512, fine_planes=12, coarse_planes=56, width=160, hidden_channels=6, source_modes=12, shapes=1500,
        starting_persons=96, color_planes=8, color_width=40,
        rendermap=Schedule(warm_up_steps=2200, steps=300, persons=6, window=64, strides=(1, 2, 8), report_steps=500),
        color=Schedule(warm_up_steps=1800, steps=200, persons=6, window=48, warm_up_persons=32, warm_up_texels=512),
    ),
    "paper": Preset(
        resolution=1024, fine_planes=64, coarse_planes=128, width=512, hidden_channels=64, source_modes=64,
        shapes=30_000, starting_persons=256, color_planes=32, color_width=128,
        rendermap=_PAPER,
        color=replace(_PAPER, steps=50_000, persons=16, window=128),
    ),
    "tiny": Preset(
        resolution=128, fine_planes=4, coarse_planes=12, width=32, hidden_channels=2, source_modes=2, shapes=32,
        starting_persons=16, color_planes=2, color_width=8,
        rendermap=_TINY,
        color=_TINY,
    ),
}  # fmt: skip
