"""The product as users install it: away from the checkout, with no torch and no network."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.external
ROOT = Path(__file__).parents[1]


def test_a_wheel_and_a_git_url_each_make_a_head_offline(tmp_path):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True).stdout

    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "wheel", "--quiet", "--no-deps", ROOT)
    for requirement in (*tmp_path.glob("*.whl"), f"git+{ROOT.as_uri()}"):
        run("venv/bin/pip", "install", "--quiet", "--no-compile", requirement)
        assert "torch" not in run("venv/bin/pip", "list")
        # A network namespace of its own has no interface that is up.
        run("unshare", "--map-root-user", "--net", "venv/bin/headsmith", "generate", "--size", "512", "-o", "out")
        assert len(list((tmp_path / "out").iterdir())) == 6
        shutil.rmtree(tmp_path / "out")
        run("venv/bin/pip", "uninstall", "--quiet", "--yes", "headsmith")
