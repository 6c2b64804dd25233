"""Eyeballs, teeth, tongue, brows, lashes and the tear line, fitted to each identity and rigged."""

from headsmith.geometry.parts.builder import Parts

__all__ = ["Parts"]
