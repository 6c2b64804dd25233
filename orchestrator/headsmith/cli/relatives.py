"""`headsmith relatives`: siblings, children, and the same person older."""

from pathlib import Path
from typing import Any

import click

from headsmith.cli import flags
from headsmith.core.errors import InputError

USUAL_COUNT = 3


@click.command("relatives")
@click.argument("recipe", type=flags.PATH)
@click.argument("partner", type=flags.PATH, required=False)
@flags.output_flags
@click.option("-n", "--count", type=click.IntRange(1, flags.MOST_IN_FAMILY), help=f"By default, {USUAL_COUNT}.")
@click.option("--older", "years", type=float, multiple=True, metavar="YEARS", help="The same person, so much older.")
@flags.control_flags
@flags.option_flags()
@flags.source_flags
def command(
    recipe: Path,
    partner: Path | None,
    output: Path,
    force: bool,
    count: int | None,
    years: tuple[float, ...],
    **given: Any,
) -> None:
    """Make siblings of one head, children of two, or one head older."""
    from headsmith.cli.many import write_family
    from headsmith.orchestrator.api import Controls, Recipe, resolve
    from headsmith.orchestrator.relatives import child, older, sibling

    person, source = Recipe.read(recipe), flags.read_source(given)
    manifest = source.manifest
    controls = flags.read_controls(given, manifest)
    numbers = range(1, (count or USUAL_COUNT) + 1)
    if years:
        if partner or count or controls.age is not None:
            raise InputError("--older takes one recipe, and neither a count nor an age")
        person = person if controls == Controls() else resolve(controls, manifest, person)
        recipes = {f"age_{person.cohort.age + each:g}": older(person, manifest, each) for each in years}
    elif partner:
        other = Recipe.read(partner)
        recipes = {f"child_{number}": child(person, other, manifest, number, controls) for number in numbers}
    else:
        recipes = {f"sibling_{number}": sibling(person, manifest, number, controls) for number in numbers}
    write_family(source, recipes, flags.read_options(given), output, force)
