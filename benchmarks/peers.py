"""What Headsmith's speed is measured against: the yardstick, the paper-sized generator and `anny`'s geometry."""

import statistics
import time
from collections.abc import Callable, Mapping

import cv2
import numpy as np

MAPS = ("albedo.png", "normal.png", "gloss.png", "specular.png")


def median_seconds(work: Callable[[int], object], repeats: int) -> float:
    """After one run to warm up. Each run gets another number, to use as its seed."""
    times = []
    for number in range(repeats + 1):
        start = time.perf_counter()
        work(number)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def yardstick_seconds(head_files: Mapping[str, bytes]) -> float:
    """OpenCV, as it comes, encoding a 2048 head's four maps as RGB PNGs."""
    images = [cv2.imdecode(np.frombuffer(head_files[name], np.uint8), cv2.IMREAD_COLOR) for name in MAPS]
    return median_seconds(lambda _: [cv2.imencode(".png", image) for image in images], 5)


def paper_generator_seconds() -> float:
    """One pass at 1024 through a network with the layers of pix2pixHD's global generator: 182 M weights."""
    import torch
    from torch import nn

    def normed(layer: nn.Conv2d | nn.ConvTranspose2d) -> nn.Module:
        return nn.Sequential(layer, nn.InstanceNorm2d(layer.out_channels), nn.ReLU())

    widths = (64, 128, 256, 512)
    down = nn.Sequential(
        normed(nn.Conv2d(3, 64, 7, padding=3)), *(normed(nn.Conv2d(w, 2 * w, 3, 2, 1)) for w in widths)
    )
    blocks = [nn.Sequential(*(normed(nn.Conv2d(1024, 1024, 3, padding=1)) for _ in range(2))) for _ in range(9)]
    rising = (normed(nn.ConvTranspose2d(2 * w, w, 3, 2, 1, output_padding=1)) for w in reversed(widths))
    up = nn.Sequential(*rising, nn.Conv2d(64, 12, 7, padding=3))
    start = time.perf_counter()
    with torch.inference_mode():
        features = down(torch.randn(1, 3, 1024, 1024))
        for block in blocks:
            features = features + block(features)
        up(features)
    return time.perf_counter() - start


def anny_seconds_per_vertex() -> float:
    """A body of a new phenotype, with no pose or expression."""
    import anny
    import torch

    model = anny.Anny().to(dtype=torch.float32)

    def body(seed: int) -> torch.Tensor:
        random = np.random.default_rng(seed)
        with torch.inference_mode():
            return model(phenotype_kwargs={name: random.random() for name in model.phenotype_labels})["vertices"]

    return median_seconds(body, 30) / body(0).shape[1]
