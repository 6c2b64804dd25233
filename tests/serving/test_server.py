"""What every server does, shown on a colour server whose stage the test can hold."""

import json
import logging
import socket
from dataclasses import replace

import grpc
import numpy as np
import pytest
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from benchmarks.cluster import metric
from headsmith.color.client import ColorClient
from headsmith.color.server import ColorServer
from headsmith.core import errors
from headsmith.core.serving import status
from headsmith.core.serving.codec import encode
from headsmith.core.serving.line import REMEMBERED_SECONDS
from headsmith.core.serving.server import ServerSettings
from headsmith.core.stages import Recoloring
from headsmith.v1.stage_services_pb2 import RecolorRequest
from headsmith.v1.stage_services_pb2_grpc import ColorServiceStub
from tests.serving.support import HeldStage, eventually, is_serving, small_job


def begin(server, job, **arguments):
    """Start a call, with no retries."""
    content = encode({"job": job})
    parts = (RecolorRequest(part=content[start : start + 2**20]) for start in range(0, len(content), 2**20))
    return ColorServiceStub(grpc.insecure_channel(server.address)).Recolor(parts, **arguments)


class FailingStage:
    def __init__(self, error):
        self.error = error

    def recolor(self, job: Recoloring):
        raise self.error


@pytest.mark.parametrize(
    "kind",
    [
        *(errors.InputError, errors.PackError, errors.AccessError, errors.OverloadError, errors.UnavailableError),
        *(status.DeadlineError, status.CancelledError, status.ChangedError, status.ServerError),
    ],
)
def test_an_error_survives_the_trip_as_one_line(kind):
    error = status.error_of(*status.status_of(kind("first\nsecond" + "é" * 9000)), "the server")
    assert type(error) is kind
    assert "first second" in str(error)
    assert len(str(error)) < 700


def test_health_reflection_and_metrics(serve, bare_pack):
    server = serve(ColorServer, HeldStage(), bare_pack)
    job = small_job(bare_pack)
    ColorClient(server.address).recolor(job)
    assert all(is_serving(server.port, name) for name in ("", "liveness", "headsmith.v1.ColorService"))
    with grpc.insecure_channel(server.address) as channel:
        database = ProtoReflectionDescriptorDatabase(channel)
        assert "headsmith.v1.ColorService" in database.get_services()
        assert database.FindFileContainingSymbol("headsmith.v1.ColorService").package == "headsmith.v1"
    assert metric(server, "headsmith_requests_total", service="color", method="Recolor", code="OK") == 1
    assert metric(server, "headsmith_request_seconds_count", method="Recolor") == 1
    assert metric(server, "headsmith_stage_seconds_count", stage="color") == 1
    assert metric(server, "headsmith_sent_bytes_total") > job.albedo.nbytes
    assert metric(server, "headsmith_received_bytes_total") > job.albedo.nbytes
    assert metric(server, "headsmith_pack_info", digest=bare_pack.digest) == metric(server, "headsmith_ready") == 1


def test_readiness_follows_the_checks_and_liveness_does_not(serve, bare_pack):
    faults = [errors.UnavailableError("no Triton")]

    def check():
        for fault in faults:
            raise fault

    server = serve(ColorServer, HeldStage(), bare_pack, checks=[check])
    assert not is_serving(server.port) and is_serving(server.port, "liveness")
    faults.clear()
    eventually(lambda: is_serving(server.port))


def test_a_full_server_refuses_at_once_and_stays_healthy(serve, bare_pack):
    stage, job = HeldStage(is_open=False), small_job(bare_pack)
    server = serve(ColorServer, stage, bare_pack, workers=1, queue=2)
    admitted = [begin(server, job) for _ in range(3)]
    eventually(lambda: stage.calls and metric(server, "headsmith_queue_depth") == 2)
    assert {begin(server, job).code() for _ in range(5)} == {grpc.StatusCode.RESOURCE_EXHAUSTED}
    assert metric(server, "headsmith_calls_in_flight") == metric(server, "headsmith_call_limit") == 3
    assert is_serving(server.port)
    stage.open.set()
    assert all(list(call) for call in admitted)
    assert metric(server, "headsmith_queue_depth") == metric(server, "headsmith_calls_in_flight") == 0


@pytest.mark.parametrize("oldest", [[("x-request-id", "oldest")], []], ids=["by its id", "by its host"])
def test_a_freed_place_is_kept_for_the_call_that_was_refused_first(oldest, serve, bare_pack, monkeypatch):
    monkeypatch.setattr("headsmith.core.serving.line.PRESENT_SECONDS", REMEMBERED_SECONDS)
    stage, job = HeldStage(is_open=False), small_job(bare_pack)
    server = serve(ColorServer, stage, bare_pack, workers=1, queue=1)
    admitted = [begin(server, job) for _ in range(2)]
    eventually(lambda: metric(server, "headsmith_calls_in_flight") == 2)
    assert begin(server, job, metadata=oldest).code() is grpc.StatusCode.RESOURCE_EXHAUSTED
    admitted[1].cancel()
    eventually(lambda: metric(server, "headsmith_requests_total", code="CANCELLED"))
    assert begin(server, job, metadata=[("x-request-id", "new")]).code() is grpc.StatusCode.RESOURCE_EXHAUSTED
    returned = begin(server, job, metadata=oldest)
    eventually(lambda: metric(server, "headsmith_calls_in_flight") == 2)
    stage.open.set()
    assert list(returned)


def test_no_worker_idles_for_a_caller_that_does_not_return(serve, bare_pack):
    stage, job = HeldStage(is_open=False), small_job(bare_pack)
    server = serve(ColorServer, stage, bare_pack, workers=1, queue=0)
    first = begin(server, job)
    eventually(lambda: stage.calls)
    assert begin(server, job, metadata=[("x-request-id", "gone")]).code() is grpc.StatusCode.RESOURCE_EXHAUSTED
    stage.open.set()
    assert list(first) and list(begin(server, job))


def test_a_client_waits_out_an_overload(serve, bare_pack, in_background):
    stage, job = HeldStage(is_open=False), small_job(bare_pack)
    server = serve(ColorServer, stage, bare_pack, workers=1, queue=0)
    results = [in_background(ColorClient(server.address).recolor, job) for _ in range(2)]
    eventually(lambda: metric(server, "headsmith_requests_total", code="RESOURCE_EXHAUSTED"))
    stage.open.set()
    assert all(np.array_equal(result.result(), 255 - job.albedo) for result in results)


def test_a_call_that_is_cancelled_in_the_queue_never_runs(serve, bare_pack):
    stage, job = HeldStage(is_open=False), small_job(bare_pack)
    server = serve(ColorServer, stage, bare_pack, workers=1)
    first = begin(server, job)
    eventually(lambda: stage.calls)
    second = begin(server, job)
    eventually(lambda: metric(server, "headsmith_queue_depth") == 1)
    second.cancel()
    eventually(lambda: metric(server, "headsmith_requests_total", code="CANCELLED") == 1)
    assert (metric(server, "headsmith_calls_in_flight"), metric(server, "headsmith_queue_depth")) == (1, 0)
    stage.open.set()
    assert list(first) and len(stage.calls) == 1


def test_a_reader_that_stops_holds_no_worker_and_is_cut_off(serve, bare_pack):
    server = serve(ColorServer, HeldStage(), bare_pack, workers=1, stall_seconds=3)
    job = replace(small_job(bare_pack), albedo=np.zeros((4096, 4096, 3), np.uint8))
    stalled = begin(server, job)
    next(stalled)
    assert list(begin(server, small_job(bare_pack)))
    eventually(lambda: metric(server, "headsmith_calls_in_flight") == 0)
    assert metric(server, "headsmith_requests_total", code="CANCELLED") == 1
    assert metric(server, "headsmith_sent_bytes_total") < job.albedo.nbytes / 2


def test_a_drain_finishes_admitted_calls_and_takes_no_more(serve, bare_pack, in_background):
    stage, job = HeldStage(is_open=False), small_job(bare_pack)
    server = serve(ColorServer, stage, bare_pack, workers=1, health_port=0, drain_seconds=600)
    admitted = [begin(server, job) for _ in range(2)]
    eventually(lambda: metric(server, "headsmith_calls_in_flight") == 2)
    stopped = in_background(server.stop)
    eventually(lambda: not is_serving(server.health_port))
    eventually(lambda: begin(server, job, timeout=1).code() is grpc.StatusCode.UNAVAILABLE)
    assert not stopped.done()
    stage.open.set()
    assert all(list(call) for call in admitted)
    stopped.result()


def test_a_crash_is_logged_and_not_shown(serve, bare_pack, caplog):
    server = serve(ColorServer, FailingStage(KeyError("a secret")), bare_pack)
    with caplog.at_level(logging.INFO), pytest.raises(status.ServerError) as failure:
        ColorClient(server.address).recolor(small_job(bare_pack))
    (line,) = [line for line in map(json.loads, caplog.messages) if line["event"] == "call"]
    assert "a secret" in line["traceback"] and "a secret" not in str(failure.value)
    assert line["request_id"] in str(failure.value)


def test_bad_input_is_not_tried_again(serve, bare_pack):
    server = serve(ColorServer, FailingStage(errors.InputError("no")), bare_pack)
    with pytest.raises(errors.InputError, match=r"^no$"):
        ColorClient(server.address).recolor(small_job(bare_pack))
    assert metric(server, "headsmith_requests_total") == 1


@pytest.mark.parametrize("messages", [[], [b"\xff\xff\xff"], [RecolorRequest(part=b"nonsense").SerializeToString()]])
def test_a_malformed_request_is_an_invalid_argument(messages, serve, bare_pack):
    server = serve(ColorServer, HeldStage(), bare_pack)
    with grpc.insecure_channel(server.address) as channel:
        call = channel.stream_stream("/headsmith.v1.ColorService/Recolor")(iter(messages))
        assert call.code() is grpc.StatusCode.INVALID_ARGUMENT


def test_calls_go_round_the_replicas_and_around_a_dead_one(serve, bare_pack):
    stages = [HeldStage(), HeldStage()]
    servers = [serve(ColorServer, stage, bare_pack) for stage in stages]
    client, job = ColorClient(", ".join(server.address for server in servers)), small_job(bare_pack)
    for _ in range(6):
        client.recolor(job)
    assert [len(stage.calls) for stage in stages] == [3, 3]
    servers[0].stop()
    for _ in range(4):
        client.recolor(job)
    assert [len(stage.calls) for stage in stages] == [3, 7]


def test_calls_go_round_every_address_of_one_name(serve, bare_pack):
    stages = [HeldStage(), HeldStage()]
    first = serve(ColorServer, stages[0], bare_pack)
    try:
        serve(ColorServer, stages[1], bare_pack, host="::1", port=first.port)
    except errors.InputError:
        pytest.skip("without IPv6, localhost has one address")
    client = ColorClient(f"localhost:{first.port}")
    eventually(lambda: client.recolor(small_job(bare_pack)).any() and all(len(stage.calls) > 2 for stage in stages))


def test_a_taken_port_and_a_damaged_pack_stop_a_server(bare_pack):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for setting in ("port", "metrics_port"):
            with pytest.raises(errors.InputError, match=str(port := taken.getsockname()[1])):
                ColorServer(HeldStage(), bare_pack, ServerSettings(**{setting: port})).start()
    (bare_pack.folder / "note.txt").write_text("changed")
    with pytest.raises(errors.PackError, match=r"note\.txt"):
        ColorServer(HeldStage(), bare_pack, ServerSettings()).start()
