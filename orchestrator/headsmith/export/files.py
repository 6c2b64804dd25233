"""The files of a finished head."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import cv2
import numpy as np

from headsmith.core.errors import InputError
from headsmith.core.file_names import SHARED_FOLDER
from headsmith.core.maps import REGION_CHANNELS, RenderMaps
from headsmith.core.mesh import Geometry, Material
from headsmith.core.options import Engine, Options
from headsmith.core.pack import Pack
from headsmith.core.recipe import RECIPE_FILE, Recipe
from headsmith.export.glb import assemble_glb
from headsmith.export.obj import MTL_FILE, encode_mtl, encode_obj
from headsmith.export.png import ImageMaker, encode_pngs
from headsmith.export.presets import MATERIALS_FILE, LooseMap, MaterialTable, engine_material, loose_maps
from headsmith.export.surfaces import Surfaces, head_surfaces, named_textures

# Brows are not among them: each head has its own.
SHAREABLE: tuple[Material, ...] = ("eyes", "teeth", "lashes", "tearline")
HASH_CHARACTERS = 12
# Finer steps in the data maps are grain that no render shows, and would add a tenth to the GLB.
DATA_STEP_LEVELS = 4
# The loose maps of every head, which drop the `skin_` of their textures' names.
SKIN_MAPS = ("skin_albedo", "skin_normal", "skin_gloss", "skin_specular")


class Exporter:
    def __init__(self, pack: Pack) -> None:
        self._credits = pack.manifest.credits

    def head_files(
        self, recipe: Recipe, geometry: Geometry, maps: RenderMaps, options: Options, albedo: ImageMaker | None = None
    ) -> dict[str, bytes]:
        """Each file by name. Every image is encoded once, however many files hold it.

        `albedo` gives the skin's in place of that in `maps`, and may wait for it: the other images go ahead.
        """
        if "usd" in options.extras and find_spec("pxr") is None:
            raise InputError("USD needs the `usd` extra where heads are made: in a checkout, run pip install '.[usd]'")
        maps = _coarsen(maps)
        materials = (each.material for mesh in geometry.meshes for each in mesh.primitives)
        surfaces = head_surfaces(materials, maps, albedo)
        presets = {name: loose_maps(options.engine, surface) for name, surface in surfaces.items()}
        textures = named_textures(surfaces)
        masks = _masks(maps) if "masks" in options.extras else {}
        preset_maps = {each.name: each.make for loose in presets.values() for each in loose}
        data_maps: dict[str, ImageMaker] = {"skin_gloss": lambda: maps.gloss, "skin_specular": lambda: maps.specular}
        pngs = encode_pngs(textures | data_maps | preset_maps | masks)
        maps = replace(maps, albedo=albedo()) if albedo else maps

        shared = _shared_names(surfaces, presets) if options.share_parts else []
        loose = [*SKIN_MAPS, *preset_maps, *masks, *shared]
        if {"obj", "usd"} & set(options.extras):
            loose += [name for name in textures if name != "skin_orm"]
        names = {name: f"{name.removeprefix('skin_')}.png" for name in loose} | _name_by_content(shared, pngs)
        paths = {name: f"../{file}" if name in shared else file for name, file in names.items()}
        images: Mapping[str, bytes | str] = {name: paths[name] if name in shared else pngs[name] for name in textures}

        files = {}
        for index, mesh in enumerate(geometry.meshes):
            stem = f"head_lod{mesh.lod}" if index else "head"
            files[f"{stem}.glb"] = assemble_glb(mesh, maps, surfaces, images, self._credits)
            if "obj" in options.extras:
                files |= {f"{stem}.obj": encode_obj(mesh), MTL_FILE: encode_mtl(surfaces, paths)}
            if "usd" in options.extras:
                from headsmith.export.usd import encode_usd  # Optional, and slow to import.

                files[f"{stem}.usdc"] = encode_usd(mesh, surfaces, paths)
        if options.engine != "gltf":
            files[MATERIALS_FILE] = _material_table(options.engine, surfaces, presets, paths).to_json().encode()
        return files | {file: pngs[name] for name, file in names.items()} | {RECIPE_FILE: recipe.to_json().encode()}


def _coarsen(maps: RenderMaps) -> RenderMaps:
    """Gloss, specular and occlusion at the nearest stored level, of which full white is one."""
    steps_from_white = np.round((255 - np.arange(256)) / DATA_STEP_LEVELS)
    table = (255 - DATA_STEP_LEVELS * steps_from_white).clip(0).astype(np.uint8)
    gloss, specular, occlusion = (cv2.LUT(each, table) for each in (maps.gloss, maps.specular, maps.occlusion))
    return replace(maps, gloss=gloss, specular=specular, occlusion=occlusion)


def _masks(maps: RenderMaps) -> dict[str, ImageMaker]:
    """A grey image for each region. Skin is what the others leave."""

    def skin() -> np.ndarray:
        return cv2.bitwise_not(cv2.transform(maps.regions, np.ones((1, len(REGION_CHANNELS)))))

    others = {f"mask_{name}": partial(cv2.extractChannel, maps.regions, at) for at, name in enumerate(REGION_CHANNELS)}
    return {"mask_skin": skin, **others}


def _shared_names(surfaces: Surfaces, presets: Mapping[Material, list[LooseMap]]) -> list[str]:
    """The engine's own names come first, and so name any file that serves both it and the GLB."""
    parts = {name: surface for name, surface in surfaces.items() if name in SHAREABLE}
    return [*(each.name for name in parts for each in presets[name]), *named_textures(parts)]


def _name_by_content(names: list[str], pngs: Mapping[str, bytes]) -> dict[str, str]:
    """Heads with the same texture write the same file, and no head's file replaces another's."""
    digests = {name: hashlib.sha256(pngs[name]).hexdigest()[:HASH_CHARACTERS] for name in names}
    first_named = {digest: name for name, digest in reversed(digests.items())}
    return {name: f"{SHARED_FOLDER}{first_named[digest]}-{digest}.png" for name, digest in digests.items()}


def _material_table(
    engine: Engine, surfaces: Surfaces, presets: Mapping[Material, list[LooseMap]], paths: Mapping[str, str]
) -> MaterialTable:
    materials = {
        name: engine_material(engine, surface, {each.role: paths[each.name] for each in presets[name]})
        for name, surface in surfaces.items()
    }
    return MaterialTable(engine=engine, materials=materials)
