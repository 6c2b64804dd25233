"""`headsmith controls`: what a pack lets an artist set."""

from typing import Any

import click

from headsmith.cli import flags


@click.command("controls")
@flags.source_flags
def command(**given: Any) -> None:
    """List what can be set: the cohort, colours and sliders."""
    from typing import get_args

    from headsmith.core.details import Details, TattooSite
    from headsmith.core.grooming import Grooming
    from headsmith.core.palette import SKIN_SWATCHES
    from headsmith.core.resolve import ancestry_names

    manifest = flags.read_source(given).manifest
    click.echo(f"pack {manifest.name} ({manifest.digest})")
    for title, names in (
        ("--age", ("18 to 85", "young", "middle", "old")),
        ("--gender", ("0 or female", "to 1 or male")),
        ("--ancestry", ancestry_names(manifest)),
        ("--skin, light to dark, or #rrggbb", SKIN_SWATCHES),
        ("Other colours, as #rrggbb", ("--lips", "--brows (also scalp hair and stubble)", "--tongue", "--eyes")),
        ("--set, features from -1 to 1", manifest.features),
        ("--set, skin detail from 0 to 1", Details.model_fields),
        ("--set, brows and lashes from 0 to 1", Grooming.model_fields),
        ("--tattoo-site", get_args(TattooSite)),
    ):
        click.echo(f"\n{title}\n" + click.wrap_text(", ".join(names) or "none", 100, "  ", "  "))
