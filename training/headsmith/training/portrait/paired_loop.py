"""The warm start: the generator learns from our own renders, paired with the meshes that they show.

The slides have no such phase. It needs no volume rendering, and so costs little beside adversarial training.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from jaxtyping import Float32, UInt8
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn import functional

from headsmith.core.streams import stream
from headsmith.portrait.camera import PIVOT_METRES, Camera
from headsmith.portrait.codes import Codes
from headsmith.portrait.face_space import FaceSpace
from headsmith.portrait.generator import HALF_BOX_METRES, Generator
from headsmith.portrait.volume import normal_probes, slopes
from headsmith.training.loop import Loop, ramped
from headsmith.training.portrait.cast import Cast
from headsmith.training.portrait.lighting import Lighting
from headsmith.training.portrait.poses import draw_camera, draw_expression
from headsmith.training.portrait.renders import BACKDROP, render
from headsmith.training.portrait.sitters import sample_sheet

RENDER_PIXELS = 208
KEPT_PIXELS, KEPT_POINTS = 1536, 384
ALL_ROUND_ODDS = 0.15
FEATURE_ODDS = 4.0
"""How much more often a pixel of the eyes or the mouth is kept."""
NEAR_METRES = 0.012
UNSURE_METRES = 0.003
"""Nearer than this, the nearest vertex cannot tell inside from outside."""
PERSONS, PIXELS, NORMALS, CLEAR, POINTS = 16, 448, 96, 96, 96
ASIDE, ASIDE_METRES, ASIDE_WEIGHT = 160, 0.045, 0.25
RATES = {"planes": 0.02, "layers": 0.003}
WEIGHTS = {
    "color": 30.0,
    "surface": 0.5,
    "normal": 2.0,
    "solid": 0.5,
    "warp": 1.0,
    "smooth_warp": 20.0,
    "smooth_identity": 2.0,
    "backdrop": 1.0,
}
"""Distances are in millimetres."""
TRAIT_NOISE = 0.05
"""So that the traits cannot name a member of the cast."""


@dataclass(frozen=True, eq=False)
class Pairs:
    codes: list[Codes]
    cameras: list[Camera]
    pixels: Float32[np.ndarray, "P kept 16"]
    """Position, normal, place on the mean head in this expression and at rest, whether it is skin, and colour."""
    points: Float32[np.ndarray, "P kept 4"]
    """A position in the volume, and its signed distance, or 0 where that is not known."""

    @classmethod
    def shoot(cls, cast: Cast, space: FaceSpace, seeds: Iterable[int]) -> Self:
        regions = {name: cast.figures.on_skin(each) for name, each in cast.figures.template.regions.items()}
        beyond = (0, len(cast.mean) - len(regions["face"]))
        outer = np.pad(np.maximum(regions["mouth_interior"], regions["eye_sockets"]) < 0.5, beyond)
        odds = 1 + np.pad(regions["face"] + FEATURE_ODDS * (regions["lips"] + regions["eyelids"]), beyond)
        odds[~outer] += 2 * FEATURE_ODDS
        odds[cast.figures.skin.ring_vertices] += FEATURE_ODDS
        rows = []
        for seed in seeds:
            random = stream(seed, "pairs")
            member, expression, camera = cast.draw(random), draw_expression(random, 0.1), draw_camera(random)
            if random.random() < ALL_ROUND_ODDS:
                camera = Camera(random.uniform(-np.pi, np.pi), 2 * camera.pitch)
            made = render(cast, member, expression, camera, Lighting.studio(), RENDER_PIXELS)
            still = cast.mean + member.figure.offsets(expression)
            values = made.view.interpolate(np.c_[made.positions, made.normals, still, cast.mean, outer, odds])
            kept = random.choice(len(values), KEPT_PIXELS, p=values[:, -1] / values[:, -1].sum())
            colors = made.picture.reshape(-1, 4)[made.view.pixels[kept], :3] / np.float32(255)

            near = values[kept[: KEPT_POINTS * 2 // 3], :3] + random.normal(0, NEAR_METRES, (KEPT_POINTS * 2 // 3, 3))
            far = PIVOT_METRES + random.uniform(-1.2, 1.2, (KEPT_POINTS - len(near), 3)) * HALF_BOX_METRES
            points = np.concatenate([near, far])
            gaps, nearest = KDTree(made.positions, balanced_tree=False).query(points)
            heights = ((points - made.positions[nearest]) * made.normals[nearest]).sum(1)
            signed = np.where(
                outer[nearest], heights * (abs(heights) > UNSURE_METRES), -gaps * (gaps > 2 * NEAR_METRES)
            )
            signed = np.where(np.isin(nearest, cast.figures.skin.ring_vertices), gaps, signed)
            codes = Codes.of(space, member.recipe, member.figure, expression)
            rows.append((codes, camera, np.c_[values[kept, :-1], colors], np.c_[points, signed].astype(np.float32)))
        codes_of_rows, cameras, pixels, volume = zip(*rows, strict=True)
        return cls(list(codes_of_rows), list(cameras), np.array(pixels), np.array(volume))


class PairedLoop(Loop):
    def __init__(self, generator: Generator, cast: Cast, space: FaceSpace, pairs: Pairs, steps: int) -> None:
        self.generator, self.cast, self.space, self.pairs = generator, cast, space, pairs
        optimizers = {
            "planes": torch.optim.Adam(generator.planes.parameters(), betas=(0.9, 0.999), eps=1e-7, fused=True),
            "layers": torch.optim.Adam(generator.layer_parameters(), betas=(0.9, 0.99), fused=True),
        }
        super().__init__("warm_start", steps, {"generator": generator}, optimizers)

    def step(self, step: int, random: np.random.Generator) -> dict[str, Tensor]:
        for name, optimizer in self.optimizers.items():
            optimizer.param_groups[0]["lr"] = RATES[name] * ramped(step, self.total_steps)
        rows = random.integers(len(self.pairs.codes), size=PERSONS)
        codes, cameras = Codes.join([self.pairs.codes[row] for row in rows]), [self.pairs.cameras[row] for row in rows]
        tensor = codes.free.new_tensor
        traits = codes.traits + tensor(random.normal(0, TRAIT_NOISE, codes.traits.shape))
        field = self.generator(replace(codes, traits=traits, free=tensor(random.standard_normal(codes.free.shape))))
        pixels = tensor(self.pairs.pixels[rows[:, None], random.choice(KEPT_PIXELS, PIXELS, replace=False)])
        positions, normals, still, resting, is_skin, colors = pixels.split([3, 3, 3, 3, 1, 3], 2)
        volume = tensor(self.pairs.points[rows[:, None], random.choice(KEPT_POINTS, POINTS, replace=False)])
        # Whatever lies between a pixel and the camera is empty.
        eyes = tensor(np.array([PIVOT_METRES + camera.distance_metres * camera.axes[2] for camera in cameras]))
        lifts = tensor(0.002 + 0.04 * random.random((PERSONS, CLEAR, 1)) ** 2)
        clear = positions[:, -CLEAR:].lerp(eyes[:, None], lifts)

        points = [positions, normal_probes(positions[:, :NORMALS]).flatten(1, 2), clear, volume[..., :3]]
        places = field.unwarp(torch.cat(points, 1))
        distances, features = field.decode(*(each.detach() for each in places))
        on, probed, before, around = (1000 * distances).split([each.shape[1] for each in points], 1)
        warp_misses = (places[0][:, :PIXELS] - still).norm(dim=2) + is_skin[..., 0] * (
            places[1][:, :PIXELS] - resting
        ).norm(dim=2)
        # Left alone, the warp folds in the space beside a head, where a wider one would be.
        aside = normals[:, :ASIDE] * tensor(ASIDE_METRES * random.random((PERSONS, ASIDE, 1)))
        aside_misses = (field.unwarp(positions[:, :ASIDE] + aside)[0] - still[:, :ASIDE] - aside).norm(dim=2)
        wanted = 1000 * volume[..., 3]
        front, identity = field.expression_warp[0], self.generator.planes["identity"]
        losses = {
            "color": functional.smooth_l1_loss(field.shade(features[:, :PIXELS], normals, cameras), colors, beta=0.05),
            "surface": functional.smooth_l1_loss(on, torch.zeros_like(on), beta=0.5),
            "normal": (slopes(probed.unflatten(1, (-1, 4)) / 1000) - normals[:, :NORMALS]).norm(dim=2).mean(),
            "solid": (0.5 - before).relu().mean()
            + (wanted.abs().clamp_max(20) * 0.7 - wanted.sign() * around).relu().mean(),
            "warp": 1000 * (warp_misses.mean() + ASIDE_WEIGHT * aside_misses.mean()),
            "smooth_warp": front.diff(dim=2).abs().mean() + front.diff(dim=3).abs().mean(),
            "smooth_identity": identity.diff(n=2, dim=2).abs().mean() + identity.diff(n=2, dim=3).abs().mean(),
            "backdrop": (field.backdrop_logits.sigmoid() - tensor(BACKDROP)[:, None, None]).square().mean(),
        }
        self.descend(torch.stack([WEIGHTS[name] * loss for name, loss in losses.items()]).sum(), *RATES)
        return losses

    def sheet(self) -> UInt8[np.ndarray, "rows columns 3"]:
        return sample_sheet(self.generator, self.cast, self.space)
