"""One contract for both cores, against a server that misbehaves on cue."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from headsmith.orchestrator.transfer import CHUNK_BYTES, chunks, held_bytes, list_files
from headsmith.v1 import head_service_pb2 as api
from headsmith.v1 import head_service_pb2_grpc as services
from tests.deploy.programs import free_port
from tests.serving.support import eventually

pytestmark = pytest.mark.external

MATERIAL = {
    "textures": {"base_color": "base.png"},
    "roughness": 0.5,
    "specular": 1,
    "blended": False,
    "two_sided": False,
}
RECEIPT = ".headsmith-download"


def head_files(seed=""):
    noise = random.Random(seed).randbytes
    albedo = noise(100_000)
    table = json.dumps({"format": 1, "materials": {"skin": MATERIAL}}).encode()
    return {
        "head.glb": noise(400_000),
        "albedo.png": albedo,
        "base.png": albedo,
        "empty.txt": b"",
        "materials.json": table,
    }


class ScriptedServer(services.HeadServiceServicer):
    """Each call to GenerateHead passes its responses through the next of `faults`, while there is one."""

    def __init__(self):
        self.faults, self.requests, self.extra_files = [], [], {}
        self.call_ended = threading.Event()

    def ResolveRecipe(self, request, context):
        return api.ResolveRecipeResponse(recipe_json=request.controls.seed)

    def GenerateHead(self, request, context):
        self.requests.append(request)
        files = head_files(request.recipe_json) | self.extra_files
        entries = list_files(files)
        responses = [api.GenerateHeadResponse(manifest=api.FileManifest(files=entries))]
        responses += [api.GenerateHeadResponse(chunk=c) for c in chunks(files, entries, held_bytes(request.held_files))]
        yield from self.faults.pop(0)(responses, context) if self.faults else responses

    def stall(self, responses, context):
        context.add_callback(self.call_ended.set)
        yield from responses[:3]
        self.call_ended.wait(120)

    def bytes_resumed(self):
        return sum(held.held_bytes for held in self.requests[-1].held_files)


def fail_with(code, message="", after=0):
    def fault(responses, context):
        yield from responses[:after]
        context.abort(grpc.StatusCode[code], message)

    return fault


def flip_a_byte(responses, context):
    responses[1].chunk.data = bytes([responses[1].chunk.data[0] ^ 1]) + responses[1].chunk.data[1:]
    return responses


@pytest.fixture
def server():
    scripted, listener = ScriptedServer(), grpc.server(ThreadPoolExecutor(4))
    services.add_HeadServiceServicer_to_server(scripted, listener)
    scripted.address = f"127.0.0.1:{listener.add_insecure_port('127.0.0.1:0')}"
    listener.start()
    yield scripted
    listener.stop(0).wait()


@pytest.fixture
def download(core, server, tmp_path):
    return lambda **arguments: core.download(**{"address": server.address, "root": tmp_path} | arguments)


def content(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file() and path.name != RECEIPT}


def visible(folder):
    return [path.name for path in folder.iterdir() if not path.name.startswith(".")]


def test_a_head_arrives_whole_and_is_not_fetched_twice(download, server, tmp_path):
    first, second = download(name="Zoë the 2nd"), download(name="Zoë the 2nd")
    assert (first.status, second.status, len(server.requests)) == ("OK", "OK", 1)
    assert float(first.lines["progress"][0]) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["Zoë the 2nd"]
    assert content(tmp_path / "Zoë the 2nd") == head_files()
    assert second.lines["mesh"] == [str(tmp_path / "Zoë the 2nd/head.glb")]


def test_a_deleted_file_is_fetched_again(download, tmp_path):
    download()
    (tmp_path / "head/albedo.png").unlink()
    assert download().status == "OK"
    assert content(tmp_path / "head") == head_files()


def test_a_full_or_restarting_server_is_tried_again_from_where_it_stopped(download, server, tmp_path):
    server.faults = [fail_with("RESOURCE_EXHAUSTED"), fail_with("UNAVAILABLE", after=4)]
    assert download(attempts=3).status == "OK"
    assert server.bytes_resumed() == 3 * CHUNK_BYTES
    assert content(tmp_path / "head") == head_files()


def test_waiting_for_a_full_server_uses_up_no_attempts(download, server):
    server.faults = [fail_with("RESOURCE_EXHAUSTED")] * 3 + [fail_with("UNAVAILABLE")]
    assert download(attempts=2).status == "OK" and len(server.requests) == 5


def test_a_server_that_stays_full_is_given_up_at_the_deadline(download, server):
    server.faults = [fail_with("RESOURCE_EXHAUSTED", "the server is full")] * 100
    outcome = download(deadline=3)
    assert (outcome.status, outcome.error) == ("RESOURCE_EXHAUSTED", "the server is full")


def test_an_oversized_message_is_not_taken_for_a_full_server(download, server):
    server.faults = [fail_with("RESOURCE_EXHAUSTED", "Received message larger than max (9 vs. 8)")]
    assert download(attempts=3).status == "RESOURCE_EXHAUSTED" and len(server.requests) == 1


def test_a_refusal_is_not_repeated_and_keeps_its_words(download, server, tmp_path):
    server.faults = [fail_with("INVALID_ARGUMENT", "age 'très': must be 18 to 85, 100% of the time")]
    outcome = download(attempts=3)
    assert (outcome.status, outcome.error) == ("INVALID_ARGUMENT", "age 'très': must be 18 to 85, 100% of the time")
    assert len(server.requests) == 1 and not any(tmp_path.iterdir())


@pytest.mark.parametrize("fault", [flip_a_byte, lambda responses, context: responses[:3]], ids=["flipped", "short"])
def test_a_damaged_file_never_lands_and_is_fetched_anew(download, server, tmp_path, fault):
    server.faults = [fault]
    outcome = download()
    assert outcome.status == "DATA_LOSS" and "does not match its hash" in outcome.error
    assert not visible(tmp_path)
    assert download().status == "OK"
    assert content(tmp_path / "head") == head_files()


def test_cancelling_reaches_the_server_and_loses_nothing(download, server, tmp_path):
    server.faults = [server.stall]
    assert download(cancel=1).status == "CANCELLED"
    assert server.call_ended.wait(60) and not visible(tmp_path)
    assert download().status == "OK" and server.bytes_resumed() >= CHUNK_BYTES


def test_a_killed_client_leaves_no_head_and_resumes(core, download, server, tmp_path):
    server.faults = [server.stall]
    with core.start(address=server.address, root=tmp_path) as process:
        eventually(lambda: sum(part.stat().st_size for part in tmp_path.glob(".*/*")) == 2 * CHUNK_BYTES)
        process.kill()
    assert not visible(tmp_path)
    assert download().status == "OK" and server.bytes_resumed() == 2 * CHUNK_BYTES
    assert content(tmp_path / "head") == head_files()


def test_a_silent_server_meets_the_deadline(download, server):
    server.faults = [server.stall]
    outcome = download(deadline=2)
    assert (outcome.status, outcome.error) == ("DEADLINE_EXCEEDED", f"{server.address} did not finish in 2 s")


@pytest.mark.parametrize("name", ["../outside.png", "shared/../outside.png", "a\\b.png", "C:x", "NUL.png", ".hidden"])
def test_a_file_name_that_is_not_plain_is_refused(download, server, tmp_path, name):
    server.extra_files = {name: b"content"}
    outcome = download(root=tmp_path / "heads")
    assert outcome.status == "INTERNAL" and name in outcome.error
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("offset", [-1, CHUNK_BYTES, 400_000])
def test_a_chunk_out_of_place_is_refused(download, server, offset):
    def misplace(responses, context):
        responses[1].chunk.offset_bytes = offset
        return responses

    server.faults = [misplace]
    assert download().error == "the server sent a stray chunk of 'head.glb'"


def test_a_material_can_name_only_the_heads_own_files(download, server):
    table = {"format": 1, "materials": {"skin": MATERIAL | {"textures": {"base_color": "../other/base.png"}}}}
    server.extra_files = {"materials.json": json.dumps(table).encode()}
    assert "'../other/base.png', which the head lacks" in download().error


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"name": "../up"}, "cannot name a folder"),
        ({"name": ""}, "cannot name a folder"),
        ({"address": "ftp://127.0.0.1:1"}, "write HOST:PORT"),
        ({"token": "two wörds"}, "one word of ASCII"),
    ],
)
def test_bad_settings_are_named(download, server, arguments, words):
    outcome = download(**arguments)
    assert outcome.status == "INVALID_ARGUMENT" and words in outcome.error and not server.requests


def test_a_server_that_is_down_is_named(download):
    address = f"127.0.0.1:{free_port()}"
    outcome = download(address=address, attempts=2)
    assert outcome.status == "UNAVAILABLE" and outcome.error.startswith(f"cannot reach {address}")


def test_a_folder_that_cannot_be_written_is_named(download, server, tmp_path):
    (tmp_path / "file").touch()
    outcome = download(root=tmp_path / "file", attempts=3)
    assert outcome.error.startswith(f"cannot write {tmp_path}/file/head") and len(server.requests) == 1


def test_other_work_is_never_replaced(download, tmp_path):
    (tmp_path / "head").mkdir()
    (tmp_path / "head/head.glb").write_bytes(b"a sculpt")
    assert download(replace=1).status == "ALREADY_EXISTS"
    assert content(tmp_path / "head") == {"head.glb": b"a sculpt"}


def test_another_head_is_replaced_only_on_request_and_what_was_added_stays(download, server, tmp_path):
    server.extra_files = {"head_lod1.glb": b"of the first head alone"}
    download(controls={"seed": 1})
    server.extra_files = {}
    (tmp_path / "head/head.glb.meta").write_bytes(b"guid")
    (tmp_path / "head/notes").mkdir()
    (tmp_path / "head/notes/todo.txt").write_text("hair")
    assert download(controls={"seed": 2}).status == "ALREADY_EXISTS"
    assert download(controls={"seed": 2}, replace=1).status == "OK"
    assert content(tmp_path / "head") == head_files("2") | {"head.glb.meta": b"guid"}
    assert (tmp_path / "head/notes/todo.txt").read_text() == "hair"


def test_a_replacement_that_stopped_half_way_gives_the_old_head_back(download, server, tmp_path):
    download()
    (tmp_path / ".head.partial").mkdir()
    (tmp_path / "head").rename(tmp_path / ".head.partial/old")
    assert download().status == "OK" and len(server.requests) == 1
    assert content(tmp_path / "head") == head_files()
