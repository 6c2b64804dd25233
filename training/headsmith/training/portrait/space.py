"""The landmarks and whitened identity modes of a cast: the statistics behind tau."""

import numpy as np
import torch
from jaxtyping import Bool, Int

from headsmith.core.streams import stream
from headsmith.portrait.face_space import IDENTITY_MODES, LANDMARKS, FaceSpace
from headsmith.training.portrait.cast import Cast

PEOPLE = 2000
DENSITIES = {"face": 1.0, "ears": 0.35, "nose": 0.7, "lips": 1.2, "eyelids": 1.3}
"""Landmarks lie closer where these add up to more."""
LEAST_DENSITY = 0.25
OFF_FACE_WEIGHT = 0.4
INNER_DEPTH_METRES = 0.045
"""The inner landmarks lie no further than this behind the face's mean depth."""


def build_space(cast: Cast) -> FaceSpace:
    vertices, on_face = _landmarks(cast)
    random = stream(0, "face space")
    people = (cast.draw(random) for _ in range(PEOPLE))
    pairs = [(each.figure.positions[vertices].ravel(), cast.shape_weights(each.recipe)) for each in people]
    marks, weights = (np.array(column, float) for column in zip(*pairs, strict=True))
    offsets, emphasis = marks - marks.mean(0), np.where(on_face, 1, OFF_FACE_WEIGHT).repeat(3)
    _, spreads, axes = np.linalg.svd(offsets * emphasis / np.sqrt(PEOPLE), full_matrices=False)
    # A small pack has fewer modes than this, and the rest must not be blown up from nothing.
    gains = spreads / (spreads**2 + (1e-3 * spreads[0]) ** 2)
    to_identity = emphasis[:, None] * (axes.T * gains)[:, :IDENTITY_MODES]
    identities = np.c_[offsets @ to_identity, np.ones(PEOPLE)]
    columns = (3 * vertices[:, None] + np.arange(3)).ravel()
    arrays = {
        "vertices": vertices,
        "on_face": on_face,
        "mean": marks.mean(0),
        "identity_modes": identities[:, :-1].T @ offsets / PEOPLE,
        "expression_modes": np.mean([member.figure.shapes[:, columns].toarray() for member in cast.members], 0),
        "to_identity": to_identity,
        "to_shape_weights": identities.T @ weights / PEOPLE,
    }
    space = FaceSpace(weights.shape[1])
    space.load_state_dict({name: torch.tensor(arrays[name]).reshape(old.shape) for name, old in space.named_buffers()})
    return space


def _landmarks(cast: Cast) -> tuple[Int[np.ndarray, " K"], Bool[np.ndarray, " K"]]:
    """The template's named points, and then always the skin's point that is furthest from those before."""
    figures = cast.figures
    regions = {name: figures.on_skin(weights) for name, weights in figures.template.regions.items()}
    reference = figures.on_skin(figures.template.vertices)
    hidden = np.maximum(regions["mouth_interior"], regions["eye_sockets"]) > 0.3
    density = np.maximum(sum(gain * regions[name] for name, gain in DENSITIES.items()), LEAST_DENSITY) * ~hidden
    named = figures.template.vertices[list(figures.template.landmarks.values())]
    chosen = list(dict.fromkeys(np.linalg.norm(reference[:, None] - named, axis=2).argmin(0)))
    while len(chosen) < LANDMARKS:
        gaps = np.linalg.norm(reference[:, None] - reference[chosen], axis=2).min(1)
        chosen.append((gaps * density).argmax())
    face = density[chosen] >= 0.9
    return np.array(chosen), face & (reference[chosen, 2] > reference[chosen, 2][face].mean() - INNER_DEPTH_METRES)
