import pytest

from headsmith.core.errors import PackError
from headsmith.core.pack import Pack, update_pack


def test_the_default_pack_is_whole_credited_and_under_25_mb(pack):
    assert sum(len(pack.read(name)) for name in pack.manifest.files) < 25e6
    assert pack.manifest.credits


def test_the_digest_covers_what_decides_a_head_and_nothing_else(tmp_path):
    first = update_pack(tmp_path, {"a": b"1"}).digest
    (tmp_path / "config.pbtxt").write_text("max_batch_size: 8")
    assert update_pack(tmp_path, {}, name="renamed", credits=("someone",)).digest == first
    digests = {first, update_pack(tmp_path, {"a": b"2"}).digest, update_pack(tmp_path, {}, detail_version=2).digest}
    assert len(digests) == 3


def test_a_changed_or_missing_file_is_named(tmp_path):
    update_pack(tmp_path, {"a": b"1", "b": b"2"})
    (tmp_path / "a").write_bytes(b"x")
    (tmp_path / "b").unlink()
    with pytest.raises(PackError, match="a does not match its hash"):
        Pack.open(tmp_path).read("a")
    with pytest.raises(PackError, match="b cannot be read"):
        Pack.open(tmp_path).read("b")
