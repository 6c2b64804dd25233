"""The Python API: open a source of heads, and ask it for one."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from headsmith.core.controls import Controls
from headsmith.core.errors import PackError
from headsmith.core.options import Options
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.core.resolve import resolve
from headsmith.orchestrator.output import write_head
from headsmith.orchestrator.source import Head, HeadSource

if TYPE_CHECKING:
    from headsmith.core.serving.replicas import Patience

__all__ = ["Controls", "Head", "HeadSource", "Options", "Recipe", "connect", "generate", "resolve", "write_head"]


def connect(
    pack: Path | str | None = None, server: str | None = None, patience: "Patience | None" = None
) -> HeadSource:
    """A source that runs in this process, or with `server` (`HOST:PORT`) a client of one. Keep it: it warms up."""
    # Each path imports only what it needs, for a quick start.
    if server is None:
        from headsmith.orchestrator.pipeline import Pipeline

        return Pipeline.embedded(Pack.open(pack))

    from headsmith.orchestrator.client import RemoteSource

    source = RemoteSource(server) if patience is None else RemoteSource(server, patience=patience)
    if pack is not None and (digest := Pack.open(pack).digest) != source.manifest.digest:
        raise PackError(f"{pack} is pack {digest}, but the server at {server} runs {source.manifest.digest}")
    return source


def generate(source: HeadSource | None = None, *, recipe: Recipe | None = None, **settings: Any) -> Head:
    """One head. `settings` are the fields of `Controls` and `Options`, and apply on top of `recipe`."""
    options = Options.parse(**{name: value for name, value in settings.items() if name in Options.model_fields})
    controls = Controls.parse(**{name: value for name, value in settings.items() if name not in Options.model_fields})
    source = source or connect()
    return source.generate(resolve(controls, source.manifest, recipe), options)
