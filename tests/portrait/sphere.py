"""A sphere, as a field and as a conditioning mesh, for which every answer is known."""

import numpy as np
import torch
import trimesh

from headsmith.portrait.camera import PIVOT_METRES, Camera, pixel_places
from headsmith.portrait.shot import PosedMesh
from headsmith.portrait.volume import Sampling, distance_grid, trace

RADIUS = 0.08
CPU = torch.device("cpu")


def ball(radius=RADIUS, shift=(0, 0, 0)):
    """Its colour is its own normal, so it carries its colours with it."""

    def solid(points):
        offsets = points - torch.tensor(PIVOT_METRES) - torch.tensor(shift)
        return offsets.norm(dim=-1) - radius, offsets / offsets.norm(dim=-1, keepdim=True)

    return solid


def ball_mesh(radius=RADIUS):
    mesh = trimesh.creation.icosphere(5, radius)
    positions = (mesh.vertices + PIVOT_METRES).astype(np.float32)
    return PosedMesh(positions, np.asarray(mesh.faces), mesh.face_normals[:, 2] > 0.6)


def traced(solid, camera=None, guide=None, size=32):
    origins, steps = map(torch.tensor, (camera or Camera()).rays(pixel_places(size)))
    return trace(solid, distance_grid(solid, 32, CPU), origins, steps, Sampling(32, 12, 12), guide)
