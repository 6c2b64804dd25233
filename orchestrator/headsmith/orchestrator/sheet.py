"""Contact sheets of the heads in a folder."""

import math
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import cv2
import numpy as np
from jaxtyping import UInt8

from headsmith.core.file_names import GLB_FILE
from headsmith.export.png import encode_png
from headsmith.export.thumbnail import BACKGROUND, THUMBNAIL_PIXELS, draw_thumbnail
from headsmith.orchestrator.output import write_file

THUMBNAILS = ".thumbnails"
HEADS_PER_SHEET = 200
SHEET_ASPECT = 1.5
LABEL_CHARACTERS = 28
LABEL_PIXELS = 13
LABEL_ORIGIN = (5, THUMBNAIL_PIXELS - 6)
MOST_IN_ONE_ROW = 8


def store_thumbnail(head: Path, glb: bytes, albedo: UInt8[np.ndarray, "H W 3"] | None = None) -> None:
    """Keep a picture of a head beside its folder, so that shards and resumed runs draw each one once."""
    write_file(_thumbnail_path(head), encode_png(draw_thumbnail(glb, albedo, head)))


def write_sheets(folder: Path, names: Sequence[str]) -> None:
    """`sheet.png` of those heads that are on disk, and `sheet_2.png` onward for each further 200."""
    heads = [folder / name for name in names if (folder / name / GLB_FILE).exists()]
    for page in count(1):
        path = folder / ("sheet.png" if page == 1 else f"sheet_{page}.png")
        if shown := heads[(page - 1) * HEADS_PER_SHEET : page * HEADS_PER_SHEET]:
            write_file(path, encode_png(_sheet(shown)))
        elif page > 1 and path.exists():
            path.unlink()
        else:
            return


def _thumbnail_path(head: Path) -> Path:
    return head.parent / THUMBNAILS / f"{head.name}.png"


def _sheet(heads: Sequence[Path]) -> UInt8[np.ndarray, "rows columns 3"]:
    side = THUMBNAIL_PIXELS
    columns = len(heads) if len(heads) <= MOST_IN_ONE_ROW else math.ceil(math.sqrt(SHEET_ASPECT * len(heads)))
    sheet = np.full((math.ceil(len(heads) / columns) * side, columns * side, 3), BACKGROUND, np.uint8)
    font = cv2.FontFace("uni")
    for index, head in enumerate(heads):
        path = _thumbnail_path(head)
        if not path.exists() or path.stat().st_mtime < (head / GLB_FILE).stat().st_mtime:
            store_thumbnail(head, (head / GLB_FILE).read_bytes())
        tile = np.asarray(cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB))
        cv2.putText(tile, head.name[:LABEL_CHARACTERS], LABEL_ORIGIN, (255, 255, 255), font, LABEL_PIXELS)
        row, column = divmod(index, columns)
        sheet[row * side : (row + 1) * side, column * side : (column + 1) * side] = tile
    return sheet
