"""`headsmith serve`: the whole chain, or one stage of it, as a gRPC server."""

import os
from pathlib import Path

import click

from headsmith.cli import flags
from headsmith.core.errors import InputError

USUAL_PORTS = {"geometry": 50052, "rendermap": 50053, "color": 50054, "portrait": 50055}
API_PORT = 50051
QUEUED_CALLS_PER_WORKER = 4
ADDRESS_FLAGS = {
    "all": ("geometry", "rendermap", "color", "triton"),
    "orchestrator": ("geometry", "rendermap", "color", "triton"),
    "geometry": (),
    "rendermap": ("triton",),
    "color": ("triton",),
    "portrait": (),
    "stack": (),
}
"""The addresses that each kind of server has a use for."""
PORT = click.IntRange(0, 65535)


@click.command("serve", epilog="TLS and the token come from HEADSMITH_* environment variables: see docs/serving.md.")
@click.argument("stage", type=click.Choice(list(ADDRESS_FLAGS)), default="all")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs TLS and a credential.")
@click.option("--port", type=PORT, help="50051; for geometry, rendermap, color and portrait, 50052 to 50055. 0 is any.")
@click.option("--metrics-port", type=PORT, help="Prometheus, over HTTP. 9464 if that is free, and else any.")
@click.option("--health-port", type=PORT, help="A plaintext port for health checks alone, for Kubernetes' probes.")
@click.option("--pack", "pack_folder", type=click.Path(path_type=Path), help="A pack other than the default.")
@flags.weights_flag
@click.option("--geometry", metavar="HOST:PORT", help="The geometry servers, with commas between them.")
@click.option("--rendermap", metavar="HOST:PORT", help="The render-map servers.")
@click.option("--color", metavar="HOST:PORT", help="The colour servers.")
@click.option("--triton", metavar="HOST:PORT", help="Run the networks in these Triton servers.")
@click.option("--tritonserver", default="tritonserver", metavar="PROGRAM", help="The Triton that `stack` starts.")
@click.option("--workers", type=click.IntRange(1, 256), help="Calls computed at once. By default, one for each core.")
@click.option("--queue", type=click.IntRange(0, 4096), help="Further calls admitted. By default, 4 for each worker.")
@click.option("--cache-mib", type=click.IntRange(0), default=256, show_default=True, help="Heads kept for reads.")
@click.option("--drain-seconds", type=click.IntRange(0), default=25, show_default=True, help="Grace after SIGTERM.")
@click.option("--insecure", is_flag=True, help="Waive TLS and credentials beyond loopback.")
def command(
    stage: str,
    host: str,
    port: int | None,
    metrics_port: int | None,
    health_port: int | None,
    pack_folder: Path | None,
    weights: Path | None,
    tritonserver: str,
    workers: int | None,
    queue: int | None,
    cache_mib: int,
    drain_seconds: int,
    insecure: bool,
    **addresses: str | None,
) -> None:
    """Serve heads over gRPC.

    With no STAGE, the whole chain runs in this process. `orchestrator` calls the stages whose addresses it is given,
    and runs the others itself. `stack` starts each stage as its own process, and a Triton on the CPU.
    """
    from dataclasses import replace

    from headsmith.core.pack import Pack
    from headsmith.core.serving.security import Security
    from headsmith.core.serving.server import ServerSettings
    from headsmith.orchestrator.hosting import Addresses, serve, serve_stack

    given = {name: address for name, address in addresses.items() if address is not None}
    if unused := sorted(given.keys() - ADDRESS_FLAGS[stage]):
        raise InputError(f"`serve {stage}` has no use for --{unused[0]}")
    if weights is not None and stage != "portrait":
        raise InputError(f"`serve {stage}` has no use for --weights")
    if given.keys() >= {"rendermap", "color", "triton"}:
        raise InputError("--triton belongs on the rendermap and color servers, since no network runs in this one")
    security = Security.from_environment()
    workers = workers or os.cpu_count() or 1
    settings = ServerSettings(
        host=host,
        port=USUAL_PORTS.get(stage, API_PORT) if port is None else port,
        metrics_port=metrics_port,
        health_port=health_port,
        workers=workers,
        queue=QUEUED_CALLS_PER_WORKER * workers if queue is None else queue,
        cache_bytes=cache_mib * 2**20,
        drain_seconds=drain_seconds,
        security=replace(security, insecure=security.insecure or insecure),
    )
    if stage == "stack":
        serve_stack(Pack.open(pack_folder), settings, tritonserver)
    else:
        serve(stage, Pack.open(pack_folder), settings, Addresses(**given), weights)
