"""Where a head meets a body: the ring that every GLB reports, and the skin's colour there."""

from typing import Literal, Self

import numpy as np

from headsmith.core.document import Document
from headsmith.core.errors import InputError
from headsmith.core.maps import RenderMaps
from headsmith.core.mesh import HeadMesh
from headsmith.core.palette import HexColor, to_hex
from headsmith.export.container import read_document

Points = tuple[tuple[float, float, float], ...]
DECIMALS = 6


class Neck(Document):
    """Stored in the GLB as `meshes[0].extras.neck`."""

    format: Literal[1] = 1
    vertices: tuple[int, ...]
    """Of the skin primitive, in order around the neck."""
    positions: Points
    """In metres, in the head's frame."""
    normals: Points
    color: HexColor | None = None
    """The median sRGB albedo on the ring. A head without maps has none."""
    roughness: float | None = None

    @classmethod
    def measure(cls, mesh: HeadMesh, maps: RenderMaps | None) -> Self:
        skin = next(primitive for primitive in mesh.primitives if primitive.material == "skin")
        ring = mesh.neck_ring
        color = roughness = None
        if maps is not None:
            size = len(maps.albedo)
            columns, rows = np.clip((skin.uvs[ring] * size).astype(int), 0, size - 1).T
            color = to_hex(np.median(maps.albedo[rows, columns], axis=0))
            roughness = round(1 - float(np.median(maps.gloss[rows, columns])) / 255, 3)
        positions, normals = (each[ring].astype(float).round(DECIMALS) for each in (skin.positions, skin.normals))
        return cls(
            vertices=ring.tolist(),
            positions=positions.tolist(),
            normals=normals.tolist(),
            color=color,
            roughness=roughness,
        )

    @classmethod
    def from_glb(cls, glb: bytes) -> Self:
        """The neck of an exported head."""
        try:
            return cls.parse(**read_document(glb)["meshes"][0]["extras"]["neck"])
        except (LookupError, TypeError):
            raise InputError("this GLB reports no neck ring: it is not a head as Headsmith wrote it") from None
