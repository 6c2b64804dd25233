"""The textures of eyes, teeth, brows, lashes and the tear line."""

from headsmith.rendermap.parts.painter import PartPainter

__all__ = ["PartPainter"]
