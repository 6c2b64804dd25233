"""The public API as an engine's client sees it: generated stubs on a channel with gRPC's default settings."""

import hashlib
import json
import struct
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import grpc
import numpy as np
import pytest

from benchmarks.cluster import metric
from headsmith.core.controls import Controls
from headsmith.core.options import Engine, Extra, Options, ShapeSet
from headsmith.core.recipe import Recipe
from headsmith.core.resolve import resolve
from headsmith.core.serving.server import ServerSettings
from headsmith.export.png import encode_png
from headsmith.orchestrator import messages
from headsmith.orchestrator.crowd.order import Request
from headsmith.orchestrator.crowd.plan import plan_crowd
from headsmith.orchestrator.server import HeadServer
from headsmith.v1 import head_service_pb2 as api
from headsmith.v1.head_service_pb2_grpc import HeadServiceStub
from tests.serving.support import FixedSource

SMALL = Options(size=512, lods=(3,))
GREY = encode_png(np.full((128, 128, 3), 128, np.uint8))


@pytest.fixture(scope="module")
def server(pipeline, pack):
    server = HeadServer(pipeline, pack, ServerSettings(drain_seconds=0)).start()
    yield server
    server.stop()


def stub_for(server):
    return HeadServiceStub(grpc.insecure_channel(server.address))


@pytest.fixture(scope="module")
def stub(server):
    return stub_for(server)


@pytest.fixture(scope="module")
def order(make_recipe):
    return {"recipe_json": make_recipe(seed=5).to_json(), "options": messages.options_message(SMALL)}


def refusal(call, request):
    with pytest.raises(grpc.RpcError) as failure:
        list(call(request))
    assert "\n" not in failure.value.details()
    return failure.value.code(), failure.value.details()


def test_the_messages_hold_every_control_and_option():
    assert set(api.Controls.DESCRIPTOR.fields_by_name) == set(Controls.model_fields)
    assert len(api.HeadOptions.DESCRIPTOR.fields) == len(Options.model_fields)
    assert messages.read_options(api.HeadOptions()) == Options()
    for engine, shapes in zip(get_args(Engine), get_args(ShapeSet), strict=True):
        options = Options(engine=engine, shapes=shapes, extras=get_args(Extra), lods=(3, 0), neck_ring=((0.1, 0, -2),))
        assert messages.read_options(messages.options_message(options)) == options


def test_the_pack_is_described(stub, pack):
    described = stub.DescribePack(api.DescribePackRequest())
    assert (described.digest, tuple(described.ancestries)) == (pack.digest, pack.manifest.ancestries)
    assert "freckles" in described.details and "brow_arch" in described.grooming
    assert tuple(described.features) == pack.manifest.features


def test_controls_resolve_as_on_the_command_line(stub, pack):
    text = {"seed": "0", "age": "old", "gender": "0", "ancestry": "african=0.5,asian=0.5", "details": {"moles": 0.0}}
    first = stub.ResolveRecipe(api.ResolveRecipeRequest(controls=api.Controls(**text))).recipe_json
    assert first == resolve(Controls.parse(**text), pack.manifest).to_json()
    change = api.Controls(lips="#7A3B3B", tattoo=api.Tattoo(png=GREY, site="nape"))
    second = stub.ResolveRecipe(api.ResolveRecipeRequest(controls=change, base_recipe_json=first)).recipe_json
    before, after = Recipe.from_json(first), Recipe.from_json(second)
    assert (after.colors.lips, after.tattoo.site, after.identity) == ("#7a3b3b", "nape", before.identity)


@pytest.mark.parametrize(
    ("controls", "named"),
    [
        ({"age": "200"}, "200"),
        ({"ancestry": "martian"}, "martian"),
        ({"skin": "#12"}, "#12"),
        ({"features": {"horns": 1}}, "horns"),
        ({"details": {"moles": float("nan")}}, "nan"),
        ({"tattoo": {"png": b"ink.png"}}, "PNG"),
        ({"ancestry": "a" * 2**22}, "limit"),
    ],
)
def test_a_bad_control_is_named(controls, named, stub):
    code, message = refusal(stub.ResolveRecipe, api.ResolveRecipeRequest(controls=controls))
    assert code is grpc.StatusCode.INVALID_ARGUMENT and named in message


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"recipe_json": ""}, "recipe"),
        ({"recipe_json": "recipe.json"}, "recipe"),
        ({"recipe_json": " " * 2**22}, "limit"),
        ({"options": {"size_pixels": 8192}}, "8192"),
        ({"options": {"lods": [4]}}, "lods"),
        ({"options": {"engine": 9}}, "engine"),
        ({"options": {"extras": [0]}}, "extras"),
        ({"options": {"neck_ring": [{"x_meters": float("nan")}] * 8}}, "finite"),
        ({"options": {"neck_ring": [{}] * 2000}}, "1024"),
        ({"held_files": [{"held_bytes": -1}]}, "held_bytes"),
    ],
)
def test_a_bad_order_is_named(change, named, stub, order):
    code, message = refusal(stub.GenerateHead, api.GenerateHeadRequest(**order | change))
    assert code is grpc.StatusCode.INVALID_ARGUMENT and named in message


def test_a_crowd_is_planned_as_in_process(stub, pack):
    request = api.PlanCrowdRequest(count=4, controls={"seed": "2", "age": "old"}, min_distance_mm="1.5")
    expected = plan_crowd(pack, Request(Controls.parse(seed=2, age="old"), count=4, min_distance_mm=1.5))
    assert [(each.name, Recipe.from_json(each.recipe_json)) for each in stub.PlanCrowd(request)] == list(expected)
    (smith,) = stub.PlanCrowd(api.PlanCrowdRequest(roster_csv="\ufeffName;Age\r\nsmith;61\r\n"))
    assert (smith.name, Recipe.from_json(smith.recipe_json).cohort.age) == ("smith", 61)
    assert len(list(stub.PlanCrowd(api.PlanCrowdRequest(spec_toml="\ufeffcount = 3")))) == 3


@pytest.mark.parametrize(
    ("request_fields", "named"),
    [
        ({}, "how many"),
        ({"count": 10**6}, "1000000"),
        ({"count": -1}, "-1"),
        ({"spec_toml": "crowd.toml"}, "the spec"),
        ({"roster_csv": "name,tattoo\nsmith,ink.png"}, "tattoo"),
        ({"roster_csv": "name\n" * 2**22}, "limit"),
    ],
)
def test_a_bad_crowd_is_named_and_no_text_is_taken_for_a_path(request_fields, named, stub):
    code, message = refusal(stub.PlanCrowd, api.PlanCrowdRequest(**request_fields))
    assert code is grpc.StatusCode.INVALID_ARGUMENT and named in message


def test_a_recipe_of_another_pack_is_a_failed_precondition(stub, order):
    recipe = json.dumps(json.loads(order["recipe_json"]) | {"pack": "abc"})
    code, _ = refusal(stub.GenerateHead, api.GenerateHeadRequest(recipe_json=recipe))
    assert code is grpc.StatusCode.FAILED_PRECONDITION


@pytest.mark.parametrize(
    ("albedo", "code", "named"),
    [
        (lambda: GREY[:16] + struct.pack(">II", 5000, 5000) + GREY[24:], grpc.StatusCode.INVALID_ARGUMENT, "4096"),
        (lambda: GREY[:-40], grpc.StatusCode.INVALID_ARGUMENT, "whole PNG"),
        (lambda: b"", grpc.StatusCode.INVALID_ARGUMENT, "whole PNG"),
        (lambda: bytes(HeadServer.max_message_bytes), grpc.StatusCode.RESOURCE_EXHAUSTED, "larger than max"),
    ],
)
def test_an_oversized_or_broken_image_is_refused_and_the_server_serves_on(albedo, code, named, stub, pack):
    request = {"pack_digest": pack.digest, "colors": {"skin": "#8a5a44"}}
    status, message = refusal(stub.RecolorAlbedo, api.RecolorAlbedoRequest(albedo_png=albedo(), **request))
    assert status is code and named in message
    manifest, *_ = stub.RecolorAlbedo(api.RecolorAlbedoRequest(albedo_png=GREY, **request))
    assert manifest.manifest.files[0].name == "albedo.png"


def test_regions_saved_without_alpha_are_refused(stub, pack):
    request = api.RecolorAlbedoRequest(pack_digest=pack.digest, albedo_png=GREY, regions_png=GREY)
    assert "opaque" in refusal(stub.RecolorAlbedo, request)[1]


def test_a_head_streams_as_listings_each_followed_by_its_chunks(stub, order, server):
    listings = []
    for response in stub.GenerateHead(api.GenerateHeadRequest(**order)):
        if (kind := response.WhichOneof("event")) == "chunk":
            received = listings[-1][2][response.chunk.name]
            assert response.chunk.offset_bytes == len(received) and len(response.chunk.data) <= 2**16
            received += response.chunk.data
        else:
            entries = getattr(response, kind).files
            listings.append((response.preview.stage, entries, {entry.name: bytearray() for entry in entries}))
    assert [stage for stage, _, _ in listings] == [api.STAGE_GEOMETRY, api.STAGE_RENDERMAP, api.STAGE_COLOR, 0]
    for _, entries, files in listings:
        assert all(hashlib.sha256(files[entry.name]).hexdigest() == entry.sha256 for entry in entries)
    assert stub.GetHeadManifest(api.GetHeadManifestRequest(**order)).manifest.files == listings[-1][1]


def test_any_replica_answers_ranged_reads_and_makes_the_head_once(serve, pack, order):
    sources = FixedSource(), FixedSource()
    lister, reader = (stub_for(serve(HeadServer, source, pack)) for source in sources)
    entry = lister.GetHeadManifest(api.GetHeadManifestRequest(**order)).manifest.files[0]

    def read(start):
        request = api.ReadHeadFileRequest(**order, file=entry, offset_bytes=start, length_bytes=300_000)
        return reader.ReadHeadFile(request).data

    with ThreadPoolExecutor(4) as pool:
        assert b"".join(pool.map(read, range(0, entry.size_bytes, 300_000))) == sources[0].files[entry.name]
    assert sources[1].heads_made == 1
    for change, code in (
        ({"file": {"name": "../manifest.json", "sha256": entry.sha256}}, grpc.StatusCode.INVALID_ARGUMENT),
        ({"file": {"name": entry.name}}, grpc.StatusCode.INVALID_ARGUMENT),
        ({"file": {"name": entry.name, "sha256": "0" * 64}}, grpc.StatusCode.ABORTED),
        ({"offset_bytes": -1}, grpc.StatusCode.INVALID_ARGUMENT),
        ({"offset_bytes": entry.size_bytes + 1}, grpc.StatusCode.INVALID_ARGUMENT),
        ({"length_bytes": 2**20 + 1}, grpc.StatusCode.INVALID_ARGUMENT),
    ):
        assert refusal(reader.ReadHeadFile, api.ReadHeadFileRequest(**order | {"file": entry} | change))[0] is code


def test_the_cache_is_bounded(serve, pack, make_recipe, order):
    server = serve(HeadServer, FixedSource(), pack, cache_bytes=2_500_000)
    for seed in range(4):
        stub_for(server).GetHeadManifest(api.GetHeadManifestRequest(recipe_json=make_recipe(seed=seed).to_json()))
    assert 2_000_000 < metric(server, "headsmith_cache_bytes") < 2_500_000
    tiny = stub_for(serve(HeadServer, FixedSource(), pack, cache_bytes=1000))
    assert "--cache-mib" in refusal(tiny.GetHeadManifest, api.GetHeadManifestRequest(**order))[1]
