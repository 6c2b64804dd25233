"""Where the teeth sit in one person's mouth, and the teeth in every pose."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from jaxtyping import Float, Int

from headsmith.core.recipe import Recipe
from headsmith.core.streams import stream
from headsmith.core.surface import vertex_normals
from headsmith.core.template import Template
from headsmith.geometry.parts.dentition import LOWER_JAW, UPPER_JAW, Jaw, Shell
from headsmith.geometry.parts.piece import MM, Piece, joint_weights, moving_shapes, triangulate
from headsmith.geometry.rigged_skin import RiggedSkin

# The mouth width that the mean dentition suits. Teeth vary about half as much as mouths do.
MEAN_MOUTH_MM = 47.0
SCALES = (0.88, 1.06)
# The upper incisors' edge hangs this far below the line where the lips meet, and at least this far behind it.
INCISOR_DROP_MM = 2.2
LEAST_SETBACK_MM = 4.5
# How far the teeth stay behind the lips' lining, and the teeth and gums behind the outer skin.
LINING_CLEARANCE_MM = 0.5
SKIN_CLEARANCE_MM = 3.2
# The skin that can touch the teeth: no further behind the incisors than this, and within these half widths and half
# heights, for the lining and for the outer skin.
NEAR_DEPTH_MM = 25
NEAR_HALF_WIDTHS_MM = (17, 26)
NEAR_HALF_HEIGHTS_MM = (7, 17)
# Skin above this height faces the upper teeth.
BITE_LINE_MM = -1
# The teeth's outer faces: how far along the arch they are measured, how far out from it, and how far from the edges.
FACE_LENGTH_MM, FACE_OUTWARD_MM, FACE_HEIGHT_MM = 50, 2.7, 5.0
FACE_SAMPLES = 26
# How far the edges of the front teeth stray at the most: along the arch, up, and outward.
CROOKEDNESS_MM = (0.1, 0.3, 0.45)


@dataclass(frozen=True, eq=False)
class Mouth:
    """The dentition's frame in one head."""

    origin: Float[np.ndarray, " 3"]
    scale: float
    """Metres in the head for each millimetre of the dentition."""
    jaw_shapes: Int[np.ndarray, " A"]

    @classmethod
    def of(cls, template: Template, skin: RiggedSkin) -> Self:
        lip = skin.vertices[template.paths["upper_lip"]].astype(float)
        width = np.ptp(lip[:, 0])
        scale = MM * float(np.clip(np.sqrt(width / MM / MEAN_MOUTH_MM), *SCALES))
        middle = lip[np.abs(lip[:, 0] - lip[[0, -1], 0].mean()) < width / 4].mean(0)
        origin = np.array([lip[[0, -1], 0].mean(), middle[1] - INCISOR_DROP_MM * MM, middle[2] - LEAST_SETBACK_MM * MM])

        # Push the teeth back until all of the skin before them is clear.
        x, y, z = ((skin.vertices - origin) / scale).T
        lining = template.regions["mouth_interior"] > 0.5
        half_widths, half_heights = np.where(lining, *NEAR_HALF_WIDTHS_MM), np.where(lining, *NEAR_HALF_HEIGHTS_MM)
        near = (z > -NEAR_DEPTH_MM) & (np.abs(x) < half_widths) & (np.abs(y) < half_heights)
        clearance = np.where(lining[near], LINING_CLEARANCE_MM, SKIN_CLEARANCE_MM)
        front = np.where(y[near] > BITE_LINE_MM, _front(UPPER_JAW, x[near]), _front(LOWER_JAW, x[near]))
        origin[2] -= scale * np.max(front + clearance - z[near], initial=0)
        return cls(origin, scale, moving_shapes(skin.jaw_motions - np.eye(3, 4), least=1e-5))

    def to_head(self, points_mm: Float[np.ndarray, "*N 3"]) -> Float[np.ndarray, "*N 3"]:
        return np.asarray(self.origin + self.scale * points_mm)


def _front(jaw: Jaw, x: Float[np.ndarray, " N"]) -> Float[np.ndarray, " N"]:
    """The z of the teeth's outer faces."""
    outline = jaw.place(
        np.linspace(0, FACE_LENGTH_MM, FACE_SAMPLES), np.array(FACE_OUTWARD_MM), np.array(FACE_HEIGHT_MM)
    )
    return np.asarray(np.interp(np.abs(x), outline[:, 0], outline[:, 2]))


def follow_jaw(points: Float[np.ndarray, "N 3"], motions: Float[np.ndarray, "A 3 4"]) -> Float[np.ndarray, "A+1 N 3"]:
    """The points at rest, and after each motion."""
    return np.concatenate([points[None], points @ motions[:, :, :3].transpose(0, 2, 1) + motions[:, None, :, 3]])


def teeth(jaw: Jaw, shell: Shell, mouth: Mouth, skin: RiggedSkin, recipe: Recipe) -> Piece:
    """One jaw's teeth and gum. Each tooth leans a little in its own way, so that no two people have one smile."""
    rng = stream(recipe.skin_seed, f"teeth {jaw.rootward}")
    leans = rng.uniform(0.3, 1) * rng.uniform(-1, 1, (2 * len(jaw.arch.widths_mm), 3)) * CROOKEDNESS_MM
    rest = mouth.to_head(shell.points + leans[shell.teeth] * shell.crown_shares[:, None])
    lower = jaw is LOWER_JAW
    shapes = mouth.jaw_shapes if lower else mouth.jaw_shapes[:0]
    motions = skin.jaw_motions[shapes]
    return Piece(
        shapes=shapes,
        positions=follow_jaw(rest, motions),
        normals=follow_jaw(vertex_normals(rest, triangulate(shell.polygons)), motions * (1, 1, 1, 0)),
        uvs=shell.uvs,
        polygons=shell.polygons,
        weights=joint_weights("jaw" if lower else "head"),
    )
