"""The chain of MUNCH's figure 3: geometry, render maps, colour, and then the files."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from jaxtyping import UInt8

from headsmith.core.manifest import Manifest
from headsmith.core.maps import RenderMaps
from headsmith.core.options import Options
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.core.stages import ColorStage, GeometryStage, Recoloring, RenderMapStage
from headsmith.export.files import Exporter
from headsmith.export.preview import geometry_preview, maps_preview
from headsmith.orchestrator.source import Head, Preview


@dataclass(frozen=True, eq=False)
class Pipeline:
    """A `HeadSource` over three stages, each of which may be in this process or a client of a server."""

    manifest: Manifest
    geometry: GeometryStage
    rendermap: RenderMapStage
    color: ColorStage
    exporter: Exporter

    @classmethod
    def embedded(cls, pack: Pack) -> Self:
        """Every stage in this process."""
        # An orchestrator in front of servers never loads the stages.
        from headsmith.color.stage import ColorService
        from headsmith.geometry.stage import GeometryService
        from headsmith.rendermap.stage import RenderMapService

        return cls(pack.manifest, GeometryService(pack), RenderMapService(pack), ColorService(pack), Exporter(pack))

    def stream(self, recipe: Recipe, options: Options) -> Generator[Preview | Head]:
        recipe.check(self.manifest)
        geometry = self.geometry.build(recipe, options)
        yield Preview("geometry", geometry_preview(geometry))
        maps = self.rendermap.render(recipe, geometry.shape_map, options.size)
        yield Preview("rendermap", maps_preview(maps, ("albedo", "normal", "gloss", "specular")))
        maps = self._colored(recipe, maps)
        yield Preview("color", maps_preview(maps, ("albedo",)))
        yield Head(recipe, self.exporter.head_files(recipe, geometry, maps, options))

    def generate(self, recipe: Recipe, options: Options) -> Head:
        recipe.check(self.manifest)
        geometry = self.geometry.build(recipe, options)
        maps = self._colored(recipe, self.rendermap.render(recipe, geometry.shape_map, options.size))
        return Head(recipe, self.exporter.head_files(recipe, geometry, maps, options))

    def recolor(self, job: Recoloring) -> UInt8[np.ndarray, "H W 3"]:
        return self.color.recolor(job)

    def _colored(self, recipe: Recipe, maps: RenderMaps) -> RenderMaps:
        colors = recipe.colors.model_dump(exclude={"eyes"})
        return replace(maps, albedo=self.recolor(Recoloring(recipe.pack, maps.albedo, maps.regions, colors)))
