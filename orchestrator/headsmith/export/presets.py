"""Loose maps as Unity's and Unreal's own materials take them, and the table that says which goes where."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from headsmith.core.document import Document
from headsmith.core.mesh import Material
from headsmith.core.options import Engine
from headsmith.export.png import Image, ImageMaker
from headsmith.export.surfaces import Surface

MATERIALS_FILE = "materials.json"
# Unreal's Specular input reflects 8% at 1, and glTF's strength 4%.
UNREAL_SPECULAR_SCALE = 0.5


class EngineMaterial(Document):
    textures: dict[str, str]
    """For each role, a path from the head's folder."""
    roughness: float
    """Multiplies the texture's, and so is 1 where there is one."""
    specular: float
    """As `roughness`, and on the engine's own scale."""
    blended: bool
    two_sided: bool


class MaterialTable(Document):
    format: Literal[1] = 1
    engine: Engine
    materials: dict[Material, EngineMaterial]


@dataclass(frozen=True)
class LooseMap:
    role: str
    name: str
    """Without `.png`."""
    make: ImageMaker


def loose_maps(engine: Engine, surface: Surface) -> list[LooseMap]:
    """The maps of one material. Those that the engine takes as they are keep their maker, and are encoded once."""
    title, textures = surface.atlas.title(), surface.textures
    albedo, normal, orm = textures.get("albedo"), textures.get("normal"), textures.get("orm")
    wanted: list[tuple[str, str, ImageMaker | None]] = {
        "gltf": [],
        "unity": [
            ("base_color", f"{title}_BaseMap", albedo),
            ("normal", f"{title}_Normal", normal),
            ("mask", f"{title}_MaskMap", orm and (lambda: _unity_mask(orm()))),
        ],
        "unreal": [
            ("base_color", f"T_{title}_BC", albedo),
            ("normal", f"T_{title}_N", normal and (lambda: _flip_green(normal()))),
            ("orm", f"T_{title}_ORM", orm and (lambda: cv2.cvtColor(orm(), cv2.COLOR_RGBA2RGB))),
            ("specular", f"T_{title}_S", orm and (lambda: _unreal_specular(orm()))),
        ],
    }[engine]
    return [LooseMap(role, name, make) for role, name, make in wanted if make]


def engine_material(engine: Engine, surface: Surface, textures: dict[str, str]) -> EngineMaterial:
    scale = UNREAL_SPECULAR_SCALE if engine == "unreal" and "specular" not in textures else 1.0
    return EngineMaterial(
        textures=textures,
        roughness=surface.roughness,
        specular=surface.specular * scale,
        blended=surface.blended,
        two_sided=surface.two_sided,
    )


def _unity_mask(orm: Image) -> Image:
    """Metal, occlusion, detail mask and smoothness, for URP and HDRP alike."""
    occlusion, roughness, metal, _ = cv2.split(orm)
    return cv2.merge([metal, occlusion, np.full_like(metal, 255), cv2.bitwise_not(roughness)])


def _flip_green(normal: Image) -> Image:
    """Y- normals. Green is mirrored about 127.5, where a decoder puts zero."""
    red, green, blue = cv2.split(normal)
    return cv2.merge([red, cv2.bitwise_not(green), blue])


def _unreal_specular(orm: Image) -> Image:
    return cv2.convertScaleAbs(cv2.extractChannel(orm, 3), alpha=UNREAL_SPECULAR_SCALE)
