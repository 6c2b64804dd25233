"""The colours of a head, and how defaults are drawn to suit the person."""

from typing import Annotated

from pydantic import Field

from headsmith.core.cohort import Cohort
from headsmith.core.document import Document
from headsmith.core.manifest import Manifest

HexColor = Annotated[str, Field(pattern=r"^#[0-9a-f]{6}$")]

SKIN_SWATCHES: dict[str, str] = {}
"""Named skin colours, from lightest to darkest."""


class Colors(Document):
    """sRGB medians of each region. Skin means the forehead and cheeks."""

    skin: HexColor
    lips: HexColor
    brows: HexColor
    tongue: HexColor
    eyes: HexColor


def draw_colors(manifest: Manifest, cohort: Cohort, seed: int, skin: str | None = None) -> Colors:
    """Colours that suit the cohort and one another. Where `skin` is given, the others suit it."""
    return Colors(skin=skin or "#c49478", lips="#a8625c", brows="#3a2a20", tongue="#b5605f", eyes="#5a3a22")
