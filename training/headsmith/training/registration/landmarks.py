"""Landmarks files: a row a point, with the columns `name`, `x`, `y` and `z`, in the mesh's own frame and units."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
from jaxtyping import Float

from headsmith.core.document import quote
from headsmith.core.errors import InputError
from headsmith.core.spelling import read_name, read_number
from headsmith.core.table import read_table

Landmarks = dict[str, Float[np.ndarray, " 3"]]


def read_landmarks(path: Path, known: Collection[str]) -> Landmarks:
    landmarks: Landmarks = {}
    for row in read_table(path):
        where, name = f"{path} line {row.line}", read_name(row.cells.get("name", ""))
        if name not in known:
            raise InputError(f"{where}: unknown landmark {quote(name)}; choose from {', '.join(known)}")
        if name in landmarks:
            raise InputError(f"{where}: {name} is given twice")
        landmarks[name] = np.array([read_number(row.cells.get(axis, "")) for axis in "xyz"])
        if not np.isfinite(landmarks[name]).all():
            raise InputError(f"{where}: x, y and z must be numbers")
    return landmarks


def landmarks_beside(mesh: Path, known: Collection[str]) -> Landmarks:
    """Those in `NAME_landmarks.csv`, if there is such a file."""
    path = mesh.with_name(f"{mesh.stem}_landmarks.csv")
    return read_landmarks(path, known) if path.is_file() else {}
