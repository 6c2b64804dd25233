"""Finding the face in a mesh of unknown units and orientation, which may hold a whole body.

Every bump of a nose's size is tried as the tip of the nose, at every roll. The guesses race: each takes a few steps of
iterated closest points, and the better ones go on.
"""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from scipy.spatial import KDTree

from headsmith.core.surface import unit
from headsmith.training.registration.surface import Surface

METRES_PER_UNIT = {"metres": 1.0, "decimetres": 0.1, "inches": 0.0254, "centimetres": 0.01, "millimetres": 0.001}
SPAN_METRES = (0.18, 2.6)
"""The least and the greatest diagonal of a mesh: from a face alone to a whole body."""
SPAN_STEP = 1.35
SIZE_RANGE = (0.78, 1.28)
"""How much smaller and larger than the mean a real face can be."""
SAMPLE_METRES = 0.004
MAX_SAMPLES = 60_000
BUMP_METRES = 0.022
ROLLS = 10
RACE = ((400, 60, 2), (100, 60, 4), (16, 200, 8), (3, 500, 12))
"""For each heat: the guesses that run, the points of the face that they are judged on, and their steps."""
FAR_METRES = 0.012
CONVINCING_METRES = 0.0038
HOPELESS_METRES = 0.0055
"""Heads score 2 to 4.5 mm; an egg scores 5.7, and a body without its head 8."""
SPAN_SAMPLES = 2000
SPAN_QUANTILE = 0.99
LEAST_SAMPLES = 500


@dataclass(frozen=True, eq=False)
class Pose:
    """Takes the template's frame to the mesh's."""

    scale: float
    rotation: Float[np.ndarray, "3 3"]
    translation: Float[np.ndarray, " 3"]

    def to_mesh(self, points: Float[np.ndarray, "N 3"]) -> Float[np.ndarray, "N 3"]:
        return np.asarray(self.scale * points @ self.rotation.T + self.translation)

    def from_mesh(self, points: Float[np.ndarray, "N 3"]) -> Float[np.ndarray, "N 3"]:
        return np.asarray((points - self.translation) @ self.rotation / self.scale)

    def with_units(self) -> tuple["Pose", str | None]:
        """This pose at true size, if the face has a human size in some common unit, and that unit's name."""
        for name, metres in METRES_PER_UNIT.items():
            if SIZE_RANGE[0] <= self.scale * metres <= SIZE_RANGE[1]:
                return Pose(1 / metres, self.rotation, self.translation), name
        return self, None


def similarities(
    source: Float[np.ndarray, "N 3"], targets: Float[np.ndarray, "G N 3"], weights: Float[np.ndarray, "G N"]
) -> tuple[Float[np.ndarray, " G"], Float[np.ndarray, "G 3 3"], Float[np.ndarray, "G 3"], Float[np.ndarray, "G 3"]]:
    """For each target, the scale and rotation that best take `source` to it, and the centres of the two (Umeyama)."""
    shares = (weights / weights.sum(1, keepdims=True))[..., None]
    start, end = (shares * source).sum(1), (shares * targets).sum(1)
    before, after = source - start[:, None], targets - end[:, None]
    left, spread, right = np.linalg.svd((shares * after).transpose(0, 2, 1) @ before)
    handed = np.sign(np.linalg.det(left @ right))
    left[:, :, 2] *= handed[:, None]
    spread[:, 2] *= handed
    return spread.sum(1) / (shares * before**2).sum((1, 2)), left @ right, start, end


def pose_from_points(source: Float[np.ndarray, "N 3"], target: Float[np.ndarray, "N 3"]) -> Pose:
    scale, rotation, start, end = (part[0] for part in similarities(source, target[None], np.ones((1, len(source)))))
    return Pose(float(scale), rotation, end - scale * rotation @ start)


def find_pose(mesh: Surface, face: Float[np.ndarray, "N 3"], face_normals: Float[np.ndarray, "N 3"]) -> Pose | None:
    """The best place, if any, for a face given as points in shuffled order. Common units are tried first."""
    spread = mesh.points(mesh.sample(SPAN_SAMPLES))
    span = 2 * float(np.linalg.norm(np.quantile(np.abs(spread - spread.mean(0)), SPAN_QUANTILE, axis=0)))
    common = [metres for metres in METRES_PER_UNIT.values() if SPAN_METRES[0] < span * metres < SPAN_METRES[1]]
    others = np.exp(np.arange(np.log(SPAN_METRES[0]), np.log(SPAN_METRES[1]), np.log(SPAN_STEP))) * SPAN_STEP / span
    least, best = HOPELESS_METRES, None
    for metres in [*sorted(common), *others.tolist()]:
        error, pose = _search(mesh, metres, face, face_normals)
        if error < least:
            least, best = error, pose
        if error < CONVINCING_METRES:
            break
    return best


def _search(
    mesh: Surface, metres: float, face: Float[np.ndarray, "N 3"], face_normals: Float[np.ndarray, "N 3"]
) -> tuple[float, Pose]:
    spots = mesh.sample(int(np.clip(mesh.areas.sum() * (metres / SAMPLE_METRES) ** 2, LEAST_SAMPLES, MAX_SAMPLES)))
    points, normals = mesh.points(spots) * metres, mesh.triangle_normals[spots.triangles]
    tree = KDTree(points)
    tips, forwards = _bumps(tree, normals, RACE[0][0] // ROLLS)
    nose = face[face[:, 2].argmax()]
    rotations = _frames(forwards).reshape(-1, 3, 3)
    scales = np.ones(len(rotations))
    translations = np.repeat(tips, ROLLS, axis=0) - rotations @ nose
    errors = np.zeros(len(rotations))
    for runners, count, steps in RACE:
        kept = np.argsort(errors, kind="stable")[:runners]
        scales, rotations, translations = scales[kept], rotations[kept], translations[kept]
        for _ in range(steps):
            turned = rotations.transpose(0, 2, 1)
            placed = scales[:, None, None] * face[:count] @ turned + translations[:, None]
            gaps, nearest = tree.query(placed, eps=0.5, distance_upper_bound=3 * FAR_METRES)
            lost = np.isinf(gaps)
            nearest[lost] = 0
            feet = np.where(lost[..., None], placed, points[nearest])
            agreement = np.abs((normals[nearest] * (face_normals[:count] @ turned)).sum(-1))
            gaps = gaps / scales[:, None]
            errors = np.minimum(gaps + (1 - agreement) * FAR_METRES / 2, FAR_METRES).mean(1)
            weights = agreement**2 / (1 + (gaps / FAR_METRES) ** 2) + 1e-6
            scales, rotations, start, end = similarities(face[:count], feet, weights)
            scales = scales.clip(*SIZE_RANGE)
            translations = end - scales[:, None] * np.einsum("gij,gj->gi", rotations, start)
    winner = errors.argmin()
    return float(errors[winner]), Pose(scales[winner] / metres, rotations[winner], translations[winner] / metres)


def _bumps(
    tree: KDTree, normals: Float[np.ndarray, "N 3"], count: int
) -> tuple[Float[np.ndarray, "B 3"], Float[np.ndarray, "B 3"]]:
    """The points that stand out most from their surroundings, and the way that each one points."""
    points = tree.data
    coarse = KDTree(points[::3])
    near = tree.sparse_distance_matrix(coarse, BUMP_METRES, output_type="coo_matrix").tocsr()
    near.data[:] = 1
    standing = points - (near @ coarse.data + points) / (np.diff(near.indptr)[:, None] + 1)
    heights = np.abs((standing * normals).sum(1))
    chosen = []
    for _ in range(count):
        chosen.append(int(heights.argmax()))
        heights[tree.query_ball_point(points[chosen[-1]], BUMP_METRES)] = -1
    return points[chosen], unit(standing[chosen] + 1e-9)


def _frames(forwards: Float[np.ndarray, "B 3"]) -> Float[np.ndarray, "B rolls 3 3"]:
    """Rotations that take +Z to each direction."""
    side = unit(np.cross(forwards, np.eye(3)[np.abs(forwards).argmin(1)]))[:, None]
    angles = np.linspace(0, 2 * np.pi, ROLLS, endpoint=False)[:, None]
    ahead = forwards[:, None].repeat(ROLLS, axis=1)
    left = np.cos(angles) * side + np.sin(angles) * np.cross(ahead, side)
    return np.stack([left, np.cross(ahead, left), ahead], axis=-1)
