"""Controls as people type them. Each reader raises `ValueError` with what is allowed."""

import math
import re
from collections.abc import Mapping

from headsmith.core.cohort import AGE_WORDS, GENDER_WORDS, OLDEST_YEARS, YOUNGEST_YEARS
from headsmith.core.palette import SKIN_SWATCHES
from headsmith.core.streams import MAX_SEED

AGE_SYNONYMS = {"middle_aged": "middle", "middleage": "middle", "middle_age": "middle", "elderly": "old"}
GENDER_SYNONYMS = {"f": "female", "woman": "female", "m": "male", "man": "male"}


def read_name(text: str) -> str:
    """A name without regard to letter case, spaces or hyphens."""
    return re.sub(r"[\s_-]+", "_", text.strip().casefold())


def read_number(value: object) -> float:
    """A number with a decimal point or comma, or a percentage. Anything else is NaN, which lies in no range."""
    text = str(value).strip().replace("\N{MINUS SIGN}", "-").replace(",", ".")
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return math.nan


def read_in_range(value: object, least: float, most: float, words: Mapping[str, float] = {}) -> float:
    number = words.get(read_name(str(value)), read_number(value))
    if not least <= number <= most:
        raise ValueError(f"must be a number from {least:g} to {most:g}" + (f", or {', '.join(words)}" if words else ""))
    return number


def read_seed(value: object) -> int:
    whole = re.fullmatch(r"\s*([0-9]{1,16})(?:[.,]0{1,2})?\s*", str(value))
    if not whole or int(whole[1]) > MAX_SEED:
        raise ValueError(f"must be a whole number from 0 to {MAX_SEED}")
    return int(whole[1])


def read_age(value: object) -> float:
    return read_in_range(AGE_SYNONYMS.get(read_name(str(value)), value), YOUNGEST_YEARS, OLDEST_YEARS, AGE_WORDS)


def read_gender(value: object) -> float:
    return read_in_range(GENDER_SYNONYMS.get(read_name(str(value)), value), 0, 1, GENDER_WORDS)


def read_color(value: object) -> str:
    digits = re.fullmatch(r"#?([0-9a-f]{6})|#([0-9a-f]{3})", str(value).strip().lower())
    if not digits:
        raise ValueError("must be an sRGB colour as #rrggbb")
    return "#" + (digits[1] or "".join(2 * digit for digit in digits[2]))


def read_skin(value: object) -> str:
    try:
        return SKIN_SWATCHES.get(read_name(str(value))) or read_color(value)
    except ValueError as error:
        raise ValueError(f"{error}, or {', '.join(SKIN_SWATCHES)}") from None


def read_shares(value: object) -> dict[str, float]:
    """Shares that sum to 1, from a mapping or from text such as `african=0.5,asian=0.5` or `african+asian`."""
    if isinstance(value, Mapping):
        pairs = [(str(name), read_number(share)) for name, share in value.items()]
    else:
        # A comma before a digit is a decimal comma.
        terms = [term.partition("=") for term in re.split(r"[;+/]|,(?![0-9])", str(value))]
        if len({equals for _, equals, _ in terms}) > 1:
            raise ValueError("give every name a share, or none")
        pairs = [(name, read_number(share) if equals else 1.0) for name, equals, share in terms]
    shares = {read_name(name): share for name, share in pairs}
    total = sum(shares.values())
    if len(shares) < len(pairs) or "" in shares or not 0 < total < math.inf or min(shares.values()) < 0:
        raise ValueError("must be a name, or different names with shares of 0 or more, as in african=0.5,asian=0.5")
    return {name: share / total for name, share in shares.items() if share > 0}
