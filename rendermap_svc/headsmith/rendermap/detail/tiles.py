"""A person's grain: squares of skin and of hair, five centimetres wide, from which every patch is cut.

Hair grows down the tile, and the skin's lines run across it.
"""

import cv2
import numpy as np
from jaxtyping import Float, Float32, UInt8

from headsmith.core.details import Details
from headsmith.core.streams import stream
from headsmith.rendermap.detail.anatomy import expand
from headsmith.rendermap.detail.brush import vary
from headsmith.rendermap.detail.canvas import Canvas, knots
from headsmith.rendermap.detail.patches import TILE_MM

MIDDLE_LEVEL = 96.0
"""The skin's channels have this mean."""
PORE_LEVELS = 60.0
"""The depth of a typical pore, in levels."""
GRAIN_LEVELS = 22.0
"""One deviation of the other skin channels."""
HAIR_LEVELS = 36.0
"""An optical depth of 1."""

PORE_SPACING_MM = 0.72
PORE_SIGMA_MM = 0.125
FURROWS_PER_MM2 = 1.0
FURROW_SIGMA_MM = 0.075
GRAIN_CELLS = 256
STUBBLE_PER_MM2 = 1.1
STUBBLE_SIGMA_MM = 0.04
SCALP_HAIRS_PER_MM2 = 1.9
SCALP_SIGMA_MM = 0.05
# Even hair with no grey in it has this share of lighter hairs, which catch the light.
LIGHT_SHARE = 0.22

Plane = Float32[np.ndarray, "side side"]


def _places(rng: np.random.Generator, per_mm2: float) -> np.ndarray:
    """Complex places in millimetres, on a grid that is jittered out of sight."""
    count = round(TILE_MM * per_mm2**0.5)
    rows, columns = np.divmod(np.arange(count**2), count)
    jitter = rng.uniform(-0.1, 1.1, (2, count**2))
    return np.asarray((columns + jitter[0] + 1j * (rows + jitter[1])) * TILE_MM / count)


def _points(places_mm: np.ndarray) -> Float[np.ndarray, "*places 2"]:
    return np.stack([places_mm.real / TILE_MM, places_mm.imag / TILE_MM], axis=-1)


def _grain(rng: np.random.Generator, amounts: dict[float, float], stretch: float = 1.0) -> Plane:
    """Noise of deviation 1, with these amounts at each blur in millimetres, drawn out across the tile."""
    total = np.zeros((GRAIN_CELLS, GRAIN_CELLS), np.float32)
    for blur_mm, amount in amounts.items():
        sigma = blur_mm * GRAIN_CELLS / TILE_MM
        white = rng.random(total.shape, np.float32) - 0.5
        layer = cv2.GaussianBlur(white, (0, 0), sigma * stretch, sigmaY=sigma / stretch, borderType=cv2.BORDER_REFLECT)
        total += amount / layer.std() * layer
    return np.asarray(total / total.std())


def _enlarge(plane: Plane, side: int) -> Plane:
    return cv2.resize(plane, (side, side), interpolation=cv2.INTER_CUBIC) if side > len(plane) else expand(plane, side)


def skin_tile(seed: int, details: Details, side: int) -> UInt8[np.ndarray, "side side 4"]:
    """The depth of pores, the depth of the fine relief between them, and the grain of melanin and of blood."""
    rng = stream(seed, "skin grain")
    places = _places(rng, PORE_SPACING_MM**-2)
    sizes = vary(rng, 0.33, len(places))
    # Pores sag into short grooves with age.
    slant = (0.06 + 0.16 * details.wrinkles) * sizes * np.exp(1j * rng.normal(0, 0.5, len(places)))
    pores = Canvas(side)
    sigmas = (PORE_SIGMA_MM / TILE_MM * (0.85 + 0.3 * details.pores) * sizes**0.8)[:, None]
    pores.dab(_points(places[:, None] + slant[:, None] * (-0.6, 0.6)), sigmas, 0.6 * sizes[:, None])

    # Two families of furrows cross at a shallow angle, leaving the lozenges of real skin.
    places = _places(rng, FURROWS_PER_MM2)
    headings = rng.choice((-0.45, 0.45, 0.0), len(places)) + rng.normal(0, 0.2, len(places))
    reach = rng.uniform(0.7, 1.9, len(places)) * np.exp(1j * headings)
    furrows = Canvas(side)
    depths = vary(rng, 0.4, (len(places), 1)) * (0, 1, 1, 0)
    points = _points(places[:, None] + reach[:, None] * (-1, -0.4, 0.4, 1))
    furrows.stroke(knots(points, FURROW_SIGMA_MM / TILE_MM, depths))
    relief = 0.85 * furrows.finish() + _enlarge(_grain(rng, {0.2: 0.55, 0.4: 1.0}, stretch=1.25), side)

    melanin = _enlarge(_grain(rng, {0.14: 0.7, 0.27: 1.0, 0.6: 0.3}), side)
    blood = _grain(rng, {0.18: 0.6, 0.36: 1.0, 0.7: 0.8})
    planes = [pores.finish(), relief, melanin, _enlarge(blood + 0.15 * blood**2, side)]
    gains = (PORE_LEVELS, GRAIN_LEVELS, GRAIN_LEVELS, GRAIN_LEVELS)
    levels = [(plane - plane.mean()) * gain + MIDDLE_LEVEL for plane, gain in zip(planes, gains, strict=True)]
    return np.asarray(cv2.merge([cv2.convertScaleAbs(plane.clip(0)) for plane in levels]))


def _hairs(paths_mm: np.ndarray, sigma_mm: float, depths: np.ndarray, light: np.ndarray, side: int) -> list[Plane]:
    """The optical depth of the dark hairs, and of the light ones."""
    planes = []
    for chosen in (~light, light):
        canvas = Canvas(side)
        canvas.stroke(knots(_points(paths_mm[chosen]), sigma_mm / TILE_MM, depths[chosen]))
        planes.append(canvas.finish())
    return planes


def _stubble(seed: int, details: Details, side: int) -> list[Plane]:
    rng = stream(seed, "stubble hairs")
    roots = _places(rng, STUBBLE_PER_MM2)
    count = len(roots)
    length_mm = np.interp(details.stubble, (0, 0.3, 0.6, 1), (0.2, 0.42, 1.0, 2.8)) * rng.uniform(0.6, 1.4, count)
    headings = np.pi / 2 + rng.normal(0, 0.22 + 0.5 * details.hair_curl, (count, 1))
    headings = headings + rng.normal(0, 0.1 + 0.7 * details.hair_curl * details.stubble, (count, 1)) * (0, 0, 1)
    paths = roots[:, None] + length_mm[:, None] * (0, 0.5, 1) * np.exp(1j * headings)
    depths = 1.42 * vary(rng, 0.35, (count, 1)) * (1, 1, 0.6)
    return _hairs(paths, STUBBLE_SIGMA_MM, depths, rng.random(count) < 0.05 + 0.9 * details.greying, side)


def _crop(seed: int, details: Details, side: int) -> list[Plane]:
    rng = stream(seed, "scalp hairs")
    roots, curl = _places(rng, SCALP_HAIRS_PER_MM2), details.hair_curl
    count = len(roots)
    length_mm = np.interp(details.scalp_hair, (0, 0.3, 0.6, 1), (0.1, 0.5, 3, 7.5)) * rng.uniform(0.6, 1.3, (count, 1))
    # Neighbours lean together, in tufts.
    sway = _grain(rng, {1.3: 1.0}, stretch=0.7)
    cells = (_points(roots) * GRAIN_CELLS).astype(int).clip(0, GRAIN_CELLS - 1)
    headings = np.pi / 2 + (0.2 + 1.2 * curl**2) * sway[cells[:, 1], cells[:, 0]] + rng.normal(0, 0.14 + curl**2, count)
    turns = rng.normal(0, 0.25, (count, 1)) + 7 * curl**2 * rng.choice((-1, 1), (count, 1))
    steps = np.exp(1j * (headings[:, None] + turns * np.linspace(-0.5, 0.5, 6))) * length_mm / 6 * (1 - 0.3 * curl)
    paths = roots[:, None] + np.c_[np.zeros(count), steps.cumsum(axis=1)] - steps.sum(axis=1, keepdims=True) / 2
    depths = 1.5 * vary(rng, 0.45, (count, 1)) * (0.9, 1, 1, 1, 0.9, 0.7, 0.3)
    light = rng.random(count) < LIGHT_SHARE + (0.68 - LIGHT_SHARE) * details.greying
    # Light scatters through a mat of hair, and most through a coiled one, which evens it out.
    scattered = 0.15 + 0.3 * curl
    planes = _hairs(paths, SCALP_SIGMA_MM, depths, light, side)
    return [cv2.addWeighted(plane, 1 - scattered, plane, 0, scattered * float(plane.mean())) for plane in planes]


def hair_tile(seed: int, details: Details, side: int) -> UInt8[np.ndarray, "side side 4"]:
    """The optical depth of dark and of light scalp hair, and of dark and of light stubble."""
    bare = [np.zeros((side, side), np.float32)] * 2
    crop = _crop(seed, details, side) if details.scalp_hair else bare
    stubble = _stubble(seed, details, side) if details.stubble else bare
    return np.asarray(cv2.merge([cv2.convertScaleAbs(plane, alpha=HAIR_LEVELS) for plane in (*crop, *stubble)]))
