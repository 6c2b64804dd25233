import socket

from headsmith.cli.main import run


def test_a_port_in_use_is_one_line(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert run(["studio", "--no-browser", f"--port={port}"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert f"127.0.0.1:{port}" in line and "--port" in line


def test_a_bad_recipe_is_refused_before_serving(capsys, tmp_path):
    (tmp_path / "recipe.json").write_text("{")
    assert run(["studio", "--no-browser", "--port=0", f"--recipe={tmp_path}"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "is not a recipe" in line
