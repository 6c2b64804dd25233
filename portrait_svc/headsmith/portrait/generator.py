"""G: from codes to an occupancy field held in tri-planes. No mesh enters it.

EG3D's planes must draw every feature of the face in its new place for each identity and expression. Ours also hold
two learned warps, linear in those codes, so that the feature planes need only know one head at rest. That is what
lets a small network learn on a CPU, and follow an expression beyond its training range.
"""

from dataclasses import dataclass

import torch
from jaxtyping import Float32
from torch import Tensor, nn
from torch.nn import functional

from headsmith.core.document import Document
from headsmith.portrait.camera import PIVOT_METRES, Camera
from headsmith.portrait.codes import CODE_SIZE, Codes
from headsmith.portrait.face_space import EXPRESSIONS, IDENTITY_MODES
from headsmith.portrait.synthesis import LEAK, Synthesis, enlarged
from headsmith.portrait.traits import FACE_COLORS

PLANE_AXES = (slice(0, 2), slice(1, 3), slice(0, 3, 2))
"""Front, side and top."""
HALF_BOX_METRES = (0.12, 0.165, 0.14)
FACE_CENTRE_METRES, HALF_FACE_METRES = (0.0, -0.045), (0.08, 0.1)
MOVING_DEPTHS_METRES = (-0.045, -0.01)
"""The front plane of the expression warp fades in between these."""
EGG_CENTRE_METRES, EGG_RADII_METRES = (0.0, -0.02, -0.065), (0.072, 0.125, 0.095)
"""The untrained field."""
IDENTITY_METRES, EXPRESSION_METRES, DISTANCE_METRES = 0.001, 0.01, 0.006
"""What a 1 stands for, in each warp and in the decoder's output."""
PLAIN_COLORS = ((0.85, 0.82, 0.78), (0.6, 0.3, 0.3), (0.08, 0.05, 0.05))
"""White, flesh and dark: with the recipe's colours, the paints that a point's colour is mixed from."""
SURFACE_FEATURES = 5
BACKDROP_CELLS = 8


class Architecture(Document):
    style: int
    cells: int
    channels: int
    synthesis_width: int
    """These three size the planes that are made for each person."""
    detail_cells: int
    detail_channels: int
    """These two size the planes that all people share."""
    identity_cells: int
    expression_cells: int
    decoder_width: int


def _planes(*shape: int, spread: float = 0.0) -> nn.Parameter:
    return nn.Parameter(spread * torch.randn(shape))


def _look_up(planes: Float32[Tensor, "B C H W"], places: Float32[Tensor, "B P 2"]) -> Float32[Tensor, "B C P"]:
    """One plane may serve the whole batch."""
    grid = places.reshape(len(planes), -1, *places.shape[1:])
    values = functional.grid_sample(planes, grid, padding_mode="border", align_corners=False)
    return values.transpose(1, 2).flatten(0, 1)


class Generator(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = size = architecture
        width, paints = size.decoder_width, len(FACE_COLORS) + len(PLAIN_COLORS)
        self.mapping = nn.Sequential(
            nn.Linear(CODE_SIZE, size.style), nn.LeakyReLU(LEAK), nn.Linear(size.style, size.style), nn.LeakyReLU(LEAK)
        )
        self.synthesis = Synthesis(size.style, size.cells, size.channels, size.synthesis_width)
        coarse, fine = size.identity_cells, size.expression_cells
        self.planes = nn.ParameterDict({
            "identity": _planes(IDENTITY_MODES, 9, coarse, coarse),
            "expression": _planes(EXPRESSIONS, 3, fine, fine),
            "coarse_expression": _planes(EXPRESSIONS, 3, fine // 4, fine // 4),
            "side_expression": _planes(EXPRESSIONS, 3, fine // 3, fine // 3),
            "still": _planes(1, size.detail_channels, 2 * fine, 2 * fine, spread=0.02),
        })  # fmt: skip
        for axis, cells in enumerate((size.detail_cells, size.detail_cells // 2, size.detail_cells // 4)):
            self.planes[f"detail_{axis}"] = _planes(1, size.detail_channels, cells, cells, spread=0.02)
        self.modulation = nn.Linear(size.style, 3 * width)
        self.entry = nn.Linear(4 * size.detail_channels + size.channels + 6, width)
        self.hidden = nn.Linear(width, width)
        self.exit = nn.Linear(width, 1 + paints + 3 + SURFACE_FEATURES)
        self.shading_entry = nn.Linear(SURFACE_FEATURES + 3 + 6, width)
        self.shading = nn.Sequential(nn.SiLU(), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, 4))
        self.backdrop = nn.Linear(size.style, 3 * BACKDROP_CELLS**2)
        for parameter in self.backdrop.parameters():
            nn.init.zeros_(parameter)

    def layer_parameters(self) -> list[nn.Parameter]:
        """All but the planes, which learn at their own rate."""
        return [each for name, each in self.named_parameters() if not name.startswith("planes")]

    def forward(self, codes: Codes, style_shift: Float32[Tensor, "B W"] | float = 0.0) -> "Field":
        style = self.mapping(codes.vector()) + style_shift

        def mixed(weights: Tensor, name: str) -> Tensor:
            return torch.einsum("bm,mchw->bchw", weights, self.planes[name])

        fine, coarse, side = (mixed(codes.expression, f"{kind}expression") for kind in ("", "coarse_", "side_"))
        plain = codes.colors.new_tensor(PLAIN_COLORS).expand(len(style), -1, -1)
        return Field(
            self,
            enlarged(enlarged(mixed(codes.identity, "identity"))).unflatten(1, (3, 3)),
            (fine / 4 + enlarged(coarse, 4) / 2, enlarged(side) / 2),
            self.synthesis(style),
            self.modulation(style)[:, None].chunk(3, 2),
            torch.cat([codes.colors, plain], 1),
            self.backdrop(style).unflatten(1, (3, BACKDROP_CELLS, BACKDROP_CELLS)),
        )


@dataclass(frozen=True, eq=False)
class Field:
    """The fields of a batch of people. Points are in metres, in the head's frame."""

    generator: Generator
    identity_warp: Float32[Tensor, "B 3 3 H W"]
    expression_warp: tuple[Tensor, Tensor]
    planes: Float32[Tensor, "B 3 C H W"]
    modulation: tuple[Tensor, ...]
    paints: Float32[Tensor, "B paints 3"]
    backdrop_logits: Float32[Tensor, "B 3 H W"]
    overlay: Float32[Tensor, "B 3 3 H W"] | None = None
    """The logarithm of a gain on the colour, which inversion fits to one picture."""

    def __call__(self, points: Float32[Tensor, "B P 3"]) -> tuple[Float32[Tensor, "B P"], Float32[Tensor, "B P F"]]:
        """The signed distance from the surface, and features of which the first three are a colour."""
        return self.decode(*self.unwarp(points))

    def unwarp(self, points: Float32[Tensor, "B P 3"]) -> tuple[Tensor, Tensor]:
        """Where points lie on the mean head in this expression, and on the mean head at rest."""
        still = points - IDENTITY_METRES * _tri_plane(self.identity_warp, _in_box(points)).mT
        front, side = self.expression_warp
        start, end = MOVING_DEPTHS_METRES
        fade = ((still[:, None, :, 2].detach() - start) / (end - start)).clamp(0, 1)
        moves = fade * _look_up(front, _on_face(still)) + _look_up(side, _in_box(still)[..., PLANE_AXES[1]])
        return still, still - EXPRESSION_METRES * moves.mT

    def decode(self, still: Tensor, resting: Tensor) -> tuple[Tensor, Tensor]:
        """Eyeballs and upper teeth stay put as the skin slides over them, so both places are looked up."""
        generator, boxed = self.generator, _in_box(resting)
        details = [_look_up(generator.planes[f"detail_{at}"], boxed[..., axes]) for at, axes in enumerate(PLANE_AXES)]
        details += [_look_up(generator.planes["still"], _on_face(still)), _tri_plane(self.planes, boxed) / 3]
        inputs = torch.cat([*(each.mT for each in details), 2 * boxed, (still - resting) / EXPRESSION_METRES], 2)
        shift, scale, _ = self.modulation
        hidden = functional.silu(generator.entry(inputs) + shift)
        outputs = generator.exit(functional.silu(generator.hidden(hidden) * (1 + scale)))
        bump, mix, tint, surface = outputs.split([1, self.paints.shape[1], 3, SURFACE_FEATURES], 2)
        color = (3 * mix.mT).softmax(1).mT @ self.paints * (1 + tint / 4)
        if self.overlay is not None:
            color = color * _tri_plane(self.overlay, boxed).mT.exp()
        radii = resting.new_tensor(EGG_RADII_METRES)
        egg = (((resting - resting.new_tensor(EGG_CENTRE_METRES)) / radii).norm(dim=2) - 1) * radii[0]
        return egg + DISTANCE_METRES * bump[..., 0], torch.cat([color, surface], 2)

    def shade(
        self, features: Float32[Tensor, "B P F"], normals: Float32[Tensor, "B P 3"], cameras: list[Camera]
    ) -> Float32[Tensor, "B P 3"]:
        """The colour in sRGB of what rays have gathered. The light is learned, and turns with the camera."""
        axes = torch.stack([normals.new_tensor(camera.axes) for camera in cameras])
        pose = axes[:, None, 1:].flatten(2).expand(-1, normals.shape[1], -1)
        inputs = torch.cat([features[..., 3:], 2 * normals @ axes.mT, pose], 2)
        light = self.generator.shading(self.generator.shading_entry(inputs) + self.modulation[2])
        return torch.as_tensor(features[..., :3] * (0.75 + light[..., :3] / 2) + light[..., 3:] / 8)

    def backdrop(self, size: int) -> Float32[Tensor, "B 3 size size"]:
        return functional.interpolate(self.backdrop_logits, size, mode="bicubic").sigmoid()


def _in_box(points: Tensor) -> Tensor:
    return (points - points.new_tensor(PIVOT_METRES)) / points.new_tensor(HALF_BOX_METRES)


def _on_face(points: Tensor) -> Tensor:
    return (points[..., :2] - points.new_tensor(FACE_CENTRE_METRES)) / points.new_tensor(HALF_FACE_METRES)


def _tri_plane(planes: Float32[Tensor, "B 3 C H W"], boxed: Float32[Tensor, "B P 3"]) -> Float32[Tensor, "B C P"]:
    places = torch.stack([boxed[..., axes] for axes in PLANE_AXES], 1)
    return torch.unflatten(_look_up(planes.flatten(0, 1), places.flatten(0, 1)), 0, (-1, 3)).sum(1)
