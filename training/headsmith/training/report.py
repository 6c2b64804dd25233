"""A run as its user sees it: progress, checkpoints, sample sheets, loss curves, and the losses as a table."""

import csv
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure
from rich.console import Console
from rich.progress import Progress, TextColumn

from headsmith.training.loop import Loop, Losses
from headsmith.training.processes import rank

CURVE_POINTS = 200


def checkpoint_path(run_folder: Path, network: str) -> Path:
    return run_folder / f"{network}.safetensors"


def run_and_report(
    loop: Loop, run_folder: Path, run_key: str, report_steps: int, start: Callable[[], None] = lambda: None
) -> None:
    """Finish a loop from its checkpoint, or else from `start`."""
    checkpoint = checkpoint_path(run_folder, loop.name)
    loop.resume(checkpoint, run_key, otherwise=start)
    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[error]}"))
    console = Console(stderr=True, quiet=rank() > 0)
    with Progress(*columns, console=console) as progress:
        bar = progress.add_task(loop.name, total=loop.total_steps, completed=len(loop.history), error="")
        for losses in loop.run():
            step, error = len(loop.history), f"error {next(iter(losses.values())):.4f}"
            progress.update(bar, completed=step, error=error)
            if rank() == 0 and (step % report_steps == 0 or step == loop.total_steps):
                run_folder.mkdir(parents=True, exist_ok=True)
                loop.save(checkpoint, run_key)
                _write_report(loop, run_folder)
                if not console.is_terminal:
                    console.print(f"{loop.name}: step {step} of {loop.total_steps}, {error}")


def _write_report(loop: Loop, folder: Path) -> None:
    name = loop.name
    (folder / f"{name}_{len(loop.history):06d}.png").write_bytes(cv2.imencode(".png", loop.sheet()[..., ::-1])[1].data)
    names = list(dict.fromkeys(key for losses in loop.history for key in losses))
    _curves(loop.history, names).savefig(folder / f"{name}_losses.png")
    with (folder / f"{name}_losses.csv").open("w", newline="") as file:
        table = csv.DictWriter(file, ["step", *names])
        table.writeheader()
        table.writerows({"step": step, **losses} for step, losses in enumerate(loop.history, 1))


def _curves(history: list[Losses], names: list[str]) -> Figure:
    figure = Figure(figsize=(9, 5), dpi=100)
    axes = figure.subplots()
    for name in names:
        points = np.array([(step, losses[name]) for step, losses in enumerate(history, 1) if name in losses])
        means = np.array([part.mean(0) for part in np.array_split(points, min(CURVE_POINTS, len(points)))])
        axes.semilogy(*abs(means.T), label=name.replace("_", " "))
    axes.set(xlabel="step", ylabel="loss, unweighted")
    axes.legend()
    return figure
