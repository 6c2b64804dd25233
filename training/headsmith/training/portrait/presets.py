"""The one table of portrait presets."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Self

from headsmith.portrait.generator import Architecture
from headsmith.portrait.volume import Sampling


@dataclass(frozen=True)
class LossWeights:
    """In the order that the slides add them. Smoothness and landmarks are in our units; the rest are cGOF++'s."""

    adversarial: float = 1.0
    reconstruction: float = 4.0
    density: float = 100.0
    """At 0, the mesh-guided sampler is off too."""
    smoothness: float = 20.0
    landmarks: float = 2000.0
    warping: float = 30.0


@dataclass(frozen=True)
class Contest:
    """The adversarial phase."""

    steps: int
    pairs: int
    """In a step, on each process. A pair is one person in two expressions."""
    pixels: int
    sampling: Sampling
    critic_width: int
    shrink_steps: int
    rate: float
    critic_rate: float = 1e-3
    weights: LossWeights = LossWeights()

    def without(self, *losses: str) -> Self:
        return replace(self, weights=replace(self.weights, **dict.fromkeys(losses, 0.0)))


@dataclass(frozen=True)
class Preset:
    members: int
    """Finished heads, whose skins the new faces wear."""
    album: int
    reconstructor_width: int
    reconstructor_steps: int
    architecture: Architecture
    pairs: int
    warm_steps: int
    contest: Contest
    report_steps: int = 500

    def without_contest(self) -> tuple[object, ...]:
        """All that decides the weights which the adversarial phase starts from."""
        return tuple(value for name, value in vars(self).items() if name not in ("contest", "report_steps"))

    def with_steps(self, factor: float) -> Self:
        """A longer or a shorter adversarial phase."""
        return replace(self, contest=replace(self.contest, steps=ceil(self.contest.steps * factor)))


PRESETS = {
    "cpu": Preset(
        members=400, album=18_000, reconstructor_width=16, reconstructor_steps=5000, pairs=4500, warm_steps=7500,
        architecture=Architecture(
            style=96, cells=32, channels=6, synthesis_width=16, detail_cells=224, detail_channels=8,
            identity_cells=20, expression_cells=80, decoder_width=48,
        ),
        contest=Contest(
            steps=300, pairs=1, pixels=64, sampling=Sampling(28, 8, 6), critic_width=16, shrink_steps=60, rate=3e-4,
        ),
        report_steps=100,
    ),
    "paper": Preset(
        members=2000, album=200_000, reconstructor_width=64, reconstructor_steps=200_000, pairs=0, warm_steps=0,
        architecture=Architecture(
            style=512, cells=256, channels=32, synthesis_width=128, detail_cells=256, detail_channels=16,
            identity_cells=32, expression_cells=128, decoder_width=64,
        ),
        contest=Contest(
            steps=400_000, pairs=2, pixels=128, sampling=Sampling(48, 48, 48), critic_width=128, shrink_steps=25_000,
            rate=2.5e-4, critic_rate=2e-4,
        ),
        report_steps=2000,
    ),
    "tiny": Preset(
        members=4, album=16, reconstructor_width=2, reconstructor_steps=3, pairs=4, warm_steps=3,
        architecture=Architecture(
            style=8, cells=8, channels=2, synthesis_width=4, detail_cells=16, detail_channels=2,
            identity_cells=4, expression_cells=12, decoder_width=8,
        ),
        contest=Contest(
            steps=3, pairs=1, pixels=32, sampling=Sampling(16, 4, 4), critic_width=4, shrink_steps=2, rate=1e-4,
        ),
    ),
}  # fmt: skip
