import io

import cv2
import numpy as np
import pytest
import trimesh

from headsmith.cli.main import run
from headsmith.color.medians import region_medians
from headsmith.core.palette import to_hex
from headsmith.core.recipe import Recipe
from headsmith.core.regions import PackMasks

SMALL = ["--lod", "3", "--shapes", "none"]
STRIPE = np.s_[140:146, 230:280]


@pytest.fixture(autouse=True)
def warm_source(monkeypatch, pipeline):
    monkeypatch.setattr("headsmith.orchestrator.api.connect", lambda *_: pipeline)


@pytest.fixture
def head(tmp_path):
    assert (
        run(["generate", "--seed", "3", "--skin", "sand", "--size", "512", *SMALL, "-o", str(tmp_path / "head")]) == 0
    )
    return tmp_path / "head"


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)


def test_a_head_is_recoloured_into_one_that_its_recipe_gives(head, tmp_path):
    assert run(["recolor", str(head), "--skin", "umber", *SMALL, "-o", str(tmp_path / "new")]) == 0
    old, new = Recipe.read(head), Recipe.read(tmp_path / "new")
    assert new == old.replace(colors=old.colors.replace(skin="#5b3827"))
    again = ["generate", "--recipe", str(tmp_path / "new"), "--size", "512", *SMALL, "-o", str(tmp_path / "again")]
    assert run(again) == 0
    assert (tmp_path / "again/head.glb").read_bytes() == (tmp_path / "new/head.glb").read_bytes()


def test_match_draws_lips_to_suit(head, tmp_path):
    arguments = ["--skin", "ebony", "--match", "--size", "512", *SMALL, "-o", str(tmp_path / "new")]
    assert run(["recolor", str(head / "recipe.json"), *arguments]) == 0
    assert Recipe.read(tmp_path / "new").colors.lips < "#60"


def test_paint_in_a_heads_folder_reaches_the_new_glb(head, tmp_path):
    albedo = read(head / "albedo.png")
    albedo[STRIPE] = (20, 40, 200)
    cv2.imwrite(str(head / "albedo.png"), albedo[..., ::-1])
    assert (
        run(["recolor", str(head), "--lips", "#206030", *SMALL, "--engine", "unity", "-o", str(tmp_path / "new")]) == 0
    )
    result = read(tmp_path / "new/albedo.png")
    assert np.array_equal(result[STRIPE], albedo[STRIPE])
    assert np.array_equal(read(tmp_path / "new/Skin_BaseMap.png"), result)
    assert not list((tmp_path / "new").glob("mask_*"))
    scene = trimesh.load(io.BytesIO((tmp_path / "new/head.glb").read_bytes()), "glb")
    skin = next(mesh for mesh in scene.geometry.values() if mesh.visual.material.name == "skin")
    assert np.array_equal(np.asarray(skin.visual.material.baseColorTexture), result)


@pytest.mark.parametrize("name", ["painted.png", "PAINTED.TIF"])
def test_an_albedo_alone_may_have_alpha_and_sixteen_bits(head, tmp_path, pack, name):
    deep = cv2.cvtColor(read(head / "albedo.png"), cv2.COLOR_RGB2BGRA).astype(np.uint16) * 257
    cv2.imwrite(str(tmp_path / name), deep)
    assert run(["recolor", str(tmp_path / name), "--skin", "#4468b0", "-o", str(tmp_path / "out.png")]) == 0
    assert to_hex(region_medians(read(tmp_path / "out.png"), None, PackMasks.load(pack))["skin"]) == "#4468b0"


def test_a_painted_colour_map_changes_only_what_it_covers(head, tmp_path):
    paint = np.zeros((512, 512, 4), np.uint8)
    paint[STRIPE] = (200, 60, 20, 255)
    cv2.imwrite(str(tmp_path / "map.png"), paint)
    assert (
        run(["recolor", str(head), "--color-map", str(tmp_path / "map.png"), *SMALL, "-o", str(tmp_path / "new")]) == 0
    )
    changed = (read(tmp_path / "new/albedo.png") != read(head / "albedo.png")).any(axis=2)
    assert np.array_equal(changed, paint[..., 3] > 0)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["square.png"], "nothing to change"),
        (["missing.png", "--skin", "tan"], "cannot read the albedo"),
        (["text.png", "--skin", "tan"], "not a whole PNG"),
        (["wide.png", "--skin", "tan"], "must be square"),
        (["square.png", "--eyes", "#000000"], "need a head's folder"),
        (["square.png", "--skin", "#12"], "skin"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(tmp_path, monkeypatch, capsys, arguments, words):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("square.png", np.full((128, 128, 3), 99, np.uint8))
    cv2.imwrite("wide.png", np.zeros((128, 256, 3), np.uint8))
    (tmp_path / "text.png").write_text("not an image")
    assert run(["recolor", *arguments, "-o", "out"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line
    assert not (tmp_path / "out").exists()
