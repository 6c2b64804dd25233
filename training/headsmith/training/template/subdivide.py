"""One step of interpolating subdivision, as a sparse linear operator.

Catmull-Clark would shrink the surface away from the control vertices, which are fitted to scans, and which lids, lips
and parts rest on. Here they stay, and each edge becomes a cubic. Its tangents are centripetal, as measured on the mean
head, so that close rings beside wide ones do not overshoot.
"""

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Float, Int

from headsmith.core.surface import unit
from headsmith.core.template import Template
from headsmith.training.template.build import split_polygons
from headsmith.training.template.levels import Level

Stencil = list[tuple[int, float]]
MOST_POLE_BULGE = 0.35
"""How far a pole's tangent may stray from the edge, as a share of its length."""


def _fans(polygons: list[list[int]]) -> dict[int, list[int]]:
    """The neighbours of each inner vertex, in order around it."""
    following: dict[int, dict[int, int]] = {}
    for polygon in polygons:
        for corner, vertex in enumerate(polygon):
            following.setdefault(vertex, {})[polygon[(corner + 1) % len(polygon)]] = polygon[corner - 1]
    fans = {}
    for vertex, after in following.items():
        if set(after) == set(after.values()):
            fan = [min(after)]
            while len(fan) < len(after):
                fan.append(after[fan[-1]])
            fans[vertex] = fan
    return fans


def _tangent(vertex: int, towards: int, fan: list[int] | None, mean: Float[np.ndarray, "V 3"]) -> Stencil:
    """The derivative at `vertex` of the curve to `towards`, in shares of the steps to its neighbours."""
    if fan is None:
        return [(towards, 1.0)]
    steps, place = mean[fan] - mean[vertex], fan.index(towards)
    lengths = np.linalg.norm(steps, axis=1)
    if len(fan) == 4:
        behind, ahead = np.sqrt(lengths[[place - 2, place]])
        return [(towards, behind / (behind + ahead)), (fan[place - 2], -(ahead**2) / (behind * (behind + ahead)))]
    # At a pole, the steps are laid into the plane that fits them best.
    directions = unit(steps)
    plane = np.linalg.svd(directions - directions.mean(0), full_matrices=False)[0][:, :2]
    shares = (plane @ plane[place]) * lengths[place] / lengths
    stray = np.linalg.norm(shares @ steps - steps[place]) / lengths[place]
    kept = min(1.0, MOST_POLE_BULGE / max(stray, 1e-9))
    return [*zip(fan, (shares * kept).tolist(), strict=True), (towards, 1 - kept)]


def subdivide(template: Template, mean: Float[np.ndarray, "V 3"]) -> Level:
    """Four quads for each quad. Edges of the neck ring stay whole, so that every LOD has the same ring."""
    sides = np.where(template.polygons[:, 2] == template.polygons[:, 3], 3, 4)
    polygons = [polygon[:count] for polygon, count in zip(template.polygons.tolist(), sides, strict=True)]
    fans, ring = _fans(polygons), set(template.paths["neck_ring"].tolist())
    stencils: list[Stencil] = [[(vertex, 1.0)] for vertex in range(len(mean))]
    middles: dict[frozenset[int], int] = {}

    def middle(start: int, end: int) -> int:
        if (edge := frozenset((start, end))) not in middles:
            stencil = [(start, 0.5), (end, 0.5)]
            for vertex, towards in ((start, end), (end, start)):
                for other, share in _tangent(vertex, towards, fans.get(vertex), mean):
                    stencil += [(other, share / 8), (vertex, -share / 8)]
            middles[edge] = len(stencils)
            stencils.append(stencil)
        return middles[edge]

    quads: list[list[int]] = []
    quad_uvs: list[list[np.ndarray]] = []
    for polygon, corner_uvs in zip(polygons, template.uvs[template.polygon_uvs], strict=True):
        count = len(polygon)
        uvs = corner_uvs[:count]
        edges = [middle(polygon[corner], polygon[(corner + 1) % count]) for corner in range(count)]
        edge_uvs, centre_uv = (uvs + np.roll(uvs, -1, 0)) / 2, uvs.mean(0)
        of_edges, of_corners = (1 / 2, -1 / 4) if count == 4 else (4 / 9, -1 / 9)
        centre = len(stencils)
        stencils.append([(vertex, share * of_edges) for edge in edges for vertex, share in stencils[edge]])
        stencils[centre] += [(vertex, of_corners) for vertex in polygon]
        whole = [{polygon[corner], polygon[(corner + 1) % count]} <= ring for corner in range(count)]
        for corner in range(count):
            ahead, behind = (corner + 1) % count, corner - 1
            corners = [(polygon[corner], uvs[corner])]
            corners += [(polygon[ahead], uvs[ahead])] if whole[corner] else [(edges[corner], edge_uvs[corner])]
            corners += [
                (centre, centre_uv),
                (centre, centre_uv) if whole[behind] else (edges[behind], edge_uvs[behind]),
            ]
            quads.append([point for point, _ in corners])
            quad_uvs.append([uv for _, uv in corners])

    rows = np.arange(len(stencils)).repeat([len(stencil) for stencil in stencils])
    columns, shares = np.concatenate(stencils).T
    operator = sparse.csr_array((shares, (rows, columns.astype(int))), shape=(len(stencils), len(mean)))
    faces: Int[np.ndarray, "Q 4"] = np.array(quads)
    return Level(operator, faces, np.array(quad_uvs), split_polygons(faces, operator @ mean))
