"""Where on a head each kind of detail belongs, authored on the left side of the chart in millimetres."""

import cv2
import numpy as np

from headsmith.core.surface import smoothstep
from headsmith.rendermap.detail.anatomy import HAIRLINE_REACH_MM, Field, to_chart
from headsmith.rendermap.detail.hair import BALDNESS_RANGE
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


def author_fields(texels: Texels, occlusion: Field) -> dict[str, Field]:
    regions, chart = texels.regions, to_chart(texels.points_mm)
    arcs, heights = np.abs(chart[..., 0]), chart[..., 1]

    def spot(arc: float, height: float, width: float, tall: float) -> Field:
        return np.asarray(np.exp(-(((arcs - arc) / width) ** 2) - ((heights - height) / tall) ** 2))

    inside = np.maximum(smoothstep(0, 0.5, regions["mouth_interior"]), smoothstep(0, 0.5, regions["eye_sockets"]))
    lips = smoothstep(0.2, 0.8, regions["lips"] + regions["mouth_interior"]) * smoothstep(
        1, 0.5, regions["mouth_interior"]
    )
    off_lips = smoothstep(0.4, 0, regions["lips"]) * (1 - inside)
    open_skin = smoothstep(0.15, 0.45, occlusion) * (1 - inside)
    lids = smoothstep(1.5, 0.8, np.hypot((arcs - 31) / 18, (heights + 1) / 11))
    lid_margins = smoothstep(1.25, 1.0, np.hypot((arcs - 31) / 14, (heights + 1.5) / 5.2))
    ears, nose, neck = smoothstep(0.1, 0.7, regions["ears"]), regions["nose"], regions["neck"]
    hairline_mm = _depth_inside(HAIRLINE_MM, chart) - 2 * HAIRLINE_REACH_MM * np.maximum(ears, inside)
    scalp = smoothstep(-4, 8, hairline_mm)
    forehead, cheeks = spot(0, 42, 55, 24), spot(40, -31, 24, 16)

    beard = smoothstep(0, 22, _depth_inside(BEARD_MM, chart) + 10 * spot(115, -25, 12, 30)) * 0.8
    beard = np.maximum(beard + 0.3 * spot(0, -100, 30, 14), smoothstep(-3, 7, _depth_inside(MOUSTACHE_MM, chart)))
    beard *= (1 - 0.7 * spot(15, -82, 9, 6)) * (1 - 0.4 * spot(0, -53, 2, 6)) * (1 - 0.35 * spot(42, -64, 9, 14))

    pores = 0.5 + 0.45 * spot(27, -29, 17, 15) + 0.35 * nose + 0.3 * spot(0, 24, 20, 22) + 0.2 * spot(0, -93, 18, 10)
    crepe = 0.8 * spot(33, -13, 16, 7) + 0.7 * spot(56, -4, 14, 15) + 0.55 * spot(32, 8, 16, 5) + 0.14 * forehead
    crepe += 0.45 * spot(56, -58, 28, 28) + 0.35 * spot(112, -35, 14, 25) + 0.3 * spot(0, -92, 28, 9) + 0.25 * neck
    return {
        # How much of the sky a texel sees, and the insides of the mouth and eye sockets.
        "occlusion": occlusion,
        "buried": smoothstep(0.5, 0.03, occlusion),
        "inside": inside,
        "ears": ears,
        "neck": neck,
        "eyelids": lids,
        # Where marks and lines may start.
        "bare": np.maximum(open_skin * (1 - lid_margins), lips * (1 - inside)),
        # The depth of pores, and how oily the skin is.
        "pores": pores * (1 - 0.85 * lids) * (1 - 0.7 * ears) * (1 - 0.25 * neck) * off_lips * open_skin,
        "oil": 0.8 * nose + 0.8 * spot(0, 38, 34, 26) + 0.7 * spot(38, -22, 18, 11) + 0.5 * spot(0, -94, 14, 8),
        # Where the sun leaves freckles, and later age spots.
        "freckles": (0.1 + 0.9 * spot(0, -20, 52, 16) + 0.35 * cheeks + 0.2 * forehead) * (1 - 0.8 * lids) * off_lips,
        "sun": (
            0.12
            + 0.9 * spot(72, -10, 28, 36)
            + 0.6 * smoothstep(42, 78, heights) * smoothstep(190, 90, arcs)
            + 0.3 * cheeks
        )
        * (1 - lids)
        * off_lips,
        # Where blood shows, and small veins break.
        "flush": (
            0.9 * spot(48, -32, 22, 16)
            + 0.9 * spot(12, -36, 12, 10)
            + 0.4 * nose
            + 0.4 * spot(0, -93, 14, 9)
            + 0.5 * ears
        )
        * off_lips,
        # The fine lines of aged skin, and those around the mouth.
        "crepe": (0.1 + crepe) * (1 - 0.85 * nose) * (1 - scalp) * (1 - ears) * off_lips,
        "purse": (spot(0, -55, 20, 5) + 0.5 * spot(0, -80, 22, 4)) * off_lips * (1 - nose),
        "beard": beard
        * smoothstep(1, 0, regions["lips"])
        * (1 - inside)
        * (1 - ears)
        * (1 - smoothstep(0.15, 0.6, nose)),
        "scalp": 0.5 + hairline_mm / (2 * HAIRLINE_REACH_MM),
        # A barber cuts the sides and the nape shorter than the top.
        "taper": np.interp(heights, (-85, -55, -20, 20, 60), (0.2, 0.5, 0.64, 0.8, 1))
        * (1 - 0.3 * spot(112, -24, 18, 16)),
        "baldness": _baldness(texels.points_mm) / BALDNESS_RANGE,
        # The sides grey first.
        "temples": spot(105, 15, 45, 40) + spot(0, -100, 35, 18),
    }
