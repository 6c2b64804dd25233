"""`headsmith blend`: heads between two others."""

from pathlib import Path
from typing import Any

import click

from headsmith.cli import flags
from headsmith.core.errors import InputError


@click.command("blend")
@click.argument("first", type=flags.PATH)
@click.argument("second", type=flags.PATH)
@flags.output_flags
@click.option("--amount", type=float, metavar="0..1", help="0 is the first head and 1 the second. By default, 0.5.")
@click.option("--steps", type=click.IntRange(2, flags.MOST_IN_FAMILY), help="A row of heads from one to the other.")
@flags.option_flags()
@flags.source_flags
def command(
    first: Path, second: Path, output: Path, force: bool, amount: float | None, steps: int | None, **given: Any
) -> None:
    """Make a head between two recipes, or a row of them."""
    from headsmith.cli.many import write_family
    from headsmith.orchestrator.api import Recipe, write_head
    from headsmith.orchestrator.blending import blend

    if amount is not None and steps is not None:
        raise InputError("give --amount or --steps, not both")
    one, other = Recipe.read(first), Recipe.read(second)
    source, options = flags.read_source(given), flags.read_options(given)
    if steps is None:
        recipe = blend(one, other, 0.5 if amount is None else amount)
        write_head(source.generate(recipe, options), output, force)
        click.echo(f"{output}: {recipe.cohort.describe()}")
    else:
        recipes = {f"step_{index + 1:03}": blend(one, other, index / (steps - 1)) for index in range(steps)}
        write_family(source, recipes, options, output, force)
