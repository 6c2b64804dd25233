"""The expressions and cameras that training draws from."""

import numpy as np
from jaxtyping import Float32

from headsmith.geometry.shape_names import ARKIT_NAMES, stem
from headsmith.portrait.camera import Camera

MOST_SHAPES = 4
RESTING_ODDS = 0.25
BOTH_SIDES_ODDS = 0.75
SHAPE_ODDS = {"jawOpen": 6.0, "mouthSmile": 6.0, "eyeBlink": 3.0, "browInnerUp": 2.0, "browDown": 2.0, "tongueOut": 0.3}
"""Against 1 for each of the others."""
YAW_RADIANS, PITCH_RADIANS = 0.42, 0.14
"""Standard deviations."""
MOST_YAW_RADIANS = 1.1
DISTANCES_METRES = (0.6, 2.0)

_STEMS = np.array([stem(name) for name in ARKIT_NAMES])
_KINDS = list(dict.fromkeys(_STEMS.tolist()))
_ODDS = np.array([SHAPE_ODDS.get(kind, 1.0) for kind in _KINDS])


def draw_expression(random: np.random.Generator, resting_odds: float = RESTING_ODDS) -> Float32[np.ndarray, " E"]:
    """A few shapes, each with a weight under 1. That is the training range."""
    expression = np.zeros(len(ARKIT_NAMES), np.float32)
    count = 0 if random.random() < resting_odds else random.integers(1, MOST_SHAPES + 1)
    for kind in random.choice(_KINDS, count, replace=False, p=_ODDS / _ODDS.sum()):
        sides = np.flatnonzero(kind == _STEMS)
        # Left and right of the jaw and of the mouth are opposites, and the eyes never both look in.
        together = random.random() < BOTH_SIDES_ODDS and kind not in ("jaw", "mouth", "eyeLookIn", "eyeLookOut")
        expression[sides if together else random.choice(sides)] = random.random()
    jaw, close = ARKIT_NAMES.index("jawOpen"), ARKIT_NAMES.index("mouthClose")
    expression[close] *= expression[jaw]
    return expression


def draw_camera(random: np.random.Generator) -> Camera:
    yaw = float(np.clip(random.normal(0, YAW_RADIANS), -MOST_YAW_RADIANS, MOST_YAW_RADIANS))
    return Camera(yaw, random.normal(0, PITCH_RADIANS))


def draw_distance(random: np.random.Generator) -> float:
    return float(np.exp(random.uniform(*np.log(DISTANCES_METRES))))
