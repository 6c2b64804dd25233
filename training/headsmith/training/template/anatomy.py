"""The regions, paths and landmarks of the template, found on `hm08`."""

import numpy as np
from jaxtyping import Bool, Float, Int

from headsmith.core.surface import neighbour_mean, smoothstep
from headsmith.training.template.hm08 import CROWN, Hm08Head

# In hm08's numbers.
MIDLINE_LANDMARKS = {
    "crown": CROWN,
    "hairline": 983,
    "glabella": 227,
    "nasion": 136,
    "nose_tip": 297,
    "subnasale": 343,
    "upper_lip": 455,
    "lower_lip": 492,
    "chin": 5211,
    "menton": 5296,
    "throat": 797,
}
# The left one of each pair is the vertex nearest to this point of the reference head, in metres.
PAIRED_LANDMARKS = {
    "ala": (0.0195, -0.038, 0.023),
    "brow_inner": (0.012, 0.016, 0.023),
    "brow_middle": (0.034, 0.020, 0.018),
    "brow_outer": (0.053, 0.013, 0.001),
    "cheekbone": (0.050, -0.022, 0.005),
    "jaw_angle": (0.053, -0.075, -0.052),
    "tragus": (0.073, -0.025, -0.0635),
    "lobe": (0.073, -0.047, -0.065),
    "ear_top": (0.079, 0.005, -0.075),
}
# The centre and radii, in metres, of the patches where skin colour is measured. The second is mirrored.
FOREHEAD = ((0.0, 0.046, 0.012), (0.042, 0.019, 0.04))
CHEEK = ((0.043, -0.036, 0.006), (0.020, 0.018, 0.03))
# The edge of the scalp: its height at each depth, in metres.
HAIRLINE = ((-0.16, -0.06), (-0.115, -0.055), (-0.09, -0.005), (-0.05, 0.005), (-0.028, 0.035), (-0.01, 0.068))
HAIRLINE_SOFTNESS_M = 0.008


def _halves(
    loop: Int[np.ndarray, " length"], start: int, vertices: Float[np.ndarray, "V 3"]
) -> tuple[Int[np.ndarray, " half"], Int[np.ndarray, " half"]]:
    """The upper and the lower way from `start` to the vertex opposite. Both hold the two ends."""
    loop = np.roll(loop, -loop.tolist().index(start))
    half = len(loop) // 2
    lower, upper = sorted((loop[: half + 1], np.r_[loop[0], loop[: half - 1 : -1]]), key=lambda v: vertices[v, 1].sum())
    return upper, lower


def from_middle(loop: Int[np.ndarray, " length"], vertices: Float[np.ndarray, "V 3"], axis: int) -> np.ndarray:
    """A loop from where it crosses the midline furthest along `axis`, going to the left first."""
    crossings = np.flatnonzero((vertices[loop, 0] > 0) != (vertices[np.roll(loop, -1), 0] > 0))
    crossing = crossings[vertices[loop[crossings], axis].argmax()]
    loop = np.roll(loop, -min(crossing, (crossing + 1) % len(loop), key=lambda place: abs(vertices[loop[place], 0])))
    return loop if vertices[loop[1], 0] > vertices[loop[-1], 0] else np.roll(loop[::-1], 1)


def find_paths(head: Hm08Head, vertices: Float[np.ndarray, "V 3"]) -> dict[str, Int[np.ndarray, " length"]]:
    paths = {
        "neck_ring": from_middle(head.loop("neck_ring"), vertices, 2),
        "lip_outline": from_middle(head.loop("lip_outline"), vertices, 1),
    }
    contact = from_middle(head.loop("lip_contact"), vertices, 1)
    corner = int(vertices[contact, 0].argmax())
    paths["upper_lip"] = np.r_[contact[-corner:], contact[: corner + 1]]
    paths["lower_lip"] = contact[corner : len(contact) - corner + 1][::-1]
    margin = head.loop("lid_margin")
    inner = vertices[margin[vertices[margin, 0].argmin()]]
    for name, loop_name in (("lid", "lid_margin"), ("lashes", "lash_line"), ("crease", "lid_crease")):
        loop = head.loop(loop_name)
        start = loop[np.linalg.norm((vertices[loop] - inner * (0.5, 1, 1))[:, :2], axis=1).argmin()]
        for level, path in zip(("upper", "lower"), _halves(loop, int(start), vertices), strict=True):
            paths[f"{level}_{name}_left"], paths[f"{level}_{name}_right"] = path, head.mirror[path]
    return paths


def corner_landmarks(
    paths: dict[str, Int[np.ndarray, " length"]], vertices: Float[np.ndarray, "V 3"]
) -> dict[str, int]:
    """The landmarks that lie on the lids' margins and the lips' contact lines."""
    marks = {"mouth_corner_right": paths["upper_lip"][0], "mouth_corner_left": paths["upper_lip"][-1]}
    for side in ("left", "right"):
        marks[f"eye_inner_{side}"], marks[f"eye_outer_{side}"] = paths[f"upper_lid_{side}"][[0, -1]]
    for lip in ("upper_lip", "lower_lip"):
        marks[f"{lip}_contact"] = paths[lip][abs(vertices[paths[lip], 0]).argmin()]
    return {name: int(vertex) for name, vertex in marks.items()}


def find_landmarks(
    head: Hm08Head, vertices: Float[np.ndarray, "V 3"], paths: dict[str, Int[np.ndarray, " length"]]
) -> dict[str, int]:
    hidden = np.unique(head.polygons[head.patch("mouth_cavity") | head.patch("socket")])
    outside = np.setdiff1d(np.arange(len(vertices)), hidden)
    left = {
        name: outside[np.linalg.norm(vertices[outside] - point, axis=1).argmin()]
        for name, point in PAIRED_LANDMARKS.items()
    }
    return (
        {name: int(head.ours(vertex)) for name, vertex in MIDLINE_LANDMARKS.items()}
        | {f"{name}_left": int(vertex) for name, vertex in left.items()}
        | {f"{name}_right": int(head.mirror[vertex]) for name, vertex in left.items()}
        | corner_landmarks(paths, vertices)
    )


def find_regions(head: Hm08Head, vertices: Float[np.ndarray, "V 3"]) -> dict[str, Float[np.ndarray, " V"]]:
    """A region that an edge loop bounds is 0.5 on that loop, so that `> 0.5` is its inside."""
    blur = neighbour_mean(head.polygons, len(vertices))
    folded = np.c_[abs(vertices[:, 0]), vertices[:, 1:]]

    def touched(polygons: Bool[np.ndarray, " Q"]) -> Float[np.ndarray, " V"]:
        return np.isin(np.arange(len(vertices)), head.polygons[polygons]) * 1.0

    def within(name: str) -> Float[np.ndarray, " V"]:
        weights = touched(head.patch(name))
        weights[head.loop(name)] = 0.5
        return np.asarray(np.maximum(weights, weights[head.mirror]))

    def ellipsoid(centre: tuple[float, ...], radii: tuple[float, ...]) -> Float[np.ndarray, " V"]:
        return smoothstep(1.15, 0.85, np.linalg.norm((folded - centre) / radii, axis=1))

    mouth, sockets, ears = within("mouth_cavity"), within("socket"), within("ear")
    outside = (mouth < 1) & (sockets < 1)
    nose = np.linalg.norm(head.target("nose/nose-trans-forward"), axis=1)
    above_lip = smoothstep(-0.050, -0.045, vertices[:, 1])
    hairline = np.interp(vertices[:, 2], *np.transpose(HAIRLINE))
    scalp = smoothstep(-HAIRLINE_SOFTNESS_M, HAIRLINE_SOFTNESS_M, vertices[:, 1] - hairline) * (1 - ears) * outside
    face = blur @ within("face") * outside
    under_jaw = smoothstep(-0.098, -0.108, vertices[:, 1] + 0.6 * np.minimum(vertices[:, 2], 0) * (folded[:, 0] > 0.02))
    face = np.where(outside & (within("face") == 1) & (blur @ outside < 1), 1, face)
    return {
        "face": face,
        "lips": within("lip_outline") * (1 - mouth),
        "ears": ears,
        "eyelids": within("orbit") * (1 - sockets),
        "nose": smoothstep(0.6, 0.97, nose / nose.max()) * outside * above_lip,
        "neck": np.maximum(blur @ (1 - within("neck_top")), under_jaw * (1 - face)) * outside,
        "scalp": scalp,
        "mouth_interior": mouth,
        "eye_sockets": sockets,
        "forehead_cheeks": np.maximum(ellipsoid(*FOREHEAD), ellipsoid(*CHEEK)) * outside,
    }
