"""The orchestrator and its client when things go wrong between them, or behind them."""

import json
import logging
import socket
import subprocess
import sys

import grpc
import pytest

from benchmarks.cluster import metric
from headsmith.color.server import ColorServer
from headsmith.core.errors import PackError, UnavailableError
from headsmith.core.options import Options
from headsmith.core.pack import Pack
from headsmith.core.serving.replicas import Patience
from headsmith.core.serving.server import ServerSettings
from headsmith.core.serving.status import ServerError
from headsmith.geometry.server import GeometryServer
from headsmith.geometry.stage import GeometryService
from headsmith.orchestrator import messages
from headsmith.orchestrator.client import RemoteSource
from headsmith.orchestrator.hosting import Addresses, start_server
from headsmith.orchestrator.server import HeadServer
from headsmith.v1 import head_service_pb2 as api
from headsmith.v1.head_service_pb2_grpc import HeadServiceStub
from tests.serving.support import FILES, FixedSource, HeldStage, eventually, small_job

SMALL = Options(size=512, lods=(3,))


class BreakingServer(HeadServer):
    """Its first call for a head fails after ten messages."""

    broken = False

    def GenerateHead(self, request, context):
        for count, response in enumerate(super().GenerateHead(request, context)):
            if count == 10 and not self.broken:
                self.broken = True
                raise UnavailableError("it is restarting")
            yield response


@pytest.fixture
def recipe(make_recipe):
    return make_recipe(seed=1)


@pytest.fixture
def orchestrator(pack):
    servers = []

    def start(**addresses):
        servers.append(start_server("orchestrator", pack, ServerSettings(drain_seconds=0), Addresses(**addresses)))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


def begin_head(server, recipe, **arguments):
    request = api.GenerateHeadRequest(
        recipe_json=recipe.to_json(), options=messages.options_message(SMALL), skip_previews=True
    )
    return HeadServiceStub(grpc.insecure_channel(server.address)).GenerateHead(request, **arguments)


def waits(caplog):
    return [record.message for record in caplog.records if record.levelno == logging.WARNING]


def test_a_broken_transfer_resumes_where_it_stopped(serve, pack, recipe):
    server = serve(BreakingServer, FixedSource(), pack)
    preview, head = RemoteSource(server.address).stream(recipe, SMALL)
    assert (preview.files, head.files) == ({"geometry.glb": b"clay"}, FILES)
    assert metric(server, "headsmith_requests_total", code="UNAVAILABLE") == 1
    assert metric(server, "headsmith_sent_bytes_total") < 1.01 * len(FILES["head.glb"])


def test_a_file_name_from_a_server_is_not_trusted(serve, pack, recipe):
    server = serve(HeadServer, FixedSource({"../head.glb": b"x"}), pack)
    with pytest.raises(ServerError, match="not a plain file"):
        RemoteSource(server.address).generate(recipe, SMALL)


def test_an_address_with_no_server_fails_with_no_long_wait(caplog):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(
            UnavailableError, match=f"^the Headsmith server at {address} .* nothing is listening there$"
        ):
            _ = RemoteSource(address, patience=Patience(1e9, 1e9)).manifest
    assert not waits(caplog)


def test_a_stage_is_not_mistaken_for_an_orchestrator(serve, pack):
    with pytest.raises(ServerError, match="another kind of server"):
        _ = RemoteSource(serve(ColorServer, HeldStage(), pack).address).manifest


def test_a_client_waits_for_a_server_that_restarts(serve, pack, recipe, in_background, caplog):
    first = serve(HeadServer, FixedSource(), pack)
    source = RemoteSource(first.address)
    assert source.manifest == pack.manifest
    first.stop()
    with caplog.at_level(logging.INFO):
        head = in_background(source.generate, recipe, SMALL)
        eventually(lambda: sum('"retry"' in line for line in caplog.messages) > 5)
    serve(HeadServer, FixedSource(), pack, port=first.port)
    assert head.result().files == FILES


def test_the_command_line_says_what_it_waits_for(serve, orchestrator, pack, tmp_path):
    stage = serve(GeometryServer, GeometryService(pack), pack)
    front = orchestrator(geometry=stage.address)
    stage.stop()
    arguments = ["generate", "--server", front.address, "--size", "512", "--lod", "3", "-o", tmp_path / "head"]
    with subprocess.Popen([sys.executable, "-m", "headsmith.cli.main", *arguments], stderr=subprocess.PIPE) as command:
        line = command.stderr.readline().decode()
        serve(GeometryServer, GeometryService(pack), pack, port=stage.port)
        assert (command.stderr.read(), command.wait()) == (b"", 0)
    assert f"geometry server at {stage.address} is unavailable" in line
    assert line.endswith("; trying again for up to 90 s\n")


def test_each_outage_is_announced_once_however_many_calls_wait(serve, pack, recipe, in_background, caplog):
    server = serve(HeadServer, FixedSource(), pack)
    source = RemoteSource(server.address)
    assert source.manifest == pack.manifest
    caplog.set_level(logging.INFO)
    for _ in range(2):
        server.stop()
        caplog.clear()
        heads = [in_background(source.generate, recipe, SMALL) for _ in range(3)]
        eventually(lambda: sum('"retry"' in line for line in caplog.messages) > 9)
        assert len(waits(caplog)) == 1
        server = serve(HeadServer, FixedSource(), pack, port=server.port)
        assert all(head.result().files == FILES for head in heads)


def test_the_id_the_deadline_and_a_cancellation_reach_the_last_stage(serve, orchestrator, pack, recipe, caplog):
    stage = HeldStage(is_open=False)
    color = serve(ColorServer, stage, pack)
    front = orchestrator(color=color.address)
    with caplog.at_level(logging.INFO):
        call = begin_head(front, recipe, timeout=300, metadata=[("x-request-id", "quest-7")])
        (reached,) = eventually(lambda: stage.calls)
        assert 0 < reached.seconds_left < 310  # gRPC rounds a timeout up on the wire.
        call.cancel()
        eventually(lambda: sum("quest-7" in line for line in caplog.messages) == 2)
    logged = {(line["service"], line["code"]) for line in map(json.loads, caplog.messages) if line["event"] == "call"}
    assert logged == {("orchestrator", "CANCELLED"), ("color", "CANCELLED")}
    assert metric(front, "headsmith_stage_seconds_count", stage="rendermap") == 1
    assert metric(front, "headsmith_stage_seconds_count", stage="export") == 0


def test_a_deadline_frees_the_stage(serve, orchestrator, pack):
    color = serve(ColorServer, HeldStage(is_open=False), pack)
    front = orchestrator(color=color.address)
    request = messages.recoloring_message(small_job(pack))
    with grpc.insecure_channel(front.address) as channel:
        call = HeadServiceStub(channel).RecolorAlbedo(request, timeout=2)
        assert call.code() is grpc.StatusCode.DEADLINE_EXCEEDED
    eventually(lambda: not any(metric(server, "headsmith_calls_in_flight") for server in (front, color)))


def test_closing_a_stream_cancels_the_rest(serve, orchestrator, pack, recipe):
    front = orchestrator(color=serve(ColorServer, HeldStage(is_open=False), pack).address)
    results = RemoteSource(front.address).stream(recipe, SMALL)
    assert next(results).stage == "geometry"
    results.close()
    eventually(lambda: metric(front, "headsmith_requests_total", code="CANCELLED") == 1)


def test_a_replica_with_another_pack_never_adds_to_a_head(serve, orchestrator, pack, pipeline, recipe):
    other = Pack(pack.folder, pack.manifest.replace(resolution=pack.manifest.resolution * 2))
    wrong, right = (serve(GeometryServer, GeometryService(each), each) for each in (other, pack))
    mixed = RemoteSource(orchestrator(geometry=f"{wrong.address},{right.address}").address)
    expected = pipeline.generate(recipe, SMALL).files
    assert all(mixed.generate(recipe, SMALL).files == expected for _ in range(2))
    assert (
        metric(wrong, "headsmith_requests_total")
        == metric(wrong, "headsmith_requests_total", code="FAILED_PRECONDITION")
        == 1
    )
    with pytest.raises(PackError, match=f"geometry server at {wrong.address}.*{other.digest}"):
        RemoteSource(orchestrator(geometry=wrong.address).address).generate(recipe, SMALL)
