import subprocess
import sys

import pytest

from headsmith.cli.main import run

# As in an install without the extras: whatever is in them, or comes with them, cannot be imported.
WITHOUT = """
import sys
from headsmith.cli.main import main

class Absent:
    def find_spec(self, name, path, target=None):
        if name in {modules!r}:
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, Absent())
main()
"""
BROUGHT = {
    "studio": ("nicegui", "fastapi", "starlette", "uvicorn"),
    "train": ("torch", "igl", "onnx", "onnxscript", "matplotlib", "huggingface_hub", "anny"),
}


@pytest.mark.parametrize(
    ("line", "extra"),
    [("studio --no-browser --port 0", "studio"), ("portrait -o a.png", "train"), ("evaluate", "train")],
)
def test_a_missing_extra_is_named_in_one_line(tmp_path, line, extra):
    program = [sys.executable, "-c", WITHOUT.format(modules=BROUGHT[extra]), *line.split()]
    result = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1
    assert f"needs the `{extra}` extra" in result.stderr


def test_controls_lists_all_that_an_unknown_name_may_have_meant(capsys):
    assert run(["controls"]) == 0
    listed = capsys.readouterr().out
    for name in ("--age", "--gender", "--ancestry", "--skin", "--lips", "--brows", "--tongue", "--eyes", "nose_width"):
        assert name in listed
