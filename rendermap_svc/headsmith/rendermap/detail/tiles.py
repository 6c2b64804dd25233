"""The grain: squares of skin and of hair, five centimetres wide, from which every patch is cut.

Hair grows down the tile, and the skin's lines run across it.
"""

from typing import NamedTuple, Self

import cv2
import numpy as np
from jaxtyping import Float, UInt8

from headsmith.core.details import LONGEST_CROP, Details
from headsmith.core.streams import stream
from headsmith.rendermap.detail.brush import headed, vary
from headsmith.rendermap.detail.canvas import Canvas, knots
from headsmith.rendermap.detail.patches import TILE_MM
from headsmith.rendermap.detail.planes import Plane, expand, weighted, white_noise

MIDDLE_LEVEL = 128.0
"""The skin's channels have this mean."""
PORE_LEVELS = 48.0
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
CROP_LENGTHS_MM = ((0, 0.3, 0.6, LONGEST_CROP), (0.1, 0.5, 3, 7))
"""By `scalp_hair`."""
TUFTS = (9, 18)
"""Down and across a tile."""
# Even hair with no grey in it has some lighter hairs, which catch the light. The shares at the two ends of `greying`.
LIGHT_SHARES = (0.22, 0.68)
SHIFT_STEPS = 128
"""A tile moves by whole texels even at the smallest size, so that every size shows the same pores."""

Tile = UInt8[np.ndarray, "side side 4"]


class SkinKind(NamedTuple):
    """The width of pores and their sag with age, each rounded to 0, 0.5 or 1 so that a crowd shares a few tiles."""

    width: float
    sag: float

    @classmethod
    def of(cls, details: Details) -> Self:
        return cls(round(2 * details.pores) / 2, round(2 * details.wrinkles) / 2)


def light_share(greying: float) -> float:
    return float(np.interp(greying, (0, 1), LIGHT_SHARES))


def _places(rng: np.random.Generator, per_mm2: float) -> np.ndarray:
    """Complex places in millimetres, on a grid that is jittered out of sight."""
    count = round(TILE_MM * per_mm2**0.5)
    rows, columns = np.divmod(np.arange(count**2), count)
    jitter = rng.uniform(-0.1, 1.1, (2, count**2))
    return np.asarray((columns + jitter[0] + 1j * (rows + jitter[1])) * (TILE_MM / count), np.complex64)


def _points(places_mm: np.ndarray) -> Float[np.ndarray, "*places 2"]:
    return np.asarray(np.ascontiguousarray(places_mm, np.complex64)[..., None].view(np.float32) / TILE_MM)


def _grain(rng: np.random.Generator, amounts: dict[float, float], stretch: float = 1.0) -> Plane:
    """Noise of deviation 1, with these amounts at each blur in millimetres, drawn out across the tile."""
    total = np.zeros((GRAIN_CELLS, GRAIN_CELLS), np.float32)
    for blur_mm, amount in amounts.items():
        sigma = blur_mm * GRAIN_CELLS / TILE_MM
        white = white_noise(rng, (GRAIN_CELLS, GRAIN_CELLS))
        layer = cv2.GaussianBlur(white, (0, 0), sigma * stretch, sigmaY=sigma / stretch, borderType=cv2.BORDER_REFLECT)
        total += amount / layer.std() * layer
    return np.asarray(total / total.std())


def _enlarge(plane: Plane, side: int) -> Plane:
    return cv2.resize(plane, (side, side), interpolation=cv2.INTER_CUBIC) if side > len(plane) else expand(plane, side)


def skin_tile(kind: SkinKind, side: int) -> Tile:
    """The depth of pores, the depth of the fine relief between them, and the grain of melanin and of blood."""
    rng = stream(0, "skin grain")
    places = _places(rng, PORE_SPACING_MM**-2)
    sizes = vary(rng, 0.33, len(places))
    # Pores sag into short grooves with age.
    slant = (0.06 + 0.16 * kind.sag) * sizes * headed(rng.normal(0, 0.5, len(places)))
    pores = Canvas(side)
    sigmas = (PORE_SIGMA_MM / TILE_MM * (0.85 + 0.3 * kind.width) * sizes**0.8)[:, None]
    pores.dab(knots(_points(places[:, None] + slant[:, None] * (-0.6, 0.6)), sigmas, 0.6 * sizes[:, None]))

    # Two families of furrows cross at a shallow angle, leaving the lozenges of real skin.
    places = _places(rng, FURROWS_PER_MM2)
    headings = rng.choice((-0.45, 0.45, 0.0), len(places)) + rng.normal(0, 0.2, len(places))
    reach = rng.uniform(0.7, 1.9, len(places)) * headed(headings)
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


def shuffle_tile(tile: Tile, seed: int) -> Tile:
    """A shared tile, shifted and mirrored so that each of a person's patches shows other pores than the next one's."""
    rng = stream(seed, "skin grain")
    mirrored = cv2.flip(tile, 1) if rng.integers(2) else tile
    return np.roll(mirrored, rng.integers(SHIFT_STEPS, size=2) * (len(tile) // SHIFT_STEPS), axis=(0, 1))


def _hairs(paths_mm: np.ndarray, sigma_mm: float, depths: np.ndarray, light: np.ndarray, side: int) -> list[Plane]:
    """The optical depth of the dark hairs, and of the light ones."""
    planes = []
    for chosen in (~light, light):
        canvas = Canvas(side, hairlines=True)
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
    paths = roots[:, None] + length_mm[:, None] * (0, 0.5, 1) * headed(headings)
    depths = 1.42 * vary(rng, 0.35, (count, 1)) * (1, 1, 0.6)
    return _hairs(paths, STUBBLE_SIGMA_MM, depths, rng.random(count) < 0.05 + 0.9 * details.greying, side)


def _crop(seed: int, details: Details, side: int) -> list[Plane]:
    rng = stream(seed, "scalp hairs")
    roots, curl = _places(rng, SCALP_HAIRS_PER_MM2), details.hair_curl
    count = len(roots)
    length_mm = np.interp(details.scalp_hair, *CROP_LENGTHS_MM) * rng.uniform(0.6, 1.3, count)
    # Neighbours lean together, in tufts.
    sway = cv2.resize(white_noise(rng, TUFTS), (GRAIN_CELLS, GRAIN_CELLS), interpolation=cv2.INTER_CUBIC)
    cells = (_points(roots) * GRAIN_CELLS).astype(int).clip(0, GRAIN_CELLS - 1)
    headings = np.pi / 2 + (0.2 + 1.2 * curl**2) * sway[cells[:, 1], cells[:, 0]] + rng.normal(0, 0.14 + curl**2, count)
    turns = rng.normal(0, 0.25, count) + 7 * curl**2 * rng.choice((-1, 1), count)
    # A straight hair needs few segments, and a coil many.
    segments = 2 + round(4 * curl)
    along = (np.arange(segments)[:, None] + 0.5) / segments - 0.5
    steps = headed(headings + turns * along) * (length_mm * (1 - 0.3 * curl) / segments).astype(np.float32)
    paths = np.r_[[roots - steps.sum(axis=0) / 2], steps].cumsum(axis=0).T
    taper = np.interp(np.linspace(0, 1, segments + 1), (0, 0.5, 1), (0.95, 1.05, 0.45))
    depths = 1.5 * vary(rng, 0.45, (count, 1)) * taper
    light = rng.random(count) < light_share(details.greying)
    # Light scatters through a mat of hair, and most through a coiled one, which evens it out.
    scattered = 0.15 + 0.3 * curl
    planes = _hairs(paths, SCALP_SIGMA_MM, depths, light, side)
    return [weighted((1 - scattered, plane), (0, plane), plus=scattered * float(plane.mean())) for plane in planes]


def hair_tile(seed: int, details: Details, side: int) -> Tile:
    """The optical depth of dark and of light scalp hair, and of dark and of light stubble."""
    bare = [np.zeros((side, side), np.float32)] * 2
    crop = _crop(seed, details, side) if 0 < details.scalp_hair <= LONGEST_CROP else bare
    stubble = _stubble(seed, details, side) if details.stubble else bare
    return np.asarray(cv2.merge([cv2.convertScaleAbs(plane, alpha=HAIR_LEVELS) for plane in (*crop, *stubble)]))
