"""Stand-ins for scans: the pack's own heads in another topology."""

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from headsmith.core.scan import Scan
from headsmith.training.registration.prior import exposed

Z_UP = Rotation.from_euler("x", 90, degrees=True).as_matrix()


def resampled(template, vertices):
    """The outer skin with a vertex added inside each triangle and all in another order, as a trimesh."""
    triangles = template.triangles[(exposed(template) > 0)[template.triangles].any(1)]
    middles = len(vertices) + np.arange(len(triangles))
    faces = np.concatenate([np.c_[triangles[:, side], triangles[:, (side + 1) % 3], middles] for side in range(3)])
    points = np.r_[vertices, vertices[triangles].mean(1)]
    order = np.random.default_rng(0).permutation(len(points))
    return trimesh.Trimesh(points[order], np.argsort(order)[faces], process=False)


def as_scan(mesh, **fields):
    return Scan(np.array(mesh.vertices), np.array(mesh.faces)[:, [0, 1, 2, 2]], **fields)
