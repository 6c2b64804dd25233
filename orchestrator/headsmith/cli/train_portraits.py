"""`headsmith train-portraits`: portrait weights for a pack, in the style of a folder of pictures."""

import os
from pathlib import Path

import click

from headsmith.cli import flags


@click.command("train-portraits")
@click.argument("pictures", type=flags.PATH, required=False)
@click.option("-o", "--output", type=flags.PATH, required=True, metavar="FILE", help="The weights to write.")
@flags.pack_flag
@click.option(
    "--preset",
    type=click.Choice(["cpu", "paper", "tiny"], case_sensitive=False),
    default="cpu",
    show_default=True,
    help="cpu makes the default weights; paper needs GPUs; tiny only proves the set-up.",
)
@flags.run_flags
def command(
    pictures: Path | None, output: Path, pack: Path | None, preset: str, share: float, run_folder: Path | None,
    restart: bool, force: bool,
) -> None:  # fmt: skip
    """Train portrait weights on a folder of PICTURES.

    It starts from the pack's own weights where they suit the preset. With no PICTURES, it trains everything afresh on
    renders of the pack's heads. Run it again to resume.
    """
    from headsmith.core.pack import Pack
    from headsmith.training.portrait.build import train_portraits
    from headsmith.training.portrait.presets import PRESETS

    run_folder = run_folder or Path(f"{output}.run")
    settings = PRESETS[preset].with_steps(share)
    train_portraits(Pack.open(pack), pictures, output, run_folder, settings, restart=restart, force=force)
    if os.environ.get("RANK", "0") == "0":
        click.echo(f"Wrote {output}; sample sheets and curves are in {run_folder}")
