"""Everything about the rig that is the same for every head of a pack, worked out on its mean head."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Float, Float32, Int

from headsmith.core.pack import Pack, encode_arrays, update_pack
from headsmith.core.surface import neighbour_mean, smoothstep, unit, vertex_normals
from headsmith.core.template import Template
from headsmith.geometry.cavity import Cavity
from headsmith.geometry.eyelids import MARGIN_LIFT_M, Eyelids, fit_eyeball
from headsmith.geometry.folds import Folds
from headsmith.geometry.lips import Lips
from headsmith.geometry.neck import Neck
from headsmith.geometry.rig import RIG_ARRAYS, Rig
from headsmith.geometry.rigged_skin import JOINT_NAMES
from headsmith.geometry.shape_model import ShapeModel
from headsmith.training.registration.surface import Surface
from headsmith.training.template.build import reference_template
from headsmith.training.template.correspond import correspond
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
NECK_JOINT_REACH = (0.015, 0.095)
CORNER_REACH = (0.003, 0.008)
CAVITY_REACH = (0.0015, 0.008)
CORNER_BLUR_M = 0.0016
CHEEK_THICKNESS_M = 0.005
FUNNEL_LENGTH_M = 0.014
EYE_ZONE_M = 0.018
LEAST_LID_THICKNESS_M = 0.0015
"""It clears the cornea even halfway through a blink, when a blendshape cuts the arc short."""
SOCKET_DEPTH_M = 0.0022
CLEARANCE_SLOPE = 0.65
EYEBALL_RADII_M = np.arange(0.012, 0.0151, 0.00025)
LEAST_CORNER_SHARE = 2e-3
LEAST_FUNNEL_SHARE = 1e-4
FOLD_BLUR_SHARE = 0.7
"""How far a vertex moves toward its neighbours in one step of the blur that undoes folds."""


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
        MARGIN_LIFT_M + CLEARANCE_SLOPE * distances, np.where(socket, SOCKET_DEPTH_M, LEAST_LID_THICKNESS_M)
    )
    funnel = Falloff(mean, template.polygons, even=True).blend(margin)
    funnel *= (socket * (0.45 + 0.55 * np.exp(-distances / FUNNEL_LENGTH_M * 2)))[:, None]
    return Eyelids(
        zone=zone,
        upper=np.searchsorted(zone, upper),
        lower=np.searchsorted(zone, lower),
        upper_lashes=np.searchsorted(zone, lines[2]),
        lower_lashes=np.searchsorted(zone, lines[3]),
        seat_spread=falloff.spread(margin, *SEAT_REACH)[zone],
        slide_spread=falloff.spread(np.concatenate(lines), *SLIDE_REACH)[zone],
        hug=np.maximum(smoothstep(*HUG_REACH[::-1], distances), socket)[zone],
        socket=socket[zone],
        clearance=clearance[zone],
        socket_spread=sparse.csr_array(funnel[zone] * (funnel[zone] > LEAST_FUNNEL_SHARE)),
        mean_radius=radius,
        mean_width=float(abs(mean[upper[-1], 0] - mean[upper[0], 0])),
    )


def _weights(above_ring: Float[np.ndarray, " V"], jaw: Float[np.ndarray, " V"]) -> Float32[np.ndarray, "V J"]:
    neck = smoothstep(*NECK_JOINT_REACH[::-1], above_ring) * (1 - jaw)
    weights = np.zeros((len(jaw), len(JOINT_NAMES)), np.float32)
    weights[:, :3] = np.c_[neck, 1 - neck - jaw, jaw].clip(0)
    return weights


def _corner_blur(template: Template, falloff: Falloff) -> sparse.csr_array:
    corners = [vertex for name, vertex in template.landmarks.items() if name.startswith(("eye_", "mouth_corner"))]
    lengths = CORNER_BLUR_M * smoothstep(*CORNER_REACH[::-1], falloff.distances(np.array(corners)))
    blurred = np.flatnonzero(lengths)
    sources = np.union1d(blurred, falloff.edges[blurred].indices)
    pick = sparse.eye_array(falloff.count, format="csr")
    shares = falloff.smooth(pick[:, sources].toarray(), lengths)[blurred]
    shares[shares < LEAST_CORNER_SHARE] = 0
    change = sparse.csr_array(shares / shares.sum(1, keepdims=True)) @ pick[sources] - pick[blurred]
    return sparse.csr_array(pick + pick[:, blurred] @ change)


def _cavity(
    template: Template, mean: Float[np.ndarray, "V 3"], falloff: Falloff, contact: Int[np.ndarray, " L"]
) -> Cavity:
    regions = template.regions
    inside = falloff.enclosed(contact, template.landmarks["crown"])
    distances = falloff.distances(contact)
    depth = smoothstep(*CAVITY_REACH, distances)
    wall = np.flatnonzero(inside & (depth > 0) & (regions["mouth_interior"] > 0.25))
    intricate = (
        inside | (depth == 0) | (regions["nose"] + regions["eyelids"] + regions["eye_sockets"] + regions["ears"] > 0.1)
    )
    cover = Surface(mean, template.triangles[~intricate[template.triangles].any(1)])
    in_flesh = mean - vertex_normals(mean, template.triangles) * CHEEK_THICKNESS_M / 2
    binding = cover.matrix(cover.nearest(in_flesh[wall]))
    offsets, outward = sparse.eye_array(len(mean), format="csr")[wall] - binding, unit(binding @ cover.normals)
    least = CHEEK_THICKNESS_M * depth[wall]
    heights = sum(
        sparse.kron(sparse.diags_array(along) @ offsets, [axis])
        for along, axis in zip(outward.T, np.eye(3), strict=True)
    )
    return Cavity(
        wall, sparse.csr_array(heights), outward, least, neighbour_mean(template.polygons, len(mean))[wall][:, wall]
    )


def _blur(falloff: Falloff, ring: Int[np.ndarray, " ring"]) -> sparse.csr_array:
    """Near neighbours count for far more, or the motion across a wide triangle would be shared with a narrow one."""
    identity, nearness = sparse.eye_array(falloff.count, format="csr"), falloff.edges.power(-2.0)
    free = sparse.diags_array(FOLD_BLUR_SHARE * ~np.isin(np.arange(falloff.count), ring))
    return sparse.csr_array(identity + free @ (sparse.diags_array(1 / nearness.sum(1)) @ nearness - identity))


def make_rig(template: Template, raw_mean: Float[np.ndarray, "V 3"]) -> Rig:
    """The default topology is subdivided for LOD 0. A studio's own is LOD 0 as it stands, with its own corners."""
    head = Hm08Head()
    reference, is_default = reference_template(head), np.array_equal(template.polygons, head.polygons)
    detailed = (template.vertices if is_default else raw_mean).astype(float)
    corner_blur = _corner_blur(template, Falloff(detailed, template.polygons))
    mean = detailed + corner_blur @ (raw_mean - detailed)
    falloff, ring = Falloff(mean, template.polygons), template.paths["neck_ring"]
    contact = (template.paths["upper_lip"], template.paths["lower_lip"])
    lips = Lips(*contact, mean[contact[0], 0], mean[contact[1], 0], falloff.spread(np.concatenate(contact), *LIP_REACH))
    # A studio's ring may lie far out on the shoulders, so the neck is measured from where ours would be, too.
    binding = correspond(template, reference)
    above_ring = Falloff(reference.vertices, reference.polygons).distances(reference.paths["neck_ring"])
    above_ring = np.minimum(binding @ above_ring, falloff.distances(ring))
    closed = mean + lips.closing(mean)[:, None] * (0, 1, 0)
    expressions = make_expressions(template, closed, falloff, lips, head=head, binding=binding, above_ring=above_ring)
    base = smoothstep(*NECK_BASE_REACH[::-1], falloff.distances(ring))
    rig = Rig(
        corner_blur=corner_blur,
        corner_detail=(detailed - corner_blur @ detailed).astype(np.float32),
        neck=Neck(ring, falloff.spread(ring, *NECK_REACH), base, mean),
        lips=lips,
        left_eye=_eyelids(template, mean, falloff, "left"),
        right_eye=_eyelids(template, mean, falloff, "right"),
        cavity=_cavity(template, mean, falloff, np.concatenate(contact)),
        folds=Folds(mean, _blur(falloff, ring)),
        expressions=expressions,
        weights=_weights(above_ring, expressions.jaw_weights),
        lods=(),
    )
    skin = rig.fit(raw_mean)
    lods = make_lods(template, rig, skin, subdivided=is_default)
    return replace(rig, folds=replace(rig.folds, rest=skin.vertices), lods=tuple(lods))


def build_rig(pack_folder: Path) -> Pack:
    """Write the rig and the LODs into a pack that has its template and its shape model."""
    pack = Pack.open(pack_folder)
    rig = make_rig(Template.load(pack), ShapeModel(pack).mean)
    stored = {RIG_ARRAYS: rig} | {f"skin_lod{index}": lod for index, lod in enumerate(rig.lods)}
    return update_pack(
        pack_folder, {f"{name}.safetensors": encode_arrays(part.to_arrays()) for name, part in stored.items()}
    )
