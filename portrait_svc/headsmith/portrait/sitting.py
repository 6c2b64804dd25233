"""What is asked of the portrait stage. Nothing here needs torch, so a client of a server does without it."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Literal, Protocol, Self

import numpy as np
from jaxtyping import Float32, UInt8
from pydantic import BeforeValidator, Field, field_validator, model_validator

from headsmith.core import spelling
from headsmith.core.controls import Controls
from headsmith.core.document import Document, quote
from headsmith.core.recipe import Recipe
from headsmith.geometry.shape_names import ARKIT_NAMES, VISEME_NAMES, arkit_shares, stem

MAX_PICTURE_BYTES = 32 * 2**20
MAX_SHAPE_WEIGHT = 1.5
"""Training goes up to 1."""
MAX_PIXELS = 48 * 512**2
"""In all the frames of a turntable."""
SHAPES = (*ARKIT_NAMES, *VISEME_NAMES)
EXPRESSIONS: dict[str, dict[str, float]] = {
    "neutral": {},
    "smile": {"mouthSmile": 0.8, "cheekSquint": 0.4, "mouthUpperUp": 0.25, "jawOpen": 0.08},
    "frown": {"browDown": 0.9, "mouthFrown": 0.6, "noseSneer": 0.3},
    "sad": {"browInnerUp": 0.9, "mouthFrown": 0.8, "mouthShrugLower": 0.3},
    "surprise": {"jawOpen": 0.5, "browInnerUp": 0.8, "browOuterUp": 0.8, "eyeWide": 0.7},
}

Picture = UInt8[np.ndarray, "rows columns 3"]
_Weight = Annotated[float, BeforeValidator(lambda value: spelling.read_in_range(value, 0, MAX_SHAPE_WEIGHT))]


def _plain(name: str) -> str:
    return spelling.read_name(name).replace("_", "")


def _shares(name: str) -> Float32[np.ndarray, " E"]:
    """Of each ARKit shape, in a shape, a pair of them, a viseme or a whole expression."""
    if name in EXPRESSIONS:
        parts = [weight * _shares(_plain(part)) for part, weight in EXPRESSIONS[name].items()]
        return np.asarray(sum(parts, np.zeros(len(ARKIT_NAMES), np.float32)))
    named = [shape for shape in SHAPES if name == _plain(shape)]
    # The left and the right of the jaw, and of the mouth, cancel out.
    sides = [shape for shape in ARKIT_NAMES if name == _plain(stem(shape)) and name not in ("jaw", "mouth")]
    if not (named or sides):
        allowed = f"{', '.join(EXPRESSIONS)}, an ARKit shape such as jawOpen or eyeBlink, or a viseme such as viseme_aa"
        raise ValueError(f"unknown shape {quote(name)}: choose {allowed}")
    return np.asarray(arkit_shares(tuple(named or sides)).sum(0))


class Sitting(Document):
    """What is left out is a slightly turned face at rest or, for a given picture, as it is there."""

    expression: dict[str, _Weight] | None = Field(default=None, max_length=2 * len(SHAPES))
    yaw: float | None = Field(default=None, ge=-180, le=180)
    """Degrees that the camera goes round toward the character's left."""
    pitch: float | None = Field(default=None, ge=-30, le=30)
    """Degrees that it rises."""
    size: int = Field(default=256, ge=32, le=1024)
    kind: Literal["color", "normal"] = "color"
    frames: int = Field(default=1, ge=1, le=120)
    """More than one make a turntable, once round from `yaw`."""

    @field_validator("expression")
    @classmethod
    def _known_shapes(cls, expression: Mapping[str, float] | None) -> Mapping[str, float] | None:
        for name in expression or ():
            _shares(_plain(name))
        return expression

    @model_validator(mode="after")
    def _within_limit(self) -> Self:
        if self.frames * self.size**2 > MAX_PIXELS:
            raise ValueError(f"at size {self.size}, a turntable may have {MAX_PIXELS // self.size**2} frames at most")
        return self

    def shape_weights(self) -> Float32[np.ndarray, " E"]:
        parts = [weight * _shares(_plain(name)) for name, weight in (self.expression or {}).items()]
        return np.asarray(np.minimum(sum(parts, _shares("neutral")), MAX_SHAPE_WEIGHT), np.float32)


class PortraitStage(Protocol):
    """A picture is the bytes of a PNG, JPEG, WebP, TIFF or BMP file."""

    def portray(self, subject: Recipe | bytes, sitting: Sitting) -> Iterator[Picture]:
        """Each frame of a portrait of a recipe, or of the person in a picture."""

    def fit(self, picture: bytes, controls: Controls) -> Recipe:
        """The recipe nearest to the face in a picture. Whatever `controls` give is kept."""
