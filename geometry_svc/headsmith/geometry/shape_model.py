"""The linear shape model: a head is the mean, plus its cohort's offset, its identity and its sliders (eq. 1-4).

We depart from the paper twice. Identity modes hold only what is left once cohort offsets are removed, so that a
sample never undoes its cohort. And the offset is a continuous function of the cohort, not a table of means.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from jaxtyping import Float, Float32

from headsmith.core.cohort import Cohort
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.geometry.cohort_terms import cohort_terms, term_count
from headsmith.geometry.shape_fit import ShapeFit, fit_shape

SHAPE_ARRAYS = "shape_model"
STEP_METRES = 5e-6
"""Directions are stored in whole steps, which compress to half the size of 16-bit floats."""
MM_PER_METRE = 1000.0


@dataclass(frozen=True, eq=False)
class ShapeBasis:
    """The arrays of a shape model, in metres."""

    mean: Float32[np.ndarray, "V 3"]
    face_weights: Float32[np.ndarray, " V"]
    """Each vertex's share of the area of the face."""
    cohorts: Float32[np.ndarray, "C V 3"]
    """One direction for each of `cohort_terms`."""
    modes: Float32[np.ndarray, "M V 3"]
    """One standard deviation each, the largest first."""
    sliders: Float32[np.ndarray, "F 2 V 3"]
    """The offsets at -1 and at +1."""

    @cached_property
    def directions(self) -> Float32[np.ndarray, "D V 3"]:
        return np.concatenate([self.cohorts, self.modes, self.sliders.reshape(-1, *self.mean.shape)])

    @classmethod
    def load(cls, pack: Pack) -> Self:
        arrays = pack.arrays(SHAPE_ARRAYS)
        mean = arrays["mean"]
        planes = np.frombuffer(zlib.decompress(arrays["directions"].data), np.uint8).reshape(2, -1)
        differences = np.stack(list(planes), axis=1).view("<i2").reshape(-1, 3, len(mean))
        folded = (differences.view("<u2") >> 1).view("<i2") ^ -(differences & 1)
        steps = np.cumsum(folded, axis=2, dtype=np.int16).transpose(0, 2, 1)
        directions = np.multiply(steps, np.float32(STEP_METRES), order="C")
        ends = np.cumsum([term_count(len(pack.manifest.ancestries)), pack.manifest.identity_modes])
        cohorts, modes, sliders = np.split(directions, ends)
        return cls(mean, arrays["face_weights"], cohorts, modes, sliders.reshape(-1, 2, *mean.shape))

    def to_arrays(self) -> dict[str, np.ndarray]:
        # Neighbours move alike, so their differences are small: zigzag-coded, the high bytes are nearly all zero.
        steps = np.rint(self.directions / STEP_METRES).astype(np.int16).transpose(0, 2, 1)
        differences = np.diff(steps, axis=2, prepend=np.int16(0))
        planes = np.ascontiguousarray((differences << 1) ^ (differences >> 15), "<i2").view(np.uint8).reshape(-1, 2).T
        return {
            "mean": self.mean.astype(np.float32),
            "face_weights": self.face_weights.astype(np.float32),
            "directions": np.frombuffer(zlib.compress(planes.tobytes()), np.uint8),
        }


class ShapeModel:
    """Reads the pack on first use."""

    def __init__(self, pack: Pack) -> None:
        self._pack = pack
        self._manifest = pack.manifest

    @cached_property
    def basis(self) -> ShapeBasis:
        return ShapeBasis.load(self._pack)

    @property
    def mean(self) -> Float32[np.ndarray, "V 3"]:
        return self.basis.mean

    def vertices(self, recipe: Recipe) -> Float32[np.ndarray, "V 3"]:
        """The control vertices of a recipe's head (eq. 3, 4)."""
        return self.shape(recipe.cohort, recipe.identity, recipe.features)

    def shape(
        self, cohort: Cohort, identity: Sequence[float], features: Mapping[str, float] | None = None
    ) -> Float32[np.ndarray, "V 3"]:
        weights = self.weights(cohort, identity, features or {}).astype(np.float32)
        # einsum sums in one fixed order, where BLAS's depends on the number of threads.
        return np.asarray(self.mean + np.einsum("d,dvc->vc", weights, self.basis.directions))

    def face_signature(self, recipe: Recipe) -> Float[np.ndarray, " D+1"]:
        """A point whose distance from another's is the RMS distance of the two faces in millimetres.

        The mean is by area, after each face is centred and scaled to the size of the mean face.
        """
        return np.asarray(self.face_signatures(recipe, np.array([recipe.identity]))[0])

    def face_signatures(self, recipe: Recipe, identities: Float[np.ndarray, "B M"]) -> Float[np.ndarray, "B D+1"]:
        """The signature of a recipe with each of these identities in place of its own."""
        axes, first = self._face_axes, 1 + len(self.basis.cohorts)
        shared = axes[0] + self.weights(recipe.cohort, [0.0] * identities.shape[1], recipe.features) @ axes[1:]
        points = shared + identities @ axes[first : first + identities.shape[1]]
        return np.asarray(points * (np.linalg.norm(axes[0]) / np.linalg.norm(points, axis=1, keepdims=True)))

    def fit(
        self,
        vertices: Float[np.ndarray, "V 3"],
        *,
        weights: Float[np.ndarray, " V"] | None = None,
        normals: Float[np.ndarray, "V 3"] | None = None,
        age: float | None = None,
        gender: float | None = None,
        ancestry: Mapping[str, float] | None = None,
    ) -> ShapeFit:
        """The cohort and identity nearest to a head in this topology, wherever it stands and however it is turned.

        `weights` say how far to trust each vertex, from 0 to 1. With `normals`, sliding along the surface costs
        little, which suits a wrapped scan. Whatever is given of the cohort is kept, and the rest is estimated.
        """
        basis = self.basis
        return fit_shape(
            vertices,
            mean=basis.mean,
            cohorts=basis.cohorts,
            modes=basis.modes,
            face_weights=basis.face_weights,
            ancestries=self._manifest.ancestries,
            trust=np.ones(len(basis.mean)) if weights is None else weights,
            normals=normals,
            age=age,
            gender=gender,
            ancestry=ancestry,
        )

    def weights(
        self, cohort: Cohort, identity: Sequence[float], features: Mapping[str, float]
    ) -> Float[np.ndarray, " D"]:
        """Of `basis.directions`."""
        shares = [cohort.ancestry.get(name, 0.0) for name in self._manifest.ancestries]
        sliders = np.array([features.get(name, 0.0) for name in self._manifest.features])
        ends = np.maximum(np.outer(sliders, [-1, 1]), 0)
        return np.concatenate([cohort_terms(cohort.age, cohort.gender, shares), identity, ends.ravel()])

    @cached_property
    def _face_axes(self) -> Float[np.ndarray, "D+1 D+1"]:
        """The mean and each direction, centred on the face, in an orthonormal basis of their span."""
        face = np.flatnonzero(self.basis.face_weights)
        shares = self.basis.face_weights[face].astype(float)[:, None]
        rows = np.concatenate([self.mean[None, face], self.basis.directions[:, face]]).astype(float)
        rows -= (rows * shares).sum(1, keepdims=True) / shares.sum()
        rows = (rows * np.sqrt(shares) * MM_PER_METRE).reshape(len(rows), -1)
        variances, axes = np.linalg.eigh(rows @ rows.T)
        return np.asarray(axes * np.sqrt(np.maximum(variances, 0)))
