"""The linear algebra of offsets from a mean head: their frame, their measure, and their principal axes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Float
from scipy.spatial import KDTree

from headsmith.core.surface import smoothstep
from headsmith.core.template import Template
from headsmith.geometry.shape_fit import rigid_directions
from headsmith.training.registration.prior import Prior, face_weights

IDENTITY_MODES = 120
COHORT_NOISE_METRES = 0.0012
NECK_FADE_METRES = 0.085
OFF_FACE_WEIGHT = 0.3
"""How much the rest of the head counts in all, beside the face."""
CROWDED_WEIGHT = 0.5
"""The share of the face's weight that goes by vertex and not by area, so that lids, lips and nostrils count more."""
NECK_BLUR_RINGS = 6
LEAST_STRENGTH_SHARE = 1e-3

Offsets = Float[np.ndarray, "D V 3"]


def between_eyes(template: Template, vertices: Float[np.ndarray, "*D V 3"]) -> Float[np.ndarray, "*D 1 3"]:
    lids = np.concatenate([path for name, path in template.paths.items() if "_lid_" in name])
    return np.asarray(vertices[..., lids, :].mean(-2, keepdims=True))


def centred(template: Template, vertices: Float[np.ndarray, "V 3"]) -> Float[np.ndarray, "V 3"]:
    """A head moved so that its lids are where the template's are, which puts the origin between its eyes."""
    return np.asarray(vertices - between_eyes(template, vertices - template.vertices))


@dataclass(frozen=True, eq=False)
class ShapeSpace:
    prior: Prior

    @cached_property
    def face(self) -> Float[np.ndarray, " V"]:
        return face_weights(self.prior.template, self.prior.mean)

    @cached_property
    def weights(self) -> Float[np.ndarray, " V"]:
        """How much each vertex matters to a likeness. They sum to 1."""
        on_face = self.face > 0
        rest = self.prior.surface.vertex_areas * self.prior.exposed * ~on_face * (1 - self.prior.region("neck"))
        weights = (1 - CROWDED_WEIGHT) * self.face + CROWDED_WEIGHT * on_face / on_face.sum()
        return np.asarray((weights + OFF_FACE_WEIGHT * rest / rest.sum()) / (1 + OFF_FACE_WEIGHT))

    def rows(self, offsets: Offsets) -> Float[np.ndarray, "D 3*V"]:
        """Vectors whose length is the offsets' weighted RMS in metres, wherever the head stands."""
        moved = offsets - np.tensordot(self.weights, offsets, (0, 1))[:, None]
        return np.asarray(moved * np.sqrt(self.weights)[:, None]).reshape(len(offsets), -1)

    def without(self, offsets: Offsets, directions: Offsets) -> Offsets:
        shares = np.linalg.lstsq(self.rows(directions).T, self.rows(offsets).T)[0]
        return np.asarray(offsets - np.tensordot(shares.T, directions, 1))

    def upright(self, offsets: Offsets) -> Offsets:
        """Offsets that do not turn the head, and keep the origin between its eyes."""
        offsets = self.without(offsets, rigid_directions(self.prior.mean)[3:])
        return np.asarray(offsets - between_eyes(self.prior.template, offsets))

    def on_fixed_neck(self, offsets: Offsets, fade_metres: float = NECK_FADE_METRES) -> Offsets:
        """Offsets that fade towards the neck ring, which is the same for every head."""
        ring = self.prior.mean[self.prior.template.paths["neck_ring"]]
        reach = smoothstep(0, fade_metres, KDTree(ring).query(self.prior.mean)[0])
        head = smoothstep(1, 0.3, self.prior.softened(self.prior.region("neck"), NECK_BLUR_RINGS))
        return np.asarray(
            offsets * self.prior.softened(1 - (1 - reach) * (1 - head), 2)[:, None] * (reach > 0)[:, None]
        )

    def principal(self, spread: Offsets, count: int, least_metres: float = 1e-5) -> Offsets:
        """The principal axes of the Gaussian whose samples are `spread` weighted by standard normals (eq. 2)."""
        rows = self.rows(spread)
        variances, axes = np.linalg.eigh(rows @ rows.T)
        axes = axes[:, variances > least_metres**2][:, ::-1][:, :count]
        axes = axes * np.sign(axes[abs(axes).argmax(0), np.arange(axes.shape[1])])
        return np.tensordot(axes.T, spread, 1)

    def explaining(self, modes: Offsets, offsets: Offsets, noise_metres: float) -> Float[np.ndarray, "D M"]:
        """The most likely weights of the modes for each offset, were it measured with that much noise."""
        rows = self.rows(modes)
        precision = rows @ rows.T + noise_metres**2 * np.eye(len(rows))
        return np.linalg.solve(precision, rows @ self.rows(offsets).T).T

    def cohort_free(self, modes: Offsets, cohorts: Offsets, noise_metres: float) -> Offsets:
        """Modes that leave cohort alone: the Gaussian of unlabelled heads, given that no cohort direction is in play.

        A plain orthogonal projection would leave behind all that goes with a direction without lying along it, and a
        "female" sample could still come out male. This one is orthogonal in the modes' own, whitened, coordinates.
        """
        _, strengths, axes = np.linalg.svd(self.explaining(modes, cohorts, noise_metres), full_matrices=False)
        axes = axes[strengths > LEAST_STRENGTH_SHARE * strengths.max(initial=0)]
        return np.asarray(modes - np.tensordot(axes.T @ axes, modes, 1))
