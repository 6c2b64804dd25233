"""The template and its rig: made from MakeHuman's `hm08`, or carried over to a studio's own topology."""

from headsmith.training.template.build import build_template
from headsmith.training.template.carry import carry_over
from headsmith.training.template.hm08 import Hm08Head
from headsmith.training.template.rigging import build_rig

__all__ = ["Hm08Head", "build_rig", "build_template", "carry_over"]
