"""The eyeball's texture: an iris set in a veined sclera, with the shade of the lids baked in."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import cv2
import numpy as np
from jaxtyping import UInt8

from headsmith.core.linear_light import hex_to_linear
from headsmith.core.palette import to_levels
from headsmith.core.part_layout import EYE_DISTANCES_MM, EYE_UV_RADII, IRIS_RADIUS_MM, PUPIL_RADIUS_MM
from headsmith.core.streams import stream
from headsmith.core.surface import smoothstep
from headsmith.rendermap.parts.fields import (
    SUBPIXEL_BITS,
    Field,
    bell,
    encode_albedo,
    encode_bumps,
    median_color,
    mix,
    noise,
)
from headsmith.rendermap.parts.iris import paint_iris

SIZE = 512
NORMAL_SIZE = 256
# The mesh's cornea is too flat, so as to pass under the lids. The normal map adds the rest of its curvature, which
# brings the highlight down from under the upper lid.
ADDED_CURVATURE_PER_MM = 0.045
# Linear albedos.
YOUNG_SCLERA = (0.575, 0.525, 0.485)
AGED_SCLERA = (0.54, 0.465, 0.39)
# The conjunctiva of a dark-skinned person holds some melanin.
PIGMENT_TINT = np.array([0.76, 0.715, 0.655], np.float32)
CORNER_COLOR = (0.52, 0.31, 0.27)
VEIN_COLOR = (0.42, 0.10, 0.085)
LIMBUS_COLOR = (0.20, 0.225, 0.25)
VEINS = 64
VEIN_STEP_MM = 0.45
VEIN_STEPS = 26


@dataclass(frozen=True, eq=False)
class Sclera:
    """All of the eye's texture that does not depend on its colour."""

    albedo: UInt8[np.ndarray, "rows rows 3"]
    normal: UInt8[np.ndarray, "small small 3"]

    @classmethod
    def paint(cls, aged: bool, pigmented: bool) -> Self:
        rng = stream(0, "sclera")
        distance, bearing = polar_texels(SIZE)
        up, sideways = distance * np.cos(2 * np.pi * bearing), distance * np.sin(2 * np.pi * bearing)
        blotches = noise(rng, (SIZE, SIZE), (28, 28))

        color = mix(AGED_SCLERA if aged else YOUNG_SCLERA, CORNER_COLOR, smoothstep(5.5, 18.0, distance + blotches))
        color *= PIGMENT_TINT if pigmented else 1
        color = mix(color, (0.5, 0.4, 0.27), 0.3 * bell(np.abs(sideways) - 8.8, 1.8) * bell(up + 0.5, 2.5))
        color = mix(color, VEIN_COLOR, (0.62 if aged else 0.46) * _veins() * smoothstep(6.0, 10.5, distance))
        color = mix(color, LIMBUS_COLOR, 0.7 * smoothstep(IRIS_RADIUS_MM + 1.1, IRIS_RADIUS_MM - 0.1, distance))
        # Gentle enough that the white which a glance aside uncovers is not grey.
        shade = (1 - 0.34 * smoothstep(7.0, 15.0, distance)) * (1 - 0.46 * smoothstep(-2.0, 4.5, up + sideways**2 / 45))
        color *= (shade * (1 + 0.02 * blotches))[..., None]

        # The conjunctiva is uneven, and breaks up the highlight; the cornea is a perfect mirror.
        radii = np.linspace(0, EYE_DISTANCES_MM[1], 64)
        dome = -(ADDED_CURVATURE_PER_MM * radii * smoothstep(6.5, 5.0, radii)).cumsum() * radii[1]
        distance = polar_texels(NORMAL_SIZE)[0]
        bumps = 0.007 * noise(rng, distance.shape, (56, 56)) * smoothstep(6.4, 8.0, distance)
        texel_mm = EYE_DISTANCES_MM[1] / EYE_UV_RADII[1] / NORMAL_SIZE
        return cls(encode_albedo(color), encode_bumps(np.interp(distance, radii, dome) + bumps, (texel_mm, texel_mm)))


def paint_eye(sclera: Sclera, color: str, aged: bool) -> UInt8[np.ndarray, "rows rows 3"]:
    """The colour also seeds the fibres: two people with one eye colour can then share one texture."""
    margin = int(SIZE * (0.5 - EYE_UV_RADII[1]))
    window = np.s_[margin:-margin, margin:-margin]
    distance, bearing = polar_texels(SIZE, margin)
    iris = paint_iris(hex_to_linear(color), stream(0, f"iris {color}"), distance, bearing)
    if aged:
        # Arcus senilis: a milky arc just inside the limbus, above and below.
        arcus = bell(distance - IRIS_RADIUS_MM + 0.4, 0.3) * np.cos(2 * np.pi * bearing) ** 2
        iris = mix(iris, LIMBUS_COLOR, 0.2 * arcus)
    # The edge is mixed as it is seen, in sRGB; in linear light the white would eat into the iris.
    cover = smoothstep(IRIS_RADIUS_MM + 0.32, IRIS_RADIUS_MM - 0.32, distance)
    levels = mix(sclera.albedo[window], encode_albedo(iris), cover)
    # The soft edges and the arc have moved the median by a few levels.
    ring = (distance > PUPIL_RADIUS_MM) & (distance < IRIS_RADIUS_MM)
    levels += mix((0, 0, 0), to_levels(color) - median_color(levels, ring), ring * np.sqrt(np.sqrt(cover)))
    albedo = sclera.albedo.copy()
    albedo[window] = np.rint(np.clip(levels, 0, 255))
    return albedo


@cache
def polar_texels(size: int, margin: int = 0) -> tuple[Field, Field]:
    """Each texel's distance from the pupil in millimetres, and its bearing in turns clockwise from straight up."""
    offsets = ((np.arange(margin, size - margin) + 0.5) / size - 0.5).astype(np.float32)
    right, down = offsets[None], offsets[:, None]
    distance = np.interp(np.hypot(right, down), EYE_UV_RADII, EYE_DISTANCES_MM).astype(np.float32)
    return distance, np.arctan2(-right, down) / (2 * np.pi) + 0.5


@cache
def _veins() -> Field:
    """Vessels that wander and fork from the corners of the eye toward the iris, a generation at a time."""
    rng, size = stream(0, "sclera veins"), 2 * SIZE
    canvas = np.zeros((size, size), np.uint8)
    bearings = np.pi * rng.integers(2, size=VEINS) + rng.normal(0, 0.45, VEINS)
    starts, aims = rng.uniform(13, 19, VEINS) * np.exp(1j * bearings), bearings + np.pi
    strengths = rng.uniform(0.5, 1, VEINS)
    while len(strengths):
        drift, kinks = rng.standard_normal((2, len(strengths), VEIN_STEPS))
        headings = aims[:, None] + 0.14 * drift.cumsum(axis=1) + 0.45 * kinks
        paths = starts[:, None] + VEIN_STEP_MM * np.exp(1j * headings).cumsum(axis=1)
        pixels = size * (0.5 + 0.5j + np.sign(paths) * np.interp(np.abs(paths), EYE_DISTANCES_MM, EYE_UV_RADII))
        points = np.rint(np.stack([pixels.real, pixels.imag], -1) * 2**SUBPIXEL_BITS).astype(np.int32)
        steps = (VEIN_STEPS * strengths).astype(int)
        for line, count, strength in zip(points, steps, strengths.tolist(), strict=True):
            width = 1 + (strength > 0.85)
            cv2.polylines(canvas, [line[:count]], False, 255 * strength, width, cv2.LINE_AA, SUBPIXEL_BITS)
        parents = np.flatnonzero(strengths > 0.42).repeat(2)
        forks = parents, rng.integers(steps[parents] // 3, steps[parents])
        starts, aims = paths[forks], headings[forks] + rng.normal(0, 0.6, len(parents))
        strengths = 0.6 * strengths[parents]
    sharp = cv2.resize(canvas, (SIZE, SIZE), interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    return np.asarray(np.minimum(sharp + 0.7 * cv2.GaussianBlur(sharp, (0, 0), 3), 1))
