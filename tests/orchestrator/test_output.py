import errno
from pathlib import Path

import pytest

from headsmith.core.errors import OutputError
from headsmith.orchestrator.output import write_files

FIRST = {"head.glb": b"1", "head_lod1.glb": b"1", "albedo.png": b"1", "recipe.json": b"1"}
SECOND = {"head.glb": b"2", "albedo.png": b"2", "recipe.json": b"2"}


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_same_head_may_be_written_again_but_a_painted_map_is_kept(tmp_path):
    write_files(FIRST, tmp_path)
    write_files(FIRST, tmp_path)
    (tmp_path / "albedo.png").write_bytes(b"painted")
    with pytest.raises(OutputError, match=r"albedo\.png.*--force"):
        write_files(FIRST, tmp_path)
    assert contents(tmp_path) == FIRST | {"albedo.png": b"painted"}


def test_force_replaces_a_whole_head_and_nothing_else(tmp_path):
    (tmp_path / "notes.txt").write_bytes(b"mine")
    with pytest.raises(OutputError, match=r"notes\.txt"):
        write_files(FIRST, tmp_path)
    write_files(FIRST, tmp_path, force=True)
    write_files(SECOND, tmp_path, force=True)
    assert contents(tmp_path) == SECOND | {"notes.txt": b"mine"}


def test_shared_textures_go_beside_the_folder(tmp_path):
    write_files(SECOND | {"shared/eye.png": b"e"}, tmp_path / "a")
    assert contents(tmp_path) == {f"a/{name}": b"2" for name in SECOND} | {"shared/eye.png": b"e"}


@pytest.mark.parametrize("target", ["new/deep/head", "old"])
def test_a_full_disk_leaves_everything_as_it_was(tmp_path, monkeypatch, target):
    write_files(FIRST, tmp_path / "old")
    before, write = set(tmp_path.rglob("*")), Path.write_bytes

    def fill(path, content):
        if path.name == "albedo.png":
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", fill)
    with pytest.raises(OutputError, match="No space left"):
        write_files(SECOND, tmp_path / target, force=True)
    assert set(tmp_path.rglob("*")) == before
    assert contents(tmp_path / "old") == FIRST


def test_what_a_killed_run_staged_is_cleared(tmp_path):
    (stale := tmp_path / ".a.staging" / "0123").mkdir(parents=True)
    (stale / "head.glb").write_bytes(b"half")
    write_files(SECOND, tmp_path / "a")
    assert [path.name for path in tmp_path.iterdir()] == ["a"]
