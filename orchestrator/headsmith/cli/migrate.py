"""`headsmith migrate`: carry a recipe over to another pack."""

from pathlib import Path
from typing import Any

import click

from headsmith.cli import flags


@click.command("migrate")
@click.argument("recipe", type=flags.PATH)
@click.option("--from-pack", type=flags.PATH, metavar="DIR", help="The recipe's own pack, if that is not the default.")
@flags.output_flags
@flags.option_flags()
@flags.source_flags
def command(recipe: Path, from_pack: Path | None, output: Path, force: bool, **given: Any) -> None:
    """Carry a head over to another pack, by refitting its shape.

    Without the recipe's own pack, run `headsmith fit` on its head.glb instead.
    """
    from headsmith.core.errors import PackError
    from headsmith.core.pack import Pack
    from headsmith.orchestrator.api import Recipe, write_head
    from headsmith.orchestrator.migration import migrate

    original, old = Recipe.read(recipe), Pack.open(from_pack)
    if original.pack != old.digest:
        raise PackError(
            f"the recipe was made with pack {original.pack}: give that with --from-pack, "
            "or run `headsmith fit` on the head's GLB"
        )
    carried, error_mm = migrate(original, old, Pack.open(given["pack"]))
    write_head(flags.read_source(given).generate(carried, flags.read_options(given)), output, force)
    click.echo(f"{output}: the face is within {error_mm:.2f} mm (RMS) of the original")
