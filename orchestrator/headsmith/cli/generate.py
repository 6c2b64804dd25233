"""`headsmith generate`: one head."""

from pathlib import Path
from typing import Any

import click

from headsmith.cli import flags


@click.command("generate")
@flags.output_flags
@flags.recipe_flag
@flags.control_flags
@flags.option_flags()
@flags.source_flags
def command(output: Path, force: bool, **given: Any) -> None:
    """Make one head: a GLB, its maps and its recipe."""
    from headsmith.orchestrator.output import write_head

    source = flags.read_source(given)
    recipe = flags.read_recipe(given, source.manifest)
    write_head(source.generate(recipe, flags.read_options(given)), output, force)
    click.echo(f"{output}: seed {recipe.seed}, {recipe.cohort.describe()}")
