"""Edge loops of a quad mesh, and the patches that they enclose."""

from collections import defaultdict

import numpy as np
from jaxtyping import Bool, Int


class Loops:
    def __init__(self, quads: Int[np.ndarray, "Q 4"]) -> None:
        self.quads = quads
        self.neighbours: dict[int, set[int]] = defaultdict(set)
        self.faces: dict[frozenset[int], set[int]] = defaultdict(set)
        for face, quad in enumerate(quads.tolist()):
            for start, end in zip(quad, quad[1:] + quad[:1], strict=True):
                self.neighbours[start].add(end)
                self.neighbours[end].add(start)
                self.faces[frozenset((start, end))].add(face)

    def loop(self, first: int, second: int) -> Int[np.ndarray, " length"]:
        """The closed loop that runs straight on from an edge."""
        path = [first, second]
        while path[-1] != first:
            behind = self.faces[frozenset(path[-2:])]
            (ahead,) = (v for v in self.neighbours[path[-1]] if not self.faces[frozenset((path[-1], v))] & behind)
            path.append(ahead)
        return np.array(path[:-1])

    def patch(self, loop: Int[np.ndarray, " length"], inside: int) -> Bool[np.ndarray, " Q"]:
        """The quads on the side of a loop where the vertex `inside` lies."""
        wall, reached, front = set(loop.tolist()), {inside}, {inside}
        while front:
            front = {other for vertex in front for other in self.neighbours[vertex]} - reached - wall
            reached |= front
        return np.asarray(np.isin(self.quads, list(reached)).any(1))
