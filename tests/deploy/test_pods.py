"""The chart's pods as processes on loopback, each with its own arguments, environment, secrets and mounts.

Only the addresses and the mounts' paths are rewritten, so this shows that the flags exist, that the certificates fit
together, and that the dashboard and the alerts ask for metrics that the servers really give.
"""

import base64
import json
import re
import subprocess
import sys
import urllib.parse
import urllib.request
from contextlib import ExitStack, suppress

import grpc
import pytest
import yaml
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

from headsmith.core.recipe import Recipe
from headsmith.v1.head_service_pb2 import DescribePackRequest
from headsmith.v1.head_service_pb2_grpc import HeadServiceStub
from tests.deploy.programs import CHART, ROOT, container, environment, free_port, pod
from tests.serving.support import eventually, is_serving

pytestmark = pytest.mark.external

NAMESPACE = "pods"
CAST = ("guard", "baker", "smith", "monk")
ONLY_AFTER_A_FAULT = "headsmith_retries_total"


class Node:
    """Does for these pods what a kubelet would."""

    def __init__(self, objects, pack, folder, stack):
        self.objects, self.folder, self._stack = objects, folder, stack
        self._claims = {"pack": pack.folder, "output": folder / "output"}
        self._claims["output"].mkdir()
        self.ports = {
            name: {port["containerPort"]: free_port() for port in container(deployment)["ports"]}
            for name, deployment in objects["Deployment"].items()
        }

    def secret(self, name, key):
        return base64.b64decode(self.objects["Secret"][name.removeprefix("headsmith-")]["data"][key])

    def start(self, workload, index=0):
        spec = container(workload)
        volumes = {volume["name"]: volume for volume in pod(workload)["volumes"]}
        home = self.folder / f"{spec['name']}-{index}"
        mounts = {each["mountPath"]: self._mount(volumes[each["name"]], home) for each in spec["volumeMounts"]}

        def localize(text):
            text = text.replace("0.0.0.0", "127.0.0.1").replace("$(JOB_COMPLETION_INDEX)", str(index))
            text = re.sub(r"(?<=port=)\d+", lambda port: str(self.ports[spec["name"]][int(port[0])]), text)
            service = rf"headsmith-(\w+)\.{NAMESPACE}\.svc:(\d+)"
            text = re.sub(service, lambda found: f"127.0.0.1:{self.ports[found[1]][int(found[2])]}", text)
            return re.sub(r"(?:^|(?<==))/\w+", lambda path: str(mounts[path[0]]), text)

        entrypoint = [] if spec["name"] == "triton" else [sys.executable, "-m", "headsmith.cli.main"]
        variables = environment(**{each["name"]: localize(each["value"]) for each in spec.get("env", [])})
        return self.spawn([*entrypoint, *map(localize, spec["args"])], env=variables, cwd=mounts["/tmp"])

    def spawn(self, command, **options):
        process = self._stack.enter_context(subprocess.Popen(command, **options))
        self._stack.callback(process.terminate)
        return process

    def passes(self, name, kind):
        spec = container(self.objects["Deployment"][name])
        if grpc_probe := spec[kind].get("grpc"):
            with suppress(grpc.RpcError):
                return is_serving(self.ports[name][grpc_probe["port"]], grpc_probe.get("service", ""))
            return False
        http_probe = spec[kind]["httpGet"]
        (port,) = (port["containerPort"] for port in spec["ports"] if port["name"] == http_probe["port"])
        return get(f"http://127.0.0.1:{self.ports[name][port]}{http_probe['path']}") is not None

    def _mount(self, volume, home):
        if "persistentVolumeClaim" in volume:
            return self._claims[volume["persistentVolumeClaim"]["claimName"]]
        (folder := home / volume["name"]).mkdir(parents=True)
        for source in volume.get("projected", {}).get("sources", []):
            for item in source["secret"]["items"]:
                (folder / item["path"]).write_bytes(self.secret(source["secret"]["name"], item["key"]))
        if "configMap" in volume:
            stored = self.objects["ConfigMap"][volume["configMap"]["name"].removeprefix("headsmith-")]
            for name, content in stored["binaryData"].items():
                (folder / name).write_bytes(base64.b64decode(content))
        return folder


def get(url):
    with suppress(OSError), urllib.request.urlopen(url) as response:
        return response.read()
    return None


@pytest.fixture(scope="module")
def node(cluster, pack, tmp_path_factory):
    pack_volume, output = ({"persistentVolumeClaim": {"claimName": name}} for name in ("pack", "output"))
    roster = "\n".join(("name", *CAST))
    crowd = {"enabled": True, "shards": 2, "volume": output, "roster": roster, "flags": ["--size=512", "--lod=3"]}
    objects = cluster.install(NAMESPACE, pack={"volume": pack_volume}, triton={"gpus": 0}, crowd=crowd)
    with ExitStack() as stack:
        node = Node(objects, pack, tmp_path_factory.mktemp("node"), stack)
        servers = {name: node.start(deployment) for name, deployment in objects["Deployment"].items()}

        def all_pass(kind):
            assert not [name for name, process in servers.items() if process.poll() is not None]
            return all(node.passes(name, kind) for name in servers)

        for kind in ("startupProbe", "readinessProbe", "livenessProbe"):
            eventually(lambda kind=kind: all_pass(kind))
        yield node


@pytest.fixture(scope="module")
def query(node):
    """Asks a real Prometheus, which scrapes the pods with the labels that the chart's PodMonitor gives them."""
    targets = [
        {"targets": [f"127.0.0.1:{ports[9464]}"], "labels": {"component": name, "namespace": NAMESPACE}}
        for name, ports in node.ports.items()
    ]
    config = {
        "global": {"scrape_interval": "1s"},
        "scrape_configs": [{"job_name": "headsmith", "static_configs": targets}],
    }
    (node.folder / "prometheus.yaml").write_text(json.dumps(config))
    address = f"127.0.0.1:{free_port()}"
    flags = [f"--config.file={node.folder}/prometheus.yaml", f"--storage.tsdb.path={node.folder}/series"]
    node.spawn(["prometheus", *flags, f"--web.listen-address={address}", "--log.level=error"])

    def ask(expression):
        answer = get(f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': expression})}")
        return json.loads(answer)["data"]["result"] if answer else []

    eventually(lambda: len(ask("up == 1")) == len(targets))
    return ask


@pytest.fixture(scope="module")
def crowd(node):
    (job,) = node.objects["Job"].values()
    shards = [node.start(job, index) for index in range(job["spec"]["completions"])]
    assert [shard.wait() for shard in shards] == [0, 0]
    return node.folder / "output/crowd"


def channel_to(node, name):
    """With the chart's authority and no certificate of its own, as an artist would call."""
    credentials = grpc.ssl_channel_credentials(node.secret("tls", "ca.crt"))
    return grpc.secure_channel(f"localhost:{node.ports[name][50051]}", credentials)


def test_the_jobs_shards_make_the_whole_crowd_through_every_stage(crowd):
    assert all((crowd / name / "head.glb").is_file() for name in CAST)
    assert len({Recipe.read(crowd / name).identity for name in CAST}) == len(CAST)


def test_the_orchestrator_wants_tls_and_the_token(node, pack):
    token = [("authorization", f"Bearer {node.secret('token', 'token').decode()}")]
    with channel_to(node, "orchestrator") as channel:
        assert HeadServiceStub(channel).DescribePack(DescribePackRequest(), metadata=token).digest == pack.digest
        with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
            HeadServiceStub(channel).DescribePack(DescribePackRequest())
    for port, status in ((50051, "UNAVAILABLE"), (50050, "UNIMPLEMENTED")):
        plaintext = grpc.insecure_channel(f"127.0.0.1:{node.ports['orchestrator'][port]}")
        with plaintext, pytest.raises(grpc.RpcError, match=status):
            HeadServiceStub(plaintext).DescribePack(DescribePackRequest(), metadata=token)


@pytest.mark.parametrize("name", ["geometry", "rendermap", "color", "triton"])
def test_what_stands_behind_it_wants_a_client_certificate(node, name):
    with channel_to(node, name) as channel, pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
        HealthStub(channel).Check(HealthCheckRequest())


def test_composes_health_check_passes_on_a_ready_stage_alone(node):
    check = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["x-stage"]["healthcheck"]["test"][-1]
    for name, status in (("color", 0), ("triton", 1)):
        assert subprocess.call([sys.executable, "-c", check.replace("9464", str(node.ports[name][9464]))]) == status


def test_the_dashboard_and_the_alerts_ask_for_what_the_servers_give(node, query, crowd):
    with channel_to(node, "orchestrator") as channel, suppress(grpc.RpcError):
        HeadServiceStub(channel).DescribePack(DescribePackRequest())  # So that the panel of failures has one.

    panels = json.loads((CHART / "files/dashboard.json").read_text())["panels"]
    expressions = [target["expr"] for panel in panels for target in panel["targets"]]
    expressions = [each.replace("$__rate_interval", "5m").replace("$namespace", NAMESPACE) for each in expressions]
    rules = yaml.safe_load((CHART / "files/alerts.yaml").read_text())["groups"][0]["rules"]
    alerted = set(re.findall(r"\b(?:headsmith|nv)_\w+", " ".join(rule["expr"] for rule in rules)))
    for expression in [*expressions, *alerted]:
        if ONLY_AFTER_A_FAULT not in expression:
            eventually(lambda expression=expression: query(expression))
    assert f"# TYPE {ONLY_AFTER_A_FAULT} ".encode() in get(f"http://127.0.0.1:{node.ports['color'][9464]}/metrics")
