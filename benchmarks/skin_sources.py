"""G_R's albedos beside the data set's: whether they show the cohort (the paper's table 2), and whether they are new.

    python benchmarks/skin_sources.py DATASET [--pack DIR] [--count 126]

DATASET is what the pack was trained on. Both measures see only the face, so hair and collars give nothing away.

The classifier is ResNet-18 with ImageNet weights, frozen, under a linear head for each attribute that is fitted to
source albedos alone. It shares nothing with the classifier that G_R trains against. Accuracy is the mean over classes.
"""

import argparse
import itertools
from pathlib import Path

import cv2
import numpy as np
import torch
from scipy.spatial.distance import cdist
from skimage.color import rgb2lab
from torch.nn import functional

from headsmith.core.cohort import AGE_WORDS
from headsmith.core.controls import Controls
from headsmith.core.inference import EmbeddedNetwork
from headsmith.core.pack import Pack
from headsmith.core.raster import AtlasRaster
from headsmith.core.resolve import resolve
from headsmith.core.stages import Recoloring
from headsmith.core.template import Template
from headsmith.geometry.shape_model import MM_PER_METRE, ShapeModel
from headsmith.orchestrator.pipeline import Pipeline
from headsmith.rendermap.network import base_maps
from headsmith.training.dataset.store import Dataset
from headsmith.training.skin.critics import ResNet18
from headsmith.training.skin.networks import SHAPE_MAP_SIZE
from headsmith.training.skin.sources import labelled_cohort, read_map
from headsmith.training.skin.tasks import AGE_CLASS_YEARS
from headsmith.training.skin.zones import Face

SIZE = 512
CLASSIFIER_PIXELS = 128
EXPOSURES = (0.88, 1.0, 1.08)
RIDGE = 0.3
"""As a share of the features' total variance."""
PAPERS_ANCESTRIES = ("african", "asian", "european")
PATTERN_MM = 8.0
ATTRIBUTES = ("gender", "age", "ancestry", "ancestry, the paper's three")


def labels_of(age: float, gender: float, ancestry: dict[str, float]) -> list[str]:
    """A class for each of `ATTRIBUTES`, or "" for none."""
    name = next((name for name, share in ancestry.items() if share > 0.5), "")
    age_class = list(AGE_WORDS)[int(np.searchsorted(AGE_CLASS_YEARS, age))]
    return ["male" if gender > 0.5 else "female", age_class, name, name if name in PAPERS_ANCESTRIES else ""]


@torch.no_grad()
def features(network: ResNet18, albedos: list[np.ndarray], mask: np.ndarray) -> np.ndarray:
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    rows = []
    for albedo in albedos:
        face = (albedo * mask[..., None])[top : top + height, left : left + width].astype(np.float32) / 255
        face = cv2.resize(face, (CLASSIFIER_PIXELS,) * 2, interpolation=cv2.INTER_AREA).clip(0, 1)
        stages = network(torch.from_numpy(face).permute(2, 0, 1)[None])[1:]
        rows.append(torch.cat([functional.adaptive_avg_pool2d(stage, 1).flatten() for stage in stages]).numpy())
    return np.array(rows)


def classify(known: np.ndarray, labels: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    """Ridge regression on to the classes, which count equally however many examples they have."""
    known, labels = known[labels != ""], labels[labels != ""]
    classes, numbers, counts = np.unique(labels, return_inverse=True, return_counts=True)
    shares = 1 / counts[numbers] / len(classes)
    mean, spread = shares @ known, known.std(0) + 0.1 * known.std(0).mean()
    known, unknown = (known - mean) / spread, (unknown - mean) / spread
    penalty = np.diag(RIDGE * known.var(0).sum() / len(known) / shares)
    weights = np.linalg.solve(known @ known.T + penalty, np.eye(len(classes))[numbers] - 1 / len(classes))
    return np.asarray(classes[(unknown @ known.T @ weights).argmax(1)])


def accuracy(guesses: np.ndarray, labels: np.ndarray) -> str:
    return f"{100 * np.mean([(guesses[labels == name] == name).mean() for name in set(labels) - {''}]):.0f}%"


def print_accuracy(
    sources: list[np.ndarray],
    source_labels: np.ndarray,
    families: np.ndarray,
    made: dict[str, list[np.ndarray]],
    labels: np.ndarray,
    mask: np.ndarray,
) -> None:
    network = ResNet18.pretrained(4)
    variants = [(albedo * gain)[:, ::way] for albedo in sources for gain in EXPOSURES for way in (1, -1)]
    known, copies = features(network, variants, mask), 2 * len(EXPOSURES)
    source_labels, families = source_labels.repeat(copies, 0), families.repeat(copies)
    print(f"| Albedos | {' | '.join(ATTRIBUTES)} |\n|{' --- |' * (len(ATTRIBUTES) + 1)}")
    print("| Chance |", " | ".join(f"{100 / len(set(each) - {''}):.0f}%" for each in source_labels.T), "|")
    held_out = np.empty_like(source_labels)
    for family, column in itertools.product(set(families), range(len(ATTRIBUTES))):
        out = families == family
        held_out[out, column] = classify(known[~out], source_labels[~out, column], known[out])
    print("| Sources, a family held out |", " | ".join(map(accuracy, held_out.T, source_labels.T)), "|")
    for name, albedos in made.items():
        unknown = features(network, albedos, mask)
        guesses = [classify(known, each, unknown) for each in source_labels.T]
        print(f"| {name} |", " | ".join(map(accuracy, guesses, labels.T)), "|")


def print_distances(
    sources: list[np.ndarray], families: np.ndarray, made: dict[str, list[np.ndarray]], face: Face, mask: np.ndarray
) -> None:
    def describe(albedos: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """CIELAB about the face's median, so that a recoloured copy is still a copy; and its fine pattern."""
        colors, patterns = [], []
        for albedo in albedos:
            lab = rgb2lab(cv2.resize(albedo.astype(np.float32) / 255, (face.size,) * 2, interpolation=cv2.INTER_AREA))
            colors.append((lab[mask] - np.median(lab[mask], axis=0)).ravel() / np.sqrt(mask.sum()))
            patterns.append((lab - face.blur(lab, PATTERN_MM))[mask].ravel())
        # What all faces of a kind share, such as having a nose, is no sign of copying.
        return np.array(colors), np.array(patterns) - np.mean(patterns, axis=0)

    def row(name: str, first: tuple[np.ndarray, ...], second: tuple[np.ndarray, ...], pairs: np.ndarray | bool) -> None:
        nearest = np.where(pairs, cdist(first[0], second[0]), np.inf).min(1)
        likeness = np.where(pairs, 1 - cdist(first[1], second[1], "correlation"), -1).max(1)
        nearest, likeness = nearest[np.isfinite(nearest)], likeness[np.isfinite(nearest)]
        distances = f"{nearest.min():.1f} | {np.median(nearest):.1f}"
        print(f"| {name} | {distances} | {likeness.max():.2f} | {np.median(likeness):.2f} |")

    print("\n| From, to the nearest | Least distance | Median | Highest correlation | Median |\n|" + " --- |" * 5)
    known, related = describe(sources), families[:, None] == families
    row("Source, to its relatives", known, known, related & ~np.eye(len(sources), dtype=bool))
    row("Source, to other families", known, known, ~related)
    for name, albedos in made.items():
        row(f"{name}, to sources", describe(albedos), known, True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--pack", type=Path)
    parser.add_argument("--count", type=int, default=126, help="Heads to make, spread evenly over the cohorts.")
    args = parser.parse_args()
    pack, dataset = Pack.open(args.pack), Dataset.open(args.dataset)
    template, shapes, network = Template.load(pack), ShapeModel(pack), EmbeddedNetwork(pack, "rendermap")
    pipeline, raster = Pipeline.embedded(pack), AtlasRaster.of(template, SHAPE_MAP_SIZE)

    heads = [head for head in dataset.heads if "albedo" in head.maps]
    sources = [read_map(dataset, head, "albedo", SIZE) for head in heads]
    source_labels = np.array([labels_of(**dict(labelled_cohort(head))) for head in heads])
    families = np.array([head.family or head.name for head in heads])

    made: dict[str, list[np.ndarray]] = {
        "G_R, from the shape map alone": [],
        "G_R, with the cohort": [],
        "Finished heads": [],
    }
    labels = []
    cohorts = itertools.cycle(itertools.product((0, 1), AGE_WORDS, pack.manifest.ancestries))
    for seed, (gender, age, ancestry) in zip(range(args.count), cohorts, strict=False):
        recipe = resolve(Controls.parse(seed=seed, gender=gender, age=age, ancestry=ancestry), pack.manifest)
        shape_map = raster.bake(MM_PER_METRE * (shapes.vertices(recipe) - shapes.mean))
        unlabelled = {
            "shape_map": shape_map[None],
            "style": np.array([recipe.style], np.float32),
            "cohort": np.zeros((1, len(pack.manifest.ancestries) + 4), np.float32),
        }
        maps = pipeline.rendermap.render(recipe, shape_map, SIZE)
        job = Recoloring.of(recipe, maps)
        albedos = network.run(unlabelled)["albedo"][0], base_maps(network, pack.manifest, recipe, shape_map).albedo
        for kind, albedo in zip(made.values(), (*albedos, pipeline.recolor(job)), strict=True):
            kind.append(cv2.resize(albedo, (SIZE, SIZE), interpolation=cv2.INTER_AREA))
        labels.append(labels_of(**dict(recipe.cohort)))

    def mask(face: Face) -> np.ndarray:
        return np.asarray((face.region("face") > 0.9) & (face.region("scalp") < 0.05) & face.raster.covered)

    print_accuracy(sources, source_labels, families, made, np.array(labels), mask(Face(template, SIZE)))
    small = Face(template, SIZE // 2)
    print_distances(sources, families, made, small, mask(small) & (small.brows < 0.1))


if __name__ == "__main__":
    main()
