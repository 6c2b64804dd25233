"""Contrast of albedo and normals on the cheek and forehead, in octave bands, beside a real scan's and a game head's.

    python benchmarks/skin_contrast.py DATA

DATA holds `lee_perry_smith/` and `rocketbox/`. Each patch is resampled to a grid in millimetres, a quadratic trend is
taken off, and the power under a Hann window is summed by wavelength. Albedo contrast is the RMS of linear luminance
over its mean, and normal contrast is the RMS tilt; both are in per cent. A source resolves a band when the band's
shortest wavelength spans two of its texels.
"""

import argparse
import itertools
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import trimesh

from headsmith.core.controls import Controls
from headsmith.core.linear_light import srgb_to_linear
from headsmith.core.options import Options
from headsmith.core.pack import Pack
from headsmith.core.resolve import resolve
from headsmith.core.stages import Recoloring
from headsmith.core.template import Template

BAND_EDGES_MM = (0.5, 1, 2, 4, 8, 16)
PATCH_MM = 28
PITCH_MM = 0.1
LUMINANCE = (0.2126, 0.7152, 0.0722)

# The centres of the left and right patches, in texture coordinates.
REFERENCES = {
    "lee_perry_smith": {"cheek": ((0.395, 0.335), (0.605, 0.335)), "forehead": ((0.455, 0.185), (0.545, 0.185))},
    "rocketbox": {"cheek": ((0.395, 0.337), (0.607, 0.337)), "forehead": ((0.450, 0.192), (0.552, 0.192))},
}
# The same places on our reference head, in millimetres to the side of and above the point between the eyes.
OUR_PATCHES_MM = {"cheek": (43, -33), "forehead": (20, 44)}
AGES = (25, 48, 72)
SKINS = {"light": "#dcb098", "medium": "#a8744f", "dark": "#4f3223"}


@dataclass(frozen=True)
class Head:
    corner_positions_mm: np.ndarray
    corner_uvs: np.ndarray
    albedo: np.ndarray
    normal: np.ndarray


def band_contrasts(patch: np.ndarray) -> np.ndarray:
    """The RMS of each band, over all channels of a patch."""
    side = len(patch)
    x, y = np.meshgrid(*[np.linspace(-1, 1, side)] * 2)
    trends = np.stack([x**0, x, y, x * x, x * y, y * y], axis=-1).reshape(-1, 6)
    values = patch.reshape(side * side, -1)
    residual = (values - trends @ np.linalg.lstsq(trends, values)[0]).reshape(side, side, -1)
    window = np.outer(np.hanning(side), np.hanning(side))[..., None]
    power = (np.abs(np.fft.fft2(residual * window, axes=(0, 1))) ** 2).sum(axis=2) / (side**2 * (window**2).sum())
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(side, PITCH_MM)] * 2))
    bands = itertools.pairwise(BAND_EDGES_MM)
    return np.sqrt([power[(frequency > 1 / long) & (frequency <= 1 / short)].sum() for short, long in bands])


def measure_patch(head: Head, center_uv: np.ndarray) -> np.ndarray:
    """Albedo and normal contrast by band, NaN where the maps do not resolve it."""
    uvs, positions = head.corner_uvs.reshape(-1, 2), head.corner_positions_mm.reshape(-1, 3)
    middle = positions[np.linalg.norm(uvs - center_uv, axis=1).argmin()]
    near = np.linalg.norm(positions - middle, axis=1) < 0.7 * PATCH_MM
    near &= np.linalg.norm(uvs - center_uv, axis=1) < 0.1
    mm_by_uv = np.linalg.lstsq(uvs[near] - uvs[near].mean(0), positions[near] - positions[near].mean(0))[0]
    axes, stretches, _ = np.linalg.svd(mm_by_uv)
    steps = np.arange(-PATCH_MM / 2, PATCH_MM / 2, PITCH_MM)
    size = len(head.albedo)
    grid = (center_uv + np.stack(np.meshgrid(steps, steps), axis=-1) @ (axes / stretches @ axes.T)) * size - 0.5

    def resample(image: np.ndarray) -> np.ndarray:
        return cv2.remap(image.astype(np.float32) / 255, grid.astype(np.float32), None, cv2.INTER_CUBIC)

    luminance = srgb_to_linear(resample(head.albedo).clip(0, 1)) @ LUMINANCE
    tilt = 2 * resample(head.normal)[..., :2] - 1
    contrasts = 100 * np.stack([band_contrasts(luminance / luminance.mean()), band_contrasts(tilt)])
    resolved = np.array(BAND_EDGES_MM[:-1]) >= 2 * np.sqrt(stretches.prod()) / size
    return np.where(resolved, contrasts, np.nan)


def measure(head: Head, centers: dict) -> np.ndarray:
    """Contrasts by place, map and band."""
    return np.array([np.mean([measure_patch(head, np.array(uv)) for uv in pair], axis=0) for pair in centers.values()])


def read_reference(folder: Path) -> Head:
    mesh = trimesh.load_mesh(folder / "head.obj", process=False)
    uvs = mesh.visual.uv * (1, -1) + (0, 1)
    albedo, normal = (cv2.imread(str(folder / f"{name}.jpg"), cv2.IMREAD_COLOR_RGB) for name in ("albedo", "normal"))
    return Head(1000 * mesh.triangles, uvs[mesh.faces], albedo, normal)


def patch_centers(template: Template) -> dict:
    """The texture coordinates of the frontmost corner at each of our patches."""
    corners = 1000 * template.vertices[template.triangles].reshape(-1, 3)
    uvs = template.uvs[template.triangle_uvs].reshape(-1, 2)
    eye_height = 1000 * template.vertices[template.landmarks["eye_outer_left"], 1]

    def center(x: float, y: float) -> np.ndarray:
        near = np.flatnonzero(np.hypot(corners[:, 0] - x, corners[:, 1] - eye_height - y) < 6)
        return uvs[near[corners[near, 2] > corners[near, 2].max() - 15]].mean(axis=0)

    return {place: (center(-x, y), center(x, y)) for place, (x, y) in OUR_PATCHES_MM.items()}


def generated_heads(pack: Pack, template: Template, size: int, first_seed: int):
    """One head for each age, gender and skin, on consecutive seeds, with default details."""
    from headsmith.color.stage import ColorService
    from headsmith.geometry.stage import GeometryService
    from headsmith.rendermap.stage import RenderMapService

    geometry, rendermap, color = GeometryService(pack), RenderMapService(pack), ColorService(pack)
    for seed, (age, gender, skin) in enumerate(itertools.product(AGES, ("female", "male"), SKINS), start=first_seed):
        recipe = resolve(Controls.parse(seed=seed, age=age, gender=gender, skin=SKINS[skin]), pack.manifest)
        shape = geometry.build(recipe, Options(lods=(3,), shapes="none"))
        maps = rendermap.render(recipe, shape.shape_map, size)
        albedo = color.recolor(Recoloring.of(recipe, maps))
        corners = 1000 * shape.vertices[template.triangles]
        yield f"{age} {gender} {skin}", Head(corners, template.uvs[template.triangle_uvs], albedo, maps.normal)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pack", type=Path)
    parser.add_argument("--size", type=int, default=2048)
    parser.add_argument("--first-seed", type=int, default=501)
    arguments = parser.parse_args()

    references = {name: measure(read_reference(arguments.data / name), at) for name, at in REFERENCES.items()}
    low, high = np.fmin.reduce(list(references.values())) / 2, np.fmax.reduce(list(references.values())) * 2
    pack = Pack.open(arguments.pack)
    template = Template.load(pack)
    centers = patch_centers(template)
    generated = generated_heads(pack, template, arguments.size, arguments.first_seed)
    heads = {name: measure(head, centers) for name, head in generated}
    ours = np.array(list(heads.values()))
    judged, inside = np.isfinite(ours + low), (ours >= low) & (ours <= high)

    print("| Place | Map | Band, mm | Scan | Rocketbox | Allowed | Ours: least | median | most | Inside |")
    print("|" + " --- |" * 10)
    for index in np.ndindex(low.shape):
        place, kind, band = index
        values = ours[:, *index]
        cells = [
            list(OUR_PATCHES_MM)[place],
            ("albedo", "normal")[kind],
            f"{BAND_EDGES_MM[band]} to {BAND_EDGES_MM[band + 1]}",
            *(f"{reference[index]:.2f}" for reference in references.values()),
            f"{low[index]:.2f} to {high[index]:.2f}",
            *(f"{value:.2f}" for value in (values.min(), np.median(values), values.max())),
            f"{inside[:, *index].sum()} of {judged[:, *index].sum()}",
        ]
        print("| " + " | ".join(cells).replace("nan to nan", "-").replace("nan", "-") + " |")
    print(f"\n{inside.sum()} of {judged.sum()} measurements are inside.")
    for name, outside in zip(heads, (judged & ~inside).sum(axis=(1, 2, 3)), strict=True):
        if outside:
            print(f"{name}: {outside} outside")


if __name__ == "__main__":
    main()
