"""Building a pack's shape model: the mean, cohort offsets, identity modes and feature sliders."""

from headsmith.training.shape.build import build_shape_model

__all__ = ["build_shape_model"]
