"""The chain of MUNCH's figure 3: geometry, render maps, colour, and then the files."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from jaxtyping import Float32, UInt8

from headsmith.core.background import start
from headsmith.core.inference import EmbeddedNetwork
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
    early_shape_map: Callable[[Recipe], Float32[np.ndarray, "rows rows 3"]] | None = None
    """Where geometry is in this process: all that the maps need of it, long before the meshes are ready."""
    pack_folder: Path | None = None
    """Where every stage is in this process: the pack from which another process can make the same heads."""

    @classmethod
    def embedded(cls, pack: Pack) -> Self:
        """Every stage in this process."""
        # The larger network loads while the stages are imported. An orchestrator in front of servers needs neither.
        network = EmbeddedNetwork(pack, "rendermap")
        from headsmith.color.stage import ColorService
        from headsmith.geometry.stage import GeometryService
        from headsmith.rendermap.stage import RenderMapService

        geometry, rendermap = GeometryService(pack), RenderMapService(pack, network)
        return cls(
            pack.manifest, geometry, rendermap, ColorService(pack), Exporter(pack), geometry.shape_map, pack.folder
        )

    def stream(self, recipe: Recipe, options: Options) -> Generator[Preview | Head]:
        """One stage at a time, so that each preview comes as soon as it can and a cancelled head wastes little."""
        recipe.check(self.manifest)
        geometry = self.geometry.build(recipe, options)
        yield Preview("geometry", geometry_preview(geometry))
        maps = self.rendermap.render(recipe, geometry.shape_map, options.size)
        yield Preview("rendermap", maps_preview(maps, ("albedo", "normal", "gloss", "specular")))
        maps = replace(maps, albedo=self._colored(recipe, maps))
        yield Preview("color", maps_preview(maps, ("albedo",)))
        yield Head(recipe, self.exporter.head_files(recipe, geometry, maps, options), maps.albedo)

    def generate(self, recipe: Recipe, options: Options) -> Head:
        """The same chain, with the meshes built beside the maps, and the other maps encoded beside the colour."""
        recipe.check(self.manifest)
        early = self.early_shape_map(recipe) if self.early_shape_map else None
        geometry = start(self.geometry.build, recipe, options)
        maps = self.rendermap.render(recipe, geometry.result().shape_map if early is None else early, options.size)
        albedo = start(self._colored, recipe, maps)
        files = self.exporter.head_files(recipe, geometry.result(), maps, options, albedo.result)
        return Head(recipe, files, albedo.result())

    def recolor(self, job: Recoloring) -> UInt8[np.ndarray, "H W 3"]:
        return self.color.recolor(job)

    def _colored(self, recipe: Recipe, maps: RenderMaps) -> UInt8[np.ndarray, "H W 3"]:
        return self.recolor(Recoloring.of(recipe, maps))
