"""Puts the layers together at the output size, a strip at a time, so that the work stays in the cache."""

from dataclasses import dataclass

import cv2
import numpy as np
from jaxtyping import Float32, UInt8

from headsmith.core.maps import RenderMaps
from headsmith.rendermap.detail.anatomy import FIELD_SIZE, Anatomy, Field
from headsmith.rendermap.detail.complexion import BLOOD, MELANIN, Complexion, tilt_of
from headsmith.rendermap.detail.hair import Hair
from headsmith.rendermap.detail.patches import PatchMap
from headsmith.rendermap.detail.tattoo import Ink
from headsmith.rendermap.detail.tiles import GRAIN_LEVELS, HAIR_LEVELS, MIDDLE_LEVEL, PORE_LEVELS

STRIP_TEXELS = 2**17

PORE_DEPTH_MM = 0.042
RELIEF_DEPTH_MM = 0.0085
HAIR_HEIGHT_MM = 0.07
MELANIN_GRAIN = 0.013
BLOOD_GRAIN = 0.016
# What a millimetre of depth adds to the melanin and the blood that is seen, and takes from gloss and specular.
PORE_MELANIN, PORE_BLOOD, PORE_GLOSS, PORE_SPECULAR = 0.8, 0.25, 1.8, 5.5
CREASE_SHARE = 0.6
"""A crease counts for this share of a pore that is as deep."""
HAIR_GLOSS = 0.36
HAIR_SPECULAR = 0.22

Plane = Float32[np.ndarray, "rows W"]


@dataclass(frozen=True)
class Strip:
    """Rows `first` to `last` of the fields, and one more on each side for filters to read."""

    first: int
    last: int
    factor: int

    @property
    def field_rows(self) -> slice:
        return slice(max(self.first - 1, 0), min(self.last + 1, FIELD_SIZE))

    @property
    def rows(self) -> slice:
        return slice(self.field_rows.start * self.factor, self.field_rows.stop * self.factor)

    def expand(self, field: Field) -> Plane:
        return np.asarray(cv2.resize(field[self.field_rows], None, fx=self.factor, fy=self.factor))

    def reaches(self, field: Field) -> bool:
        return bool(field[self.field_rows].any())

    def write(
        self, image: UInt8[np.ndarray, "H W *channels"], planes: list[Plane], scale: float = 255, zero: float = 0
    ) -> None:
        start = self.first * self.factor - self.rows.start
        inner = slice(start, start + (self.last - self.first) * self.factor)
        levels = [cv2.addWeighted(plane[inner], scale, plane[inner], 0, zero, dtype=cv2.CV_8U) for plane in planes]
        cv2.merge(levels, image[self.first * self.factor : self.last * self.factor])


@dataclass(frozen=True, eq=False)
class Composition:
    """Every layer of one head."""

    anatomy: Anatomy
    patches: PatchMap
    complexion: Complexion
    hair: Hair
    skin_sheet: UInt8[np.ndarray, "rows columns 4"]
    hair_sheet: UInt8[np.ndarray, "rows columns 4"]
    pores: Field
    """The strength of pores, like that of the `relief` between them."""
    relief: Field
    creases: Float32[np.ndarray, "H W"]
    melanin: Float32[np.ndarray, "H W"]
    blood: Float32[np.ndarray, "H W"]
    brows: list[Float32[np.ndarray, "H W"]]
    ink: Ink | None

    def maps(self) -> RenderMaps:
        size = self.patches.size
        albedo, normal, gloss, specular, occlusion, regions = (
            np.empty((size, size, *channels), np.uint8) for channels in ((3,), (3,), (), (), (), (4,))
        )
        maps = RenderMaps(albedo, normal, gloss, specular, occlusion, regions, parts=())
        factor = size // FIELD_SIZE
        step = max(STRIP_TEXELS // (size * factor), 8)
        for first in range(0, FIELD_SIZE, step):
            self._compose(Strip(first, first + step, factor), maps)
        return maps

    def _skin(self, strip: Strip) -> tuple[list[Plane], Plane, Plane]:
        """Bare skin: its albedo, its depth, and the part of that depth which holds shadow."""
        pores, relief, melanin, blood = self.patches.look_up(self.skin_sheet, strip.rows)
        clear = strip.expand(self.anatomy["clear_of_seams"])
        pores = (pores - MIDDLE_LEVEL) * strip.expand(self.pores) * (PORE_DEPTH_MM / PORE_LEVELS)
        relief = (relief - MIDDLE_LEVEL) * strip.expand(self.relief) * (RELIEF_DEPTH_MM / GRAIN_LEVELS)
        creases = self.creases[strip.rows] * clear
        hollows = cv2.scaleAdd(creases, CREASE_SHARE, cv2.scaleAdd(relief, 0.6, pores))

        def pigment(marks: Plane, grain: Plane, deviation: float, in_hollows: float) -> Plane:
            per_level = deviation / GRAIN_LEVELS
            return cv2.addWeighted(grain, per_level, hollows, in_hollows, -MIDDLE_LEVEL * per_level) + marks * clear

        visible = self.complexion.blood_visibility
        melanin = pigment(self.melanin[strip.rows], melanin, MELANIN_GRAIN, PORE_MELANIN + (1 - visible) * PORE_BLOOD)
        blood = pigment(self.blood[strip.rows], blood, BLOOD_GRAIN, PORE_BLOOD)
        albedo = [
            strip.expand(broad) * cv2.exp(cv2.addWeighted(melanin, -by_melanin, blood, -by_blood * visible, 0))
            for broad, by_melanin, by_blood in zip(self.complexion.albedo, MELANIN, BLOOD, strict=True)
        ]
        return albedo, pores + relief + creases, hollows

    def _hair(self, strip: Strip) -> tuple[Plane, Plane]:
        """The optical depth of the dark and of the light hairs of the scalp and beard."""
        crop_dark, crop_light, stubble_dark, stubble_light = self.patches.look_up(self.hair_sheet, strip.rows)
        scalp, beard = strip.expand(self.hair.scalp), strip.expand(self.hair.beard)
        # Toward a hairline the faintest hairs go first, so that it ends in single hairs and not in a blur.
        lost = (1 - scalp) * self.hair.thinning
        crop_dark, crop_light = (np.maximum(crop - lost, 0) for crop in (crop_dark, crop_light))
        dark = (crop_dark * scalp + stubble_dark * beard) * (1 / HAIR_LEVELS)
        light = (crop_light * scalp + stubble_light * beard) * strip.expand(self.hair.sheen) * (1 / HAIR_LEVELS)
        return dark, light

    def _ink(self, strip: Strip, ink: Ink, albedo: list[Plane]) -> Plane:
        """Darken `albedo`, and give the share of each texel that is not ink."""
        absorbed = cv2.remap(ink.absorbed, strip.expand(ink.columns), strip.expand(ink.rows), cv2.INTER_LINEAR)
        shares = [plane * strip.expand(ink.reach) / 255 for plane in cv2.split(absorbed)]
        for plane, share in zip(albedo, shares, strict=True):
            plane *= 1 - share
        return np.asarray(1 - np.max(shares, axis=0))

    def _compose(self, strip: Strip, maps: RenderMaps) -> None:
        albedo, depth, hollows = self._skin(strip)
        uninked = self._ink(strip, self.ink, albedo) if self.ink else 1
        dark, light = self._hair(strip)
        brows = none = np.zeros_like(dark)
        if (brow_depth := self.brows[0][strip.rows] + self.brows[1][strip.rows]).max() > 0:
            brows = 1 - cv2.exp(-brow_depth)
            dark += self.brows[0][strip.rows]
            light += self.brows[1][strip.rows]
        total = dark + light
        bare = cv2.exp(-total)
        covered = 1 - bare
        light *= covered / (total + 1e-6)
        for plane, dark_level, light_level in zip(albedo, self.hair.dark, self.hair.light, strict=True):
            plane *= bare
            plane += cv2.addWeighted(covered, dark_level, light, light_level - dark_level, 0)
        strip.write(maps.albedo, albedo, scale=1)

        depth = depth * bare - HAIR_HEIGHT_MM * (cv2.sqrt(total + 0.1) + light)
        x, y = tilt_of(depth, [strip.expand(field) for field in self.anatomy.inverse_metric])
        x += strip.expand(self.complexion.tilt[0])
        y += strip.expand(self.complexion.tilt[1])
        z = cv2.pow(x * x + y * y + 1, -0.5)
        strip.write(maps.normal, [x * z, y * z, z], scale=127, zero=128)

        gloss = cv2.scaleAdd(hollows, -PORE_GLOSS, strip.expand(self.complexion.gloss))
        strip.write(maps.gloss, [cv2.scaleAdd(covered, HAIR_GLOSS, gloss * bare)])
        specular = strip.expand(self.complexion.specular) * (1 - PORE_SPECULAR * hollows)
        strip.write(maps.specular, [cv2.scaleAdd(covered, HAIR_SPECULAR, specular * bare)])
        strip.write(maps.occlusion, [strip.expand(self.complexion.occlusion) * (1 - hollows)])
        skin = bare * uninked
        strip.write(maps.regions, [strip.expand(self.anatomy["lips"]) * skin, brows, none, 1 - skin - brows])
