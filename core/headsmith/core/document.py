"""Frozen, validated documents, whose validation failures read as one line."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from headsmith.core.errors import InputError

QUOTED_CHARACTERS = 60


class Document(BaseModel):
    """A JSON-shaped value. Unknown keys, NaN and infinity are refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, **values: Any) -> Self:
        """Build from users' values, raising `InputError` for the first bad one."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(explain(error)) from None

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read a JSON document, raising `InputError` for the first fault in it."""
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            raise InputError(explain(error)) from None

    def to_json(self) -> str:
        return self.model_dump_json(indent=2) + "\n"

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some fields changed."""
        return self.parse(**{**dict(self), **changes})


def quote(value: object) -> str:
    """A user's value, short and on one line, for an error message."""
    text = repr(value)
    return text if len(text) <= QUOTED_CHARACTERS else text[:QUOTED_CHARACTERS] + "..."


def explain(error: ValidationError) -> str:
    """The first fault as `field value: what is allowed`."""
    fault = error.errors(include_url=False)[0]
    field = ".".join(str(key) if str(key).isprintable() else quote(key) for key in fault["loc"])
    reason = fault["msg"].removeprefix("Value error, ")
    reason = reason[0].lower() + reason[1:]
    if not field:
        return reason
    if fault["type"] == "missing":
        return f"{field} is missing"
    if fault["type"] == "extra_forbidden":
        return f"unknown field {quote(field)}"
    return f"{field} {quote(fault['input'])}: {reason}"
