"""Wrapping the template onto a scan that already stands in its frame.

First the prior's few directions are fitted, which puts each feature on its like. Then every vertex is freed, against a
stiffness that falls step by step (non-rigid iterated closest points). Hair and clothes get no say in either.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from scipy import sparse
from scipy.spatial import KDTree

from headsmith.core.surface import smoothstep, unit
from headsmith.geometry.shape_fit import rigid_directions, rigid_motion
from headsmith.training.registration.openings import eye_pins, lip_pins
from headsmith.training.registration.prior import Prior, solver
from headsmith.training.registration.surface import Surface

# For each round: how far off a match may be before it is doubted, and the noise that the fit allows, in metres.
MODEL_ROUNDS = [(0.008, 0.016)] * 3 + [(0.005, 0.008)] * 4 + [(0.003, 0.005)] * 4 + [(0.002, 0.003)] * 3
PINNED_FROM_ROUND = 7
# For each round: the same doubt, and the stiffness.
FREE_ROUNDS = [(0.005, 300.0), (0.004, 100.0), (0.004, 30.0), (0.003, 10.0), (0.002, 3.0), (0.002, 1.0), (0.0015, 0.4)]
STEPS_A_ROUND = 3
SLIDE_WEIGHT = 0.03
PIN_WEIGHT = 4.0
LANDMARK_WEIGHT = 30.0
SCALP_TRUST = 0.02
NECK_TRUST = 0.25
FULL_SAY_SQUARE_METRES = 6e-6
"""A vertex with less area than this has less say, or the crowded loops of the lids and ears would crumple."""
LEAST_SAY = 0.05
HAIR_METRES = 0.007
"""A scalp that stands this far above the skull that the face implies is hair."""
HAIRY_SHARE = 0.3
REVERSE_SAMPLES = 6000
REVERSE_WEIGHT = 0.4
LID_SHYNESS = 0.7
REVERSE_PROBES = 20_000
REVERSE_REACH_METRES = 0.008
SHUT_LID_METRES = (0.002, 0.005)
FOUND_METRES = 0.002
MATCH_COSINES = (0.2, 0.8)
"""Between two normals: where a match starts to be believed, and where it is in full."""
REVERSE_COSINES = (0.3, 0.8)
MODEL_VERTICES = 2000
"""About how many vertices the prior is fitted on."""
MOST_AREA_TRUST = 2
"""The most say that a vertex gets for its area, beside the face's typical one."""


@dataclass(frozen=True, eq=False)
class Wrap:
    vertices: Float[np.ndarray, "V 3"]
    found: Float[np.ndarray, " V"]
    """1 where a vertex lies on the scan's skin, 0 where it was inferred."""
    open_eyes: bool


def _match(
    scan: Surface, points: Float[np.ndarray, "N 3"], normals: Float[np.ndarray, "N 3"], doubt: float
) -> tuple[Float[np.ndarray, "N 3"], Float[np.ndarray, "N 3"], Float[np.ndarray, " N"]]:
    """The nearest points of the scan, its normals there, and how far each match is believed."""
    spots = scan.nearest(points)
    feet, facing = scan.points(spots), unit(scan.at(spots, scan.normals))
    belief = smoothstep(*MATCH_COSINES, (facing * normals).sum(1)) / (1 + ((feet - points) ** 2).sum(1) / doubt**2)
    return feet, facing, belief * (scan.at(spots, scan.rim) < 0.999)


def _pins(
    prior: Prior, head: Surface, scan: Surface, landmarks: Mapping[int, Float[np.ndarray, " 3"]], traced: bool
) -> tuple[Float[np.ndarray, "V 3"], Float[np.ndarray, "V 3"], bool]:
    """Where some vertices must go, how firmly along each axis, and whether both eyes were found open."""
    targets, weights = head.vertices.copy(), np.zeros_like(head.vertices)
    eyes = [eye_pins(prior.template, head, scan, side) if traced else None for side in ("left", "right")]
    for pins in filter(None, [*eyes, lip_pins(prior.template, head, scan) if traced else None]):
        axes = slice(pins.shifts.shape[1])
        targets[pins.vertices, axes] = head.vertices[pins.vertices, axes] + pins.shifts
        weights[pins.vertices, axes] = PIN_WEIGHT
    for vertex, point in landmarks.items():
        targets[vertex], weights[vertex] = point, LANDMARK_WEIGHT
    return targets, weights, all(eyes)


def fit_prior(
    prior: Prior, scan: Surface, landmarks: Mapping[int, Float[np.ndarray, " 3"]]
) -> Float[np.ndarray, "V 3"]:
    """The most likely head on the scan, found from the face and ears above all."""
    areas = prior.surface.vertex_areas
    trust = prior.matchable * np.minimum(np.sqrt(areas / np.median(areas[prior.face > 0.5])), MOST_AREA_TRUST)
    trust *= (1 - (1 - SCALP_TRUST) * prior.region("scalp")) * (1 - (1 - NECK_TRUST) * prior.region("neck"))
    used = np.flatnonzero(trust)[:: max(len(trust) // MODEL_VERTICES, 1)]
    directions = np.concatenate([prior.directions, rigid_directions(prior.mean)])
    sampled = np.ascontiguousarray(directions[:, used], np.float32)
    restraint = np.r_[np.ones(len(prior.directions)), np.zeros(6)]
    coefficients = np.zeros(len(directions))
    rotation, translation = np.eye(3), np.zeros(3)
    vertices = prior.mean
    for number, (doubt, noise) in enumerate(MODEL_ROUNDS):
        head = Surface(vertices, prior.template.triangles)
        feet, facing, belief = _match(scan, vertices[used], head.normals[used], doubt)
        if number < PINNED_FROM_ROUND or (number - PINNED_FROM_ROUND) % 3 == 0:
            targets, firmness, _ = _pins(prior, head, scan, landmarks, number >= PINNED_FROM_ROUND)
        roots = np.sqrt(belief * trust[used])[:, None]
        gaps, across = (feet - vertices[used]) @ rotation * roots, facing @ rotation
        pinned = firmness.nonzero()
        rows = [
            np.einsum("kvc,vc->kv", sampled, (across * roots).astype(np.float32)),
            (sampled[:, ::4] * (roots[::4] * SLIDE_WEIGHT**0.5)).reshape(len(sampled), -1),
            np.einsum("kvc,vc->kv", directions[:, pinned[0]], rotation[pinned[1]]) * np.sqrt(firmness[pinned]),
        ]
        wanted = [(gaps * across).sum(1), gaps[::4].ravel() * SLIDE_WEIGHT**0.5]
        wanted.append((targets - vertices)[pinned] * np.sqrt(firmness[pinned]))
        design = np.concatenate(rows, axis=1) / noise
        pull = design @ np.concatenate(wanted) / noise - restraint * coefficients
        coefficients += np.linalg.solve(design @ design.T + np.diag(restraint + 1e-6), pull)
        shape = prior.mean + np.tensordot(coefficients[:-6], directions[:-6], 1)
        moved = (shape + np.tensordot(coefficients[-6:], directions[-6:], 1)) @ rotation.T + translation
        rotation, translation = rigid_motion(shape, moved, trust)
        coefficients[-6:] = 0
        vertices = shape @ rotation.T + translation
    return vertices


def _uncovered(prior: Prior, head: Surface, scan: Surface) -> Float[np.ndarray, " V"]:
    """0 where the scan shows hair instead of the scalp. If much of the scalp is under hair, none of it is believed."""
    scalp = prior.region("scalp")
    above = ((scan.points(scan.nearest(head.vertices)) - head.vertices) * head.normals).sum(1)
    covered = (above > HAIR_METRES) * (scalp > 0.5)
    if np.average(covered, weights=scalp * head.vertex_areas + 1e-30) > HAIRY_SHARE:
        return np.asarray(1 - smoothstep(0.0, 0.3, scalp))
    return np.asarray(1 - smoothstep(0.05, 0.3, prior.softened(covered * 1.0, 3)) * scalp)


def _away_from_lids(prior: Prior) -> Float[np.ndarray, " V"]:
    """0 on the lids up to their fold. Where a scan's eyes are shut, ours stay open as the prior has them."""
    lashes = [path for name, path in prior.template.paths.items() if "_lashes_" in name]
    return smoothstep(*SHUT_LID_METRES, KDTree(prior.mean[np.concatenate(lashes)]).query(prior.mean)[0])


def _samples_near(scan: Surface, head: Surface) -> tuple[Float[np.ndarray, "N 3"], Float[np.ndarray, "N 3"]]:
    """Points and normals of the scan near the head, denser where its triangles are finer."""
    stride = max(len(scan.triangles) // REVERSE_PROBES, 1)
    near = head.distances(scan.vertices[scan.triangles[::stride]].mean(1)) < REVERSE_REACH_METRES
    within = np.repeat(near, stride)[: len(scan.triangles)]
    spots = scan.sample(REVERSE_SAMPLES, within / np.sqrt(scan.areas + 1e-12) + 1e-9)
    return scan.points(spots), scan.triangle_normals[spots.triangles]


def wrap(
    prior: Prior, scan: Surface, likely: Float[np.ndarray, "V 3"], landmarks: Mapping[int, Float[np.ndarray, " 3"]]
) -> Wrap:
    """Free the vertices of `likely`, the result of `fit_prior`, to follow the scan."""
    triangles = prior.template.triangles
    head = Surface(likely, triangles)
    trust = prior.exposed * _uncovered(prior, head, scan)
    _, _, open_eyes = _pins(prior, head, scan, {}, True)
    if not open_eyes:
        trust *= _away_from_lids(prior)
    say = trust * prior.matchable
    closing = -(prior.parting @ likely) * [0, 1, 0]
    samples, sample_normals = _samples_near(scan, head)
    for number, (doubt, stiffness) in enumerate(FREE_ROUNDS):
        if number % 2 == 0:
            targets, firmness, _ = _pins(prior, head, scan, landmarks, True)
        # The scan's points also seek the template, which draws it into folds that its own points would step over.
        back = head.nearest(samples)
        onto = head.matrix(back)
        gaps = ((onto @ head.vertices - samples) ** 2).sum(1)
        agreement = (head.triangle_normals[back.triangles] * sample_normals).sum(1)
        pull = REVERSE_WEIGHT * smoothstep(*REVERSE_COSINES, agreement) * (onto @ say) ** 4 / (1 + gaps / doubt**2) ** 2
        pull *= (
            (head.at(back, head.rim) < 0.5)
            * (1 - onto @ prior.region("neck"))
            * (1 - LID_SHYNESS * (onto @ prior.region("eyelids")))
        )
        feet, _, belief = _match(scan, head.vertices, head.normals, doubt)
        belief *= say * np.clip(prior.surface.vertex_areas / FULL_SAY_SQUARE_METRES, LEAST_SAY, 1)
        firm = firmness.max(1)
        system = stiffness * prior.bending + prior.parting + sparse.diags_array(belief + firm + 1e-6)
        system += onto.T @ sparse.diags_array(pull) @ onto
        solve = solver(system)
        for step in range(STEPS_A_ROUND):
            if step:
                feet = scan.points(scan.nearest(head.vertices))
            held = np.where(firmness > 0, targets, head.vertices)
            slid = onto @ head.vertices
            across = slid + ((samples - slid) * sample_normals).sum(1, keepdims=True) * sample_normals
            force = belief[:, None] * (feet - likely) + firm[:, None] * (held - likely)
            force += onto.T @ (pull[:, None] * ((across + samples) / 2 - onto @ likely))
            head = Surface(likely + solve(force + closing), triangles)
    found = trust * smoothstep(FOUND_METRES, FOUND_METRES / 2, scan.distances(head.vertices))
    return Wrap(head.vertices, found, open_eyes)
