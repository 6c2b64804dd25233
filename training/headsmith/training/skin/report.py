"""What a run shows of itself as it goes: a sample sheet, loss curves, and the losses as a table."""

import csv
from pathlib import Path

import cv2
import numpy as np
import torch
from jaxtyping import UInt8
from matplotlib.figure import Figure

from headsmith.core.streams import stream
from headsmith.training.skin.losses import to_srgb
from headsmith.training.skin.networks import to_images
from headsmith.training.skin.trainer import Losses, Trainer

SHEET_PERSONS = 6
SHEET_PIXELS = 256
CURVE_POINTS = 200


def write_report(trainer: Trainer, folder: Path) -> None:
    name = trainer.task.name
    (folder / f"{name}_{len(trainer.history):06d}.png").write_bytes(
        cv2.imencode(".png", _sheet(trainer)[..., ::-1])[1].data
    )
    names = list(dict.fromkeys(key for losses in trainer.history for key in losses))
    _curves(trainer.history, names).savefig(folder / f"{name}_losses.png")
    with (folder / f"{name}_losses.csv").open("w", newline="") as file:
        table = csv.DictWriter(file, ["step", *names])
        table.writeheader()
        table.writerows({"step": step, **losses} for step, losses in enumerate(trainer.history, 1))


@torch.no_grad()
def _sheet(trainer: Trainer) -> UInt8[np.ndarray, "rows columns 3"]:
    """The same people every time: the wanted albedos, the made ones, then any other maps that were made."""
    task = trainer.task
    lines = torch.arange(0, task.size, max(1, task.size // SHEET_PIXELS), device=trainer.device)
    batch = task.batch(stream(0, "sample sheet"), SHEET_PERSONS, (lines[:, None] * task.size + lines).flatten())
    view = batch.windows([len(lines)])[0]
    rows = [(255 * to_srgb(maps)).clamp(0, 255).byte().permute(0, 2, 3, 1) for maps in (view.wanted, view.made)]
    if task.channels > 3:
        _, normal, *greys = to_images(view.made)
        rows += [normal, *(grey[..., None].expand_as(normal) for grey in greys)]
    return np.vstack([np.hstack(list(row.cpu().numpy())) for row in rows])


def _curves(history: list[Losses], names: list[str]) -> Figure:
    figure = Figure(figsize=(9, 5), dpi=100)
    axes = figure.subplots()
    for name in names:
        points = np.array([(step, losses[name]) for step, losses in enumerate(history, 1) if name in losses])
        means = np.array([part.mean(0) for part in np.array_split(points, min(CURVE_POINTS, len(points)))])
        axes.semilogy(*means.T, label=name.replace("_", " "))
    axes.set(xlabel="step", ylabel="loss, unweighted")
    axes.legend()
    return figure
