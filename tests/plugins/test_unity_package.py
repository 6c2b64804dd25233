import re

import pytest

from tests.deploy.programs import ROOT, run

PACKAGE = ROOT / "clients/unity"


def test_every_asset_has_a_meta_file_with_its_own_guid():
    """Unity ignores what has none, in a package that it may not write to."""
    metas = set(PACKAGE.rglob("*.meta"))
    assert metas == {path.with_name(f"{path.name}.meta") for path in set(PACKAGE.rglob("*")) - metas}
    assert len({re.search(r"^guid: ([0-9a-f]{32})$", meta.read_text(), re.M)[1] for meta in metas}) == len(metas)


@pytest.mark.external
def test_the_generated_messages_are_current(tmp_path):
    run("protoc", "-I", "protos", f"--csharp_out={tmp_path}", "headsmith/v1/head_service.proto")
    fresh, shipped = (
        re.sub(r" *///.*\n", "", (folder / "HeadService.cs").read_text())  # A reworded comment breaks no client.
        for folder in (tmp_path, PACKAGE / "Core/Generated")
    )
    assert fresh == shipped
