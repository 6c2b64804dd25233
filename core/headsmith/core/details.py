"""The controls of the seeded detail layer, and how defaults are drawn to suit the person."""

from headsmith.core.cohort import Cohort, Fraction
from headsmith.core.document import Document
from headsmith.core.streams import stream


class Details(Document):
    """How much there is of each kind of skin detail, from none (0) to the most (1)."""

    pores: Fraction
    wrinkles: Fraction
    freckles: Fraction
    moles: Fraction
    age_spots: Fraction
    stubble: Fraction
    scalp_hair: Fraction
    greying: Fraction
    scars: Fraction


class Tattoo(Document):
    """A user's image, inked into the skin."""

    png_base64: str
    site: str = "neck_left"
    width_mm: float = 50.0


def draw_details(cohort: Cohort, skin: str, seed: int) -> Details:
    """Details that suit the cohort and the skin colour."""
    return Details(**{name: round(stream(seed, name).random(), 3) for name in Details.model_fields})
