"""What the detail layer knows of a pack's head: fields in its atlas, and the ways between millimetres and texels."""

import io
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Self

import cv2
import numpy as np
from jaxtyping import Complex, Float, Float32, Int

from headsmith.core.pack import Pack
from headsmith.core.regions import PackMasks
from headsmith.core.template import Template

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

MEASURED_FIELDS = ("tone", "lips", "collar")
SCATTER_ENTRIES_PER_MM2 = 6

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


def expand(image: np.ndarray, size: int) -> np.ndarray:
    """A square image at another size."""
    return cv2.resize(image, (size, size), interpolation=cv2.INTER_LINEAR if size > len(image) else cv2.INTER_AREA)


class Anatomy:
    """`anatomy[name]` is a field from 0 to 1. `training.anatomy` says what each one means."""

    def __init__(self, template: Template, arrays: Mapping[str, np.ndarray], masks: PackMasks) -> None:
        self.template = template
        self.arrays = dict(arrays)
        masks = masks.resized(FIELD_SIZE)
        fields = {key.removeprefix("fields/"): levels for key, levels in self.arrays.items() if "/" in key}
        fields |= {"lips": masks.lips, "tone": masks.probe}
        self._fields = {name: levels * np.float32(1 / 255) for name, levels in fields.items()}
        self.cores = {name: np.flatnonzero(fields[name] > 0.9 * fields[name].max()) for name in MEASURED_FIELDS}
        """The flat indices of the texels where a colour is measured."""
        self.stitch(self["lips"])
        self._scatter_table = cache(self._tabulate)
        self.triangle_maps = triangle_maps(template)
        self._triangles = self.arrays["cell_triangles"].take(self.arrays["cells"])

    @classmethod
    def load(cls, pack: Pack) -> Self:
        arrays = np.load(io.BytesIO(pack.read(ANATOMY_FILE)), allow_pickle=False)
        return cls(Template.load(pack), arrays, PackMasks.load(pack))

    def __getitem__(self, name: str) -> Field:
        return np.asarray(self._fields[name])

    @cached_property
    def positions_mm(self) -> Float32[np.ndarray, "3 R R"]:
        """Each texel's place on the reference head. In a gutter, the nearest triangle runs on."""
        maps = self.triangle_maps.transpose(1, 2, 0).take(self._triangles, axis=2)
        uvs = texel_uvs(FIELD_SIZE)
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
        cells = np.fmin(np.fmax(uvs * FIELD_SIZE, 0), FIELD_SIZE - 1).astype(np.int32)
        return np.asarray(cells[..., 1] * FIELD_SIZE + cells[..., 0])

    def to_uv(self, lengths_mm: float | np.ndarray, uvs: Uvs) -> Float[np.ndarray, "*places"]:
        """Lengths on the skin, as lengths in the atlas."""
        return np.asarray(lengths_mm / self.span_mm.take(self.texels(uvs)))

    def step(self, uvs: Uvs, offsets_mm: np.ndarray) -> Uvs:
        """Places moved over the skin. An offset is complex: real along the tangent, imaginary down the atlas."""
        a, s, d = self.metric.reshape(3, -1).take(self.texels(uvs), axis=1)
        dv = offsets_mm.imag / d
        return np.asarray(uvs + np.stack([(offsets_mm.real - s * dv) / a, dv], axis=-1))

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
        """Texels, each listed in proportion to its area and to a field, and their weighted area in all."""
        weights = self[name] * self["bare"] * self.arrays["covered"]
        areas_mm2 = np.cumsum(weights * (self.span_mm / FIELD_SIZE) ** 2, dtype=float)
        counts = np.diff(np.rint(areas_mm2 * SCATTER_ENTRIES_PER_MM2), prepend=0).astype(int)
        return np.arange(len(counts), dtype=np.int32).repeat(counts), float(areas_mm2[-1])

    def scatter(self, rng: np.random.Generator, per_cm2: float, density: str) -> Float32[np.ndarray, "count 2"]:
        """Random places on bare skin, `per_cm2` of them where the named field is 1."""
        table, area_mm2 = self._scatter_table(density)
        texels = rng.choice(table, round(per_cm2 * area_mm2 / 100))
        cells = np.stack(np.divmod(texels, FIELD_SIZE)[::-1], axis=-1)
        return np.asarray((cells + rng.random(cells.shape)) / FIELD_SIZE, np.float32)

    def stitch(self, field: Field) -> Field:
        """Blend the two sides of each seam into agreement and refill the gutters, in place."""
        flat, arrays = field.reshape(-1), self.arrays
        near, weights = arrays["seam_texels"], arrays["seam_weights"]
        flat[near] += weights * (flat.take(arrays["seam_twins"]) - flat.take(near))
        flat[self._gutter] = flat.take(arrays["gutter_sources"])
        return field

    @cached_property
    def _gutter(self) -> Int[np.ndarray, " count"]:
        return np.flatnonzero(~self.arrays["covered"])

    def noise(self, rng: np.random.Generator, deviations: Mapping[float, float]) -> Field:
        """Mottling with this deviation at each grain size in millimetres, whatever the atlas's scale there."""
        grains, amounts = np.log2(list(deviations)), list(deviations.values())
        padded = np.r_[grains[0] - 1, grains, grains[-1] + 1], np.r_[0, amounts, 0]
        spans = np.arange(256) / 16
        total: np.ndarray = np.zeros((8, 8), np.float32)
        for levels in self._log_spans:
            side = len(levels)
            by_span = np.interp(spans - np.log2(side), *padded).astype(np.float32)
            white = (rng.random((side, side), np.float32) - 0.5) * 12**0.5
            total = cv2.pyrUp(total) + white * cv2.LUT(levels, by_span)
        return self.stitch(cv2.GaussianBlur(total, (3, 3), 0.6))

    @cached_property
    def _log_spans(self) -> list[np.ndarray]:
        """`span_mm` in sixteenths of an octave, at each level of a pyramid."""
        levels = np.clip(16 * np.log2(self.span_mm), 0, 255).astype(np.uint8)
        return [expand(levels, 2**octave) for octave in range(4, FIELD_SIZE.bit_length())]
