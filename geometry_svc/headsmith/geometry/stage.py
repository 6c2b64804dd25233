"""The geometry stage: from a recipe to a shape, its shape map, and a rigged mesh for each LOD."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from jaxtyping import Float, Float32

from headsmith.core.mesh import Geometry, HeadMesh
from headsmith.core.options import Lod, Options
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.core.surface import vertex_normals
from headsmith.core.template import Template
from headsmith.geometry.lod import LODS_WITH_SHAPES
from headsmith.geometry.parts import Parts
from headsmith.geometry.rig import Rig
from headsmith.geometry.rigged_skin import RiggedSkin
from headsmith.geometry.shape_map import ShapeMapBaker
from headsmith.geometry.shape_model import ShapeModel
from headsmith.geometry.stitch import stitched


def _without_shapes(skin: RiggedSkin) -> RiggedSkin:
    return replace(
        skin,
        shape_names=(),
        shape_offsets=skin.shape_offsets[:0],
        jaw_motions=skin.jaw_motions[:0],
        eye_rotations=skin.eye_rotations[:0],
    )


def _moved(mesh: HeadMesh, origin: Float[np.ndarray, " 3"]) -> HeadMesh:
    if not origin.any():
        return mesh
    parts = (replace(part, positions=(part.positions + origin).astype(np.float32)) for part in mesh.primitives)
    skeleton = replace(mesh.skeleton, positions=(mesh.skeleton.positions + origin).astype(np.float32))
    return replace(mesh, primitives=tuple(parts), skeleton=skeleton)


class GeometryService:
    """Reads each part of the pack on first use."""

    def __init__(self, pack: Pack) -> None:
        self._pack = pack
        self._shapes = ShapeModel(pack)
        self._parts = Parts(pack)

    @cached_property
    def _template(self) -> Template:
        return Template.load(self._pack)

    @cached_property
    def _rig(self) -> Rig:
        return Rig.load(self._pack)

    @cached_property
    def _bake(self) -> ShapeMapBaker:
        return ShapeMapBaker(self._template)

    def build(self, recipe: Recipe, options: Options) -> Geometry:
        recipe.check(self._pack.manifest)
        neck = self._rig.neck
        opening, origin = neck.opening(options.neck_ring) if options.neck_ring else (None, np.zeros(3))
        shapes = options.shapes if set(options.lods) & set(LODS_WITH_SHAPES) else "none"
        skin = self._rig.fit(self._shapes.vertices(recipe), shapes, opening)
        # The ring's normals are the mean head's, so they too are the same for every head and LOD.
        ring_normals = vertex_normals(neck.pinned(neck.mean, opening), self._template.triangles)[neck.ring]
        return Geometry(
            vertices=skin.vertices,
            shape_map=self.shape_map(recipe),
            meshes=tuple(_moved(self._mesh(recipe, skin, lod, opening, ring_normals), origin) for lod in options.lods),
        )

    def shape_map(self, recipe: Recipe) -> Float32[np.ndarray, "rows rows 3"]:
        """The shape map alone. It leaves the sliders out, so that they never change the skin."""
        recipe.check(self._pack.manifest)
        return self._bake(self._shapes.shape(recipe.cohort, recipe.identity) - self._shapes.mean)

    def _mesh(
        self,
        recipe: Recipe,
        skin: RiggedSkin,
        lod: Lod,
        opening: Float[np.ndarray, "count 3"] | None,
        ring_normals: Float[np.ndarray, "ring 3"],
    ) -> HeadMesh:
        neck, level = self._rig.neck, self._rig.lods[lod]
        skin = skin if lod in LODS_WITH_SHAPES else _without_shapes(skin)
        if opening is None:
            primitive = level.primitive(skin, skin.vertices[neck.ring], ring_normals)
        else:
            level = stitched(level, neck.nearest(opening), len(opening))
            primitive = level.primitive(skin, opening, neck.normals_at(opening, ring_normals))
        primitives = (primitive, *self._parts.build(recipe, skin, lod))
        return HeadMesh(lod, primitives, skin.shape_names, skin.skeleton, level.ring_vertices)
