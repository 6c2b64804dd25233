"""Counts the heads with a flipped triangle, parted lips, an unseated eye, visible teeth or a blink that leaks.

    python benchmarks/rig_faults.py --seeds 1000

Every head is checked at all four LODs. Visibility is found by casting rays from five viewers.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rich.progress import track

from headsmith.core.controls import Controls
from headsmith.core.mesh import Primitive
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.core.resolve import resolve
from headsmith.core.surface import face_normals, unit
from headsmith.core.template import Template
from headsmith.geometry.parts import Parts
from headsmith.geometry.rig import Rig
from headsmith.geometry.rigged_skin import RiggedSkin
from headsmith.geometry.shape_model import ShapeModel
from headsmith.training.registration.surface import Surface

VIEWERS = unit(np.array([(0, 0, 1), (0.6, 0, 1), (-0.6, 0, 1), (0, 0.4, 1), (0, -0.4, 1)]))
LODS_WITH_MOUTH = (0, 1, 2)
SEAT_TOLERANCE_M = 0.0003
IRIS_RADIUS_M = 0.0058
PUPIL_RADIUS_M = 0.002
CORNEA_M = 0.0007
PUPIL_RANGE_M = (0.050, 0.078)
SAMPLES = 60
TOOTH_SAMPLES = 400
FRONT_M = 0.03
NEARBY_M = 0.035


def along(line: np.ndarray) -> np.ndarray:
    """Points spread along a line, its ends left out."""
    places = np.linspace(0, len(line) - 1, SAMPLES + 2)[1:-1]
    return np.stack([np.interp(places, np.arange(len(line)), axis) for axis in line.T], 1)


def is_seen(points: np.ndarray, skin: np.ndarray, triangles: np.ndarray) -> bool:
    """Whether any viewer sees any of the points past the skin. Rays are cast in millimetres, for precision."""
    nearby = ((skin > points.min(0) - NEARBY_M) & (skin < points.max(0) + NEARBY_M)).all(1)
    surface = Surface(skin * 1000, triangles[nearby[triangles].any(1)])
    origins = np.tile(points * 1000, (len(VIEWERS), 1))
    return bool(np.isinf(surface.cast(origins, VIEWERS.repeat(len(points), 0) * 1000)[1]).any())


class Inspector:
    def __init__(self, pack: Pack) -> None:
        self.template, self.rig, self.shapes, self.parts = (
            Template.load(pack),
            Rig.load(pack),
            ShapeModel(pack),
            Parts(pack),
        )
        mean = self.rig.fit(self.shapes.mean, "none").vertices
        self._mean_normals = [face_normals(lod.operator @ mean, lod.point_triangles) for lod in self.rig.lods]

    def faults(self, recipe: Recipe) -> set[str]:
        """Each as `FAULT at LOD N`, or just `FAULT` where the LODs share the cause."""
        vertices = self.shapes.vertices(recipe)
        skin, paths = self.rig.fit(vertices), self.template.paths
        found = set(self._eye_faults(skin))
        still = self.rig.fit(vertices, "none")
        behind_lips = np.concatenate(
            [along(skin.vertices[paths["upper_lip"]]) + np.array([0, y, -0.008]) for y in (-0.003, 0, 0.003)]
        )
        blink = skin.vertices + skin.shape_offsets[[name.startswith("eyeBlink") for name in skin.shape_names]].sum(0)
        for number, (lod, mean_normals) in enumerate(zip(self.rig.lods, self._mean_normals, strict=True)):
            points, triangles = lod.operator @ skin.vertices, lod.point_triangles
            checks = {
                "flipped triangle": ((face_normals(points, triangles) * mean_normals).sum(1) <= 0).any(),
                "lips parted": is_seen(behind_lips, points, triangles),
            }
            if number in LODS_WITH_MOUTH:
                teeth = next(part for part in self.parts.build(recipe, still, number) if part.material == "teeth")
                checks["teeth show"] = is_seen(_front(teeth), points, triangles)
                checks["blink leaks"] = is_seen(self._eyeballs(skin, blink), lod.operator @ blink, triangles)
            found |= {f"{fault} at LOD {number}" for fault, failed in checks.items() if failed}
        return found

    def _eye_faults(self, skin: RiggedSkin) -> Iterator[str]:
        if not PUPIL_RANGE_M[0] <= np.linalg.norm(np.subtract(*skin.eye_centers)) <= PUPIL_RANGE_M[1]:
            yield "pupils"
        for side, centre, radius in zip(("left", "right"), skin.eye_centers, skin.eye_radii, strict=True):
            upper, lower = (
                skin.vertices[self.template.paths[f"{lid}_lid_{side}"]] - centre for lid in ("upper", "lower")
            )
            if abs(np.linalg.norm(np.r_[upper, lower], axis=1) - radius).max() > SEAT_TOLERANCE_M:
                yield "eye not seated"
            top, bottom = (along(lid)[abs(along(lid)[:, 0]).argmin(), 1] for lid in (upper, lower))
            if min(top, -bottom) < PUPIL_RADIUS_M:
                yield "eye not seated"
            if top > IRIS_RADIUS_M:
                yield "eye stares"

    def _eyeballs(self, skin: RiggedSkin, blink: np.ndarray) -> np.ndarray:
        """Points of the eyeballs where the shut lids meet, and above that, where the cornea could pierce the lid."""
        points = []
        for side, centre, radius in zip(("left", "right"), skin.eye_centers, skin.eye_radii, strict=True):
            seam = along(blink[self.template.paths[f"lower_lid_{side}"]]) - centre
            for rise in (-0.001, 0, 0.001, 0.003, 0.006):
                directions = unit(seam + np.array([0, rise, 0]))
                points.append(centre + directions * (radius + CORNEA_M * (directions[:, 2:] > 0.93)))
        return np.concatenate(points)


def _front(teeth: Primitive) -> np.ndarray:
    points = np.r_[teeth.positions, teeth.positions[teeth.triangles].mean(1)]
    return np.asarray(
        np.random.default_rng(0).permutation(points[points[:, 2] > points[:, 2].max() - FRONT_M])[:TOOTH_SAMPLES]
    )


def casts(pack: Pack, seeds: int, mixes: int) -> dict[str, list[Recipe]]:
    def recipe(seed: int) -> Recipe:
        return resolve(Controls.parse(seed=seed), pack.manifest)

    sliders, random = pack.manifest.features, np.random.default_rng(0)
    return {
        "seeds": [recipe(seed) for seed in range(seeds)],
        "one slider at an end": [
            recipe(seed).replace(features={slider: end}) for seed, slider in enumerate(sliders) for end in (-1, 1)
        ],
        "every slider at an end": [
            recipe(seed).replace(features={slider: int(random.choice((-1, 1))) for slider in sliders})
            for seed in range(mixes)
        ],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pack", type=Path)
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument("--mixes", type=int, default=100, help="heads with all sliders at random ends at once")
    arguments = parser.parse_args()
    pack = Pack.open(arguments.pack)
    inspector = Inspector(pack)
    for name, recipes in casts(pack, arguments.seeds, arguments.mixes).items():
        faults = [inspector.faults(recipe) for recipe in track(recipes, name, transient=True)]
        print(f"{name}: {sum(map(bool, faults))} of {len(recipes)} heads have a fault")
        for fault, count in sorted(Counter(fault for found in faults for fault in found).items()):
            seeds = [recipe.seed for recipe, found in zip(recipes, faults, strict=True) if fault in found]
            print(f"  {fault}: {count}, first at seeds {seeds[:5]}")


if __name__ == "__main__":
    main()
