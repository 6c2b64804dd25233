"""The portrait stage: a recipe or a picture to a portrait, and a picture to a recipe."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from jaxtyping import Float32

from headsmith.core.controls import Controls
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.core.resolve import check_controls
from headsmith.geometry.shape_model import ShapeModel
from headsmith.portrait.camera import Camera
from headsmith.portrait.codes import Codes
from headsmith.portrait.figure import Figure, Figures
from headsmith.portrait.finder import Photo, find_face
from headsmith.portrait.generator import Field
from headsmith.portrait.inversion import invert
from headsmith.portrait.likeness import likeness
from headsmith.portrait.pixels import to_pictures, to_tensor
from headsmith.portrait.shot import PosedMesh, Shot
from headsmith.portrait.sitting import Picture, Sitting
from headsmith.portrait.volume import Sampling, distance_grid
from headsmith.portrait.weights import Weights

USUAL_CAMERA = Camera(yaw=math.radians(20))
SAMPLING = Sampling(proposal_cells=44, volume=10, surface=6)
INVERSION_PIXELS = 256


class PortraitService:
    """A `PortraitStage` in this process, on a GPU if there is one."""

    def __init__(self, pack: Pack, weights: Path | None = None) -> None:
        self._pack, self._figures, self._shapes = pack, Figures(pack), ShapeModel(pack)
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._weights = Weights.load(pack, weights)
        self._weights.networks.to(self._device).requires_grad_(False)

    def portray(self, subject: Recipe | bytes, sitting: Sitting) -> Iterator[Picture]:
        field, mesh, camera = (
            self._seated(subject, sitting) if isinstance(subject, Recipe) else self._inverted(subject, sitting)
        )
        yaw = camera.yaw if sitting.yaw is None else math.radians(sitting.yaw)
        pitch = camera.pitch if sitting.pitch is None else math.radians(sitting.pitch)
        grid = distance_grid(field, SAMPLING.proposal_cells, self._device)
        for frame in range(sitting.frames):
            shot = self._shot(field, mesh, Camera(yaw + math.tau * frame / sitting.frames, pitch), sitting.size, grid)
            yield to_pictures(shot.image if sitting.kind == "color" else shot.normal_map())[0]

    def fit(self, picture: bytes, controls: Controls) -> Recipe:
        check_controls(controls, self._pack.manifest)
        face = find_face(self._weights.reconstructor, Photo(picture))
        return likeness(face, self._weights.space, self._shapes, self._pack, controls)

    def _seated(self, recipe: Recipe, sitting: Sitting) -> tuple[Field, PosedMesh, Camera]:
        figure, expression = self._figures.of(recipe), sitting.shape_weights()
        field = self._weights.generator(Codes.of(self._weights.space, recipe, figure, expression))
        return field, self._posed(figure, expression), USUAL_CAMERA

    def _inverted(self, picture: bytes, sitting: Sitting) -> tuple[Field, PosedMesh, Camera]:
        generator, space, photo = self._weights.generator, self._weights.space, Photo(picture)
        face = find_face(self._weights.reconstructor, photo)
        recipe = likeness(face, space, self._shapes, self._pack, Controls())
        figure = self._figures.of(recipe)
        codes, mesh = Codes.of(space, recipe, figure, face.expression), self._posed(figure, face.expression)
        framed = photo.cut(face.frame(space.marks(mesh.positions)), INVERSION_PIXELS)
        start = self._shot(generator(codes), mesh, face.camera, INVERSION_PIXELS)
        tuning = invert(codes, start, to_tensor(framed[None], self._device))
        expression = face.expression if sitting.expression is None else sitting.shape_weights()
        field = tuning.field(generator, Codes.of(space, recipe, figure, expression))
        return field, self._posed(figure, expression), face.camera

    def _posed(self, figure: Figure, expression: Float32[np.ndarray, " E"]) -> PosedMesh:
        return PosedMesh(figure.posed(expression), figure.triangles, self._figures.face(figure))

    def _shot(self, field: Field, mesh: PosedMesh, camera: Camera, size: int, grid: torch.Tensor | None = None) -> Shot:
        return Shot.take(field, camera, size, SAMPLING, mesh.guide(camera, size, self._device), grid)
