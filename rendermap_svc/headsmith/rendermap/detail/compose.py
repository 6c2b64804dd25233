"""Puts the layers together at the output size, a block at a time, so that the work stays in the cache."""

import itertools
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from jaxtyping import Float32, UInt8

from headsmith.core.maps import RenderMaps
from headsmith.rendermap.detail.anatomy import FIELD_SIZE, Anatomy, Field, expand
from headsmith.rendermap.detail.complexion import BLOOD, Complexion, tilt_of
from headsmith.rendermap.detail.hair import Hair
from headsmith.rendermap.detail.patches import PatchMap
from headsmith.rendermap.detail.tattoo import Ink
from headsmith.rendermap.detail.tiles import GRAIN_LEVELS, HAIR_LEVELS, MIDDLE_LEVEL

BLOCK_SIDE = 256

HAIR_HEIGHT_MM = 0.07
MELANIN_GRAIN = 0.017
BLOOD_GRAIN = 0.018
# What a millimetre of a pore's depth adds to the melanin and blood that are seen, and takes from gloss and specular.
PORE_MELANIN, PORE_BLOOD, PORE_GLOSS, PORE_SPECULAR = 0.8, 0.25, 1.8, 7.0
CREASE_SHARE = 0.6
"""Other fine relief counts for this share of a pore that is as deep."""
HIGHEST_POLISH_MM = 0.03
"""Skin that stands higher than this, such as a mole, is no paler and no glossier."""
INNER_LIP_LOSS = 0.2
HAIR_GLOSS = 0.36
HAIR_SPECULAR = 0.12

Plane = Float32[np.ndarray, "rows columns"]
Window = tuple[slice, slice]


@dataclass(frozen=True)
class Block:
    """A square of the output. Planes cover its `surround`, which has one more texel of the fields on each side."""

    size: int
    own: Window
    surround: Window
    own_in_surround: Window

    @classmethod
    def at(cls, size: int, top: int, left: int) -> Self:
        margin = size // FIELD_SIZE

        def spans(start: int) -> tuple[slice, slice, slice]:
            first, end = max(start - margin, 0), start + BLOCK_SIDE
            return slice(start, end), slice(first, min(end + margin, size)), slice(start - first, end - first)

        return cls(size, *zip(spans(top), spans(left), strict=True))

    def crop(self, layer: np.ndarray) -> np.ndarray:
        """The part of a layer of any size that lies here."""
        (rows, columns), factor = self.surround, self.size // len(layer)
        return layer[rows.start // factor : rows.stop // factor, columns.start // factor : columns.stop // factor]

    def expand(self, layer: Float32[np.ndarray, "side side"]) -> Plane:
        factor = self.size // len(layer)
        return np.asarray(cv2.resize(self.crop(layer), None, fx=factor, fy=factor))

    def write(self, image: np.ndarray, planes: list[Plane], scale: float = 255, zero: float = 0) -> None:
        levels = [cv2.convertScaleAbs(plane[self.own_in_surround], alpha=scale, beta=zero) for plane in planes]
        image[self.own] = cv2.merge(levels)


@dataclass(eq=False)
class Surface:
    """One block, as it is built up."""

    albedo: list[Plane]
    depth_mm: Plane
    gloss: Plane
    specular: Plane
    uncovered: Plane | None = None
    """The share of each texel that is neither hair nor ink, where there is any."""
    brows: Plane | None = None


@dataclass(frozen=True, eq=False)
class Composition:
    """Every layer of one head."""

    anatomy: Anatomy
    patches: PatchMap
    complexion: Complexion
    hair: Hair
    skin_sheet: UInt8[np.ndarray, "rows columns 4"]
    hair_sheet: UInt8[np.ndarray, "rows columns 4"]
    pore_mm: Field
    """The depth of one level of the tile's pores; `relief_mm` is that of the relief between them."""
    relief_mm: Field
    creases_mm: Float32[np.ndarray, "H W"]
    melanin: Float32[np.ndarray, "side side"]
    blood: Float32[np.ndarray, "side side"]
    brows: list[Float32[np.ndarray, "H W"]]
    ink: Ink | None

    def maps(self, pool: Executor) -> RenderMaps:
        size = self.patches.size
        albedo, normal, gloss, specular, regions = (
            np.zeros((size, size, *channels), np.uint8) for channels in ((3,), (3,), (), (), (4,))
        )
        occlusion = expand(cv2.convertScaleAbs(self.complexion.occlusion, alpha=255), size)
        maps = RenderMaps(albedo, normal, gloss, specular, occlusion, regions, parts=())
        blocks = [Block.at(size, *corner) for corner in itertools.product(range(0, size, BLOCK_SIDE), repeat=2)]
        list(pool.map(self._compose, blocks, itertools.repeat(maps)))
        return maps

    def _compose(self, block: Block, maps: RenderMaps) -> None:
        surface = self._skin(block)
        if self.ink:
            self._add_ink(block, surface, self.ink)
        self._add_hair(block, surface)
        block.write(maps.albedo, surface.albedo, scale=1)
        block.write(maps.normal, self._normals(block, surface.depth_mm), scale=127, zero=128)
        block.write(maps.gloss, [surface.gloss])
        block.write(maps.specular, [surface.specular])
        if surface.uncovered is not None or any(block.crop(self.anatomy[name]).any() for name in ("lips", "inside")):
            block.write(maps.regions, self._regions(block, surface))

    def _skin(self, block: Block) -> Surface:
        channels = self.patches.look_up(self.skin_sheet, block.surround)
        pores, relief, melanin, blood = (np.subtract(levels, MIDDLE_LEVEL, dtype=np.float32) for levels in channels)
        strength = block.crop(self.patches.grain) * np.float32(1 / 255)
        for plane in (pores, relief, melanin, blood):
            plane *= strength
        creases, spots, veins = (block.expand(layer) for layer in (self.creases_mm, self.melanin, self.blood))
        if block.crop(self.anatomy["clear_of_seams"]).min() < 1:
            clear = block.expand(self.anatomy["clear_of_seams"])
            creases, spots, veins = creases * clear, spots * clear, veins * clear
        pores *= block.expand(self.pore_mm)
        relief *= block.expand(self.relief_mm)
        relief += creases
        hollows = np.maximum(cv2.scaleAdd(relief, CREASE_SHARE, pores), -HIGHEST_POLISH_MM)

        visible = self.complexion.tone.blood_visibility
        # What dark skin does not show as blood, it shows as melanin.
        boost = 2 - visible
        spots += cv2.addWeighted(melanin, boost * MELANIN_GRAIN / GRAIN_LEVELS, hollows, boost * PORE_MELANIN, 0)
        veins += cv2.addWeighted(blood, BLOOD_GRAIN / GRAIN_LEVELS, hollows, PORE_BLOOD, 0)
        albedo = [block.expand(broad) for broad in self.complexion.albedo]
        for plane, by_melanin, by_blood in zip(albedo, self.complexion.tone.melanin, BLOOD, strict=True):
            plane *= cv2.exp(cv2.addWeighted(spots, -by_melanin, veins, -by_blood * visible, 0))
        gloss = cv2.scaleAdd(hollows, -PORE_GLOSS, block.expand(self.complexion.gloss))
        specular = block.expand(self.complexion.specular)
        specular *= cv2.exp(hollows * -PORE_SPECULAR)
        relief += pores
        return Surface(albedo, relief, gloss, specular)

    def _add_ink(self, block: Block, surface: Surface, ink: Ink) -> None:
        absorbed = cv2.remap(ink.absorbed, block.expand(ink.columns), block.expand(ink.rows), cv2.INTER_LINEAR)
        if absorbed.any():
            reach = block.expand(ink.reach) / 255
            shares = [1 - plane * reach for plane in cv2.split(absorbed)]
            for plane, share in zip(surface.albedo, shares, strict=True):
                plane *= share
            surface.uncovered = np.min(shares, axis=0)

    def _hair_depths(self, block: Block) -> list[tuple[Plane, Plane]]:
        """The optical depth of the dark and of the light hairs, for the crop and the stubble if they grow here."""
        hair, depths = self.hair, []
        has_crop, has_stubble = block.crop(hair.scalp).any(), block.crop(hair.beard).any()
        if not (has_crop or has_stubble):
            return []
        channels, sheen = self.patches.look_up(self.hair_sheet, block.surround), block.expand(hair.sheen)
        if has_crop:
            # Toward a hairline the faintest hairs go first, so that it ends in single hairs and not in a blur.
            density = block.expand(hair.scalp)
            lost = cv2.convertScaleAbs(density, alpha=-hair.thinning, beta=hair.thinning)
            depths.append((density, *(cv2.subtract(levels, lost) for levels in channels[:2])))
        if has_stubble:
            depths.append((block.expand(hair.beard), *channels[2:]))
        return [
            (dark * (scale := density * (1 / HAIR_LEVELS)), light * scale * sheen) for density, dark, light in depths
        ]

    def _add_hair(self, block: Block, surface: Surface) -> None:
        depths = self._hair_depths(block)
        dark_brows, light_brows = (block.crop(plane) for plane in self.brows)
        if cv2.hasNonZero(dark_brows) or cv2.hasNonZero(light_brows):
            depths.append((dark_brows.copy(), light_brows.copy()))
            surface.brows = 1 - cv2.exp(-dark_brows - light_brows)
        if not depths:
            return
        total, light = depths[0]
        for more_dark, more_light in depths[1:]:
            total += more_dark
            light += more_light
        total += light
        bare = cv2.exp(-total)
        covered = 1 - bare
        total += 0.01
        light *= covered
        light /= total
        for plane, dark_level, light_level in zip(surface.albedo, self.hair.dark, self.hair.light, strict=True):
            plane *= bare
            plane += cv2.addWeighted(covered, dark_level, light, light_level - dark_level, 0)
        # The height is 0 on bare skin, as it is in a block with no hair.
        surface.depth_mm *= bare
        surface.depth_mm -= cv2.addWeighted(covered, HAIR_HEIGHT_MM, light, HAIR_HEIGHT_MM, 0)
        surface.gloss = cv2.scaleAdd(covered, HAIR_GLOSS, surface.gloss * bare)
        surface.specular = cv2.scaleAdd(covered, HAIR_SPECULAR, surface.specular * bare)
        surface.uncovered = bare if surface.uncovered is None else bare * surface.uncovered

    def _normals(self, block: Block, depth_mm: Plane) -> list[Plane]:
        x, y = tilt_of(depth_mm, [block.expand(field) for field in self.anatomy.inverse_metric], block.size)
        x += block.expand(self.complexion.tilt[0])
        y += block.expand(self.complexion.tilt[1])
        squares = x * x + 1
        cv2.accumulateSquare(y, squares)
        z = cv2.pow(squares, -0.5)
        x *= z
        y *= z
        return [x, y, z]

    def _regions(self, block: Block, surface: Surface) -> list[Plane]:
        lips, hidden = block.expand(self.anatomy["lips"]), block.expand(self.anatomy["inside"])
        # Short of full cover, the shaded inner lips are left out when the lips' colour is measured.
        lips *= 1 - INNER_LIP_LOSS * block.expand(self.anatomy["buried"])
        none = np.zeros_like(lips)
        # The linings of the mouth and the eyes keep their colour too.
        uncovered = 1 - hidden * (1 - lips)
        if surface.uncovered is not None:
            uncovered *= surface.uncovered
        brows = none if surface.brows is None else surface.brows
        return [lips * uncovered, brows, none, 1 - uncovered - brows]
