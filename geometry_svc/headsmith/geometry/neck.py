"""The neck ring: the same on every head of a pack, or fitted to the opening of a studio's body."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Float, Int

from headsmith.core.errors import InputError
from headsmith.core.surface import unit
from headsmith.geometry.stored import Stored

MAX_RING_SHIFT_M = 0.06
SAME_FRAME_M = 0.03
MAX_BODY_M = 100.0
LEAST_RING_POINTS = 6
LEAST_RING_EDGE_M = 1e-5


def middle(ring: Float[np.ndarray, "count 3"]) -> Float[np.ndarray, " 3"]:
    """The middle of a ring's bounds, which does not depend on how its points are spaced."""
    return np.asarray((ring.min(0) + ring.max(0)) / 2)


def _bearings(points: Float[np.ndarray, "count 3"]) -> Float[np.ndarray, " count"]:
    """The angle of each point of a ring around its middle, seen from above, from the front towards the left."""
    x, _, z = (points - middle(points)).T
    return np.asarray(np.arctan2(x, z))


def around(
    at: Float[np.ndarray, "A 3"], ring: Float[np.ndarray, "B 3"], values: Float[np.ndarray, "B channels"]
) -> Float[np.ndarray, "A channels"]:
    """Values given on one ring, read at the same bearings as the points of another."""
    return np.stack([np.interp(_bearings(at), _bearings(ring), value, period=2 * np.pi) for value in values.T], 1)


@dataclass(frozen=True, eq=False)
class Neck(Stored):
    ring: Int[np.ndarray, " ring"]
    """From the throat, to the left first."""
    spread: sparse.csr_array
    """How the neck follows its ring."""
    base: Float[np.ndarray, " V"]
    """1 at the ring and 0 a little above: how much of the mean head a vertex keeps, so that the slope agrees too."""
    mean: Float[np.ndarray, "V 3"]

    def pinned(
        self, vertices: Float[np.ndarray, "V 3"], opening: Float[np.ndarray, "count 3"] | None
    ) -> Float[np.ndarray, "V 3"]:
        """A head whose neck eases into the pack's ring, or into a body's opening."""
        ring = self.mean[self.ring]
        own = vertices - self.mean
        own = (own - self.spread @ own[self.ring]) * (1 - self.base[:, None])
        target = ring if opening is None else around(ring, opening, opening)
        vertices = self.mean + own + self.spread @ (target - ring)
        vertices[self.ring] = target
        return np.asarray(vertices)

    def opening(
        self, points: tuple[tuple[float, float, float], ...]
    ) -> tuple[Float[np.ndarray, "count 3"], Float[np.ndarray, " 3"]]:
        """`Options.neck_ring`, checked, in the head's frame and running the way ours does; and where the head goes.

        A ring that is already at the pack's own leaves the head where it is. Any other takes the head to the body.
        """
        opening = np.array(points, float)
        if not (abs(opening) < MAX_BODY_M).all():
            raise InputError(f"neck_ring must be in metres, and within {MAX_BODY_M:g} m of the origin")
        opening = opening[np.linalg.norm(opening - np.roll(opening, 1, 0), axis=1) > LEAST_RING_EDGE_M]
        if len(opening) < LEAST_RING_POINTS:
            raise InputError(f"neck_ring has {len(opening)} distinct points; it needs at least {LEAST_RING_POINTS}")
        bearings = _bearings(opening)
        steps = (np.roll(bearings, -1) - bearings + np.pi) % (2 * np.pi) - np.pi
        if not ((steps > 0).all() or (steps < 0).all()) or round(abs(steps.sum()) / (2 * np.pi)) != 1:
            raise InputError("neck_ring must go once around the neck, in order, without turning back; +Y is up")
        ring = self.mean[self.ring]
        origin = middle(opening) - middle(ring)
        origin *= np.linalg.norm(origin) > SAME_FRAME_M
        opening -= origin
        shift = np.linalg.norm(around(opening, ring, ring) - opening, axis=1).max()
        if shift > MAX_RING_SHIFT_M:
            raise InputError(
                f"neck_ring differs from this pack's own ring by up to {shift * 1000:.0f} mm, and the limit is "
                f"{MAX_RING_SHIFT_M * 1000:.0f}: give a ring low on an adult's neck, in metres"
            )
        return opening if steps[0] > 0 else opening[::-1], origin

    def nearest(self, opening: Float[np.ndarray, "count 3"]) -> Int[np.ndarray, " ring"]:
        """For each vertex of our ring, the point of the opening at the nearest bearing."""
        return np.asarray(np.cos(_bearings(self.mean[self.ring])[:, None] - _bearings(opening)).argmax(1))

    def normals_at(
        self, opening: Float[np.ndarray, "count 3"], ring_normals: Float[np.ndarray, "ring 3"]
    ) -> Float[np.ndarray, "count 3"]:
        return unit(around(opening, self.mean[self.ring], ring_normals))
