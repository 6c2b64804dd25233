"""The named wrinkles of a face, and the age at which each shows.

Lines are authored on the left side of the chart, as complex millimetres: the arc from the midline, and the height.
"""

import numpy as np

from headsmith.core.recipe import Recipe
from headsmith.core.streams import stream
from headsmith.core.surface import smoothstep
from headsmith.rendermap.detail.brush import Layers
from headsmith.rendermap.detail.engraving import ALONG, Section, Wrinkle, engrave

FOREHEAD = Section(0.068, 0.3, 0.03, 1.0, bulge=0.008, bulge_sigma=2.2, wander=0.45, branches=5, shade=0.22)
GLABELLA = Section(0.12, 0.33, 0.5, 1.5, bulge=0.3, shade=0.13)
CROWS_FOOT = Section(0.12, 0.24, 0.26, 0.85, bulge=0.1, bulge_sigma=1.3)
LID = Section(0.09, 0.19, 0.13, 0.6, wander=0.13, branches=1, shade=0.3)
EYE_BAG = Section(0.07, 0.32, 0.55, 1.4, bulge=0.75, bulge_sigma=2.4, wander=0.2)
NASOLABIAL = Section(0.16, 0.42, 0.9, 1.7, bulge=1.6, bulge_sigma=4.2, shade=0.15)
MARIONETTE = Section(0.13, 0.38, 0.8, 1.7, bulge=1.2, bulge_sigma=3.8, shade=0.14)
CHEEK = Section(0.11, 0.32, 0.5, 1.45, bulge=0.28, bulge_sigma=2.4, wander=0.45, branches=3, shade=0.13)
HOLLOW = Section(0.0, 1.0, 0.9, 3.8, bulge=0.5, bulge_sigma=5.0, branches=0, shade=0.06)
NECK = Section(0.07, 0.36, 0.4, 1.6, bulge=0.2, wander=0.6, branches=3, shade=0.12)

SIDES = (1, -1)
CURVE_BASES = {n: np.vander(ALONG, n) @ np.linalg.inv(np.vander(np.linspace(0, 1, n))) for n in (3, 4)}


def _curve(*knots: complex) -> np.ndarray:
    """The parabola through three evenly timed knots, or the cubic through four."""
    return np.asarray(CURVE_BASES[len(knots)] @ knots)


class Sketch:
    """One family of wrinkles. What it draws from its stream never depends on age, so lines only deepen."""

    def __init__(self, recipe: Recipe, family: str) -> None:
        self.rng = stream(recipe.skin_seed, f"wrinkles/{family}")
        self.wrinkles: list[Wrinkle] = []
        self._amount = recipe.details.wrinkles
        self._proneness = self.rng.uniform(0.88, 1.12)

    def grown(self, onset: float, pace: float = 0.7) -> float:
        """The strength of a line that first shows at this much `wrinkles`. The less `pace`, the sooner it is deep."""
        return float(self._proneness * max(0.0, (self._amount - onset) / (1 - onset)) ** pace)

    def jitter(self, mm: float) -> complex:
        return complex(*self.rng.normal(0, mm, 2))

    def add(
        self,
        section: Section,
        line: np.ndarray,
        strength: float,
        fades: tuple[float, float] = (0.25, 0.35),
        side: int = 1,
    ) -> None:
        self.wrinkles.append(Wrinkle(section, line, strength, fades, side))

    def pair(
        self, section: Section, line: np.ndarray, strength: float, fades: tuple[float, float] = (0.25, 0.35)
    ) -> None:
        """A line on each side of the face, alike but not the same."""
        for side in SIDES:
            self.add(section, line, strength * self.rng.uniform(0.85, 1.15), fades, side)


def _forehead(pen: Sketch) -> None:
    rng = pen.rng
    dip, arch, spacing = rng.uniform(-0.5, 2.8), rng.uniform(2, 7), rng.uniform(8.8, 10.5)
    lowest = rng.uniform(26, 30)
    for row, onset in enumerate((0.22, 0.12, 0.17, 0.36)):
        height, tilt = lowest + spacing * row + rng.normal(0, 0.7), rng.normal(0, 0.015)
        # A furrow is two or three lines that pass one another.
        breaks = rng.uniform((-28, 12), (-12, 28)) if rng.random() < 0.5 else rng.uniform(-22, 22, 1)
        reach = rng.uniform(50, 63, 2) - 2.5 * row
        for start, end in zip([-reach[0], *breaks - 9], [*breaks + 9, reach[1]], strict=True):
            arcs = start + (end - start) * ALONG
            heights = height + tilt * arcs + rng.normal(0, 0.9) + rng.normal(0, 1.2) * (ALONG - 0.5)
            heights -= (dip * np.exp(-((arcs / 13) ** 2)) + arch * (np.abs(arcs) / 52) ** 3) * (1 - 0.12 * row)
            fade = 18 / (end - start)
            pen.add(FOREHEAD, arcs + 1j * heights, pen.grown(onset, 0.45) * rng.uniform(0.85, 1.1), (fade, fade))
    for step in range(3):
        over_brow = _curve(36 + 27j, 48 + 27j, 59 + 22j, 66 + 13j) + step * (4 + 4j) + pen.jitter(1.2)
        pen.pair(CHEEK, over_brow, 0.45 * pen.grown(0.5 + 0.1 * step))


def _glabella(pen: Sketch) -> None:
    rng = pen.rng
    for side in SIDES:
        arc, top = rng.uniform(3.5, 6.5), rng.uniform(23, 31)
        line = _curve(arc + rng.uniform(-1, 3) + 1j * top, arc + 0.5j * (top + 8), arc + rng.uniform(0.5, 3) + 7j)
        pen.add(GLABELLA, line, pen.grown(0.18) * rng.uniform(0.55, 1.2), (0.55, 0.25), side)
    pen.add(CROWS_FOOT, _curve(25j, 18j + pen.jitter(0.7), 10j), pen.grown(0.45) * rng.uniform(0, 1))
    for height in (5.5, 2.5, -0.5):
        line = _curve(-8 - 1j, 0.6j, 8 - 1j) + 1j * height + pen.jitter(0.6)
        pen.add(CROWS_FOOT, line, pen.grown(0.4) * rng.uniform(0.3, 1.0), (0.35, 0.35))


def _eyes(pen: Sketch) -> None:
    rng, spread = pen.rng, pen.rng.uniform(0.85, 1.15)
    for side in SIDES:
        for degrees, onset in ((36, 0.5), (20, 0.28), (5, 0.15), (-10, 0.12), (-24, 0.2), (-38, 0.32), (-52, 0.55)):
            heading = np.exp(1j * np.radians(spread * degrees + rng.normal(0, 3.5)))
            start = 45.5 - 2j + 0.1j * degrees + heading * rng.uniform(0.5, 3)
            length = rng.uniform(17, 28) * (0.6 + 0.5 * pen.grown(0))
            line = start + length * heading * ALONG * np.exp(1j * ALONG * (degrees / 150 - 0.16))
            pen.add(CROWS_FOOT, line, pen.grown(onset, 0.55) * rng.uniform(0.7, 1.2), (0.15, 0.7), side)
        # Lines under the lid run from the inner corner. The first are there from childhood.
        for drop, youth, onset in ((0, 0.45, 0), (2.1, 0.22, 0), (4.2, 0, 0.15), (6.4, 0, 0.35)):
            line = _curve(18 - 5.3j, 26 - 8.3j, 36 - 8.6j, 47 - 4.8j) + pen.jitter(0.25)
            line -= 1j * drop * (0.35 + 1.1 * ALONG - 0.45 * ALONG**2)
            pen.add(LID, line, (youth + 0.75 * pen.grown(onset)) * rng.uniform(0.7, 1.2), (0.15, 0.4), side)
    for lift, youth, onset in ((0, 0.8, 0), (2.0, 0, 0.3), (3.8, 0, 0.55)):
        line = _curve(16.5 - 1j, 25 + 5.4j, 37 + 5.6j, 49 - 0.6j) + 1j * lift
        pen.pair(LID, line, youth + 0.7 * pen.grown(onset), (0.2, 0.25))
    sag = rng.uniform(0, 3.5)
    bag = _curve(16 - 6j, 25 - (13.5 + 0.7 * sag) * 1j, 38 - (16 + sag) * 1j, 52 - 9j)
    pen.pair(EYE_BAG, bag, rng.uniform(0.05, 0.2) + 0.9 * pen.grown(0.15, 0.55), (0.15, 0.5))
    groove = _curve(19 - 11j, 29 - 20j, 41 - 26j, 55 - 26j) + pen.jitter(1)
    pen.pair(HOLLOW, groove, 0.6 * pen.grown(0.3) * rng.uniform(0.5, 1.1))
    pen.pair(CHEEK, groove + 2 + 2.5j, 0.6 * pen.grown(0.55))


def _mouth(pen: Sketch) -> None:
    rng = pen.rng
    wide, low = rng.uniform(-1, 2.5), rng.uniform(-1, 7)
    fold = _curve(15.5 - 33j, 23.5 + 0.5 * wide - 45j, 30.5 + wide - 58j, 32 + wide - (74 + low) * 1j)
    pen.pair(NASOLABIAL, fold, rng.uniform(0.08, 0.22) + 0.9 * pen.grown(0.13, 0.55), (0.14, 0.5))
    droop = _curve(22.5 - 67j, 26.5 - 74j, 28.5 - 85j, 27 + rng.uniform(-2, 3) - 101j)
    pen.pair(MARIONETTE, droop, pen.grown(0.32), (0.06, 0.75))
    pen.pair(HOLLOW, droop + 2 - 7j, pen.grown(0.4))
    pen.pair(CROWS_FOOT, _curve(24.5 - 60j, 27.5 - 67j, 26.5 - 75j) + pen.jitter(0.6), 0.7 * pen.grown(0.25))
    chin = _curve(-17 - 88j, -6 - 83.5j, 6 - 83.5j, 17 - 88j) + pen.jitter(0.6)
    pen.add(CHEEK, chin, (0.1 + 0.5 * pen.grown(0.2)) * rng.uniform(0.6, 1.2), (0.35, 0.35))


def _cheeks(pen: Sketch) -> None:
    # Some cheeks pleat, and some only crumple.
    rng, pleating, lean = pen.rng, pen.rng.uniform(0.35, 1.1), pen.rng.uniform(-3, 7)
    for side in SIDES:
        for arc, onset in ((39, 0.45), (46, 0.57), (54, 0.64), (64, 0.7)):
            line = (
                _curve(lean - 3 - 42j, lean / 2 + 3 - 59j, 2.5 - 77j, -6 - 95j)
                + arc
                + pen.jitter(1.6)
                + 0.2j * (arc - 39)
            )
            pen.add(
                CHEEK,
                line,
                pleating * pen.grown(onset, 0.9) * rng.uniform(0.7, 1.25),
                (rng.uniform(0.3, 0.6), 0.4),
                side,
            )
        for arc in (117, 121, 125):
            line = _curve(-10j, -2 - 27j, 1 - 48j) + arc + pen.jitter(1.2)
            pen.add(CHEEK, line, pen.grown(0.42) * rng.uniform(0.5, 1.1), side=side)
    pen.pair(HOLLOW, _curve(52 - 66j, 66 - 48j, 92 - 36j), 0.7 * pen.grown(0.45), (0.4, 0.4))


def _neck(pen: Sketch) -> None:
    rng = pen.rng
    for height, youth, onset in (
        (-112, 0, 0.5),
        (-121, 0.1, 0.25),
        (-130, 0, 0.6),
        (-139, 0.12, 0.25),
        (-152, 0, 0.45),
    ):
        level = height + rng.normal(0, 1.5)
        for start, end in ((-190, -40), (-75, 75), (40, 190)):
            arcs = start + (end - start) * ALONG
            line = arcs + 1j * (level + rng.normal(0, 1.2) + 36 * smoothstep(0, 230, np.abs(arcs)))
            pen.add(NECK, line, (youth + pen.grown(onset)) * rng.uniform(0.6, 1.1), (0.3, 0.3))
    for height in (-84, -98, -113):
        nape = _curve(180 - 7j, 235, 282 + 1j) + 1j * height + pen.jitter(2)
        pen.pair(NECK, nape, 0.7 * pen.grown(0.4), (0.5, 0.1))
    # The two cords of the platysma stand out on an old throat.
    pen.pair(HOLLOW, _curve(24 - 112j, 34 - 135j, 40 - 170j), 1.5 * pen.grown(0.5))


def cut_wrinkles(layers: Layers, recipe: Recipe) -> None:
    families = {
        "forehead": _forehead,
        "glabella": _glabella,
        "eyes": _eyes,
        "mouth": _mouth,
        "cheeks": _cheeks,
        "neck": _neck,
    }
    wrinkles = []
    for name, draw in families.items():
        draw(sketch := Sketch(recipe, name))
        wrinkles += sketch.wrinkles
    engrave(layers, stream(recipe.skin_seed, "engraving"), wrinkles)
