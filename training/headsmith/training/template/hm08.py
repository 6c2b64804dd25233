"""The head and neck of `hm08`: how our vertices map to MakeHuman's, and its data on our vertices in our frame."""

from functools import cached_property
from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.spatial import KDTree

from headsmith.training.template.loops import Loops
from headsmith.training.template.makehuman import MakeHuman

CROWN = 881

# Each loop is named by one of its edges, and each patch by a loop and a vertex within it, in hm08's numbers.
# Where there are two, this is the left one.
LOOPS = {
    "neck_ring": (1522, 8205),
    "neck_top": (787, 7502),
    "face": (983, 984),
    "ear": (12327, 12337),
    "socket": (7787, 7786),
    "lid_margin": (7748, 7747),
    "lash_line": (6785, 6784),
    "lid_crease": (6863, 6864),
    "orbit": (6893, 6897),
    "mouth_cavity": (537, 538),
    "lip_contact": (474, 473),
    "lip_outline": (455, 7214),
}
WITHIN = {"neck_ring": CROWN, "neck_top": CROWN, "ear": 12216} | dict.fromkeys(
    ("socket", "lid_margin", "lash_line", "lid_crease", "orbit"), 8042
)
WITHIN |= dict.fromkeys(("face", "mouth_cavity", "lip_contact", "lip_outline"), 693)


class Hm08Head:
    """Everything is in metres, with the origin between the eyes of the figure in question."""

    def __init__(self) -> None:
        self.makehuman = MakeHuman()
        base = self.makehuman.base
        self._body = Loops(base.quads["body"])
        self._kept = self._body.patch(self._body.loop(*LOOPS["neck_ring"]), CROWN)
        indices, polygons = np.unique(base.quads["body"][self._kept], return_inverse=True)
        self.indices: Int[np.ndarray, " V"] = indices
        """hm08's number for each of our vertices."""
        self.polygons: Int[np.ndarray, "Q 4"] = polygons.reshape(-1, 4)
        self.corner_uvs: Float[np.ndarray, "Q 4 2"] = base.uvs[base.quad_uvs["body"][self._kept]] * (1, -1) + (0, 1)
        """MakeHuman's own UVs at each polygon's corners, with (0, 0) at the top left of its skins."""

    def figure(self, **macros: Any) -> Float[np.ndarray, "M 3"]:
        """All of hm08, helper geometry too, by its own numbers. `macros` are those of `MakeHuman.figure`."""
        figure = self.makehuman.figure(**macros)
        return np.asarray(figure - self.makehuman.between_eyes(figure))

    def head(self, **macros: Any) -> Float[np.ndarray, "V 3"]:
        """Our vertices for a blend of gender, age and races. With none, the reference head."""
        return np.asarray(self.figure(**macros)[self.indices])

    def target(self, name: str) -> Float[np.ndarray, "V 3"]:
        """The offsets of one of `MakeHuman.target_files`."""
        return np.asarray(self.makehuman.target(name)[self.indices])

    def helper(self, group: str) -> tuple[Float[np.ndarray, "N 3"], Int[np.ndarray, "Q 4"], Int[np.ndarray, " N"]]:
        """A group such as `helper-tongue` in the reference head: its vertices, its quads and hm08's numbers."""
        indices, quads = np.unique(self.makehuman.base.quads[group], return_inverse=True)
        return self.figure()[indices], quads.reshape(-1, 4), indices

    def triangle_uvs(self, triangles: Int[np.ndarray, "T 3"]) -> Float[np.ndarray, "T 3 2"]:
        """MakeHuman's own UVs at the corners of the template's triangles, which come two to a polygon."""
        polygons = np.arange(len(triangles))[:, None] // 2
        return np.asarray(self.corner_uvs[polygons, (self.polygons[polygons] == triangles[..., None]).argmax(2)])

    @cached_property
    def mirror(self) -> Int[np.ndarray, " V"]:
        """For each vertex, its twin on the other side."""
        vertices = self.makehuman.base.vertices[self.indices]
        return np.asarray(KDTree(vertices).query(vertices * (-1, 1, 1))[1])

    def symmetric(self, points: Float[np.ndarray, "*D V 3"]) -> Float[np.ndarray, "*D V 3"]:
        """The mean of positions or offsets and their mirror image."""
        return np.asarray((points + points[..., self.mirror, :] * (-1, 1, 1)) / 2)

    def ours(self, hm08_vertices: Int[np.ndarray, " count"] | int) -> Int[np.ndarray, " count"]:
        return np.asarray(np.searchsorted(self.indices, hm08_vertices))

    def loop(self, name: str) -> Int[np.ndarray, " length"]:
        """One of `LOOPS`."""
        return self.ours(self._body.loop(*LOOPS[name]))

    def patch(self, name: str) -> Bool[np.ndarray, " Q"]:
        """The polygons within one of `LOOPS`."""
        return np.asarray(self._body.patch(self._body.loop(*LOOPS[name]), WITHIN[name])[self._kept])
