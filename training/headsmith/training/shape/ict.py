"""ICT-FaceKit's light-stage model of identity, carried to our topology."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np
from jaxtyping import Float, Int

from headsmith.core.errors import InputError
from headsmith.core.surface import smoothstep
from headsmith.core.template import Template
from headsmith.training.registration.pose import Pose, pose_from_points
from headsmith.training.registration.prior import SLIDER_DEVIATION, Prior
from headsmith.training.registration.surface import Surface
from headsmith.training.registration.wrap import fit_prior, wrap
from headsmith.training.shape.sliders import slider_offsets
from headsmith.training.template.hm08 import Hm08Head

METRES_PER_UNIT = 0.01
# In the 68-point markup.
POSE_MARKS = {"nasion": 27, "nose_tip": 30, "menton": 8, "eye_outer_left": 45, "eye_outer_right": 36}
GUIDE_MARKS = {"upper_lip": 51, "lower_lip": 57}
UPPER_LIP_MARKS, LOWER_LIP_MARKS = (49, 50, 52, 53), (55, 56, 58, 59)
TRANSFER_STIFFNESS = 0.5
EAR_BLEND_RINGS = 3
EAR_ROUNDING = 0.55
EAR_BLEND_STIFFNESS = 0.01
TRANSFER_COSINES = (0, 0.7)
"""Between our normal and ICT's: where its modes start to be trusted, and where they are in full."""


@dataclass(frozen=True, eq=False)
class IctModel:
    """In metres, in ICT's own topology and frame."""

    mean: Float[np.ndarray, "N 3"]
    modes: Float[np.ndarray, "M N 3"]
    triangles: Int[np.ndarray, "T 3"]
    marks: Int[np.ndarray, " 68"]
    skin_vertices: int
    """The skin comes first, with the insides of the mouth and the sockets. Teeth, eyes and lashes follow."""

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with np.load(path) as arrays:
                return cls(
                    arrays["neutral"].astype(float) * METRES_PER_UNIT,
                    arrays["identity_modes"].astype(np.float32) * np.float32(METRES_PER_UNIT),
                    arrays["triangles"],
                    arrays["landmarks68"],
                    int(arrays["part_starts"][arrays["part_names"].tolist().index("gums_tongue")]),
                )
        except (OSError, KeyError, ValueError, BadZipFile) as error:
            raise InputError(f"cannot read ICT's face model {path}: {error}") from None


def makehuman_prior(template: Template, head: Hm08Head) -> Prior:
    """What is known of heads before any scan is wrapped: MakeHuman's own controls."""
    reference, sliders = head.head(), slider_offsets(head)
    macros = [head.head(gender=1), head.head(old=1), *(head.head(races={race: 1}) for race in ("asian", "caucasian"))]
    spread = np.concatenate([np.array(macros) - reference, SLIDER_DEVIATION * (sliders[:, 1] - sliders[:, 0])])
    return Prior(template, template.vertices.astype(float), spread)


def register_ict(ict: IctModel, template: Template, head: Hm08Head) -> Prior:
    """ICT's mean head and identity modes on the template. The mean is symmetric; the modes keep their asymmetry."""
    prior = makehuman_prior(template, head)
    marks = ict.mean[ict.marks]
    ours = prior.mean[[template.landmarks[name] for name in POSE_MARKS]]
    found = pose_from_points(ours, marks[list(POSE_MARKS.values())])
    pose = Pose(1.0, np.eye(3), found.translation)
    marks = pose.from_mesh(marks)
    scan = Surface(pose.from_mesh(ict.mean), ict.triangles[(ict.triangles < ict.skin_vertices).all(1)])

    guides = {template.landmarks[name]: marks[mark] for name, mark in GUIDE_MARKS.items()}
    outline = template.paths["lip_outline"]
    likely = fit_prior(prior, scan, guides)
    above = likely[outline, 1] > likely[template.landmarks["mouth_corner_left"], 1]
    for lip, lip_marks in ((outline[above], UPPER_LIP_MARKS), (outline[~above], LOWER_LIP_MARKS)):
        guides |= {int(lip[abs(likely[lip, 0] - marks[mark, 0]).argmin()]): marks[mark] for mark in lip_marks}
    mean = wrap(prior, scan, likely, guides).vertices
    mean = head.symmetric(_with_reference_ears(prior, mean))

    spots = scan.nearest(mean)
    agreement = (Surface(mean, template.triangles).normals * scan.triangle_normals[spots.triangles]).sum(1)
    sampled = np.array([scan.at(spots, mode) for mode in ict.modes])
    trust = prior.well_wrapped * smoothstep(*TRANSFER_COSINES, agreement)
    return Prior(template, mean, prior.smoothed(sampled, trust, TRANSFER_STIFFNESS))


def _with_reference_ears(prior: Prior, wrapped: Float[np.ndarray, "V 3"]) -> Float[np.ndarray, "V 3"]:
    """MakeHuman's ears are cleaner than a wrap leaves them, so they take only the size and the set of the scan's."""
    ears = prior.region("ears") > 0.5
    offsets = wrapped - prior.mean
    for side in (-1, 1):
        ear = ears & (side * prior.mean[:, 0] > 0)
        places = np.c_[prior.mean[ear], np.ones(ear.sum())]
        offsets[ear] = places @ np.linalg.lstsq(places, offsets[ear])[0]
    free = (prior.softened(ears * 1.0, EAR_BLEND_RINGS) > 0) & ~ears
    head = prior.mean + np.where(
        free[:, None], prior.smoothed(offsets[None], 1.0 - free, EAR_BLEND_STIFFNESS)[0], offsets
    )
    # They are a cage for subdivision, with corners that the surface would never reach; our heads pass through them.
    return np.asarray(
        head + EAR_ROUNDING * prior.softened((ears | free) * 1.0, 2)[:, None] * (prior.blur @ head - head)
    )
