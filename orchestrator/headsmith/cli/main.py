"""The `headsmith` command. Each subcommand is a module of this package, which imports its work only when it runs."""

import gc
import os
import sys
from importlib import import_module

import click

from headsmith.core.errors import HeadsmithError

COMMANDS = (
    "generate", "crowd", "recolor", "blend", "sweep", "relatives", "fit", "portrait", "controls",
    "studio", "serve", "dataset", "train", "train-portraits", "evaluate", "pack", "migrate",
)  # fmt: skip
# The extra that brings each optional module. Any of them may be the first that a command misses.
EXTRAS = {
    **dict.fromkeys(("torch", "igl", "onnx", "onnxscript", "matplotlib", "huggingface_hub"), "train"),
    **dict.fromkeys(("nicegui", "fastapi", "starlette", "uvicorn"), "studio"),
    "pxr": "usd",
}
INTERRUPTED_STATUS = 130
OBJECTS_BETWEEN_COLLECTIONS = 50_000
LOCK_TURN_SECONDS = 0.0005
"""How long a thread that comes back from OpenCV may wait for the interpreter's lock."""


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"headsmith.cli.{cmd_name.replace('-', '_')}").command if cmd_name in COMMANDS else None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="headsmith", prog_name="headsmith")
def headsmith() -> None:
    """Make unique, animation-ready 3D heads with PBR maps."""


def run(arguments: list[str] | None = None) -> int:
    """Run a command line and return its exit status. Any error that is the user's to mend is one line."""
    try:
        return int(headsmith.main(arguments, prog_name="headsmith", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        message, status = error.format_message(), error.exit_code
    except HeadsmithError as error:
        message, status = str(error), 1
    except click.Abort:
        message, status = "interrupted", INTERRUPTED_STATUS
    except ModuleNotFoundError as error:
        if (extra := EXTRAS.get(str(error.name))) is None:
            raise
        message, status = f"this needs the `{extra}` extra: in a checkout, run pip install '.[{extra}]'", 1
    click.echo(f"headsmith: {' '.join(message.split())}", err=True)
    return status


def main() -> None:
    # Heads and maps already run side by side, and idle BLAS threads spin on the cores that they need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Looking for plug-ins reads every installed package's entry points.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Imports make many objects and no garbage, and collecting as often as usual takes a tenth of their time.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    sys.setswitchinterval(LOCK_TURN_SECONDS)
    status = run()
    gc.freeze()  # Spares the interpreter a last collection over every module, which takes a tenth of a second.
    sys.exit(status)


if __name__ == "__main__":
    main()
