"""Puts the layers together at the output size, a block at a time."""

from dataclasses import dataclass

import cv2
import numpy as np
from jaxtyping import Float32, UInt8

from headsmith.core.maps import RenderMaps
from headsmith.rendermap.detail.blocks import FULL_GRAIN, Block, Window
from headsmith.rendermap.detail.complexion import BLOOD, Complexion
from headsmith.rendermap.detail.hair import Coat, Hair
from headsmith.rendermap.detail.planes import Plane, at_least, exponential, product, tilt_of, weighted
from headsmith.rendermap.detail.tattoo import Ink
from headsmith.rendermap.detail.tiles import GRAIN_LEVELS, PORE_LEVELS

HAIR_HEIGHT_MM = 0.07
MELANIN_GRAIN = 0.017
BLOOD_GRAIN = 0.018
# What a millimetre of a pore's depth adds to the melanin and blood that are seen, and takes from gloss and specular.
PORE_MELANIN, PORE_BLOOD, PORE_GLOSS, PORE_SPECULAR = 0.7, 0.22, 1.8, 7.5
DARK_GRAIN_BOOST = 0.85
"""What dark skin does not show as blood, it shows as melanin: the darkest gains this share in its grain."""
CREASE_SHARE = 0.6
"""Other fine relief counts for this share of a pore that is as deep."""
HIGHEST_POLISH_MM = 0.03
"""Skin that stands higher than this, such as a mole, is no paler and no glossier."""
# Turns each of four bytes about `tiles.MIDDLE_LEVEL` into a signed one about 0.
SIGN_BITS = 0x80808080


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

    complexion: Complexion
    hair: Hair
    skin_sheet: UInt8[np.ndarray, "rows columns 4"]
    pore_mm: float
    """The depth of a typical pore; `relief_mm` is the deviation of the skin between them."""
    relief_mm: float
    creases_mm: Float32[np.ndarray, "H W"]
    melanin: Float32[np.ndarray, "side side"]
    blood: Float32[np.ndarray, "side side"]
    ink: Ink | None

    def paint(self, block: Block, maps: RenderMaps) -> None:
        """Fill one block of all the maps but the occlusion."""
        window, surface = block.window, self._skin(block)
        if self.ink:
            _add_ink(window, surface, self.ink)
        if coat := self.hair.coat(block):
            self._add_hair(surface, coat)
        normal = self._normals(block, surface.depth_mm)
        cv2.merge([window.levels(plane, scale=1) for plane in surface.albedo], maps.albedo[window.own])
        cv2.merge([window.levels(plane, scale=127, zero=128) for plane in normal], maps.normal[window.own])
        maps.gloss[window.own] = window.levels(surface.gloss)
        maps.specular[window.own] = window.levels(surface.specular)
        _write_regions(block, surface, maps.regions[window.own])

    def _skin(self, block: Block) -> Surface:
        window, complexion, tone = block.window, self.complexion, self.complexion.tone
        texels = block.look_up(self.skin_sheet).view(np.uint32)
        texels ^= SIGN_BITS
        pores, relief, melanin, blood = cv2.split(texels.view(np.int8))
        per_level = 1 / (FULL_GRAIN * GRAIN_LEVELS)
        pores = product(pores, block.pores, self.pore_mm / (FULL_GRAIN * PORE_LEVELS))
        relief = product(relief, block.grain, self.relief_mm * per_level)
        relief += window.crop(self.creases_mm)
        hollows = at_least(cv2.scaleAdd(relief, CREASE_SHARE, pores), -HIGHEST_POLISH_MM)
        relief += pores

        boost = 1 + DARK_GRAIN_BOOST * tone.darkness
        melanin = product(melanin, block.grain, boost * MELANIN_GRAIN * per_level)
        melanin += window.view(self.melanin)
        cv2.scaleAdd(hollows, boost * PORE_MELANIN, melanin, melanin)
        blood = product(blood, block.grain, BLOOD_GRAIN * per_level)
        blood += window.view(self.blood)
        cv2.scaleAdd(hollows, PORE_BLOOD, blood, blood)
        albedo = []
        for broad, by_melanin, by_blood in zip(complexion.albedo, tone.melanin, BLOOD, strict=True):
            albedo.append(exponential(weighted((-by_melanin, melanin), (-by_blood * tone.blood_visibility, blood))))
            albedo[-1] *= window.view(broad)
        gloss = cv2.scaleAdd(hollows, -PORE_GLOSS, window.view(complexion.gloss))
        hollows *= -PORE_SPECULAR
        specular = exponential(hollows)
        specular *= window.view(complexion.specular)
        return Surface(albedo, relief, gloss, specular)

    def _add_hair(self, surface: Surface, coat: Coat) -> None:
        hair, bare = self.hair, exponential(-coat.depth)
        covered = 1 - bare
        light = product(coat.light, covered)
        light /= coat.depth + 0.01

        def over(skin: Plane, cover: Plane) -> Plane:
            return np.asarray(cv2.accumulateProduct(skin, bare, cover))

        surface.albedo = [
            over(plane, weighted((dark_level, covered), (light_level - dark_level, light)))
            for plane, dark_level, light_level in zip(surface.albedo, hair.dark, hair.light, strict=True)
        ]
        # The height is 0 on bare skin, as it is in a block with no hair.
        surface.depth_mm = over(surface.depth_mm, weighted((-HAIR_HEIGHT_MM, covered), (-HAIR_HEIGHT_MM, light)))
        if coat.rise_mm is not None:
            surface.depth_mm -= coat.rise_mm
        surface.gloss = over(surface.gloss, covered * hair.gloss)
        surface.specular = over(surface.specular, covered * hair.specular)
        surface.uncovered = bare if surface.uncovered is None else bare * surface.uncovered
        surface.brows = coat.brows

    def _normals(self, block: Block, depth_mm: Plane) -> list[Plane]:
        window = block.window
        x, y = tilt_of(depth_mm, [window.enlarge(part) for part in block.metric], window.size)
        x += window.view(self.complexion.tilt[0])
        y += window.view(self.complexion.tilt[1])
        squares = np.ones_like(x)
        cv2.accumulateSquare(x, squares)
        cv2.accumulateSquare(y, squares)
        z = cv2.pow(squares, -0.5, squares)
        x *= z
        y *= z
        return [x, y, z]


def _add_ink(window: Window, surface: Surface, ink: Ink) -> None:
    absorbed = cv2.remap(ink.absorbed, window.view(ink.columns), window.view(ink.rows), cv2.INTER_LINEAR)
    if absorbed.any():
        reach = window.view(ink.reach) / 255
        shares = [1 - plane * reach for plane in cv2.split(absorbed)]
        for plane, share in zip(surface.albedo, shares, strict=True):
            plane *= share
        surface.uncovered = np.min(shares, axis=0)


def _write_regions(block: Block, surface: Surface, regions: UInt8[np.ndarray, "rows columns 4"]) -> None:
    none = np.zeros(regions.shape[:2], np.uint8)
    lips, uncovered = (none, ~none) if block.lips is None or block.unlined is None else (block.lips, block.unlined)
    if surface.uncovered is not None:
        bare = block.window.levels(surface.uncovered)
        if block.lips is None:
            uncovered = bare
        else:
            lips, uncovered = (cv2.multiply(levels, bare, scale=1 / 255) for levels in (lips, uncovered))
    brows = none if surface.brows is None else block.window.levels(surface.brows)
    cv2.merge([lips, brows, none, cv2.subtract(~uncovered, brows)], regions)
