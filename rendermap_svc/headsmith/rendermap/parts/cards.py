"""The textures of brow and lash cards: tapered hairs, as exact coverage."""

import numpy as np
from jaxtyping import Float, UInt8

from headsmith.core.part_layout import CARD_ROWS, CardAtlas
from headsmith.core.streams import stream
from headsmith.core.surface import smoothstep
from headsmith.rendermap.parts.fields import encode_levels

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
            starts, ends = rng.uniform(0, 0.06, count), rng.uniform(0.66, 0.97, count)
            starts[0], ends[0] = 0, 1
            drifts = np.clip(places + rng.uniform(-0.9, 0.9, count) / count, 0.15, 0.85) - places
            shares = (along - starts) / (ends - starts)
            middles = left + (right - left) * (places + drifts * (count > 1) * np.clip(shares, 0, 1) ** 2)
            hairs = _hairs(window + 0.5 - middles.T[..., None], shares.T[..., None], thickness)
            clear[:, window] *= np.prod(1 - hairs, axis=0)
    return encode_levels(1 - clear)


def _hairs(
    aside: Float[np.ndarray, "hairs rows columns"], share: Float[np.ndarray, "hairs rows 1"], thickness: float
) -> Float[np.ndarray, "hairs rows columns"]:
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
