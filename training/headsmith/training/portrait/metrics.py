"""cGOF's control metrics and a Fréchet distance, for anything that can portray a sitter."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import igl
import numpy as np
import torch
from jaxtyping import Float, Float32
from torch import Tensor

from headsmith.core.streams import stream
from headsmith.portrait.camera import Camera
from headsmith.portrait.reconstructor import Reconstructor
from headsmith.portrait.shot import PosedMesh
from headsmith.portrait.volume import Solid, query
from headsmith.training.portrait.cast import Cast
from headsmith.training.portrait.critique import Critique
from headsmith.training.portrait.losses import lifted
from headsmith.training.portrait.poses import draw_expression
from headsmith.training.portrait.sitters import Sitter

FACE_BOX_METRES = ((-0.09, 0.09), (-0.15, 0.09), (-0.03, 0.07))
CELL_METRES = 0.002
MASK_PIXELS, ERODED_PIXELS = 256, 9
FACTORS = ("shape", "expression", "pose")

Portrayer = Callable[[Sitter], tuple[Float32[Tensor, "1 3 H W"], Float32[Tensor, "1 1 H W"]]]
"""A picture and its depth map."""


def chamfer_millimetres(solid: Solid, mesh: PosedMesh) -> float:
    """CD: the mean of the two RMS distances between the mesh and the field's surface, over the face.

    Distances are to the other's triangles, not to its nearest vertex. Nothing is erased first: any surface that
    the field has inside the mask counts, seen or not.
    """
    lines = [np.arange(low, high, CELL_METRES) for low, high in FACE_BOX_METRES]
    grid = np.stack(np.meshgrid(*lines[::-1], indexing="ij")[::-1], -1).reshape(-1, 3)
    distances = query(solid, torch.tensor(grid, dtype=torch.float32))[0].double().numpy()
    vertices, triangles = igl.marching_cubes(distances, grid, *(len(line) for line in lines), 0.0)[:2]
    camera = Camera()
    view = mesh.view(camera, MASK_PIXELS)
    mask = cv2.erode(view.mask(mesh.face).view(np.uint8).reshape(MASK_PIXELS, -1), np.ones((ERODED_PIXELS,) * 2))

    def rms(points: np.ndarray, others: np.ndarray, faces: np.ndarray) -> float:
        columns, rows = (camera.project(points)[:, :2] * MASK_PIXELS).astype(int).clip(0, MASK_PIXELS - 1).T
        kept = points[(mask[rows, columns] > 0) & (points[:, 2] > FACE_BOX_METRES[2][0])]
        squares = igl.point_mesh_squared_distance(kept.astype(float), others.astype(float), faces.astype(np.int64))[0]
        return float(np.sqrt(squares.mean()))

    return 500 * (
        rms(vertices, mesh.positions, mesh.triangles) + rms(view.interpolate(mesh.positions), vertices, triangles)
    )


def frechet_distance(first: Float[np.ndarray, "A D"], second: Float[np.ndarray, "B D"]) -> float:
    """Between the Gaussians of two sets of features."""
    spreads = [(each - each.mean(0)) / np.sqrt(len(each) - 1) for each in (first, second)]
    shared = np.linalg.norm(spreads[0] @ spreads[1].T, "nuc")
    return float(((first.mean(0) - second.mean(0)) ** 2).sum() + sum((each**2).sum() for each in spreads) - 2 * shared)


def disentanglement(deviations: Float[np.ndarray, "3 3"]) -> list[float]:
    """DS_i, the product over j of v_i / v_j, where `deviations[i, j]` is v_j while only factor i varies."""
    return [float(np.prod(row[factor] / np.delete(row, factor))) for factor, row in enumerate(deviations)]


@dataclass(frozen=True, eq=False)
class Judge:
    """Scores with a reconstructor that took no part in training the generator."""

    scorer: Reconstructor
    cast: Cast

    def landmark_scores(self, portray: Portrayer, pairs: int) -> tuple[float, float]:
        """LD, in pixels of a 256 picture, and LC, the cosine of the change between two people, x100.

        Both are from the front, and of the inner landmarks: many of the others are out of sight.
        """
        inner, errors, cosines = self.scorer.space.on_face, [], []
        for random in (stream(pair, "landmark scores") for pair in range(pairs)):
            made, wanted = [], []
            for sitter in (replace(Sitter.draw(self.cast, random), camera=Camera()) for _ in range(2)):
                image, depths = portray(sitter)
                critique = self._critique(sitter, image)
                errors.append(float((critique.found - critique.wanted[:, :2]).norm(dim=1)[inner].mean()))
                made.append(lifted(critique.found, depths, sitter.camera)[inner].flatten())
                wanted.append(image.new_tensor(self._landmarks(sitter))[inner].flatten())
            cosines.append(float(torch.cosine_similarity(made[0] - made[1], wanted[0] - wanted[1], 0)))
        return MASK_PIXELS * float(np.mean(errors)), 100 * float(np.mean(cosines))

    def deviations(self, portray: Portrayer, subjects: int, variants: int) -> Float[np.ndarray, "3 3"]:
        """For each factor that alone is varied, the mean standard deviation of each factor as it is read."""
        table = np.zeros((len(FACTORS), len(FACTORS)))
        for subject in range(subjects):
            random = stream(subject, "disentanglement")
            base = Sitter.draw(self.cast, random)
            for row, factor in enumerate(FACTORS):
                sitters = [self._varied(base, factor, random) for _ in range(variants)]
                readings = [self._critique(sitter, portray(sitter)[0]).reading for sitter in sitters]
                blocks = zip(*((each.identity, each.expression, each.angles[:, :2]) for each in readings), strict=True)
                table[row] += [float(torch.cat(block).std(0).mean()) / subjects for block in blocks]
        return table

    def _varied(self, sitter: Sitter, factor: str, random: np.random.Generator) -> Sitter:
        if factor == "shape":
            return replace(sitter, member=self.cast.reshaped(sitter.member, random))
        if factor == "expression":
            return replace(sitter, expression=draw_expression(random, resting_odds=0))
        return replace(sitter, camera=Sitter.draw(self.cast, random).camera)

    def _landmarks(self, sitter: Sitter) -> Float32[np.ndarray, "K 3"]:
        return self.scorer.space.marks(sitter.member.figure.posed(sitter.expression))

    def _critique(self, sitter: Sitter, image: Tensor) -> Critique:
        return Critique.of(self.scorer, image, self._landmarks(sitter), sitter.camera)
