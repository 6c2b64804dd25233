"""Bakes the anatomy that the detail layer paints by, for any topology and atlas of the reference head."""

from headsmith.training.anatomy.build import bake_anatomy, build_anatomy

__all__ = ["bake_anatomy", "build_anatomy"]
