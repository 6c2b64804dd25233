"""The parts' triangles, blendshape data, iris colour error, texture sharing and CPU time, over consecutive seeds."""

import time
from collections import defaultdict

import click
import numpy as np
from skimage.color import deltaE_ciede2000, rgb2lab

from headsmith.core.controls import Controls
from headsmith.core.pack import Pack
from headsmith.core.palette import to_levels
from headsmith.core.part_layout import IRIS_RADIUS_MM, PUPIL_RADIUS_MM
from headsmith.core.resolve import resolve
from headsmith.geometry.parts import Parts
from headsmith.geometry.rig import Rig
from headsmith.geometry.shape_model import ShapeModel
from headsmith.rendermap.parts import PartPainter
from headsmith.rendermap.parts.eyes import polar_texels


@click.command(help=__doc__)
@click.option("--heads", default=100, show_default=True)
def main(heads: int) -> None:
    pack = Pack.open()
    shapes, rig, parts, painter = ShapeModel(pack), Rig.load(pack), Parts(pack), PartPainter(pack)
    triangles, morph_bytes = defaultdict(lambda: np.zeros(4, int)), np.zeros(4)
    textures, seconds, iris_errors = defaultdict(set), defaultdict(list), []
    for seed in range(heads):
        recipe = resolve(Controls.parse(seed=seed), pack.manifest)
        vertices = shapes.vertices(recipe)
        for lod, skin in enumerate([rig.fit(vertices)] * 3 + [rig.fit(vertices, "none")]):
            start = time.process_time()
            primitives = parts.build(recipe, skin, lod)
            seconds[f"LOD {lod}"].append(time.process_time() - start)
            counts = {each.material: len(each.triangles) for each in primitives}
            for name, count in (counts | {"all": sum(counts.values())}).items():
                triangles[name][lod] = max(triangles[name][lod], count)
            size = sum(array.nbytes for each in primitives for array in vars(each.morphs).values())
            morph_bytes[lod] = max(morph_bytes[lod], size)

        start = time.process_time()
        albedos = {each.material: each.albedo for each in painter.paint(recipe, 2048)}
        seconds["textures"].append(time.process_time() - start)
        for name, albedo in albedos.items():
            textures[name].add(albedo.tobytes())
        distance = polar_texels(len(albedos["eyes"]))[0]
        median = np.median(albedos["eyes"][(distance > PUPIL_RADIUS_MM) & (distance < IRIS_RADIUS_MM)], axis=0)
        iris_errors.append(deltaE_ciede2000(rgb2lab(median / 255), rgb2lab(to_levels(recipe.colors.eyes) / 255)))

    print("Most triangles at LOD 0-3:", {name: counts.tolist() for name, counts in triangles.items()})
    print("Most blendshape data, MB:", np.round(morph_bytes / 1e6, 2).tolist())
    print("Distinct textures:", {name: len(each) for name, each in textures.items()})
    print(f"Worst iris error, CIEDE2000: {max(iris_errors):.2f}")
    print("Mean CPU ms:", {name: round(1000 * np.mean(each)) for name, each in seconds.items()})


if __name__ == "__main__":
    main()
