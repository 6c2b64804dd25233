"""How often the recipe fitted to a picture is nearer to the true head than to any of 49 others.

FOLDER holds heads' folders, each with its recipe.json and with renders of it named `view_NAME.png`.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from headsmith.core.controls import Controls
from headsmith.core.errors import InputError
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.core.resolve import resolve
from headsmith.core.streams import derive_seed
from headsmith.geometry.shape_model import ShapeModel
from headsmith.portrait.api import connect

OTHERS = 49


def others(pack: Pack, true: Recipe, same_cohort: bool) -> list[Recipe]:
    cohort = true.cohort.model_dump() if same_cohort else {}
    seeds = (derive_seed(true.seed, f"other {number}") for number in range(OTHERS))
    return [resolve(Controls.parse(seed=seed, **cohort), pack.manifest) for seed in seeds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--weights", type=Path)
    arguments = parser.parse_args()
    pack = Pack.open()
    stage, model, scores = connect(weights=arguments.weights), ShapeModel(pack), defaultdict(list)
    for path in sorted(arguments.folder.glob("*/view_*.png")):
        true, view = Recipe.read(path.parent), scores[path.stem.removeprefix("view_")]
        try:
            fitted = stage.fit(path.read_bytes(), Controls())
        except InputError:
            view.append([0, 0, 0, np.nan, np.nan, np.nan])
            continue
        anyone, alike = (
            np.linalg.norm(
                [model.face_signature(each) for each in (true, *others(pack, true, same))]
                - model.face_signature(fitted),
                axis=1,
            )
            for same in (False, True)
        )
        years = abs(fitted.cohort.age - true.cohort.age)
        view.append([1, anyone.argmin() == 0, alike.argmin() == 0, anyone[0], anyone[1:].mean(), years])
    print(
        "| View | Pictures | Found | Nearest of 50 | Of 50 of its cohort | To the true face | To others | Age error |"
    )
    print("|" + " --- |" * 8)
    for name, rows in scores.items():
        found, anyone, alike, near, far, years = np.nanmean(rows, 0)
        shares = f"{found:.0%} | {anyone:.0%} | {alike:.0%}"
        print(f"| {name} | {len(rows)} | {shares} | {near:.2f} mm | {far:.2f} mm | {years:.0f} years |")


if __name__ == "__main__":
    main()
