"""Regenerate the Python code and type stubs beside the protos, or with `--check`, fail if they are out of date."""

import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import click

ROOT = Path(__file__).resolve().parent


def generated() -> dict[Path, bytes]:
    """What protoc makes of the protos now, by the path where each file belongs."""
    scripts = Path(sysconfig.get_path("scripts"))
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [
                *(sys.executable, "-m", "grpc_tools.protoc", f"--proto_path={ROOT}"),
                *(f"--plugin={scripts / f'protoc-gen-{plugin}'}" for plugin in ("mypy", "mypy_grpc")),
                *(f"--python_out={folder}", f"--grpc_python_out={folder}"),
                *(f"--mypy_out=quiet:{folder}", f"--mypy_grpc_out=quiet,only_sync:{folder}"),
                *sorted(str(path) for path in ROOT.rglob("*.proto")),
            ],
            check=True,
        )
        return {ROOT / path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*.py*")}


@click.command(help=__doc__)
@click.option("--check", is_flag=True, help="Change nothing.")
def main(check: bool) -> None:
    wanted = generated()
    present = {path: path.read_bytes() for path in ROOT.glob("headsmith/*/*_pb2*.py*")}
    stale = sorted(path for path in wanted.keys() | present.keys() if wanted.get(path) != present.get(path))
    if check and stale:
        raise click.ClickException(f"{stale[0].relative_to(ROOT)} is out of date: run `python protos/generate.py`")
    for path in stale:
        if path in wanted:
            path.write_bytes(wanted[path])
        else:
            path.unlink()


if __name__ == "__main__":
    main()
