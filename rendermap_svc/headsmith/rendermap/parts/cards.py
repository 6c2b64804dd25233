"""The textures of brow and lash cards: tapered hairs, as exact coverage."""

import numpy as np
from jaxtyping import Float, UInt8

from headsmith.core.part_layout import CARD_ROWS, CardAtlas
from headsmith.core.streams import stream
from headsmith.core.surface import smoothstep
from headsmith.rendermap.parts.fields import Field, encode_levels

SHAPE = (64, 1024)


def card_coverage(atlas: CardAtlas) -> UInt8[np.ndarray, "rows columns"]:
    """Each card's first hair runs its whole length; the others are shorter, and lean toward or away from it."""
    rng = stream(0, "cards")
    rows, columns = SHAPE
    root, tip = CARD_ROWS
    along = (((np.arange(rows) + 0.5) / rows - root) / (tip - root))[:, None]
    clear = np.ones(SHAPE)
    for count in atlas.hairs:
        for left, right in columns * atlas.columns(count, np.arange(atlas.variants)):
            thickness = (right - left) / atlas.width(count)
            window = np.arange(int(left), min(int(right) + 1, columns))
            places = (rng.permutation(count) + 0.5 + rng.uniform(-0.2, 0.2, count) * (count > 1)) / count
            for index, place in enumerate(places):
                start, end = (rng.uniform(0, 0.06), rng.uniform(0.66, 0.97)) if index else (0.0, 1.0)
                drift = np.clip(place + rng.uniform(-0.9, 0.9) / count, 0.15, 0.85) - place
                share = (along - start) / (end - start)
                middle = left + (right - left) * (place + drift * (count > 1) * np.clip(share, 0, 1) ** 2)
                clear[:, window] *= 1 - _hair(window + 0.5 - middle, share, thickness)
    return encode_levels(1 - clear)


def _hair(aside: Field, share: Float[np.ndarray, "rows 1"], thickness: float) -> Field:
    """The share of each texel that a hair covers, from the distance to its middle in texels."""
    half = 0.5 * thickness * np.sqrt(np.clip(1 - share**2, 0, 1)) * (1 - 0.35 * share)
    cover = np.clip(np.minimum(aside + 0.5, half) - np.maximum(aside - 0.5, -half), 0, 1)
    return np.asarray(cover * smoothstep(-0.01, 0.06, share))


def color_cards(
    atlas: CardAtlas, coverage: UInt8[np.ndarray, "rows columns"], colors: UInt8[np.ndarray, "variants 3"]
) -> UInt8[np.ndarray, "rows columns 4"]:
    """Colour fills each card, under clear texels too, so that no mip takes on a fringe."""
    variants = np.arange(atlas.variants)
    rights = np.concatenate([atlas.columns(count, variants)[:, 1] for count in atlas.hairs])
    card = np.searchsorted(rights, (np.arange(SHAPE[1]) + 0.5) / SHAPE[1])
    return np.dstack([np.broadcast_to(colors[card % atlas.variants], (*SHAPE, 3)), coverage])
