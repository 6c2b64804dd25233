"""Wavefront OBJ. Mesh libraries triangulate it and split its seams; a studio's own topology must stay as it is."""

import contextlib
import re
from array import array
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path, PureWindowsPath

import numpy as np
from jaxtyping import Float

from headsmith.core.errors import InputError
from headsmith.core.scan import Scan, Texture
from headsmith.core.template import Template

MTL_KINDS = {"map_kd": "albedo", "norm": "normal", "map_kn": "normal", "map_ks": "specular", "map_ns": "gloss"}
MTL_OPTIONS = re.compile(r"^(-\w+(\s+(on|off|[-+.\d]+))+\s+)+")


def read_obj(path: Path) -> Scan:
    """Read positions, polygons, texture coordinates, materials, and vertex colours, ZBrush's polypaint among them."""
    # Flat arrays, because a scan of millions of polygons would not fit in memory as lists.
    positions, tints, uvs = array("d"), array("d"), array("d")
    polygons, polygon_uvs, polygon_materials = array("i"), array("i"), array("i")
    paint: list[str] = []
    names, material = {"": 0}, 0
    library: dict[str, dict[str, Texture]] = {}
    for number, kind, fields in _statements(path):
        try:
            if kind == "v":
                x, y, z, *tint = map(float, fields)
                positions.extend((x, y, z))
                tints.extend(tint[:3])
            elif kind == "vt":
                uvs.extend((float(fields[0]), 1 - float(fields[1])))
            elif kind == "f":
                corners = [[*field.split("/"), ""] for field in fields]
                at = [_index(corner[0], len(positions) // 3) for corner in corners]
                uv_at = [_index(corner[1], len(uvs) // 2) if corner[1] else -1 for corner in corners]
                for second in range(1, len(at) - 1, 2):
                    fan = itemgetter(0, second, second + 1, min(second + 2, len(at) - 1))
                    polygons.extend(fan(at))
                    polygon_uvs.extend(fan(uv_at))
                    polygon_materials.append(material)
            elif kind == "usemtl":
                material = names.setdefault(" ".join(fields), len(names))
            elif kind == "mtllib":
                library |= _read_mtl(_beside(path, " ".join(fields)))
            elif kind == "#MRGB":
                paint += fields
        except (ValueError, IndexError):
            raise InputError(f"line {number} is not a valid `{kind}` line") from None
    if not polygons:
        raise InputError("it has no faces")
    if np.max(polygons) >= len(positions) // 3 or (uvs and np.max(polygon_uvs) >= len(uvs) // 2):
        raise InputError("a face names a vertex that is not in the file, which may be cut short")
    colors = None
    if len(tints) == len(positions):
        given = np.reshape(tints, (-1, 3))
        colors = np.nan_to_num(given * (255 if given.max() <= 1 else 1)).clip(0, 255).round().astype(np.uint8)
    elif 3 * sum(map(len, paint)) == 8 * len(positions):
        colors = np.frombuffer(bytes.fromhex("".join(paint)), np.uint8).reshape(-1, 4)[:, 1:]
    return Scan(
        np.reshape(positions, (-1, 3)),
        np.reshape(polygons, (-1, 4)).astype(np.int64),
        np.reshape(uvs, (-1, 2))[np.reshape(polygon_uvs, (-1, 4))] if uvs and np.max(polygon_uvs) >= 0 else None,
        np.array(polygon_materials),
        tuple(library.get(name, {}) for name in names),
        colors,
    )


def _statements(path: Path) -> Iterator[tuple[int, str, list[str]]]:
    """Each statement's line, keyword and fields. A backslash continues a line, and ZBrush ends its files with a NUL."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        words: list[str] = []
        for number, line in enumerate(file, 1):
            if "#" in line and (words or line.lstrip().startswith(("v", "f"))):
                line = line.partition("#")[0]
            words += line.replace("\0", "").split()
            if words and words[-1] == "\\":
                words.pop()
            elif words:
                yield number, words[0], words[1:]
                words = []


def encode_obj(template: Template, vertices: Float[np.ndarray, "V 3"]) -> bytes:
    """The template's polygons and atlas on the given vertices."""
    lines = [f"v {x:.9g} {y:.9g} {z:.9g}" for x, y, z in vertices.tolist()]
    lines += [f"vt {u:.6f} {1 - v:.6f}" for u, v in template.uvs.tolist()]
    for corners, uvs in zip((template.polygons + 1).tolist(), (template.polygon_uvs + 1).tolist(), strict=True):
        sides = 3 if corners[2] == corners[3] else 4
        lines.append("f " + " ".join(f"{corners[side]}/{uvs[side]}" for side in range(sides)))
    return "\n".join([*lines, ""]).encode()


def _index(field: str, count: int) -> int:
    """OBJ counts from 1, or backwards from the latest."""
    index = int(field)
    if index == 0 or index < -count or index >= 2**31:
        raise IndexError(index)
    return index - 1 if index > 0 else count + index


def _beside(path: Path, name: str) -> Path:
    """A file that another names. It is sought only in that one's folder and below, whatever machine wrote the name."""
    named = PureWindowsPath(name.strip('"'))
    below = path.parent.joinpath(*named.parts)
    return below if not named.anchor and ".." not in named.parts and below.is_file() else path.parent / named.name


def _read_mtl(path: Path) -> dict[str, dict[str, Texture]]:
    """Each material's textures. Meshes often travel without their library, and then have none."""
    materials: dict[str, dict[str, Texture]] = {}
    textures: dict[str, Texture] = {}
    with contextlib.suppress(FileNotFoundError, IsADirectoryError):
        for line in path.read_text("utf-8-sig", errors="replace").splitlines():
            kind, *fields = line.split() or [""]
            if kind == "newmtl":
                textures = materials.setdefault(" ".join(fields), {})
            elif kind.lower() in MTL_KINDS and (file := _beside(path, MTL_OPTIONS.sub("", " ".join(fields)))).is_file():
                textures[MTL_KINDS[kind.lower()]] = file
    return materials
