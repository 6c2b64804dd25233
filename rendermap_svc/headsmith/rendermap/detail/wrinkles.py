"""The named wrinkles of a face. Each is a narrow crease at the bottom of a soft trough, often under a bulge.

Lines are authored on the left side of the chart, as complex millimetres: the arc from the midline, and the height.
"""

from dataclasses import dataclass

import numpy as np

from headsmith.core.recipe import Recipe
from headsmith.core.streams import stream
from headsmith.core.surface import smoothstep
from headsmith.rendermap.detail.brush import Layers, waver

POINTS = 48
ALONG = np.linspace(0, 1, POINTS)


@dataclass(frozen=True)
class Section:
    """The cross-section of a family of wrinkles at full strength, in millimetres."""

    crease_depth: float
    crease_sigma: float
    trough_depth: float
    trough_sigma: float
    bulge: float = 0.0
    """The height of the roll of flesh on the line's left, as it is drawn."""
    bulge_sigma: float = 3.0
    wander: float = 0.25
    branches: int = 2
    shade: float = 0.16
    """How much each millimetre of the trough darkens the skin. Renderers cast no shadow from a normal map."""


FOREHEAD = Section(0.09, 0.3, 0.1, 1.0, bulge=0.03, bulge_sigma=2.2, wander=0.45, branches=5, shade=0.3)
GLABELLA = Section(0.15, 0.33, 0.5, 1.4, bulge=0.3)
CROWS_FOOT = Section(0.12, 0.24, 0.26, 0.85, bulge=0.1, bulge_sigma=1.3)
LID = Section(0.09, 0.19, 0.13, 0.6, wander=0.13, branches=1, shade=0.3)
EYE_BAG = Section(0.07, 0.32, 0.6, 1.4, bulge=0.8, bulge_sigma=2.4, wander=0.2)
NASOLABIAL = Section(0.16, 0.42, 0.85, 1.7, bulge=1.6, bulge_sigma=4.2, shade=0.14)
MARIONETTE = Section(0.13, 0.38, 0.8, 1.7, bulge=1.2, bulge_sigma=3.8, shade=0.13)
CHEEK = Section(0.1, 0.3, 0.34, 1.3, bulge=0.16, bulge_sigma=2.2, wander=0.45, branches=3, shade=0.13)
HOLLOW = Section(0.0, 1.0, 0.9, 3.8, bulge=0.5, bulge_sigma=5.0, branches=0, shade=0.06)
NECK = Section(0.07, 0.36, 0.32, 1.6, bulge=0.2, wander=0.6, branches=3, shade=0.12)


def _curve(*knots: complex) -> np.ndarray:
    """The polynomial through evenly timed knots."""
    return np.asarray(np.polyval(np.polyfit(np.linspace(0, 1, len(knots)), knots, len(knots) - 1), ALONG))


def _taper(start: float = 0.25, end: float = 0.35) -> np.ndarray:
    """Strength along a line, which fades over these shares of it."""
    return smoothstep(0, start, ALONG) * smoothstep(1, 1 - end, ALONG)


class Engraver:
    """Cuts one family of wrinkles. What it draws from the stream never depends on age, so lines only deepen."""

    def __init__(self, layers: Layers, recipe: Recipe, family: str) -> None:
        self._layers = layers
        self.rng = stream(recipe.skin_seed, f"wrinkles/{family}")
        self._amount = recipe.details.wrinkles
        self._proneness = self.rng.uniform(0.78, 1.2) * (0.9 + 0.15 * recipe.cohort.gender)

    def grown(self, onset: float) -> float:
        """The strength of a line that first shows at this much `wrinkles`."""
        return float(self._proneness * max(0.0, (self._amount - onset) / (1 - onset)) ** 0.72)

    def jitter(self, mm: float) -> complex:
        return complex(*self.rng.normal(0, mm, 2))

    def pair(self, section: Section, line: np.ndarray, strength: np.ndarray) -> None:
        """A line on each side of the face, alike but not the same."""
        for mirrored in (False, True):
            self.cut(section, line, strength * self.rng.uniform(0.8, 1.15), mirrored)

    def cut(self, section: Section, line: np.ndarray, strength: np.ndarray, mirrored: bool = False) -> None:
        rng = self.rng
        length = np.abs(np.diff(line)).sum()
        left = 1j * np.gradient(line) / np.abs(np.gradient(line))
        slow, quick = waver(rng, 2, POINTS, length / 40), waver(rng, 2, POINTS, min(length / 7, POINTS / 5))
        line = line + left * section.wander * (slow[0] + 0.2 * quick[0])
        strength = strength * np.exp(0.16 * slow[1])

        # A branch runs with the crease, and then peels away from it.
        parting = ALONG - rng.uniform(0.15, 0.85, (section.branches, 1))
        beyond_mm = parting * length * rng.choice((-1, 1), (section.branches, 1))
        away = rng.choice((-1, 1), beyond_mm.shape[0])[:, None] * rng.uniform(0.14, 0.4, (section.branches, 1))
        branches = line + left * away * np.logaddexp(0, beyond_mm)
        fading = smoothstep(-2, 1.5, beyond_mm) * smoothstep(1, 0.3, beyond_mm / rng.uniform(5, 15, away.shape))
        if not strength.any():
            return

        def uvs(lines: np.ndarray) -> np.ndarray:
            lines = np.atleast_2d(lines)
            return self._layers.anatomy.from_chart(np.stack([lines.real * (1 - 2 * mirrored), lines.imag], axis=-1))

        # The crease comes later than the trough, and breaks up along its length.
        crease = strength * np.minimum(strength + 0.45, 1) * np.exp(0.2 * quick[1])
        creases = section.crease_depth * np.vstack([crease, 0.6 * strength * fading])
        points = uvs(np.vstack([line, branches, line + left * 1.35 * section.bulge_sigma]))
        self._layers.creases.lines(points[:-1], section.crease_sigma * (0.75 + 0.3 * strength), creases)
        troughs = np.outer((section.trough_depth, -section.bulge), strength)
        self._layers.folds.lines(points[[0, -1]], np.array([[section.trough_sigma], [section.bulge_sigma]]), troughs)
        self._layers.shade.lines(points[:1], section.trough_sigma, section.shade * troughs[:1])


def _forehead(pen: Engraver) -> None:
    rng = pen.rng
    dip, arch, spacing = rng.uniform(-0.5, 2.8), rng.uniform(2, 7), rng.uniform(7.5, 9.5)
    lowest = rng.uniform(27, 31)
    for row, onset in enumerate((0.2, 0.08, 0.14, 0.4)):
        height, tilt = lowest + spacing * row + rng.normal(0, 0.7), rng.normal(0, 0.015)
        # A furrow is two or three lines that pass one another.
        breaks = np.sort(rng.uniform(-30, 30, rng.integers(1, 3)))
        reach = rng.uniform(46, 60, 2) - 2.5 * row
        for start, end in zip([-reach[0], *breaks - 11], [*breaks + 11, reach[1]], strict=True):
            arcs = start + (end - start) * ALONG
            heights = height + tilt * arcs + rng.normal(0, 0.9) + rng.normal(0, 1.2) * (ALONG - 0.5)
            heights -= (dip * np.exp(-((arcs / 13) ** 2)) + arch * (np.abs(arcs) / 52) ** 3) * (1 - 0.12 * row)
            pen.cut(FOREHEAD, arcs + 1j * heights, pen.grown(onset) * rng.uniform(0.75, 1.2) * _taper(0.3, 0.3))
    for step in range(2):
        over_brow = _curve(26 + 28j, 42 + 29j, 56 + 24j, 64 + 16j) + step * (4 + 4j) + pen.jitter(1.2)
        pen.pair(FOREHEAD, over_brow, 0.6 * pen.grown(0.45 + 0.15 * step) * _taper())


def _glabella(pen: Engraver) -> None:
    rng = pen.rng
    for mirrored in (False, True):
        arc, top = rng.uniform(3.5, 6.5), rng.uniform(23, 32)
        line = _curve(arc + rng.uniform(-1, 3) + 1j * top, arc + 0.5j * (top + 8), arc + rng.uniform(0.5, 3) + 7j)
        pen.cut(GLABELLA, line, pen.grown(0.18) * rng.uniform(0.55, 1.2) * _taper(0.55, 0.25), mirrored)
    pen.cut(CROWS_FOOT, _curve(25j, 18j + pen.jitter(0.7), 10j), pen.grown(0.45) * rng.uniform(0, 1) * _taper())
    for height in (5.5, 2.5, -0.5):
        line = _curve(-8 - 1j, 0.6j, 8 - 1j) + 1j * height + pen.jitter(0.6)
        pen.cut(CROWS_FOOT, line, pen.grown(0.4) * rng.uniform(0.3, 1.0) * _taper(0.35, 0.35))


def _eyes(pen: Engraver) -> None:
    rng, spread = pen.rng, pen.rng.uniform(0.85, 1.15)
    for mirrored in (False, True):
        for degrees, onset in ((36, 0.5), (20, 0.3), (5, 0.14), (-10, 0.1), (-24, 0.22), (-38, 0.38), (-52, 0.55)):
            heading = np.exp(1j * np.radians(spread * degrees + rng.normal(0, 3.5)))
            start = 45.5 - 2j + 0.1j * degrees + heading * rng.uniform(0.5, 3)
            length = rng.uniform(15, 27) * (0.6 + 0.5 * pen.grown(0))
            line = start + length * heading * ALONG * np.exp(1j * ALONG * (degrees / 150 - 0.16))
            pen.cut(CROWS_FOOT, line, pen.grown(onset) * rng.uniform(0.7, 1.2) * _taper(0.15, 0.7), mirrored)
        # Lines under the lid run from the inner corner. The first is there from childhood.
        for drop, youth, onset in ((0, 0.45, 0), (2.1, 0.22, 0), (4.2, 0, 0.15), (6.4, 0, 0.4)):
            line = _curve(18 - 5.3j, 26 - 8.3j, 36 - 8.6j, 47 - 4.8j) - 1j * drop * (
                0.35 + 1.1 * ALONG - 0.45 * ALONG**2
            )
            strength = (youth + 0.7 * pen.grown(onset)) * rng.uniform(0.7, 1.2)
            pen.cut(LID, line + pen.jitter(0.25), strength * _taper(0.15, 0.4), mirrored)
    for lift, youth, onset in ((0, 0.8, 0), (2.0, 0, 0.3), (3.8, 0, 0.55)):
        line = _curve(16.5 - 1j, 25 + 5.4j, 37 + 5.6j, 49 - 0.6j) + 1j * lift
        pen.pair(LID, line, (youth + 0.7 * pen.grown(onset)) * _taper(0.2, 0.25))
    sag = rng.uniform(0, 3.5)
    bag = _curve(16 - 6j, 25 - (13.5 + 0.7 * sag) * 1j, 38 - (16 + sag) * 1j, 52 - 9j)
    pen.pair(EYE_BAG, bag, (rng.uniform(0.05, 0.22) + 0.9 * pen.grown(0.15)) * _taper(0.15, 0.5))
    groove = _curve(19 - 11j, 29 - 20j, 41 - 26j, 55 - 26j) + pen.jitter(1)
    pen.pair(HOLLOW, groove, 0.6 * pen.grown(0.35) * rng.uniform(0.4, 1.1) * _taper())
    pen.pair(CHEEK, groove + 2 + 2.5j, 0.6 * pen.grown(0.55) * _taper())


def _mouth(pen: Engraver) -> None:
    rng = pen.rng
    wide, low = rng.uniform(-1, 2.5), rng.uniform(-3, 5)
    fold = _curve(15.5 - 33j, 23.5 + 0.5 * wide - 45j, 30.5 + wide - 58j, 32 + wide - (74 + low) * 1j)
    pen.pair(NASOLABIAL, fold, (rng.uniform(0.08, 0.24) + 0.9 * pen.grown(0.1)) * _taper(0.12, 0.5))
    droop = _curve(22.5 - 67j, 26.5 - 74j, 28.5 - 85j, 27 + rng.uniform(-2, 3) - 101j)
    pen.pair(MARIONETTE, droop, pen.grown(0.36) * _taper(0.06, 0.75))
    pen.pair(HOLLOW, droop + 2 - 7j, pen.grown(0.45) * _taper())
    pen.pair(CROWS_FOOT, _curve(24.5 - 60j, 27.5 - 67j, 26.5 - 75j) + pen.jitter(0.6), 0.7 * pen.grown(0.25) * _taper())
    chin = _curve(-17 - 88j, -6 - 83.5j, 6 - 83.5j, 17 - 88j) + pen.jitter(0.6)
    pen.cut(CHEEK, chin, (0.15 + pen.grown(0.2)) * rng.uniform(0.6, 1.2) * _taper(0.35, 0.35))


def _cheeks(pen: Engraver) -> None:
    rng = pen.rng
    for mirrored in (False, True):
        for arc, onset in ((39, 0.42), (46, 0.52), (54, 0.62), (64, 0.7)):
            line = _curve(-3 - 42j, 3 - 59j, 2.5 - 77j, -6 - 95j) + arc + pen.jitter(1.6) + 0.2j * (arc - 39)
            strength = pen.grown(onset) * rng.uniform(0.5, 1.2) * _taper(rng.uniform(0.3, 0.6), 0.4)
            pen.cut(CHEEK, line, strength, mirrored)
        for arc in (117, 121, 125):
            line = _curve(-10j, -2 - 27j, 1 - 48j) + arc + pen.jitter(1.2)
            pen.cut(CHEEK, line, pen.grown(0.42) * rng.uniform(0.5, 1.1) * _taper(), mirrored)
    pen.pair(HOLLOW, _curve(52 - 66j, 66 - 48j, 92 - 36j), pen.grown(0.45) * _taper(0.4, 0.4))


def _neck(pen: Engraver) -> None:
    rng = pen.rng
    for height, youth, onset in (
        (-112, 0, 0.5),
        (-121, 0.12, 0.1),
        (-130, 0, 0.6),
        (-139, 0.15, 0.1),
        (-152, 0, 0.45),
    ):
        height += rng.normal(0, 1.5)
        for start, end in ((-190, -40), (-75, 75), (40, 190)):
            arcs = start + (end - start) * ALONG
            line = arcs + 1j * (height + rng.normal(0, 1.2) + 36 * smoothstep(0, 230, np.abs(arcs)))
            pen.cut(NECK, line, (youth + pen.grown(onset)) * rng.uniform(0.6, 1.1) * _taper(0.3, 0.3))
    for height in (-84, -98, -113):
        pen.pair(
            NECK, _curve(180 - 7j, 235, 282 + 1j) + 1j * height + pen.jitter(2), 0.7 * pen.grown(0.4) * _taper(0.5, 0.1)
        )
    # The two cords of the platysma stand out on an old throat.
    pen.pair(HOLLOW, _curve(24 - 112j, 34 - 135j, 40 - 170j), 1.5 * pen.grown(0.5) * _taper())


def cut_wrinkles(layers: Layers, recipe: Recipe) -> None:
    families = {
        "forehead": _forehead,
        "glabella": _glabella,
        "eyes": _eyes,
        "mouth": _mouth,
        "cheeks": _cheeks,
        "neck": _neck,
    }
    for name, cut_family in families.items():
        cut_family(Engraver(layers, recipe, name))
