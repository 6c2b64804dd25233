"""Who a head is of: age, gender and ancestry, all continuous."""

from typing import Annotated

from pydantic import Field

from headsmith.core.document import Document

YOUNGEST_YEARS = 18.0
OLDEST_YEARS = 85.0
AGE_WORDS = {"young": 25.0, "middle": 48.0, "old": 72.0}
GENDER_WORDS = {"female": 0.0, "male": 1.0}

Fraction = Annotated[float, Field(ge=0, le=1)]


class Cohort(Document):
    age: float = Field(ge=YOUNGEST_YEARS, le=OLDEST_YEARS)
    gender: Fraction
    """0 is female and 1 is male."""
    ancestry: dict[str, Fraction]
    """Shares that sum to 1, by the pack's names. Empty when the pack has no ancestry labels."""

    def describe(self) -> str:
        """A few words, such as `age 70, female, african`."""
        gender = {value: word for word, value in GENDER_WORDS.items()}.get(self.gender, f"gender {self.gender:.2f}")
        shares = [name if share == 1 else f"{share:.0%} {name}" for name, share in self.ancestry.items()]
        return ", ".join([f"age {self.age:.0f}", gender, *shares])
