"""A render as it might come in a photograph: before clutter, with hair and shoulders, blurred and grainy."""

import cv2
import numpy as np
from jaxtyping import UInt8

from headsmith.core.streams import stream
from headsmith.portrait.reconstructor import CROP_PIXELS

SIDE = CROP_PIXELS
BACKDROPS = 600
PLAIN_ODDS, SHOULDER_ODDS, HAIR_ODDS, COVER_ODDS, BLUR_ODDS, GREY_ODDS = 0.45, 0.35, 0.18, 0.08, 0.2, 0.03

Picture = UInt8[np.ndarray, "side side 3"]


class Scenery:
    def __init__(self) -> None:
        random = stream(0, "scenery")
        self._backdrops = [_clutter(random) for _ in range(BACKDROPS)]
        self._grain = random.normal(0, 16, (2 * SIDE, 2 * SIDE, 3)).astype(np.int16)

    def backdrop(self, random: np.random.Generator) -> Picture:
        if random.random() < PLAIN_ODDS:
            corners = random.uniform(10, 245) + random.normal(0, 12, 3) + random.normal(0, 6, (2, 2, 1))
            return cv2.resize(corners.clip(0, 255).astype(np.uint8), (SIDE, SIDE))
        return self._patch(random)

    def dress(self, head: UInt8[np.ndarray, "side side 4"], random: np.random.Generator) -> Picture:
        picture, skin = self.backdrop(random), head[SIDE // 2, SIDE // 3, :3].astype(float)
        if random.random() < SHOULDER_ODDS:
            color = skin * random.uniform(0.7, 1.1) if random.random() < 0.6 else random.uniform(0, 255, 3)
            _oval(picture, random.normal([0.5, 1.25, 0.8, 0.3], 0.07), color)
        hair = self._hair(random) if random.random() < HAIR_ODDS else None
        if hair is not None:
            cv2.copyTo(hair, _oval(_blank(), random.normal([0.5, 0.3, 0.45, 0.5], [0.04, 0.1, 0.06, 0.15])), picture)
        behind = cv2.multiply(picture, cv2.cvtColor(~head[..., 3], cv2.COLOR_GRAY2RGB), scale=1 / 255)
        picture = cv2.add(behind, cv2.cvtColor(head, cv2.COLOR_RGBA2RGB))
        if hair is not None:
            face = _oval(_blank(), random.normal([0.5, 0.65, 0.36, 0.5], [0.04, 0.05, 0.04, 0.03]))
            cv2.copyTo(hair, _oval(_blank(), np.array([0.5, 0.2, 0.47, 0.5])) & ~face, picture)
        if random.random() < COVER_ODDS:
            cv2.copyTo(self._patch(random), _oval(_blank(), random.uniform(0.02, [1, 1, 0.25, 0.15])), picture)
        return self.photograph(picture, random)

    def photograph(self, picture: Picture, random: np.random.Generator) -> Picture:
        if random.random() < BLUR_ODDS:
            small = int(random.integers(SIDE // 3, SIDE * 3 // 4))
            picture = cv2.resize(cv2.resize(picture, (small, small), interpolation=cv2.INTER_AREA), (SIDE, SIDE))
        if random.random() < GREY_ODDS:
            picture = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        curve = 255 * np.exp(random.normal(0, 0.05)) * np.linspace(0, 1, 256) ** np.exp(random.normal(0, 0.08))
        picture = cv2.LUT(picture, curve.clip(0, 255).astype(np.uint8))
        row, column = random.integers(SIDE, size=2)
        grain = self._grain[row : row + SIDE, column : column + SIDE]
        return np.asarray(cv2.addWeighted(picture, 1, grain, 0.3 * random.random() ** 4, 0, dtype=cv2.CV_8U))

    def _patch(self, random: np.random.Generator) -> Picture:
        row, column = random.integers(SIDE // 2, size=2)
        return np.array(self._backdrops[random.integers(BACKDROPS)][row : row + SIDE, column : column + SIDE])

    def _hair(self, random: np.random.Generator) -> Picture:
        strands = cv2.resize(self._grain[: random.integers(3, 40), :60, 0].astype(np.float32), (SIDE, SIDE))
        color = 220 * random.uniform(0.25, 1) ** 2 * np.array([1, 0.8, 0.6]) ** random.uniform(0, 1.3)
        return np.asarray(cv2.convertScaleAbs((1 + strands[..., None] / 90) * color.astype(np.float32)))


def _blank() -> UInt8[np.ndarray, "side side"]:
    return np.zeros((SIDE, SIDE), np.uint8)


def _oval(picture: np.ndarray, box: np.ndarray, color: np.ndarray | None = None) -> np.ndarray:
    """`box` has the centre and the radii, as shares of the side."""
    x, y, width, height = (SIDE * abs(box)).astype(int).tolist()
    return cv2.ellipse(picture, (x, y), (width, height), 0, 0, 360, [255] if color is None else color.tolist(), -1)


def _clutter(random: np.random.Generator) -> UInt8[np.ndarray, "rows columns 3"]:
    """Dead leaves: overlapping shapes of every size, which have the statistics of photographs."""
    side = SIDE * 3 // 2
    tint = random.normal(0, 20, 3) + (random.random() < 0.3) * np.array([35, -5, -30])
    picture = np.full((side, side, 3), random.integers(256), np.uint8)
    for radius in np.sort(1.5 + side * random.random(random.integers(8, 150)) ** 7)[::-1] * 0.6:
        color = (random.uniform(10, 230) + tint + random.normal(0, 14, 3)).tolist()
        box = (random.uniform(0, side, 2).tolist(), (2 * radius * np.exp(random.normal(0, 0.7, 2))).tolist())
        turned = (*box, random.choice([0, random.uniform(0, 180)]))
        if random.random() < 0.5:
            cv2.ellipse(picture, turned, color, -1, cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(picture, cv2.boxPoints(turned).astype(np.int32), color, cv2.LINE_AA)
    shade = cv2.resize(random.normal(1, 0.15, (2 ** random.integers(2, 7),) * 2), (side, side))[..., None]
    return cv2.GaussianBlur(cv2.convertScaleAbs(picture * shade), (0, 0), 0.4 + 3 * random.random() ** 3)
