"""The trained generators as ONNX files, with a batch axis and with images as bytes."""

import copy
import io
import warnings

import torch
from jaxtyping import Float32, UInt8
from torch import Tensor, nn

from headsmith.color.grid import GRID
from headsmith.training.skin.complexion import CHANNELS
from headsmith.training.skin.networks import (
    FIRST_SHARE,
    SHAPE_MAP_SIZE,
    ColorTransformer,
    Planes,
    RenderMapGenerator,
    to_images,
)

OPSET = 17
LARGEST_STEP = 127


class _BytePlanes(Planes):
    """Planes at a byte a feature. The bytes hold square roots, so that small values, which are most, lose least."""

    steps: Tensor
    scales: Tensor

    def __init__(self, planes: Planes) -> None:
        super().__init__(1, planes.features.shape[1])
        self.size = planes.size
        features = planes.features.detach().T.contiguous()
        peaks = features.abs().amax(1, keepdim=True).clamp(min=1e-9)
        self.register_buffer("steps", (LARGEST_STEP * features.sign() * (features / peaks).abs().sqrt()).round().char())
        self.register_buffer("scales", peaks[:, 0] / LARGEST_STEP**2)

    def project(self, matrices: Float32[Tensor, "P C F"]) -> Float32[Tensor, "P C N"]:
        roots = self.steps.float()
        return (matrices * self.scales) @ (roots * roots.abs())


class _RenderMapGraph(nn.Module):
    def __init__(self, generator: RenderMapGenerator) -> None:
        super().__init__()
        self.generator = copy.deepcopy(generator).cpu()
        self.generator.coarse, self.generator.fine = (
            _BytePlanes(self.generator.coarse),
            _BytePlanes(self.generator.fine),
        )

    def forward(self, shape_map: Tensor, style: Tensor, cohort: Tensor) -> tuple[Tensor, ...]:
        size = self.generator.size
        return to_images(self.generator(shape_map, style, cohort).reshape(-1, CHANNELS, size, size))


class _ColorGraph(nn.Module):
    def __init__(self, generator: ColorTransformer) -> None:
        super().__init__()
        self.generator = copy.deepcopy(generator).cpu()

    def forward(self, *images: UInt8[Tensor, "P G G 3"]) -> Float32[Tensor, "P G G 3"]:
        shift: Tensor = self.generator(*(image.float().reshape(-1, GRID * GRID, 3) for image in images))
        return shift.reshape(-1, GRID, GRID, 3)


def export_rendermap(generator: RenderMapGenerator, style_modes: int, ancestries: int) -> bytes:
    inputs = {
        "shape_map": torch.zeros(2, SHAPE_MAP_SIZE, SHAPE_MAP_SIZE, 3),
        "style": torch.zeros(2, style_modes),
        "cohort": torch.zeros(2, ancestries + FIRST_SHARE),
    }
    return _export(_RenderMapGraph(generator), inputs, ["albedo", "normal", "gloss", "specular"])


def export_color(generator: ColorTransformer) -> bytes:
    names = ("albedo", "source_colors", "target_colors")
    inputs = {name: torch.zeros(2, GRID, GRID, 3, dtype=torch.uint8) for name in names}
    return _export(_ColorGraph(generator), inputs, ["shift"])


def _export(graph: nn.Module, inputs: dict[str, Tensor], outputs: list[str]) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        # The tracing exporter is deprecated, but its successor writes this machine's paths into the file.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            graph.eval(),
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: {0: "batch"} for name in (*inputs, *outputs)},
            opset_version=OPSET,
            do_constant_folding=False,
            dynamo=False,
        )
    return file.getvalue()
