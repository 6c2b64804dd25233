"""MakeHuman's ARKit face units, carried to a pack's mean head and split into the jaw's motion and the skin's own."""

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Float
from scipy.spatial.transform import Rotation

from headsmith.core.surface import smoothstep
from headsmith.core.template import Template
from headsmith.geometry.expressions import JAW_OPEN, LID_CLOSINGS, MOUTH_CLOSE, SPANS, Expressions
from headsmith.geometry.lips import Lips
from headsmith.geometry.shape_names import ARKIT_NAMES, SIDES, stem
from headsmith.training.template.falloff import Falloff
from headsmith.training.template.hm08 import Hm08Head

SMOOTHING_M = (0.001, 0.004)
"""At the lips and lids, and far from them. The units are rounded to 0.1 mm, and crease the cheeks too sharply."""
SMOOTHING_REACH_M = (0.004, 0.016)
NOISE_M = 1e-4
STILL_NECK_M = (0.028, 0.07)
"""From the neck ring: no shape moves the skin below the first, and all move it freely above the second."""
TONGUE_OUT_JAW = 0.35
"""`tongueOut` opens the jaw this far by itself, so that the tongue passes between the teeth."""
SQUINT_CHEEK = 0.25
SMILE_MIDDLE_EASING = 0.55
SMILE_MIDDLE_M = (0.02, -0.035, -0.055)
"""MakeHuman's smile lifts the middle of the lips above the teeth. This eases it there: a half-width and two heights."""
# MakeHuman's are past what most faces can do in these, and at full strength they crease. Gains along x, y and z.
GAINS = {
    "mouthSmile": (0.85, 0.72, 0.9),
    "mouthFunnel": (0.9, 1.0, 0.75),
    "cheekSquint": (0.75,) * 3,
    "cheekPuff": (0.85,) * 3,
}
JAW_SHAPES = ("jawForward", "jawLeft", "jawRight", "jawOpen")
# The lips stay together in these, and merely do not pass through each other in the rest.
SEALED = ("cheekPuff", "jaw", "jawForward", "mouth", "mouthDimple", "mouthFrown", "mouthPress", "mouthShrugLower")
LEAST_JAW_WEIGHT = 0.005


def _jaw(head: Hm08Head) -> tuple[Float[np.ndarray, "52 3 3"], Float[np.ndarray, "52 3"], Float[np.ndarray, " 3"]]:
    """The rotations, shifts and pivot of the reference head's jaw, from the motion of its lower teeth."""
    teeth, _, numbers = head.helper("helper-lower-teeth")
    centre = teeth.mean(0)
    rotations, shifts = np.tile(np.eye(3), (len(ARKIT_NAMES), 1, 1)), np.zeros((len(ARKIT_NAMES), 3))
    for name in JAW_SHAPES:
        shifts[ARKIT_NAMES.index(name)] = head.makehuman.target(f"faceunits/{name}")[numbers].mean(0)
    opened = teeth + head.makehuman.target("faceunits/jawOpen")[numbers]
    turn = Rotation.align_vectors(opened - opened.mean(0), teeth - centre)[0].as_rotvec() * (1, 0, 0)
    rotations[JAW_OPEN] = Rotation.from_rotvec(turn).as_matrix()
    pivot = centre + np.linalg.lstsq(np.eye(3) - rotations[JAW_OPEN], shifts[JAW_OPEN])[0]
    shifts[JAW_OPEN] = 0
    rotations[ARKIT_NAMES.index("tongueOut")] = Rotation.from_rotvec(turn * TONGUE_OUT_JAW).as_matrix()
    return rotations, shifts, pivot * (0, 1, 1)


def _units(head: Hm08Head) -> Float[np.ndarray, "52 V 3"]:
    """The face units, without the lid motions that are made for each head's own eyeballs."""
    units = {name: head.target(f"faceunits/{name}") * (stem(name) not in LID_CLOSINGS) for name in ARKIT_NAMES}
    x, y, _ = head.head().T
    middle = np.exp(-((x / SMILE_MIDDLE_M[0]) ** 2)) * smoothstep(*SMILE_MIDDLE_M[1:], y)
    for side in SIDES:
        units[f"mouthSmile{side}"][:, 1] *= 1 - SMILE_MIDDLE_EASING * middle
        units[f"eyeSquint{side}"] = SQUINT_CHEEK * units[f"cheekSquint{side}"]
    return np.array([offsets * GAINS.get(stem(name), 1) for name, offsets in units.items()])


def make_expressions(
    template: Template,
    mean: Float[np.ndarray, "V 3"],
    falloff: Falloff,
    lips: Lips,
    *,
    head: Hm08Head,
    binding: sparse.csr_array,
    above_ring: Float[np.ndarray, " V"],
) -> Expressions:
    """`mean` has its lips closed, and `binding` carries values from `head` to the template."""
    reference = head.head()
    rotations, shifts, pivot = _jaw(head)
    units = _units(head)
    carried = np.einsum("sij,vj->svi", rotations - np.eye(3), reference - pivot) + shifts[:, None]
    jaw_weights = ((units[JAW_OPEN] * carried[JAW_OPEN]).sum(1) / (carried[JAW_OPEN] ** 2).sum(1)).clip(0, 1)
    units -= jaw_weights[:, None] * carried
    units[ARKIT_NAMES.index("tongueOut")] = TONGUE_OUT_JAW * units[JAW_OPEN]

    edges = np.concatenate(
        [path for name, path in template.paths.items() if name.endswith(("_lip", "_left", "_right"))]
    )
    lengths = np.interp(falloff.distances(edges), SMOOTHING_REACH_M, SMOOTHING_M)
    values = falloff.smooth(binding @ np.c_[jaw_weights, np.concatenate(units, 1)], lengths)
    values *= smoothstep(*STILL_NECK_M, above_ring)[:, None]
    offsets = values[:, 1:].reshape(len(mean), -1, 3).transpose(1, 0, 2)
    offsets = offsets * smoothstep(NOISE_M, 3 * NOISE_M, np.linalg.norm(offsets, axis=2, keepdims=True))

    def expressions(offsets: Float[np.ndarray, "52 V 3"]) -> Expressions:
        spans = np.array([[template.landmarks[name] for name in span] for span in SPANS])
        tragi = np.array([template.landmarks["tragus_left"], template.landmarks["tragus_right"]])
        return Expressions(
            skin=sparse.csr_array(offsets.reshape(len(offsets), -1)),
            jaw_weights=(values[:, 0] - LEAST_JAW_WEIGHT).clip(0) / (1 - LEAST_JAW_WEIGHT),
            jaw_rotations=rotations,
            jaw_shifts=shifts,
            tragi=tragi,
            pivot_offset=pivot - template.vertices[tragi].mean(0),
            spans=spans,
            reference_spans=np.linalg.norm(np.subtract(*template.vertices[spans.T]), axis=1),
        )

    on_reference = expressions(offsets)
    posed = on_reference.fit(mean)[0]
    corrections = np.zeros_like(offsets)
    for shape, name in enumerate(ARKIT_NAMES):
        if shape != MOUTH_CLOSE and posed[shape, lips.upper].any():
            corrections[shape, :, 1] = lips.closing(mean + posed[shape], only_overlap=stem(name) not in SEALED)
    corrections *= abs(corrections) > NOISE_M / 6
    return expressions(offsets + corrections / on_reference.scales(mean)[1])
