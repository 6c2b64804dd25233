"""The eye openings and the line between the lips, as seen from the front.

Nearest points cannot tell where along a smooth surface a lid or a lip ends. These outlines can.
"""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int
from numpy.polynomial import polynomial
from scipy import ndimage

from headsmith.core.template import Template
from headsmith.training.registration.surface import Surface

PIXEL_METRES = 0.0004
EYE_MARGIN_METRES = 0.009
SOCKET_DEPTH_METRES = 0.018
"""Nothing deeper than this is told apart."""
CLIFF_METRES = 0.003
CORNER_METRES = 0.0007
"""How much of each corner of the eye is too narrow or too shallow to be traced."""
LEAST_OPENING_METRES = (0.014, 0.002)
STATIONS = np.linspace(0, 1, 25)
LID_ORDER = 3
LIP_ORDER = 2
LIP_SEARCH_METRES = 0.008
LIP_MARGIN_METRES = 0.014
CREASE_OVERRUN_METRES = 0.001
"""How far the crease runs on past the point where the lips meet."""
STEP_COST = 0.04
CREASE_METRES = 0.0016
LEAST_CREASE_METRES = 0.0005
CAMERA_METRES = 0.2
DEEP_VALLEY_GAIN = 3
"""Makes the line prefer a deep gap between the lips to any crease beside it."""


@dataclass(frozen=True, eq=False)
class Pins:
    """Vertices that should move."""

    vertices: Int[np.ndarray, " N"]
    shifts: Float[np.ndarray, "N C"]
    """Along x and y, and along z too if there is a third column."""


def _depths(surface: Surface, xs: Float[np.ndarray, " W"], ys: Float[np.ndarray, "*W H"]) -> Float[np.ndarray, "W H"]:
    x, y = np.broadcast_arrays(xs[:, None], ys)
    origins = np.stack([x, y, np.full(x.shape, CAMERA_METRES)], axis=-1).reshape(-1, 3)
    return np.asarray(CAMERA_METRES - surface.cast(origins, np.array([0.0, 0.0, -1.0]))[1].reshape(x.shape))


def _eye_outline(surface: Surface, lids: Float[np.ndarray, "N 3"]) -> Float[np.ndarray, "2 stations 3"] | None:
    """The lower and the upper edge of the opening near `lids`, with the depth of the lid beside it, if there is one."""
    low, high = lids.min(0) - EYE_MARGIN_METRES, lids.max(0) + EYE_MARGIN_METRES
    xs, ys = (np.arange(low[axis], high[axis], PIXEL_METRES) for axis in range(2))
    depths = np.maximum(_depths(surface, xs, ys), low[2] - SOCKET_DEPTH_METRES)
    # Going up a column, the depth falls off a cliff at the lower lid and climbs another at the upper one.
    steps = np.diff(depths[:, 3:-3], axis=1)
    lowest, highest = steps.argmin(1) + 4, steps.argmax(1) + 3
    runs, _ = ndimage.label((np.minimum(-steps.min(1), steps.max(1)) > CLIFF_METRES) & (highest >= lowest))
    columns = np.flatnonzero((runs == runs[len(xs) // 2]) & (runs > 0))
    lowest, highest = lowest[columns], highest[columns]
    if (np.array([len(columns), (highest - lowest).max(initial=0)]) * PIXEL_METRES < LEAST_OPENING_METRES).any():
        return None
    edges = [np.c_[xs[columns], ys[rows], depths[columns, rows + out]] for rows, out in ((lowest, -3), (highest, 3))]
    return np.array([_stations(edge) for edge in edges])


def _stations(line: Float[np.ndarray, "N C"]) -> Float[np.ndarray, "stations C"]:
    """A line at even steps of x."""
    line = line[np.argsort(line[:, 0])]
    across = line[0, 0] + STATIONS * (line[-1, 0] - line[0, 0])
    return np.stack([np.interp(across, line[:, 0], axis) for axis in line.T], axis=1)


def _follow(
    xs: Float[np.ndarray, " N"],
    start: Float[np.ndarray, "stations C"],
    end: Float[np.ndarray, "stations C"],
    order: int,
) -> Float[np.ndarray, "N C"]:
    """The smooth shift, at each `x`, that takes one traced line to another."""
    along = np.interp(xs, start[:, 0], STATIONS)
    return np.asarray(polynomial.polyval(along, polynomial.polyfit(STATIONS, end - start, order)).T)


def eye_pins(template: Template, head: Surface, scan: Surface, side: str) -> Pins | None:
    """How the lids of one eye must move to frame the scan's opening. None if it has none: shut, or filled in."""
    lids, lashes = (
        [template.paths[f"{level}_{line}_{side}"] for level in ("lower", "upper")] for line in ("lid", "lashes")
    )
    theirs = _eye_outline(scan, head.vertices[np.concatenate(lids)])
    if theirs is None:
        return None
    theirs[..., 0] -= CORNER_METRES * (1 - 2 * STATIONS)
    shifts = []
    for lid, front, edge in zip(lids, lashes, theirs, strict=True):
        ours, skin = _stations(head.vertices[lid]), _stations(head.vertices[front])
        ours[:, 2] = np.interp(ours[:, 0], skin[:, 0], skin[:, 2])
        shifts.append(_follow(head.vertices[lid, 0], ours, edge, LID_ORDER))
    corners = (shifts[0][[0, -1]] + shifts[1][[0, -1]]) / 2
    for shift, front in zip(shifts[:2], lashes, strict=True):
        along = np.linspace(0, 1, len(shift))
        shift += np.c_[(1 - along) ** 4, along**4] @ (corners - shift[[0, -1]])
        shifts.append(shift[np.linspace(0, len(shift) - 1, len(front)).round().astype(int)])
    return Pins(np.concatenate([*lids, *lashes]), np.concatenate(shifts))


def _mouth_line(surface: Surface, seam: Float[np.ndarray, "N 3"]) -> Float[np.ndarray, "stations 2"] | None:
    """The unbroken sharp valley near `seam`, from corner to corner."""
    xs = np.arange(seam[0, 0] - LIP_MARGIN_METRES, seam[-1, 0] + LIP_MARGIN_METRES, 2 * PIXEL_METRES)
    offsets = np.arange(-LIP_SEARCH_METRES, LIP_SEARCH_METRES, PIXEL_METRES)
    middle, depth = (np.interp(xs, seam[:, 0], seam[:, axis])[:, None] for axis in (1, 2))
    depths = np.maximum(_depths(surface, xs, middle + offsets), depth - SOCKET_DEPTH_METRES)
    reach = round(CREASE_METRES / PIXEL_METRES)
    flanks = np.pad(depths, ((0, 0), (reach, reach)), mode="edge")
    valleys = (flanks[:, : -2 * reach] + flanks[:, 2 * reach :]) / 2 - depths
    valleys[:, :reach] = valleys[:, -reach:] = 0
    rows = _strongest_path(
        np.sqrt(valleys.clip(0, CREASE_METRES) / CREASE_METRES) + DEEP_VALLEY_GAIN * valleys / SOCKET_DEPTH_METRES
    )
    strength = ndimage.median_filter(valleys[np.arange(len(xs)), rows], 3)
    runs, _ = ndimage.label(strength > LEAST_CREASE_METRES)
    run = np.flatnonzero((runs == runs[len(xs) // 2]) & (runs > 0))
    if len(run) < len(xs) / 3 or run[0] == 0 or run[-1] == len(xs) - 1:
        return None
    return _stations(np.c_[xs, middle[:, 0] + offsets[rows]][run])


def _strongest_path(gains: Float[np.ndarray, "W H"]) -> Int[np.ndarray, " W"]:
    """A row for each column, with the greatest sum of gains less the cost of its steps (Viterbi)."""
    steps = np.arange(gains.shape[1])
    cost = STEP_COST * np.subtract.outer(steps, steps) ** 2
    best, sources = gains[0], []
    for column in gains[1:]:
        sources.append((best - cost).argmax(1))
        best = column + (best - cost).max(1)
    rows = [int(best.argmax())]
    for source in reversed(sources):
        rows.append(int(source[rows[-1]]))
    return np.array(rows[::-1])


def lip_pins(template: Template, head: Surface, scan: Surface) -> Pins | None:
    """How the lips must move to meet where the scan's do, and to end where those end."""
    upper = template.paths["upper_lip"]
    seam = head.vertices[upper[np.argsort(head.vertices[upper, 0])]]
    theirs = _mouth_line(scan, seam)
    if theirs is None:
        return None
    ours = _stations(seam[:, :2])
    theirs[:, 0] += CREASE_OVERRUN_METRES * (1 - 2 * STATIONS)
    lips = np.r_[upper, template.paths["lower_lip"]]
    return Pins(lips, _follow(head.vertices[lips, 0], ours, theirs, LIP_ORDER))
