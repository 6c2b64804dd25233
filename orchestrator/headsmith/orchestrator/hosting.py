"""Putting a server together from its flags, and running it until a signal."""

import logging
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

from headsmith.color.client import ColorClient
from headsmith.color.server import ColorServer
from headsmith.color.stage import ColorService
from headsmith.core.heap import tune_heap
from headsmith.core.inference import NetworkName
from headsmith.core.pack import Pack
from headsmith.core.serving.call import current_call
from headsmith.core.serving.logs import LOGGER_NAME
from headsmith.core.serving.server import Server, ServerSettings
from headsmith.core.serving.triton import TritonNetwork
from headsmith.core.stages import ColorStage, GeometryStage, RenderMapStage
from headsmith.export.files import Exporter
from headsmith.geometry.client import GeometryClient
from headsmith.geometry.server import GeometryServer
from headsmith.geometry.stage import GeometryService
from headsmith.orchestrator.pipeline import Pipeline
from headsmith.orchestrator.processes import ServerProcess, stages_with_triton
from headsmith.orchestrator.server import HeadServer
from headsmith.portrait.api import connect as connect_portraits
from headsmith.portrait.server import PortraitServer
from headsmith.rendermap.client import RenderMapClient
from headsmith.rendermap.server import RenderMapServer
from headsmith.rendermap.stage import RenderMapService

Stage = TypeVar("Stage")

CHILD_CHECK_SECONDS = 0.5


@dataclass(frozen=True)
class Addresses:
    """Where the parts are that do not run in this process."""

    geometry: str | None = None
    rendermap: str | None = None
    color: str | None = None
    triton: str | None = None


def start_server(
    service: str, pack: Pack, settings: ServerSettings, addresses: Addresses, portrait_weights: Path | None = None
) -> Server:
    """Start one stage's server or, under any other name, the orchestrator."""
    security = settings.security
    readiness: list[Callable[[], None]] = []

    def network(name: NetworkName) -> TritonNetwork | None:
        if addresses.triton is None:
            return None
        triton = TritonNetwork(pack, name, addresses.triton, security)
        readiness.append(triton.check)
        return triton

    def geometry() -> GeometryStage:
        return GeometryService(pack) if addresses.geometry is None else GeometryClient(addresses.geometry, security)

    def rendermap() -> RenderMapStage:
        if addresses.rendermap is None:
            return RenderMapService(pack, network("rendermap"))
        return RenderMapClient(addresses.rendermap, security)

    def color() -> ColorStage:
        if addresses.color is None:
            return ColorService(pack, network("color"))
        return ColorClient(addresses.color, security)

    server: Server
    match service:
        case "geometry":
            server = GeometryServer(geometry(), pack, settings)
        case "rendermap":
            server = RenderMapServer(rendermap(), pack, settings)
        case "color":
            server = ColorServer(color(), pack, settings)
        case "portrait":
            server = PortraitServer(connect_portraits(pack.folder, weights=portrait_weights), pack, settings)
        case _:
            shapes = geometry()
            pipeline = Pipeline(
                pack.manifest,
                _metered("geometry", shapes),
                _metered("rendermap", rendermap()),
                _metered("color", color()),
                _metered("export", Exporter(pack)),
                shapes.shape_map if isinstance(shapes, GeometryService) else None,
            )
            server = HeadServer(pipeline, pack, settings)
    return server.start(readiness)


def serve(
    service: str, pack: Pack, settings: ServerSettings, addresses: Addresses, portrait_weights: Path | None = None
) -> None:
    """Serve until SIGTERM or SIGINT, and then drain."""
    with _as_daemon() as stop:
        _run(start_server(service, pack, settings, addresses, portrait_weights), stop)


def serve_stack(pack: Pack, settings: ServerSettings, tritonserver: str) -> None:
    """Serve as the orchestrator of three stage processes and a Triton, which start and end with this one."""
    settings.security.server_credentials(settings.host)  # Refuse bad settings before anything starts.
    flags = (f"--workers={settings.workers}", f"--queue={settings.queue}")
    with _as_daemon() as stop, stages_with_triton(pack, tritonserver, *flags) as children:
        addresses = Addresses(**{name: children[name].address for name in ("geometry", "rendermap", "color")})
        _run(start_server("orchestrator", pack, settings, addresses), stop, children.values())


@contextmanager
def _as_daemon() -> Iterator[threading.Event]:
    """Send the log to stderr, and give an event that SIGTERM and SIGINT set."""
    tune_heap()
    logger, handler, stop = logging.getLogger(LOGGER_NAME), logging.StreamHandler(), threading.Event()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    earlier = {number: signal.signal(number, lambda *_: stop.set()) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield stop
    finally:
        logger.removeHandler(handler)
        for number, action in earlier.items():
            signal.signal(number, action)


def _run(server: Server, stop: threading.Event, children: Iterable[ServerProcess] = ()) -> None:
    try:
        while not stop.wait(CHILD_CHECK_SECONDS):
            for child in children:
                child.check_running()
    finally:
        server.stop()


def _metered(name: str, stage: Stage) -> Stage:
    """The same stage, timed, and not started for a call that has ended."""

    class Metered:
        def __getattr__(self, method: str) -> Callable[..., Any]:
            def timed(*arguments: Any, **keywords: Any) -> Any:
                with current_call().stage(name):
                    return getattr(stage, method)(*arguments, **keywords)

            return timed

    return cast(Stage, Metered())
