"""`headsmith crowd`: many heads, no two alike."""

import re
from pathlib import Path
from typing import Any

import click

from headsmith.cli import flags
from headsmith.core.errors import InputError, PackError


@click.command("crowd")
@flags.output_flags
@click.option("-n", "--count", type=int, metavar="N", help="How many heads.")
@click.option("--spec", type=flags.PATH, metavar="FILE", help="TOML with ratios and ranges.")
@click.option("--roster", type=flags.PATH, metavar="FILE", help="CSV with a row for each character.")
@click.option("--min-distance", metavar="MM", help="Between any two faces. 0 is plain sampling.")
@click.option("--avoid", type=flags.PATH, multiple=True, help="Keep that distance from this crowd or head too.")
@click.option("--shard", default="0/1", metavar="I/N", help="Make only every Nth head, from head I. I counts from 0.")
@click.option("--workers", type=click.IntRange(1, 256), help="Heads in progress at once.")
@flags.control_flags
@flags.option_flags(size=1024, lod=1)
@flags.source_flags
def command(
    output: Path,
    force: bool,
    count: int | None,
    spec: Path | None,
    roster: Path | None,
    min_distance: str | None,
    avoid: tuple[Path, ...],
    shard: str,
    workers: int | None,
    **given: Any,
) -> None:
    """Make a crowd with no look-alikes, and its contact sheet.

    The crowd's seed is 0 unless one is given. Run the same command again to resume it.
    """
    from headsmith.cli.many import write_crowd
    from headsmith.core.pack import Pack
    from headsmith.core.table import read_text
    from headsmith.orchestrator.crowd.cast import read_recipes
    from headsmith.orchestrator.crowd.folder import cast_crowd
    from headsmith.orchestrator.crowd.order import Request

    numbers = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", shard)
    if not numbers or int(numbers[1]) >= int(numbers[2]):
        raise InputError(f"--shard {shard!r}: must be I/N with I from 0 to N - 1, as in 0/4")
    source, pack, options = flags.read_source(given), Pack.open(given["pack"]), flags.read_options(given)
    if source.manifest.digest != pack.digest:
        raise PackError(f"a crowd is planned here, so give the server's pack ({source.manifest.digest}) with --pack")
    request = Request(
        flags.read_controls(given, pack.manifest),
        count,
        spec_toml=None if spec is None else read_text(spec),
        roster_csv=None if roster is None else read_text(roster),
        min_distance_mm=min_distance,
        spec_name=str(spec),
        roster_name=str(roster),
    )
    avoided = [recipe for path in avoid for recipe in read_recipes(path)]
    recipes = cast_crowd(output, pack, request, options, avoided, force)
    share = list(recipes)[int(numbers[1]) :: int(numbers[2])]
    write_crowd(source, recipes, share, options, output, force, workers)
