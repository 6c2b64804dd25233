"""Teeth and gums of mean adult size, in millimetres from the edge of the upper incisors at the midline."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Float, Int

from headsmith.core.part_layout import GUM_ROWS, LOWER_ARCH, UPPER_ARCH, Arch, arch_column
from headsmith.geometry.parts.piece import quad_grid, reverse_winding, tube_indices

# The shape of each kind of crown at these shares of its height, from the biting edge to the root.
HEIGHTS = (0.0, 0.1, 0.32, 0.68, 1.0, 1.2)
# Its half width, and how far its outer and inner faces lie from the arch's line, as shares of its width and depth.
INCISOR = np.array(
    [(0.93, 1.0, 1.03, 0.98, 0.8, 0.72), (0.05, 0.12, 0.24, 0.37, 0.38, 0.33), (0.08, 0.14, 0.24, 0.5, 0.6, 0.55)]
)
CANINE = np.array(
    [(0.7, 0.95, 1.04, 0.97, 0.78, 0.72), (0.06, 0.16, 0.31, 0.44, 0.42, 0.37), (0.08, 0.17, 0.3, 0.52, 0.56, 0.5)]
)
CHEEK_TOOTH = np.array(
    [(0.82, 0.98, 1.06, 1.02, 0.9, 0.85), (0.1, 0.2, 0.3, 0.37, 0.32, 0.3), (0.5, 0.58, 0.64, 0.64, 0.58, 0.55)]
)
CROWNS = np.array([INCISOR, INCISOR, CANINE, *[CHEEK_TOOTH] * 4])
# How far each tooth's edge falls away from its middle to its corners.
CUSPS_MM = np.array([0.35, 0.6, 1.2, 1.0, 0.9, 0.4, 0.4])
FRONT_TEETH = 3
# For LODs 0 and 1, for front teeth and then cheek teeth: the vertices around a crown, and the heights of its rings.
CROWN_GRIDS = (
    ((12, (0.0, 0.1, 0.36, 0.72, 1.15)), (12, (0.0, 0.2, 0.62, 1.15))),
    ((8, (0.0, 0.14, 0.6, 1.12)), (8, (0.0, 0.35, 1.1))),
)
# Where the gum has a column of vertices, as shares of each front tooth and each cheek tooth.
GUM_COLUMNS = (((0.0, 0.2, 0.5, 0.8), (0.0, 0.3, 0.7)), ((0.0, 0.3, 0.7), (0.0, 0.5)))


@dataclass(frozen=True, eq=False)
class Shell:
    points: Float[np.ndarray, "N 3"]
    uvs: Float[np.ndarray, "N 2"]
    polygons: Int[np.ndarray, "Q 4"]
    teeth: Int[np.ndarray, " N"]
    """The tooth that each vertex is on, counting the left side first; -1 on the gum."""
    crown_shares: Float[np.ndarray, " N"]
    """1 at a biting edge, down to 0 at the gum."""


@dataclass(frozen=True, eq=False)
class Jaw:
    arch: Arch
    rootward: int
    """The sign of y toward the roots."""
    front_mm: tuple[float, float]
    """The y and z of the incisors' edge."""
    headings: tuple[tuple[float, ...], tuple[float, ...]]
    """Millimetres along the arch, and the degrees that it has turned backward by there."""
    edges_mm: tuple[float, ...]
    """The y of each tooth's edge, above the incisors'."""
    lean: float
    """How far the front teeth's roots lie behind their edges, for each millimetre of height."""
    fold_mm: tuple[float, float]
    """Where the gum ends: how far out from the teeth's necks, and how far past them."""

    @cached_property
    def _line(self) -> Float[np.ndarray, "4 samples"]:
        along = np.arange(0, 64, 0.25)
        turned = np.radians(np.interp(along, *self.headings))
        return np.array([along, turned, *(0.25 * (f(turned).cumsum() - f(0)) for f in (np.cos, np.sin))])

    def place(self, along: np.ndarray, outward: np.ndarray, height: np.ndarray) -> Float[np.ndarray, "... 3"]:
        """Points by their distance along the arch from the midline, out toward the lips, and up from the edges."""
        turned, x, back = (np.interp(np.abs(along), self._line[0], values) for values in self._line[1:])
        outward = outward - self.lean * height * np.cos(turned)
        y = self.front_mm[0] + self.rootward * height
        x, z = np.sign(along) * (x + outward * np.sin(turned)), self.front_mm[1] - back + outward * np.cos(turned)
        return np.stack(np.broadcast_arrays(x, y, z), -1)

    def between_teeth(self, along: np.ndarray, values: Float[np.ndarray, " 7"] | tuple[float, ...]) -> np.ndarray:
        """A measure of each tooth, eased from one to the next."""
        return np.asarray(
            np.interp(np.abs(along), self.arch.contacts_mm[1:] - np.divide(self.arch.widths_mm, 2), values)
        )

    def shell(self, lod: int) -> Shell:
        if lod >= len(CROWN_GRIDS):
            return self._band()
        count = len(self.arch.widths_mm)
        left = [self._crown(tooth, *CROWN_GRIDS[lod][tooth >= FRONT_TEETH]) for tooth in range(count)]
        right = [
            Shell(s.points * (-1, 1, 1), s.uvs, reverse_winding(s.polygons), s.teeth + count, s.crown_shares)
            for s in left
        ]
        return _join([*left, *right, self._gum(lod)])

    def _crown(self, tooth: int, around: int, ring_heights: tuple[float, ...]) -> Shell:
        width, height, depth = (
            sizes[tooth] for sizes in (self.arch.widths_mm, self.arch.heights_mm, self.arch.depths_mm)
        )
        shares = np.r_[0, np.repeat(ring_heights, around)]
        angles = np.r_[0, np.tile(np.arange(around), len(ring_heights))] * 2 * np.pi / around
        # A superellipse, since crowns are squarer than they are round.
        across, outward = (np.sign(wave) * np.abs(wave) ** 0.62 for wave in (np.sin(angles), np.cos(angles)))
        half, outer, inner = (np.interp(shares, HEIGHTS, profile) for profile in CROWNS[tooth])
        outward = depth * ((outer - inner) / 2 + (outer + inner) / 2 * outward * (np.arange(len(shares)) > 0))
        along = self.arch.contacts_mm[tooth] + width / 2 * (1 + half * across)

        # The corner away from the midline is the rounder one.
        fall = CUSPS_MM[tooth] * np.abs(across) ** (3 if tooth < 2 else 1.3) * (1 + 0.3 * across)
        heights = shares * height + fall * np.maximum(1 - 2 * shares, 0) + self.rootward * self.edges_mm[tooth]
        heights[0] += 1.3 if tooth >= FRONT_TEETH else -0.12
        rows = np.r_[-0.28 if tooth >= FRONT_TEETH else 0, shares[1:]]
        polygons = quad_grid(tube_indices(len(ring_heights), around)[:-1])
        return Shell(
            self.place(along, outward, heights),
            self.arch.uvs(along, rows),
            polygons if self.rootward > 0 else reverse_winding(polygons),
            np.full(len(shares), tooth),
            np.maximum(1 - shares, 0),
        )

    def _gum(self, lod: int) -> Shell:
        places = np.concatenate(
            [tooth + np.array(GUM_COLUMNS[lod][tooth >= FRONT_TEETH]) for tooth in range(7)] + [[7]]
        )
        along = np.interp(places, np.arange(8), self.arch.contacts_mm)
        along = np.r_[-along[:0:-1], along]
        height, depth = (self.between_teeth(along, sizes) for sizes in (self.arch.heights_mm, self.arch.depths_mm))
        outer, inner = (depth * self.between_teeth(along, CROWNS[:, face, -2]) for face in (1, 2))
        edge = self.rootward * self.between_teeth(along, self.edges_mm)
        margin, between = edge + height * self.arch.gum_line(along), np.abs(self.arch.across(along)) ** 2
        # From the palate, through the teeth, to the fold of the lip: the distance outward, the height, and the row.
        profile = [
            (-inner - 5.5, edge + height + 6.0, 0.9),
            (-inner - 0.3, edge + 0.85 * height, 0.5),
            (outer * (1 - 0.42 * between) - 0.05, margin - 0.15, 0.0),
            (outer + 0.55 - 0.4 * between, edge + height + 1.2, 0.2),
            (outer + self.fold_mm[0], edge + height + self.fold_mm[1], 1.0),
        ]
        return self._sweep(along, profile, GUM_ROWS)

    def _band(self) -> Shell:
        """All of the teeth as one ridge, on which they are only painted."""
        along = self.arch.contacts_mm
        along = np.r_[-along[:0:-1], along]
        height, depth = (self.between_teeth(along, sizes) for sizes in (self.arch.heights_mm, self.arch.depths_mm))
        edge = self.rootward * self.between_teeth(along, self.edges_mm)
        rows = self.arch.uvs(np.zeros(2), np.array([0.0, 1.0]))[:, 1]
        profile = [
            (-0.6 * depth, edge + height, 1.0),
            (0 * depth, edge, 0.0),
            # Without this row the edge's normal, which points at the other jaw, would shade the whole face.
            (0.14 * depth, edge + 0.1 * height, 0.1),
            (0.33 * depth, edge + 1.15 * height, 1.15),
            (0.3 * depth + self.fold_mm[0], edge + height + self.fold_mm[1], 1.28),
        ]
        return self._sweep(along, profile, tuple(rows))

    def _sweep(
        self, along: np.ndarray, profile: list[tuple[np.ndarray, np.ndarray, float]], rows: tuple[float, ...]
    ) -> Shell:
        outward, heights, shares = (np.array(values) for values in zip(*profile, strict=True))
        points = self.place(along, outward, heights).reshape(-1, 3)
        uvs = np.stack(np.meshgrid(arch_column(along), rows[0] + shares * (rows[1] - rows[0])), -1).reshape(-1, 2)
        grid = np.arange(len(points)).reshape(heights.shape)[:: self.rootward]
        return Shell(points, uvs, quad_grid(grid), np.full(len(points), -1), np.zeros(len(points)))


def _join(shells: list[Shell]) -> Shell:
    starts = np.cumsum([0, *(len(shell.points) for shell in shells)])
    return Shell(
        np.concatenate([shell.points for shell in shells]),
        np.concatenate([shell.uvs for shell in shells]),
        np.concatenate([shell.polygons + start for shell, start in zip(shells, starts, strict=False)]),
        np.concatenate([shell.teeth for shell in shells]),
        np.concatenate([shell.crown_shares for shell in shells]),
    )


UPPER_JAW = Jaw(
    arch=UPPER_ARCH,
    rootward=1,
    front_mm=(0.0, 0.0),
    headings=((0, 8.6, 15.2, 23, 30, 56), (0, 21, 46, 64, 71, 77)),
    edges_mm=(0.0, 0.8, 0.4, 1.3, 2.0, 3.1, 4.6),
    lean=0.2,
    fold_mm=(0.2, 7.5),
)
LOWER_JAW = Jaw(
    arch=LOWER_ARCH,
    rootward=-1,
    front_mm=(1.6, -2.9),
    headings=((0, 8.5, 14, 20, 28, 54), (0, 23, 46, 63, 70, 75)),
    edges_mm=(0.0, 0.0, 0.4, 0.4, 0.8, 1.8, 3.2),
    lean=0.3,
    # Tucked in, because the skin over a receding chin comes close when the jaw opens.
    fold_mm=(-2.0, 5.5),
)
