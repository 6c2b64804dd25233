"""What the detail layer knows of a pack's head: fields in its atlas, and the ways between millimetres and texels."""

import io
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from typing import Any, Self, TypeVar

import cv2
import numpy as np
from jaxtyping import Complex, Float, Float32, Int

from headsmith.core.pack import Pack
from headsmith.core.regions import PackMasks
from headsmith.core.template import Template
from headsmith.rendermap.detail.planes import expand, white_noise

ANATOMY_FILE = "anatomy.npz"
FIELD_SIZE = 512
"""Rows and columns of every field, and of the broad layers that are mixed from them."""
HAIRLINE_REACH_MM = 32.0
"""The `scalp` field runs from this far outside the hairline (0) to this far inside it (1)."""

# The chart unrolls the reference head from a vertical axis: it gives the arc to the head's left, and the height.
CHART_AXIS_DEPTH_MM = -70.0
CHART_RADIUS_MM = 90.0
CHART_CORNER_MM = (-285.0, -180.0)
CHART_SHAPE = (200, 381)
CHART_PITCH_MM = 1.5
CHART_LEVELS = 2**16 - 1

MEASURED_FIELDS = ("tone", "collar")
MEASURED_TEXELS = 1500
COARSE_SIZE = FIELD_SIZE // 2
"""Rows and columns of what is too smooth to need more."""
SCATTER_ENTRIES = 2**17

Derived = TypeVar("Derived")
Field = Float32[np.ndarray, "R R"]
Uvs = Float[np.ndarray, "*places 2"]


def to_chart(points_mm: Float[np.ndarray, "*places 3"]) -> Float[np.ndarray, "*places 2"]:
    arcs = CHART_RADIUS_MM * np.arctan2(points_mm[..., 0], points_mm[..., 2] - CHART_AXIS_DEPTH_MM)
    return np.stack([arcs, points_mm[..., 1]], axis=-1)


def triangle_maps(template: Template) -> Float32[np.ndarray, "T 3 3"]:
    """For each triangle, the matrix that takes (u, v, 1) to millimetres."""
    uvs = template.uvs[template.triangle_uvs].astype(float)
    homogeneous = np.concatenate([uvs, np.ones_like(uvs[..., :1])], axis=-1)
    # A triangle with no area in the atlas covers no texel, so any invertible matrix serves it.
    homogeneous[np.abs(np.linalg.det(homogeneous)) < 1e-14] = np.eye(3)
    maps = np.linalg.solve(homogeneous, 1000.0 * template.vertices[template.triangles])
    return maps.transpose(0, 2, 1).astype(np.float32)


def texel_uvs(size: int) -> Float32[np.ndarray, "size size 2"]:
    steps = (np.arange(size, dtype=np.float32) + 0.5) / size
    return np.stack(np.meshgrid(steps, steps), axis=-1)


class Anatomy:
    """`anatomy[name]` is a field from 0 to 1. `training.anatomy` says what each one means."""

    def __init__(self, template: Template, arrays: Mapping[str, np.ndarray], masks: PackMasks) -> None:
        self.template = template
        self.arrays = dict(arrays)
        masks = masks.resized(FIELD_SIZE)
        levels = {key.removeprefix("fields/"): field for key, field in self.arrays.items() if "/" in key}
        levels |= {"lips": masks.lips, "tone": masks.probe}
        self._field = cache(lambda name: levels[name] * np.float32(1 / 255))
        self._derived: dict[Callable[[Anatomy], Any], Any] = {}
        self._scatter_table, self._noise_weights = cache(self._tabulate), cache(self._weigh_octaves)
        self.cores = {name: _core(levels[name]) for name in MEASURED_FIELDS}
        """The flat indices of the texels where a colour is measured."""
        self.triangle_maps = triangle_maps(template)
        self._triangles = self.arrays["cell_triangles"].take(self.arrays["cells"])
        seams = (self.arrays[name].astype(np.intp) for name in ("seam_texels", "seam_twins", "gutter_sources"))
        self._seams = *seams, np.flatnonzero(~self.arrays["covered"])
        self.stitch(self["lips"])

    @classmethod
    def load(cls, pack: Pack) -> Self:
        arrays = np.load(io.BytesIO(pack.read(ANATOMY_FILE)), allow_pickle=False)
        return cls(Template.load(pack), arrays, PackMasks.load(pack))

    def __getitem__(self, name: str) -> Field:
        return np.asarray(self._field(name))

    def derived(self, derive: Callable[["Anatomy"], Derived]) -> Derived:
        """What a function makes of the anatomy alone, found once for every head."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        found: Derived = self._derived[derive]
        return found

    @cached_property
    def positions_mm(self) -> Float32[np.ndarray, "3 R R"]:
        """Each texel's place on the reference head. In a gutter, the nearest triangle runs on."""
        return self._positions_mm(FIELD_SIZE)

    @cached_property
    def coarse_positions_mm(self) -> Float32[np.ndarray, "3 S S"]:
        return self._positions_mm(COARSE_SIZE)

    def _positions_mm(self, size: int) -> Float32[np.ndarray, "3 size size"]:
        step, uvs = FIELD_SIZE // size, texel_uvs(size)
        maps = self.triangle_maps.transpose(1, 2, 0).take(self._triangles[::step, ::step], axis=2)
        return np.asarray(maps[:, 0] * uvs[..., 0] + maps[:, 1] * uvs[..., 1] + maps[:, 2])

    @cached_property
    def metric(self) -> Float32[np.ndarray, "3 R R"]:
        """(a, s, d): a step (du, dv) goes `a du + s dv` millimetres along the tangent, and `d dv` across it."""
        along_u, along_v = self.triangle_maps[..., 0], self.triangle_maps[..., 1]
        a = np.linalg.norm(along_u, axis=1) + 1e-6
        d = np.linalg.norm(np.cross(along_u, along_v), axis=1) / a + 1e-6
        faceted = np.stack([a, (along_u * along_v).sum(axis=1) / a, d]).take(self._triangles, axis=1)
        return np.stack([cv2.blur(plane, (3, 3)) for plane in faceted])

    @cached_property
    def inverse_metric(self) -> list[Field]:
        a, s, d = self.metric
        return [1 / a, s / d, 1 / d]

    @cached_property
    def span_mm(self) -> Field:
        """The length of skin that would span the atlas at each texel's scale."""
        return np.asarray(np.sqrt(self.metric[0] * self.metric[2]))

    def texels(self, uvs: Uvs) -> Int[np.ndarray, "*places"]:
        """The flat index of the field texel at each place, for `field.take`."""
        with np.errstate(invalid="ignore"):  # A place that is NaN may have any texel.
            cells = (uvs * FIELD_SIZE).astype(np.int32).clip(np.int32(0), np.int32(FIELD_SIZE - 1))
        return np.asarray(cells[..., 1] * FIELD_SIZE + cells[..., 0])

    def step(self, uvs: Uvs, offsets_mm: np.ndarray) -> Uvs:
        """Places moved over the skin. An offset is complex: real along the tangent, imaginary down the atlas."""
        a, s, d = self.metric.reshape(3, -1).take(self.texels(uvs), axis=1)
        dv = offsets_mm.imag / d
        return np.stack([uvs[..., 0] + (offsets_mm.real - s * dv) / a, uvs[..., 1] + dv], axis=-1)

    @cached_property
    def _chart(self) -> Float32[np.ndarray, "rows columns 2"]:
        levels = self.arrays["chart"]
        return np.where(levels > 0, levels / CHART_LEVELS, np.nan).astype(np.float32)

    def from_chart(self, places_mm: Complex[np.ndarray, "rows columns"]) -> Float32[np.ndarray, "rows columns 2"]:
        """The UVs of the outermost skin at arc + i height in the chart, or NaN where there is none or it is torn."""
        cells = ((places_mm - complex(*CHART_CORNER_MM)) / CHART_PITCH_MM).astype(np.complex64)
        return np.asarray(
            cv2.remap(self._chart, cells.real, cells.imag, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        )

    def _tabulate(self, name: str) -> tuple[Int[np.ndarray, " length"], float]:
        """Coarse texels, each listed in proportion to its area and to a field, and their weighted area in all."""
        areas_mm2 = np.cumsum(expand(self[name] * self._bare_mm2, COARSE_SIZE), dtype=float)
        counts = np.diff(np.rint(areas_mm2 * (SCATTER_ENTRIES / max(areas_mm2[-1], 1))), prepend=0).astype(int)
        return np.arange(len(counts), dtype=np.int32).repeat(counts), float(areas_mm2[-1])

    @cached_property
    def _bare_mm2(self) -> Field:
        return np.asarray(self["bare"] * self.arrays["covered"] * np.square(self.span_mm / COARSE_SIZE))

    def scatter(self, rng: np.random.Generator, per_cm2: float, density: str) -> Float32[np.ndarray, "count 2"]:
        """Random places on bare skin, `per_cm2` of them where the named field is 1."""
        table, area_mm2 = self._scatter_table(density)
        texels = rng.choice(table, round(per_cm2 * area_mm2 / 100))
        cells = np.stack(np.divmod(texels, COARSE_SIZE)[::-1], axis=-1, dtype=np.float32)
        return np.asarray((cells + rng.random(cells.shape, np.float32)) / COARSE_SIZE)

    def stitch(self, field: Field) -> Field:
        """Blend the two sides of each seam into agreement and refill the gutters, in place."""
        flat, (near, twins, sources, gutter) = field.reshape(-1), self._seams
        own = flat.take(near)
        flat[near] = own + self.arrays["seam_weights"] * (flat.take(twins) - own)
        flat[gutter] = flat.take(sources)
        return field

    def noise(self, rng: np.random.Generator, deviations: Mapping[float, float]) -> Field:
        """Mottling with this deviation at each grain size in millimetres, whatever the atlas's scale there."""
        total: np.ndarray = np.zeros((8, 8), np.float32)
        for weights in self._noise_weights(*deviations.items()):
            total = cv2.accumulateProduct(white_noise(rng, weights.shape), weights, cv2.pyrUp(total))
        return self.stitch(cv2.GaussianBlur(total, (3, 3), 0.6))

    def _weigh_octaves(self, *deviations: tuple[float, float]) -> list[np.ndarray]:
        """The deviation that each texel of each level of a pyramid adds."""
        grains_mm, amounts = np.transpose(deviations)
        grains = np.log2(grains_mm)
        padded = np.r_[grains[0] - 1, grains, grains[-1] + 1], np.r_[0, amounts, 0]
        return [
            cv2.LUT(levels, np.interp(np.arange(256) / 16 - np.log2(len(levels)), *padded).astype(np.float32))
            for levels in self._log_spans
        ]

    @cached_property
    def _log_spans(self) -> list[np.ndarray]:
        """`span_mm` in sixteenths of an octave, at each level of a pyramid."""
        levels = np.clip(16 * np.log2(self.span_mm), 0, 255).astype(np.uint8)
        return [expand(levels, 2**octave) for octave in range(4, FIELD_SIZE.bit_length())]


def _core(levels: np.ndarray) -> Int[np.ndarray, " count"]:
    """An even sample of the texels where a field is fullest."""
    texels = np.flatnonzero(levels > int(0.9 * levels.max()))
    return texels[:: 1 + len(texels) // MEASURED_TEXELS]
