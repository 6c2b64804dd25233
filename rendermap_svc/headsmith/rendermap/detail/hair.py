"""Hair that is painted on the skin: the scalp's, the stubble and the brows."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from jaxtyping import Float, Float32, UInt8

from headsmith.core.brow_hairs import BrowHairs
from headsmith.core.details import LONGEST_CROP
from headsmith.core.palette import LUMA, to_levels
from headsmith.core.recipe import Recipe
from headsmith.core.streams import stream
from headsmith.rendermap.detail.anatomy import Anatomy, Field
from headsmith.rendermap.detail.blocks import Block, Window
from headsmith.rendermap.detail.brush import Layer
from headsmith.rendermap.detail.combing import Combing
from headsmith.rendermap.detail.hairline import scalp_density
from headsmith.rendermap.detail.patches import TILE_SHARE, mip_sheet
from headsmith.rendermap.detail.planes import Plane, at_least, exponential, product, weighted
from headsmith.rendermap.detail.tiles import HAIR_LEVELS, hair_tile

WHITE_HAIR = (194.0, 190.0, 184.0)
UNEVENNESS = {1.0: 0.6, 2.0: 0.5, 4.0: 0.4, 8.0: 0.4, 16.0: 0.3}
# The gloss and the specular of hairs that stand up, and of those that are combed flat.
CROP_FINISH = (0.36, 0.12)
COMBED_FINISH = (0.47, 0.11)
LEAST_SHEEN = 0.1
# How much `UNEVENNESS` varies the sheen of a crop and of long hair, and the density of a beard.
CROP_UNEVENNESS, COMBED_UNEVENNESS, BEARD_UNEVENNESS = 0.16, 0.05, 0.13
SPARSEST_BEARD = 0.3
CROP_THINNING = 0.6
"""The optical depth that a crop loses where it is sparsest, by the square of `scalp_hair`."""
# Cards stand over the painted brows, so the paint need not be opaque.
BROW_DEPTH = 0.7


@dataclass(eq=False)
class Coat:
    """The hair over one block."""

    depth: Plane
    """The optical depth of all the hairs, and `light` that of the light ones among them."""
    light: Plane
    rise_mm: Plane | None = None
    """How far locks and braids stand out."""
    brows: Plane | None = None
    """The share of each texel that the brows cover."""


@dataclass(frozen=True, eq=False)
class Brows:
    depth: Float32[np.ndarray, "H W"]
    light: Float32[np.ndarray, "H W"]
    box: Float[np.ndarray, "2 2"]
    """The first and the last row and column that a hair reaches."""

    @classmethod
    def paint(cls, anatomy: Anatomy, hairs: BrowHairs, lumas: tuple[float, float], size: int) -> Self:
        """Each hair has its own brightness, as a mixture of the `lumas` of dark and of light hair."""
        dark, light = lumas
        lightness = ((hairs.colors @ LUMA - dark) / max(light - dark, 1)).clip(0, 1)[:, None]
        sigmas_mm = 0.5 * hairs.widths_mm[:, None] * np.linspace(1.15, 0.45, hairs.uvs.shape[1])
        planes = []
        for share in (1, lightness):
            layer = Layer(anatomy, size, hairlines=True)
            layer.lines(hairs.uvs, sigmas_mm, BROW_DEPTH * hairs.boldness[:, None] * share)
            planes.append(layer.finish())
        axes = [size * hairs.uvs[..., axis] for axis in (1, 0)]
        return cls(planes[0], planes[1], np.array([(places.min() - 2, places.max() + 2) for places in axes]))

    def reach(self, window: Window) -> bool:
        spans = zip(window.surround, self.box, strict=True)
        return all(span.start < last and first < span.stop for span, (first, last) in spans)


@dataclass(frozen=True, eq=False)
class Hair:
    scalp: Field
    """How densely it grows, from 0 to 1, like `beard`."""
    beard: Field
    sheen: Field
    """A factor on the light hairs, so that the scalp is not one flat tone."""
    thinning: float
    """The optical depth, in the tile's levels, that a crop loses where it is sparsest."""
    sheet: UInt8[np.ndarray, "rows columns 4"] | None
    """The mips of `hair_tile`, where there is a crop or stubble."""
    combing: Combing | None
    brows: Brows
    dark: Float[np.ndarray, " 3"]
    """sRGB levels, like `light`."""
    light: Float[np.ndarray, " 3"]
    gloss: float
    specular: float

    @classmethod
    def grow(cls, anatomy: Anatomy, recipe: Recipe, brows: BrowHairs, size: int) -> Self:
        rng, details = stream(recipe.skin_seed, "hair"), recipe.details
        uneven, sparseness = anatomy.noise(rng, UNEVENNESS), rng.uniform(0, SPARSEST_BEARD)
        combing = Combing.comb(anatomy, recipe, size) if details.scalp_hair > LONGEST_CROP else None
        scalp = scalp_density(anatomy, recipe, uneven)
        if combing:
            scalp *= combing.unparted
        # Halfway to grey, the temples lead.
        lead = details.greying * (1 - details.greying) * (0.5 if combing else 1)
        unevenness = COMBED_UNEVENNESS if combing else CROP_UNEVENNESS
        sheen = weighted((unevenness, uneven), (3 * lead, anatomy["temples"]), plus=1 - 0.9 * lead)
        color = to_levels(recipe.colors.brows)
        lit, whiteness = 1.15 * color + 26, details.greying / (0.25 + 0.75 * details.greying)
        dark, light = 0.8 * color, np.minimum(lit + whiteness * (WHITE_HAIR - lit), 255)
        short = details.stubble or 0 < details.scalp_hair <= LONGEST_CROP
        gloss, specular = COMBED_FINISH if combing else CROP_FINISH
        return cls(
            scalp=scalp,
            beard=_beard(anatomy, details.stubble, uneven, sparseness),
            sheen=at_least(sheen, LEAST_SHEEN),
            thinning=CROP_THINNING * HAIR_LEVELS * details.scalp_hair**2,
            sheet=mip_sheet(hair_tile(recipe.skin_seed, details, size // TILE_SHARE)) if short else None,
            combing=combing,
            brows=Brows.paint(anatomy, brows, (dark @ LUMA, light @ LUMA), size),
            dark=dark,
            light=light,
            gloss=gloss,
            specular=specular,
        )

    def coat(self, block: Block) -> Coat | None:
        """All the hair over a block, if any grows there."""
        window, coats = block.window, self._coats(block)
        if coats:
            for other in coats[1:]:
                coats[0].depth += other.depth
                coats[0].light += other.light
            coats[0].light *= window.view(self.sheen)
            cv2.min(coats[0].light, coats[0].depth, coats[0].light)
        if not self.brows.reach(window):
            return coats[0] if coats else None
        depth, light = window.crop(self.brows.depth), window.crop(self.brows.light)
        cover = 1 - exponential(-depth)
        if not coats:
            return Coat(depth, light, brows=cover)
        return Coat(coats[0].depth + depth, coats[0].light + light, coats[0].rise_mm, cover)

    def _coats(self, block: Block) -> list[Coat]:
        """The scalp's hair and then the stubble, as far as they grow here."""
        window, coats = block.window, []
        on_scalp, on_beard = window.touches(self.scalp), window.touches(self.beard)
        if on_scalp and self.combing:
            coats.append(Coat(*self.combing.over(window, window.view(self.scalp))))
        cropped = on_scalp and not self.combing
        if self.sheet is None or not (cropped or on_beard):
            return coats
        channels = cv2.split(block.look_up(self.sheet))
        if cropped:
            # Toward a hairline the faintest hairs go first, so that it ends in single hairs and not in a blur.
            density = window.view(self.scalp)
            lost = cv2.convertScaleAbs(density, alpha=-self.thinning, beta=self.thinning)
            coats.append(_short_coat(density, *(cv2.subtract(levels, lost) for levels in channels[:2])))
        if on_beard:
            coats.append(_short_coat(window.view(self.beard), *channels[2:]))
        return coats


def _short_coat(density: Plane, *channels: np.ndarray) -> Coat:
    dark, light = (product(levels, density, 1 / HAIR_LEVELS) for levels in channels)
    dark += light
    return Coat(dark, light)


def _beard(anatomy: Anatomy, stubble: float, uneven: Field, sparseness: float) -> Field:
    if not stubble:
        return np.zeros_like(uneven)
    fullest = anatomy["beard"]
    beard = at_least(weighted((1, fullest), (BEARD_UNEVENNESS, fullest * uneven), plus=-sparseness), 0)
    return product(beard, 1 - anatomy["lips"], min(1.0, 5 * stubble) / (1 - sparseness))
