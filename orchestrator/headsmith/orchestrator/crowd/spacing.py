"""Keeping faces apart. Distances are RMS millimetres over the face, with position and overall size removed."""

from collections.abc import Iterator

import numpy as np
from jaxtyping import Float, Int

from headsmith.core.controls import Controls
from headsmith.core.errors import InputError
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.core.resolve import DECIMALS, coefficients, draw_vector, resolve
from headsmith.core.streams import derive_seed
from headsmith.geometry.shape_model import ShapeModel

CLOSE_PAIR_SHARE = 0.045
"""The default distance is the one that this share of plainly sampled pairs of one cohort fall within."""
CALIBRATION_HEADS = 400
DISTANCE_STEP_MM = 0.01
# Most faces fit at the first try. Later tries come in larger batches, which cost less each.
BATCH_SIZES = (1, 7, *[16] * 12, *[48] * 100)
FIRST_BLOCK_FACES = 64


class Spacing:
    """The faces placed so far. A new one is drawn again, as plain sampling draws it, until it is clear of them all."""

    def __init__(self, pack: Pack, min_distance_mm: float | None, capacity: int) -> None:
        self._model = ShapeModel(pack)
        self._modes = pack.manifest.identity_modes
        reference = resolve(Controls.parse(seed=0), pack.manifest)
        self.min_distance_mm = self._usual_distance(reference) if min_distance_mm is None else min_distance_mm
        self._faces = np.empty((capacity, len(self._model.face_signature(reference))))
        self._squares = np.empty(capacity)
        self._count = 0

    def add(self, recipe: Recipe) -> None:
        face = self._model.face_signature(recipe)
        self._faces[self._count], self._squares[self._count] = face, face @ face
        self._count += 1

    def place(self, recipe: Recipe) -> Recipe:
        """Add the recipe, with the first of its shape seeds whose face is clear of the others."""
        for seeds in _shape_seeds(recipe.shape_seed):
            identities = self._identities(seeds)
            faces = self._model.face_signatures(recipe, identities)
            if len(clear := self._clear(faces)):
                recipe = recipe.replace(shape_seed=seeds[clear[0]], identity=coefficients(identities[clear[0]]))
                self.add(recipe)
                return recipe
        raise InputError(
            f"a minimum distance of {self.min_distance_mm:g} mm cannot be met beyond {self._count} faces: "
            "lower --min-distance, or ask for fewer heads or a wider cohort"
        )

    def _clear(self, faces: Float[np.ndarray, "count D"]) -> Int[np.ndarray, " clear"]:
        """Which faces keep their distance. The earliest placed are the most usual ones, and rule out most tries."""
        clear, start = np.arange(len(faces)), 0
        while len(clear) and start < self._count:
            block = slice(start, min(max(4 * start, FIRST_BLOCK_FACES), self._count))
            gaps = _squared_distances(faces[clear], self._faces[block], self._squares[block])
            clear, start = clear[gaps.min(axis=1) >= self.min_distance_mm**2], block.stop
        return clear

    def _identities(self, seeds: list[int]) -> Float[np.ndarray, "count M"]:
        return np.array([draw_vector(seed, "identity", self._modes) for seed in seeds]).round(DECIMALS)

    def _usual_distance(self, reference: Recipe) -> float:
        faces = self._model.face_signatures(reference, self._identities(list(range(CALIBRATION_HEADS))))
        gaps = _squared_distances(faces, faces, (faces**2).sum(axis=1))[np.triu_indices(len(faces), 1)]
        steps = np.sqrt(max(np.quantile(gaps, CLOSE_PAIR_SHARE), 0)) / DISTANCE_STEP_MM
        return round(round(float(steps)) * DISTANCE_STEP_MM, 2)


def _shape_seeds(first: int) -> Iterator[list[int]]:
    start = 0
    for size in BATCH_SIZES:
        yield [derive_seed(first, f"try {index}") if index else first for index in range(start, start + size)]
        start += size


def _squared_distances(
    some: Float[np.ndarray, "some D"], others: Float[np.ndarray, "others D"], squares: Float[np.ndarray, " others"]
) -> Float[np.ndarray, "some others"]:
    return np.asarray((some**2).sum(axis=1)[:, None] + squares - 2 * some @ others.T)
