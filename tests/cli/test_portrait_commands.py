import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from headsmith.core.recipe import Recipe
from headsmith.orchestrator.processes import ServerProcess, running


def test_a_portrait_is_fitted_and_its_recipe_portrayed_again(cli):
    assert cli("portrait --seed 3 --size 160 -o given.PNG")[0] == 0
    assert cli("fit given.PNG --size 512 --lod 3 --age 50 -o head")[0] == 0
    assert Recipe.read("head").cohort.age == 50
    assert cli("portrait --recipe head --expression jawOpen=0,5,Smile --size 32 --turntable 3 -o new/turn.png")[0] == 0
    assert [frame.shape for frame in cv2.imreadanimation("new/turn.png")[1].frames] == [(32, 32, 3)] * 3


def test_another_picture_is_kept_unless_forced(cli):
    assert cli("portrait --seed 1 --size 32 -o a.png")[0] == cli("portrait --seed 1 --size 32 -o a.png")[0] == 0
    first = Path("a.png").read_bytes()
    assert "--force" in cli("portrait --seed 2 --size 32 -o a.png")[1]
    assert Path("a.png").read_bytes() == first
    assert cli("portrait --seed 2 --size 32 -o a.png --force")[0] == 0
    assert Path("a.png").read_bytes() != first


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("portrait -o out.jpg", "must end in .png"),
        ("portrait --expression grin -o out.png", "unknown shape 'grin'"),
        ("portrait --expression jawOpen=2 -o out.png", "from 0 to 1.5"),
        ("portrait --pitch 80 -o out.png", "pitch 80"),
        ("portrait --size 1024 --turntable 60 -o out.png", "12 frames at most"),
        ("portrait --picture blank.png --age 30 -o out.png", "leave out --age"),
        ("portrait --picture blank.png -o out.png", "no face was found"),
        ("portrait --picture none.png -o out.png", "cannot read the picture none.png"),
        ("portrait --weights blank.png -o out.png", "not portrait weights"),
        ("fit blank.png -o out", "no face was found"),
        ("fit blank.png --landmarks points.csv -o out", "--landmarks is for a mesh"),
        ("train-portraits none -o out", "not a folder"),
        ("train-portraits . --preset tiny -o out", "none of the pictures can be used"),
        ("train-portraits -o blank.png", "blank.png exists"),
    ],
)
def test_bad_input_gives_one_line_and_no_output(cli, line, cause):
    cv2.imwrite("blank.png", np.zeros((64, 64), np.uint8))
    status, message = cli(line)
    assert (status, message.count("\n")) == (1, 1)
    assert cause in message
    assert [path.name for path in Path().iterdir()] == ["blank.png"]


def test_a_client_of_the_server_gets_the_same_picture_without_torch(cli, pack):
    assert cli("portrait --seed 1 --size 32 -o here.png")[0] == 0
    script = "import sys; sys.modules['torch'] = None; from headsmith.cli.main import main; main()"
    with running(server := ServerProcess.headsmith("portrait", pack)):
        words = f"portrait --seed 1 --size 32 -o there.png --server {server.address}".split()
        subprocess.run([sys.executable, "-c", script, *words], check=True)
    assert np.abs(cv2.imread("here.png").astype(int) - cv2.imread("there.png")).max() <= 1
