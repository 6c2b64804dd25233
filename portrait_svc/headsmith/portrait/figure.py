"""The morphable model that portraits obey: a recipe's head as one mesh, with its 52 expression shapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Bool, Float, Float32, Int32

from headsmith.core.mesh import HeadMesh, Material, Primitive
from headsmith.core.options import Options
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.core.template import Template
from headsmith.geometry.lod import SkinLod
from headsmith.geometry.stage import GeometryService

FIGURE_OPTIONS = Options(lods=(1,))
SOLID: tuple[Material, ...] = ("skin", "eyes", "teeth", "tongue")
"""These have the same vertices in every head of a pack. The skin's come first."""
FACE_REGIONS = ("face", "lips", "eyelids", "eye_sockets", "mouth_interior")


@dataclass(frozen=True, eq=False)
class Figure:
    positions: Float32[np.ndarray, "N 3"]
    triangles: Int32[np.ndarray, "T 3"]
    shapes: sparse.csr_array
    """A row of offsets for each expression shape."""

    @classmethod
    def of(cls, primitives: Sequence[Primitive]) -> Self:
        firsts = np.cumsum([0, *(len(part.positions) for part in primitives)])
        return cls(
            np.concatenate([part.positions for part in primitives]),
            np.concatenate([part.triangles + first for part, first in zip(primitives, firsts, strict=False)]),
            sparse.hstack([_shape_rows(part) for part in primitives], "csr"),
        )

    def offsets(self, expression: Float[np.ndarray, " E"]) -> Float32[np.ndarray, "N 3"]:
        return np.asarray(expression.astype(np.float32) @ self.shapes).reshape(-1, 3)

    def posed(self, expression: Float[np.ndarray, " E"]) -> Float32[np.ndarray, "N 3"]:
        return np.asarray(self.positions + self.offsets(expression))


def _shape_rows(part: Primitive) -> sparse.csr_array:
    morphs = part.morphs
    columns = (3 * morphs.vertices[:, None] + np.arange(3, dtype=np.int32)).ravel()
    shape = (len(morphs.starts) - 1, part.positions.size)
    return sparse.csr_array((morphs.position_offsets.ravel(), columns, 3 * morphs.starts), shape)


def parts(mesh: HeadMesh, materials: Sequence[Material]) -> list[Primitive]:
    return [part for material in materials for part in mesh.primitives if part.material == material]


class Figures:
    """The figures of one pack. It reads the pack on first use."""

    def __init__(self, pack: Pack) -> None:
        self._pack = pack
        self._geometry = GeometryService(pack)

    @cached_property
    def template(self) -> Template:
        return Template.load(self._pack)

    @cached_property
    def skin(self) -> SkinLod:
        return SkinLod.load(self._pack, FIGURE_OPTIONS.lods[0])

    def of(self, recipe: Recipe) -> Figure:
        return Figure.of(parts(self._geometry.build(recipe, FIGURE_OPTIONS).meshes[0], SOLID))

    def on_skin(self, values: Float[np.ndarray, "V *channels"]) -> Float[np.ndarray, "skin *channels"]:
        """Values at the template's vertices, carried to a figure's skin vertices."""
        return np.asarray((self.skin.operator @ values)[self.skin.points])

    def face(self, figure: Figure) -> Bool[np.ndarray, " T"]:
        """The triangles that make the mask M. Beyond it, a field is free to grow hair and clothes."""
        weights = self.on_skin(np.max([self.template.regions[name] for name in FACE_REGIONS], 0))
        weights = np.pad(weights, (0, len(figure.positions) - len(weights)), constant_values=1)
        return np.asarray(weights[figure.triangles].mean(1) > 0.5)
