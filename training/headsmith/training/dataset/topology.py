"""Scans that already share one topology and one UV layout, and so need no wrap of their own."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int

from headsmith.core.errors import InputError
from headsmith.core.pack import Pack
from headsmith.core.scan import Scan
from headsmith.core.template import Template
from headsmith.geometry.shape_fit import rigid_motion
from headsmith.training.registration.pose import pose_from_points
from headsmith.training.registration.prior import Prior
from headsmith.training.registration.register import WELD_SHARE, register, register_file
from headsmith.training.registration.surface import Surface, weld
from headsmith.training.template import carry_over

UV_TOLERANCE = 1e-4
ON_FACE_METRES = 0.002


def same_layout(first: Scan, other: Scan) -> bool:
    if len(first.vertices) != len(other.vertices) or not np.array_equal(first.polygons, other.polygons):
        return False
    if first.corner_uvs is None or other.corner_uvs is None:
        return first.corner_uvs is other.corner_uvs
    return bool(abs(first.corner_uvs - other.corner_uvs).max() < UV_TOLERANCE)


@dataclass(frozen=True, eq=False)
class SharedTopology:
    template: Template
    """The studio's topology and atlas, with our regions, paths and landmarks."""
    heads: Float[np.ndarray, "N V 3"]
    """In the template's frame."""
    wrap: Surface
    """Our template on the mean of the heads."""
    polygons: Int[np.ndarray, "Q 4"]
    """The scans' own polygons, by the template's vertices, or -1 at a vertex that it does not keep."""

    def at_corners(self, values: Float[np.ndarray, "Q 4 ..."]) -> Float[np.ndarray, "T 3 ..."]:
        """What is given at the corners of the scans' polygons, at those of the template's triangles.

        A triangle that the scans lack, such as the lining given to an open eye, takes the first polygon's.
        """
        owners = self._owners
        corners = (self.polygons[owners][:, None] == self.template.triangles[..., None]).argmax(2)
        return np.asarray(values[owners[:, None], corners])

    @cached_property
    def _owners(self) -> Int[np.ndarray, " T"]:
        holding = {
            frozenset(three): number
            for number, polygon in enumerate(self.polygons.tolist())
            for three in combinations(polygon, 3)
        }
        return np.array([holding.get(frozenset(triangle), 0) for triangle in self.template.triangles.tolist()])


def share_topology(
    prior: Prior, layout: Scan, shapes: Iterable[Float[np.ndarray, "N 3"]], mesh: Path
) -> SharedTopology:
    """Stand each shape in our frame, wrap their mean once, and carry the template over through that wrap.

    `layout` is the first scan, as read from `mesh`.
    """
    _, first = register_file(prior, mesh)
    placed = first.pose.from_mesh(layout.vertices)
    face = Surface(first.vertices, prior.template.triangles[(prior.face > 0.5)[prior.template.triangles].all(1)])
    on_face = face.distances(placed) < ON_FACE_METRES
    heads = []
    for vertices in shapes:
        pose = pose_from_points(placed[on_face], vertices[on_face])
        scale = pose.with_units()[0].scale if first.units else first.pose.scale
        rotation, translation = rigid_motion(placed, vertices / scale, on_face * 1.0)
        heads.append((vertices / scale - translation) @ rotation)
    mean = np.mean(heads, axis=0)
    if np.array_equal(layout.polygons, prior.template.polygons):
        return SharedTopology(prior.template, np.array(heads), Surface(mean, prior.template.triangles), layout.polygons)
    if not np.array_equal(prior.template.polygons, Template.load(Pack.open()).polygons):
        raise InputError("a new topology can only be carried over from the default one: leave out --pack")
    # Only seams are joined: a loose part, such as a tear line, may share its corners with the skin that it lies on.
    joined, rim = np.arange(len(mean)), np.flatnonzero(Surface(mean, layout.triangles).rim)
    joined[rim] = rim[weld(mean[rim], float(np.ptp(mean, axis=0).max()) * WELD_SHARE)]
    polygons = joined[layout.polygons]
    wrapped = register(prior, Scan(mean, polygons))
    vertices = wrapped.pose.to_mesh(wrapped.vertices)
    facing, corner_uvs = polygons, layout.corner_uvs
    if wrapped.skin_reversed:
        backwards = np.where(polygons[:, 2:3] == polygons[:, 3:], [2, 1, 0, 0], [3, 2, 1, 0])
        facing = np.take_along_axis(polygons, backwards, 1)
        corner_uvs = None if corner_uvs is None else np.take_along_axis(corner_uvs, backwards[..., None], 1)
    template, kept = carry_over(vertices, mean, facing, corner_uvs)
    numbers = np.full(len(mean), -1)
    numbers[kept] = np.arange(len(kept))
    return SharedTopology(
        template, np.array(heads)[:, kept], Surface(vertices, prior.template.triangles), numbers[polygons]
    )
