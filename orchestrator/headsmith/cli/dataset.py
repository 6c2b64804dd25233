"""`headsmith dataset`: from scans to a data set."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from headsmith.cli import flags
from headsmith.core.errors import InputError

if TYPE_CHECKING:
    from headsmith.training.dataset.scans import Progress, Topology


def terminal_progress() -> "Progress":
    from rich.console import Console
    from rich.progress import track

    from headsmith.training.dataset.scans import Progress

    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    return Progress(
        console.print,
        lambda count, title: track(
            range(count), title, console=console, transient=True, disable=not console.is_terminal
        ),
    )


@click.command("dataset")
@click.argument("scans", type=flags.PATH)
@flags.output_flags
@click.option("--labels", type=flags.PATH, metavar="CSV", help="By default, SCANS/labels.csv if there is one.")
@click.option(
    "--topology",
    type=click.Choice(["auto", "own", "pack"], case_sensitive=False),
    default="auto",
    show_default=True,
    help="own keeps the scans' polygons and UVs; pack wraps each scan; auto keeps them if all scans share them.",
)
@click.option("--size", type=click.Choice(["256", "512", "1024", "2048"]), default="1024", show_default=True)
@click.option("--own-variation-only", is_flag=True, help="Borrow no identity modes from the pack.")
@click.option("--keep-going", is_flag=True, help="Leave out meshes that cannot be wrapped, and name them.")
@click.option(
    "--open-sources", is_flag=True, help="SCANS holds ICT, VALID and MakeHuman's skins: the default data set."
)
@flags.pack_flag
def command(
    scans: Path,
    output: Path,
    force: bool,
    labels: Path | None,
    topology: "Topology",
    size: str,
    own_variation_only: bool,
    keep_going: bool,
    open_sources: bool,
    pack: Path | None,
) -> None:
    """Register a folder of meshes and their maps, for `headsmith train`. Run it again to resume."""
    from headsmith.core.pack import Pack
    from headsmith.orchestrator.output import check_empty, visible_entries
    from headsmith.training.dataset.labels import labelled_scans
    from headsmith.training.dataset.open_sources import build_open_dataset
    from headsmith.training.dataset.scans import build_scan_dataset
    from headsmith.training.dataset.store import staged_dataset, wraps_folder

    if not force:
        check_empty(output, visible_entries(output))
    progress, wraps = terminal_progress(), wraps_folder(output)
    if open_sources:
        if labels or pack or own_variation_only or keep_going or topology != "auto":
            raise InputError("--open-sources takes no other options than --size, -o and --force")
        with staged_dataset(output) as folder:
            dataset = build_open_dataset(scans, folder, resolution=int(size), wraps=wraps, progress=progress)
    else:
        labelled, lender = labelled_scans(scans, labels, progress.notice), Pack.open(pack)
        with staged_dataset(output) as folder:
            dataset = build_scan_dataset(
                labelled,
                folder,
                lender,
                resolution=int(size),
                topology=topology,
                borrow_variation=not own_variation_only,
                keep_going=keep_going,
                wraps=wraps,
                progress=progress,
            )
    textured = sum("albedo" in head.maps for head in dataset.heads)
    click.echo(
        f"{output}: {len(dataset.heads)} heads, {textured} with an albedo; "
        f"ancestries: {', '.join(dataset.ancestries) or 'none'}"
    )
