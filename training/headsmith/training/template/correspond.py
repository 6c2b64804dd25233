"""Binding one topology's vertices to another's surface, without mistaking one lip for the other or inside for out."""

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Float, Int

from headsmith.core.template import Template
from headsmith.training.registration.surface import Surface
from headsmith.training.template.falloff import Falloff

OUTSIDE, MOUTH, LEFT_SOCKET, RIGHT_SOCKET = range(4)
LIP_REACH_M = 0.012
LIP_OVERLAP = 0.4
"""At the corners of the mouth, where the lips run into each other, either may serve."""


def opening_loops(paths: dict[str, Int[np.ndarray, " length"]]) -> dict[int, Int[np.ndarray, " loop"]]:
    """The closed line around the mouth and around each eye."""
    names = {MOUTH: "lip", LEFT_SOCKET: "lid_left", RIGHT_SOCKET: "lid_right"}
    return {pocket: np.r_[paths[f"upper_{name}"], paths[f"lower_{name}"][-2:0:-1]] for pocket, name in names.items()}


def pockets(template: Template, falloff: Falloff) -> Int[np.ndarray, " V"]:
    """For each vertex, the pocket that it is in, or `OUTSIDE`."""
    labels = np.full(falloff.count, OUTSIDE)
    for pocket, loop in opening_loops(template.paths).items():
        labels[falloff.enclosed(loop, template.landmarks["crown"])] = pocket
    return labels


def _lip_sides(template: Template, falloff: Falloff) -> Float[np.ndarray, " V"]:
    """1 on the upper lip and -1 on the lower, fading to 0 at the corners and away from the mouth."""
    upper, lower = template.paths["upper_lip"], template.paths["lower_lip"]
    lips = np.r_[upper[1:-1], lower[1:-1], upper[[0, -1]]]
    sides = falloff.blend(lips) @ np.r_[np.ones(len(upper) - 2), -np.ones(len(lower) - 2), 0, 0]
    return np.asarray(sides * (falloff.distances(lips) < LIP_REACH_M))


def correspond(template: Template, source: Template) -> sparse.csr_array:
    """The matrix from values on `source` to values on `template`, two topologies that lie on the same head."""
    if np.array_equal(template.polygons, source.polygons):
        return sparse.eye_array(len(source.vertices), format="csr")
    own, other = (Falloff(each.vertices.astype(float), each.polygons) for each in (template, source))
    own_pockets, other_pockets = pockets(template, own), pockets(source, other)[source.triangles].max(1)
    own_sides = np.sign(np.trunc(_lip_sides(template, own) / LIP_OVERLAP))
    other_sides = _lip_sides(source, other)[source.triangles].mean(1)
    blocks, order = [], []
    for pocket, side in np.unique(np.c_[own_pockets, own_sides], axis=0):
        chosen = np.flatnonzero((own_pockets == pocket) & (own_sides == side))
        surface = Surface(source.vertices, source.triangles[(other_pockets == pocket) & (other_sides * side >= 0)])
        blocks.append(surface.matrix(surface.nearest(template.vertices[chosen])))
        order.append(chosen)
    return sparse.csr_array(sparse.vstack(blocks, "csr")[np.concatenate(order).argsort()])
