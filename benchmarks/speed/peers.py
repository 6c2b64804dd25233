"""Our geometry against `anny`'s, and G_R against the paper's generator, each on a GPU too where one is present."""

from collections.abc import Iterator

import numpy as np

from benchmarks.speed.bench import PYTHON, Bench, Row, elapsed_seconds, median_seconds
from headsmith.core.inference import EmbeddedNetwork
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.geometry.shape_model import ShapeModel
from headsmith.geometry.stage import GeometryService
from headsmith.orchestrator.api import Controls, Options, resolve
from headsmith.rendermap.network import base_maps

VERTICES = "The control vertices of a new identity"
ANNY = "`anny`, scaled by vertex count"
REPEATS = 30


def vertices_seconds(recipes: list[Recipe]) -> float:
    model = ShapeModel(Pack.open())
    return median_seconds(lambda number: model.vertices(recipes[number]), REPEATS)


def stage_seconds(recipes: list[Recipe]) -> float:
    stage = GeometryService(Pack.open())
    return median_seconds(lambda number: stage.build(recipes[number], Options(lods=(1,))), REPEATS)


def anny_seconds(vertex_count: int) -> float:
    """A body of a new phenotype, with no pose or expression."""
    import anny
    import torch

    model = anny.Anny().to(dtype=torch.float32)

    def body(seed: int) -> torch.Tensor:
        random = np.random.default_rng(seed)
        with torch.inference_mode():
            return model(phenotype_kwargs={name: random.random() for name in model.phenotype_labels})["vertices"]

    return median_seconds(body, REPEATS) * vertex_count / body(0).shape[1]


def paper_generator_seconds(size: int, device: str) -> float:
    """One pass through a network with the layers of pix2pixHD's global generator: 182 M weights."""
    import torch
    from torch import nn

    def normed(layer: nn.Conv2d | nn.ConvTranspose2d) -> nn.Module:
        return nn.Sequential(layer, nn.InstanceNorm2d(layer.out_channels), nn.ReLU())

    widths = (64, 128, 256, 512)
    with torch.device(device):
        falling = (normed(nn.Conv2d(width, 2 * width, 3, 2, 1)) for width in widths)
        down = nn.Sequential(normed(nn.Conv2d(3, 64, 7, padding=3)), *falling)
        blocks = [nn.Sequential(*(normed(nn.Conv2d(1024, 1024, 3, padding=1)) for _ in range(2))) for _ in range(9)]
        rising = (normed(nn.ConvTranspose2d(2 * width, width, 3, 2, 1, output_padding=1)) for width in widths[::-1])
        up = nn.Sequential(*rising, nn.Conv2d(64, 12, 7, padding=3))

    @torch.inference_mode()
    def run(_: int = 0) -> None:
        features = down(torch.randn(1, 3, size, size, device=device))
        for block in blocks:
            features = features + block(features)
        up(features).cpu()

    # On the CPU, a pass is so long that warming up makes no difference.
    return elapsed_seconds(run) if device == "cpu" else median_seconds(run, REPEATS)


def rows(bench: Bench) -> Iterator[Row]:
    import torch

    manifest = bench.pack.manifest
    recipes = [resolve(Controls.parse(seed=bench.seed + number), manifest) for number in range(REPEATS + 1)]
    yield bench.python(VERTICES, vertices_seconds, recipes)
    yield bench.python(VERTICES, anny_seconds, len(ShapeModel(bench.pack).mean))._replace(interface=ANNY)
    yield bench.python("The whole geometry stage, LOD 1, 52 shapes", stage_seconds, recipes)

    network, shape_map = EmbeddedNetwork(bench.pack, "rendermap"), bench.pipeline.early_shape_map(recipes[0])
    seconds = median_seconds(lambda _: base_maps(network, manifest, recipes[0], shape_map), REPEATS)
    yield Row(f"One pass of G_R, {manifest.resolution}", f"{PYTHON}, {'GPU' if network.on_gpu else 'CPU'}", seconds)
    size = bench.sizes((256, 1024))[-1]
    for device, name in {"cpu": "CPU", **({"cuda": "GPU"} if torch.cuda.is_available() else {})}.items():
        row = bench.python(f"One pass of the paper-sized generator, {size}", paper_generator_seconds, size, device)
        yield row._replace(interface=f"PyTorch, {name}")
