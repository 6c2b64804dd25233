"""The default template: the head and neck of `hm08` in our atlas."""

import numpy as np
from jaxtyping import Float, Int

from headsmith.core.template import Template
from headsmith.training.template.anatomy import find_landmarks, find_paths, find_regions
from headsmith.training.template.atlas import TONGUE_BOX, make_atlas
from headsmith.training.template.hm08 import Hm08Head


def split_polygons(polygons: Int[np.ndarray, "Q 4"], vertices: Float[np.ndarray, "V 3"]) -> Int[np.ndarray, "T 3"]:
    """Triangles, as indices into `polygons.ravel()`. A quad splits along the diagonal that folds it less."""
    corners = vertices[polygons]
    normals = np.cross(np.roll(corners, -1, 1) - corners, np.roll(corners, 1, 1) - corners)
    normals /= np.linalg.norm(normals, axis=2, keepdims=True) + 1e-30
    is_quad = polygons[:, 2] != polygons[:, 3]
    other = is_quad & ((normals[:, 0] * normals[:, 2]).sum(1) > (normals[:, 1] * normals[:, 3]).sum(1))
    halves = (np.array([(0, 1, 2), (0, 2, 3)]) + other[:, None, None]) % 4 + 4 * np.arange(len(polygons))[:, None, None]
    return np.asarray(halves[np.c_[np.ones_like(is_quad), is_quad]])


def assemble_template(
    vertices: Float[np.ndarray, "V 3"],
    polygons: Int[np.ndarray, "Q 4"],
    corner_uvs: Float[np.ndarray, "Q 4 2"],
    tongue_box: Float[np.ndarray, "2 2"],
    regions: dict[str, Float[np.ndarray, " V"]],
    paths: dict[str, Int[np.ndarray, " length"]],
    landmarks: dict[str, int],
) -> Template:
    """A template whose corners share a UV where they share a vertex and a place in the atlas."""
    keys = np.c_[polygons.ravel(), corner_uvs.reshape(-1, 2).astype(np.float32) + 0.0]
    unique, polygon_uvs = np.unique(keys, axis=0, return_inverse=True)
    corners = split_polygons(polygons, vertices)
    return Template(
        vertices=vertices.astype(np.float32),
        polygons=polygons.astype(np.int32),
        polygon_uvs=polygon_uvs.reshape(-1, 4).astype(np.int32),
        triangles=polygons.ravel()[corners].astype(np.int32),
        triangle_uvs=polygon_uvs.ravel()[corners].astype(np.int32),
        uvs=unique[:, 1:].astype(np.float32),
        tongue_box=tongue_box.astype(np.float32),
        regions={name: weights.astype(np.float32) for name, weights in regions.items()},
        paths={name: path.astype(np.int32) for name, path in paths.items()},
        landmarks=landmarks,
    )


def triangle_corners(template: Template) -> Int[np.ndarray, "T 3"]:
    """A template's triangles, as indices into `polygons.ravel()`."""
    polygons = template.polygons
    rows = np.arange(len(polygons)).repeat(1 + (polygons[:, 2] != polygons[:, 3]))
    return np.asarray(4 * rows[:, None] + (polygons[rows, None] == template.triangles[..., None]).argmax(2))


def reference_template(head: Hm08Head, *, with_atlas: bool = False) -> Template:
    """The default template. Its atlas takes seconds, and without it the UVs are MakeHuman's."""
    vertices = head.symmetric(head.head())
    paths = find_paths(head, vertices)
    return assemble_template(
        vertices,
        head.polygons,
        make_atlas(head, vertices) if with_atlas else head.corner_uvs,
        np.array(TONGUE_BOX),
        find_regions(head, vertices),
        paths,
        find_landmarks(head, vertices, paths),
    )


def build_template() -> Template:
    return reference_template(Hm08Head(), with_atlas=True)
