"""Faults over many seeds and the ends of every slider, and how far one attribute's sweep moves the others.

    python benchmarks/shape_validity.py [--seeds 1000] [--lod 1]

Faults are sought on the meshes that the geometry stage gives. A triangle is flipped if it faces more than 90 degrees
away from its like on the mean head. Lips are open if a ray from the front passes between them to the back of the mouth.
A lid is unseated if its margin is over a millimetre off the eyeball. Teeth show if a ray from one of their vertices
leaves the head towards any of five viewers.

Attributes are estimated in two ways: by the model's own inverse, and by a linear probe that knows nothing of the model,
trained on labelled samples whose vertices carry 0.3 mm of noise.
"""

import argparse
from collections import Counter
from collections.abc import Iterator

import numpy as np

from headsmith.core.cohort import OLDEST_YEARS, YOUNGEST_YEARS, Cohort
from headsmith.core.controls import Controls
from headsmith.core.options import Options
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.core.resolve import resolve
from headsmith.core.streams import stream
from headsmith.core.surface import face_normals
from headsmith.core.template import Template
from headsmith.geometry.shape_model import ShapeModel
from headsmith.geometry.stage import GeometryService
from headsmith.training.registration.surface import Surface

HEADS_A_SLIDER_END = 2
VIEWS = ((0, 0, 1), (0, 0.4, 1), (0, -0.4, 1), (0.6, 0, 1), (-0.6, 0, 1))
MOUTH_DEPTH_METRES = 0.015
SEATED_METRES = 0.001
PROBE_HEADS, PROBE_NOISE_METRES = 1500, 0.0003
SWEPT_HEADS, SWEEP_STEPS = 8, 3


def recipes(pack: Pack, seeds: int) -> Iterator[tuple[str, Recipe]]:
    for seed in range(seeds):
        yield "seeds", resolve(Controls.parse(seed=seed), pack.manifest)
    ends = [{name: end} for name in pack.manifest.features for end in (-1, 1)] * HEADS_A_SLIDER_END
    for seed, features in enumerate(ends, seeds):
        yield "slider ends", resolve(Controls.parse(seed=seed, features=features), pack.manifest)


def count_faults(pack: Pack, seeds: int, lod: int) -> None:
    service, template, options = GeometryService(pack), Template.load(pack), Options(lods=(lod,), shapes="none")
    shares = dict.fromkeys(pack.manifest.ancestries, 1 / len(pack.manifest.ancestries))
    mean = resolve(Controls.parse(seed=0, age=40, gender=0.5, ancestry=shares), pack.manifest)
    skin = service.build(mean.replace(identity=(0.0,) * len(mean.identity)), options).meshes[0].primitives[0]
    facing = face_normals(skin.positions, skin.triangles)
    heads, faults = Counter(), Counter()
    for group, recipe in recipes(pack, seeds):
        geometry = service.build(recipe, options)
        mesh, vertices = geometry.meshes[0], geometry.vertices
        parts = {primitive.material: primitive for primitive in mesh.primitives}
        surface = Surface(parts["skin"].positions, skin.triangles)
        seam = vertices[template.paths["upper_lip"]]
        grid = (seam[:, None] + np.outer(np.arange(-0.003, 0.003, 0.0001), (0, 1, 0))).reshape(-1, 3)
        teeth = parts["teeth"].positions
        gaps = []
        for side in ("left", "right"):
            centre = mesh.skeleton.positions[mesh.skeleton.names.index(f"eye_{side}")]
            radius = np.median(
                np.sort(np.linalg.norm(parts["eyes"].positions - centre, axis=1))[: len(parts["eyes"].positions) // 2]
            )
            lids = np.r_[template.paths[f"upper_lid_{side}"], template.paths[f"lower_lid_{side}"]]
            gaps.append(abs(np.linalg.norm(vertices[lids] - centre, axis=1) - radius).max())
        found = {
            "flipped triangle": ((face_normals(surface.vertices, skin.triangles) * facing).sum(1) <= 0).any(),
            "open lips": (
                surface.cast(grid + np.array([0, 0, 0.1]), np.array([0, 0, -1]))[1] > 0.1 + MOUTH_DEPTH_METRES
            ).any(),
            "unseated lid": max(gaps) > SEATED_METRES,
            "teeth show": any(np.isinf(surface.cast(teeth, np.array(view))[1]).any() for view in VIEWS),
        }
        heads[group] += 1
        for fault, present in found.items():
            faults[group, fault] += int(present)
            if present:
                print(f"{fault}: seed {recipe.seed} {recipe.features}", flush=True)
    for (group, fault), count in faults.items():
        print(f"{group}: {fault} in {count} of {heads[group]} heads")


def sweep_attributes(pack: Pack) -> None:
    model, names, random = ShapeModel(pack), pack.manifest.ancestries, stream(0, "probe")
    face, pure = np.flatnonzero(model.basis.face_weights)[::3], np.eye(len(names))

    def cohort(point: np.ndarray) -> Cohort:
        age = YOUNGEST_YEARS + point[0] * (OLDEST_YEARS - YOUNGEST_YEARS)
        return Cohort(age=age, gender=point[1], ancestry=dict(zip(names, point[2:].tolist(), strict=True)))

    def point(cohort: Cohort) -> np.ndarray:
        age = (cohort.age - YOUNGEST_YEARS) / (OLDEST_YEARS - YOUNGEST_YEARS)
        return np.array([age, cohort.gender, *(cohort.ancestry.get(name, 0) for name in names)])

    def draw() -> tuple[np.ndarray, np.ndarray]:
        labels = np.r_[random.uniform(size=2), pure[random.integers(len(names))]]
        return labels, random.standard_normal(pack.manifest.identity_modes)

    def seen(vertices: np.ndarray) -> np.ndarray:
        return np.r_[(vertices - model.mean)[face].ravel(), 1.0]

    samples = [draw() for _ in range(PROBE_HEADS)]
    design = np.array([seen(model.shape(cohort(labels), identity)) for labels, identity in samples])
    noise = PROBE_HEADS * PROBE_NOISE_METRES**2 * np.eye(design.shape[1])
    probe = np.linalg.solve(design.T @ design + noise, design.T @ np.array([labels for labels, _ in samples]))
    estimators = {"inverse": lambda head: point(model.fit(head).cohort), "probe": lambda head: seen(head) @ probe}

    columns = {"age": slice(0, 1), "gender": slice(1, 2), "ancestry": slice(2, None)}
    print("swept | estimator | the greatest change in each estimate, in % of its range:", ", ".join(columns))
    for swept, column in columns.items():
        changes = {name: [] for name in estimators}
        for labels, identity in (draw() for _ in range(SWEPT_HEADS)):
            heads = []
            for value in pure if swept == "ancestry" else np.linspace(0, 1, SWEEP_STEPS):
                labels[column] = value
                heads.append(model.shape(cohort(labels), identity))
            for name, estimate in estimators.items():
                changes[name].append(np.ptp([estimate(head) for head in heads], axis=0))
        for name, rows in changes.items():
            print(
                " | ".join([swept, name, *(f"{100 * np.array(rows)[:, each].max():.1f}" for each in columns.values())])
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument("--lod", type=int, choices=(0, 1), default=1)
    parser.add_argument("--only", choices=("faults", "sweeps"))
    parser.add_argument("--pack")
    arguments = parser.parse_args()
    pack = Pack.open(arguments.pack)
    if arguments.only != "faults":
        sweep_attributes(pack)
    if arguments.only != "sweeps":
        count_faults(pack, arguments.seeds, arguments.lod)


if __name__ == "__main__":
    main()
