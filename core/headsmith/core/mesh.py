"""What the geometry stage gives: a shape, its shape map, and a rigged mesh for each LOD."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from jaxtyping import Float32, Int32, UInt8

Material = Literal["skin", "eyes", "teeth", "tongue", "brows", "lashes", "tearline"]


@dataclass(frozen=True, eq=False)
class Morphs:
    """Sparse blendshape targets. Those of shape `s` are entries `starts[s]` to `starts[s + 1]`, which may be none."""

    starts: Int32[np.ndarray, " S+1"]
    vertices: Int32[np.ndarray, " K"]
    """Increasing within each shape."""
    position_offsets: Float32[np.ndarray, "K 3"]
    normal_offsets: Float32[np.ndarray, "K 3"]


@dataclass(frozen=True, eq=False)
class Primitive:
    """The triangles of one material, with vertices split at UV seams."""

    material: Material
    positions: Float32[np.ndarray, "N 3"]
    normals: Float32[np.ndarray, "N 3"]
    tangents: Float32[np.ndarray, "N 4"]
    uvs: Float32[np.ndarray, "N 2"]
    triangles: Int32[np.ndarray, "T 3"]
    polygons: Int32[np.ndarray, "Q 4"]
    """The same surface as quads, for sculpting. A triangle repeats its last corner."""
    joints: UInt8[np.ndarray, "N 4"]
    weights: Float32[np.ndarray, "N 4"]
    morphs: Morphs


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Joints with parents first. Every rest rotation is the identity."""

    names: tuple[str, ...]
    parents: Int32[np.ndarray, " J"]
    """-1 for the root."""
    positions: Float32[np.ndarray, "J 3"]
    """In the head's frame, not the parent's."""


@dataclass(frozen=True, eq=False)
class HeadMesh:
    lod: int
    primitives: tuple[Primitive, ...]
    shape_names: tuple[str, ...]
    skeleton: Skeleton
    neck_ring: Int32[np.ndarray, " ring"]
    """Vertices of the skin primitive, in order around the neck."""


@dataclass(frozen=True, eq=False)
class Geometry:
    vertices: Float32[np.ndarray, "V 3"]
    shape_map: Float32[np.ndarray, "rows rows 3"]
    """Displacement from the pack's mean head in millimetres, in the atlas."""
    meshes: tuple[HeadMesh, ...]
