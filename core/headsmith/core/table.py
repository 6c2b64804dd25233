"""CSV files as spreadsheets save them: rosters and labels."""

import csv
import io
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from headsmith.core.document import quote
from headsmith.core.errors import InputError
from headsmith.core.spelling import read_name

MAX_TEXT_BYTES = 16 * 2**20
SEPARATORS = ",;\t|"
HEADER_WITHIN_ROWS = 20


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]
    """By column, as `spelling.read_name` spells it. Empty cells are left out."""


def read_text(path: Path | str) -> str:
    """A user's UTF-8 file, with or without a byte-order mark."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_TEXT_BYTES + 1)
        if len(content) > MAX_TEXT_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_TEXT_BYTES >> 20} MiB")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8 (in a spreadsheet, as CSV UTF-8)") from None


def read_table(path: Path | str, keys: Collection[str] = ("name",)) -> list[Row]:
    """The rows of a CSV file: see `parse_table`."""
    return parse_table(read_text(path), str(path), keys)


def parse_table(text: str, source: str, keys: Collection[str] = ("name",)) -> list[Row]:
    """The rows below the header, which is the first row that names one of `keys`. Titles and empty rows are skipped."""
    text = text.removeprefix("\ufeff")
    headers = [
        (line, separator, cells)
        for separator in SEPARATORS
        for line, cells in islice(_rows(text, separator, source, strict=False), HEADER_WITHIN_ROWS)
        if any(read_name(cell) in keys for cell in cells)
    ]
    if not headers:
        raise InputError(f"{source} has no header row with a column called {' or '.join(map(repr, keys))}")
    header_line, separator, header = min(headers, key=lambda found: found[0])
    columns = [read_name(cell) for cell in header]
    if len(set(filter(None, columns))) < len(list(filter(None, columns))):
        raise InputError(f"{source} line {header_line}: two columns have the same name")

    rows = []
    for line, cells in _rows(text, separator, source, strict=True):
        if line <= header_line or [read_name(cell) for cell in cells] == columns:
            continue
        filled = {index: cell.strip() for index, cell in enumerate(cells) if cell.strip()}
        if stray := [cell for index, cell in filled.items() if index >= len(columns) or not columns[index]]:
            raise InputError(
                f"{source} line {line}: {quote(stray[0])} is under no heading; "
                f"name its column, or quote the cell if it holds a {separator!r}"
            )
        rows.append(Row(line, {columns[index]: cell for index, cell in filled.items()}))
    return rows


def _rows(text: str, separator: str, source: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with the line that it starts on."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            # Pasted text may bring its Markdown fence along.
            if any(cell.strip() not in ("", "```") for cell in cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{source} line {line}: {error}; check its quotation marks") from None
