"""Where on a head each kind of detail belongs, authored on the left side of the chart in millimetres."""

import cv2
import numpy as np

from headsmith.core.surface import smoothstep
from headsmith.rendermap.detail.anatomy import HAIRLINE_REACH_MM, Field, to_chart
from headsmith.rendermap.detail.hairline import BALDNESS_RANGE
from headsmith.training.anatomy.texels import Texels

# A full, rounded hairline, from the forehead over the temple, sideburn and ear to the nape.
HAIRLINE_MM = (
    *((0, 65), (8, 66.5), (20, 67), (36, 64.5), (52, 58), (65, 49), (73, 38), (77, 28), (85, 17), (95, 7), (102, -5)),
    *((106, -17), (113, -29), (123, -26), (125, -8), (127, 4), (137, 11), (150, 12), (163, 6), (173, -8), (179, -28)),
    *((186, -48), (200, -65), (230, -73), (330, -78), (330, 160), (0, 160)),
)
BEARD_MM = (
    *((0, -45), (14, -45), (24, -47), (36, -48), (52, -43), (72, -33), (92, -21), (102, 0), (126, 0), (127, -45)),
    *((132, -70), (118, -105), (70, -132), (0, -140)),
)
MOUSTACHE_MM = ((0, -47.5), (5, -46), (14, -45.5), (22, -50), (29, -60), (32, -76), (24, -76), (0, -66))
# A barber cuts the sides and the nape shorter than the top: heights, and the density of the crop there.
TAPER = ((-85, -55, -20, 20, 60), (0.2, 0.5, 0.64, 0.8, 1))
OUTLINE_PITCH_MM = 0.5
OUTLINE_REACH_MM = 340


def _depth_inside(outline: tuple[tuple[float, float], ...], chart: np.ndarray) -> Field:
    """The signed distance in millimetres to an outline and its mirror image."""
    side = int(2 * OUTLINE_REACH_MM / OUTLINE_PITCH_MM)
    half = np.array(outline, float)
    corners = (np.r_[half, half[::-1] * (-1, 1)] + OUTLINE_REACH_MM) / OUTLINE_PITCH_MM
    filled = cv2.fillPoly(np.zeros((side, side), np.uint8), [np.rint(corners).astype(np.int32)], (1,))
    inside, outside = (cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) for mask in (filled, 1 - filled))
    depth = cv2.GaussianBlur((inside - outside) * OUTLINE_PITCH_MM, (0, 0), 3)
    cells = ((chart + OUTLINE_REACH_MM) / OUTLINE_PITCH_MM).astype(np.float32)
    return np.asarray(cv2.remap(depth, cells[..., 0], cells[..., 1], cv2.INTER_LINEAR))


def _baldness(points_mm: np.ndarray) -> Field:
    """The `balding` at which each place loses its hair: temples, then forelock and crown, and never the sides."""
    folded = np.concatenate([np.abs(points_mm[..., :1]), points_mm[..., 1:]], axis=-1)
    # Each front starts at a place and a stage, and covers these distances along each axis in one whole stage.
    fronts = (
        ((50, 64, -2), -0.04, (85, 120, 100)),
        ((0, 64, 12), 0.14, (150, 100, 100)),
        ((0, 94, -122), 0.5, (130,) * 3),
    )
    stages = [start + np.linalg.norm((folded - place) / speed, axis=-1) for place, start, speed in fronts]
    fringe_mm = np.interp(points_mm[..., 2], (-165, -120, -60, -25, 0), (42, 62, 66, 52, 30))
    return np.asarray(
        -np.log(np.exp(-14 * np.array(stages)).sum(0)) / 14 + smoothstep(8, -22, folded[..., 1] - fringe_mm)
    )


class _Head:
    """What the fields are authored from."""

    def __init__(self, texels: Texels) -> None:
        self.regions = regions = texels.regions
        self.chart = to_chart(texels.points_mm)
        self.arcs, self.heights = np.abs(self.chart[..., 0]), self.chart[..., 1]
        self.inside = smoothstep(0, 0.5, np.maximum(regions["mouth_interior"], regions["eye_sockets"]))
        self.ears = smoothstep(0.1, 0.7, regions["ears"])
        self.hairline_mm = _depth_inside(HAIRLINE_MM, self.chart)
        self.hairline_mm -= 2 * HAIRLINE_REACH_MM * np.maximum(self.ears, self.inside)

    def spot(self, arc: float, height: float, width: float, tall: float) -> Field:
        """A Gaussian in the chart, on both sides of the head."""
        return np.asarray(np.exp(-(((self.arcs - arc) / width) ** 2) - ((self.heights - height) / tall) ** 2))


def _skin_fields(head: _Head, occlusion: Field) -> dict[str, Field]:
    spot, ears, nose, neck = head.spot, head.ears, head.regions["nose"], head.regions["neck"]
    lips = smoothstep(0.2, 0.8, head.regions["lips"]) * (1 - head.inside)
    skin = smoothstep(0.4, 0, head.regions["lips"]) * (1 - head.inside)
    in_the_open = smoothstep(0.15, 0.45, occlusion) * (1 - head.inside)
    lids = smoothstep(1.5, 0.8, np.hypot((head.arcs - 31) / 18, (head.heights + 1) / 11))
    lid_margins = smoothstep(1.25, 1.0, np.hypot((head.arcs - 31) / 14, (head.heights + 1.5) / 5.2))
    forehead, cheeks, chin = spot(0, 42, 55, 24), spot(40, -31, 24, 16), spot(0, -93, 15, 9)
    temples, pate = spot(72, -10, 28, 36), smoothstep(42, 78, head.heights) * smoothstep(190, 90, head.arcs)

    pores = 0.5 + 0.45 * spot(27, -29, 17, 15) + 0.35 * nose + 0.3 * spot(0, 24, 20, 22) + 0.2 * chin
    flush = 0.9 * spot(48, -32, 22, 16) + 0.9 * spot(12, -36, 12, 10) + 0.4 * nose + 0.4 * chin + 0.5 * ears
    around_eyes = 0.8 * spot(33, -13, 16, 7) + 0.7 * spot(56, -4, 14, 15) + 0.55 * spot(32, 8, 16, 5)
    lower_face = 0.45 * spot(56, -58, 28, 28) + 0.35 * spot(112, -35, 14, 25) + 0.3 * spot(0, -92, 28, 9)
    crepe = (0.1 + around_eyes + lower_face + 0.14 * forehead + 0.25 * neck) * smoothstep(8, -4, head.hairline_mm)
    return {
        # Where marks and lines may start.
        "bare": np.maximum(in_the_open * (1 - lid_margins), lips),
        # The depth of pores, and how oily the skin is.
        "pores": pores * (1 - 0.85 * lids) * (1 - 0.7 * ears) * (1 - 0.25 * neck) * skin * in_the_open,
        "oil": 0.8 * nose + 0.8 * spot(0, 38, 34, 26) + 0.7 * spot(38, -22, 18, 11) + 0.5 * chin,
        # Where the sun leaves freckles, and later age spots.
        "freckles": (0.1 + 0.9 * spot(0, -20, 52, 16) + 0.35 * cheeks + 0.2 * forehead) * (1 - 0.8 * lids) * skin,
        "sun": (0.12 + 0.9 * temples + 0.6 * pate + 0.3 * cheeks) * (1 - lids) * skin,
        # Where blood shows, and small veins break.
        "flush": flush * skin,
        # The fine lines of aged skin, and those around the mouth.
        "crepe": crepe * (1 - 0.85 * nose) * (1 - ears) * skin,
        "purse": (spot(0, -55, 20, 5) + 0.5 * spot(0, -80, 22, 4)) * (1 - nose) * skin,
    }


def _hair_fields(head: _Head) -> dict[str, Field]:
    spot = head.spot
    sideburns, chin = spot(115, -25, 12, 30), spot(0, -100, 30, 14)
    jaw = 0.8 * smoothstep(0, 22, _depth_inside(BEARD_MM, head.chart) + 10 * sideburns) + 0.3 * chin
    beard = np.maximum(jaw, smoothstep(-3, 7, _depth_inside(MOUSTACHE_MM, head.chart)))
    # A beard is thin under the corners of the lip, in the philtrum and beside the mouth.
    beard *= (1 - 0.7 * spot(15, -82, 9, 6)) * (1 - 0.4 * spot(0, -53, 2, 6)) * (1 - 0.35 * spot(42, -64, 9, 14))
    beard *= smoothstep(1, 0, head.regions["lips"]) * smoothstep(0.6, 0.15, head.regions["nose"])
    return {
        "beard": beard * (1 - head.inside) * (1 - head.ears),
        "scalp": 0.5 + head.hairline_mm / (2 * HAIRLINE_REACH_MM),
        "taper": np.interp(head.heights, *TAPER) * (1 - 0.3 * spot(112, -24, 18, 16)),
        # The sides and the chin grey first.
        "temples": spot(105, 15, 45, 40) + spot(0, -100, 35, 18),
    }


def author_fields(texels: Texels, occlusion: Field) -> dict[str, Field]:
    head = _Head(texels)
    return {
        # How much of the sky a texel sees, where it sees almost none, and the linings of the mouth and eye sockets.
        "occlusion": occlusion,
        "buried": smoothstep(0.5, 0.03, occlusion),
        "inside": head.inside,
        "ears": head.ears,
        "neck": head.regions["neck"],
        "baldness": _baldness(texels.points_mm) / BALDNESS_RANGE,
        **_skin_fields(head, occlusion),
        **_hair_fields(head),
    }
