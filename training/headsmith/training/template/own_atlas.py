"""The atlas of a studio's topology: its own UVs where they will do, else repacked, else made afresh."""

import cv2
import igl
import numpy as np
import scipy.sparse as sparse
from jaxtyping import Float, Int
from scipy.sparse.csgraph import dijkstra

from headsmith.core.raster import cover
from headsmith.core.surface import face_normals, smoothstep
from headsmith.core.template import Template
from headsmith.training.registration.surface import pieces
from headsmith.training.template import atlas
from headsmith.training.template.build import triangle_corners
from headsmith.training.template.correspond import LEFT_SOCKET, MOUTH, RIGHT_SOCKET, opening_loops
from headsmith.training.template.falloff import Falloff
from headsmith.training.template.flatten import flatten, tutte

SURVEY_TEXELS = 1024
LEAST_TONGUE = 0.04
MOST_TONGUE = 0.12
"""The side of the tongue's box, as a share of the atlas's."""
MOST_OVERLAP = 0.02
TOLERANCE = 1e-3
PACKING_STEPS = 30
ROUNDS = 30
MIDLINE_M = 0.004
SHOULDER_HEIGHTS_M = (-0.13, -0.19)
SHOULDER_SCALE = 0.45
PACKING_SHRINK = 0.95
FACE_SEAM_COST = 100
HIDDEN_SHRINK = 0.9
"""How much of their area the linings of the mouth and eyes give up."""
Atlas = tuple[Float[np.ndarray, "Q 4 2"], Float[np.ndarray, "2 2"]]


def _tongue_box(triangle_uvs: Float[np.ndarray, "T 3 2"]) -> Float[np.ndarray, "2 2"] | None:
    """The largest free square, if the triangles leave one and do not lie on top of each other."""
    free = cover(triangle_uvs, SURVEY_TEXELS) < 0
    area = abs(np.linalg.det(triangle_uvs[:, 1:] - triangle_uvs[:, :1])).sum() / 2
    room = cv2.distanceTransform(np.pad(free, 1).view(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1] / SURVEY_TEXELS
    half = min(room.max() - atlas.MARGIN, MOST_TONGUE / 2)
    if half < LEAST_TONGUE / 2 or area == 0 or area > (1 - free.mean()) * (1 + MOST_OVERLAP):
        return None
    centre = (np.array(np.unravel_index(room.argmax(), room.shape))[::-1] + 0.5) / SURVEY_TEXELS
    return np.array([centre - half, centre + half])


def _shelves(sizes: Float[np.ndarray, "I 2"]) -> Float[np.ndarray, "I 2"] | None:
    """Corners for rectangles in the unit square, the tallest first, each as high and as far left as it goes."""
    places, padded = np.zeros_like(sizes), sizes + atlas.MARGIN
    order = np.argsort(-sizes[:, 1], kind="stable")
    spots = [(atlas.MARGIN, atlas.MARGIN)]
    for count, index in enumerate(order):
        lows, highs = places[order[:count]], (places + padded)[order[:count]]
        for top, left in sorted(spots):
            low, high = np.array([left, top]), (left, top) + padded[index]
            if high.max() <= 1 and not ((low < highs) & (high > lows)).all(1).any():
                places[index] = low
                spots += [(top, high[0]), (high[1], left)]
                break
        else:
            return None
    return places


def _repacked(template: Template) -> Float[np.ndarray, "U 2"]:
    """The islands, from whatever tiles they were in, at the sizes that their skin deserves, with room for a tongue."""
    uvs, corners = template.uvs.astype(float), template.triangle_uvs
    _, islands = np.unique(pieces(corners), return_inverse=True)
    hidden = np.maximum(template.regions["mouth_interior"], template.regions["eye_sockets"])
    worth = ((0.3 + 0.7 * template.regions["face"]) * (1 - HIDDEN_SHRINK * hidden))[template.triangles].mean(1)
    wanted = np.bincount(islands, worth * np.linalg.norm(face_normals(template.vertices, template.triangles), axis=1))
    taken = np.bincount(islands, abs(np.linalg.det(uvs[corners[:, 1:]] - uvs[corners[:, :1]])))
    owners = np.zeros(len(uvs), int)
    owners[corners] = islands[:, None]
    uvs *= np.sqrt(wanted / taken.clip(1e-12))[owners, None]
    lows, highs = np.full((2, len(wanted), 2), np.inf) * np.array([1, -1])[:, None, None]
    np.minimum.at(lows, owners, uvs)
    np.maximum.at(highs, owners, uvs)
    for scale in PACKING_SHRINK ** np.arange(1, PACKING_STEPS) / (highs - lows).max():
        if (places := _shelves(np.r_[(highs - lows) * scale, [[MOST_TONGUE] * 2]])) is not None:
            return np.asarray((uvs - lows[owners]) * scale + places[owners])
    return np.zeros_like(uvs)


def _seam(template: Template) -> Int[np.ndarray, " length"]:
    """From the crown down the back of the head to the neck ring."""
    vertices, ring = template.vertices.astype(float), template.paths["neck_ring"]
    costs = sparse.diags_array(1 + (vertices[:, 0] / MIDLINE_M) ** 2 + FACE_SEAM_COST * template.regions["face"])
    graph = Falloff(vertices, template.polygons).edges @ costs
    _, previous = dijkstra(graph, indices=template.landmarks["crown"], return_predecessors=True)
    path = [ring[(vertices[ring, 2] + 3 * abs(vertices[ring, 0])).argmin()]]
    while previous[path[-1]] >= 0:
        path = [previous[path[-1]]] if previous[path[-1]] in ring else [*path, previous[path[-1]]]
    return np.array(path[::-1])


def _flat_skin(
    vertices: Float[np.ndarray, "N 3"], triangles: Int[np.ndarray, "T 3"], crown: int, throat: int
) -> Float[np.ndarray, "N 2"]:
    count, centres = len(vertices), vertices[triangles].mean(1)
    scale, weight = atlas.importance(centres)
    scale *= 1 - (1 - SHOULDER_SCALE) * smoothstep(*SHOULDER_HEIGHTS_M, centres[:, 1])
    for loop in map(np.array, igl.boundary_loop_all(triangles)):
        if crown in loop:
            border = np.roll(loop, -loop.tolist().index(crown))
            continue
        fan = np.c_[np.roll(loop, -1), loop, np.full(len(loop), len(vertices))]
        vertices, triangles, scale, weight = atlas.with_cone(vertices, triangles, scale, weight, loop, fan)
    lengths = np.r_[0, np.linalg.norm(np.diff(vertices[[*border, crown]], axis=0), axis=1).cumsum()]
    angles = np.interp(lengths[:-1], lengths[[0, border.tolist().index(throat), -1]], (0, np.pi, 2 * np.pi))
    start = tutte(triangles, len(vertices), border, np.c_[-np.sin(angles), np.cos(angles)] * 0.4 - (0, 0.5))
    walls = atlas.walls(border)
    walls += [(border, (-x, y), limit) for _, (x, y), limit in walls if x]
    wanted = vertices[triangles] * scale[:, None, None] / atlas.ATLAS_WIDTH_M
    flat = flatten(start, triangles, wanted, weight, on_axis=np.array([crown, throat]), walls=walls, rounds=ROUNDS)
    return np.asarray(flat[:count] * (1, -1) + (0.5, 0))


def _unwrapped(template: Template) -> Float[np.ndarray, "T 3 2"]:
    """An atlas laid out like the default one."""
    loops, triangles = opening_loops(template.paths), template.triangles.astype(np.int64)
    lines = [_seam(template), *(np.r_[loop, loop[:1]] for loop in loops.values())]
    edges = {frozenset(edge) for line in lines for edge in zip(line[:-1].tolist(), line[1:].tolist(), strict=True)}
    sides = np.stack([triangles, np.roll(triangles, -1, 1)], 2).reshape(-1, 2).tolist()
    cuts = np.reshape([frozenset(side) in edges for side in sides], (-1, 3))
    vertices, split, origins = igl.cut_mesh(template.vertices.astype(float), triangles, cuts)
    labels, uvs = pieces(split), np.zeros((len(vertices), 2))
    skin = labels == labels[(triangles == template.landmarks["crown"]).any(1).argmax()]
    crown, throat = (int(np.argmax(origins == end)) for end in (lines[0][0], template.paths["neck_ring"][0]))
    uvs[split[skin]] = _flat_skin(vertices, split[skin], crown, throat)[split[skin]]
    discs = {
        MOUTH: atlas.MOUTH_DISC,
        LEFT_SOCKET: atlas.SOCKET_DISCS["left"],
        RIGHT_SOCKET: atlas.SOCKET_DISCS["right"],
    }
    for pocket, (centre, radius) in discs.items():
        lining = split[np.isin(labels, labels[np.isin(triangles, loops[pocket]).any(1) & ~skin])]
        if len(lining):
            uvs[lining] = centre + atlas.disc(lining[:, [0, 1, 2, 2]], vertices)[lining] * (radius, -radius)
    return np.asarray(uvs[split])


def own_atlas(template: Template) -> Atlas:
    """The UVs at each polygon's corners, and the tongue's box. UVs that are all alike stand for none."""
    uvs = template.uvs - np.floor(template.uvs.mean(0))
    if uvs.min() < -TOLERANCE or uvs.max() > 1 + TOLERANCE or _tongue_box(uvs[template.triangle_uvs]) is None:
        uvs = _repacked(template) if np.ptp(template.uvs) else uvs
    if (box := _tongue_box(uvs[template.triangle_uvs])) is not None:
        return uvs[template.polygon_uvs].clip(0, 1), box
    corners = np.zeros((*template.polygons.shape, 2))
    corners.reshape(-1, 2)[triangle_corners(template)] = _unwrapped(template)
    is_triangle = template.polygons[:, 2] == template.polygons[:, 3]
    corners[is_triangle, 3] = corners[is_triangle, 2]
    return corners, np.array(atlas.TONGUE_BOX)
