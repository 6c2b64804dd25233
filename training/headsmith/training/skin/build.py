"""From a data set to a pack's two networks, its region masks and its ranges of skin tone."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import torch
from rich.console import Console
from rich.progress import Progress, TextColumn

from headsmith.core.inference import model_file
from headsmith.core.pack import Pack, update_pack
from headsmith.core.regions import MASKS_FILE
from headsmith.training.dataset.store import Dataset
from headsmith.training.skin.onnx_export import export_color, export_rendermap
from headsmith.training.skin.presets import Preset, SkinSource
from headsmith.training.skin.report import write_report
from headsmith.training.skin.skins import Skins
from headsmith.training.skin.start import start_from_data
from headsmith.training.skin.tasks import ColorTask, RenderMapTask
from headsmith.training.skin.trainer import Trainer, rank
from headsmith.training.skin.zones import pack_masks


def build_networks(
    dataset: Dataset,
    pack_folder: Path,
    run_folder: Path,
    preset: Preset,
    kind: SkinSource = "painted",
    device: torch.device | str = "cpu",
) -> None:
    """Train G_R, then G_CT, for a pack that has its template and shape model. `run_folder` is resumed."""
    pack = Pack.open(pack_folder)
    skins = Skins(dataset, pack, preset, kind, device)
    masks = pack_masks(skins.template)
    inputs = (preset, kind, dataset.index, skins.sources.cohorts.tolist(), skins.shape_maps[0].round(1).tolist())
    run_key = hashlib.sha256(repr(inputs).encode()).hexdigest()

    torch.manual_seed(0)
    rendermap, color = RenderMapTask(skins, preset), ColorTask(skins, masks, preset)
    _train(
        Trainer(rendermap, preset.rendermap, device),
        run_folder,
        run_key,
        lambda: start_from_data(rendermap.generator, skins, preset.starting_persons),
    )
    _train(Trainer(color, preset.color, device), run_folder, run_key, lambda: None)
    if rank() == 0:
        files = {
            model_file("rendermap"): export_rendermap(rendermap.generator, skins.style_modes, len(skins.ancestries)),
            model_file("color"): export_color(color.generator),
            MASKS_FILE: masks.to_png(),
        }
        update_pack(
            pack_folder, files, resolution=skins.size, style_modes=skins.style_modes, skin_tones=skins.skin_tones
        )


def checkpoint_path(run_folder: Path, network: str) -> Path:
    return run_folder / f"{network}.safetensors"


def _train(trainer: Trainer, run_folder: Path, run_key: str, start: Callable[[], None]) -> None:
    name = trainer.task.name
    checkpoint = checkpoint_path(run_folder, name)
    trainer.resume(checkpoint, run_key, otherwise=start)
    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[error]}"))
    console = Console(stderr=True, quiet=rank() > 0)
    with Progress(*columns, console=console) as progress:
        bar = progress.add_task(name, total=trainer.total_steps, completed=len(trainer.history), error="")
        for losses in trainer.run():
            step, error = len(trainer.history), f"error {losses['reconstruction']:.4f}"
            progress.update(bar, completed=step, error=error)
            if rank() == 0 and (step % trainer.schedule.report_steps == 0 or step == trainer.total_steps):
                run_folder.mkdir(parents=True, exist_ok=True)
                trainer.save(checkpoint, run_key)
                write_report(trainer, run_folder)
                if not console.is_terminal:
                    console.print(f"{name}: step {step} of {trainer.total_steps}, {error}")
