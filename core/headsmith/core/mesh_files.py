"""Reading a mesh file, and finding the maps that go with it."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from headsmith.core.errors import InputError
from headsmith.core.folders import files_below
from headsmith.core.obj_file import read_obj
from headsmith.core.scan import Scan, Texture

MESH_SUFFIXES = (".obj", ".ply", ".glb", ".stl")
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp", ".tga")
MAX_MESH_BYTES = 2**30
MAP_WORDS = {
    "albedo": ("albedo", "basecolor", "diffuse", "color", "colour"),
    "normal": ("normal", "normals"),
    "gloss": ("gloss", "glossiness", "smoothness"),
    "roughness": ("roughness",),
    "specular": ("specular", "spec"),
}


def read_scan(path: Path) -> Scan:
    """A mesh with the textures that it names or holds, and those named after it, such as `NAME_albedo.png`."""
    scan = read_mesh(path)
    beside = maps_beside(path)
    return replace(scan, materials=tuple({**beside, **textures} for textures in scan.materials))


def read_mesh(path: Path) -> Scan:
    if path.suffix.lower() not in MESH_SUFFIXES:
        raise InputError(f"{path} is not a mesh: give a file ending in {', '.join(MESH_SUFFIXES)}")
    try:
        if path.stat().st_size > MAX_MESH_BYTES:
            raise InputError(f"it is larger than the limit of {MAX_MESH_BYTES >> 30} GiB; decimate it")
        scan = read_obj(path) if path.suffix.lower() == ".obj" else _read_scene(path)
        if not all(np.isfinite(each).all() for each in (scan.vertices, scan.corner_uvs) if each is not None):
            raise InputError("some of its vertices or UVs are not finite numbers")
    except OSError as error:
        raise InputError(f"cannot read the mesh {path}: {error.strerror}") from None
    except (InputError, ValueError) as error:
        raise InputError(f"cannot read the mesh {path}: {error}") from None
    return scan


def mesh_files(folder: Path) -> list[Path]:
    """The meshes in a folder and below it, in order. Hidden files and folders are left out."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    return files_below(folder, MESH_SUFFIXES)


def maps_beside(mesh: Path) -> dict[str, Texture]:
    """Images named `NAME_KIND`, or just `NAME` for an albedo; or `KIND` where the folder holds only this head."""
    files = sorted(mesh.parent.iterdir())
    alone = {path.stem for path in files if path.suffix.lower() in MESH_SUFFIXES} == {mesh.stem}
    images = {_plain(path.stem): path for path in files if path.suffix.lower() in IMAGE_SUFFIXES}
    found: dict[str, Texture] = {}
    for kind, words in MAP_WORDS.items():
        names = [_plain(f"{mesh.stem}_{word}") for word in words]
        names += [_plain(mesh.stem)] * (kind == "albedo") + list(words) * alone
        if name := next((name for name in names if name in images), None):
            found[kind] = images[name]
    return found


def _plain(name: str) -> str:
    return re.sub(r"[-_. ]+", "_", name.casefold()).replace("base_color", "basecolor")


def _read_scene(path: Path) -> Scan:
    try:
        scene = trimesh.load_scene(path, file_type=path.suffix.lower()[1:], process=False)
        meshes = [mesh for mesh in scene.dump() if isinstance(mesh, trimesh.Trimesh) and len(mesh.faces)]
    except OSError:
        raise
    except Exception as error:  # trimesh reports a damaged file with whatever its parser happened to raise.
        raise InputError(f"it is damaged or is no {path.suffix[1:].upper()} file ({type(error).__name__})") from None
    if not meshes:
        raise InputError("it has no faces")
    if any(mesh.faces.min() < 0 or mesh.faces.max() >= len(mesh.vertices) for mesh in meshes):
        raise InputError("a face names a vertex that is not in the file")
    visuals: list[Any] = [mesh.visual for mesh in meshes]
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes])
    triangles = np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)])
    polygons = triangles[:, [0, 1, 2, 2]]
    uvs = [getattr(visual, "uv", None) for visual in visuals]
    corner_uvs = None
    if any(uv is not None for uv in uvs):
        flat = [np.zeros((len(mesh.vertices), 2)) if uv is None else uv for mesh, uv in zip(meshes, uvs, strict=True)]
        corner_uvs = (np.concatenate(flat) * [1, -1] + [0, 1])[polygons]
    painted = all(visual.kind == "vertex" for visual in visuals)
    return Scan(
        np.concatenate([mesh.vertices for mesh in meshes]),
        polygons,
        corner_uvs,
        np.repeat(np.arange(len(meshes)), [len(mesh.faces) for mesh in meshes]),
        tuple(dict(_textures(getattr(visual, "material", None))) for visual in visuals),
        np.concatenate([visual.vertex_colors[:, :3] for visual in visuals]) if painted else None,
    )


def _textures(material: Any) -> Iterable[tuple[str, Texture]]:
    for kind, attribute in (("albedo", "image"), ("albedo", "baseColorTexture"), ("normal", "normalTexture")):
        # trimesh gives a mesh that has UVs and no texture a grey image of 2 by 2 pixels.
        if (image := getattr(material, attribute, None)) is not None and min(image.size) > 2:
            yield kind, np.asarray(image.convert("RGB"))
    if (packed := getattr(material, "metallicRoughnessTexture", None)) is not None:
        yield "roughness", np.asarray(packed.convert("RGB"))[..., 1]
