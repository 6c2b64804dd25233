"""Where heads come from. The in-process pipeline and the client of a server are both a `HeadSource`."""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np
from jaxtyping import UInt8

from headsmith.core.manifest import Manifest
from headsmith.core.options import Options
from headsmith.core.recipe import Recipe
from headsmith.core.stages import Recoloring

StageName = Literal["geometry", "rendermap", "color"]


@dataclass(frozen=True, eq=False)
class Preview:
    """A stage's result, to look at while the next one works: `geometry.glb`, or small PNGs of the maps."""

    stage: StageName
    files: dict[str, bytes]


@dataclass(frozen=True, eq=False)
class Head:
    """A finished head. Names are plain file names, or `shared/NAME` for textures that go beside its folder."""

    recipe: Recipe
    files: dict[str, bytes]
    albedo: UInt8[np.ndarray, "H W 3"] | None = field(default=None, repr=False)
    """The texels of `albedo.png`, if the head was made in this process."""


class HeadSource(Protocol):
    @property
    def manifest(self) -> Manifest: ...

    def stream(self, recipe: Recipe, options: Options) -> Generator[Preview | Head]:
        """Each stage's preview as it is ready, then the head. Closing the generator cancels the rest."""

    def generate(self, recipe: Recipe, options: Options) -> Head:
        """The head alone, without the cost of previews."""

    def recolor(self, job: Recoloring) -> UInt8[np.ndarray, "H W 3"]: ...
