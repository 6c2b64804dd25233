"""The files of a finished head."""

from headsmith.core.maps import RenderMaps
from headsmith.core.mesh import Geometry
from headsmith.core.options import Options
from headsmith.core.pack import Pack
from headsmith.core.recipe import RECIPE_FILE, Recipe
from headsmith.export.glb import assemble_glb
from headsmith.export.png import encode_pngs
from headsmith.export.surfaces import head_surfaces, named_textures


class Exporter:
    def __init__(self, pack: Pack) -> None:
        self._pack = pack

    def head_files(self, recipe: Recipe, geometry: Geometry, maps: RenderMaps, options: Options) -> dict[str, bytes]:
        surfaces = head_surfaces((each.material for mesh in geometry.meshes for each in mesh.primitives), maps)
        pngs = encode_pngs(named_textures(surfaces) | {"gloss": lambda: maps.gloss, "specular": lambda: maps.specular})
        files = {
            f"head_lod{mesh.lod}.glb" if index else "head.glb": assemble_glb(mesh, maps, surfaces, pngs)
            for index, mesh in enumerate(geometry.meshes)
        }
        return files | {
            "albedo.png": pngs["skin_albedo"],
            "normal.png": pngs["skin_normal"],
            "gloss.png": pngs["gloss"],
            "specular.png": pngs["specular"],
            RECIPE_FILE: recipe.to_json().encode(),
        }
