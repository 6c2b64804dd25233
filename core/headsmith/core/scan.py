"""A mesh as its file holds it: any topology, units and orientation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int, UInt8

Texture = Path | UInt8[np.ndarray, "H W ..."]
"""An image, or a file that is only opened if it is needed."""


@dataclass(frozen=True, eq=False)
class Scan:
    vertices: Float[np.ndarray, "N 3"]
    """In the file's order."""
    polygons: Int[np.ndarray, "Q 4"]
    """A triangle repeats its last corner."""
    corner_uvs: Float[np.ndarray, "Q 4 2"] | None = None
    """With (0, 0) at the top left. They may lie outside 0..1, where the textures repeat."""
    polygon_materials: Int[np.ndarray, " Q"] | None = None
    materials: tuple[Mapping[str, Texture], ...] = field(default_factory=lambda: ({},))
    """For each material, its textures by kind: albedo, normal, gloss or specular."""
    colors: UInt8[np.ndarray, "N 3"] | None = None

    @cached_property
    def _corners(self) -> tuple[Int[np.ndarray, "T 1"], Int[np.ndarray, "T 3"]]:
        quads = np.flatnonzero(self.polygons[:, 2] != self.polygons[:, 3])
        owners = np.r_[np.arange(len(self.polygons)), quads]
        return owners[:, None], np.repeat([[0, 1, 2], [0, 2, 3]], [len(self.polygons), len(quads)], axis=0)

    @cached_property
    def triangles(self) -> Int[np.ndarray, "T 3"]:
        return np.asarray(self.polygons[self._corners], np.int64)

    @cached_property
    def triangle_uvs(self) -> Float[np.ndarray, "T 3 2"] | None:
        return None if self.corner_uvs is None else self.corner_uvs[self._corners]

    @cached_property
    def triangle_materials(self) -> Int[np.ndarray, " T"]:
        if self.polygon_materials is None:
            return np.zeros(len(self.triangles), int)
        return np.asarray(self.polygon_materials[self._corners[0][:, 0]])
