"""What the commands that make many heads share: the progress bar, the sheet and the summary."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from headsmith.core.options import Options
from headsmith.core.recipe import Recipe
from headsmith.orchestrator.batch import check_folders, is_finished, make_heads
from headsmith.orchestrator.output import check_empty, visible_entries
from headsmith.orchestrator.sheet import write_sheets
from headsmith.orchestrator.source import HeadSource

LOGGED_STEPS = 20


def write_family(
    source: HeadSource, recipes: Mapping[str, Recipe], options: Options, folder: Path, force: bool
) -> None:
    """A few heads and their sheet. No cast says what options made a head that is there, so each is made afresh."""
    if not force:
        entries = visible_entries(folder)
        check_empty(folder, [] if set(entries) & set(recipes) else entries)
        check_folders(folder, recipes)
    _make(source, recipes, options, folder, force, None, 0)
    write_sheets(folder, list(recipes))
    click.echo(f"{folder}: {len(recipes)} heads and sheet.png")


def write_crowd(
    source: HeadSource,
    recipes: Mapping[str, Recipe],
    share: Sequence[str],
    options: Options,
    folder: Path,
    force: bool,
    workers: int | None,
) -> None:
    """The unfinished heads of this run's share of a crowd, and a sheet of all that are then on disk."""
    missing = {name: recipes[name] for name in share if not is_finished(folder / name, recipes[name])}
    _make(source, missing, options, folder, force, workers, len(share) - len(missing))
    write_sheets(folder, list(recipes))
    click.echo(f"{folder}: {len(missing)} heads made, {len(share) - len(missing)} already there")


def _make(
    source: HeadSource,
    recipes: Mapping[str, Recipe],
    options: Options,
    folder: Path,
    force: bool,
    workers: int | None,
    finished: int,
) -> None:
    console, total = Console(stderr=True), finished + len(recipes)
    columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("", total=total, completed=finished)
        for done, _ in enumerate(
            make_heads(source, recipes, options, folder, force=force, workers=workers, in_processes=True), finished + 1
        ):
            progress.advance(task)
            if not console.is_terminal and done * LOGGED_STEPS // total > (done - 1) * LOGGED_STEPS // total:
                click.echo(f"{done}/{total}")
