"""People drawn for the generator to portray, each with the mesh that it should obey."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from jaxtyping import Float32, UInt8

from headsmith.core.streams import stream
from headsmith.portrait.camera import Camera
from headsmith.portrait.codes import Codes
from headsmith.portrait.face_space import FaceSpace
from headsmith.portrait.generator import Generator
from headsmith.portrait.pixels import to_pictures
from headsmith.portrait.shot import PosedMesh, Shot
from headsmith.portrait.volume import Sampling
from headsmith.training.portrait.cast import Cast, Member
from headsmith.training.portrait.lighting import Lighting
from headsmith.training.portrait.poses import draw_camera, draw_expression
from headsmith.training.portrait.renders import BACKDROP, render

SHEET_PERSONS = 8
SHEET_PIXELS = 160
SHEET_SAMPLING = Sampling(40, 12, 12)


@dataclass(frozen=True, eq=False)
class Sitter:
    member: Member
    expression: Float32[np.ndarray, " E"]
    camera: Camera

    @classmethod
    def draw(cls, cast: Cast, random: np.random.Generator) -> Self:
        return cls(cast.draw(random), draw_expression(random), draw_camera(random))

    def codes(self, space: FaceSpace) -> Codes:
        return Codes.of(space, self.member.recipe, self.member.figure, self.expression)

    def mesh(self, cast: Cast) -> PosedMesh:
        figure = self.member.figure
        return PosedMesh(figure.posed(self.expression), figure.triangles, cast.face)

    def studio_picture(self, cast: Cast, size: int) -> UInt8[np.ndarray, "size size 3"]:
        """Our own render of the mesh, in the style that the default weights learn."""
        picture = render(cast, self.member, self.expression, self.camera, Lighting.studio(), size).picture
        return np.asarray(picture[..., :3] + (255 - picture[..., 3:]) * np.array(BACKDROP), np.uint8)


@torch.no_grad()
def sample_sheet(
    generator: Generator, cast: Cast, space: FaceSpace, guided: bool = True
) -> UInt8[np.ndarray, "rows columns 3"]:
    """Rows of our renders of some meshes, the generator's portraits of them, and its normals."""
    random, columns = stream(0, "sample sheet"), []
    for sitter in (Sitter.draw(cast, random) for _ in range(SHEET_PERSONS)):
        guide = sitter.mesh(cast).guide(sitter.camera, SHEET_PIXELS, space.mean.device) if guided else None
        shot = Shot.take(generator(sitter.codes(space)), sitter.camera, SHEET_PIXELS, SHEET_SAMPLING, guide)
        made = to_pictures(torch.cat([shot.image, shot.normal_map()]))
        columns.append(np.vstack([sitter.studio_picture(cast, SHEET_PIXELS), *made]))
    return np.hstack(columns)
