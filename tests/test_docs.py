"""The manual's examples and links hold."""

import re
from pathlib import Path

import pytest

from headsmith.core.controls import Controls
from headsmith.orchestrator.crowd.order import Request
from headsmith.orchestrator.crowd.plan import plan_crowd

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("clients/*/README.md")]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks("python.md", "python")), names)
    assert (tmp_path / "elder" / "head.glb").exists()
    assert names["sister"].cohort.gender == 0


def test_the_portrait_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks("portraits.md", "python")), names)
    assert names["fitted"].cohort.age > 45


def test_the_example_spec_and_roster_are_cast(pack):
    (spec,), (roster,) = blocks("crowds.md", "toml"), blocks("crowds.md", "csv")
    assert len(list(plan_crowd(pack, Request(Controls(), spec_toml=spec)))) == 40
    assert dict(plan_crowd(pack, Request(Controls(), roster_csv=roster)))["Hero"].seed == 1042


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
