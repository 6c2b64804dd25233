"""Inversion: the field that shows a given portrait, so that it can be turned and given another expression.

The slides' follow-up tunes the style vector w and then the whole generator. We tune w and, in place of the generator,
planes of colour on the head at rest. These cannot dent the surface, and follow any expression.
"""

from dataclasses import dataclass, replace

import torch
from jaxtyping import Float32
from torch import Tensor
from torch.nn import functional

from headsmith.portrait.codes import Codes
from headsmith.portrait.generator import Field, Generator
from headsmith.portrait.shot import Shot

STEPS = 80
RAYS = 6000
"""In each step."""
OVERLAY_CELLS = (24, 192)
RATES = (0.01, 0.006, 0.012, 0.1)
"""For w, the two overlays and the backdrop."""
SURFACE_WEIGHT = 30.0
"""For each metre that the surface moves."""
SMOOTH_WEIGHT = 0.25
BACKDROP_SMOOTH_WEIGHT = 0.3
LEAST_FACING = 0.3
"""A surface that is seen more obliquely than this cosine may be showing the backdrop."""


@dataclass(frozen=True, eq=False)
class Tuning:
    style_shift: Float32[Tensor, "1 W"]
    coarse: Float32[Tensor, "3 3 H W"]
    fine: Float32[Tensor, "3 3 H W"]
    backdrop: Float32[Tensor, "1 3 H W"]

    def field(self, generator: Generator, codes: Codes) -> Field:
        overlay = self.fine + functional.interpolate(self.coarse, self.fine.shape[2], mode="bilinear")
        return replace(generator.forward(codes, self.style_shift), overlay=overlay[None], backdrop_logits=self.backdrop)


def invert(codes: Codes, start: Shot, picture: Float32[Tensor, "1 3 size size"]) -> Tuning:
    """`start` shows these codes as the picture is framed."""
    generator, trace = start.field.generator, start.trace
    facing = -(start.normals * trace.steps).sum(1)
    seen = ((trace.coverage > 0.9) & (facing > LEAST_FACING)).nonzero()[:, 0]
    points, normals, colors = trace.surface[seen], start.normals[seen], picture[0].flatten(1).T[trace.rays[seen]]
    outside = 1 - start.silhouette()
    heights = start.field(points[None])[0]
    coarse, fine = (picture.new_zeros(3, 3, cells, cells) for cells in OVERLAY_CELLS)
    tuning = Tuning(
        picture.new_zeros(1, generator.architecture.style), coarse, fine, start.field.backdrop_logits.clone()
    )
    tensors = [each.requires_grad_() for each in vars(tuning).values()]
    optimizer = torch.optim.Adam([{"params": [each], "lr": rate} for each, rate in zip(tensors, RATES, strict=True)])
    schedule, random = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS), torch.Generator().manual_seed(0)
    with torch.enable_grad():
        for _ in range(STEPS):
            rays, field = torch.randperm(len(points), generator=random)[:RAYS], tuning.field(generator, codes)
            distances, features = field(points[None, rays])
            loss = (field.shade(features, normals[None, rays], [start.camera])[0] - colors[rays]).abs().mean()
            loss += SURFACE_WEIGHT * (distances - heights[:, rays]).abs().mean()
            loss += SMOOTH_WEIGHT * sum(
                each.diff(dim=axis).square().mean().add(1e-6).sqrt() for each in tensors[1:3] for axis in (2, 3)
            )
            loss += (outside * (field.backdrop(start.size) - picture).abs()).mean()
            # The picture says nothing of the backdrop behind the head.
            loss += BACKDROP_SMOOTH_WEIGHT * sum(tuning.backdrop.diff(dim=axis).square().mean() for axis in (2, 3))
            optimizer.zero_grad()
            torch.autograd.backward(loss, inputs=tensors)
            optimizer.step()
            schedule.step()
    return Tuning(*(each.detach() for each in tensors))
