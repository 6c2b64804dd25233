"""How far the default minimum distance keeps faces of one cohort apart, against plain sampling."""

import argparse
import time

import numpy as np
from scipy.spatial.distance import pdist

from headsmith.core.controls import Controls
from headsmith.core.pack import Pack
from headsmith.geometry.shape_model import ShapeModel
from headsmith.orchestrator.crowd.order import Request
from headsmith.orchestrator.crowd.plan import plan_crowd
from headsmith.orchestrator.crowd.spacing import Spacing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pack")
    parser.add_argument("--crowds", type=int, default=14)
    arguments = parser.parse_args()
    pack = Pack.open(arguments.pack)
    model, ancestries = ShapeModel(pack), pack.manifest.ancestries or (None,)

    def closest(seed: int, count: int, distance: float | None) -> float:
        cohort = Controls.parse(seed=seed, age=35, gender=seed % 2, ancestry=ancestries[seed % len(ancestries)])
        recipes = plan_crowd(pack, Request(cohort, count, min_distance_mm=distance))
        return float(pdist([model.face_signature(recipe) for _, recipe in recipes]).min())

    print(f"default distance: {Spacing(pack, None, 0).min_distance_mm} mm")
    spaced, plain = np.array([[closest(seed, 200, each) for each in (None, 0)] for seed in range(arguments.crowds)]).T
    for name, values in (("default, mm", spaced), ("plain, mm", plain), ("ratio", spaced / plain)):
        print(f"closest pair of 200, {name}: median {np.median(values):.2f}, {values.min():.2f} to {values.max():.2f}")
    for seed in range(2):
        start = time.process_time()
        print(f"closest pair of 2,000: {closest(seed, 2000, None):.2f} mm, in {time.process_time() - start:.1f} CPU s")


if __name__ == "__main__":
    main()
