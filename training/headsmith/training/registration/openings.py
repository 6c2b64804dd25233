"""The eye openings and the line between the lips, as seen from the front.

Nearest points cannot tell where along a smooth surface a lid or a lip ends. These outlines can.
"""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int
from numpy.polynomial import polynomial
from scipy import ndimage

from headsmith.core.template import Template
from headsmith.training.registration.surface import Surface

PIXEL_METRES = 0.0004
EYE_MARGIN_METRES = 0.009
SOCKET_DEPTH_METRES = 0.007
"""Skin this far behind the lids is the inside of the socket."""
LEAST_OPENING_METRES = (0.014, 0.002)
STATIONS = np.linspace(0, 1, 25)
LID_ORDER = 3
LIP_ORDER = 2
LIP_SEARCH_METRES = 0.008
LIP_MARGIN_METRES = 0.014
STEP_COST = 0.04
CREASE_METRES = 0.0016
LEAST_CREASE_METRES = 0.0005
CAMERA_METRES = 0.2


@dataclass(frozen=True, eq=False)
class Pins:
    """Vertices that should move, seen from the front."""

    vertices: Int[np.ndarray, " N"]
    shifts: Float[np.ndarray, "N 2"]


def _depths(surface: Surface, xs: Float[np.ndarray, " W"], ys: Float[np.ndarray, "*W H"]) -> Float[np.ndarray, "W H"]:
    x, y = np.broadcast_arrays(xs[:, None], ys)
    origins = np.stack([x, y, np.full(x.shape, CAMERA_METRES)], axis=-1).reshape(-1, 3)
    return CAMERA_METRES - surface.cast(origins, np.array([0.0, 0.0, -1.0]))[1].reshape(x.shape)


def _eye_outline(surface: Surface, lids: Float[np.ndarray, "N 3"]) -> Float[np.ndarray, "2 stations 2"] | None:
    """Points on the lower and the upper edge of the opening near `lids`, if there is one."""
    low, high = lids.min(0) - EYE_MARGIN_METRES, lids.max(0) + EYE_MARGIN_METRES
    xs, ys = (np.arange(low[axis], high[axis], PIXEL_METRES) for axis in range(2))
    lid_depth = np.polyval(np.polyfit(lids[:, 0], lids[:, 2], 2), xs)
    labels, count = ndimage.label(_depths(surface, xs, ys) < lid_depth[:, None] - SOCKET_DEPTH_METRES)
    sizes = np.bincount(labels.ravel(), minlength=count + 1)
    sizes[np.r_[0, labels[[0, -1]].ravel(), labels[:, [0, -1]].ravel()]] = 0
    opening: Bool[np.ndarray, "W H"] = labels == sizes.argmax()
    columns = np.flatnonzero(opening.any(1))
    extent = np.array([len(columns), opening.sum(1).max()]) * PIXEL_METRES
    if not sizes.any() or (extent < LEAST_OPENING_METRES).any():
        return None
    edges = ys[opening[columns].argmax(1)], ys[::-1][opening[columns, ::-1].argmax(1)]
    return np.array([_stations(xs[columns], edge) for edge in edges])


def _stations(xs: Float[np.ndarray, " N"], ys: Float[np.ndarray, " N"]) -> Float[np.ndarray, "stations 2"]:
    across = xs[0] + STATIONS * (xs[-1] - xs[0])
    return np.c_[across, np.interp(across, xs, ys)]


def _follow(
    xs: Float[np.ndarray, " N"],
    start: Float[np.ndarray, "stations 2"],
    end: Float[np.ndarray, "stations 2"],
    order: int,
) -> Float[np.ndarray, "N 2"]:
    """The smooth shift, at each `x`, that takes one traced line to another."""
    along = np.interp(xs, start[:, 0], STATIONS)
    return np.asarray(polynomial.polyval(along, polynomial.polyfit(STATIONS, end - start, order)).T)


def eye_pins(template: Template, head: Surface, scan: Surface, side: str) -> Pins | None:
    """How the lids of one eye must move to frame the scan's opening. None if it has none: shut, or filled in."""
    lids = [template.paths[f"{level}_lid_{side}"] for level in ("lower", "upper")]
    margin = head.vertices[np.concatenate(lids)]
    theirs = _eye_outline(scan, margin)
    if theirs is None:
        return None
    ours = [_stations(*head.vertices[lid[np.argsort(head.vertices[lid, 0])], :2].T) for lid in lids]
    shifts = [_follow(head.vertices[lid, 0], ours[k], theirs[k], LID_ORDER) for k, lid in enumerate(lids)]
    corners = (shifts[0][[0, -1]] + shifts[1][[0, -1]]) / 2
    for shift in shifts:
        along = np.linspace(0, 1, len(shift))
        shift += np.c_[(1 - along) ** 4, along**4] @ (corners - shift[[0, -1]])
    lashes = np.concatenate([template.paths[f"{level}_lashes_{side}"] for level in ("lower", "upper")])
    beside = np.linalg.norm(head.vertices[lashes, None] - margin, axis=2).argmin(1)
    if len(lashes) == len(margin):
        beside = np.arange(len(margin))
    return Pins(np.concatenate([*lids, lashes]), np.concatenate([*shifts, np.concatenate(shifts)[beside]]))


def _mouth_line(surface: Surface, seam: Float[np.ndarray, "N 3"]) -> Float[np.ndarray, "stations 2"] | None:
    """The unbroken sharp valley near `seam`, from corner to corner."""
    xs = np.arange(seam[0, 0] - LIP_MARGIN_METRES, seam[-1, 0] + LIP_MARGIN_METRES, 2 * PIXEL_METRES)
    offsets = np.arange(-LIP_SEARCH_METRES, LIP_SEARCH_METRES, PIXEL_METRES)
    middle, depth = (np.interp(xs, seam[:, 0], seam[:, axis])[:, None] for axis in (1, 2))
    depths = np.maximum(_depths(surface, xs, middle + offsets), depth - 3 * SOCKET_DEPTH_METRES)
    reach = round(CREASE_METRES / PIXEL_METRES)
    flanks = np.pad(depths, ((0, 0), (reach, reach)), mode="edge")
    valleys = (flanks[:, : -2 * reach] + flanks[:, 2 * reach :]) / 2 - depths
    valleys[:, :reach] = valleys[:, -reach:] = 0
    rows = _strongest_path(np.sqrt(valleys.clip(0, CREASE_METRES) / CREASE_METRES) + valleys / SOCKET_DEPTH_METRES)
    strength = ndimage.median_filter(valleys[np.arange(len(xs)), rows], 3)
    runs, _ = ndimage.label(strength > LEAST_CREASE_METRES)
    run = np.flatnonzero((runs == runs[len(xs) // 2]) & (runs > 0))
    if len(run) < len(xs) / 3 or run[0] == 0 or run[-1] == len(xs) - 1:
        return None
    return _stations(xs[run], (middle[:, 0] + offsets[rows])[run])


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
    ours, theirs = _mouth_line(head, seam), _mouth_line(scan, seam)
    if ours is None or theirs is None:
        return None
    ours[:, 1] = np.interp(ours[:, 0], seam[:, 0], seam[:, 1])
    lips = np.r_[upper, template.paths["lower_lip"]]
    return Pins(lips, _follow(head.vertices[lips, 0], ours, theirs, LIP_ORDER))
