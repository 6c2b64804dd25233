"""The four levels of detail of a template's skin."""

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Int

from headsmith.core.template import Template
from headsmith.geometry.lod import SkinLod
from headsmith.geometry.rig import Rig
from headsmith.geometry.rigged_skin import RiggedSkin
from headsmith.training.template.build import triangle_corners
from headsmith.training.template.decimate import Decimator
from headsmith.training.template.levels import Level
from headsmith.training.template.subdivide import subdivide

SKIN_TRIANGLES = (9000, 3000, 1000)
"""The most at LODs 1 to 3, which leaves the rest of 14,000, 4,000 and 1,200 to the parts."""
POSES = (("eyeBlinkLeft", "eyeBlinkRight", "jawOpen"), ("mouthSmileLeft", "mouthSmileRight", "browInnerUp"))
POSE_WEIGHT = 0.4
IMPORTANCE = {"face": 2.0, "nose": 3.0, "lips": 4.0, "eyelids": 5.0, "ears": 0.6, "mouth_interior": -0.97}
LINES = ("upper_lip", "lower_lip", "upper_lid", "lower_lid", "upper_lashes", "lower_lashes")
FAR_STATIONS = (0.07, 0.25, 0.5, 0.75, 0.93)
NEAR_STATIONS = (*FAR_STATIONS, 0.025, 0.15, 0.37, 0.63, 0.85, 0.975)
"""Places across the mouth where both lips keep a vertex: on the last LOD, and on the others."""
KEPT_CLEARANCE = 0.55
"""How much of its ends' clearance from the eyeball the middle of a lid's edge keeps, open and shut."""
MARGIN_DIP_M = 0.0005
SOCKET_IMPORTANCE = 0.05
HIDDEN_SHARE = 0.75


def _posed(skin: RiggedSkin, names: tuple[str, ...]) -> np.ndarray:
    return np.asarray(skin.shape_offsets[[skin.shape_names.index(name) for name in names]].sum(0), float)


def _decimator(template: Template, rig: Rig, skin: RiggedSkin) -> Decimator:
    rest, regions = skin.vertices.astype(float), template.regions
    poses = [_posed(skin, names) for names in POSES]
    importance = 1 + np.sum([regions[name] * weight for name, weight in IMPORTANCE.items()], 0)
    least, centres = np.full(len(rest), -np.inf), np.zeros((len(rest), 3))
    for eye, centre, radius in zip((rig.left_eye, rig.right_eye), skin.eye_centers, skin.eye_radii, strict=True):
        wanted = radius + KEPT_CLEARANCE * eye.clearance - MARGIN_DIP_M * (eye.clearance < MARGIN_DIP_M)
        least[eye.zone], centres[eye.zone] = np.where(eye.socket, -np.inf, wanted), centre
        importance[eye.zone[eye.socket]] = SOCKET_IMPORTANCE
    from_eye = np.stack([rest, rest + poses[0]]) - centres

    def above_eyeballs(triangles: Int[np.ndarray, "T 3"]) -> bool:
        following = triangles[:, [1, 2, 0]]
        middles = np.linalg.norm(from_eye[:, triangles] + from_eye[:, following], axis=-1)
        return bool((middles >= least[triangles] + least[following]).all())

    lines = [path for name, path in template.paths.items() if name.startswith(LINES)]
    features = np.c_[rest, *(POSE_WEIGHT * pose for pose in poses)]
    return Decimator(template, features, importance, lines, above_eyeballs)


def _locked(rig: Rig, stations: tuple[float, ...]) -> Int[np.ndarray, " count"]:
    """The neck ring, and vertices opposite each other on the lips, which would otherwise part."""
    upper, lower = rig.lips.upper_places, rig.lips.lower_places
    kept = abs(lower[:, None] - np.interp(stations, (0, 1), lower[[0, -1]])).argmin(0)
    opposite = abs(upper[:, None] - lower[kept]).argmin(0)
    return np.asarray(np.r_[rig.neck.ring, rig.lips.lower[kept], rig.lips.upper[opposite], rig.lips.upper[[0, -1]]])


def make_lods(template: Template, rig: Rig, skin: RiggedSkin, *, subdivided: bool) -> list[SkinLod]:
    """LOD 0 is the template, `subdivided` or as it is. The last two have no sockets, and the last no mouth cavity."""
    identity = sparse.eye_array(len(skin.vertices), format="csr")
    control = Level(identity, template.polygons, template.uvs[template.polygon_uvs], triangle_corners(template))

    levels = [subdivide(template, skin.vertices.astype(float)) if subdivided else control]
    decimator = _decimator(template, rig, skin)
    steps = ((None, NEAR_STATIONS), ("eye_sockets", NEAR_STATIONS), ("mouth_interior", FAR_STATIONS))
    for budget, (hidden, stations) in zip(SKIN_TRIANGLES, steps, strict=True):
        if hidden:
            decimator.remove(template.regions[hidden] > HIDDEN_SHARE)
        levels.append(
            decimator.reduce(budget, _locked(rig, stations)) if hidden or len(template.triangles) > budget else control
        )
    return [level.packed(template.paths["neck_ring"]) for level in levels]
