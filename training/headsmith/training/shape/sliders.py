"""The named feature sliders, each a blend of MakeHuman's targets."""

from collections.abc import Mapping

import numpy as np
from jaxtyping import Float

from headsmith.training.template.hm08 import Hm08Head

# `folder/stem:low|high` names the targets at -1 and +1; with no ends given they are `decr` and `incr`. A `*` stands
# for both sides. Strengths keep each end a face that could be met in the street.
SLIDERS: dict[str, dict[str, float]] = {
    "weight": {
        "head/head-fat": 0.8,
        "neck/neck-double": 0.6,
        "neck/measure-neck-circ": 0.35,
        "cheek/*-cheek-volume": 0.25,
    },
    "face_width": {"head/head-scale-horiz": 0.35},
    "face_length": {"head/head-scale-vert": 0.35},
    "forehead_height": {"forehead/forehead-scale-vert": 0.5},
    "forehead_slope": {"forehead/forehead-trans:forward|backward": 0.5},
    "temple_width": {"forehead/forehead-temple": 0.7},
    "brow_ridge": {"eyebrows/eyebrows-trans:backward|forward": 0.6},
    "brow_level": {"eyebrows/eyebrows-trans:down|up": 0.5},
    "eye_size": {"eyes/*-eye-scale": 0.55},
    "eye_spacing": {"eyes/*-eye-trans:in|out": 0.5},
    "eye_opening": {"eyes/*-eye-height2": 0.7},
    "eye_tilt": {"eyes/*-eye-corner1:down|up": 0.6},
    "eye_bags": {"eyes/*-eye-bag": 0.7},
    "eyelid_fold": {"eyes/*-eye-eyefold:down|up": 0.6},
    "nose_width": {"nose/nose-scale-horiz": 0.6},
    "nose_length": {"nose/nose-scale-vert": 0.5},
    "nose_projection": {"nose/nose-scale-depth": 0.6},
    "nose_bridge": {"nose/nose-greek": 0.7},
    "nose_hump": {"nose/nose-hump": 0.7},
    "nose_tip_height": {"nose/nose-point:down|up": 0.6},
    "nose_tip_width": {"nose/nose-point-width": 0.7},
    "nostril_flare": {"nose/nose-flaring": 0.7},
    "cheekbones": {"cheek/*-cheek-bones": 0.7},
    "cheek_fullness": {"cheek/*-cheek-volume": 0.7},
    "mouth_width": {"mouth/mouth-scale-horiz": 0.5},
    "mouth_projection": {"mouth/mouth-trans:backward|forward": 0.4},
    "mouth_corners": {"mouth/mouth-angles:down|up": 0.5},
    "upper_lip": {"mouth/mouth-upperlip-volume": 0.6, "mouth/mouth-upperlip-height": 0.3},
    "lower_lip": {"mouth/mouth-lowerlip-volume": 0.6, "mouth/mouth-lowerlip-height": 0.3},
    "cupids_bow": {"mouth/mouth-cupidsbow": 0.7},
    "jaw_width": {"chin/chin-bones": 0.7},
    "jaw_projection": {"chin/chin-prognathism": 0.45},
    "chin_width": {"chin/chin-width": 0.7},
    "chin_length": {"chin/chin-height": 0.5},
    "chin_projection": {"chin/chin-prominent": 0.6},
    "chin_cleft": {"chin/chin-cleft": 0.6},
    "ear_size": {"ears/*-ear-scale": 0.6},
    "ear_protrusion": {"ears/*-ear-wing": 0.7},
    "ear_lobes": {"ears/*-ear-lobe": 0.7},
    "neck_thickness": {"neck/measure-neck-circ": 0.6},
}


def blend_targets(head: Hm08Head, strengths: Mapping[str, float]) -> Float[np.ndarray, "V 3"]:
    """The sum of targets named as in `SLIDERS`. A negative strength takes a target's low end."""
    offsets = np.zeros((len(head.indices), 3))
    for name, strength in strengths.items():
        stem, _, ends = name.partition(":")
        target = f"{stem}-{(ends or 'decr|incr').split('|')[strength > 0]}"
        for sided in sorted({target.replace("*", side) for side in "lr"}):
            offsets += abs(strength) * head.target(sided)
    return offsets


def slider_offsets(head: Hm08Head) -> Float[np.ndarray, "F 2 V 3"]:
    return np.array(
        [
            [blend_targets(head, {name: end * strength for name, strength in targets.items()}) for end in (-1, 1)]
            for targets in SLIDERS.values()
        ]
    )
