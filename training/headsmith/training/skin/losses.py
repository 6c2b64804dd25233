"""The objectives of MUNCH 4.4, for either generator."""

from dataclasses import dataclass, field

import torch
from jaxtyping import Float32
from torch import Tensor, nn
from torch.nn import functional

from headsmith.training.skin.complexion import MID_LEVEL
from headsmith.training.skin.critics import Discriminator, ResNet18, attribute_classifier
from headsmith.training.skin.presets import Schedule

CONTRAST_GAIN = 6.0
"""Skin varies little, so the critics see its variation enlarged."""


@dataclass(frozen=True, eq=False)
class Batch:
    """Maps at the same texels, whose first three channels are the logarithm of the albedo."""

    made: Float32[Tensor, "P C *texels"]
    wanted: Float32[Tensor, "P C *texels"]
    """What the generator should have made."""
    real: Float32[Tensor, "P C *texels"]
    """What the discriminators learn to accept. For G_CT this is the other face, which gave its colours."""
    condition: Float32[Tensor, "P 3 *texels"]
    attributes: list[Float32[Tensor, "P classes"]] = field(default_factory=list)
    """The share of each class of gender, age and ancestry."""
    extra_losses: dict[str, Tensor] = field(default_factory=dict)

    def windows(self, sides: list[int]) -> list["Batch"]:
        """Cut texels that were listed window by window into square images."""
        parts = [
            each.split([side**2 for side in sides], 2) for each in (self.made, self.wanted, self.real, self.condition)
        ]
        return [
            Batch(made.unflatten(2, (side, side)), *(each.unflatten(2, (side, side)) for each in rest))
            for side, made, *rest in zip(sides, *parts, strict=True)
        ]


def reconstruction(batch: Batch) -> Tensor:
    """L_rec: the root mean square error of each example, averaged."""
    return ((batch.made - batch.wanted).square().flatten(1).mean(1) + 1e-10).sqrt().mean()


def to_srgb(maps: Float32[Tensor, "P C *texels"]) -> Float32[Tensor, "P 3 *texels"]:
    return MID_LEVEL / 255 * maps[:, :3].exp()


class Critics(nn.Module):
    """Three discriminators of one build, and the attribute classifier where there are attributes."""

    def __init__(self, channels: int, classes: int, schedule: Schedule) -> None:
        super().__init__()
        self.weights = schedule.weights
        width = schedule.critic_width
        self.discriminators = nn.ModuleList(Discriminator(channels + 3, width) for _ in schedule.strides)
        self.classifier = attribute_classifier(2 * channels, width, classes) if classes else None

    def generator_losses(self, batch: Batch, views: list[Batch], perceiver: ResNet18 | None) -> dict[str, Tensor]:
        """Unweighted, by their names in `LossWeights`. A loss whose weight is 0 is not computed."""
        losses = {}
        if self.weights.adversarial or self.weights.feature_matching:
            adversarial, matching = [], []
            for judge, view in zip(self.discriminators, views, strict=True):
                *features, score = judge(_shown(view.made, view))
                with torch.no_grad():
                    *wanted_features, _ = judge(_shown(view.wanted, view))
                adversarial.append((score - 1).square().mean())
                matching.append(feature_distance(features, wanted_features))
            losses["adversarial"], losses["feature_matching"] = (
                torch.stack(each).mean() for each in (adversarial, matching)
            )
        if perceiver is not None:
            losses["perceptual"] = feature_distance(
                perceiver(to_srgb(views[0].made)), perceiver(to_srgb(views[0].wanted))
            )
        if self.classifier is not None and self.weights.attribute:
            losses["attribute"] = classification(self.classifier, views[-1].made, batch.attributes)
        return losses

    def own_losses(self, batch: Batch, views: list[Batch]) -> dict[str, Tensor]:
        """The least-squares GAN loss of the discriminators, and the classifier's on real maps."""
        verdicts = []
        for judge, view in zip(self.discriminators, views, strict=True):
            real, made = judge(torch.cat([_shown(view.real, view), _shown(view.made.detach(), view)]))[-1].chunk(2)
            verdicts.append(((real - 1).square().mean() + made.square().mean()) / 2)
        losses = {"discriminators": torch.stack(verdicts).mean()}
        if self.classifier is not None:
            losses["classifier"] = classification(self.classifier, views[-1].real, batch.attributes)
        return losses


def attribute_logits(classifier: nn.Module, maps: Tensor, attributes: list[Tensor]) -> list[Tensor]:
    means = maps.mean((2, 3), keepdim=True)
    logits = classifier(torch.cat([means.expand_as(maps), CONTRAST_GAIN * (maps - means)], 1))
    return list(logits.split([shares.shape[1] for shares in attributes], 1))


def classification(classifier: nn.Module, maps: Tensor, attributes: list[Tensor]) -> Tensor:
    """L_cls, averaged over the attributes."""
    pairs = zip(attribute_logits(classifier, maps, attributes), attributes, strict=True)
    return torch.stack([functional.cross_entropy(*pair) for pair in pairs]).mean()


def _shown(maps: Tensor, view: Batch) -> Tensor:
    """Maps about the real ones' mean, enlarged, beside the condition."""
    return torch.cat([CONTRAST_GAIN * (maps - view.real.mean((2, 3), keepdim=True)), view.condition], 1)


def feature_distance(first: list[Tensor], second: list[Tensor]) -> Tensor:
    return torch.stack([functional.l1_loss(*pair) for pair in zip(first, second, strict=True)]).mean()
