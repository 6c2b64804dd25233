"""Stages' arguments and results as bytes, led by their type hints, so that a new field needs no change here.

A value is a safetensors file. Its arrays are the tensors, and the tensor `outline` is JSON: the format's version,
and the rest of the value with each array replaced by its tensor's name. Decoding builds only the types asked for.
"""

import dataclasses
import json
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
import safetensors.numpy
from jaxtyping import AbstractArray

from headsmith.core.document import Document, quote
from headsmith.core.errors import InputError
from headsmith.core.pack import encode_arrays

FORMAT = 1
OUTLINE = "outline"
MAX_OUTLINE_BYTES = 4 * 2**20


def encode(value: object) -> bytes:
    arrays: dict[str, np.ndarray] = {}

    def plain(each: Any) -> object:
        if isinstance(each, np.ndarray):
            arrays[name := str(len(arrays))] = each
            return name
        if isinstance(each, np.generic):
            return each.item()
        if isinstance(each, Document):
            return each.model_dump_json()
        return {field.name: getattr(each, field.name) for field in dataclasses.fields(each)}

    outline = json.dumps({"format": FORMAT, "value": value}, default=plain).encode()
    return encode_arrays(arrays | {OUTLINE: np.frombuffer(outline, np.uint8)})


def decode(content: bytes, hint: Any, name: str) -> Any:
    """The value of type `hint` in `content`, where a dictionary of hints stands for named arguments.

    `InputError` names the part that is not as its hint says.
    """
    try:
        arrays = safetensors.numpy.load(content)
        if arrays[OUTLINE].nbytes > MAX_OUTLINE_BYTES:
            raise InputError(f"{name} is past the limit of {MAX_OUTLINE_BYTES >> 20} MiB apart from its arrays")
        outline = json.loads(arrays.pop(OUTLINE).tobytes())
        version, value = outline["format"], outline["value"]
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RecursionError):
        raise InputError(f"{name} is not in the stages' format") from None
    if version != FORMAT:
        raise InputError(f"{name} is in format {quote(version)}, but this release reads format {FORMAT}")
    return _build(value, hint, name, arrays)


def _build(value: Any, hint: Any, name: str, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(hint, dict):
        if not isinstance(value, dict) or hint.keys() != value.keys():
            raise InputError(f"{name} must have the fields {', '.join(hint)}: is it from another release?")
        return {key: _build(value[key], each, f"{key} of {name}", arrays) for key, each in hint.items()}
    origin, members = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        (present,) = set(members) - {NoneType}
        return None if value is None else _build(value, present, name, arrays)
    if origin is Literal:
        if any(type(value) is type(member) and value == member for member in members):
            return value
        raise InputError(f"{name} is {quote(value)}; it must be one of {', '.join(map(str, members))}")
    if origin is tuple and isinstance(value, list):
        hints = members[:1] * len(value) if members[-1] is Ellipsis else members
        if len(hints) == len(value):
            return tuple(
                _build(each, hints[index], f"item {index} of {name}", arrays) for index, each in enumerate(value)
            )
    elif origin is dict and isinstance(value, dict):
        return {key: _build(each, members[1], f"{quote(key)} of {name}", arrays) for key, each in value.items()}
    elif origin is None:
        if issubclass(hint, AbstractArray) and isinstance(value, str) and value in arrays:
            return _checked(arrays.pop(value), hint, name)
        if issubclass(hint, Document) and isinstance(value, str):
            return hint.from_json(value)
        if dataclasses.is_dataclass(hint) and isinstance(hint, type):
            return hint(**_build(value, get_type_hints(hint), name, arrays))
        if hint is float and type(value) in (int, float):
            if abs(value) <= np.finfo(float).max.item():
                return value
        elif type(value) is hint:
            return value
    raise InputError(f"{name} is {quote(value)}; it must be a valid {(origin or hint).__name__}")


def _checked(array: np.ndarray, hint: Any, name: str) -> np.ndarray:
    """An array of the hint's type and rank, whose fixed axes are as stated and whose like-named axes are equal."""
    axes = hint.dim_str.split()
    lengths = {axis: int(axis) for axis in axes if axis.isdigit()}
    shaped = len(axes) == array.ndim and all(
        lengths.setdefault(axis, length) == length for axis, length in zip(axes, array.shape, strict=True)
    )
    if not shaped or array.dtype.name not in hint.dtypes:
        raise InputError(f"{name} is {array.dtype} {array.shape}; it must be {hint.dtypes[0]} ({', '.join(axes)})")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinity; every number must be finite")
    return array
