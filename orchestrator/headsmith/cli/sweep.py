"""`headsmith sweep`: one person along one control."""

from pathlib import Path
from typing import Any

import click

from headsmith.cli import flags


@click.command("sweep")
@click.argument("control")
@flags.output_flags
@click.option("--from", "start", metavar="VALUE", help="By default, the least that the control takes.")
@click.option("--to", "end", metavar="VALUE", help="By default, the most.")
@click.option("--steps", type=click.IntRange(2, flags.MOST_IN_FAMILY), default=5, show_default=True)
@flags.recipe_flag
@flags.control_flags
@flags.option_flags(size=1024, lod=1)
@flags.source_flags
def command(
    control: str, output: Path, force: bool, start: str | None, end: str | None, steps: int, **given: Any
) -> None:
    """Make one person at even steps of a control, such as age."""
    from headsmith.cli.many import write_family
    from headsmith.orchestrator.blending import sweep

    source = flags.read_source(given)
    recipes = sweep(flags.read_recipe(given, source.manifest), source.manifest, control, steps, start, end)
    named = {f"step_{index + 1:03}": recipe for index, recipe in enumerate(recipes)}
    write_family(source, named, flags.read_options(given), output, force)
