"""A symmetric UV atlas that spends its texels on the face, with one seam down the back of the head.

The left half is flattened and mirrored. The mouth cavity, the eye sockets and the tongue lie in the bottom corners.
"""

import igl
import numpy as np
from jaxtyping import Bool, Float, Int

from headsmith.core.surface import smoothstep
from headsmith.training.template.flatten import Wall, flatten, tutte
from headsmith.training.template.hm08 import LOOPS, Hm08Head

ATLAS_WIDTH_M = 0.305
"""The length of skin that would span the atlas at the scale of the middle of the face."""
SEAM_START = 882
"""In hm08's numbers."""
MARGIN = 0.012
"""Free atlas around the skin: 25 texels of 2048, so that the two sides of a gutter stay apart down to mip 4."""
CORNER_CUT = ((0.45, -0.893), 0.93)
"""The wall that keeps the bottom corners free, as a normal and a limit, with the origin at the top middle and y up."""
ROUNDS = 80
TONGUE_BOX = ((0.012, 0.878), (0.122, 0.988))
MOUTH_DISC = ((0.936, 0.936), 0.052)
SOCKET_DISCS = {"left": ((0.835, 0.966), 0.022), "right": ((0.165, 0.966), 0.022)}
HOLE_DEPTH_M = 0.004
EAR_SCALE, HIDDEN_SCALE, HOLE_SCALE = 0.8, 0.75, 0.6
INTRICATE_WEIGHT = 5.0
HOLE_WEIGHT = 1.0
CORNER_TRIANGLES = np.array([(0, 1, 2), (1, 2, 3), (2, 3, 0), (3, 0, 1)])
"""Keeping all four the right way up keeps a quad convex, so that either diagonal may split it."""
FACE_REACH_M = (0.125, 0.05)
FACE_CENTRE_M = (0, -0.025, 0.025)
FACE_SQUEEZE = (0.9, 0.72, 1.0)
"""The oval that gets the most texels: where its favour starts and is full, its centre, and a gain along each axis."""


def _halves(polygons: Int[np.ndarray, "Q 4"]) -> Int[np.ndarray, "T 3"]:
    return np.asarray(np.r_[polygons[:, :3], polygons[polygons[:, 2] != polygons[:, 3]][:, [0, 2, 3]]])


def importance(centres: Float[np.ndarray, "Q 3"]) -> tuple[Float[np.ndarray, " Q"], Float[np.ndarray, " Q"]]:
    """For the polygons at these places, their wanted scale, and how much their distortion matters."""
    face = smoothstep(*FACE_REACH_M, np.linalg.norm((centres - FACE_CENTRE_M) * FACE_SQUEEZE, axis=1))
    return 0.62 + 0.38 * face, 3 + 18 * face**2


def walls(border: Int[np.ndarray, " B"]) -> list[Wall]:
    """The limits of the left half of the skin."""
    limits = [((1.0, 0.0), 0.5 - MARGIN), ((0.0, 1.0), -MARGIN), ((0.0, -1.0), 1 - MARGIN), CORNER_CUT]
    return [(border, *limit) for limit in limits]


def with_cone(
    vertices: Float[np.ndarray, "V 3"],
    triangles: Int[np.ndarray, "T 3"],
    scale: Float[np.ndarray, " T"],
    weight: Float[np.ndarray, " T"],
    rim: Int[np.ndarray, " R"],
    fan: Int[np.ndarray, "F 3"],
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The first four with a shallow cone across a hole, which stops it from closing or folding over itself."""
    tip = vertices[rim].mean(0) - (0, 0, HOLE_DEPTH_M)
    scale, weight = np.r_[scale, [HOLE_SCALE] * len(fan)], np.r_[weight, [HOLE_WEIGHT] * len(fan)]
    return np.r_[vertices, [tip]], np.r_[triangles, fan], scale, weight


def _left_skin(head: Hm08Head, vertices: Float[np.ndarray, "V 3"], skin: Bool[np.ndarray, " Q"]) -> np.ndarray:
    """Flatten the polygons `skin`, with x from the midline, and y up from the top of the atlas."""
    scale, weight = importance(vertices[head.polygons].mean(1))
    ear, hidden = head.patch("ear"), head.patch("lid_margin") | head.patch("lip_contact")
    scale[ear], scale[hidden], weight[ear | hidden] = EAR_SCALE, HIDDEN_SCALE, INTRICATE_WEIGHT
    triangles = head.polygons[skin][:, CORNER_TRIANGLES].reshape(-1, 3)
    scale, weight = scale[skin].repeat(4), weight[skin].repeat(4)

    directed = {(a, b) for quad in head.polygons[skin].tolist() for a, b in zip(quad, quad[1:] + quad[:1], strict=True)}
    polygons = head.polygons[skin]
    for name in ("socket", "mouth_cavity"):
        rim = head.loop(name)
        fan = np.array([(b, a, len(vertices)) for a, b in sorted(directed) if a in rim and b in rim])
        vertices, triangles, scale, weight = with_cone(vertices, triangles, scale, weight, rim, fan)
        polygons = np.r_[polygons, fan[:, [0, 1, 2, 2]]]

    border = igl.boundary_loop(_halves(polygons))
    border = np.roll(border, -border.tolist().index(head.ours(SEAM_START)))
    front = border[: border.tolist().index(head.ours(LOOPS["neck_ring"][0])) + 1]
    rest = border[len(front) :]
    angles = np.linspace(0, np.pi, len(rest) + 2)[1:-1]
    places = np.r_[np.c_[0 * front, np.linspace(1, -1, len(front))], np.c_[np.sin(angles), -np.cos(angles)]]
    start = tutte(polygons, len(vertices), border, places * 0.4 - (0, 0.5))
    limits = [*walls(border), (rest, (-1.0, 0.0), -MARGIN / 2)]
    wanted = vertices[triangles] * scale[:, None, None] / ATLAS_WIDTH_M
    return flatten(start, triangles, wanted, weight, on_axis=front, walls=limits, rounds=ROUNDS)


def disc(polygons: Int[np.ndarray, "Q 4"], vertices: Float[np.ndarray, "V 3"]) -> Float[np.ndarray, "V 2"]:
    """A pocket opened out into the unit disc, as it is seen from the front."""
    rim = igl.boundary_loop(_halves(polygons))
    rim = np.roll(rim, -(vertices[rim, 1] - 10 * abs(vertices[rim, 0] - vertices[rim, 0].mean())).argmax())
    angles = np.linspace(0, 2 * np.pi, len(rim), endpoint=False)
    return tutte(polygons, len(vertices), rim, np.c_[-np.sin(angles), np.cos(angles)])


def make_atlas(head: Hm08Head, vertices: Float[np.ndarray, "V 3"]) -> Float[np.ndarray, "Q 4 2"]:
    """The UVs at each polygon's corners."""
    polygons, mirror = head.polygons, head.mirror
    left = vertices[polygons, 0].mean(1) > 0
    mouth, socket = head.patch("mouth_cavity"), head.patch("socket")
    right_socket = np.isin(mirror[polygons], polygons[socket]).all(1)

    flat = _left_skin(head, vertices, left & ~mouth & ~socket)
    corners = np.where(left[:, None, None], flat[polygons], flat[mirror[polygons]] * (-1, 1)) * (1, -1) + (0.5, 0)
    socket_disc = disc(polygons[socket], vertices)
    for chosen, flat_disc, (centre, radius) in (
        (mouth, disc(polygons[mouth], vertices), MOUTH_DISC),
        (socket, socket_disc, SOCKET_DISCS["left"]),
        (right_socket, socket_disc[mirror] * (-1, 1), SOCKET_DISCS["right"]),
    ):
        corners[chosen] = centre + flat_disc[polygons[chosen]] * (radius, -radius)
    return np.asarray(corners)
