import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from headsmith.core.recipe import Recipe
from headsmith.orchestrator.api import Options, generate
from headsmith.orchestrator.source import Head

SMALL = "--size 512 --lod 3"
SIX_FILES = {"head.glb", "albedo.png", "normal.png", "gloss.png", "specular.png", "recipe.json"}


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_flags_a_recipe_and_the_api_give_the_same_six_files(cli, pipeline):
    assert cli(f"generate --seed 1 --age 70 --gender female --ancestry african --lips #7a3b3b -o a {SMALL}") == (0, "")
    assert cli(f"generate --recipe a/recipe.json -o b {SMALL}") == (0, "")
    recipe = Recipe.read("a")
    assert (recipe.cohort.describe(), recipe.colors.lips) == ("age 70, female, african", "#7a3b3b")
    assert set(files("a")) == SIX_FILES
    assert files("a") == files("b") == generate(pipeline, recipe=recipe, size=512, lods=[3]).files


def test_a_stream_gives_each_stage_and_then_the_same_head(pipeline, make_recipe):
    recipe, options = make_recipe(), Options(size=512, lods=[3])
    *previews, head = pipeline.stream(recipe, options)
    assert [preview.stage for preview in previews] == ["geometry", "rendermap", "color"]
    assert isinstance(head, Head)
    assert head.files == pipeline.generate(recipe, options).files


def test_a_feature_slider_leaves_the_skin_alone(pipeline):
    plain, heavy = (generate(pipeline, seed=2, size=512, lods=[3], features={"weight": each}).files for each in (0, 1))
    assert {name for name in SIX_FILES if plain[name] != heavy[name]} == {"head.glb", "recipe.json"}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--age 200", ["200", "18 to 85"]),
        ("--ancestry martian", ["martian", "african"]),
        ("--lips #7a3b3", ["#7a3b3", "#rrggbb"]),
        ("--size 300", ["300", "4096"]),
        ("--set nose=1", ["nose", "headsmith controls"]),
        ("--recipe cut.json", ["cut.json", "not a recipe"]),
        ("--pack damaged", ["damaged", "hash"]),
        ("--pack nowhere", ["nowhere", "not a pack"]),
        ("-o cut.json/out", ["cut.json/out", "Not a directory"]),
        ("--server 127.0.0.1:{closed}", ["127.0.0.1"]),
    ],
)
def test_bad_input_gives_one_line_and_no_output(cli, pack, make_recipe, flags, words):
    Path("cut.json").write_text(make_recipe().to_json()[:300])
    shutil.copytree(pack.folder, "damaged")
    Path("damaged/color/1/model.onnx").write_bytes(b"half a network")
    before = set(Path().iterdir())
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        status, message = cli(f"generate -o out {SMALL} {flags.format(closed=unheard.getsockname()[1])}")
    assert status != 0
    assert len(message.splitlines()) == 1
    assert all(word in message for word in words)
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [("--help", {"numpy", "pydantic", "rich"}), (f"generate -o out {SMALL}", {"torch", "grpc", "google.protobuf"})],
)
def test_a_command_imports_only_what_it_needs(tmp_path, line, unwanted):
    program = f"import sys; from headsmith.cli.main import run; assert not run({line.split()}); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True, capture_output=True, text=True)
    assert not unwanted & set(printed.stdout.splitlines()[-1].split())
