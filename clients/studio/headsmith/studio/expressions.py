"""Expressions to try a face with, as weights of ARKit shapes."""


def _both(**weights: float) -> dict[str, float]:
    return {name + side: weight for name, weight in weights.items() for side in ("Left", "Right")}


EXPRESSIONS: dict[str, dict[str, float]] = {
    "Neutral": {},
    "Smile": _both(mouthSmile=0.7, cheekSquint=0.35, eyeSquint=0.25),
    "Laugh": _both(mouthSmile=0.9, cheekSquint=0.5, eyeSquint=0.5, mouthUpperUp=0.25) | {"jawOpen": 0.25},
    "Surprise": _both(eyeWide=0.8, browOuterUp=0.8) | {"browInnerUp": 0.8, "jawOpen": 0.35},
    "Anger": _both(browDown=1, noseSneer=0.5, eyeSquint=0.4, mouthPress=0.5, mouthFrown=0.3),
    "Sorrow": _both(mouthFrown=0.8, eyeLookDown=0.25) | {"browInnerUp": 1, "mouthShrugLower": 0.4},
    "Kiss": {"mouthPucker": 0.9},
    "Blink": _both(eyeBlink=1),
    "Glance": {"eyeLookOutLeft": 0.8, "eyeLookInRight": 0.8},
    "Tongue": {"jawOpen": 0.4, "tongueOut": 1},
}
