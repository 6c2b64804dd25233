"""Fitting the rig to one head: its neck pinned, its lips closed, its lids seated, and its shapes and joints."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, get_args

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Float, Float32

from headsmith.core.mesh import Skeleton
from headsmith.core.options import Lod, ShapeSet
from headsmith.core.pack import Pack
from headsmith.geometry.cavity import Cavity
from headsmith.geometry.expressions import JAW_OPEN, MOUTH_CLOSE, Expressions, eye_rotations, lid_closings
from headsmith.geometry.eyelids import Eyelids
from headsmith.geometry.folds import Folds
from headsmith.geometry.lips import Lips
from headsmith.geometry.lod import SkinLod
from headsmith.geometry.neck import Neck, middle
from headsmith.geometry.rigged_skin import JOINT_NAMES, RiggedSkin
from headsmith.geometry.shape_names import ARKIT_NAMES, SIDES, VISEME_NAMES, arkit_shares
from headsmith.geometry.stored import Stored

RIG_ARRAYS = "rig"
SHAPE_NAMES: dict[ShapeSet, tuple[str, ...]] = {"none": (), "arkit": ARKIT_NAMES, "visemes": ARKIT_NAMES + VISEME_NAMES}
JOINT_PARENTS = (-1, 0, 1, 1, 1)
HEAD_JOINT_OFFSET_M = (0.0, -0.018, -0.012)
"""From midway between the tragi to the top of the spine."""
PUPIL_RANGE_M = (0.051, 0.077)
LEAST_OFFSET_M = 1e-6
EASING_RINGS = (0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8)
"""Each round of easing folds reaches this far around them."""


@dataclass(frozen=True, eq=False)
class Rig(Stored):
    corner_blur: sparse.csr_array
    corner_detail: Float32[np.ndarray, "V 3"]
    """The corners of eyes and mouth are finer than scans resolve. They are blurred, and take the template's detail."""
    neck: Neck
    lips: Lips
    left_eye: Eyelids
    right_eye: Eyelids
    cavity: Cavity
    folds: Folds
    expressions: Expressions
    weights: Float32[np.ndarray, "V J"]
    lods: tuple[SkinLod, ...]

    @classmethod
    def load(cls, pack: Pack) -> Self:
        return cls.from_arrays(pack.arrays(RIG_ARRAYS), lods=tuple(SkinLod.load(pack, lod) for lod in get_args(Lod)))

    @cached_property
    def _rest_normals(self) -> list[Float[np.ndarray, "T 3"]]:
        return [self.folds.normals(lod) for lod in self.lods]

    def fit(
        self,
        vertices: Float[np.ndarray, "V 3"],
        shapes: ShapeSet = "arkit",
        opening: Float[np.ndarray, "count 3"] | None = None,
    ) -> RiggedSkin:
        """Rig any head of the pack's topology. `opening` is that of a body, from `Neck.opening`."""
        vertices, centres, radii = self.rest(vertices, opening)
        names = SHAPE_NAMES[shapes]
        offsets, jaw_motions = np.zeros((0, *vertices.shape), np.float32), np.zeros((0, 3, 4))
        if names:
            offsets, jaw_motions = self._shapes(vertices, centres, radii)
        if shapes == "visemes":
            shares, still = sparse.csr_array(arkit_shares(VISEME_NAMES)), np.eye(3, 4)
            offsets = np.r_[offsets, (shares @ offsets.reshape(len(offsets), -1)).reshape(-1, *vertices.shape)]
            jaw_motions = np.r_[jaw_motions, (shares @ (jaw_motions - still).reshape(-1, 12)).reshape(-1, 3, 4) + still]
        gazes = np.r_[eye_rotations(), np.broadcast_to(np.eye(3), (len(VISEME_NAMES), 2, 3, 3))]
        return RiggedSkin(
            vertices=vertices.astype(np.float32),
            weights=self.weights,
            skeleton=self._skeleton(vertices, centres),
            eye_centers=centres.astype(np.float32),
            eye_radii=radii.astype(np.float32),
            shape_names=names,
            shape_offsets=offsets,
            jaw_motions=jaw_motions.astype(np.float32),
            eye_rotations=gazes[: len(names)].astype(np.float32),
        )

    def rest(
        self, vertices: Float[np.ndarray, "V 3"], opening: Float[np.ndarray, "count 3"] | None = None
    ) -> tuple[Float[np.ndarray, "V 3"], Float[np.ndarray, "2 3"], Float[np.ndarray, " 2"]]:
        """The head at rest, and the centres and radii of its eyeballs."""
        eyes = (self.left_eye, self.right_eye)
        vertices = self.corner_blur @ vertices.astype(float) + self.corner_detail
        pupils = np.linalg.norm(np.subtract(*(eye.eyeball(vertices)[0] for eye in eyes)))
        vertices = self.neck.pinned(vertices * (np.clip(pupils, *PUPIL_RANGE_M) / pupils), opening)
        centres, radii = map(np.array, zip(*(eye.eyeball(vertices) for eye in eyes), strict=True))
        for rings in (*EASING_RINGS, None):
            vertices[:, 1] += self.lips.closing(vertices)
            vertices[self.cavity.wall] += self.cavity.push(vertices)
            for eye, centre, radius in zip(eyes, centres, radii, strict=True):
                vertices[eye.zone] = eye.seat(vertices, centre, radius)
            # Every LOD is looked at, so that a head is the same whichever is asked for.
            folding = [self.folds.find(vertices, *lod) for lod in zip(self.lods, self._rest_normals, strict=True)]
            if rings is None or not any(map(len, folding)):
                break
            vertices = self.folds.eased(vertices, np.concatenate(folding), rings)
        return vertices, centres, radii

    def _shapes(
        self, vertices: Float[np.ndarray, "V 3"], centres: Float[np.ndarray, "2 3"], radii: Float[np.ndarray, " 2"]
    ) -> tuple[Float32[np.ndarray, "52 V 3"], Float[np.ndarray, "52 3 4"]]:
        offsets, jaw_motions = self.expressions.fit(vertices)
        poses = (offsets.reshape(len(offsets), -1) + vertices.ravel().astype(np.float32)).reshape(offsets.shape)
        # mouthClose only ever undoes jawOpen.
        poses[MOUTH_CLOSE] += offsets[JAW_OPEN]
        push = self.cavity.push(poses)
        push[MOUTH_CLOSE] -= push[JAW_OPEN]
        offsets[:, self.cavity.wall] += push * (abs(push) > LEAST_OFFSET_M)
        offsets[MOUTH_CLOSE, :, 1] += self.lips.closing(poses[MOUTH_CLOSE])
        for eye, side, centre, radius in zip((self.left_eye, self.right_eye), SIDES, centres, radii, strict=True):
            closings = lid_closings(side)
            around = offsets.take(eye.zone, 1)
            near = np.flatnonzero(around.any((1, 2)) | closings.any(1))
            posed = eye.pose(
                (vertices[eye.zone] - centre).astype(np.float32), around[near], closings[near], float(radius)
            )
            offsets[np.ix_(near, eye.zone)] = posed * (abs(posed) > LEAST_OFFSET_M)
        return offsets, jaw_motions

    def _skeleton(self, vertices: Float[np.ndarray, "V 3"], eye_centres: Float[np.ndarray, "2 3"]) -> Skeleton:
        neck = middle(vertices[self.neck.ring])
        head = vertices[self.expressions.tragi].mean(0) + HEAD_JOINT_OFFSET_M
        positions = np.array([neck, head, self.expressions.pivot(vertices), *eye_centres], np.float32)
        return Skeleton(JOINT_NAMES, np.array(JOINT_PARENTS, np.int32), positions)
