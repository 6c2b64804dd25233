"""Sets of heads made comparable, vertex by vertex, for the paper's metrics."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from jaxtyping import Float

from headsmith.core.controls import Controls
from headsmith.core.errors import InputError
from headsmith.core.mesh_files import read_mesh
from headsmith.core.pack import Pack
from headsmith.core.recipe import RECIPE_FILE, Recipe
from headsmith.core.resolve import resolve
from headsmith.core.streams import derive_seed
from headsmith.core.template import Template
from headsmith.geometry.shape_fit import rigid_motion
from headsmith.geometry.shape_model import MM_PER_METRE, ShapeModel
from headsmith.training.dataset.labels import required_meshes
from headsmith.training.dataset.scans import Progress
from headsmith.training.dataset.store import INDEX_FILE, Dataset
from headsmith.training.metrics import Metrics, evaluate, normalized
from headsmith.training.registration.prior import Prior
from headsmith.training.registration.register import face_size, register_file

Region = Literal["head", "face"]
Heads = Float[np.ndarray, "N V 3"]


@dataclass(frozen=True, eq=False)
class Evaluator:
    pack: Pack
    progress: Progress

    @cached_property
    def model(self) -> ShapeModel:
        return ShapeModel(self.pack)

    @cached_property
    def prior(self) -> Prior:
        return Prior.of(Template.load(self.pack), self.model.basis)

    def sampled(self, count: int, seed: int, stream: str, controls: Controls) -> Heads:
        """Plain samples. Those of different streams are unrelated, and no crowd draws from any of them."""
        seeds = (derive_seed(seed, f"evaluate/{stream}/{number}") for number in range(count))
        return np.array(
            [self.model.vertices(resolve(controls.replace(seed=each), self.pack.manifest)) for each in seeds]
        )

    def in_folder(self, folder: Path) -> Heads:
        """On the pack's template: the heads of a data set, the recipes of a crowd, or any meshes, wrapped."""
        if (folder / INDEX_FILE).exists():
            dataset = Dataset.open(folder)
            if not np.array_equal(dataset.template.polygons, self.prior.template.polygons):
                raise InputError(f"the data set {folder} has another topology than the pack: give its own with --pack")
            return np.array([dataset.vertices(head) for head in dataset.heads if head.source != "makehuman"])
        meshes = _meshes(folder)
        return np.array([self._on_template(meshes[number]) for number in self.progress.steps(len(meshes), folder.name)])

    def compare(self, generated: Heads, real: Heads, region: Region) -> Metrics:
        return evaluate(self.measured(generated, region), self.measured(real, region))

    def measured(self, heads: Heads, region: Region) -> Float[np.ndarray, "N K 3"]:
        """Heads stood as the mean head stands, in coordinates whose Euclidean distance is the one to report.

        The head is scaled as in the paper, without the neck and the insides, where scans differ by chance. The face is
        measured as crowds measure it: RMS millimetres by area, with position and overall size removed.
        """
        prior, weights = self.prior, self.model.basis.face_weights.astype(float)
        stood = np.array([(head - weights @ head) @ rigid_motion(prior.mean, head, weights)[0] for head in heads])
        if region == "head":
            return normalized(stood[:, prior.exposed * (1 - prior.region("neck")) > 0.5])
        scales = MM_PER_METRE * face_size(prior.mean, weights) / np.array([face_size(head, weights) for head in stood])
        return np.asarray((stood * np.sqrt(weights)[:, None])[:, weights > 0] * scales[:, None, None])

    def _on_template(self, mesh: Path) -> Float[np.ndarray, "V 3"]:
        if (mesh.parent / RECIPE_FILE).exists() and (recipe := Recipe.read(mesh.parent)).pack == self.pack.digest:
            recipe.check(self.pack.manifest)
            return self.model.vertices(recipe)
        return register_file(self.prior, mesh)[1].vertices


def in_one_topology(generated: Path, real: Path) -> tuple[Heads, Heads] | None:
    """The meshes of two folders just as they are, if all share their polygons and none is a generated head's."""
    if any((folder / INDEX_FILE).exists() for folder in (generated, real)):
        return None
    ours, theirs = _meshes(generated), _meshes(real)
    if any((mesh.parent / RECIPE_FILE).exists() for mesh in ours + theirs):
        return None
    first, shapes = read_mesh(ours[0]), []
    for scan in map(read_mesh, ours + theirs):
        if len(scan.vertices) != len(first.vertices) or not np.array_equal(scan.polygons, first.polygons):
            return None
        shapes.append(scan.vertices)
    return np.array(shapes[: len(ours)]), np.array(shapes[len(ours) :])


def _meshes(folder: Path) -> list[Path]:
    """A generated head's folder counts once, whatever LODs and formats it holds."""
    heads = {
        mesh.parent if (mesh.parent / RECIPE_FILE).exists() else mesh: mesh
        for mesh in reversed(required_meshes(folder))
    }
    return sorted(heads.values())
