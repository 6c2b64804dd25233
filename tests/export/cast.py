"""The heads that the fault tests examine: plain seeds, and pairs at opposite extremes of every control."""

import os
from dataclasses import dataclass

import numpy as np

from headsmith.core.cohort import OLDEST_YEARS, YOUNGEST_YEARS, Cohort
from headsmith.core.palette import SKIN_SWATCHES
from headsmith.core.recipe import Recipe
from tests.export.gltf import Glb

# A wider sweep: HEADSMITH_FAULT_HEADS=200 pytest tests/export
HEAD_COUNT = int(os.environ.get("HEADSMITH_FAULT_HEADS", 12))
NAMES = [f"{kind}-{number}" for kind in ("seed", "extreme") for number in range(HEAD_COUNT // 2)]
GLB_FILES = ("head.glb", "head_lod1.glb", "head_lod2.glb", "head_lod3.glb")


@dataclass
class Exported:
    recipe: Recipe
    files: dict[str, bytes]
    lods: list[Glb]

    @classmethod
    def read(cls, head):
        return cls(head.recipe, head.files, [Glb(head.files[name]) for name in GLB_FILES])

    @property
    def animated(self):
        """The LODs that carry blendshapes."""
        return self.lods[:3]


def cast_recipe(name, make_recipe, manifest):
    kind, number = name.split("-")
    number = int(number)
    if kind == "seed":
        return make_recipe(seed=number)
    recipe = make_recipe(seed=1000 + number)
    random = np.random.default_rng(number // 2)

    def end(*choices):
        """Where one head of a pair takes one end, its fellow takes the other."""
        return choices[(random.integers(2) + number) % 2]

    ancestry = manifest.ancestries[number % len(manifest.ancestries)]
    swatches = list(SKIN_SWATCHES.values())
    return recipe.replace(
        cohort=Cohort(age=end(YOUNGEST_YEARS, OLDEST_YEARS), gender=end(0, 1), ancestry={ancestry: 1}),
        features={feature: end(-1, 1) for feature in manifest.features},
        details={control: end(0, 1) for control in dict(recipe.details)},
        grooming={control: end(0, 1) for control in dict(recipe.grooming)},
        colors=make_recipe(seed=number, skin=end(swatches[0], swatches[-1])).colors,
    )


def write_files(files, folder):
    """Lay a head's files out as a user gets them, with `shared/` beside its folder."""
    for name, content in files.items():
        path = (folder.parent if name.startswith("shared/") else folder) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return folder
