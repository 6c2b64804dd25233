"""From a pack, and perhaps a folder of pictures, to portrait weights: every phase in order."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import torch
from rich.console import Console
from rich.progress import track

from headsmith.core.controls import Controls
from headsmith.core.errors import OutputError
from headsmith.core.pack import Pack
from headsmith.core.resolve import resolve
from headsmith.core.streams import derive_seed
from headsmith.orchestrator.output import write_file, writing
from headsmith.portrait.reconstructor import Reconstructor
from headsmith.portrait.weights import WEIGHTS_FILE, Weights
from headsmith.training.portrait.album import Album
from headsmith.training.portrait.cast import Cast
from headsmith.training.portrait.contest_loop import ContestLoop
from headsmith.training.portrait.paired_loop import PairedLoop, Pairs
from headsmith.training.portrait.pictures import Pictures, picture_files
from headsmith.training.portrait.presets import Preset
from headsmith.training.portrait.reading_loop import ReadingLoop
from headsmith.training.portrait.space import build_space
from headsmith.training.processes import claimed, joined, rank, wait_for_all
from headsmith.training.report import checkpoint_path, run_and_report

Item = TypeVar("Item")

PHASES = ("reconstructor", "warm_start", "portraits")
OWN_PICTURES_PER_MEMBER = 2


def train_portraits(
    pack: Pack,
    folder: Path | None,
    output: Path,
    run_folder: Path,
    preset: Preset,
    *,
    restart: bool = False,
    force: bool = False,
) -> None:
    if output.exists() and (output.is_dir() or not force):
        raise OutputError(f"{output} exists: give a new file's name, or add --force to write over a file")
    paths = [] if folder is None else picture_files(folder)
    given = [(path.name, path.stat().st_size) for path in paths]
    base_key = hashlib.sha256(repr((pack.digest, preset.with_steps(0))).encode()).hexdigest()
    contest_key = hashlib.sha256(repr((base_key, preset.contest, given)).encode()).hexdigest()
    with writing(run_folder), joined() as device, claimed(run_folder):
        for phase in PHASES if restart and rank() == 0 else ():
            checkpoint_path(run_folder, phase).unlink(missing_ok=True)
        wait_for_all()
        torch.manual_seed(0)
        weights = Weights.untrained(pack.manifest, preset.reconstructor_width, preset.architecture)
        shipped = Weights.load(pack) if paths and (pack.folder / WEIGHTS_FILE).exists() else None
        # The pack's reconstructor frames the pictures now, so that a folder without faces is refused at once.
        pictures = None if shipped is None else _read(paths, shipped.reconstructor, preset)
        cast = make_cast(pack, preset.members)
        if shipped is not None and shipped.header == weights.header:
            weights = shipped
            weights.networks.to(device)
        else:
            weights.space.load_state_dict(build_space(cast).state_dict())
            weights.networks.to(device)
            seeds, steps = range(preset.album), preset.reconstructor_steps
            train_reconstructor(PHASES[0], weights.reconstructor, cast, seeds, steps, run_folder, base_key)
            warm_start(weights, cast, preset, run_folder, base_key)
        pictures = pictures or (_read(paths, weights.reconstructor, preset) if paths else own_pictures(cast, preset))
        loop = ContestLoop(PHASES[2], weights.generator, weights.reconstructor, cast, pictures, preset.contest)
        run_and_report(loop, run_folder, contest_key, preset.report_steps)
        if rank() == 0:
            write_file(output, weights.to_bytes())


def make_cast(pack: Pack, members: int, name: str = "portrait cast") -> Cast:
    seeds = _shown([derive_seed(number, name) for number in range(members)], "Making heads")
    return Cast.make(pack, (resolve(Controls(seed=seed), pack.manifest) for seed in seeds))


def train_reconstructor(
    name: str, reconstructor: Reconstructor, cast: Cast, seeds: range, steps: int, run_folder: Path, run_key: str
) -> None:
    loop = ReadingLoop(name, reconstructor, Album.shoot(cast, reconstructor.space, _shown(seeds, "Rendering")), steps)
    run_and_report(loop, run_folder, run_key, max(1, steps // 20))
    loop.fit_last_layer(len(seeds) // 3)


def warm_start(weights: Weights, cast: Cast, preset: Preset, run_folder: Path, run_key: str) -> None:
    if preset.warm_steps:
        pairs = Pairs.shoot(cast, weights.space, _shown(range(preset.pairs), "Rendering pairs"))
        loop = PairedLoop(weights.generator, cast, weights.space, pairs, preset.warm_steps)
        run_and_report(loop, run_folder, run_key, max(1, preset.warm_steps // 5))


def own_pictures(cast: Cast, preset: Preset) -> Pictures:
    seeds = _shown(range(OWN_PICTURES_PER_MEMBER * preset.members), "Rendering pictures")
    return Pictures.render(cast, seeds, preset.contest.pixels)


def _read(paths: list[Path], reconstructor: Reconstructor, preset: Preset) -> Pictures:
    pictures = Pictures.read(_shown(paths, "Finding faces"), reconstructor, preset.contest.pixels)
    for reason in pictures.left_out:
        _console().print(f"Left out: {reason}", markup=False, soft_wrap=True)
    return pictures


def _console() -> Console:
    return Console(stderr=True, quiet=rank() > 0)


def _shown(items: Sequence[Item], work: str) -> Iterable[Item]:
    console = _console()
    return track(items, work, console=console, disable=not console.is_terminal)
