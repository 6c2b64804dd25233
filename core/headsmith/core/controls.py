"""What an artist asks for. Whatever is left out is drawn from the seed when it is resolved into a recipe."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, field_validator

from headsmith.core import spelling
from headsmith.core.details import Details, Tattoo
from headsmith.core.document import Document, quote
from headsmith.core.errors import InputError
from headsmith.core.grooming import Grooming
from headsmith.core.manifest import Manifest

TABLES = ("features", "details", "grooming")
SEEDS = ("seed", "shape_seed", "skin_seed")

_Seed = Annotated[int, BeforeValidator(spelling.read_seed)]
_Color = Annotated[str, BeforeValidator(spelling.read_color)]
_Name = Annotated[str, AfterValidator(spelling.read_name)]
_Slider = Annotated[float, BeforeValidator(lambda value: spelling.read_in_range(value, -1, 1))]
_Amount = Annotated[float, BeforeValidator(lambda value: spelling.read_in_range(value, 0, 1))]


class Controls(Document):
    """Every value may be given as the text that the command line takes. Empty text is the same as none."""

    seed: _Seed | None = None
    shape_seed: _Seed | None = None
    skin_seed: _Seed | None = None
    age: Annotated[float, BeforeValidator(spelling.read_age)] | None = None
    gender: Annotated[float, BeforeValidator(spelling.read_gender)] | None = None
    ancestry: Annotated[dict[str, float], BeforeValidator(spelling.read_shares)] | None = None
    skin: Annotated[str, BeforeValidator(spelling.read_skin)] | None = None
    lips: _Color | None = None
    brows: _Color | None = None
    tongue: _Color | None = None
    eyes: _Color | None = None
    features: dict[_Name, _Slider] = {}
    details: dict[_Name, _Amount] = {}
    grooming: dict[_Name, _Amount] = {}
    tattoo: Tattoo | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _blank_is_none(cls, value: object) -> object:
        return None if isinstance(value, str) and not value.strip() else value

    @classmethod
    def from_names(cls, values: Mapping[str, Any], manifest: Manifest) -> Self:
        """From flat names, as in a roster's columns: `age`, `nose_width`, `freckles`, `brow_arch`."""
        tables = control_tables(manifest)
        fields: dict[str, Any] = {table: {} for table in TABLES}
        for typed, value in values.items():
            if (name := spelling.read_name(typed)) not in tables:
                raise InputError(f"unknown control {quote(typed)}: `headsmith controls` lists them")
            (fields[tables[name]] if tables[name] else fields)[name] = value
        return cls.parse(**fields)

    def over(self, other: Self) -> Self:
        """These controls, and those of `other` wherever these are silent."""
        given = {name: value for name, value in self if value is not None}
        return other.replace(**given | {table: getattr(other, table) | getattr(self, table) for table in TABLES})


def control_tables(manifest: Manifest) -> dict[str, str]:
    """Every flat name, with the table of `Controls` that holds it, or "" for a field of its own."""
    tables = zip(TABLES, (manifest.features, Details.model_fields, Grooming.model_fields), strict=True)
    fields = {name: "" for name in Controls.model_fields if name not in (*TABLES, "tattoo")}
    return fields | {name: table for table, names in tables for name in names}
