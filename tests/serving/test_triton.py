"""The networks in a real tritonserver."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from google.protobuf import text_format
from tritonclient.grpc.model_config_pb2 import TYPE_UINT8, ModelConfig, ModelInstanceGroup

from benchmarks.cluster import cluster, largest_difference, metric
from benchmarks.serving_faults import crowd_under_fire
from benchmarks.serving_load import load
from headsmith.core.errors import InputError, UnavailableError
from headsmith.core.inference import EmbeddedNetwork, model_file
from headsmith.core.options import Options
from headsmith.core.pack import update_pack
from headsmith.core.serving.model_repository import NETWORKS, pinned_name, triton_files, write_triton_configs
from headsmith.core.serving.server import ServerSettings
from headsmith.core.serving.triton import TritonNetwork
from headsmith.orchestrator.client import RemoteSource
from headsmith.orchestrator.hosting import Addresses, start_server
from headsmith.orchestrator.processes import ServerProcess, running
from headsmith.rendermap.network import base_maps
from tests.serving.support import eventually, is_serving

SMALL = Options(size=512, lods=(3,))
SHAPE_MAP = np.zeros((128, 128, 3), np.float32)


@pytest.fixture(scope="module")
def servers(pack, tmp_path_factory):
    with cluster(pack, 1, tmp_path_factory.mktemp("servers") / "log") as servers:
        yield servers


@pytest.fixture
def triton(servers):
    return servers.servers["triton"][0]


def test_the_default_pack_is_a_current_model_repository(pack):
    files = triton_files(pack)
    assert {name: (pack.folder / name).read_bytes() for name in files} == files, "call write_triton_configs"
    folders = {path.name for path in pack.folder.iterdir() if path.is_dir()}
    assert folders == {name.partition("/")[0] for name in files}
    assert not files.keys() & pack.manifest.files.keys()


def test_the_gpu_and_cpu_configurations_differ_only_in_where_they_run(pack):
    files = triton_files(pack)
    gpu, cpu = (
        text_format.Parse(files[f"rendermap/{name}.pbtxt"], ModelConfig()) for name in ("config", "configs/cpu")
    )
    assert (gpu.backend, gpu.instance_group[0].kind) == ("onnxruntime", ModelInstanceGroup.KIND_GPU)
    assert {output.data_type for output in gpu.output} == {TYPE_UINT8}
    assert gpu.HasField("dynamic_batching") and len(gpu.model_warmup[0].inputs) == len(gpu.input)
    for config in (gpu, cpu):
        for field in ("backend", "instance_group", "parameters"):
            config.ClearField(field)
    assert gpu == cpu


def test_a_new_network_replaces_the_old_alias(pack, tmp_path):
    own = update_pack(tmp_path, {model_file(name): pack.read(model_file(name)) for name in NETWORKS})
    write_triton_configs(own)
    retrained = update_pack(tmp_path, {model_file("color"): pack.read(model_file("rendermap"))})
    write_triton_configs(retrained)
    assert [path.name for path in tmp_path.glob("color-*")] == [pinned_name(retrained, "color")]


@pytest.mark.external
def test_heads_through_triton_match_the_embedded_ones(servers, pipeline, make_recipe):
    recipes = [make_recipe(seed=seed) for seed in range(4)]
    source = RemoteSource(servers.address)
    with ThreadPoolExecutor(len(recipes)) as pool:
        heads = list(pool.map(lambda recipe: source.generate(recipe, SMALL), recipes))
    assert max(largest_difference(head.files, pipeline.generate(head.recipe, SMALL).files) for head in heads) <= 1
    for network in NETWORKS:
        assert servers.total("triton", "nv_inference_request_success_total", model=network) >= len(heads)


@pytest.mark.external
def test_requests_are_batched_and_each_gets_its_own_result(triton, pack, make_recipe):
    recipes = [make_recipe(seed=seed) for seed in range(16)]
    remote, embedded = TritonNetwork(pack, "rendermap", triton.address), EmbeddedNetwork(pack, "rendermap")

    def counts():
        names = ("nv_inference_count_total", "nv_inference_exec_count_total")
        return np.array([metric(triton, name, model="rendermap") for name in names])

    before = counts()
    with ThreadPoolExecutor(len(recipes)) as pool:
        results = list(pool.map(lambda recipe: base_maps(remote, pack.manifest, recipe, SHAPE_MAP), recipes))
    requests, batches = counts() - before
    assert requests == len(recipes) > batches
    for recipe, result in zip(recipes, results, strict=True):
        for name, expected in vars(base_maps(embedded, pack.manifest, recipe, SHAPE_MAP)).items():
            np.testing.assert_allclose(getattr(result, name).astype(int), expected, rtol=0, atol=1)


@pytest.mark.external
def test_a_wrongly_shaped_tensor_is_an_input_error(triton, pack, make_recipe):
    network = TritonNetwork(pack, "rendermap", triton.address)
    with pytest.raises(InputError, match="shape_map"):
        base_maps(network, pack.manifest, make_recipe(), SHAPE_MAP[:64, :64])
    assert base_maps(network, pack.manifest, make_recipe(), SHAPE_MAP).albedo.any()


@pytest.mark.external
def test_a_service_is_not_ready_and_gets_no_answer_from_a_triton_with_another_pack(
    triton, pack, make_recipe, tmp_path, caplog
):
    other = update_pack(tmp_path, {model_file("rendermap"): b"another network"})
    server = start_server("rendermap", other, ServerSettings(), Addresses(triton=triton.address))
    try:
        eventually(lambda: "does not hold this pack's model" in caplog.text and "not_ready" in caplog.text)
        assert not is_serving(server.port)
    finally:
        server.stop()
    with pytest.raises(UnavailableError, match="unknown model"):
        base_maps(TritonNetwork(other, "rendermap", triton.address), pack.manifest, make_recipe(), SHAPE_MAP)


@pytest.mark.external
def test_many_clients_meet_only_back_pressure(servers):
    outcome = load(servers, clients=32, heads=32, options=SMALL)
    assert outcome.statuses["OK"] == 32
    assert outcome.statuses.keys() <= {"OK", "RESOURCE_EXHAUSTED"}


@pytest.mark.external
def test_a_crowd_survives_the_death_of_each_server(pack, tmp_path):
    with cluster(pack, 2, tmp_path / "log") as servers:
        outcome = crowd_under_fire(servers, tmp_path, count=24, lod=3, replicas_killed=1)
    assert sorted(outcome.kills) == ["Triton", "color", "geometry", "orchestrator", "rendermap"]
    assert outcome.heads == 24 and outcome.largest_difference <= 1


@pytest.mark.external
def test_one_command_starts_the_whole_stack_and_ends_it(pack, make_recipe):
    stack = ServerProcess.headsmith("stack", pack)
    with running(stack):
        assert "head.glb" in RemoteSource(stack.address).generate(make_recipe(), SMALL).files
        children = psutil.Process(stack.process.pid).children()
        assert len(children) == 4
    assert stack.process.returncode == 0
    assert not any(child.is_running() for child in children)
