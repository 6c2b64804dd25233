"""Everything about the rig that is the same for every head of a pack, worked out on its mean head."""

from pathlib import Path

import numpy as np
from jaxtyping import Float, Float32

from headsmith.core.pack import Pack, encode_arrays, update_pack
from headsmith.core.surface import smoothstep
from headsmith.core.template import Template
from headsmith.geometry.eyelids import MARGIN_LIFT_M, Eyelids, fit_eyeball
from headsmith.geometry.lips import Lips
from headsmith.geometry.neck import Neck
from headsmith.geometry.rig import RIG_ARRAYS, Rig
from headsmith.geometry.rigged_skin import JOINT_NAMES
from headsmith.geometry.shape_model import ShapeModel
from headsmith.training.template.face_units import make_expressions
from headsmith.training.template.falloff import Falloff
from headsmith.training.template.hm08 import Hm08Head
from headsmith.training.template.lods import make_lods

# Each pair is the distance along the skin, in metres, within which an influence is full, and beyond which it is gone.
LIP_REACH = (0.002, 0.018)
SEAT_REACH = (0.002, 0.013)
SLIDE_REACH = (0.0, 0.012)
HUG_REACH = (0.004, 0.011)
NECK_REACH = (0.0, 0.09)
NECK_BASE_REACH = (0.0, 0.03)
NECK_JOINT_REACH = (0.015, 0.09)
EYE_ZONE_M = 0.018
LID_THICKNESS_M = 0.0015
"""The least, which clears the cornea even halfway through a blink, when a blendshape cuts the arc short."""
SOCKET_DEPTH_M = 0.0022
CLEARANCE_SLOPE = 0.65
EYEBALL_RADII_M = np.arange(0.012, 0.0146, 0.00025)


def _eyelids(template: Template, mean: Float[np.ndarray, "V 3"], falloff: Falloff, side: str) -> Eyelids:
    lines = [template.paths[f"{level}_{line}_{side}"] for line in ("lid", "lashes") for level in ("upper", "lower")]
    upper, lower = lines[:2]
    margin = np.r_[upper, lower]
    distances, socket = falloff.distances(margin), falloff.enclosed(margin, template.landmarks["crown"])
    socket &= np.isfinite(distances)
    zone = np.flatnonzero(socket | (distances < EYE_ZONE_M))

    def miss(radius: float) -> float:
        return float(np.std(np.linalg.norm(mean[margin] - fit_eyeball(mean[upper], mean[lower], radius), axis=1)))

    radius = float(min(EYEBALL_RADII_M, key=miss))
    clearance = np.minimum(
        MARGIN_LIFT_M + CLEARANCE_SLOPE * distances, np.where(socket, SOCKET_DEPTH_M, LID_THICKNESS_M)
    )
    return Eyelids(
        zone,
        *(np.searchsorted(zone, line) for line in lines),
        seat_spread=falloff.spread(margin, *SEAT_REACH)[zone],
        slide_spread=falloff.spread(np.concatenate(lines), *SLIDE_REACH)[zone],
        hug=np.maximum(smoothstep(*HUG_REACH[::-1], distances), socket)[zone],
        socket=socket[zone],
        clearance=clearance[zone],
        directions=(mean[zone] - fit_eyeball(mean[upper], mean[lower], radius)) / radius,
        mean_radius=radius,
        mean_width=float(abs(mean[upper[-1], 0] - mean[upper[0], 0])),
    )


def _weights(template: Template, falloff: Falloff, jaw: Float[np.ndarray, " V"]) -> Float32[np.ndarray, "V J"]:
    neck = smoothstep(*NECK_JOINT_REACH[::-1], falloff.distances(template.paths["neck_ring"]))
    neck = np.maximum(neck, falloff.smooth(template.regions["neck"][:, None], 0.015)[:, 0] ** 4 * 0.5) * (1 - jaw)
    weights = np.zeros((len(jaw), len(JOINT_NAMES)), np.float32)
    weights[:, :3] = np.c_[neck, 1 - neck - jaw, jaw].clip(0)
    return weights


def make_rig(template: Template, mean: Float[np.ndarray, "V 3"]) -> Rig:
    mean = mean.astype(float)
    falloff, ring = Falloff(mean, template.polygons), template.paths["neck_ring"]
    upper, lower = template.paths["upper_lip"], template.paths["lower_lip"]
    lips = Lips(upper, lower, falloff.spread(np.r_[upper, lower], *LIP_REACH))
    closed = mean + lips.closing(mean)[:, None] * (0, 1, 0)
    expressions = make_expressions(template, closed, falloff, lips)
    base = smoothstep(*NECK_BASE_REACH[::-1], falloff.distances(ring))
    rig = Rig(
        neck=Neck(ring, falloff.spread(ring, *NECK_REACH), base, mean),
        lips=lips,
        left_eye=_eyelids(template, mean, falloff, "left"),
        right_eye=_eyelids(template, mean, falloff, "right"),
        expressions=expressions,
        weights=_weights(template, falloff, expressions.jaw_weights),
    )
    return Rig.from_arrays(rig.to_arrays())


def build_rig(pack_folder: Path) -> Pack:
    """Write the rig and the LODs into a pack that has its template and its shape model.

    The default topology is subdivided for LOD 0. A studio's own is LOD 0 as it stands.
    """
    pack = Pack.open(pack_folder)
    template = Template.load(pack)
    rig = make_rig(template, ShapeModel(pack).mean)
    lods = make_lods(template, rig, subdivided=np.array_equal(template.polygons, Hm08Head().polygons))
    stored = {RIG_ARRAYS: rig} | {f"skin_lod{index}": lod for index, lod in enumerate(lods)}
    return update_pack(
        pack_folder, {f"{name}.safetensors": encode_arrays(part.to_arrays()) for name, part in stored.items()}
    )
