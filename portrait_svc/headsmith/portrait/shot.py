"""One person's field as one camera sees it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from jaxtyping import Bool, Float32, Int
from torch import Tensor
from torch.nn import functional

from headsmith.portrait.camera import Camera, pixel_places
from headsmith.portrait.generator import Field
from headsmith.portrait.mesh_view import MeshView
from headsmith.portrait.sampler import Guide
from headsmith.portrait.volume import Sampling, Trace, distance_grid, normals_at, trace

OUTLINE_BLUR = 0.6
FLAT_NORMAL = (0.5, 0.5, 1.0)


@dataclass(frozen=True, eq=False)
class PosedMesh:
    """The conditioning mesh, in its expression."""

    positions: Float32[np.ndarray, "N 3"]
    triangles: Int[np.ndarray, "T 3"]
    face: Bool[np.ndarray, " T"]

    def view(self, camera: Camera, size: int) -> MeshView:
        return MeshView.draw(camera.project(self.positions), self.triangles, size)

    def guide(self, camera: Camera, size: int, device: torch.device, shrunk: float = 1.0) -> Guide:
        view = self.view(camera, size)
        depths = view.spread(view.interpolate(camera.project(self.positions)[:, 2:])[:, 0])
        return Guide(torch.tensor(depths, device=device), torch.tensor(view.mask(self.face), device=device), shrunk)


@dataclass(frozen=True, eq=False)
class Shot:
    field: Field
    camera: Camera
    size: int
    trace: Trace

    @classmethod
    def take(
        cls,
        field: Field,
        camera: Camera,
        size: int,
        sampling: Sampling,
        guide: Guide | None,
        grid: Tensor | None = None,
    ) -> Self:
        """Shots of one field may share its `distance_grid`."""
        grid = distance_grid(field, sampling.proposal_cells, field.paints.device) if grid is None else grid
        origins, steps = (grid.new_tensor(each) for each in camera.rays(pixel_places(size)))
        return cls(field, camera, size, trace(field, grid, origins, steps, sampling, guide))

    @cached_property
    def normals(self) -> Float32[Tensor, "R 3"]:
        return normals_at(self.field, self.trace.surface.detach())

    @cached_property
    def image(self) -> Float32[Tensor, "1 3 size size"]:
        colors = self.field.shade(self.trace.gathered(self.trace.features)[None], self.normals[None], [self.camera])[0]
        return self._smoothed(self.over(self.field.backdrop(self.size), colors))

    def normal_map(self) -> Float32[Tensor, "1 3 size size"]:
        """In the camera's frame: red is right, green is up, and blue is toward it."""
        flat = self.normals.new_tensor(FLAT_NORMAL)[None, :, None, None].expand(-1, -1, self.size, self.size)
        return self._smoothed(self.over(flat, (self.normals @ flat.new_tensor(self.camera.axes).T + 1) / 2))

    def depth_map(self) -> Float32[Tensor, "1 1 size size"]:
        """Metres behind the pivot, which is 0 where nothing is."""
        return self.over(self.trace.depth.new_zeros(1, 1, self.size, self.size), self.trace.depth[:, None])

    def silhouette(self) -> Float32[Tensor, "1 1 size size"]:
        coverage = self.trace.coverage[:, None]
        return self.over(coverage.new_zeros(1, 1, self.size, self.size), torch.ones_like(coverage))

    def over(self, backdrop: Float32[Tensor, "1 C size size"], values: Float32[Tensor, "R C"]) -> Tensor:
        """A picture of a value for each traced ray."""
        flat, rays = backdrop[0].flatten(1), self.trace.rays
        return flat.index_copy(1, rays, flat[:, rays].lerp(values.T, self.trace.coverage)).view(backdrop.shape)

    def _smoothed(self, image: Float32[Tensor, "1 3 size size"]) -> Float32[Tensor, "1 3 size size"]:
        """One ray for each pixel leaves steps in the outline, so that alone is blurred."""
        both = torch.cat([image, self.silhouette().detach()], 1)
        blurred, share = functional.avg_pool2d(both, 3, 1, 1, count_include_pad=False).split([3, 1], 1)
        return image.lerp(blurred, OUTLINE_BLUR * (4 * share * (1 - share)).clamp(0, 1))
