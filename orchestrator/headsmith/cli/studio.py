"""`headsmith studio`: choose a face by looking at it, in a browser."""

from pathlib import Path

import click

from headsmith.cli import flags

# An artist should hear of a lost server at once. The studio itself keeps trying.
OUTAGE_SECONDS = 2.0
OVERLOAD_SECONDS = 10.0


@click.command("studio")
@click.option("--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 is any free port.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The studio has no login: share it with care.")
@click.option("--seed", metavar="N", help="The head to start with. By default, the browser's last one.")
@click.option("--recipe", type=flags.PATH, metavar="FILE", help="Start from this recipe, or this head's folder.")
@click.option("--browser/--no-browser", default=True, help="Whether to open the page.")
@flags.source_flags
def command(
    port: int, host: str, seed: str | None, recipe: Path | None, browser: bool, pack: Path | None, server: str | None
) -> None:
    """Shape, colour and export heads in a browser."""
    from headsmith.core.heap import tune_heap
    from headsmith.core.serving.replicas import Patience
    from headsmith.orchestrator.api import Controls, Recipe, connect, resolve
    from headsmith.studio.app import run_studio
    from headsmith.studio.draft import Draft

    tune_heap()
    source = connect(pack, server, Patience(OUTAGE_SECONDS, OVERLOAD_SECONDS))
    first = None
    if recipe or seed:
        opened = resolve(Controls.parse(seed=seed), source.manifest, Recipe.read(recipe) if recipe else None)
        first = Draft.of(opened, source.manifest)
    run_studio(source, first, host=host, port=port, open_browser=browser)
