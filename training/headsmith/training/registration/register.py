"""From a mesh file's contents to the template on that mesh."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int

from headsmith.core.errors import InputError
from headsmith.core.mesh_files import read_scan
from headsmith.core.scan import Scan
from headsmith.geometry.shape_fit import rigid_motion
from headsmith.training.registration.landmarks import landmarks_beside, read_landmarks
from headsmith.training.registration.pose import Pose, find_pose, pose_from_points
from headsmith.training.registration.prior import Prior, face_weights
from headsmith.training.registration.surface import Surface, pieces, weld
from headsmith.training.registration.wrap import fit_prior, wrap

WELD_SHARE = 1e-6
"""Of the mesh's size."""
LEAST_TRIANGLES = 100
LEAST_LANDMARKS = 3
"""With fewer, they guide the wrap, but the pose is searched for as usual."""
SKIN_PIECE_SHARE = 0.06
"""A loose piece that is nearest to less of the head than this is an eyeball, a tooth, a lash or a lock of hair."""
REACH_METRES = 0.06
HEAD_METRES = 0.0016
HEAD_SHARE = 0.7
"""On a head, the most likely face lies within `HEAD_METRES` over this much of its area."""
STRANGEST_METRES = 0.008
"""RMS from the mean face. Heads lie about 2 to 4 mm from it; eggs and lumps beyond 9."""
NO_FACE = "it is not a head: no face was found in it (if it is one, give landmarks)"
DISTANCE_SAMPLES = 5000
PIECE_PROBES = 1500


@dataclass(frozen=True, eq=False)
class Registration:
    vertices: Float[np.ndarray, "V 3"]
    """The wrap in the template's frame, in metres."""
    found: Float[np.ndarray, " V"]
    """1 where a vertex lies on the scan's skin, 0 where it was inferred, as under hair."""
    pose: Pose
    units: str | None
    """None if the head has a human size in no common unit. It is then given the mean head's size."""
    open_eyes: bool
    skin: Surface
    """The scan's skin in the template's frame."""
    skin_triangles: Int[np.ndarray, " T"]
    """The scan's own number for each of the skin's triangles."""
    skin_reversed: bool
    """The scan's triangles face inwards, so the skin's list their corners backwards."""


def register_file(prior: Prior, mesh: Path, landmarks: Path | None = None) -> tuple[Scan, Registration]:
    """Read a mesh and wrap it, with the given landmarks or those that lie beside it."""
    known = prior.template.landmarks
    marks = landmarks_beside(mesh, known) if landmarks is None else read_landmarks(landmarks, known)
    scan = read_scan(mesh)
    try:
        return scan, register(prior, scan, marks)
    except InputError as error:
        raise InputError(f"cannot use {mesh}: {error}") from None


def register(prior: Prior, scan: Scan, landmarks: Mapping[str, Float[np.ndarray, " 3"]] | None = None) -> Registration:
    """Wrap the template onto a scan. `landmarks` are points in the scan's own frame, by the template's names."""
    marked = {prior.template.landmarks[name]: point for name, point in (landmarks or {}).items()}
    numbers, triangles = _welded(scan)
    mesh = Surface(scan.vertices, triangles)
    if len(marked) >= LEAST_LANDMARKS:
        pose = pose_from_points(prior.mean[list(marked)], np.array(list(marked.values())))
        if not pose.scale > 0:
            raise InputError("its landmarks are all in one place")
    elif found := find_pose(mesh, *prior.face_samples):
        pose = found
    else:
        raise InputError(NO_FACE)
    placed = pose.from_mesh(scan.vertices)
    kept = _skin(prior, placed, triangles)
    skin = Surface(placed, triangles[kept])
    points, normals = prior.face_samples
    reversed_ = bool((skin.triangle_normals[skin.nearest(points).triangles] * normals).sum() < 0)
    skin = Surface(placed, skin.triangles[:, ::-1]) if reversed_ else skin
    guides = {vertex: pose.from_mesh(point) for vertex, point in marked.items()}
    likely = fit_prior(prior, skin, guides)
    _check_head(prior, likely, skin, vouched=len(marked) >= LEAST_LANDMARKS)
    wrapped = wrap(prior, skin, likely, guides)

    weights = face_weights(prior.template, prior.mean)
    vertices = pose.to_mesh(wrapped.vertices)
    size = face_size(vertices, weights) / face_size(prior.mean, weights)
    pose, units = Pose(size, pose.rotation, pose.translation).with_units()
    rotation, translation = rigid_motion(prior.mean * pose.scale, vertices, weights)
    pose = Pose(pose.scale, rotation, translation)
    skin = Surface(pose.from_mesh(scan.vertices), skin.triangles)
    return Registration(
        pose.from_mesh(vertices), wrapped.found, pose, units, wrapped.open_eyes, skin, numbers[kept], reversed_
    )


def face_size(vertices: Float[np.ndarray, "V 3"], weights: Float[np.ndarray, " V"]) -> float:
    """The RMS distance of the face from its centre."""
    return float(np.sqrt(weights @ ((vertices - weights @ vertices) ** 2).sum(1)))


def face_distance(prior: Prior, vertices: Float[np.ndarray, "V 3"], scan: Surface) -> float:
    """The median distance from a head's face to the scan, over points spread evenly by area, in metres."""
    head = Surface(vertices, prior.template.triangles)
    face = (face_weights(prior.template, prior.mean) > 0)[head.triangles].all(1)
    return float(np.median(scan.distances(head.points(head.sample(DISTANCE_SAMPLES, face * 1.0)))))


def _welded(scan: Scan) -> tuple[Int[np.ndarray, " T"], Int[np.ndarray, "T 3"]]:
    """The triangles that have an area, joined across seams, and the scan's number for each."""
    size = float(np.ptp(scan.vertices[scan.triangles.ravel()], axis=0).max())
    triangles = weld(scan.vertices, size * WELD_SHARE or 1.0)[scan.triangles]
    numbers = np.flatnonzero(Surface(scan.vertices, triangles).areas > 0)
    if len(numbers) < LEAST_TRIANGLES:
        raise InputError(f"it is not a head: it has {len(numbers)} triangles, and a head needs {LEAST_TRIANGLES}")
    return numbers, triangles[numbers]


def _skin(prior: Prior, vertices: Float[np.ndarray, "N 3"], triangles: Int[np.ndarray, "T 3"]) -> Int[np.ndarray, " K"]:
    """The triangles that may be the head's skin: near it, and not in small loose pieces."""
    low, high = prior.mean.min(0) - REACH_METRES, prior.mean.max(0) + REACH_METRES
    near = np.flatnonzero(((vertices > low) & (vertices < high)).all(1)[triangles].any(1))
    if len(near) < LEAST_TRIANGLES:
        raise InputError(NO_FACE)
    labels = pieces(triangles[near])
    mesh = Surface(vertices, triangles[near])
    probes = prior.surface.points(prior.surface.sample(PIECE_PROBES, prior.exposed[prior.template.triangles].min(1)))
    shares = np.bincount(labels[mesh.nearest(probes).triangles], minlength=labels.max() + 1) / len(probes)
    large = shares > SKIN_PIECE_SHARE
    return near[large[labels]] if shares[large].sum() > 0.5 else near


def _check_head(prior: Prior, likely: Float[np.ndarray, "V 3"], skin: Surface, *, vouched: bool) -> None:
    """The prior can stretch over almost any lump, but only by ceasing to be a face."""
    weights = face_weights(prior.template, prior.mean)
    pose = pose_from_points(prior.mean[weights > 0], likely[weights > 0])
    strangeness = np.sqrt(weights @ ((pose.from_mesh(likely) - prior.mean) ** 2).sum(1))
    if weights @ (skin.distances(likely) < HEAD_METRES) < HEAD_SHARE or (
        strangeness > STRANGEST_METRES and not vouched
    ):
        raise InputError("it is not a head, or its landmarks are wrong" if vouched else NO_FACE)
