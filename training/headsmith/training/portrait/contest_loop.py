"""The slides' training: the generator against a discriminator, held to the mesh by the other losses."""

from dataclasses import asdict, dataclass, replace

import numpy as np
import torch
from jaxtyping import Float32, UInt8
from torch import Tensor, nn
from torch.nn import functional

from headsmith.portrait.camera import FRAME_METRES, Camera
from headsmith.portrait.codes import FREE_CODES, Codes
from headsmith.portrait.generator import BACKDROP_CELLS, Generator
from headsmith.portrait.pixels import to_tensor
from headsmith.portrait.reconstructor import Reconstructor
from headsmith.portrait.sampler import Guide
from headsmith.portrait.shot import PosedMesh, Shot
from headsmith.training.loop import Loop, ramped
from headsmith.training.portrait import losses
from headsmith.training.portrait.cast import Cast
from headsmith.training.portrait.critique import Critique
from headsmith.training.portrait.pictures import Pictures
from headsmith.training.portrait.poses import draw_expression
from headsmith.training.portrait.presets import Contest
from headsmith.training.portrait.sitters import Sitter, sample_sheet
from headsmith.training.skin.critics import Discriminator

SCALES = (1, 2, 4)
BETAS = (0.0, 0.99)
PLANE_RATE_GAIN = 5.0
PENALTY_WEIGHT = 0.05
"""cGOF's gamma of 0.2, for pictures from 0 to 1 and not from -1."""
SMOOTHED_POINTS = 256
HIDDEN_METRES = 0.006
"""A landmark this far behind the mesh's own depth is out of sight."""
BLOCK_GAINS = (1.0, 8.0, 8.0)
"""These whiten identity, expression and colours."""


class PoseCritic(nn.Module):
    """The skin's patch discriminators at three scales, told where the camera is."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.judges = nn.ModuleList(Discriminator(5, width) for _ in SCALES)

    def forward(self, images: Float32[Tensor, "B 3 H W"], cameras: list[Camera]) -> Float32[Tensor, " B"]:
        angles = images.new_tensor([(camera.yaw, camera.pitch) for camera in cameras])
        shown = torch.cat([4 * images - 2, angles[..., None, None].expand(-1, -1, *images.shape[2:])], 1)
        scores = [
            judge(functional.avg_pool2d(shown, scale))[-1] for judge, scale in zip(self.judges, SCALES, strict=True)
        ]
        return torch.stack([each.mean((1, 2, 3)) for each in scores]).sum(0)


@dataclass(frozen=True, eq=False)
class _Take:
    codes: Codes
    mesh: PosedMesh
    guide: Guide
    shot: Shot


class ContestLoop(Loop):
    def __init__(
        self,
        generator: Generator,
        reconstructor: Reconstructor,
        cast: Cast,
        pictures: Pictures,
        contest: Contest,
    ) -> None:
        self.generator, self.cast, self.pictures, self.contest = generator, cast, pictures, contest
        self.reconstructor = reconstructor.eval().requires_grad_(False)
        self.space, self.device = reconstructor.space, reconstructor.space.mean.device
        self.critic = PoseCritic(contest.critic_width).to(self.device)
        groups = [{"params": generator.layer_parameters()}, {"params": list(generator.planes.parameters())}]
        optimizers = {
            "generator": torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True),
            "critic": torch.optim.Adam(self.critic.parameters(), contest.critic_rate, BETAS, fused=True),
        }
        super().__init__("portraits", contest.steps, {"generator": generator, "critic": self.critic}, optimizers)

    def plain_backdrop(self) -> None:
        """Make the backdrop the mean of the pictures' two sides.

        It starts so, since it would take many steps to get there, and ends so, since what it learns is blotches.
        """
        sides = to_tensor(self.pictures.pixels[:, :, [0, -1]], self.device).mean(0)
        cells = functional.adaptive_avg_pool2d(sides, BACKDROP_CELLS)
        backdrop = self.generator.backdrop
        backdrop.load_state_dict({"weight": 0 * backdrop.weight, "bias": cells.logit(0.01).flatten()})

    def step(self, step: int, random: np.random.Generator) -> dict[str, Tensor]:
        contest, weights = self.contest, asdict(self.contest.weights)
        for group, gain in zip(self.optimizers["generator"].param_groups, (1, PLANE_RATE_GAIN), strict=True):
            group["lr"] = gain * contest.rate * ramped(step, contest.steps)
        pairs = [self._pair(random, min(1, step / contest.shrink_steps)) for _ in range(contest.pairs)]
        takes = [take for pair in pairs for take in pair]
        made, cameras = torch.cat([take.shot.image for take in takes]), [take.shot.camera for take in takes]
        terms = [{"adversarial": losses.adversarial(self.critic(made, cameras))}]
        terms += [self._obedience(take, random) for take in takes]
        terms += [{"warping": self._warping(*pair)} for pair in pairs if weights["warping"]]
        means = {
            name: torch.stack(found).mean()
            for name in weights
            if (found := [each[name] for each in terms if name in each])
        }
        self.descend(torch.stack([weights[name] * loss for name, loss in means.items()]).sum(), "generator")

        rows = random.integers(len(self.pictures.cameras), size=2 * len(takes))
        real = to_tensor(self.pictures.pixels[rows], self.device).requires_grad_()
        scores = self.critic(real, [self.pictures.cameras[row] for row in rows])
        own = losses.adversarial(scores) + losses.adversarial(-self.critic(made.detach(), cameras))
        self.descend(own + PENALTY_WEIGHT * losses.gradient_penalty(scores, real), "critic")
        return means | {"discriminator": own}

    def sheet(self) -> UInt8[np.ndarray, "rows columns 3"]:
        return sample_sheet(self.generator, self.cast, self.space, guided=bool(self.contest.weights.density))

    def _pair(self, random: np.random.Generator, shrunk: float) -> tuple[_Take, _Take]:
        """Cameras come from the pictures. People come from the pack, so that every recipe is learned."""
        camera = self.pictures.cameras[random.integers(len(self.pictures.cameras))]
        first, contest = replace(Sitter.draw(self.cast, random), camera=camera), self.contest
        free = self.space.mean.new_tensor(random.standard_normal((1, FREE_CODES)))

        def take(sitter: Sitter) -> _Take:
            codes, mesh = replace(sitter.codes(self.space), free=free), sitter.mesh(self.cast)
            guide = mesh.guide(camera, contest.pixels, self.device, shrunk)
            steering = guide if contest.weights.density else None
            return _Take(
                codes, mesh, guide, Shot.take(self.generator(codes), camera, contest.pixels, contest.sampling, steering)
            )

        return take(first), take(replace(first, expression=draw_expression(random, resting_odds=0)))

    def _obedience(self, take: _Take, random: np.random.Generator) -> dict[str, Tensor]:
        """The losses of one portrait. One whose weight is 0 is not computed."""
        weights, shot, guide, terms = self.contest.weights, take.shot, take.guide, {}
        surface = shot.trace.surface.detach()[shot.trace.coverage > 0.5]
        if weights.density:
            terms["density"] = guide.shrunk * losses.density_regulariser(shot.trace, guide)
        if weights.smoothness:
            points = surface[random.permutation(len(surface))[:SMOOTHED_POINTS]]
            terms["smoothness"] = losses.normal_smoothness(
                shot.field, points, points.new_tensor(random.standard_normal(points.shape))
            )
        if not (weights.reconstruction or weights.landmarks):
            return terms
        marks = self.space.marks(take.mesh.positions)
        critique = Critique.of(self.reconstructor, shot.image, marks, shot.camera)
        if weights.reconstruction:
            reading, codes = critique.reading, take.codes
            blocks = (
                (reading.identity, reading.expression, reading.sighting.colors),
                (codes.identity, codes.expression, codes.colors),
            )
            read, given = ([gain * block for gain, block in zip(BLOCK_GAINS, each, strict=True)] for each in blocks)
            terms["reconstruction"] = losses.parameter_reconstruction(read, given)
        if weights.landmarks:
            places, points = critique.wanted[:, :2], surface.new_tensor(marks)
            on_mesh = losses.lifted(places, guide.depths.view(1, 1, shot.size, shot.size), shot.camera)
            inner = self.space.on_face & ((on_mesh - points).norm(dim=1) < HIDDEN_METRES)
            on_field = losses.lifted(critique.found, shot.depth_map(), shot.camera)
            terms["landmarks"] = losses.landmarks_3d(
                FRAME_METRES * critique.found, FRAME_METRES * places, on_field, points, inner
            )
        return terms

    def _warping(self, first: _Take, second: _Take) -> Tensor:
        shot = first.shot
        view, rays = first.mesh.view(shot.camera, shot.size), shot.trace.rays
        flow = shot.trace.depth.new_tensor(view.spread(view.interpolate(second.mesh.positions - first.mesh.positions)))
        moved = Shot(
            second.shot.field, shot.camera, shot.size, losses.warped(second.shot.field, shot.trace, flow[rays])
        )
        return losses.volume_warping(shot.trace, moved.trace, (shot.image, moved.image), first.guide.mask[rays])
