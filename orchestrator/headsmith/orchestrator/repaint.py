"""Recolouring what already exists: a head, an albedo that was painted over, or either under a painted colour map."""

from pathlib import Path
from typing import get_args

import cv2
import numpy as np
from jaxtyping import UInt8

from headsmith.core.errors import InputError, OutputError
from headsmith.core.file_names import ALBEDO_FILE
from headsmith.core.images import decode_rgba, read_rgba
from headsmith.core.maps import REGION_CHANNELS
from headsmith.core.options import Options, Size
from headsmith.core.recipe import Recipe
from headsmith.core.stages import Recoloring
from headsmith.export.container import swap_image
from headsmith.export.png import encode_png
from headsmith.orchestrator.output import write_file, write_files
from headsmith.orchestrator.source import Head, HeadSource

UNPAINTED_LEVELS = 3
"""An albedo within this of what its recipe gives may only have come from another machine."""

Albedo = UInt8[np.ndarray, "H W 3"]
ColorMap = UInt8[np.ndarray, "rows columns 4"]


def read_image(path: Path, role: str) -> UInt8[np.ndarray, "side side 4"]:
    image = read_rgba(path, role)
    rows, columns, _ = image.shape
    if rows != columns:
        raise InputError(f"the {role} {path} is {columns} by {rows}: it must be square, as the atlas is")
    return image


def read_albedo(path: Path) -> Albedo:
    image = read_image(path, "albedo")
    if (image[..., 3] < 128).mean() > 0.5:
        raise InputError(f"the albedo {path} is mostly transparent: flatten it, or give it as --color-map")
    return np.ascontiguousarray(image[..., :3])


def write_albedo(albedo: Albedo, output: Path, force: bool) -> None:
    """To a PNG file, or into a folder."""
    content = encode_png(albedo)
    if output.suffix.lower() != ".png":
        write_files({ALBEDO_FILE: content}, output, force)
    elif output.exists() and not force:
        raise OutputError(f"{output} exists: choose another name, or give --force")
    else:
        write_file(output, content)


def nearest_size(albedo: Albedo) -> int:
    sizes: tuple[int, ...] = get_args(Size)
    return next((size for size in sizes if size >= len(albedo)), sizes[-1])


def recolor_albedo(source: HeadSource, albedo: Albedo, colors: dict[str, str], paint: ColorMap | None) -> Albedo:
    """With no recipe to say where the hairs are, the pack's masks serve."""
    return source.recolor(Recoloring(source.manifest.digest, albedo, None, colors, paint))


def is_painted(source: HeadSource, recipe: Recipe, albedo: Albedo) -> bool:
    """Whether an albedo is other than the one that its recipe gives."""
    if len(albedo) != nearest_size(albedo):
        return True
    own = _image(source.generate(recipe, Options.parse(size=len(albedo), lods=(3,), shapes="none")), ALBEDO_FILE)
    return int(cv2.absdiff(albedo, own).max()) > UNPAINTED_LEVELS


def recolor_head(
    source: HeadSource,
    recipe: Recipe,
    options: Options,
    colors: dict[str, str],
    albedo: Albedo | None = None,
    paint: ColorMap | None = None,
) -> Head:
    """The head in other colours. Without `albedo` or `paint`, its new recipe gives exactly these files again."""
    recipe = recipe.replace(colors=recipe.colors.replace(**colors))
    if albedo is None and paint is None:
        return source.generate(recipe, options)
    head = source.generate(recipe, options.replace(extras=sorted({*options.extras, "masks"})))
    regions = np.dstack([_image(head, f"mask_{name}.png")[..., 0] for name in REGION_CHANNELS])
    if albedo is None:
        albedo, colors = _image(head, ALBEDO_FILE), {}
    elif len(albedo) != options.size:
        method = cv2.INTER_AREA if len(albedo) > options.size else cv2.INTER_CUBIC
        albedo = cv2.resize(albedo, (options.size, options.size), interpolation=method)
    colors = {name: color for name, color in colors.items() if name != "eyes"}
    old, new = (
        head.files[ALBEDO_FILE],
        encode_png(source.recolor(Recoloring(recipe.pack, albedo, regions, colors, paint))),
    )
    files = {
        name: swap_image(content, old, new) if name.endswith(".glb") else new if content == old else content
        for name, content in head.files.items()
        if "masks" in options.extras or not name.startswith("mask_")
    }
    return Head(recipe, files)


def _image(head: Head, name: str) -> UInt8[np.ndarray, "H W 3"]:
    return np.ascontiguousarray(decode_rgba(head.files[name], name)[..., :3])
