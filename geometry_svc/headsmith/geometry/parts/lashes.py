"""Lashes: curled cards that root in the outer edge of each lid, and turn with it about the eye."""

from dataclasses import dataclass

import numpy as np

from headsmith.core.part_layout import LASH_CARDS
from headsmith.core.recipe import Recipe
from headsmith.core.streams import stream
from headsmith.core.surface import unit
from headsmith.geometry.parts.cards import card_layout
from headsmith.geometry.parts.lids import Level, Lids
from headsmith.geometry.parts.piece import MM, Piece


@dataclass(frozen=True)
class Fringe:
    """The lashes of one lid."""

    span: tuple[float, float]
    """The part of the lid that bears lashes, from the inner corner."""
    lengths_mm: tuple[float, float]
    """Of the longest, at the least and the most `lash_length`."""
    thickness_mm: float
    pitch_degrees: float
    """How far a lash leaves the lid pointing away from the other lid."""
    curl_degrees: float
    raggedness: float
    """How much shorter than its neighbours a lash may be, as a share."""
    cards: tuple[tuple[int, int, int], ...]
    """For each LOD: cards, the hairs on one, and its segments."""


FRINGES: dict[Level, Fringe] = {
    "upper": Fringe((0.17, 0.985), (6.0, 10.5), 0.125, -28, 62, 0.25, ((84, 3, 4), (50, 5, 3), (18, 14, 2))),
    "lower": Fringe((0.24, 0.97), (3.2, 6.0), 0.07, -4, 36, 0.5, ((48, 1, 2), (24, 2, 2), (10, 5, 1))),
}
CLUMPS = 19
# Roots lie this far from the lash line toward the eyeball, in several rows, so that smoothing never bares them.
ROOT_INSETS = (0.08, 0.42)
ROOT_DEPTH_MM = 0.25
# By a lash's place in the fringe, from the inner end: its lean toward the temple, and its share of the longest.
SWEEP_BY_PLACE = (0, 0.5, 1), (0.42, 0.16, 0.12)
LENGTH_BY_PLACE = (0, 0.2, 0.45, 0.8, 1), (0.45, 0.78, 0.98, 1, 0.75)
# A person's curl, as a multiple of the fringe's.
CURL_RANGE = (0.75, 1.2)
# How far a card of three lashes strays.
PLACE_SPREAD_CARDS = 0.6
CLUMP_LEAN, SWEEP_DEVIATION = 0.2, 0.07
PITCH_DEVIATION_DEGREES, CLUMP_PITCH_DEVIATION_DEGREES = 5, 4
CURL_SPREAD = 0.2
ROLL_SPREAD_RADIANS = 0.6
LONGEST_SHARE = 1.08


def lashes(lids: Lids, level: Level, recipe: Recipe, lod: int) -> Piece:
    fringe = FRINGES[level]
    count, hairs, segments = fringe.cards[lod]
    curl = fringe.curl_degrees * stream(recipe.skin_seed, "lash curl").uniform(*CURL_RANGE)
    rng = stream(recipe.skin_seed, f"{level} lashes {lids.side}")
    # A wide card stands for many lashes, and so strays less.
    stray = min(3 / hairs, 1.5)

    shares = (np.arange(count) + 0.5 + stray * rng.uniform(-PLACE_SPREAD_CARDS, PLACE_SPREAD_CARDS, count)) / count
    along = np.interp(shares, (0, 0.12, 1), np.interp((0, 0.2, 1), (0, 1), fringe.span))
    outer, inner = lids.at(level, "lashes", along), lids.at(level, "lid", (along - 0.06) / 0.94)
    roots = outer + (inner - outer) * rng.uniform(*ROOT_INSETS, count)[:, None]
    run = lids.at(level, "lashes", np.minimum(along + 0.2, 0.92)) - lids.at(level, "lashes", along - 0.25)

    # Lashes fan out toward the temple, and neighbours lean together in clumps.
    clumps = shares * CLUMPS + rng.random()
    leans = CLUMP_LEAN * (0.5 - clumps % 1) + rng.normal(0, SWEEP_DEVIATION, count)
    sweep = np.interp(shares, *SWEEP_BY_PLACE) + stray * leans
    radial = unit(roots)
    forward = unit(radial + unit(run) * sweep[:, None])
    sign = 1 if level == "upper" else -1
    up = unit(np.cross(forward, run))
    right = np.cross(up, forward)

    tilts = rng.normal(0, PITCH_DEVIATION_DEGREES, count)
    tilts += rng.normal(0, CLUMP_PITCH_DEVIATION_DEGREES, CLUMPS + 2)[clumps.astype(int)]
    pitches = fringe.pitch_degrees + stray * tilts
    curls = curl * (1 + stray * rng.uniform(-CURL_SPREAD, CURL_SPREAD, count))
    angles = sign * np.radians(pitches[:, None] + curls[:, None] * (np.arange(segments) + 0.5) / segments)
    longest = np.interp(recipe.grooming.lash_length, (0, 1), fringe.lengths_mm)
    lengths = longest * rng.uniform(1 - fringe.raggedness, LONGEST_SHARE, count) * np.interp(shares, *LENGTH_BY_PLACE)
    steps = np.stack([np.cos(angles), np.sin(angles)], -1) * (MM * lengths / segments)[:, None, None]
    curves = np.concatenate([np.zeros((count, 1, 2)), steps.cumsum(1)], 1) - (ROOT_DEPTH_MM * MM, 0)
    spines = roots[:, :, None] + curves @ np.stack([forward, up], -2)

    # A rolled card still shows from the side.
    rolls = (stray * rng.uniform(-ROLL_SPREAD_RADIANS, ROLL_SPREAD_RADIANS, count))[:, None]
    half_width = MM * fringe.thickness_mm * LASH_CARDS.width(hairs) / 2
    across = -sign * half_width * (right * np.cos(rolls) + up * np.sin(rolls))
    positions = spines[..., None, :] + across[:, :, None, None] * np.array([(-1,), (1,)])
    normals = np.broadcast_to(unit(radial + sign * up)[:, :, None, None], positions.shape)
    variants = rng.integers(LASH_CARDS.variants, size=count)
    return lids.piece(positions, normals, *card_layout(LASH_CARDS, hairs, variants, segments))
