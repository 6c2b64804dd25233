"""`headsmith pack`: check a pack, and save a copy beside your work."""

from pathlib import Path

import click

from headsmith.cli import flags


@click.command("pack")
@flags.pack_flag
@click.option("-o", "--output", type=flags.PATH, metavar="DIR", help="Save a copy in this new folder.")
def command(pack: Path | None, output: Path | None) -> None:
    """Check a pack's files, or save a copy to keep its recipes valid."""
    from headsmith.core.pack import Pack
    from headsmith.orchestrator.output import copy_folder

    opened = Pack.open(pack)
    size = sum(len(opened.read(name)) for name in opened.manifest.files)
    if output is not None:
        copy_folder(opened.folder, output)
    click.echo(f"{output or opened.folder}: pack {opened.manifest.name} ({opened.digest}), {size / 1e6:.1f} MB, whole")
    click.echo("\n".join(f"  {credit}" for credit in opened.manifest.credits))
