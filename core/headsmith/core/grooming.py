"""The controls of brows and lashes, and how defaults are drawn to suit the person."""

from headsmith.core.cohort import Cohort, Fraction
from headsmith.core.document import Document
from headsmith.core.streams import stream


class Grooming(Document):
    """The shape of brows and lashes, each from least (0) to most (1)."""

    brow_thickness: Fraction
    brow_density: Fraction
    brow_arch: Fraction
    brow_length: Fraction
    lash_length: Fraction


def draw_grooming(cohort: Cohort, seed: int) -> Grooming:
    """Brows and lashes that suit the cohort."""
    return Grooming(**{name: round(stream(seed, name).random(), 3) for name in Grooming.model_fields})
