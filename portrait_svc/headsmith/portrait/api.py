"""The way into portraits from Python."""

from pathlib import Path

from headsmith.core.errors import InputError
from headsmith.core.pack import Pack
from headsmith.portrait.sitting import PortraitStage


def connect(
    pack: Path | str | None = None, server: str | None = None, weights: Path | str | None = None
) -> PortraitStage:
    """The stage in this process, which needs torch, or on `headsmith serve portrait` at `HOST:PORT`."""
    if server is None:
        from headsmith.portrait.stage import PortraitService

        return PortraitService(Pack.open(pack), None if weights is None else Path(weights))
    if weights is not None:
        raise InputError("a server uses its own weights: give --weights to `headsmith serve portrait`")

    from headsmith.portrait.client import PortraitClient

    return PortraitClient(server)
