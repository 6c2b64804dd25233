import pytest

from headsmith.cli.main import run


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, and gives its status and what it printed to standard error."""
    monkeypatch.chdir(tmp_path)

    def call(line):
        status = run(line.split())
        return status, capsys.readouterr().err

    return call
