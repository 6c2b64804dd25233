"""`headsmith generate`: one head."""

from pathlib import Path
from typing import Any

import click

from headsmith.cli import flags


@click.command("generate")
@flags.output_flags
@click.option("--recipe", type=flags.PATH, metavar="FILE", help="Start from this recipe, or this head's folder.")
@flags.control_flags
@flags.option_flags()
@flags.source_flags
def command(output: Path, force: bool, recipe: Path | None, **given: Any) -> None:
    """Make one head: a GLB, its maps and its recipe."""
    from headsmith.orchestrator.api import Recipe, resolve, write_head

    base = None if recipe is None else Recipe.read(recipe)
    source = flags.read_source(given)
    resolved = resolve(flags.read_controls(given, source.manifest), source.manifest, base)
    write_head(source.generate(resolved, flags.read_options(given)), output, force)
    click.echo(f"{output}: seed {resolved.seed}, {resolved.cohort.describe()}")
