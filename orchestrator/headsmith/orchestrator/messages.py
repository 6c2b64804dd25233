"""The public API's messages, to and from the values that the pipeline takes."""

import base64
from typing import get_args

import cv2
import numpy as np
from google.protobuf.descriptor import EnumDescriptor
from jaxtyping import UInt8

from headsmith.core.controls import TABLES, Controls
from headsmith.core.errors import InputError
from headsmith.core.images import decode_rgba, png_side
from headsmith.core.manifest import Manifest
from headsmith.core.options import MAX_RING_POINTS, Options, Size
from headsmith.core.recipe import MAX_RECIPE_BYTES, Recipe
from headsmith.core.stages import Recoloring
from headsmith.core.table import MAX_TEXT_BYTES
from headsmith.export.png import encode_png
from headsmith.orchestrator.crowd.order import Request
from headsmith.orchestrator.source import StageName
from headsmith.v1 import head_service_pb2 as api

MAX_SERVED_PIXELS = max(get_args(Size))
STAGES: dict[StageName, "api.Stage.ValueType"] = {
    "geometry": api.STAGE_GEOMETRY,
    "rendermap": api.STAGE_RENDERMAP,
    "color": api.STAGE_COLOR,
}


def stage_name(stage: int) -> StageName | None:
    """None for a stage that a later release has added."""
    return next((name for name, number in STAGES.items() if number == stage), None)


def read_controls(message: api.Controls) -> Controls:
    if message.ByteSize() > MAX_RECIPE_BYTES:
        raise InputError(f"the controls are larger than the limit of {MAX_RECIPE_BYTES >> 20} MiB")
    values = {field.name: value for field, value in message.ListFields() if field.name != "tattoo"}
    # A map has no order on the wire, and the same controls should give the same recipe to the byte.
    values |= {table: dict(sorted(getattr(message, table).items())) for table in TABLES}
    if png := message.tattoo.png:
        placement = {field.name: value for field, value in message.tattoo.ListFields() if field.name != "png"}
        values["tattoo"] = {"png_base64": base64.b64encode(png).decode(), **placement}
    return Controls.parse(**values)


def read_crowd(message: api.PlanCrowdRequest) -> Request:
    if max(len(message.spec_toml), len(message.roster_csv)) > MAX_TEXT_BYTES:
        raise InputError(f"the spec or the roster is larger than the limit of {MAX_TEXT_BYTES >> 20} MiB")
    return Request(
        read_controls(message.controls),
        count=message.count or None,
        spec_toml=message.spec_toml.removeprefix("\ufeff") or None,
        roster_csv=message.roster_csv.removeprefix("\ufeff") or None,
        min_distance_mm=message.min_distance_mm or None,
    )


def read_recipe(text: str, manifest: Manifest) -> Recipe:
    if len(text) > MAX_RECIPE_BYTES:
        raise InputError(f"the recipe is larger than the limit of {MAX_RECIPE_BYTES >> 20} MiB")
    try:
        recipe = Recipe.from_json(text.removeprefix("\ufeff"))
    except InputError as error:
        raise InputError(f"the request's recipe is not a recipe: {error}") from None
    recipe.check(manifest)
    return recipe


def options_message(options: Options) -> api.HeadOptions:
    return api.HeadOptions(
        size_pixels=options.size,
        lods=options.lods,
        engine=api.Engine.Value(f"ENGINE_{options.engine.upper()}"),
        shapes=api.ShapeSet.Value(f"SHAPE_SET_{options.shapes.upper()}"),
        extras=[api.Extra.Value(f"EXTRA_{extra.upper()}") for extra in options.extras],
        share_parts=options.share_parts,
        neck_ring=[api.Point(x_meters=x, y_meters=y, z_meters=z) for x, y, z in options.neck_ring],
    )


def read_options(message: api.HeadOptions) -> Options:
    if max(len(message.lods), len(message.extras), len(message.neck_ring)) > MAX_RING_POINTS:
        raise InputError(f"no list in the options may be longer than {MAX_RING_POINTS}")
    values = {
        "size": message.size_pixels,
        "lods": list(message.lods),
        "engine": message.engine and _word(api.Engine.DESCRIPTOR, message.engine),
        "shapes": message.shapes and _word(api.ShapeSet.DESCRIPTOR, message.shapes),
        "extras": [_word(api.Extra.DESCRIPTOR, extra) for extra in message.extras],
        "share_parts": message.share_parts,
        "neck_ring": [(point.x_meters, point.y_meters, point.z_meters) for point in message.neck_ring],
    }
    return Options.parse(**{name: value for name, value in values.items() if value})


def recoloring_message(job: Recoloring) -> api.RecolorAlbedoRequest:
    def png(image: np.ndarray | None, name: str, channels: int) -> bytes:
        if image is None:
            return b""
        if image.dtype != np.uint8 or image.shape[2:] != (channels,) or not image.size:
            raise InputError(f"{name} is {image.dtype} {image.shape}; it must be uint8 (rows, columns, {channels})")
        _check_side(max(image.shape[:2]), name)
        return encode_png(image)

    return api.RecolorAlbedoRequest(
        pack_digest=job.pack,
        albedo_png=png(job.albedo, "the albedo", 3),
        regions_png=png(job.regions, "the regions' image", 4),
        colors=job.colors,
        color_map_png=png(job.color_map, "the colour map", 4),
    )


def read_recoloring(message: api.RecolorAlbedoRequest) -> Recoloring:
    color_map = message.color_map_png
    regions = read_png(message.regions_png, "the regions' image", channels=4) if message.regions_png else None
    if regions is not None and regions[..., 3].min() == 255:
        raise InputError("the regions' image is opaque, so nothing would change: its alpha marks what keeps its colour")
    return Recoloring(
        pack=message.pack_digest,
        albedo=read_png(message.albedo_png, "the albedo", channels=3),
        regions=regions,
        colors=dict(message.colors),
        color_map=read_png(color_map, "the colour map", channels=4) if color_map else None,
    )


def read_png(content: bytes, name: str, channels: int) -> UInt8[np.ndarray, "rows columns channels"]:
    """An RGB or RGBA image. Only a PNG is taken, since its size can be checked before any of it is decoded."""
    if not (side := png_side(content)):
        raise InputError(f"{name} is not a whole PNG file")
    _check_side(side, name)
    image = decode_rgba(content, name)
    return image if channels == 4 else np.asarray(cv2.cvtColor(image, cv2.COLOR_RGBA2RGB))


def _check_side(pixels: int, name: str) -> None:
    if pixels > MAX_SERVED_PIXELS:
        raise InputError(f"{name} is {pixels} pixels across; a server takes at most {MAX_SERVED_PIXELS}")


def _word(enum: EnumDescriptor, number: int) -> str | int:
    """`unity` for `ENGINE_UNITY`. An unknown number is left for `Options` to refuse."""
    value = enum.values_by_number.get(number)
    return value.name.rpartition("_")[2].lower() if value else number
