"""From a data set to a pack's two networks, its region masks and its ranges of skin tone."""

import hashlib
from pathlib import Path

import torch

from headsmith.core.inference import model_file
from headsmith.core.pack import Pack, update_pack
from headsmith.core.regions import MASKS_FILE
from headsmith.training.dataset.store import Dataset
from headsmith.training.processes import rank
from headsmith.training.report import run_and_report
from headsmith.training.skin.onnx_export import export_color, export_rendermap
from headsmith.training.skin.presets import Preset, SkinSource
from headsmith.training.skin.skins import Skins
from headsmith.training.skin.start import start_from_data
from headsmith.training.skin.tasks import ColorTask, RenderMapTask
from headsmith.training.skin.trainer import Trainer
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
    run_and_report(
        Trainer(rendermap, preset.rendermap, device),
        run_folder,
        run_key,
        preset.rendermap.report_steps,
        lambda: start_from_data(rendermap.generator, skins, preset.starting_persons),
    )
    run_and_report(Trainer(color, preset.color, device), run_folder, run_key, preset.color.report_steps)
    if rank() == 0:
        files = {
            model_file("rendermap"): export_rendermap(rendermap.generator, skins.style_modes, len(skins.ancestries)),
            model_file("color"): export_color(color.generator),
            MASKS_FILE: masks.to_png(),
        }
        update_pack(
            pack_folder, files, resolution=skins.size, style_modes=skins.style_modes, skin_tones=skins.skin_tones
        )
