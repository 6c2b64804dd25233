"""Hair cards: narrow strips whose texture holds one or a few hairs."""

import numpy as np
from jaxtyping import Float, Int

from headsmith.core.part_layout import CARD_ROWS, CardAtlas
from headsmith.geometry.parts.piece import quad_grid


def card_layout(
    atlas: CardAtlas, hairs: int, variants: Int[np.ndarray, " H"], segments: int
) -> tuple[Float[np.ndarray, "H segments+1 2 2"], Int[np.ndarray, "Q 4"]]:
    """The UVs and the quads of cards whose vertices are pairs, left then right, from the root to the tip."""
    u, v = atlas.columns(hairs, variants)[:, None], np.linspace(*CARD_ROWS, segments + 1)[:, None]
    uvs = np.stack(np.broadcast_arrays(u, v), -1)
    return uvs, quad_grid(np.arange(uvs.size // 2).reshape(uvs.shape[:3]))
