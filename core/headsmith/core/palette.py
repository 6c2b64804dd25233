"""The colours of a head, and how defaults are drawn to suit the person."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist
from typing import Annotated

import numpy as np
from jaxtyping import Float
from pydantic import Field

from headsmith.core.cohort import Cohort
from headsmith.core.document import Document
from headsmith.core.manifest import Manifest
from headsmith.core.streams import stream

HexColor = Annotated[str, Field(pattern=r"^#[0-9a-f]{6}$")]
Levels = Float[np.ndarray, "*batch 3"]
"""sRGB, from 0 to 255."""

SKIN_SWATCHES: dict[str, str] = {
    "porcelain": "#e1baaa",
    "ivory": "#d8ab99",
    "sand": "#cd9d89",
    "beige": "#c08f77",
    "golden": "#b07f66",
    "tan": "#9d6e55",
    "bronze": "#885b45",
    "brown": "#714a36",
    "umber": "#5b3827",
    "ebony": "#44291d",
}
"""Named skin colours, from lightest to darkest."""

# Bare lips on each swatch: pinker than light skin, and as dark as dark skin but cooler.
LIP_COLORS = (
    "#c68a86", "#bc7e79", "#b1746d", "#a56a61", "#976056", "#87554b", "#764940", "#643e36", "#54322b", "#422822",
)  # fmt: skip
TONGUE_COLORS = ("#bd6f6e", "#a85d60")
HAIR_COLORS = ("#17120f", "#221914", "#31231a", "#453123", "#5e4631", "#806445")
"""From black to dark blond. Brows are darker than the hair of the head."""
RED_HAIR = "#74432a"
GREY_HAIR = "#98938c"
# A fixed list, so that a crowd shares its eye textures.
BROWN_EYES = ("#2a190e", "#35200f", "#402815", "#52341c", "#614024")
LIGHT_EYES = ("#5a4a2d", "#5d452a", "#524e37", "#4d523f", "#525a54", "#595f63", "#4a5865", "#57656f")

# How often fair hair and light eyes go with the lightest skin. They are rare with any ancestry that is not listed.
FAIR_ODDS = {"european": 0.8, "middle_eastern": 0.25, "hispanic": 0.22, "": 0.5}
RARE_FAIR_ODDS = 0.015
# Tones run from 0, the lightest skin, to 1.
FAIR_ODDS_BY_TONE = (0.15, 0.55), (1, 0)
RED_SHARE_OF_FAIR = 0.08
DARKEST_RED_TONE = 0.25
LIGHT_EYED_FAIRNESS = 0.15
GREY_SHARE_BY_YEARS = (45, 62, 85), (0, 0.2, 0.7)
GREYING_SPREAD_YEARS = 16
# The gain of red, green and blue for each unit of an undertone.
ROSY_GAINS = np.array([0.5, -0.3, 0.1])
GOLDEN_GAINS = np.array([0, 0.2, -1.3])
LIP_REDNESS_GAINS = np.array([0.5, -0.7, -0.5])
FADED_LIP_GAINS = (0.82, 0.78, 0.8)
"""Of the skin's colour."""
LIP_FADE_BY_YEARS = (25, 85), (0, 0.3)
MALE_LIP_FADE = 0.2
UNDERTONE_SPREAD = 0.017
UNDERTONE_LIMITS = ((-1.5, -0.5), (1.2, 1.6))
"""The least and most of rosy and of golden, in deviations. Any cooler, and skin turns lilac or grey."""
LIP_SPREAD = 0.03
TONE_DEVIATIONS = 1.25
"""Above 1, the ends of an ancestry's range are rarer than its middle."""
LUMA = (0.299, 0.587, 0.114)


class Colors(Document):
    """sRGB medians of each region. Skin means the forehead and cheeks."""

    skin: HexColor
    lips: HexColor
    brows: HexColor
    tongue: HexColor
    eyes: HexColor


def to_levels(color: str) -> Levels:
    return np.array(list(bytes.fromhex(color[1:])), np.float64)


def to_hex(levels: Levels) -> str:
    return "#" + bytes(np.clip(np.rint(levels), 0, 255).astype(np.uint8)).hex()


def along(colors: Sequence[str], position: float | np.ndarray) -> Levels:
    """The colour at a position from 0 to 1 on the line through some colours."""
    places, channels = _stops(tuple(colors))
    return np.stack([np.interp(position, places, channel) for channel in channels], axis=-1)


@lru_cache
def _stops(colors: tuple[str, ...]) -> tuple[Float[np.ndarray, " count"], Float[np.ndarray, "3 count"]]:
    return np.linspace(0, 1, len(colors)), np.array([to_levels(color) for color in colors]).T


def tone_of(skin: Levels) -> Float[np.ndarray, "*batch"]:
    """Where a colour's brightness lies among the swatches, from 0 (the lightest) to 1 (the darkest)."""
    positions = np.linspace(1, 0, len(SKIN_SWATCHES))
    return np.asarray(np.interp(skin @ LUMA, natural_skin(positions) @ LUMA, positions))


def natural_skin(tone: float | np.ndarray) -> Levels:
    return along(tuple(SKIN_SWATCHES.values()), tone)


def natural_lips(tone: float | np.ndarray) -> Levels:
    return along(LIP_COLORS, tone)


def draw_colors(manifest: Manifest, cohort: Cohort, seed: int, skin: str | None = None) -> Colors:
    """Colours that suit the cohort and one another. Where `skin` is given, the others suit it."""
    skin = skin or to_hex(draw_skin(manifest, cohort, seed))
    tone = float(tone_of(to_levels(skin)))
    shares = cohort.ancestry or {"": 1.0}
    fair_odds = sum(share * FAIR_ODDS.get(name, RARE_FAIR_ODDS) for name, share in sorted(shares.items()))
    fair_odds *= float(np.interp(tone, *FAIR_ODDS_BY_TONE))
    # One draw decides both hair and eyes, since the same genes lighten both.
    fairness = max(0.0, 1 - stream(seed, "fairness").random() / fair_odds) if fair_odds else 0.0
    return Colors(
        skin=skin,
        lips=to_hex(_lips(to_levels(skin), tone, cohort, seed)),
        brows=to_hex(_brows(fairness, tone, cohort, seed)),
        tongue=to_hex(along(TONGUE_COLORS, 0.6 * tone + 0.4 * stream(seed, "tongue colour").random())),
        eyes=_eyes(fairness, tone, seed),
    )


def draw_skin(manifest: Manifest, cohort: Cohort, seed: int) -> Levels:
    """A colour from the range of each of the person's ancestries, mixed by their shares, with an undertone."""
    random = stream(seed, "skin colour")
    position = NormalDist(sigma=TONE_DEVIATIONS).cdf(random.standard_normal())
    anyone = manifest.skin_tones.get("", tuple(SKIN_SWATCHES.values()))
    shares = sorted((cohort.ancestry or {"": 1.0}).items())
    skin = np.sum([share * along(manifest.skin_tones.get(name, anyone), position) for name, share in shares], axis=0)
    rosy, golden = UNDERTONE_SPREAD * np.clip(random.standard_normal(2), *UNDERTONE_LIMITS)
    return np.asarray(skin * (1 + rosy * ROSY_GAINS + golden * GOLDEN_GAINS))


def _lips(skin: Levels, tone: float, cohort: Cohort, seed: int) -> Levels:
    """Lips take on the skin's undertone, or its fantasy hue, and fade toward the skin with age."""
    lips = natural_lips(tone) * (skin + 1) / (natural_skin(tone) + 1)
    depth, redness = LIP_SPREAD * np.clip(stream(seed, "lip colour").standard_normal(2), -2, 2)
    lips = lips * (1 + depth + redness * LIP_REDNESS_GAINS)
    faded = np.interp(cohort.age, *LIP_FADE_BY_YEARS) + MALE_LIP_FADE * cohort.gender
    return np.asarray(lips + faded * (skin * FADED_LIP_GAINS - lips))


def _brows(fairness: float, tone: float, cohort: Cohort, seed: int) -> Levels:
    shade, red, lateness = stream(seed, "brow colour").random(3)
    hair = along(HAIR_COLORS, shade * (0.3 - 0.25 * tone) + 0.75 * fairness)
    if fairness > 0 and tone < DARKEST_RED_TONE and red < RED_SHARE_OF_FAIR:
        hair = to_levels(RED_HAIR)
    grey = np.interp(cohort.age - GREYING_SPREAD_YEARS * (lateness - 0.5), *GREY_SHARE_BY_YEARS)
    return np.asarray(hair + grey * (to_levels(GREY_HAIR) * (1 - 0.25 * tone) - hair))


def _eyes(fairness: float, tone: float, seed: int) -> str:
    pick = stream(seed, "eye colour").random()
    if fairness > LIGHT_EYED_FAIRNESS:
        return LIGHT_EYES[int(len(LIGHT_EYES) * (0.7 * pick + 0.299 * fairness))]
    return BROWN_EYES[int(len(BROWN_EYES) * pick * (1 - 0.6 * tone))]
