"""What each loss contributes: short runs of G_R and G_CT from one warm-up, each with a loss left out.

    python benchmarks/skin_losses.py DATASET [--pack DIR] [--warm-up 400] [--steps 60]

Every run is scored on the same newly drawn people, who blend the same source skins as training does.
PSNR is of the albedo against the wanted one. "Fine contrast" is the RMS of the differences between neighbouring texels,
as a share of the wanted maps'. "Attributes" is the mean accuracy of a separate classifier, trained on wanted maps.
"""

import argparse
import copy
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from headsmith.core.pack import Pack
from headsmith.core.streams import stream
from headsmith.training.dataset.store import Dataset
from headsmith.training.skin.critics import ResNet18, attribute_classifier
from headsmith.training.skin.losses import Batch, attribute_logits, classification, feature_distance, to_srgb
from headsmith.training.skin.presets import PRESETS, Preset, Schedule
from headsmith.training.skin.skins import Skins
from headsmith.training.skin.start import start_from_data
from headsmith.training.skin.tasks import ColorTask, RenderMapTask, Task
from headsmith.training.skin.trainer import Trainer
from headsmith.training.skin.zones import pack_masks

REALISM = ("adversarial", "feature_matching", "perceptual", "attribute")
RUNS = {
    "Every loss": (),
    **{f"No {name.replace('_', ' ')}": (name,) for name in REALISM},
    "No reconstruction": ("reconstruction",),
    "Reconstruction alone": REALISM,
}
TEST_PERSONS = 32
TEST_SIDE = 96
CLASSIFIER_SIDE = 32
CLASSIFIER_STEPS = 300
CLASSIFIED_PERSONS = 256


@torch.no_grad()
def view(task: Task, seed: int, count: int, lines: Tensor) -> Batch:
    batch = task.batch(stream(seed, "held out"), count, (lines[:, None] * task.size + lines).flatten())
    return replace(batch.windows([len(lines)])[0], attributes=batch.attributes)


def whole(task: Task, seed: int, count: int) -> Batch:
    return view(task, seed, count, torch.arange(0, task.size, task.size // CLASSIFIER_SIDE))


def train_classifier(task: Task) -> nn.Module:
    classifier = attribute_classifier(2 * task.channels, 12, task.classes)
    optimizer = torch.optim.Adam(classifier.parameters(), 1e-3)
    for step in range(CLASSIFIER_STEPS):
        batch = whole(task, 1 + step, 16)
        optimizer.zero_grad()
        torch.autograd.backward(classification(classifier, batch.real, batch.attributes))
        optimizer.step()
    return classifier


@torch.no_grad()
def print_scores(name: str, task: Task, perceiver: ResNet18, classifier: nn.Module | None) -> None:
    stride = max(1, task.size // 256)
    face = view(task, 0, TEST_PERSONS, task.size // 2 + stride * torch.arange(-TEST_SIDE // 2, TEST_SIDE // 2))
    made, wanted = to_srgb(face.made), to_srgb(face.wanted)
    scores = [
        f"{-10 * functional.mse_loss(made, wanted).log10():.1f} dB",
        f"{feature_distance(perceiver(made), perceiver(wanted)):.4f}",
        f"{made.diff(dim=3).std() / wanted.diff(dim=3).std():.3f}",
    ]
    if classifier is not None:
        batch = whole(task, 0, CLASSIFIED_PERSONS)
        logits = attribute_logits(classifier, batch.made, batch.attributes)
        right = [(got.argmax(1) == true.argmax(1)).float() for got, true in zip(logits, batch.attributes, strict=True)]
        scores.append(f"{100 * torch.cat(right).mean():.1f}%")
    print(f"| {name} | {' | '.join(scores)} |", flush=True)


def ablate(task: Task, preset: Preset, warm_up_steps: int, steps: int) -> None:
    def train(losses_left_out: tuple[str, ...], warm_up_steps: int, steps: int) -> None:
        schedule: Schedule = getattr(preset.without(*losses_left_out), task.name)
        torch.manual_seed(1)
        list(Trainer(task, replace(schedule, warm_up_steps=warm_up_steps, steps=steps)).run())

    perceiver, classifier = ResNet18.pretrained(2), train_classifier(task) if task.classes else None
    columns = [task.name, "PSNR", "Perceptual distance", "Fine contrast", *(["Attributes"] if classifier else [])]
    print(f"\n| {' | '.join(columns)} |\n|{' --- |' * len(columns)}")
    print_scores("Untrained", task, perceiver, classifier)
    train((), warm_up_steps, 0)
    print_scores("After the warm-up", task, perceiver, classifier)
    warm = copy.deepcopy(task.generator.state_dict())
    for name, left_out in RUNS.items():
        if classifier or left_out != ("attribute",):
            task.generator.load_state_dict(warm)
            train(left_out, 0, steps)
            print_scores(name, task, perceiver, classifier)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--pack", type=Path)
    parser.add_argument("--warm-up", type=int, default=400)
    parser.add_argument("--steps", type=int, default=60)
    args = parser.parse_args()
    preset = replace(PRESETS["cpu"], shapes=600)
    skins = Skins(Dataset.open(args.dataset), Pack.open(args.pack), preset, "painted")
    torch.manual_seed(0)
    rendermap = RenderMapTask(skins, preset)
    start_from_data(rendermap.generator, skins, preset.starting_persons)
    for task in (rendermap, ColorTask(skins, pack_masks(skins.template), preset)):
        ablate(task, preset, args.warm_up, args.steps)


if __name__ == "__main__":
    main()
