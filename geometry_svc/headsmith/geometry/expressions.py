"""The ARKit shapes of the reference head, and their fitting to another: a rigid jaw, scaled skin and sliding lids."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Float, Float32, Int

from headsmith.geometry.shape_names import ARKIT_NAMES, SIDES
from headsmith.geometry.stored import Stored

# The share of the opening that the upper and the lower lid cross towards each other. A blink overlaps a little.
LID_CLOSINGS = {
    "eyeBlink": (0.87, 0.18),
    "eyeLookDown": (0.36, -0.2),
    "eyeLookUp": (-0.26, 0.12),
    "eyeSquint": (0.1, 0.3),
    "eyeWide": (-0.3, -0.07),
}
# The axis that the left eye turns about, and its turn in degrees.
GAZES = {"eyeLookDown": (0, 21.0), "eyeLookUp": (0, -18.0), "eyeLookIn": (1, -25.0), "eyeLookOut": (1, 25.0)}
SPANS = (("mouth_corner_left", "mouth_corner_right"), ("nasion", "menton"), ("eye_outer_left", "eye_outer_right"))
"""The landmarks whose distances scale the shapes: across the mouth, down the face, and across the eyes."""
JAW_OPEN, MOUTH_CLOSE = ARKIT_NAMES.index("jawOpen"), ARKIT_NAMES.index("mouthClose")


def lid_closings(side: str) -> Float[np.ndarray, "52 2"]:
    return np.array([LID_CLOSINGS.get(name.removesuffix(side), (0, 0)) for name in ARKIT_NAMES])


def eye_rotations() -> Float32[np.ndarray, "52 2 3 3"]:
    rotations = np.tile(np.eye(3, dtype=np.float32), (len(ARKIT_NAMES), 2, 1, 1))
    for eye, side in enumerate(SIDES):
        for gaze, (axis, degrees) in GAZES.items():
            angle = np.radians(-degrees if eye and axis else degrees)
            plane = np.ix_(*[[(axis + 1) % 3, (axis + 2) % 3]] * 2)
            turn = ((np.cos(angle), -np.sin(angle)), (np.sin(angle), np.cos(angle)))
            rotations[ARKIT_NAMES.index(gaze + side), eye][plane] = turn
    return rotations


@dataclass(frozen=True, eq=False)
class Expressions(Stored):
    skin: sparse.csr_array
    """A row a shape: the flattened offsets, less what the jaw carries."""
    jaw_weights: Float[np.ndarray, " V"]
    jaw_rotations: Float[np.ndarray, "52 3 3"]
    jaw_shifts: Float[np.ndarray, "52 3"]
    """The jaw turns about its pivot and then shifts."""
    tragi: Int[np.ndarray, " 2"]
    pivot_offset: Float[np.ndarray, " 3"]
    """From midway between the tragi."""
    spans: Int[np.ndarray, "3 2"]
    reference_spans: Float[np.ndarray, " 3"]

    @cached_property
    def _offsets(self) -> Float32[np.ndarray, "52 V 3"]:
        return np.asarray(self.skin.toarray(), np.float32).reshape(len(ARKIT_NAMES), -1, 3)

    def scales(self, vertices: Float[np.ndarray, "V 3"]) -> Float[np.ndarray, " 3"]:
        """A head's `SPANS`, as multiples of those that the shapes were made for."""
        return np.asarray(np.linalg.norm(np.subtract(*vertices[self.spans.T]), axis=1) / self.reference_spans)

    def pivot(self, vertices: Float[np.ndarray, "V 3"]) -> Float[np.ndarray, " 3"]:
        """The point that the jaw opens about."""
        return np.asarray(vertices[self.tragi].mean(0) + self.pivot_offset * self.scales(vertices)[1])

    def fit(
        self, vertices: Float[np.ndarray, "V 3"]
    ) -> tuple[Float32[np.ndarray, "52 V 3"], Float[np.ndarray, "52 3 4"]]:
        """A head's offsets, before its lids and lips are seen to, and the motions of its jaw."""
        mouth, face, eyes = self.scales(vertices)
        scales = [(eyes,) * 3 if name.startswith(("eye", "brow")) else (mouth, face, face) for name in ARKIT_NAMES]
        # NumPy is slow to broadcast over an axis as short as the last.
        offsets = np.array(scales, np.float32)[:, None].repeat(len(vertices), 1)
        offsets *= self._offsets
        pivot = self.pivot(vertices)
        turns = self.jaw_rotations - np.eye(3)
        shifts = self.jaw_shifts * face - turns @ pivot
        for shape in np.flatnonzero(turns.any((1, 2)) | shifts.any(1)):
            offsets[shape] += self.jaw_weights[:, None] * (np.einsum("ij,vj", turns[shape], vertices).T + shifts[shape])
        return offsets, np.concatenate([self.jaw_rotations, shifts[..., None]], 2)
