"""The networks that judge a generator and are not shipped: discriminators, the classifier C, and ResNet-18."""

from typing import Self

import safetensors.torch
import torch
from jaxtyping import Float32
from torch import Tensor, nn
from torch.nn import functional

from headsmith.core.errors import UnavailableError

RESNET_REPOSITORY = "timm/resnet18.a1_in1k"
RESNET_WIDTHS = (64, 128, 256, 512)
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_SPREAD = (0.229, 0.224, 0.225)
LEAK = 0.2


class Discriminator(nn.Module):
    """A patch discriminator. It has no normalisation, which would hide a wrong flat colour from it."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        widths = (channels, width, 2 * width, 4 * width)
        self.layers = nn.ModuleList(nn.Conv2d(widths[depth], widths[depth + 1], 4, 2, 1) for depth in range(3))
        self.verdict = nn.Conv2d(widths[-1], 1, 3, padding=1)

    def forward(self, images: Float32[Tensor, "P C H W"]) -> list[Tensor]:
        """Each layer's features, then a score for each patch."""
        features = [images]
        for layer in self.layers:
            features.append(functional.leaky_relu(layer(features[-1]), LEAK))
        return [*features[1:], self.verdict(features[-1])]


def attribute_classifier(channels: int, width: int, classes: int) -> nn.Module:
    """C (4.2): from whole maps at low resolution to a logit for each class of each attribute."""
    return nn.Sequential(
        nn.AdaptiveAvgPool2d(32),
        nn.Conv2d(channels, 2 * width, 4, 2, 1),
        nn.LeakyReLU(LEAK),
        nn.Conv2d(2 * width, 4 * width, 4, 2, 1),
        nn.LeakyReLU(LEAK),
        nn.Flatten(),
        nn.Linear(4 * width * 8 * 8, classes),
    )


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        narrowing = [nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)] if stride > 1 else []
        self.downsample = nn.Sequential(*narrowing)

    def forward(self, images: Tensor) -> Tensor:
        return functional.relu(self.downsample(images) + self.bn2(self.conv2(self.bn1(self.conv1(images)).relu())))


class ResNet18(nn.Module):
    """The first stages of ResNet-18, with the names that its published weights have."""

    def __init__(self, stages: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, RESNET_WIDTHS[0], 7, 2, 3, bias=False), nn.BatchNorm2d(RESNET_WIDTHS[0])
        self.stage_names = [f"layer{number}" for number in range(1, stages + 1)]
        for depth, name in enumerate(self.stage_names):
            inputs, outputs = RESNET_WIDTHS[max(depth - 1, 0)], RESNET_WIDTHS[depth]
            self.add_module(name, nn.Sequential(_Block(inputs, outputs), _Block(outputs, outputs)))

    @classmethod
    def pretrained(cls, stages: int) -> Self:
        """Frozen, with ImageNet weights from the Hugging Face cache, where they are downloaded on first use."""
        from huggingface_hub import hf_hub_download

        try:
            weights = safetensors.torch.load_file(hf_hub_download(RESNET_REPOSITORY, "model.safetensors"))
        except OSError as error:
            reason = str(error).partition("\n")[0]
            raise UnavailableError(f"cannot get {RESNET_REPOSITORY} for the perceptual loss: {reason}") from None
        network = cls(stages)
        network.load_state_dict({name: weights[name] for name in network.state_dict()})
        return network.eval().requires_grad_(False)

    def forward(self, images: Float32[Tensor, "P 3 H W"]) -> list[Tensor]:
        """The features of the stem and of each stage, for sRGB from 0 to 1."""
        mean, spread = (images.new_tensor(each)[:, None, None] for each in (IMAGENET_MEAN, IMAGENET_SPREAD))
        normalised = ((images - mean) / spread).contiguous(memory_format=torch.channels_last)
        features = [functional.max_pool2d(self.bn1(self.conv1(normalised)).relu(), 3, 2, 1)]
        for name in self.stage_names:
            features.append(self.get_submodule(name)(features[-1]))
        return features
