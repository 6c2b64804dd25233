"""Our own renders of the cast: quick enough to make by the ten thousand, with soft shadows, shine and hair cards."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from jaxtyping import Float, Float32, Int, UInt8

from headsmith.core.surface import unit, vertex_normals
from headsmith.portrait.camera import Camera
from headsmith.portrait.mesh_view import MeshView
from headsmith.training.portrait.cast import Cast, Member
from headsmith.training.portrait.lighting import Lighting

GAMMA = 2.2
BACKDROP = (0.42, 0.42, 0.44)
SHADOW_TEXELS = 80
SHADOW_LIFT_METRES = 0.003
"""A surface is tested this far above itself, so that it casts no shadow on itself."""
SHADOW_DEPTH_METRES = 0.006
"""A shadow is whole this far behind what casts it."""
SHADOW_GAIN = 1.3
SCATTER = np.array([1.5, 0.9, 0.7], np.float32)
"""Red light goes furthest under the skin, and so furthest round into the shade."""
SKY_SLOPE = 0.25
REFLECTANCE = 0.028
CARD_BIAS_METRES = 0.001
CARD_SHADE = 0.75


@dataclass(frozen=True, eq=False)
class Render:
    picture: UInt8[np.ndarray, "size size 4"]
    """sRGB, premultiplied by the coverage in the last channel."""
    view: MeshView
    positions: Float32[np.ndarray, "N 3"]
    normals: Float32[np.ndarray, "N 3"]


def render(
    cast: Cast, member: Member, expression: Float[np.ndarray, " E"], camera: Camera, lighting: Lighting, size: int
) -> Render:
    figure = member.figure
    positions = figure.posed(expression)
    normals = vertex_normals(positions, cast.welded[figure.triangles])[cast.welded].astype(np.float32)
    seen, facing = camera.project(positions), normals @ camera.axes.T
    view = MeshView.draw(seen, figure.triangles, size)
    lit = _lit(positions, normals, lighting.directions[0] @ camera.axes)
    values = np.column_stack([member.texels[: len(seen)], seen[:, 2], lit, facing, _diffuse(facing, lit, lighting)])
    texels, depths, lit, facing, diffuse = np.split(view.interpolate(values), [2, 3, 4, 7], 1)
    texture = _sample(member, texels)
    light = texture[:, :3] ** GAMMA * diffuse + _specular(facing, lit, texture[:, 3:], lighting)
    texture[:, :3], texture[:, 3] = light.clip(0, 1) ** (1 / GAMMA), 1
    picture = view.spread(texture)
    _draw_cards(picture, view.spread(depths[:, 0] - 1) + 1, member, expression, camera)
    return Render(cv2.convertScaleAbs(picture.reshape(size, size, 4), alpha=255), view, positions, normals)


def _sample(member: Member, texels: Float32[np.ndarray, "count 2"]) -> Float32[np.ndarray, "count 4"]:
    # OpenCV takes no map with a side of 2**15 or more.
    side = math.isqrt(len(texels)) + 1
    columns, rows = np.pad(texels.T, ((0, 0), (0, side**2 - len(texels)))).reshape(2, side, side)
    colors = cv2.remap(member.texture, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(colors.reshape(-1, 4)[: len(texels)] / np.float32(255))


def _lit(
    positions: Float32[np.ndarray, "N 3"], normals: Float32[np.ndarray, "N 3"], toward: Float[np.ndarray, " 3"]
) -> Float32[np.ndarray, " N"]:
    """How much of a lamp reaches each vertex. The vertices lie close enough to cast the shadows themselves."""
    lamp = Camera(math.atan2(toward[0], toward[2]), math.asin(toward[1]))
    casters, receivers = lamp.project(positions), lamp.project(positions + SHADOW_LIFT_METRES * normals)

    def cells(seen: Float32[np.ndarray, "N 3"]) -> Int[np.ndarray, " N"]:
        columns, rows = (seen[:, :2] * SHADOW_TEXELS).astype(int).clip(0, SHADOW_TEXELS - 1).T
        return np.asarray(rows * SHADOW_TEXELS + columns)

    nearest = np.ones(SHADOW_TEXELS**2, np.float32)
    np.minimum.at(nearest, cells(casters), casters[:, 2])
    around = nearest.take(cells(receivers) + np.array([[-1], [1], [-SHADOW_TEXELS], [SHADOW_TEXELS], [0]]), mode="clip")
    shaded = ((receivers[:, 2] - around) / SHADOW_DEPTH_METRES).clip(0, 1).mean(0)
    return np.asarray((1 - SHADOW_GAIN * shaded).clip(0, 1))


def _diffuse(
    normals: Float32[np.ndarray, "N 3"], lit: Float32[np.ndarray, " N"], lighting: Lighting
) -> Float32[np.ndarray, "N 3"]:
    wrap = np.float32(lighting.softness) * SCATTER[:, None, None]
    cosines = lighting.directions.astype(np.float32) @ normals.T
    lamps = np.maximum(cosines + wrap, 0) ** 2 / ((np.abs(cosines) + 2 * wrap) * (1 + wrap / 2))
    lamps[:, 0] *= lit + (1 - lit) * wrap[:, 0]
    sky = np.outer(1 + SKY_SLOPE * normals[:, 1], lighting.ambient)
    return np.asarray(np.einsum("cln,lc->nc", lamps, lighting.colors.astype(np.float32)) + sky, np.float32)


def _specular(
    normals: Float32[np.ndarray, "count 3"],
    lit: Float32[np.ndarray, "count 1"],
    shine: Float32[np.ndarray, "count 1"],
    lighting: Lighting,
) -> Float32[np.ndarray, "count 3"]:
    """GGX's lobe with Schlick's Fresnel term. Lamps have some size, so no lobe is a point."""
    halves = unit(lighting.directions + np.array([0, 0, 1])).astype(np.float32)
    normals = normals / np.sqrt(np.einsum("nc,nc->n", normals, normals) + 1e-9)[:, None]
    spread = (1 - shine.T) ** 4 + 0.012
    lobes = spread / ((halves @ normals.T).clip(0, 1) ** 2 * (spread - 1) + 1) ** 2
    lobes *= (lighting.directions.astype(np.float32) @ normals.T).clip(0, 0.3) / 0.3
    lobes[0] *= lit[:, 0]
    fresnel = REFLECTANCE + (1 - halves[:, 2:]) ** 5
    colors = (lighting.shine * fresnel * lighting.colors / (4 * halves[:, 2:] ** 2 + 0.1)).astype(np.float32)
    return np.asarray(lobes.T @ colors * (2 * shine))


def _draw_cards(
    picture: Float32[np.ndarray, "pixels 4"],
    depths: Float32[np.ndarray, " pixels"],
    member: Member,
    expression: Float[np.ndarray, " E"],
    camera: Camera,
) -> None:
    seen = camera.project(member.cards.posed(expression))
    view = MeshView.draw(seen, member.cards.triangles, math.isqrt(len(picture)), two_sided=True)
    values = view.interpolate(np.column_stack([member.texels[-len(seen) :], seen[:, 2]]))
    hair = _sample(member, values[:, :2])
    coverage = hair[:, 3:] * (values[:, 2] < depths[view.pixels] + CARD_BIAS_METRES)[:, None]
    hair[:, :3] *= CARD_SHADE
    hair[:, 3] = 1
    picture[view.pixels] += coverage * (hair - picture[view.pixels])
