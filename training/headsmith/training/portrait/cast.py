"""The people whom the portrait networks learn from: finished heads, each of which can be given a new face."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from jaxtyping import Bool, Float, Float32, Int, UInt8
from scipy.spatial import KDTree

from headsmith.color.stage import ColorService
from headsmith.core.maps import RenderMaps
from headsmith.core.mesh import Material
from headsmith.core.options import Size
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.core.resolve import coefficients, limit_strangeness
from headsmith.core.stages import Recoloring
from headsmith.geometry.shape_model import ShapeModel
from headsmith.geometry.stage import GeometryService
from headsmith.portrait.figure import FIGURE_OPTIONS, SOLID, Figure, Figures, parts
from headsmith.rendermap.stage import RenderMapService

CARDS: tuple[Material, ...] = ("brows", "lashes")
MAP_TEXELS: Size = 512
TILE_TEXELS = 128
TILE_BLURS: dict[Material, float] = {"eyes": 1.2, "teeth": 1.0, "brows": 3.0, "lashes": 3.0}
"""In texels, in place of mipmaps."""
TILES = tuple(TILE_BLURS)
"""These lie in a row under the skin's map."""
SOCKET_SHADE = 0.82
RELIEF_GAIN = 0.5
"""Wrinkles are drawn into the colour as light from above would show them, since our renders have no normal map."""


@dataclass(frozen=True, eq=False)
class Member:
    recipe: Recipe
    figure: Figure
    cards: Figure
    """Brows and lashes."""
    card_anchors: Int[np.ndarray, " cards"]
    """The vertex of the figure that each follows."""
    texels: Float32[np.ndarray, "N+cards 2"]
    texture: UInt8[np.ndarray, "rows columns 4"]
    """sRGB, then the shine of a solid part or the coverage of a card."""


@dataclass(frozen=True, eq=False)
class Cast:
    pack: Pack
    members: list[Member]

    @classmethod
    def make(cls, pack: Pack, recipes: Iterable[Recipe]) -> Self:
        geometry, rendermap, color = GeometryService(pack), RenderMapService(pack), ColorService(pack)
        members = []
        for recipe in recipes:
            built = geometry.build(recipe, FIGURE_OPTIONS)
            maps = rendermap.render(recipe, built.shape_map, MAP_TEXELS)
            solid, cards = parts(built.meshes[0], SOLID), parts(built.meshes[0], CARDS)
            figure, hair = Figure.of(solid), Figure.of(cards)
            anchors = KDTree(solid[0].positions).query(hair.positions)[1]
            texels = np.concatenate([_texels(part.material, part.uvs) for part in solid + cards])
            texture = _texture(replace(maps, albedo=color.recolor(Recoloring.of(recipe, maps))))
            members.append(Member(recipe, figure, hair, anchors, texels, texture))
        return cls(pack, members)

    @cached_property
    def figures(self) -> Figures:
        return Figures(self.pack)

    @cached_property
    def face(self) -> Bool[np.ndarray, " T"]:
        return self.figures.face(self.members[0].figure)

    @cached_property
    def mean(self) -> Float32[np.ndarray, "N 3"]:
        return np.asarray(np.mean([member.figure.positions for member in self.members], 0))

    @cached_property
    def welded(self) -> Int[np.ndarray, " N"]:
        """For each vertex, the first one at the same point."""
        _, firsts, groups = np.unique(self.mean, return_index=True, return_inverse=True, axis=0)
        return np.asarray(firsts[groups])

    @cached_property
    def _identity_modes(self) -> Float32[np.ndarray, "M N*3"]:
        """By regression, because the shape model knows nothing of the eyeballs and teeth that follow it."""
        manifest = self.pack.manifest
        weights = np.array([self.shape_weights(member.recipe) for member in self.members])
        positions = np.array([(member.figure.positions - self.mean).ravel() for member in self.members])
        inverse = np.linalg.pinv(weights - weights.mean(0), 1e-4).astype(np.float32)
        return np.asarray(inverse[-manifest.identity_modes :] @ positions)

    def shape_weights(self, recipe: Recipe) -> Float[np.ndarray, " D"]:
        """Those of the cohort and the identity. No member has a slider off centre."""
        weights = ShapeModel(self.pack).weights(recipe.cohort, recipe.identity, {})
        return weights[: len(weights) - 2 * len(self.pack.manifest.features)]

    def draw(self, random: np.random.Generator) -> Member:
        """A new face, with the cohort and skin of one of the members."""
        return self.reshaped(self.members[random.integers(len(self.members))], random)

    def reshaped(self, member: Member, random: np.random.Generator) -> Member:
        identity = coefficients(limit_strangeness(random.standard_normal(len(member.recipe.identity))))
        change = np.subtract(identity, member.recipe.identity, dtype=np.float32)
        moves = (change @ self._identity_modes).reshape(-1, 3)
        return replace(
            member,
            recipe=member.recipe.model_copy(update={"identity": identity}),
            figure=replace(member.figure, positions=member.figure.positions + moves),
            cards=replace(member.cards, positions=member.cards.positions + moves[member.card_anchors]),
        )


def _texels(material: Material, uvs: Float32[np.ndarray, "N 2"]) -> Float32[np.ndarray, "N 2"]:
    if material not in TILES:
        return np.asarray(uvs * MAP_TEXELS - 0.5)
    corner = np.array([TILES.index(material) * TILE_TEXELS, MAP_TEXELS], np.float32)
    return np.asarray(corner + (uvs * TILE_TEXELS - 0.5).clip(0, TILE_TEXELS - 1))


def _texture(maps: RenderMaps) -> UInt8[np.ndarray, "rows columns 4"]:
    gain = (1 + RELIEF_GAIN * (maps.normal[..., 1] / np.float32(127.5) - 1)) * np.sqrt(maps.occlusion / np.float32(255))
    shine = cv2.multiply(maps.gloss, maps.occlusion, scale=1 / 255)
    skin = np.dstack([(maps.albedo * gain[..., None]).clip(0, 255).astype(np.uint8), shine])
    tiles = []
    for part in (part for material in TILES for part in maps.parts if part.material == material):
        tile = cv2.resize(part.albedo, (TILE_TEXELS, TILE_TEXELS), interpolation=cv2.INTER_AREA)
        tile = cv2.GaussianBlur(tile, (0, 0), TILE_BLURS[part.material])
        if part.material == "eyes":
            tile = cv2.convertScaleAbs(tile, alpha=SOCKET_SHADE)
        plain_shine = np.full(tile.shape[:2], round(255 * (1 - part.roughness)), np.uint8)
        tiles.append(tile if part.material in CARDS else np.dstack([tile, plain_shine]))
    return np.vstack([skin, np.hstack(tiles)])
