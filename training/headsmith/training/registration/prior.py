"""What a wrap expects of a head: its likely shapes, and which parts of a scan can be believed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from jaxtyping import Float
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree

from headsmith.core.surface import neighbour_mean, smoothstep
from headsmith.core.template import Template
from headsmith.geometry.shape_model import ShapeBasis
from headsmith.training.registration.surface import Surface

PRIOR_MODES = 70
COHORT_DEVIATION = 0.5
SLIDER_DEVIATION = 0.5
SIZE_DEVIATION = 0.05
NECK_LEAN_RADIANS = 0.15
EAR_SHIFT_METRES = 0.004
EAR_STRETCH = 0.08
STRETCH_STIFFNESS = 0.01
"""Beside bending. It keeps what has no match, such as the scalp under hair, near the prior's guess."""
EAR_DOUBT = 0.9
EAR_STIFFNESS = 6.0
NECK_STIFFNESS = 4.0
LINING_STIFFNESS = 0.05
LIP_SPRING = 30.0
FACE_SAMPLES = 500
NECK_LEAN_RINGS = 12
EAR_REACH_RINGS = 8
"""Over how many rings of edges a lean of the neck, and a shift of an ear, fade out."""


@dataclass(frozen=True, eq=False)
class Prior:
    template: Template
    mean: Float[np.ndarray, "V 3"]
    spread: Float[np.ndarray, "D V 3"]
    """Ways in which heads differ, one standard deviation each."""

    @classmethod
    def of(cls, template: Template, basis: ShapeBasis) -> Self:
        sliders = (basis.sliders[:, 1] - basis.sliders[:, 0]) / 2
        spread = np.concatenate([basis.modes, COHORT_DEVIATION * basis.cohorts, SLIDER_DEVIATION * sliders])
        return cls(template, basis.mean.astype(float), spread)

    def region(self, name: str) -> Float[np.ndarray, " V"]:
        return self.template.regions[name].astype(float)

    @cached_property
    def surface(self) -> Surface:
        return Surface(self.mean, self.template.triangles)

    @cached_property
    def blur(self) -> "sparse.csr_array":
        return neighbour_mean(self.template.polygons, len(self.mean))

    @cached_property
    def exposed(self) -> Float[np.ndarray, " V"]:
        return exposed(self.template)

    @cached_property
    def matchable(self) -> Float[np.ndarray, " V"]:
        """The exposed skin, less the edges of the lids and the inner lips, which scans model in many different ways."""
        edges = [path for name, path in self.template.paths.items() if name.endswith(("_lip", "lid_left", "lid_right"))]
        return np.asarray(
            self.exposed * (self.softened(np.isin(range(len(self.mean)), np.concatenate(edges)) * 1.0, 1) == 0)
        )

    @cached_property
    def well_wrapped(self) -> Float[np.ndarray, " V"]:
        """How far a wrap can be learned from: it follows ears only loosely."""
        return np.asarray(self.matchable * (1 - EAR_DOUBT * self.region("ears")))

    @cached_property
    def face(self) -> Float[np.ndarray, " V"]:
        """Skin that neither hair nor clothes are likely to cover."""
        return np.asarray(self.region("face") * (1 - self.region("scalp")) * self.exposed)

    @cached_property
    def face_samples(self) -> tuple[Float[np.ndarray, "N 3"], Float[np.ndarray, "N 3"]]:
        """Points and normals in shuffled order, so that any leading run of them covers the face."""
        spots = self.surface.sample(FACE_SAMPLES, self.face[self.template.triangles].min(1))
        spots = spots[np.random.default_rng(0).permutation(len(spots.triangles))]
        return self.surface.points(spots), self.surface.triangle_normals[spots.triangles]

    @cached_property
    def directions(self) -> Float[np.ndarray, "K V 3"]:
        """The main axes of `spread`, and what a scan may need besides: any size, a leaning neck and ears set apart."""
        rows = self.spread.reshape(len(self.spread), -1).astype(float)
        seen = rows * np.repeat(self.exposed, 3)
        main = np.linalg.eigh(seen @ seen.T)[1][:, ::-1][:, :PRIOR_MODES].T @ rows
        below = np.minimum(self.mean[:, 1] - self.mean[self.region("neck") > 0.5, 1].max(), 0)
        lean = NECK_LEAN_RADIANS * (self.softened(self.region("neck"), NECK_LEAN_RINGS) ** 2 * below)[:, None]
        extra = [SIZE_DEVIATION * self.mean, lean * [1, 0, 0], lean * [0, 0, 1]]
        for side in (-1, 1):
            ear = self.region("ears") * (side * self.mean[:, 0] > 0)
            reach = smoothstep(0, 0.6, self.softened(ear, EAR_REACH_RINGS))[:, None]
            local = self.mean - np.average(self.mean, 0, ear + 1e-12)
            extra += [reach * EAR_SHIFT_METRES * axis for axis in np.eye(3)]
            extra += [reach * EAR_STRETCH * local * axis for axis in np.eye(3)]
        return np.concatenate([main.reshape(-1, *self.mean.shape), extra])

    @cached_property
    def bending(self) -> "sparse.csr_array":
        """The quadratic cost of an offset field that is not smooth."""
        bend = sparse.eye_array(len(self.mean)) - self.blur
        local = 1 + EAR_STIFFNESS * self.region("ears") + NECK_STIFFNESS * self.region("neck")
        links = (self.blur > 0).astype(float)
        stretch = sparse.diags_array(links.sum(1)) - links
        # The inside of a lip or a cheek is far from its outside along the surface, yet must move with it.
        inside, outside = np.flatnonzero(self.region("mouth_interior") > 0.75), np.flatnonzero(self.matchable)
        identity = sparse.eye_array(len(self.mean), format="csr")
        lining = identity[inside] - identity[outside[KDTree(self.mean[outside]).query(self.mean[inside])[1]]]
        smoothness = bend.T @ sparse.diags_array(local) @ bend + STRETCH_STIFFNESS * stretch
        return smoothness + LINING_STIFFNESS * lining.T @ lining

    @cached_property
    def parting(self) -> "sparse.csr_array":
        """The quadratic cost of an offset field that parts the lips, or pushes one through the other."""
        upper, lower = self.template.paths["upper_lip"], self.template.paths["lower_lip"]
        lower = lower[np.argsort(self.mean[lower, 0])]
        shares = [np.interp(self.mean[upper, 0], self.mean[lower, 0], one) for one in np.eye(len(lower))]
        identity = sparse.eye_array(len(self.mean), format="csr")
        gap = identity[upper] - sparse.csr_array(np.transpose(shares)) @ identity[lower]
        return LIP_SPRING * gap.T @ gap

    def smoothed(
        self, offsets: Float[np.ndarray, "D V 3"], trust: Float[np.ndarray, " V"], stiffness: float
    ) -> Float[np.ndarray, "D V 3"]:
        """Offset fields that follow the given ones where those are trusted, and continue smoothly elsewhere."""
        solve = solver(stiffness * self.bending + self.parting + sparse.diags_array(trust + 1e-9))
        columns = (offsets * trust[:, None]).swapaxes(0, 1).reshape(len(trust), -1)
        return solve(columns.astype(float)).reshape(len(trust), -1, 3).swapaxes(0, 1)

    def softened(self, values: Float[np.ndarray, "V ..."], rings: int) -> Float[np.ndarray, "V ..."]:
        for _ in range(rings):
            values = (values + 2 * (self.blur @ values)) / 3
        return values


def solver(system: "sparse.sparray") -> Callable[[np.ndarray], np.ndarray]:
    """Factorise a symmetric positive definite matrix."""
    factors = splu(system.tocsc(), "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
    return lambda right: np.asarray(factors.solve(right))


def exposed(template: Template) -> Float[np.ndarray, " V"]:
    """1 on the skin that can be seen, 0 inside the mouth and the eye sockets."""
    return np.asarray((template.regions["mouth_interior"] + template.regions["eye_sockets"] < 0.25) * 1.0)


def face_weights(template: Template, vertices: Float[np.ndarray, "V 3"]) -> Float[np.ndarray, " V"]:
    """Each vertex's share of the area of the face."""
    areas = Surface(vertices, template.triangles).vertex_areas * (template.regions["face"] > 0.5) * exposed(template)
    return np.asarray(areas / areas.sum())
