"""How exact the colour stage is: a light, a middling and a dark head, each sent to ten skin tones, green and blue.

    python benchmarks/color_control.py [--size 1024] [--pack DIR] [--sheet FILE.png]

Medians are taken here, over every texel of a region's core, and not by the stage's own sampling. High-pass SSIM is of
grey levels less their Gaussian blur, averaged over texels that skin alone covers; "relative" first divides by the
blur, which is how contrast is seen.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from skimage.color import deltaE_ciede2000, rgb2lab
from skimage.metrics import structural_similarity

from headsmith.color.medians import COLOR_REGIONS, CORE_SHARE, region_masks
from headsmith.core.controls import Controls
from headsmith.core.options import Options
from headsmith.core.pack import Pack
from headsmith.core.palette import SKIN_SWATCHES, draw_colors, to_hex, to_levels
from headsmith.core.regions import PackMasks
from headsmith.core.resolve import resolve
from headsmith.core.stages import Recoloring
from headsmith.orchestrator.pipeline import Pipeline

TARGETS = SKIN_SWATCHES | {"green": "#4f8f4a", "blue": "#4468b0"}
HEADS = (("porcelain", 25, "female"), ("golden", 48, "male"), ("ebony", 72, "female"))
BLUR_SHARE = 2 / 1024
"""The high-pass filter's sigma, as a share of the map's side: about 0.7 mm on the face."""
SHEET_PIXELS = 128


def detail(albedo: np.ndarray, relative: bool) -> np.ndarray:
    grey = cv2.cvtColor(albedo.astype(np.float32), cv2.COLOR_RGB2GRAY)
    blurred = cv2.GaussianBlur(grey, (0, 0), BLUR_SHARE * len(grey))
    return np.asarray((grey - blurred) * (128 / np.maximum(blurred, 1) if relative else 1))


def detail_ssim(first: np.ndarray, second: np.ndarray, where: np.ndarray, relative: bool = False) -> float:
    _, image = structural_similarity(detail(first, relative), detail(second, relative), data_range=255, full=True)
    return float(image[where].mean())


def bare_skin(regions: np.ndarray) -> np.ndarray:
    return np.asarray(cv2.erode(region_masks(regions)["skin"], np.ones((9, 9), np.uint8)) == 255)


def color_error(levels: np.ndarray, color: str) -> float:
    return float(deltaE_ciede2000(rgb2lab(levels / 255), rgb2lab(to_levels(color) / 255)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--size", type=int, default=1024)
    parser.add_argument("--pack", type=Path)
    parser.add_argument("--sheet", type=Path, help="Also write the faces of all the results.")
    args = parser.parse_args()
    pack = Pack.open(args.pack)
    pipeline, probe = Pipeline.embedded(pack), PackMasks.load(pack).resized(args.size).probe > 127

    print("| From | Worst CIEDE2000 | Worst SSIM | Worst relative SSIM | Change elsewhere | Own colours |")
    print("| --- | --- | --- | --- | --- | --- |")
    rows = []
    for seed, (skin, age, gender) in enumerate(HEADS):
        recipe = resolve(Controls.parse(seed=seed, skin=skin, age=age, gender=gender), pack.manifest)
        shape_map = pipeline.geometry.build(recipe, Options(lods=(3,), shapes="none")).shape_map
        maps = pipeline.rendermap.render(recipe, shape_map, args.size)
        coverage = region_masks(maps.regions)
        cores = {name: mask >= round(CORE_SHARE * int(mask.max())) for name, mask in coverage.items()}
        cores["skin"] &= probe
        bare = bare_skin(maps.regions)

        def recolor(
            colors: dict[str, str], albedo: np.ndarray = maps.albedo, at: np.ndarray = maps.regions
        ) -> np.ndarray:
            return pipeline.recolor(Recoloring(pack.digest, albedo, at, colors))

        errors, raw, relative, faces = [], [], [], []
        for color in TARGETS.values():
            colors = draw_colors(pack.manifest, recipe.cohort, seed + 10, color).model_dump(exclude={"eyes"})
            result = recolor(colors)
            errors += [color_error(np.median(result[cores[name]], axis=0), colors[name]) for name in COLOR_REGIONS]
            raw.append(detail_ssim(maps.albedo, result, bare, relative=False))
            relative.append(detail_ssim(maps.albedo, result, bare, relative=True))
            middle = slice(args.size // 4, 3 * args.size // 4)
            faces.append(cv2.resize(result[middle, middle], (SHEET_PIXELS,) * 2, interpolation=cv2.INTER_AREA))
        rows.append(np.hstack(faces))
        elsewhere = max(
            int(cv2.absdiff(recolor({name: TARGETS["blue"]}), maps.albedo)[coverage[name] == 0].max())
            for name in COLOR_REGIONS
        )
        own = recolor({name: to_hex(np.median(maps.albedo[cores[name]], axis=0)) for name in COLOR_REGIONS})
        again = "identical" if np.array_equal(own, maps.albedo) else f"{cv2.PSNR(own, maps.albedo):.0f} dB"
        print(f"| {skin} | {max(errors):.2f} | {min(raw):.3f} | {min(relative):.3f} | {elsewhere} levels | {again} |")
    if args.sheet:
        cv2.imwrite(str(args.sheet), np.vstack(rows)[..., ::-1])


if __name__ == "__main__":
    main()
