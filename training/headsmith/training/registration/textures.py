"""Carrying a scan's maps into the template's atlas."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from jaxtyping import Float, Float32, Int, UInt8
from PIL import Image

from headsmith.core.errors import InputError
from headsmith.core.raster import AtlasRaster
from headsmith.core.scan import Scan, Texture
from headsmith.core.surface import unit, vertex_normals, vertex_tangents
from headsmith.core.template import Template
from headsmith.training.dataset.store import MapKind
from headsmith.training.registration.register import Registration

COARSE_STEP = 4
"""The scan is searched at every fourth texel, and at every texel only where its UVs break or bend."""
BEND_TEXELS = 1.5
ALIASING_TEXELS = 1.3
"""A source with more texels than this to one of ours is shrunk before it is read."""
VALID_METRES = 0.002
MAX_TEXTURE_PIXELS = 2**27
FLAT_NORMAL = (128, 128, 255)
UV, MATERIAL, FRAME, COLOR, DISTANCE = slice(0, 2), 2, slice(3, 9), slice(9, 12), 12
"""The channels of what is looked up on a scan."""

Maps = dict[MapKind, UInt8[np.ndarray, "R R ..."]]


def read_texture(texture: Texture) -> UInt8[np.ndarray, "H W 3"]:
    if not isinstance(texture, Path):
        return texture if texture.ndim == 3 else np.dstack([texture] * 3)
    try:
        with Image.open(texture) as image:
            if image.width * image.height > MAX_TEXTURE_PIXELS:
                raise InputError(f"the map {texture} is larger than the limit of {MAX_TEXTURE_PIXELS >> 20} megapixels")
            if image.mode.startswith("I;16"):
                return np.dstack([(np.asarray(image) >> 8).astype(np.uint8)] * 3)
            return np.asarray(image.convert("RGB"))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read the map {texture}: {error}") from None


def texture_pixels(scan: Scan) -> int:
    """The longer side of the largest albedo."""
    return max((max(read_texture(m["albedo"]).shape) for m in scan.materials if "albedo" in m), default=0)


class AtlasBaker:
    """Fills one atlas at one size."""

    def __init__(self, template: Template, size: int) -> None:
        self.template = template
        self.size = size

    @cached_property
    def raster(self) -> AtlasRaster:
        return AtlasRaster.of(self.template, self.size)

    @cached_property
    def _coarse(self) -> AtlasRaster:
        return AtlasRaster.of(self.template, self.size // COARSE_STEP)

    def from_scan(self, scan: Scan, registration: Registration) -> Maps:
        """Each map that the scan has, read at the point of it nearest to each texel of the wrap."""
        if scan.triangle_uvs is None or not any(scan.materials):
            if scan.colors is None:
                return {}
            scan = Scan(scan.vertices, scan.polygons, np.zeros((len(scan.polygons), 4, 2)), colors=scan.colors)
        assert scan.triangle_uvs is not None
        skin, order = registration.skin, slice(None, None, -1 if registration.skin_reversed else 1)
        uvs = scan.triangle_uvs[registration.skin_triangles][:, order]
        colors = np.zeros((len(skin.vertices), 3)) if scan.colors is None else scan.colors
        materials = np.broadcast_to(scan.triangle_materials[registration.skin_triangles, None, None], (len(uvs), 3, 1))
        frames = _frames(skin.vertices, skin.triangles, uvs)
        corners = np.dstack([uvs, materials, frames, colors[skin.triangles]]).astype(np.float32)

        def look_up(points: Float[np.ndarray, "N 3"]) -> Float32[np.ndarray, "N 13"]:
            spots = skin.nearest(points)
            return np.asarray(
                np.c_[spots.of(corners), np.linalg.norm(skin.points(spots) - points, axis=1)].astype(np.float32)
            )

        side = self.size // COARSE_STEP
        coarse = look_up(self._coarse.bake(registration.vertices).reshape(-1, 3)).reshape(side, side, -1)
        broken = abs(cv2.Laplacian(coarse[..., : MATERIAL + 1], -1)).max(2) * self.size > BEND_TEXELS
        broken = cv2.dilate(broken.view(np.uint8), np.ones((2, 2), np.uint8))
        found = cv2.resize(coarse, (self.size, self.size))
        exact = ((cv2.resize(broken, (self.size, self.size)) > 0) | (scan.colors is not None)) & self.raster.covered
        found[exact] = look_up(self.raster.bake(registration.vertices)[exact])

        maps, textured = self._sample(scan.materials, found[..., UV], found[..., MATERIAL].round().astype(int))
        if "normal" in maps:
            maps["normal"] = self._turn(maps["normal"], found[..., FRAME], registration.vertices)
        if "albedo" not in maps and scan.colors is not None:
            maps["albedo"], textured = found[..., COLOR].round().astype(np.uint8), np.ones_like(textured)
        valid = textured & (found[..., DISTANCE] < VALID_METRES) & (self.raster.bake(registration.found) > 0.5)
        return self._finish(maps, valid)

    def from_uvs(
        self,
        materials: tuple[Mapping[str, Texture], ...],
        uvs: Float[np.ndarray, "T 3 2"],
        vertices: Float[np.ndarray, "V 3"],
        found: Float[np.ndarray, " V"],
        triangle_materials: Int[np.ndarray, " T"] | None = None,
    ) -> Maps:
        """Maps that were painted on the template's own triangles, in the given UVs."""
        numbers = np.zeros(len(uvs), int) if triangle_materials is None else triangle_materials
        maps, textured = self._sample(materials, self.raster.bake_corners(uvs), numbers[self.raster.triangle_ids])
        if "normal" in maps:
            frames = self.raster.bake_corners(_frames(vertices, self.template.triangles, uvs))
            maps["normal"] = self._turn(maps["normal"], frames, vertices)
        return self._finish(maps, textured & (self.raster.bake(found) > 0.5))

    def _sample(
        self,
        materials: tuple[Mapping[str, Texture], ...],
        uvs: Float32[np.ndarray, "R R 2"],
        numbers: Int[np.ndarray, "R R"],
    ) -> tuple[dict[str, UInt8[np.ndarray, "R R 3"]], np.ndarray]:
        maps: dict[str, UInt8[np.ndarray, "R R 3"]] = {}
        textured = np.zeros(numbers.shape, bool)
        steps = np.linalg.norm(np.diff(uvs[::8], axis=1), axis=2)[self.raster.covered[::8, 1:]]
        for number in np.unique(numbers[self.raster.covered]):
            here = numbers == number
            textured |= here & bool(materials[number])
            for kind, texture in materials[number].items():
                if kind == "roughness" and "gloss" in materials[number]:
                    continue
                image = read_texture(texture)
                if (shrink := float(np.median(steps)) * max(image.shape)) > ALIASING_TEXELS:
                    image = cv2.resize(image, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
                places = (uvs % 1 * image.shape[1::-1] - 0.5).astype(np.float32)
                read = cv2.remap(
                    image, places[..., 0], places[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
                )
                if kind == "roughness":
                    kind, read = "gloss", 255 - read
                blank = np.full_like(read, FLAT_NORMAL if kind == "normal" else 128)
                np.copyto(maps.setdefault(kind, blank), read, where=here[..., None])
        return maps, textured

    def _turn(
        self, image: UInt8[np.ndarray, "R R 3"], frames: Float[np.ndarray, "R R 6"], vertices: Float[np.ndarray, "V 3"]
    ) -> UInt8[np.ndarray, "R R 3"]:
        """A normal map's slopes, from the tangents that it was made for to ours."""
        template = self.template
        ours = self.raster.bake_corners(_frames(vertices, template.triangles, template.uvs[template.triangle_uvs]))
        tilt = (image[..., :2].astype(np.float32) - 127.5) / 127.5
        leaning = tilt[..., :1] * frames[..., :3] + tilt[..., 1:] * frames[..., 3:]
        tilt = np.einsum("hwkc,hwc->hwk", ours.reshape(self.size, self.size, 2, 3), leaning)
        normals = unit(np.dstack([tilt, np.sqrt(np.maximum(1 - (tilt**2).sum(2), 0))]))
        return np.asarray(normals * 127.5 + 128).clip(0, 255).astype(np.uint8)

    def _finish(self, maps: Mapping[str, UInt8[np.ndarray, "R R 3"]], valid: np.ndarray) -> Maps:
        if not maps:
            return {}
        finished: Maps = {}
        kinds: tuple[MapKind, ...] = ("albedo", "normal", "gloss", "specular")
        for kind in kinds:
            if kind in maps:
                filled = maps[kind].reshape(-1, 3)[self.raster.nearest]
                finished[kind] = filled if kind in ("albedo", "normal") else cv2.cvtColor(filled, cv2.COLOR_RGB2GRAY)
        return finished | {"validity": (valid & self.raster.covered).astype(np.uint8) * np.uint8(255)}


def _frames(
    vertices: Float[np.ndarray, "V 3"], triangles: Int[np.ndarray, "T 3"], uvs: Float[np.ndarray, "T 3 2"]
) -> Float[np.ndarray, "T 3 6"]:
    """The tangent and the bitangent at each corner."""
    corners = triangles.ravel()
    normals = vertex_normals(vertices, triangles)[corners]
    tangents = vertex_tangents(vertices[corners], normals, uvs.reshape(-1, 2), np.arange(len(corners)).reshape(-1, 3))
    return np.asarray(np.c_[tangents[:, :3], np.cross(normals, tangents[:, :3]) * tangents[:, 3:]].reshape(-1, 3, 6))
