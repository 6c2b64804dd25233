"""From a pack, and perhaps a folder of pictures, to portrait weights: every phase in order."""

import hashlib
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import torch
from rich.console import Console
from rich.progress import track

from headsmith.core.controls import Controls
from headsmith.core.errors import OutputError, PackError
from headsmith.core.manifest import DIGEST_CHARACTERS
from headsmith.core.pack import Pack
from headsmith.core.resolve import resolve
from headsmith.core.streams import derive_seed
from headsmith.orchestrator.output import write_file, writing
from headsmith.portrait.reconstructor import Reconstructor
from headsmith.portrait.weights import Weights
from headsmith.training.portrait.album import Album
from headsmith.training.portrait.cast import Cast
from headsmith.training.portrait.contest_loop import ContestLoop
from headsmith.training.portrait.paired_loop import PairedLoop, Pairs
from headsmith.training.portrait.pictures import Pictures, picture_files
from headsmith.training.portrait.presets import Preset
from headsmith.training.portrait.reading_loop import ReadingLoop
from headsmith.training.portrait.space import build_space
from headsmith.training.processes import claimed, joined, own_share, rank, wait_for_all
from headsmith.training.report import run_and_report

Item = TypeVar("Item")

PHASE_FOLDER = re.compile(rf"(start|style)-[0-9a-f]{{{DIGEST_CHARACTERS}}}")
START_FILE = "start.safetensors"
"""The weights that the adversarial phase starts from."""
OWN_PICTURES_PER_MEMBER = 2
PICTURES_PER_LAST_LAYER_EXAMPLE = 3
REPORTS = 10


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
    """Each phase has a folder named for its inputs, so other pictures or steps keep the phases before."""
    if output.exists() and (output.is_dir() or not force):
        raise OutputError(f"{output} exists: give a new file's name, or add --force to write over a file")
    paths = [] if folder is None else picture_files(folder)
    with joined() as device:
        shipped = _shipped(pack, device) if paths else None
        # The pack's reconstructor frames the pictures now, so that a folder without faces is refused at once.
        pictures = None if shipped is None else _read(paths, shipped.reconstructor, preset)
        with writing(run_folder), claimed(run_folder):
            if restart and rank() == 0:
                for phase in (path for path in run_folder.iterdir() if PHASE_FOLDER.fullmatch(path.name)):
                    shutil.rmtree(phase)
            wait_for_all()
            cast = make_cast(pack, preset.members)
            weights = _start(cast, preset, shipped, start_folder(run_folder, pack, preset), device)
            if pictures is None:
                pictures = _read(paths, weights.reconstructor, preset) if paths else own_pictures(cast, preset)
            contest(weights, cast, pictures, preset, run_folder, [(path.name, path.stat().st_size) for path in paths])
            if rank() == 0:
                write_file(output, weights.to_bytes())


def start_folder(run_folder: Path, pack: Pack, preset: Preset) -> Path:
    return run_folder / f"start-{_key(pack.digest, preset.without_contest())}"


def contest(
    weights: Weights, cast: Cast, pictures: Pictures, preset: Preset, run_folder: Path, given: Sequence[object] = ()
) -> None:
    """The adversarial phase, which changes the generator of `weights`. `given` names the pictures."""
    key = _key(weights.to_bytes(), cast.pack.digest, preset.contest, list(given))
    torch.manual_seed(0)
    loop = ContestLoop(weights.generator, weights.reconstructor, cast, pictures, preset.contest)
    run_and_report(loop, run_folder / f"style-{key}", key, preset.report_steps, loop.plain_backdrop)
    loop.plain_backdrop()


def make_cast(pack: Pack, members: int, name: str = "portrait cast") -> Cast:
    seeds = _shown([derive_seed(number, name) for number in range(members)], "Making heads")
    return Cast.make(pack, (resolve(Controls(seed=seed), pack.manifest) for seed in seeds))


def train_reconstructor(
    name: str, reconstructor: Reconstructor, cast: Cast, seeds: range, steps: int, folder: Path
) -> None:
    album = Album.shoot(cast, reconstructor.space, _shown(own_share(seeds), "Rendering"))
    loop = ReadingLoop(name, reconstructor, album, steps)
    run_and_report(loop, folder, _key(seeds, steps), max(1, steps // REPORTS))
    loop.fit_last_layer(len(seeds) // PICTURES_PER_LAST_LAYER_EXAMPLE)


def _start(cast: Cast, preset: Preset, shipped: Weights | None, folder: Path, device: torch.device) -> Weights:
    torch.manual_seed(0)
    weights = Weights.untrained(cast.pack.manifest, preset.reconstructor_width, preset.architecture)
    if shipped is not None and shipped.header == weights.header:
        return shipped
    if not (folder / START_FILE).exists():
        _prepare(weights, cast, preset, folder, device)
    weights = Weights.load(cast.pack, folder / START_FILE)
    weights.networks.to(device)
    return weights


def _prepare(weights: Weights, cast: Cast, preset: Preset, folder: Path, device: torch.device) -> None:
    """The reconstructor and the warm start."""
    weights.space.load_state_dict(build_space(cast).state_dict())
    weights.networks.to(device)
    train_reconstructor(
        "reconstructor", weights.reconstructor, cast, range(preset.album), preset.reconstructor_steps, folder
    )
    if preset.warm_steps:
        pairs = Pairs.shoot(cast, weights.space, _shown(own_share(range(preset.pairs)), "Rendering pairs"))
        loop = PairedLoop(weights.generator, cast, weights.space, pairs, preset.warm_steps)
        run_and_report(loop, folder, folder.name, max(1, preset.warm_steps // REPORTS))
    if rank() == 0:
        write_file(folder / START_FILE, weights.to_bytes())
    wait_for_all()


def _shipped(pack: Pack, device: torch.device) -> Weights | None:
    """A pack may have no portrait weights, or still have those for its earlier shapes."""
    try:
        weights = Weights.load(pack)
    except PackError:
        return None
    weights.networks.to(device)
    return weights


def _key(*inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:DIGEST_CHARACTERS]


def own_pictures(cast: Cast, preset: Preset) -> Pictures:
    seeds = _shown(range(OWN_PICTURES_PER_MEMBER * preset.members), "Rendering pictures")
    return Pictures.render(cast, seeds, preset.contest.pixels)


def _read(paths: list[Path], reconstructor: Reconstructor, preset: Preset) -> Pictures:
    pictures = Pictures.read(_shown(own_share(paths), "Finding faces"), reconstructor, preset.contest.pixels)
    for reason in pictures.left_out:
        Console(stderr=True).print(f"Left out: {reason}", markup=False, soft_wrap=True)
    return pictures


def _shown(items: Sequence[Item], work: str) -> Iterable[Item]:
    console = Console(stderr=True, quiet=rank() > 0)
    return track(items, work, console=console, disable=not console.is_terminal)
