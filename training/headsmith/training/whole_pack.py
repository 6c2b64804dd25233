"""From a data set to a whole pack: every builder, in order, alone or under `torchrun`."""

import shutil
from pathlib import Path

from rich.console import Console

from headsmith.core.errors import OutputError
from headsmith.core.pack import Pack, encode_arrays, update_pack
from headsmith.core.serving.model_repository import NETWORKS, write_triton_configs
from headsmith.core.template import TEMPLATE_ARRAYS
from headsmith.training.anatomy import build_anatomy
from headsmith.training.dataset.store import Dataset
from headsmith.training.processes import claimed, joined, rank, wait_for_all
from headsmith.training.report import checkpoint_path
from headsmith.training.shape import build_shape_model
from headsmith.training.skin.build import build_networks
from headsmith.training.skin.presets import Preset, SkinSource
from headsmith.training.template import build_rig

STAGING = ".pack"
CREDITS = (
    "Rig, blendshapes and anatomy: after MakeHuman's hm08 (CC0)",
    'Skin model calibrated on "Infinite, 3D Head Scan" by Lee Perry-Smith, triplegangers.com (CC BY 3.0)',
)


def train_pack(
    dataset: Dataset,
    folder: Path,
    run_folder: Path,
    preset: Preset,
    *,
    name: str,
    skins: SkinSource = "painted",
    restart: bool = False,
    force: bool = False,
) -> None:
    """Build a pack in `run_folder`, beside its checkpoints, and move it to `folder` once it is whole."""
    if run_folder.resolve().is_relative_to(folder.resolve()):
        raise OutputError(f"the run folder {run_folder} is inside the pack: give another with --run")
    if folder.resolve() == dataset.folder.resolve():
        raise OutputError(f"{folder} is the data set itself: give another folder for the pack")
    staging, console = run_folder / STAGING, Console(stderr=True)
    try:
        if folder.exists() and any(folder.iterdir()) and not force:
            raise OutputError(f"{folder} is not empty: add --force to write the pack over it")
        with joined() as device, claimed(run_folder):
            if rank() == 0:
                for network in NETWORKS if restart else ():
                    checkpoint_path(run_folder, network).unlink(missing_ok=True)
                shutil.rmtree(staging, ignore_errors=True)
                console.print("Building the shape model, rig and anatomy")
                _build_geometry(dataset, staging, name)
                console.print("Preparing the skins")
            wait_for_all()
            build_networks(dataset, staging, run_folder, preset, skins, device)
            if rank() == 0:
                _deliver(staging, folder)
    except OSError as error:
        raise OutputError(f"cannot write {error.filename or folder}: {error.strerror or error}") from None


def _build_geometry(dataset: Dataset, folder: Path, name: str) -> None:
    template = {f"{TEMPLATE_ARRAYS}.safetensors": encode_arrays(dataset.template.to_arrays())}
    update_pack(folder, template, name=name, credits=tuple(dict.fromkeys((*dataset.index.credits, *CREDITS))))
    build_shape_model(dataset, folder)
    build_rig(folder)
    build_anatomy(folder)


def _deliver(staging: Path, folder: Path) -> None:
    (staging / ".manifest.lock").unlink(missing_ok=True)
    if folder.exists():
        shutil.copytree(staging, folder, dirs_exist_ok=True)
        shutil.rmtree(staging)
    else:
        folder.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(staging, folder)
    write_triton_configs(Pack.open(folder))
