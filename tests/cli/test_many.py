import shutil
from pathlib import Path

import cv2
import pytest

from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe

SMALL = "--size 512 --lod 3"


def tree(folder):
    paths = (path.relative_to(folder) for path in Path(folder).rglob("*") if path.is_file())
    return {path: (folder / path).read_bytes() for path in paths if not path.parts[0].startswith(".")}


def test_shards_and_a_resumed_run_give_the_same_crowd_as_one_run(cli):
    assert cli(f"crowd -n 3 -o whole {SMALL}")[0] == 0
    assert cli(f"crowd -n 3 -o parts --shard 1/2 --workers 1 {SMALL}")[0] == 0
    assert [path.name for path in Path("parts").glob("head_*")] == ["head_0002"]
    assert cli(f"crowd -n 3 -o parts --shard 0/2 {SMALL}")[0] == 0
    assert tree("parts") == tree("whole")

    shutil.rmtree("parts/head_0003")
    written = Path("parts/head_0001/head.glb").stat().st_mtime_ns
    assert cli(f"crowd -n 3 -o parts {SMALL}")[0] == 0
    assert tree("parts") == tree("whole")
    assert Path("parts/head_0001/head.glb").stat().st_mtime_ns == written

    sheet = cv2.imread("whole/sheet.png", cv2.IMREAD_COLOR_RGB).astype(int)
    cheeks = sheet[len(sheet) * 3 // 5, len(sheet) // 2 :: len(sheet)]
    assert len(cheeks) == 3
    assert (cheeks[:, 0] > cheeks[:, 2] + 8).all()


def test_other_options_need_force_and_then_reach_every_head(cli):
    assert cli(f"crowd -n 1 -o out {SMALL}")[0] == 0
    status, message = cli(f"crowd -n 1 -o out {SMALL} --engine unity")
    assert (status, "engine" in message) == (1, True)
    assert cli(f"crowd -n 1 -o out {SMALL} --engine unity --force")[0] == 0
    assert Path("out/head_0001/materials.json").exists()


@pytest.mark.parametrize("flags", ["--roster cast.csv", "-n 2 --min-distance 40", "-n 2 --shard 2/2", "-n 0"])
def test_a_crowd_that_cannot_be_made_writes_nothing(cli, flags):
    Path("cast.csv").write_text("name,age\nGuard,30\nSmith,200\n")
    status, message = cli(f"crowd -o new/out {flags}")
    assert (status, len(message.splitlines())) == (1, 1)
    assert not Path("new").exists()


def test_blends_sweeps_and_relatives_write_their_heads(cli, make_recipe):
    Path("a.json").write_text(make_recipe(seed=1, age=50, ancestry="asian").to_json())
    Path("b.json").write_text(make_recipe(seed=2, age=60, ancestry="african").to_json())
    for line in (
        "blend a.json b.json -o blend",
        "sweep age --recipe a.json --steps 2 -o sweep",
        "relatives a.json b.json -n 1 --age 20 -o children",
        "relatives a.json --older 25 -o later",
    ):
        assert cli(f"{line} {SMALL}") == (0, "")
    ages = [Recipe.read(each).cohort.age for each in ("blend", "sweep/step_002", "children/child_1", "later/age_75")]
    assert ages == [55, 85, 20, 75]


def test_a_saved_pack_is_the_same_pack(cli, pack):
    assert cli("pack -o saved") == cli("pack --pack saved") == cli("controls --pack saved") == (0, "")
    assert Pack.open("saved").digest == pack.digest
    assert cli("pack -o saved")[0] == 1


def test_sharing_parts_leaves_the_sheet_as_it_is(cli):
    assert cli("crowd -n 1 --size 512 --lod 3 -o own") == (0, "")
    assert cli("crowd -n 1 --size 512 --lod 3 --share-parts -o sharing") == (0, "")
    assert Path("own/sheet.png").read_bytes() == Path("sharing/sheet.png").read_bytes()


def test_worker_processes_give_the_bytes_of_threads_and_pass_their_errors_on(cli, monkeypatch):
    line = "crowd -n 2 --seed 5 --size 512 --lod 3 --workers 2 -o"
    assert cli(f"{line} threads")[0] == 0
    monkeypatch.setattr("headsmith.orchestrator.batch.HEADS_WORTH_A_PROCESS", 1)
    # Only this process has lost its pipeline.
    monkeypatch.delattr("headsmith.orchestrator.pipeline.Pipeline.generate")
    assert cli(f"{line} processes")[0] == 0
    first, second = (sorted(Path(folder).glob("[!.]*/*")) for folder in ("threads", "processes"))
    assert [path.read_bytes() for path in first] == [path.read_bytes() for path in second] != []
    shutil.rmtree(second[0].parent)
    shutil.rmtree(second[-1].parent)
    second[0].parent.with_name(f".{second[0].parent.name}.staging").write_text("in the way")
    status, message = cli(f"{line} processes")
    assert (status, message.count("\n")) == (1, 1)
    assert "cannot write" in message
