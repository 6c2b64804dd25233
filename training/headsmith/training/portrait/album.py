"""Renders of new faces under varied light, with all that a reconstructor should read from them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from jaxtyping import Float32, UInt8

from headsmith.core.streams import stream
from headsmith.portrait.camera import FRAME_METRES
from headsmith.portrait.face_space import FaceSpace
from headsmith.portrait.reconstructor import READ_AMOUNTS
from headsmith.portrait.traits import color_levels, trait_amounts
from headsmith.training.portrait.cast import Cast
from headsmith.training.portrait.lighting import Lighting
from headsmith.training.portrait.poses import draw_camera, draw_distance, draw_expression
from headsmith.training.portrait.renders import render

ALBUM_PIXELS = 224
PIXELS_PER_UNIT = ALBUM_PIXELS * np.array([1, 1, 1 / FRAME_METRES], np.float32)
RESTING_ODDS = 0.45
"""Most pictures that people fit are of faces at rest."""


@dataclass(frozen=True, eq=False)
class Album:
    pictures: UInt8[np.ndarray, "P size size 4"]
    points: Float32[np.ndarray, "P K 3"]
    """Landmarks, in pixels."""
    identity: Float32[np.ndarray, "P I"]
    expression: Float32[np.ndarray, "P E"]
    colors: Float32[np.ndarray, "P 4 3"]
    traits: Float32[np.ndarray, "P T"]
    ancestry: Float32[np.ndarray, "P A"]

    @classmethod
    def shoot(cls, cast: Cast, space: FaceSpace, seeds: Iterable[int]) -> Self:
        rows = []
        for seed in seeds:
            random = stream(seed, "album")
            member, expression = cast.draw(random), draw_expression(random, RESTING_ODDS)
            camera = replace(draw_camera(random), distance_metres=draw_distance(random))
            made, recipe = render(cast, member, expression, camera, Lighting.draw(random), ALBUM_PIXELS), member.recipe
            rows.append((
                made.picture,
                camera.project(space.marks(made.positions)) * PIXELS_PER_UNIT,
                space.identity_of(member.figure.positions).cpu().numpy(),
                expression,
                color_levels(recipe),
                trait_amounts(recipe, READ_AMOUNTS),
                np.array([recipe.cohort.ancestry.get(name, 0) for name in cast.pack.manifest.ancestries], np.float32),
            ))  # fmt: skip
        return cls(*(np.array(column) for column in zip(*rows, strict=True)))
