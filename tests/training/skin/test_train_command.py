import json
import subprocess
import sys

import pytest
import safetensors.torch

from headsmith.cli.main import run
from headsmith.core.pack import Pack, update_pack
from headsmith.orchestrator.api import connect, generate
from headsmith.training.shape import build_shape_model
from headsmith.training.skin.build import build_networks
from headsmith.training.skin.presets import PRESETS


def test_two_processes_train_a_whole_pack_that_makes_heads(dataset, tmp_path):
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    launch += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    arguments = ["train", str(dataset.folder), "-o", str(tmp_path / "pack"), "--preset", "tiny", "--steps", "0.5"]
    done = subprocess.run([*launch, "-m", "headsmith.cli.main", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Wrote pack") == 1

    manifest = Pack.open(tmp_path / "pack").manifest
    assert manifest.ancestries == ("north", "south")
    assert "Test heads" in manifest.credits
    assert (tmp_path / "pack/color/config.pbtxt").is_file()
    head = generate(connect(tmp_path / "pack"), seed=1, ancestry="south", size=512, lods=(3,), shapes="none")
    assert head.files["head.glb"].startswith(b"glTF")

    run_folder = tmp_path / "pack.run"
    assert {"rendermap_000013.png", "color_losses.png", "color_losses.csv"} <= {
        path.name for path in run_folder.iterdir()
    }
    history = json.loads(safetensors.torch.load_file(run_folder / "rendermap.safetensors")["history"].numpy().tobytes())
    assert {"adversarial", "feature_matching", "attribute", "classifier"} <= history[-1].keys()


def test_heads_with_no_maps_and_no_labels_train_on_the_skin_model_alone(make_dataset, pack, tmp_path):
    bare = make_dataset(bare=True)
    update_pack(tmp_path / "pack", {"template.safetensors": pack.read("template.safetensors")})
    build_shape_model(bare, tmp_path / "pack")
    build_networks(bare, tmp_path / "pack", tmp_path / "run", PRESETS["tiny"].with_steps(0.2))
    manifest = Pack.open(tmp_path / "pack").manifest
    assert list(manifest.skin_tones) == [""]
    assert {"rendermap/1/model.onnx", "color/1/model.onnx", "regions.png"} <= manifest.files.keys()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nowhere", "-o", "pack"], "not a data set"),
        (["DATASET", "-o", "full"], "not empty"),
        (["DATASET", "-o", "DATASET", "--force"], "the data set itself"),
        (["DATASET", "-o", "pack", "--run", "pack/run"], "inside the pack"),
        (["DATASET", "-o", "pack", "--preset", "huge"], "huge"),
        (["DATASET", "-o", "pack", "--steps", "nan"], "nan"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(dataset, tmp_path, monkeypatch, capsys, arguments, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "full").mkdir()
    (tmp_path / "full/notes.txt").write_text("mine")
    assert run(["train", *(word.replace("DATASET", str(dataset.folder)) for word in arguments)]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line
    assert [path.name for path in tmp_path.iterdir()] == ["full"]
