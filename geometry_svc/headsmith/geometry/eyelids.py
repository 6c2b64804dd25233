"""Fitting an eyeball behind a pair of lids, seating the lids on it, and sliding them over it."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Bool, Float, Int

from headsmith.core.surface import unit
from headsmith.geometry.lips import across
from headsmith.geometry.stored import Stored

OPENING_RANGE_M = (0.0066, 0.0098)
"""Between the lids, over the pupil. The iris is about 12 mm across, so a wider eye would stare."""
LEAST_OPENING_SLOPE = 0.2
"""The lids part by at least this much for each unit of distance from the nearer corner."""
UPPER_LID_SHARE = 0.7
"""Of a change to the opening."""
PUPIL_HEIGHT = 0.605
"""From the lower lid to the upper, which so covers the top of the iris."""
PUPIL_PLACE = (0.45, 0.5)
"""From the inner corner to the outer."""
RADIUS_EXPONENT = 0.7
"""Eyeballs vary less than the width of the opening does."""
RADIUS_RANGE_M = (0.011, 0.016)
MARGIN_LIFT_M = 0.0001
LID_THICKNESS_M = 0.0019
SKIN_FOLLOWS = 0.6
"""How much of a margin's way to the eyeball the outside of its lid goes too."""
FIT_ROUNDS = 3
LEAST_OPENING_M = 1e-4


def _lengths(vectors: Float[np.ndarray, "*shape 3"]) -> Float[np.ndarray, "*shape"]:
    return np.asarray(np.sqrt(np.einsum("...i,...i", vectors, vectors)))


def fit_eyeball(
    upper: Float[np.ndarray, "upper 3"], lower: Float[np.ndarray, "lower 3"], radius: float
) -> Float[np.ndarray, " 3"]:
    """The centre of a sphere that touches the lids' margins, and that looks out from between them."""
    margin = np.r_[upper, lower]
    inner, width = upper[0, 0], upper[-1, 0] - upper[0, 0]
    centre = margin.mean(0) - (0, 0, radius)
    for _ in range(FIT_ROUNDS):
        centre[0] = inner + width * np.clip((centre[0] - inner) / width, *PUPIL_PLACE)
        top, bottom = (across(centre[:1] * width, lid[:, 0] * width, lid[:, 1])[0] for lid in (upper, lower))
        centre[1] = bottom + PUPIL_HEIGHT * (top - bottom)
        outward, misses = unit(margin - centre), _lengths(margin - centre) - radius
        centre[::2] += np.linalg.lstsq(outward[:, ::2], misses)[0]
    centre[0] = inner + width * np.clip((centre[0] - inner) / width, *PUPIL_PLACE)
    centre[2] = _depth(margin, centre, radius)
    return np.asarray(centre)


def _depth(line: Float[np.ndarray, "count 3"], centre: Float[np.ndarray, " 3"], radius: float) -> float:
    """The depth of the sphere, straight ahead of or behind `centre`, that a line fits best where it faces forward."""
    centre = centre.copy()
    for _ in range(FIT_ROUNDS):
        forward = unit(line - centre)[:, 2].clip(0.01)
        centre[2] += (forward**5 * (_lengths(line - centre) - radius)).sum() / (forward**6).sum()
    return float(centre[2])


@dataclass(frozen=True, eq=False)
class Eyelids(Stored):
    """The skin around one eye. Every other index and row is into `zone`; lines run from the inner corner."""

    zone: Int[np.ndarray, " Z"]
    upper: Int[np.ndarray, " upper"]
    lower: Int[np.ndarray, " lower"]
    """The margins that touch the eyeball."""
    upper_lashes: Int[np.ndarray, " upper_lashes"]
    lower_lashes: Int[np.ndarray, " lower_lashes"]
    seat_spread: sparse.csr_array
    """How the zone follows the two margins."""
    slide_spread: sparse.csr_array
    """How the zone follows the margins and the lash lines around the eyeball."""
    hug: Float[np.ndarray, " Z"]
    """1 where skin keeps its distance from the eyeball in every expression."""
    socket: Bool[np.ndarray, " Z"]
    clearance: Float[np.ndarray, " Z"]
    """Skin stays this far above the eyeball, and the socket this far within it."""
    socket_spread: sparse.csr_array
    """The socket is a funnel from the margins towards the centre, which the eyeball hides."""
    mean_radius: float
    mean_width: float

    def eyeball(self, vertices: Float[np.ndarray, "V 3"]) -> tuple[Float[np.ndarray, " 3"], float]:
        """The centre and radius of the eyeball that suits a head's lids."""
        points = vertices[self.zone]
        upper, lower = self._opened(points[self.upper], points[self.lower])
        width = abs(upper[-1, 0] - upper[0, 0])
        radius = float(np.clip(self.mean_radius * (width / self.mean_width) ** RADIUS_EXPONENT, *RADIUS_RANGE_M))
        centre = fit_eyeball(upper, lower, radius)
        # The margins are hidden and scans place them poorly, so the lash lines have the last word on depth.
        lashes = points[np.r_[self.upper_lashes, self.lower_lashes]]
        centre[2] = min(centre[2], _depth(lashes, centre, radius + LID_THICKNESS_M))
        return centre, radius

    def seat(
        self, vertices: Float[np.ndarray, "V 3"], centre: Float[np.ndarray, " 3"], radius: float
    ) -> Float[np.ndarray, "Z 3"]:
        """The zone, with the lids resting on an eyeball."""
        points, margin = vertices[self.zone] - centre, np.r_[self.upper, self.lower]
        opened = np.concatenate(self._opened(points[self.upper], points[self.lower]))
        level = np.sqrt(np.maximum((radius + MARGIN_LIFT_M) ** 2 - opened[:, 1:2] ** 2, 0))
        seated = unit(opened * (1, 0, 1)) * level + opened * (0, 1, 0)
        skin = points + self.seat_spread @ (opened + SKIN_FOLLOWS * (seated - opened) - points[margin])
        skin[margin] = seated
        points = np.where(self.socket[:, None], self.socket_spread @ seated, skin)
        return np.asarray(centre + unit(points) * self._cleared(_lengths(points), radius)[:, None])

    def pose(
        self,
        rest: Float[np.ndarray, "Z 3"],
        offsets: Float[np.ndarray, "S Z 3"],
        closings: Float[np.ndarray, "S 2"],
        radius: float,
    ) -> Float[np.ndarray, "S Z 3"]:
        """The offsets of shapes, made to slide over the eyeball. `rest` is measured from its centre.

        In each shape, the upper and the lower lid also cross the shares `closings` of the opening.
        """
        outward = np.sign(rest[self.upper[-1], 0] - rest[self.upper[0], 0])
        x, angle = rest[:, 0] * outward, np.arctan2(rest[:, 1], rest[:, 2])
        pairs = ((self.upper, self.lower), (self.upper_lashes, self.lower_lashes))
        turns = []
        for upper, lower in pairs:
            for lid, (own, other) in enumerate(((upper, lower), (lower, upper))):
                gap = across(x[own], x[other], angle[other]) - angle[own]
                gap[[0, -1]] = 0
                turns.append(gap[:, None] * closings[:, lid])
        turn = (self.slide_spread @ np.concatenate(turns, dtype=np.float32)).T
        x, y, z = np.moveaxis(rest + offsets, -1, 0)
        posed = np.stack([x, y * np.cos(turn) + z * np.sin(turn), z * np.cos(turn) - y * np.sin(turn)], -1)
        lengths = _lengths(posed)
        lengths = self._cleared(lengths + self.hug * (_lengths(rest) - lengths), radius)
        return np.asarray(unit(posed) * lengths[..., None] - rest)

    def _cleared(self, lengths: Float[np.ndarray, "*S Z"], radius: float) -> Float[np.ndarray, "*S Z"]:
        inside, outside = np.minimum(lengths, radius - self.clearance), np.maximum(lengths, radius + self.clearance)
        return np.asarray(np.where(self.socket, inside, outside))

    @staticmethod
    def _opened(
        upper: Float[np.ndarray, "upper 3"], lower: Float[np.ndarray, "lower 3"]
    ) -> tuple[Float[np.ndarray, "upper 3"], Float[np.ndarray, "lower 3"]]:
        """The margins of an eye that neither stares nor is shut."""
        width = upper[-1, 0] - upper[0, 0]
        upper_x, lower_x = ((lid[:, 0] - upper[0, 0]) / width for lid in (upper, lower))
        upper_gaps = upper[:, 1] - across(upper_x, lower_x, lower[:, 1])
        lower_gaps = across(lower_x, upper_x, upper[:, 1]) - lower[:, 1]
        opening = max(across(np.array([0.5]), upper_x, upper_gaps)[0], LEAST_OPENING_M)
        scale = np.clip(opening, *OPENING_RANGE_M) / opening
        moved = []
        for lid, x, gaps, share in (
            (upper.copy(), upper_x, upper_gaps, UPPER_LID_SHARE),
            (lower.copy(), lower_x, lower_gaps, UPPER_LID_SHARE - 1),
        ):
            least = LEAST_OPENING_SLOPE * abs(width) * np.minimum(x, 1 - x).clip(0)
            lid[1:-1, 1] += share * (np.maximum(gaps * scale, least) - gaps)[1:-1]
            moved.append(lid)
        return moved[0], moved[1]
