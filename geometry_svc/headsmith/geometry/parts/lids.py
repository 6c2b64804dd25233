"""The edges of one eye's lids in every pose, which lashes and the tear line ride."""

# Otherwise jaxtyping builds new classes each time that an inner function is defined.
from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
from jaxtyping import Float, Int

from headsmith.core.template import Template
from headsmith.geometry.parts.eyeballs import SIDES
from headsmith.geometry.parts.piece import Piece, moving_shapes
from headsmith.geometry.rigged_skin import RiggedSkin

Level = Literal["upper", "lower"]
Edge = Literal["lid", "lashes"]
LEVELS: tuple[Level, Level] = ("upper", "lower")


@dataclass(frozen=True, eq=False)
class Lids:
    """Points are relative to the eye's centre, and a right eye is mirrored to look like a left one."""

    side: int
    center: Float[np.ndarray, " 3"]
    radius: float
    shapes: Int[np.ndarray, " P-1"]
    gazes: Float[np.ndarray, "P 3"]
    weights: Float[np.ndarray, " J"]
    paths: dict[tuple[Level, Edge], Float[np.ndarray, "P length 3"]]

    @classmethod
    def of(cls, template: Template, skin: RiggedSkin, side: int) -> Self:
        edges: tuple[Edge, Edge] = ("lid", "lashes")
        paths = {(level, edge): template.paths[f"{level}_{edge}_{SIDES[side]}"] for level in LEVELS for edge in edges}
        ridden = np.concatenate(list(paths.values()))
        shapes = moving_shapes(skin.shape_offsets[:, ridden])
        center, mirror = skin.eye_centers[side], np.array([1.0 - 2 * side, 1, 1])

        def poses(path: Int[np.ndarray, " length"]) -> Float[np.ndarray, "P length 3"]:
            offsets = np.r_[np.zeros((1, len(path), 3)), skin.shape_offsets[:, path][shapes]]
            return np.asarray((skin.vertices[path] + offsets - center) * mirror)

        return cls(
            side=side,
            center=center,
            radius=float(skin.eye_radii[side]),
            shapes=shapes,
            gazes=np.r_[[(0, 0, 1)], skin.eye_rotations[shapes, side, :, 2]] * mirror,
            weights=skin.weights[ridden].mean(0),
            paths={key: poses(path) for key, path in paths.items()},
        )

    @cached_property
    def _shares(self) -> dict[tuple[Level, Edge], Float[np.ndarray, " length"]]:
        """How far along its edge each point lies at rest."""
        steps = {key: np.linalg.norm(np.diff(path[0], axis=0), axis=1).cumsum() for key, path in self.paths.items()}
        return {key: np.append(0, lengths) / lengths[-1] for key, lengths in steps.items()}

    def at(self, level: Level, edge: Edge, along: Float[np.ndarray, " N"]) -> Float[np.ndarray, "P N 3"]:
        """Points of an edge, by their share of its length at rest, from the inner corner."""
        path, shares = self.paths[level, edge], self._shares[level, edge]
        places = np.interp(along, shares, np.arange(len(shares)))
        before = np.minimum(places.astype(int), len(shares) - 2)
        first = path.take(before, 1)
        return np.asarray(first + (path.take(before + 1, 1) - first) * (places - before)[:, None])

    def piece(
        self,
        positions: Float[np.ndarray, "P ... 3"],
        normals: Float[np.ndarray, "P ... 3"],
        uvs: Float[np.ndarray, "... 2"],
        polygons: Int[np.ndarray, "Q 4"],
    ) -> Piece:
        """What was built on these lids, back in the head's frame."""
        mirror, poses = (1 - 2 * self.side, 1, 1), (len(positions), -1, 3)
        positions, normals = positions.reshape(poses) * mirror + self.center, normals.reshape(poses) * mirror
        piece = Piece(self.shapes, positions, normals, uvs.reshape(-1, 2), polygons, self.weights)
        return piece.turned_over() if self.side else piece
