import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from headsmith.portrait.api import connect
from headsmith.portrait.generator import Generator
from headsmith.portrait.sitting import Sitting
from headsmith.portrait.weights import Weights
from headsmith.training.portrait.build import make_cast, train_portraits
from headsmith.training.portrait.paired_loop import PairedLoop, Pairs
from headsmith.training.portrait.presets import PRESETS, LossWeights

TINY, CPU = PRESETS["tiny"], PRESETS["cpu"]


def test_two_processes_train_everything_afresh_with_every_loss(pack, make_recipe, tmp_path):
    output = tmp_path / "tiny.safetensors"
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    subprocess.run([*launch, "-m", "headsmith.cli.main", "train-portraits", "--preset=tiny", "-o", output], check=True)
    header = next(tmp_path.glob("tiny.safetensors.run/style-*/portraits_losses.csv")).read_text().splitlines()[0]
    assert set(header.split(",")) >= set(vars(LossWeights()))
    (frame,) = connect(weights=output).portray(make_recipe(), Sitting(size=32))
    assert np.abs(frame[16, 16].astype(int) - frame[0, 0]).max() > 5


def test_a_folder_of_pictures_restyles_the_shipped_generator_and_keeps_its_reconstructor(
    pack, make_recipe, tmp_path, capsys
):
    folder, output, stage = tmp_path / "pictures", tmp_path / "style.safetensors", connect()
    folder.mkdir()
    (frame,) = stage.portray(make_recipe(), Sitting(size=128))
    cv2.imwrite(str(folder / "face.JPG"), frame[..., ::-1])
    (folder / "[b]roken.png").write_text("not a picture")
    (folder / "notes.txt").write_text("ignored")
    preset = replace(CPU, members=2, contest=replace(TINY.contest, steps=2))
    train_portraits(pack, folder, output, tmp_path / "run", preset)
    assert "[b]roken.png is not a whole PNG" in capsys.readouterr().err
    before, after = Weights.load(pack), Weights.load(pack, output)
    assert torch.equal(before.reconstructor.weigh.weight, after.reconstructor.weigh.weight)
    assert not torch.equal(before.generator.exit.weight, after.generator.exit.weight)


def test_the_warm_start_learns(pack):
    torch.manual_seed(0)
    cast, space = make_cast(pack, 2), Weights.load(pack).space
    loop = PairedLoop(Generator(TINY.architecture), cast, space, Pairs.shoot(cast, space, range(4)), 40)
    before = loop.step(0, np.random.default_rng(0))
    list(loop.run())
    after = loop.step(0, np.random.default_rng(0))
    assert [name for name in ("color", "surface", "solid", "warp") if after[name] >= before[name]] == []


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_makes_planes_of_the_size_that_it_names(name):
    size = PRESETS[name].architecture
    with torch.device("meta"):
        planes = Generator(size).synthesis(torch.zeros(1, size.style))
    assert planes.shape == (1, 3, size.channels, size.cells, size.cells)


def test_a_run_resumes_to_the_same_bytes_and_other_steps_keep_the_phases_before(pack, tmp_path):
    run = tmp_path / "run"
    for name, preset in (("first", TINY), ("again", TINY), ("longer", TINY.with_steps(1.2))):
        train_portraits(pack, None, tmp_path / name, run, preset)
    first, again, longer = ((tmp_path / name).read_bytes() for name in ("first", "again", "longer"))
    assert first == again != longer
    assert (len(list(run.glob("start-*"))), len(list(run.glob("style-*")))) == (1, 2)
