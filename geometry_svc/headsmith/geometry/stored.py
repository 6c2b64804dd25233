"""Dataclasses of arrays, sparse matrices and further such dataclasses, as the flat arrays that a pack holds."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sparse

SPARSE_PARTS = ("data", "indices", "indptr")


def _narrow(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind == "f":
        return array.astype(np.float32)
    return array.astype(np.min_scalar_type(array.max(initial=0))) if array.dtype.kind == "i" else array


def _wide(array: np.ndarray) -> np.ndarray:
    return array.astype(np.int32) if array.dtype.kind == "u" else array


class Stored:
    """Floats come back as float32. Integers are indices: they are stored narrow and come back as int32."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def to_arrays(self, prefix: str = "") -> dict[str, np.ndarray]:
        arrays: dict[str, np.ndarray] = {}
        for name in (field.name for field in fields(self)):
            key, value = prefix + name, getattr(self, name)
            if isinstance(value, Stored):
                arrays |= value.to_arrays(f"{key}/")
            elif sparse.issparse(value):
                arrays |= {f"{key}/{part}": _narrow(getattr(value, part)) for part in SPARSE_PARTS}
                arrays[f"{key}/shape"] = np.array(value.shape)
            elif not isinstance(value, tuple):
                arrays[key] = _narrow(np.atleast_1d(value))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], prefix: str = "", **given: Any) -> Self:
        """`given` are the fields that are tuples, which are not stored."""

        def read(key: str, kind: Any) -> Any:
            if kind is sparse.csr_array:
                return kind(
                    tuple(_wide(arrays[f"{key}/{part}"]) for part in SPARSE_PARTS), tuple(arrays[f"{key}/shape"])
                )
            if kind is float:
                return float(arrays[key][0])
            return _wide(arrays[key]) if key in arrays else kind.from_arrays(arrays, f"{key}/")

        return cls(
            **{field.name: read(prefix + field.name, field.type) for field in fields(cls) if field.name not in given},
            **given,
        )
