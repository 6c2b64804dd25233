"""How far sweeping one attribute moves the estimates of the others.

    python benchmarks/attribute_sweeps.py

Attributes are estimated in two ways: by the model's own inverse, and by a linear probe that knows nothing of the model,
trained on labelled samples whose vertices carry 0.3 mm of noise.
"""

import numpy as np

from headsmith.core.cohort import OLDEST_YEARS, YOUNGEST_YEARS, Cohort
from headsmith.core.pack import Pack
from headsmith.core.streams import stream
from headsmith.geometry.shape_model import ShapeModel

PROBE_HEADS, PROBE_NOISE_METRES = 1500, 0.0003
SWEPT_HEADS, SWEEP_STEPS = 8, 3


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


if __name__ == "__main__":
    sweep_attributes(Pack.open())
