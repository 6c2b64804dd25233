"""A roster: a CSV row for each character, whose name becomes a folder."""

import re
import unicodedata

from headsmith.core.controls import Controls, control_tables
from headsmith.core.document import quote
from headsmith.core.errors import InputError
from headsmith.core.manifest import Manifest
from headsmith.core.resolve import check_controls
from headsmith.core.table import parse_table

MAX_NAME_BYTES = 120
REMARKS = re.compile(r"notes?|comments?|remarks?|description|#.*")
TOTALS = ("total", "totals", "grand total")
# What a crowd's folder holds besides its heads, and the names that Windows keeps for devices.
TAKEN_NAMES = re.compile(r"shared|cast\.json|sheet(_\d+)?\.png|(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def read_roster(text: str, source: str, manifest: Manifest, most_rows: int) -> dict[str, Controls]:
    """Each row's controls by its folder name. The first bad row is named by its line."""
    rows = parse_table(text, source)
    if not 1 <= len(rows) <= most_rows:
        raise InputError(f"{source} has {len(rows)} rows below its header: it must have from 1 to {most_rows}")
    if rows[-1].cells.get("name", "").casefold() in TOTALS:
        raise InputError(
            f"{source} line {rows[-1].line}: this looks like a row of totals; delete it, or else move it up"
        )
    members: dict[str, Controls] = {}
    lines: dict[str, int] = {}
    known = control_tables(manifest)
    for row in rows:
        cells = {column: cell for column, cell in row.cells.items() if not REMARKS.fullmatch(column)}
        try:
            name = folder_name(cells.pop("name", ""))
            if (first := lines.setdefault(name.casefold(), row.line)) != row.line:
                raise InputError(f"the name {quote(name)} would share a folder with line {first}")
            if unknown := [column for column in cells if column not in known]:
                raise InputError(
                    f"unknown column {quote(unknown[0])}: use a name that `headsmith controls` lists, "
                    "or begin its heading with # to have it ignored"
                )
            members[name] = Controls.from_names(cells, manifest)
            check_controls(members[name], manifest)
        except InputError as error:
            raise InputError(f"{source} line {row.line}: {error}") from None
    return members


def folder_name(name: str) -> str:
    """A name that is one folder on every system. Characters that Windows forbids become underscores."""
    folder = re.sub(r'[<>:"|?*]', "_", " ".join(unicodedata.normalize("NFC", name).split())).rstrip(". ")
    if not name:
        raise InputError("the name is empty")
    if not folder or folder.startswith(".") or re.search(r"[/\\\x00-\x1f\x7f]", folder):
        raise InputError(f"name {quote(name)}: must not begin with a dot, or hold a slash or a control character")
    if len(folder.encode()) > MAX_NAME_BYTES:
        raise InputError(f"name {quote(name)}: must be at most {MAX_NAME_BYTES} bytes long")
    if TAKEN_NAMES.fullmatch(folder):
        raise InputError(f"name {quote(name)}: that name is reserved, so choose another")
    return folder
