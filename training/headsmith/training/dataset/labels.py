"""Labels files: a row a head, with a `name` and any of `age`, `gender`, `ancestry` and `family`."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from headsmith.core import spelling
from headsmith.core.document import quote
from headsmith.core.errors import InputError
from headsmith.core.mesh_files import MESH_SUFFIXES, mesh_files
from headsmith.core.table import read_table
from headsmith.training.dataset.store import HeadRecord

LABELS_FILE = "labels.csv"
MAX_ANCESTRIES = 64
NAME_COLUMNS = ("name", "file", "filename", "mesh")
SYNONYMS = {"sex": "gender", "race": "ancestry", "ethnicity": "ancestry"}
READERS: dict[str, Callable[[str], Any]] = {
    "age": spelling.read_age,
    "gender": spelling.read_gender,
    "ancestry": spelling.read_shares,
    "family": spelling.read_name,
}


@dataclass(frozen=True)
class LabelledScan:
    record: HeadRecord
    mesh: Path


@dataclass(frozen=True)
class Labels:
    records: dict[int, HeadRecord]
    """By line."""
    unused_columns: tuple[str, ...]


def read_labels(path: Path) -> Labels:
    """Every row is checked here, before any mesh is read."""
    records: dict[int, HeadRecord] = {}
    ancestries: set[str] = set()
    rows = read_table(path, NAME_COLUMNS)
    columns = list(dict.fromkeys(column for row in rows for column in row.cells))
    name_column = next((column for column in NAME_COLUMNS if column in columns), "name")
    meanings = {
        column: SYNONYMS[column] for column in columns if column in SYNONYMS and SYNONYMS[column] not in columns
    }
    meanings |= {column: column for column in columns if column in READERS}
    for row in rows:
        if name_column not in row.cells:
            raise InputError(f"{path} line {row.line}: the {name_column} is empty")
        labels = {}
        for column in filter(meanings.__contains__, row.cells):
            try:
                labels[meanings[column]] = READERS[meanings[column]](row.cells[column])
            except ValueError as error:
                raise InputError(f"{path} line {row.line}: {column} {quote(row.cells[column])} {error}") from None
        records[row.line] = HeadRecord(name=row.cells[name_column], **labels)
        ancestries.update(records[row.line].ancestry)
        if len(ancestries) > MAX_ANCESTRIES:
            raise InputError(f"{path} line {row.line}: there are more ancestries than the limit of {MAX_ANCESTRIES}")
    return Labels(records, tuple(column for column in columns if column not in (name_column, *meanings)))


def _spelling(name: str) -> str:
    """macOS stores an accent apart from its letter, and Windows writes backslashes."""
    return spelling.read_name(unicodedata.normalize("NFC", name).replace("\\", "/"))


def required_meshes(folder: Path) -> list[Path]:
    if not (meshes := mesh_files(folder)):
        raise InputError(f"{folder} holds no meshes: they must end in {', '.join(MESH_SUFFIXES)}")
    return meshes


def labelled_scans(folder: Path, labels_file: Path | None, notice: Callable[[str], None]) -> list[LabelledScan]:
    """The meshes that the labels name, or all of them if there are no labels, in the order of their paths.

    A name is only ever compared with the meshes that are in the folder, and never opened as a path.
    """
    meshes = required_meshes(folder)
    names = {mesh: mesh.relative_to(folder).with_suffix("").as_posix() for mesh in meshes}
    labels_file = labels_file or next((path for path in folder.iterdir() if path.name.lower() == LABELS_FILE), None)
    if labels_file is None:
        notice(f"{folder} has no {LABELS_FILE}, so its heads are unlabelled")
        return [LabelledScan(HeadRecord(name=name, family=name), mesh) for mesh, name in names.items()]

    called: defaultdict[str, set[Path]] = defaultdict(set)
    for mesh, name in names.items():
        for spelt in (name, name + mesh.suffix, mesh.stem, mesh.name, name.rpartition("/")[0]):
            called[_spelling(spelt)].add(mesh)
    labels = read_labels(labels_file)
    lines: dict[Path, int] = {}
    for line, record in labels.records.items():
        where = f"{labels_file} line {line}: {quote(record.name)}"
        matches = sorted(called[_spelling(record.name)])
        if not matches:
            raise InputError(f"{where} is no mesh in {folder}")
        if len(matches) > 1:
            raise InputError(f"{where} could be {matches[0]} or {matches[1]}; give its path and ending")
        if matches[0] in lines:
            raise InputError(f"{where} is already on line {lines[matches[0]]}")
        lines[matches[0]] = line
    if labels.unused_columns:
        notice(f"columns that are not labels, and are not used: {', '.join(map(quote, labels.unused_columns))}")
    if unlisted := [name for mesh, name in names.items() if mesh not in lines]:
        notice(f"meshes with no row in {labels_file.name} are left out: {len(unlisted)}, such as {unlisted[0]}")
    records = {mesh: labels.records[lines[mesh]] for mesh in meshes if mesh in lines}
    return [
        LabelledScan(record.replace(name=names[mesh], family=record.family or names[mesh]), mesh)
        for mesh, record in records.items()
    ]
