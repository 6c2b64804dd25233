"""G_R's starting point. From the principal components of its data it needs minutes, where noise would need days."""

import numpy as np
import torch
from jaxtyping import Float32
from torch import Tensor
from torch.nn import functional

from headsmith.core.streams import stream
from headsmith.training.skin.complexion import CHANNELS
from headsmith.training.skin.networks import SHAPE_COMPONENTS, TONE, RenderMapGenerator
from headsmith.training.skin.skins import Skins

SHAPE_NOISE_MM = 0.3
"""Directions of the shape map that vary less than this are not enlarged to unit variance."""
LEAST_SPREAD = 1e-4
CHUNK_TEXELS = 2**13


@torch.no_grad()
def start_from_data(generator: RenderMapGenerator, skins: Skins, persons: int) -> None:
    _whiten_shapes(generator, skins.tensor(skins.shape_maps).flatten(1))
    examples, size = skins.draw(stream(0, "starting skins"), persons), skins.size
    maps = torch.empty(persons * CHANNELS, size * size, device=skins.device)
    for texels in torch.arange(size * size, device=skins.device).split(CHUNK_TEXELS):
        maps[:, texels[0] : texels[-1] + 1] = skins.maps(examples, texels).flatten(0, 1)
    importance = skins.tensor(skins.importance() / skins.importance().mean()).view(1, size, size)
    bias = maps @ importance.flatten() / size**2
    maps -= bias[:, None]

    coarse = functional.avg_pool2d(maps.view(-1, size, size), 2).flatten(1)
    coarse_weights, planes = _components(
        coarse, functional.avg_pool2d(importance, 2), generator.coarse.features.shape[1]
    )
    generator.coarse.features.copy_(planes.T)
    for rows, weights in zip(maps.split(CHANNELS), coarse_weights.split(CHANNELS), strict=True):
        rows -= generator.coarse(weights[None], None, size)[0]
    fine_weights, planes = _components(maps, importance, generator.fine.features.shape[1])
    generator.fine.features.copy_(planes.T)

    matrices = torch.cat([coarse_weights, fine_weights, bias[:, None]], 1).unflatten(0, (persons, CHANNELS))
    matrices[:, :3, -1] -= generator.swatch(skins.tensor(examples.cohorts[:, TONE, None]))
    generator.matrix_mean[:CHANNELS] = matrices.mean(0)
    generator.matrix_spread[:CHANNELS] = matrices.std(0) + LEAST_SPREAD


def _components(rows: Float32[Tensor, "N T"], importance: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The weights and the planes, of unit variance, whose product is nearest to the rows where it matters."""
    gram = torch.zeros(len(rows), len(rows), dtype=torch.float64, device=rows.device)
    for part, weights in zip(rows.split(CHUNK_TEXELS, 1), importance.flatten().split(CHUNK_TEXELS), strict=True):
        gram += (part * weights) @ part.T / rows.shape[1]
    variances, axes = (each.flip(-1)[..., :count].float() for each in torch.linalg.eigh(gram))
    spreads = variances.clamp(min=LEAST_SPREAD**2).sqrt()
    return axes * spreads, (axes / spreads).T @ rows


def _whiten_shapes(generator: RenderMapGenerator, shape_maps: Float32[Tensor, "N D"]) -> None:
    generator.shape_mean.copy_(shape_maps.mean(0))
    variances, axes = np.linalg.eigh(torch.cov(shape_maps.T).double().cpu().numpy())
    whitening = (axes / np.sqrt(np.abs(variances) + SHAPE_NOISE_MM**2))[:, -SHAPE_COMPONENTS:]
    generator.shape_axes.copy_(torch.from_numpy(whitening))
