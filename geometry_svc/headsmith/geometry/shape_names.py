"""The blendshapes by name: Apple's 52 for face capture, and Meta's 15 visemes as mixes of them."""

import numpy as np
from jaxtyping import Float32

SIDES = ("Left", "Right")


def _pairs(*stems: str) -> tuple[str, ...]:
    return tuple(stem + side for stem in stems for side in SIDES)


EYE_STEMS = ("eyeBlink", "eyeLookDown", "eyeLookIn", "eyeLookOut", "eyeLookUp", "eyeSquint", "eyeWide")
ARKIT_NAMES = (
    *(stem + side for side in SIDES for stem in EYE_STEMS),
    *("jawForward", "jawLeft", "jawRight", "jawOpen"),
    *("mouthClose", "mouthFunnel", "mouthPucker", "mouthLeft", "mouthRight"),
    *_pairs("mouthSmile", "mouthFrown", "mouthDimple", "mouthStretch"),
    *("mouthRollLower", "mouthRollUpper", "mouthShrugLower", "mouthShrugUpper"),
    *_pairs("mouthPress", "mouthLowerDown", "mouthUpperUp", "browDown"),
    "browInnerUp",
    *_pairs("browOuterUp"),
    "cheekPuff",
    *_pairs("cheekSquint", "noseSneer"),
    "tongueOut",
)

# A name without its side stands for both sides.
VISEME_MIXES: dict[str, dict[str, float]] = {
    "sil": {},
    "PP": {"jawOpen": 0.08, "mouthClose": 0.08, "mouthRollLower": 0.3, "mouthRollUpper": 0.25, "mouthPress": 0.3},
    "FF": {"jawOpen": 0.06, "mouthRollLower": 0.6, "mouthUpperUp": 0.35, "mouthDimple": 0.15},
    "TH": {"jawOpen": 0.06, "tongueOut": 0.4, "mouthUpperUp": 0.2, "mouthLowerDown": 0.15},
    "DD": {"jawOpen": 0.16, "mouthUpperUp": 0.2, "mouthLowerDown": 0.3, "mouthStretch": 0.15},
    "kk": {"jawOpen": 0.22, "mouthUpperUp": 0.15, "mouthLowerDown": 0.25, "mouthStretch": 0.3},
    "CH": {"jawOpen": 0.06, "mouthFunnel": 0.55, "mouthUpperUp": 0.3, "mouthLowerDown": 0.3},
    "SS": {"jawOpen": 0.03, "mouthUpperUp": 0.25, "mouthLowerDown": 0.5, "mouthSmile": 0.15, "mouthStretch": 0.25},
    "nn": {"jawOpen": 0.08, "tongueOut": 0.1, "mouthUpperUp": 0.1, "mouthLowerDown": 0.15},
    "RR": {"jawOpen": 0.1, "mouthFunnel": 0.35, "mouthPucker": 0.3, "mouthUpperUp": 0.15},
    "aa": {"jawOpen": 0.55, "mouthUpperUp": 0.15, "mouthLowerDown": 0.2},
    "E": {"jawOpen": 0.28, "mouthUpperUp": 0.2, "mouthLowerDown": 0.3, "mouthSmile": 0.15, "mouthStretch": 0.3},
    "ih": {"jawOpen": 0.14, "mouthUpperUp": 0.2, "mouthLowerDown": 0.35, "mouthSmile": 0.28, "mouthStretch": 0.2},
    "oh": {"jawOpen": 0.38, "mouthFunnel": 0.45, "mouthPucker": 0.35},
    "ou": {"jawOpen": 0.1, "mouthFunnel": 0.45, "mouthPucker": 0.7},
}
VISEME_NAMES = tuple(f"viseme_{name}" for name in VISEME_MIXES)


def stem(name: str) -> str:
    """`eyeBlink` for `eyeBlinkLeft`."""
    return name.removesuffix("Left").removesuffix("Right")


def arkit_shares(names: tuple[str, ...]) -> Float32[np.ndarray, "S 52"]:
    """How much of each ARKit shape is in each of the named shapes or visemes."""
    mixes = [VISEME_MIXES.get(name.removeprefix("viseme_"), {name: 1.0}) for name in names]
    shares = [[mix.get(shape, mix.get(stem(shape), 0.0)) for shape in ARKIT_NAMES] for mix in mixes]
    return np.array(shares, np.float32).reshape(len(names), len(ARKIT_NAMES))
