"""How near the wrap and the recipe's head come to scans that the shape model has never seen.

    headsmith dataset DATA --open-sources -o DATASET
    python benchmarks/fit_accuracy.py DATA DATASET

VALID's families (one ancestry and gender) are dealt into folds, and each fold is fitted by a shape model built without
it. `lee_perry_smith` is in no model. Each mesh is fitted as it is, and again turned Z-up and scaled to millimetres.
A distance is the median, over the face by area, to the scan's surface. The recipe's head is the one that is exported,
with its lips closed and lids seated. It and the mean head are each moved rigidly to where they lie nearest the scan.
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from headsmith.core.controls import Controls
from headsmith.core.mesh_files import read_mesh
from headsmith.core.pack import Pack
from headsmith.core.template import Template
from headsmith.geometry.fitted import nearest_recipe
from headsmith.geometry.rig import Rig
from headsmith.geometry.shape_fit import rigid_motion
from headsmith.geometry.shape_model import ShapeModel
from headsmith.training.dataset.store import Dataset
from headsmith.training.registration.fitting import nearest_shape
from headsmith.training.registration.prior import Prior
from headsmith.training.registration.register import face_distance, register
from headsmith.training.shape import build_shape_model

FRAMES = {"as it is": np.eye(3), "Z-up, mm": 1000 * np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])}
SETTLING_ROUNDS = 15


def measure(pack: Pack, meshes: list[Path]) -> Iterator[tuple[str, str, list[float]]]:
    model, rig = ShapeModel(pack), Rig.load(pack)
    prior, weights = Prior.of(Template.load(pack), model.basis), model.basis.face_weights
    face = weights > 0
    for mesh in meshes:
        scan = read_mesh(mesh)
        for frame, matrix in FRAMES.items():
            started = time.process_time()
            registration = register(prior, replace(scan, vertices=scan.vertices @ matrix.T))
            fit = nearest_shape(pack, model, prior, registration, Controls())
            seconds = time.process_time() - started
            recipe, skin = nearest_recipe(pack, fit, {}, Controls()), registration.skin
            heads = [registration.vertices]
            for vertices in (rig.fit(model.vertices(recipe), "none").vertices, model.mean):
                targets = registration.vertices[face]
                for _ in range(SETTLING_ROUNDS):
                    rotation, translation = rigid_motion(vertices[face], targets, weights[face])
                    vertices = vertices @ rotation.T + translation
                    targets = skin.points(skin.nearest(vertices[face]))
                heads.append(vertices)
            wrap, fitted, mean = (1000 * face_distance(prior, head, skin) for head in heads)
            print(f"{mesh.parent.name}/{mesh.stem}, {frame}: {wrap:.2f} {fitted:.2f} {mean:.2f}", flush=True)
            yield mesh.parent.name, frame, [wrap, fitted, mean, fitted / mean, seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--folds", type=int, default=3)
    arguments = parser.parse_args()
    dataset, default = Dataset.open(arguments.dataset), Pack.open()
    valid = [head for head in dataset.heads if head.source == "valid"]
    families = sorted({head.family for head in valid})
    results = list(measure(default, [arguments.data / "lee_perry_smith/head.obj"]))
    for fold in range(arguments.folds):
        left_out = [head.name for head in valid if head.family in families[fold :: arguments.folds]]
        with tempfile.TemporaryDirectory() as folder:
            # The rig depends on the mean head alone, and VALID plays no part in that.
            shutil.copytree(default.folder, folder, dirs_exist_ok=True)
            pack = build_shape_model(dataset, Path(folder), leave_out=left_out)
            results += measure(pack, [arguments.data / "valid" / f"{name}.obj" for name in left_out])

    print("\nmedian (worst) | heads | wrap, mm | recipe's head, mm | mean head, mm | recipe / mean | CPU seconds")
    for group in dict.fromkeys(result[:2] for result in results):
        rows = np.array([result[2] for result in results if result[:2] == group])
        cells = [f"{np.median(column):.2f} ({column.max():.2f})" for column in rows.T]
        print(" | ".join([", ".join(group), str(len(rows)), *cells]))


if __name__ == "__main__":
    main()
