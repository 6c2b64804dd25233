"""The three stages of MUNCH's figure 3. A stage and its gRPC client both have these signatures."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from jaxtyping import Float32, UInt8

from headsmith.core.maps import RenderMaps
from headsmith.core.mesh import Geometry
from headsmith.core.options import Options, Size
from headsmith.core.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Recoloring:
    """An albedo and the colours that its regions should have."""

    pack: str
    """The digest of the pack whose atlas the albedo is in."""
    albedo: UInt8[np.ndarray, "H W 3"]
    regions: UInt8[np.ndarray, "H W 4"] | None
    """As in `RenderMaps`. Without them the pack's own masks serve."""
    colors: dict[str, str]
    """`#rrggbb` for any of skin, lips, brows and tongue. A region left out does not change."""
    color_map: UInt8[np.ndarray, "rows columns 4"] | None = None
    """A painted semantic colour map, which overrides `colors` where it is opaque."""

    @classmethod
    def of(cls, recipe: Recipe, maps: RenderMaps) -> Self:
        """A head's maps, to its recipe's colours. The eyes lie outside this atlas."""
        return cls(recipe.pack, maps.albedo, maps.regions, recipe.colors.model_dump(exclude={"eyes"}))


class GeometryStage(Protocol):
    def build(self, recipe: Recipe, options: Options) -> Geometry: ...


class RenderMapStage(Protocol):
    def render(self, recipe: Recipe, shape_map: Float32[np.ndarray, "rows rows 3"], size: Size) -> RenderMaps: ...


class ColorStage(Protocol):
    def recolor(self, job: Recoloring) -> UInt8[np.ndarray, "H W 3"]: ...
