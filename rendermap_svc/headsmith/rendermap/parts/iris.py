"""The iris: fibres, a collarette with crypts beyond it, furrows and a limbal ring."""

import cv2
import numpy as np
from jaxtyping import Float

from headsmith.core.linear_light import LUMINANCE
from headsmith.core.part_layout import IRIS_RADIUS_MM, PUPIL_RADIUS_MM
from headsmith.core.surface import smoothstep
from headsmith.rendermap.parts.fields import Field, Image, bell, median_color, mix, noise

# The iris is painted unrolled: rows run from the pupil (0) to the limbus (1), and columns around from straight up.
UNROLLED = (96, 768)
CRYPTS = 34
# No fibre is brighter than the pigment by more than this natural logarithm.
BRIGHTEST = 0.65
PUPIL_COLOR = (0.004, 0.004, 0.005)
RUFF_COLOR = (0.022, 0.011, 0.006)
# Melanin gathers about the pupil, so a pale iris is amber there. This is its tint at constant luminance.
AMBER = np.array([1.45, 0.92, 0.42], np.float32)


def paint_iris(color: Float[np.ndarray, " 3"], rng: np.random.Generator, distance_mm: Field, bearing: Field) -> Image:
    """The iris and pupil, at texels this far from the centre and this many turns clockwise from straight up.

    The median between the pupil and the limbus is `color`.
    """
    outward = (distance_mm - PUPIL_RADIUS_MM) / (IRIS_RADIUS_MM - PUPIL_RADIUS_MM)
    unrolled = cv2.merge(list(np.moveaxis(_unrolled(color, rng), -1, 0)))
    rows, columns = UNROLLED
    iris = cv2.remap(
        unrolled,
        (bearing * columns).astype(np.float32),
        (np.clip(outward, 0, 1) * (rows - 1)).astype(np.float32),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_WRAP,
    )
    ring = (outward > 0) & (outward < 1)
    iris = cv2.transform(iris, np.diag(color / np.maximum(median_color(iris, ring), 1e-9)))
    ragged = 0.012 * np.sin(2 * np.pi * 47 * bearing) + 0.008 * np.sin(2 * np.pi * 13 * bearing)
    iris = mix(iris, RUFF_COLOR, 0.8 * smoothstep(0.07, 0.01, outward + ragged))
    return mix(iris, PUPIL_COLOR, smoothstep(0.02, -0.03, outward + ragged / 2))


def _unrolled(color: Float[np.ndarray, " 3"], rng: np.random.Generator) -> Image:
    rows, columns = UNROLLED
    outward = np.linspace(0, 1, rows, dtype=np.float32)[:, None]
    turns = np.arange(columns, dtype=np.float32)[None] / columns

    # A brown iris hides its fibres under a velvet of melanin.
    luminance = float(color @ LUMINANCE)
    clarity = float(np.clip(1.35 * color[2] / max(color[0], 1e-4), 0, 1))
    collarette = 0.33 + 0.035 * _ring_noise(rng, (1, 26)) + 0.02 * _ring_noise(rng, (1, 70))
    beyond = outward - collarette
    fibres = _fibres(rng)
    furrows = sum(bell(outward - place - 0.015 * _ring_noise(rng, (1, 9)), 0.013) for place in (0.64, 0.75))

    boldness = (0.2 + 0.09 * clarity) * np.interp(outward, (0, 0.3, 0.8, 1), (0.8, 1.1, 0.9, 0.4))
    relief = fibres * boldness.astype(np.float32)
    relief += 0.16 * _ring_noise(rng, (5, 22)) + 0.09 * _ring_noise(rng, (22, 110))
    relief += 0.3 * bell(beyond, 0.055) * (1 + 0.4 * fibres)
    relief -= (0.55 + 0.35 * clarity) * _crypts(rng, beyond, turns)
    relief -= 0.26 * furrows * smoothstep(-0.8, 0.6, _ring_noise(rng, (4, 12)))
    relief -= 0.22 * smoothstep(0.22, 0.0, outward) + 1.2 * smoothstep(0.8, 1.0, outward)
    # One opaque surface cannot refract: light from above would pool low in the iris, and leave its top in shade.
    relief -= 0.38 * np.cos(2 * np.pi * turns) * smoothstep(0.0, 0.5, outward)

    blueness = float(np.clip(2.5 * (color[2] / max(color[1], 1e-4) - 0.85), 0, 1))
    amber = (0.6 - 0.35 * blueness) * smoothstep(0.3, -0.15, beyond - 0.09 * fibres - 0.06 * _ring_noise(rng, (1, 11)))
    pigment = mix(color, 0.85 * luminance * AMBER, amber)
    # The brightest fibres of a pale iris are bare collagen, which is nearly white.
    pigment = mix(pigment, (1.2 * luminance,) * 3, 0.35 * clarity * smoothstep(0.2, 2.0, fibres) * (1 - amber))
    return np.asarray(
        pigment * np.exp(np.minimum(relief, BRIGHTEST * np.tanh(relief / BRIGHTEST) * (relief > 0)))[..., None],
        np.float32,
    )


def _ring_noise(rng: np.random.Generator, cells: tuple[int, int]) -> Field:
    """Noise whose first column follows its last. With one row of cells, it has one row."""
    rows, columns = UNROLLED
    coarse = np.tile(rng.standard_normal(cells, np.float32), 3)
    shape = (3 * columns, rows if cells[0] > 1 else 1)
    return np.asarray(cv2.resize(coarse, shape, interpolation=cv2.INTER_CUBIC)[:, columns:-columns])


def _fibres(rng: np.random.Generator) -> Field:
    """Radial bundles that weave a little from side to side."""
    rows, columns = np.indices(UNROLLED, np.float32)
    straight = (
        0.55 * _ring_noise(rng, (3, 75)) + 0.7 * _ring_noise(rng, (4, 170)) + 0.5 * noise(rng, UNROLLED, (6, 330))
    )
    weave = columns + 2.2 * _ring_noise(rng, (7, 44))
    return np.asarray(cv2.remap(straight, weave, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP))


def _crypts(rng: np.random.Generator, beyond: Field, turns: Field) -> Field:
    """Lens-shaped gaps in the fibres, most of them just outside the collarette."""
    depth = np.zeros(UNROLLED, np.float32)
    for _ in range(CRYPTS):
        length, width = rng.uniform(0.05, 0.14), rng.uniform(0.004, 0.012)
        across = np.abs((turns[0] - rng.random() + 0.5) % 1 - 0.5) / width
        near = across < 1
        along = (beyond[:, near] - length - rng.exponential(0.07)) / length
        depth[:, near] += rng.uniform(0.4, 1) * smoothstep(1.0, 0.45, along**2 + across[near])
    return np.minimum(depth, 1)
