"""The rig fitted to one identity: what the skin's LODs and the parts are both built from."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float32

from headsmith.core.mesh import Skeleton

JOINT_NAMES = ("neck", "head", "jaw", "eye_left", "eye_right")


@dataclass(frozen=True, eq=False)
class RiggedSkin:
    """Of each pair, the left eye comes first."""

    vertices: Float32[np.ndarray, "V 3"]
    """At rest, with lips closed and lids seated on the eyeballs."""
    weights: Float32[np.ndarray, "V J"]
    skeleton: Skeleton
    eye_centers: Float32[np.ndarray, "2 3"]
    eye_radii: Float32[np.ndarray, " 2"]
    """Of the sphere that the lids rest on and slide over."""
    shape_names: tuple[str, ...]
    shape_offsets: Float32[np.ndarray, "S V 3"]
    jaw_motions: Float32[np.ndarray, "S 3 4"]
    """For each shape, the rigid motion of the lower jaw: `p -> motion @ [*p, 1]`."""
    eye_rotations: Float32[np.ndarray, "S 2 3 3"]
    """For each shape, the rotation of each eyeball about its centre."""
