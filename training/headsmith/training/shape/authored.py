"""Gender and ageing where the open scans are silent: MakeHuman's targets, and soft tissue that we move ourselves."""

import numpy as np
from jaxtyping import Float

from headsmith.core.surface import smoothstep
from headsmith.geometry.shape_model import MM_PER_METRE
from headsmith.training.registration.prior import Prior
from headsmith.training.shape.sliders import blend_targets
from headsmith.training.template.hm08 import Hm08Head

Millimetres = tuple[float, float, float]
# A swell: its centre on the left of the reference head, its radii, and how far it moves outwards and upwards.
Swell = tuple[Millimetres, Millimetres, float, float]

# People being scanned stare a little, and set their mouths.
AT_EASE_TARGETS = {
    "mouth/mouth-angles:down|up": 0.5,
    "mouth/mouth-scale-horiz": 0.12,
    "eyes/*-eye-height2": -0.45,
    "eyes/*-eye-corner1:down|up": 0.25,
}
EXPRESSION_TARGETS = ("mouth/mouth-angles:down|up", "eyes/*-eye-height2")

# One standard deviation each. Taking gender and age out of ICT's modes takes most of the build with them.
BUILD_TARGETS = (
    {"head/head-fat": 0.28, "neck/neck-double": 0.18, "neck/measure-neck-circ": 0.16, "cheek/*-cheek-volume": 0.06},
    {"head/head-scale-horiz": 0.07},
    {"head/head-scale-vert": 0.07},
    {"chin/chin-bones": 0.22},
)

# What each gender has beyond what the sources agree on. A bald head has no hair to tell them apart by.
FEMALE_TARGETS = {
    "eyebrows/eyebrows-trans:backward|forward": -0.35,
    "eyebrows/eyebrows-trans:down|up": 0.15,
    "forehead/forehead-trans:backward|forward": 0.15,
    "chin/chin-width": -0.4,
    "chin/chin-bones": -0.3,
    "chin/chin-height": -0.15,
    "chin/chin-prominent": 0.12,
    "cheek/*-cheek-volume": 0.08,
    "cheek/*-cheek-inner": 0.25,
    "nose/nose-scale-depth": -0.15,
    "nose/nose-scale-horiz": -0.1,
    "nose/nose-scale-vert": -0.1,
    "nose/nose-point:down|up": 0.12,
    "nose/nose-hump": -0.15,
    "mouth/mouth-upperlip-volume": 0.3,
    "mouth/mouth-lowerlip-volume": 0.25,
    "mouth/mouth-upperlip-height": 0.15,
    "mouth/mouth-trans:down|up": 0.06,
    "mouth/mouth-cupidsbow": 0.2,
    "eyes/*-eye-scale": 0.1,
    "eyes/*-eye-corner1:down|up": 0.12,
    "ears/*-ear-scale": -0.2,
    "ears/*-ear-wing": -0.25,
}
FEMALE_SWELLS: tuple[Swell, ...] = (
    ((39, -32, 12), (15, 13, 16), 1.5, 0.3),  # the apple of the cheek
    ((0, 52, 14), (28, 20, 25), 1.5, 0.0),  # a rounder forehead
    ((0, 14, 24), (16, 8, 14), -0.8, 0.0),  # the glabella
    ((55, -82, -45), (14, 18, 22), -2.0, 1.0),  # the angle of the jaw
)
MALE_TARGETS = {
    "mouth/mouth-angles:down|up": 0.12,
    "eyebrows/eyebrows-trans:backward|forward": 0.1,
    "eyebrows/eyebrows-trans:down|up": -0.08,
    "chin/chin-width": 0.15,
    "chin/chin-prominent": 0.15,
    "chin/chin-bones": 0.1,
    "ears/*-ear-wing": -0.15,
    "ears/*-ear-scale": -0.1,
}
NECK_GIRTHS = (-0.2, 0.3)
"""A woman's and a man's, on the target of that name."""
MALE_SWELLS: tuple[Swell, ...] = (((0, -135, -38), (9, 10, 20), 3.0, 0.0),)

# Over 45 years, at an even pace.
STEADY_TARGETS = {
    "mouth/mouth-upperlip-volume": -0.2,
    "mouth/mouth-lowerlip-volume": -0.25,
    "mouth/mouth-upperlip-height": -0.12,
    "mouth/mouth-lowerlip-height": -0.15,
    "mouth/mouth-trans:down|up": -0.08,
    "ears/*-ear-scale-vert": 0.12,
    "ears/*-ear-lobe": 0.25,
    "nose/nose-point:down|up": -0.25,
    "nose/nose-volume": 0.15,
    "nose/nose-scale-horiz": 0.15,
    "eyes/*-eye-height2": -0.45,
    "neck/neck-double": 0.2,
}
STEADY_SWELLS: tuple[Swell, ...] = (
    ((43, -88, -8), (13, 15, 22), 2.0, -2.0),  # jowl
    ((31, -46, 17), (9, 13, 14), 1.7, -1.2),  # the pad beside the nose
    ((33, -15, 12), (12, 4.5, 12), 0.9, 0.0),  # eye bag
    ((27, -22, 14), (13, 4, 12), -0.8, 0.0),  # tear trough
    ((41, 10, 9), (11, 5, 12), 0.8, -1.3),  # the hood of the upper lid
)
# More of it from 40 on, growing with the square of the years.
LATE_TARGETS = {
    "mouth/mouth-angles:down|up": -0.1,
    "eyes/*-eye-height2": -0.1,
    "eyes/*-eye-bag": 0.4,
    "eyes/*-eye-eyefold:down|up": -0.25,
    "eyes/*-eye-corner1:down|up": -0.15,
    "ears/*-ear-lobe": 0.15,
    "cheek/*-cheek-trans:down|up": -0.3,
}
LATE_SWELLS: tuple[Swell, ...] = (
    ((42, -92, -6), (11, 13, 20), 2.0, -2.6),  # jowl
    ((25, -96, 14), (7, 11, 14), -1.6, 0.6),  # the notch before it
    ((35, -60, 12), (7, 13, 14), 1.2, -0.8),  # the pad beside the mouth
    ((54, -50, -12), (14, 14, 18), -2.2, 0.0),  # the hollow under the cheekbone
    ((64, 22, -24), (16, 16, 17), -3.0, 0.0),  # temple
    ((33, -16, 12), (12, 4.5, 12), 0.9, -0.4),  # eye bag
    ((36, -25, 11), (14, 4.5, 12), -1.0, 0.0),  # the groove under it
    ((20, 10, 14), (8, 4, 10), -0.9, 0.0),  # the hollow of the orbit
    ((0, -118, -22), (13, 20, 24), 2.5, -0.5),  # wattle
)
GENDERED_TARGETS = {
    "ears/*-ear-scale": 0.15,
    "nose/nose-volume": 0.25,
    "nose/nose-scale-horiz": 0.15,
    "mouth/mouth-upperlip-volume": -0.15,
    "eyebrows/eyebrows-trans:down|up": -0.25,
    "eyebrows/eyebrows-trans:backward|forward": 0.2,
    "cheek/*-cheek-inner": -0.3,
    "chin/chin-width": 0.3,
    "chin/chin-bones": 0.3,
}
MAKEHUMAN_AGEING = 0.5
"""The share of MakeHuman's change from 25 to 90 years that the steady term takes."""
NORMAL_BLUR_RINGS = 4
DELICATE_RINGS = 3
SWELL_STIFFNESS = 0.05


def swells(prior: Prior, table: tuple[Swell, ...]) -> Float[np.ndarray, "V 3"]:
    reference = prior.template.vertices * MM_PER_METRE
    folded = np.c_[abs(reference[:, 0]), reference[:, 1:]]
    outwards = prior.softened(prior.surface.normals, NORMAL_BLUR_RINGS)
    offsets = np.zeros_like(prior.mean)
    for centre, radii, out, up in table:
        reach = np.exp(-(((folded - centre) / radii) ** 2).sum(1) / 2)
        offsets += reach[:, None] * (out * outwards + [0, up, 0]) / MM_PER_METRE
    delicate = prior.softened(1 - prior.matchable, DELICATE_RINGS)
    return np.asarray(
        prior.smoothed(offsets[None] * smoothstep(0.3, 0, delicate)[:, None], prior.exposed, SWELL_STIFFNESS)[0]
    )


def genders(prior: Prior, head: Hm08Head) -> Float[np.ndarray, "2 V 3"]:
    """A woman's offset and a man's."""
    tables = ((FEMALE_TARGETS, FEMALE_SWELLS), (MALE_TARGETS, MALE_SWELLS))
    return np.array([blend_targets(head, targets) + swells(prior, table) for targets, table in tables])


def necks(head: Hm08Head) -> Float[np.ndarray, "2 V 3"]:
    return np.array([blend_targets(head, {"neck/measure-neck-circ": girth}) for girth in NECK_GIRTHS])


def ageing(prior: Prior, head: Hm08Head) -> Float[np.ndarray, "3 V 3"]:
    """The steady and the late direction, and how a man's ageing differs from a woman's."""
    steady = MAKEHUMAN_AGEING * (head.head(old=1) - head.head()) + blend_targets(head, STEADY_TARGETS)
    late = blend_targets(head, LATE_TARGETS)
    gendered = blend_targets(head, GENDERED_TARGETS)
    return np.array([steady + swells(prior, STEADY_SWELLS), late + swells(prior, LATE_SWELLS), gendered])


def builds(head: Hm08Head) -> Float[np.ndarray, "B V 3"]:
    return np.array([_linear(head, targets) for targets in BUILD_TARGETS])


def _linear(head: Hm08Head, targets: dict[str, float]) -> Float[np.ndarray, "V 3"]:
    """Targets whose two ends differ, as one direction."""
    return np.asarray(
        (blend_targets(head, targets) - blend_targets(head, {name: -share for name, share in targets.items()})) / 2
    )


def expressions(head: Hm08Head) -> Float[np.ndarray, "E V 3"]:
    return np.array([_linear(head, {name: 1}) for name in EXPRESSION_TARGETS])
