"""Paints the parts of one head. All but the brows depend on so little that a crowd shares them."""

from functools import cached_property, lru_cache

import cv2
import numpy as np
from jaxtyping import UInt8

from headsmith.core.brow_growth import brow_opacity, brow_shades
from headsmith.core.linear_light import LUMINANCE, hex_to_linear
from headsmith.core.maps import PartMaps
from headsmith.core.options import Size
from headsmith.core.pack import Pack
from headsmith.core.part_layout import BROW_CARDS, LASH_CARDS
from headsmith.core.recipe import Recipe
from headsmith.rendermap.parts.cards import card_coverage, color_cards
from headsmith.rendermap.parts.eyes import Sclera, paint_eye
from headsmith.rendermap.parts.tearline import paint_tearline
from headsmith.rendermap.parts.teeth import paint_teeth

# From this age the sclera and the teeth are yellower.
AGED_YEARS = 55.0
# On skin darker than this the sclera is a little brown.
DARK_SKIN_LUMINANCE = 0.17
# Lashes are darker than brows and seldom grey, so two colours serve: the fair one where brows are lighter than this.
FAIR_BROW_LUMINANCE = 0.09
DARK_LASHES = (22, 17, 15)
FAIR_LASHES = (66, 47, 34)
# The eye and teeth textures are halved for skin maps smaller than this.
FULL_DETAIL_SIZE = 2048
CACHED_EYES = 48


class PartPainter:
    def __init__(self, pack: Pack) -> None:
        self._pack = pack
        self._sclera = lru_cache(Sclera.paint)
        self._eyes = lru_cache(CACHED_EYES)(self._paint_eyes)
        self._teeth = lru_cache(self._paint_teeth)
        self._coverage = lru_cache(card_coverage)

    def paint(self, recipe: Recipe, size: Size) -> tuple[PartMaps, ...]:
        """The materials of every part but the tongue, which lies in the skin's atlas."""
        recipe.check(self._pack.manifest)
        aged, halved = recipe.cohort.age >= AGED_YEARS, size < FULL_DETAIL_SIZE
        pigmented = bool(hex_to_linear(recipe.colors.skin) @ LUMINANCE < DARK_SKIN_LUMINANCE)
        fair = hex_to_linear(recipe.colors.brows) @ LUMINANCE > FAIR_BROW_LUMINANCE
        lash_colors = np.full((LASH_CARDS.variants, 3), FAIR_LASHES if fair else DARK_LASHES, np.uint8)
        coverage = cv2.convertScaleAbs(self._coverage(BROW_CARDS), alpha=brow_opacity(recipe))
        brows = color_cards(BROW_CARDS, np.asarray(coverage), brow_shades(recipe))
        lashes = color_cards(LASH_CARDS, self._coverage(LASH_CARDS), lash_colors)
        return (
            self._eyes(recipe.colors.eyes, aged, pigmented, halved),
            self._teeth(aged, halved),
            PartMaps("brows", brows, roughness=0.6, specular=0.25),
            PartMaps("lashes", lashes, roughness=0.65, specular=0.1),
            self._tearline,
        )

    def _paint_eyes(self, color: str, aged: bool, pigmented: bool, halved: bool) -> PartMaps:
        sclera = self._sclera(aged, pigmented)
        albedo = _shared(paint_eye(sclera, color, aged), halved)
        return PartMaps("eyes", albedo, roughness=0.07, specular=0.85, normal=_shared(sclera.normal))

    def _paint_teeth(self, aged: bool, halved: bool) -> PartMaps:
        return PartMaps("teeth", _shared(paint_teeth(aged), halved), roughness=0.26, specular=0.8)

    @cached_property
    def _tearline(self) -> PartMaps:
        return PartMaps("tearline", _shared(paint_tearline()), roughness=0.14, specular=0.8)


def _shared(image: UInt8[np.ndarray, "..."], halved: bool = False) -> UInt8[np.ndarray, "..."]:
    """The image, read-only because many heads will hold it."""
    if halved:
        image = np.asarray(cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
    image.flags.writeable = False
    return image
