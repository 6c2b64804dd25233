"""`headsmith portrait`: a picture of a character in any expression and pose."""

import re
from pathlib import Path
from typing import Any

import click

from headsmith.cli import flags
from headsmith.core.errors import InputError, OutputError


@click.command("portrait")
@click.option("-o", "--output", type=flags.PATH, required=True, metavar="FILE.png", help="The picture to write.")
@click.option("--force", is_flag=True, help="Write over another picture.")
@flags.recipe_flag
@click.option("--picture", type=flags.PATH, metavar="IMAGE", help="Re-pose the person in this picture instead.")
@click.option("--expression", multiple=True, metavar="NAME[=WEIGHT]", help="smile, or jawOpen=0.4,eyeBlinkLeft.")
@click.option("--yaw", type=float, metavar="DEGREES", help="Toward the character's left. By default, 20.")
@click.option("--pitch", type=float, metavar="DEGREES", help="From above. By default, 0.")
@click.option("--size", type=int, default=256, show_default=True, metavar="PIXELS", help="32 to 1024.")
@click.option("--normal-map", is_flag=True, help="Draw the normals, not the colours.")
@click.option("--turntable", type=int, default=1, metavar="FRAMES", help="An animated PNG that goes once round.")
@flags.weights_flag
@flags.control_flags
@flags.pack_flag
@click.option("--server", metavar="HOST:PORT", help="Draw it on `headsmith serve portrait`, not in this process.")
def command(output: Path, force: bool, picture: Path | None, expression: tuple[str, ...], **given: Any) -> None:
    """Draw a portrait of a recipe, or re-pose a given one."""
    from headsmith.core.pack import Pack
    from headsmith.core.recipe import Recipe
    from headsmith.orchestrator.output import write_file, writing
    from headsmith.portrait.api import connect
    from headsmith.portrait.picture_file import encode_frames, read_picture
    from headsmith.portrait.sitting import Sitting

    if output.suffix.lower() != ".png":
        raise InputError(f"the output {output} must end in .png")
    # A comma before a digit is a decimal comma.
    terms = [term.partition("=") for text in expression for term in re.split(r"[;+]|,(?![0-9])", text)]
    sitting = Sitting.parse(
        expression={name: weight if equals else 1 for name, equals, weight in terms} or None,
        **{name: given[name] for name in ("yaw", "pitch", "size")},
        kind="normal" if given["normal_map"] else "color",
        frames=given["turntable"],
    )
    if picture is not None and (
        also := [name for name in ("recipe", "set", "tattoo", *flags.NAMED_CONTROLS) if given[name]]
    ):
        raise InputError(f"--picture shows who it is, so leave out --{also[0].replace('_', '-')}")
    if given["tattoo"]:
        raise InputError("a portrait does not show tattoos: leave out --tattoo")
    subject = flags.read_recipe(given, Pack.open(given["pack"]).manifest) if picture is None else read_picture(picture)
    content = encode_frames(list(connect(given["pack"], given["server"], given["weights"]).portray(subject, sitting)))
    with writing(output):
        if output.exists() and not force and output.read_bytes() != content:
            raise OutputError(f"{output} is another picture: choose another name, or give --force")
        write_file(output, content)
    click.echo(f"{output}: seed {subject.seed}, {subject.cohort.describe()}" if isinstance(subject, Recipe) else output)
