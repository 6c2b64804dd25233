"""The table of contents of a pack: all that is needed to resolve controls into a recipe."""

import hashlib
from typing import Literal

from headsmith.core.document import Document

MANIFEST_FILE = "manifest.json"
DIGEST_CHARACTERS = 16


class Manifest(Document):
    format: Literal[1] = 1
    name: str = "unnamed"
    credits: tuple[str, ...] = ()
    resolution: int = 512
    """Rows and columns of the maps that the networks give."""
    detail_version: int = 1
    """The version of the procedural detail and parts that heads of this pack are made with."""
    ancestries: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    identity_modes: int = 0
    style_modes: int = 0
    skin_tones: dict[str, tuple[str, ...]] = {}
    """For each ancestry ("" for all), sRGB skin colours from light to dark that defaults are drawn between."""
    files: dict[str, str] = {}
    """The SHA-256 of each file that decides a head. Serving configuration is not listed."""

    @property
    def digest(self) -> str:
        """Names the pack in recipes. It covers what decides a head, and so not the name or the credits."""
        decisive = self.model_dump_json(exclude={"name", "credits"}, exclude_defaults=True)
        return hashlib.sha256(decisive.encode()).hexdigest()[:DIGEST_CHARACTERS]
