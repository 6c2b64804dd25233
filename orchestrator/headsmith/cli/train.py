"""`headsmith train`: from a data set to a pack."""

import os
from pathlib import Path
from typing import get_args

import click

from headsmith.cli import flags
from headsmith.training.skin.presets import PRESETS, SkinSource


@click.command("train")
@click.argument("dataset", type=click.Path(path_type=Path))
@click.option(
    "-o", "--output", "out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The pack's folder."
)
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    default="cpu",
    show_default=True,
    help="cpu makes the default pack; paper needs GPUs; tiny only proves the set-up.",
)
@click.option(
    "--skins",
    type=click.Choice(get_args(SkinSource)),
    default="painted",
    show_default=True,
    help="painted: clean the albedos of light, make-up and hair. scanned: learn them as they are.",
)
@click.option("--no-perceptual", is_flag=True, help="Leave out the perceptual loss, and so download nothing.")
@click.option("--name", help="The pack's name.  [default: its folder's]")
@flags.run_flags
def command(
    dataset: Path,
    out: Path,
    preset: str,
    skins: SkinSource,
    share: float,
    no_perceptual: bool,
    name: str | None,
    run_folder: Path | None,
    restart: bool,
    force: bool,
) -> None:
    """Train a pack on a data set from `headsmith dataset`. Run it again to resume."""
    from headsmith.core.pack import Pack
    from headsmith.training.dataset.store import Dataset
    from headsmith.training.whole_pack import train_pack

    opened = Dataset.open(dataset)
    settings = PRESETS[preset].with_steps(share)
    if no_perceptual:
        settings = settings.without("perceptual")
    out = out.absolute()
    run_folder = run_folder or Path(f"{out.resolve()}.run")
    train_pack(opened, out, run_folder, settings, name=name or out.name, skins=skins, restart=restart, force=force)
    if os.environ.get("RANK", "0") == "0":
        click.echo(f"Wrote pack {Pack.open(out).digest} to {out}; sample sheets and curves are in {run_folder}")
