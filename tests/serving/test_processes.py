"""`headsmith serve`, as separate processes."""

import json
import signal
import sys

import grpc
import psutil
import pytest

from benchmarks.cluster import cluster, metric
from benchmarks.serving_faults import head_folders, read_files, start_crowd
from headsmith.cli.main import run
from headsmith.core.options import Options
from headsmith.orchestrator import messages
from headsmith.orchestrator.client import RemoteSource
from headsmith.orchestrator.transfer import Download
from headsmith.v1 import head_service_pb2 as api
from headsmith.v1.head_service_pb2_grpc import HeadServiceStub
from tests.serving.support import eventually

HEAD_FILES = {"head.glb", "albedo.png", "normal.png", "gloss.png", "specular.png", "recipe.json"}
GRPC_DEFAULT_LIMIT_BYTES = 4 * 2**20


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("servers") / "log"


@pytest.fixture(scope="module")
def servers(pack, log):
    with cluster(pack, 1, log, triton=False) as servers:
        yield servers


def test_four_processes_give_the_embedded_bytes_to_a_client_at_default_limits(servers, log, pipeline, make_recipe):
    recipe, options = make_recipe(seed=1, age=70, gender="female", lips="#7a3b3b"), Options(size=1024)
    request = api.GenerateHeadRequest(
        recipe_json=recipe.to_json(), options=messages.options_message(options), skip_previews=True
    )
    download = Download()
    with grpc.insecure_channel(f"127.0.0.1:{servers.servers['orchestrator'][0].port}") as channel:
        first, *rest = HeadServiceStub(channel).GenerateHead(request, metadata=[("x-request-id", "one-head")])
    download.begin(first.manifest.files)
    for response in rest:
        download.add(response.chunk)
    files = download.files()
    assert len(files["head.glb"]) > GRPC_DEFAULT_LIMIT_BYTES
    assert (
        files
        == pipeline.generate(recipe, options).files
        == RemoteSource(servers.address).generate(recipe, options).files
    )

    lines = [json.loads(line) for line in log.read_text().splitlines()]
    served = [(line["service"], line["code"]) for line in lines if line.get("request_id") == "one-head"]
    assert served == [(service, "OK") for service in ("geometry", "rendermap", "color", "orchestrator")]
    for stage in ("geometry", "rendermap", "color", "export"):
        assert servers.total("orchestrator", "headsmith_stage_seconds_count", stage=stage) >= 2


def test_sigterm_lets_a_head_finish(servers, make_recipe, in_background):
    (front,), (color,) = servers.servers["orchestrator"], servers.servers["color"]
    color.process.send_signal(signal.SIGSTOP)
    try:
        head = in_background(RemoteSource(front.address).generate, make_recipe(), Options(size=512, lods=(3,)))
        eventually(lambda: metric(front, "headsmith_calls_in_flight"))
        front.process.terminate()
        eventually(lambda: not metric(front, "headsmith_ready"))
    finally:
        color.process.send_signal(signal.SIGCONT)
    assert "head.glb" in head.result().files
    assert front.process.wait() == 0
    front.start()
    front.wait_until_ready()


@pytest.mark.skipif(sys.platform != "linux", reason="sets a limit on another process")
def test_a_client_that_is_killed_or_out_of_space_leaves_only_whole_heads(servers, pack, tmp_path, capfd):
    def whole_heads():
        folders = [path for path in tmp_path.iterdir() if path.is_dir() and not path.name.startswith(".")]
        assert all(read_files(folder).keys() == HEAD_FILES for folder in folders)
        return {folder.name: read_files(folder) for folder in folders}

    def crowd():
        return start_crowd(servers.address, pack, tmp_path, count=4, lod=3)

    # A limit on the size of files fails a write part-way, as a full disk does, and needs no privileges.
    with crowd() as client:
        psutil.Process(client.pid).rlimit(psutil.RLIMIT_FSIZE, (200_000, 200_000))
    assert client.returncode == 1
    assert "cannot write" in capfd.readouterr().err.splitlines()[-1]
    assert not whole_heads()

    with crowd() as client:
        eventually(lambda: head_folders(tmp_path))
        client.kill()
    survivors = whole_heads()

    assert crowd().wait() == 0
    assert len(whole_heads()) == 4 and survivors.items() <= whole_heads().items()
    assert not list(tmp_path.glob(".*.staging"))


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--host=0.0.0.0"], "--insecure"),
        (["stack", "--host=0.0.0.0"], "--insecure"),
        (["geometry", "--triton=127.0.0.1:1"], "no use for --triton"),
        (["orchestrator", "--color=nowhere"], "HOST:PORT"),
        (["stack", "--tritonserver=./no-such-program"], "--tritonserver"),
        (["--pack=no-such-pack"], "not a pack"),
    ],
)
def test_a_server_that_cannot_start_says_why_in_one_line(arguments, named, capfd):
    assert run(["serve", *arguments]) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert named in line
