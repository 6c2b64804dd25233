"""A studio's own topology as a template, with our regions, lines and landmarks carried over through a wrap."""

from dataclasses import replace

import igl
import numpy as np
from jaxtyping import Float, Int

from headsmith.core.errors import InputError
from headsmith.core.surface import smoothstep
from headsmith.core.template import Template
from headsmith.training.registration.surface import pieces
from headsmith.training.template.anatomy import corner_landmarks
from headsmith.training.template.build import assemble_template, reference_template
from headsmith.training.template.correspond import MOUTH, OUTSIDE, correspond, opening_loops, pockets
from headsmith.training.template.falloff import Falloff
from headsmith.training.template.hm08 import Hm08Head
from headsmith.training.template.own_atlas import own_atlas
from headsmith.training.template.tracing import Tracer

WARP_SMOOTHING_M = 0.001
INNER_LIP_M = (0.003, 0.006)
"""Behind the line where the lips meet, lip gives way to the inside of the mouth."""


def _regions(
    template: Template, carried: dict[str, Float[np.ndarray, " N"]], falloff: Falloff
) -> dict[str, np.ndarray]:
    """The insides follow from the lines around them, which is surer than nearness."""
    labels, loops = pockets(template, falloff), opening_loops(template.paths)
    mouth = (labels == MOUTH) * smoothstep(*INNER_LIP_M, falloff.distances(loops[MOUTH]))
    sockets = (labels > MOUTH) * 1.0
    sockets[falloff.edges[np.concatenate([loops[pocket] for pocket in loops if pocket != MOUTH])].indices] /= 2
    lips = np.where(labels == MOUTH, 1 - mouth, carried["lips"])
    return carried | {"mouth_interior": mouth, "eye_sockets": sockets, "lips": lips}


def carry_over(
    wrapped: Float[np.ndarray, "V 3"],
    vertices: Float[np.ndarray, "N 3"],
    polygons: Int[np.ndarray, "Q 4"],
    corner_uvs: Float[np.ndarray, "Q 4 2"] | None,
) -> tuple[Template, Int[np.ndarray, " kept"]]:
    """The template of a studio's head, and which of its vertices that keeps: loose eyes, teeth and lashes are dropped.

    `wrapped` is the default template on the same head, in the same frame. The new template's vertices are the
    studio's, warped onto our reference head, so that whatever is authored there holds for it too.
    """
    labels = pieces(polygons)
    skin = labels == np.bincount(labels).argmax()
    kept, polygons = np.unique(polygons[skin], return_inverse=True)
    vertices, polygons = vertices[kept].astype(float), polygons.reshape(-1, 4)
    corner_uvs = np.zeros((*polygons.shape, 2)) if corner_uvs is None else corner_uvs[skin]

    reference = reference_template(Hm08Head())
    source = replace(reference, vertices=wrapped.astype(np.float32))
    bare = assemble_template(vertices, polygons, corner_uvs, reference.tongue_box, {}, {}, {})
    if not igl.is_edge_manifold(bare.triangles.astype(np.int64))[0]:
        raise InputError("this topology has an edge with more than two faces, so it cannot be rigged")
    tracer, falloff = Tracer(source, vertices, polygons), Falloff(vertices, polygons)
    crown = tracer.nearest(source.landmarks["crown"], np.zeros(len(vertices), bool))
    template = replace(bare, paths=tracer.paths(), landmarks={"crown": crown})
    hidden = pockets(template, falloff) != OUTSIDE
    landmarks = {name: tracer.nearest(vertex, hidden) for name, vertex in source.landmarks.items()}
    landmarks |= corner_landmarks(template.paths, vertices)

    binding = correspond(template, source)
    regions = _regions(template, {name: binding @ weights for name, weights in source.regions.items()}, falloff)
    warped = vertices + falloff.smooth(binding @ (reference.vertices - wrapped), WARP_SMOOTHING_M)
    corner_uvs, tongue_box = own_atlas(replace(template, regions=regions, landmarks=landmarks))
    template = assemble_template(vertices, polygons, corner_uvs, tongue_box, regions, template.paths, landmarks)
    return replace(template, vertices=warped.astype(np.float32)), kept
