"""The controls of the seeded detail layer, and how defaults are drawn to suit the person."""

import base64
import binascii
from pathlib import Path
from typing import Literal

import numpy as np
from jaxtyping import UInt8
from pydantic import Field, field_validator

from headsmith.core.cohort import Cohort, Fraction
from headsmith.core.document import Document
from headsmith.core.errors import InputError
from headsmith.core.images import decode_rgba, png_side, read_rgba
from headsmith.core.palette import to_levels
from headsmith.core.streams import stream

TattooSite = Literal[
    "neck_left",
    "neck_right",
    "throat",
    "nape",
    "cheek_left",
    "cheek_right",
    "temple_left",
    "temple_right",
    "forehead",
    "scalp_left",
    "scalp_right",
    "scalp_back",
]

MAX_TATTOO_PIXELS = 1024
"""Along the longer side of the image that a recipe holds."""
MAX_TATTOO_CHARACTERS = 2 * 2**20
PAPER_LEVEL = 235
"""Lighter pixels hold no ink, so that a scan's off-white paper leaves no rectangle."""
LONGEST_CROP = 0.85
"""Beyond this much `scalp_hair`, the hair is long and lies close to the head."""
HAIR_CURLS = {"african": 0.85, "pacific_islander": 0.3, "middle_eastern": 0.1}
"""What an ancestry adds to the default curl. Other names, as in a studio's pack, add none."""


class Details(Document):
    """How much there is of each kind of skin detail, from none (0) to the most (1)."""

    pores: Fraction
    wrinkles: Fraction
    freckles: Fraction
    moles: Fraction
    age_spots: Fraction
    stubble: Fraction
    """A clean shave's shadow up to about 0.3, and a week's beard at 1."""
    scalp_hair: Fraction
    """A shaved head's shadow up to about 0.3, and a dense crop at `LONGEST_CROP`. Then it is combed or braided."""
    hair_curl: Fraction
    """From straight to tightly coiled."""
    balding: Fraction
    """The temples recede up to about 0.4; beyond that the crown clears."""
    greying: Fraction
    """The share of hairs that are grey."""
    scars: Fraction


class Tattoo(Document):
    """A user's image, inked into the skin. White and transparent pixels hold no ink."""

    png_base64: str = Field(max_length=MAX_TATTOO_CHARACTERS)
    site: TattooSite = "neck_left"
    width_mm: float = Field(default=50.0, ge=5, le=150)

    @field_validator("png_base64")
    @classmethod
    def _check_png(cls, text: str) -> str:
        try:
            side = png_side(base64.b64decode(text, validate=True))
        except binascii.Error:
            side = 0
        if not 0 < side <= MAX_TATTOO_PIXELS:
            raise ValueError(f"must be a PNG of at most {MAX_TATTOO_PIXELS} pixels a side, in base64")
        return text

    def pixels(self) -> UInt8[np.ndarray, "rows columns 3"]:
        """The image as it looks on white paper."""
        return _on_white(decode_rgba(base64.b64decode(self.png_base64), "the recipe's tattoo"))


def read_tattoo(path: Path | str, **placement: str | float) -> Tattoo:
    """A tattoo from an image file, scaled down to fit a recipe. `placement` is `site` and `width_mm`."""
    import cv2  # Recipes are parsed far more often than images, and this import is slow.

    image = _on_white(read_rgba(path, "tattoo"))
    if image.min() >= PAPER_LEVEL:
        raise InputError(f"the tattoo {path} holds no ink: it is all white or transparent")
    # Half the limit always fits, even where the image does not compress.
    for side in (MAX_TATTOO_PIXELS, MAX_TATTOO_PIXELS // 2):
        scale = min(1.0, side / max(image.shape[:2]))
        rows, columns = (max(1, round(length * scale)) for length in image.shape[:2])
        scaled = cv2.resize(image[..., ::-1], (columns, rows), interpolation=cv2.INTER_AREA)
        text = base64.b64encode(cv2.imencode(".png", scaled)[1].tobytes()).decode()
        if len(text) <= MAX_TATTOO_CHARACTERS:
            break
    return Tattoo.parse(png_base64=text, **placement)


def _on_white(rgba: UInt8[np.ndarray, "rows columns 4"]) -> UInt8[np.ndarray, "rows columns 3"]:
    return np.asarray(255 - (255 - rgba[..., :3]) * rgba[..., 3:].astype(np.uint16) // 255, np.uint8)


def draw_details(cohort: Cohort, skin: str, seed: int) -> Details:
    """Details that suit the cohort and the skin colour.

    Each person has fixed tendencies, so the same seed at a greater age is the same person, older.
    """
    fairness = float(np.interp(to_levels(skin).mean(), (90, 190), (0, 1)))
    male = float(np.interp(cohort.gender, (0.4, 0.85), (0, 1)))

    def tendency(name: str, quantiles: tuple[float, ...] = (0, 1), values: tuple[float, ...] = (0, 1)) -> float:
        return float(np.interp(stream(seed, name).random(), quantiles, values))

    def by_age(name: str, spread_years: float, years: tuple[float, ...], values: tuple[float, ...]) -> float:
        return float(np.interp(cohort.age + spread_years * (2 * tendency(name) - 1), years, values))

    balding = by_age("balding onset", 8, (24, 45, 75), (0, 0.6, 1)) * tendency("balding", (0, 0.5, 1), (0.1, 0.4, 1))
    men_scalp = tendency("scalp_hair", (0, 0.12, 0.2, 0.78, 1), (0.15, 0.3, 0.55, LONGEST_CROP, 1))
    women_scalp = tendency("scalp_hair", (0, 0.2, 1), (0.7, LONGEST_CROP, 1))
    coiled = sum(share * HAIR_CURLS.get(name, 0) for name, share in cohort.ancestry.items())
    amounts = {
        "pores": tendency("pores", values=(0.25, 0.5)) + 0.2 * male + by_age("pore age", 0, (18, 60), (0, 0.2)),
        "wrinkles": by_age("wrinkles", 3, (18, 28, 48, 72, 88), (0.02, 0.1, 0.52, 0.86, 1)),
        "freckles": tendency("freckles", (0, 0.7, 0.88, 1), (0, 0.12, 0.35, 0.9)) * (0.35 + 0.65 * fairness),
        "moles": tendency("moles", (0, 0.7, 1), (0.12, 0.4, 0.65)),
        "age_spots": by_age("age_spots", 9, (38, 55, 90), (0, 0.25, 0.95)),
        "stubble": male
        * tendency("stubble", (0, 0.45, 1), (0.15, 0.4, 0.9))
        * by_age("beard onset", 0, (18, 26), (0.55, 1)),
        "scalp_hair": male * men_scalp + (1 - male) * women_scalp,
        "hair_curl": min(1.0, coiled + tendency("hair_curl", (0, 0.7, 1), (0, 0.15, 0.5))),
        "balding": male * balding,
        "greying": by_age("greying", 7, (32, 48, 60, 72, 85), (0, 0.25, 0.55, 0.87, 0.97)),
        "scars": tendency("scars", (0, 0.9, 1), (0, 0, 0.4)),
    }
    return Details(**{name: round(amount, 3) for name, amount in amounts.items()})
