"""From a face that was read in a picture to a recipe."""

import numpy as np

from headsmith.core.controls import Controls
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.geometry.fitted import known_cohort, nearest_recipe
from headsmith.geometry.shape_model import ShapeModel
from headsmith.portrait.face_space import FaceSpace
from headsmith.portrait.finder import Face
from headsmith.portrait.reconstructor import READ_AMOUNTS
from headsmith.portrait.traits import as_controls


def likeness(face: Face, space: FaceSpace, model: ShapeModel, pack: Pack, controls: Controls) -> Recipe:
    """Age and gender come from the look of the face, and ancestry from its shape. `controls` win over both."""
    controls = controls.over(Controls.from_names(as_controls(face.colors, face.traits, READ_AMOUNTS), pack.manifest))
    weights = np.append(face.identity, 1) @ space.to_shape_weights.cpu().numpy()
    vertices = model.mean + np.tensordot(weights, model.basis.directions[: len(weights)], 1)
    return nearest_recipe(pack, model.fit(vertices, **known_cohort(pack, controls)), {}, controls)
