"""Brow cards: a sample of the brow's hairs, raised off the skin and lit with its normals."""

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Float, Int

from headsmith.core.brow_growth import FlatHairs
from headsmith.core.brow_hairs import BrowChart
from headsmith.core.part_layout import BROW_CARDS
from headsmith.core.surface import unit
from headsmith.geometry.parts.cards import card_layout
from headsmith.geometry.parts.piece import MM, Piece, moving_shapes
from headsmith.geometry.rigged_skin import RiggedSkin

# For each LOD: the most cards on one brow, the hairs on a card, and the share of the brow's hairs that get one.
CARDS = ((420, 1, 0.8), (170, 2, 0.36))
SEGMENTS = 2
CLEARANCE_MM = 0.14
# How high the root, the middle and the tip stand, as shares of the hair's lift.
RISE = np.array([0.0, 0.75, 1.0])
# The skin's normal is measured across this cross about each card's middle.
PROBES_MM = 2.0 * np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])


class BrowBed:
    """The skin of one LOD under the brows, as a linear function of the template's vertices."""

    def __init__(
        self, reference: Float[np.ndarray, "V 3"], surface: sparse.csr_array, triangles: Int[np.ndarray, "T 3"]
    ) -> None:
        raster = BrowChart(surface @ reference, triangles).raster
        nodes = raster.matrix @ surface[: raster.vertex_count]
        self.vertices = np.unique(nodes.indices)
        self.nodes = nodes[:, self.vertices].astype(np.float32)


def brow(bed: BrowBed, hairs: FlatHairs, skin: RiggedSkin, side: int, lod: int) -> Piece:
    most, card_hairs, share = CARDS[lod]
    count = min(most, round(share * len(hairs.points) / 2))
    chosen = np.s_[side : 2 * count : 2]
    spines = hairs.points[chosen, :: (hairs.points.shape[1] - 1) // SEGMENTS]
    right = np.gradient(spines, axis=1)[..., ::-1] * (1, -1)
    half_widths = hairs.widths_mm[chosen] * BROW_CARDS.width(card_hairs) / 2
    right *= half_widths[:, None, None] / np.hypot(*right.T).T[..., None]
    corners = np.stack([spines - right, spines + right], 2).reshape(count, -1, 2)

    places = np.concatenate([corners, spines[:, 1:2] + PROBES_MM], 1)
    binding = BrowChart.between_nodes(places) @ bed.nodes
    used = np.flatnonzero(np.bincount(binding.indices))
    binding, vertices = binding[:, used], bed.vertices[used]
    offsets = skin.shape_offsets[:, vertices]
    shapes = moving_shapes(offsets)
    poses = np.r_[[skin.vertices[vertices]], skin.vertices[vertices] + offsets[shapes]]
    found = binding @ poses.transpose(1, 0, 2).reshape(len(vertices), -1)
    found = found.reshape(*places.shape[:2], len(poses), 3).transpose(2, 0, 1, 3)
    on_skin, probes = np.split(found, [corners.shape[1]], 2)
    east, west, north, south = np.moveaxis(probes, 2, 0)

    normals = np.broadcast_to(unit(np.cross(east - west, north - south))[:, :, None], on_skin.shape)
    heights = (MM * (CLEARANCE_MM + hairs.lifts_mm[chosen, None] * RISE.repeat(2))).astype(np.float32)
    uvs, polygons = card_layout(BROW_CARDS, card_hairs, hairs.shades[chosen], SEGMENTS)
    weights = (binding @ skin.weights[vertices]).reshape(*places.shape[:2], -1)[:, : corners.shape[1]]
    return Piece(
        shapes=shapes,
        positions=(on_skin + normals * heights[..., None]).reshape(len(poses), -1, 3),
        normals=normals.reshape(len(poses), -1, 3),
        uvs=uvs.reshape(-1, 2),
        polygons=polygons,
        weights=np.maximum(weights.reshape(-1, weights.shape[-1]), 0),
    )
