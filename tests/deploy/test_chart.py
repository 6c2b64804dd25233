import subprocess

import pytest
import yaml

from tests.deploy.programs import CHART, container, pod, run

pytestmark = pytest.mark.external

STAGES = {"orchestrator", "geometry", "rendermap", "color"}
SERVERS = STAGES | {"triton"}
CLAIM = {"persistentVolumeClaim": {"claimName": "studio"}}
TEMPLATE = ["helm", "template", "headsmith", CHART, "--kube-version=1.34.0"]


def components(rules, side):
    peers = [peer for rule in rules for peer in rule.get(side, [])]
    return {peer.get("podSelector", {}).get("matchLabels", {}).get("app.kubernetes.io/component") for peer in peers} - {
        None
    }


@pytest.fixture(scope="module")
def as_it_comes(cluster):
    return cluster.install("plain")


def test_the_chart_passes_helms_linter():
    assert "0 chart(s) failed" in run("helm", "lint", "--strict", CHART)


def test_each_server_is_deployed_scaled_and_balanced_on_its_own(as_it_comes):
    assert as_it_comes["Deployment"].keys() == as_it_comes["PodDisruptionBudget"].keys() == SERVERS
    assert as_it_comes["HorizontalPodAutoscaler"].keys() == STAGES
    for name, deployment in as_it_comes["Deployment"].items():
        service = as_it_comes["Service"][name]["spec"]
        assert service["clusterIP"] == "None"
        assert service["selector"] == deployment["spec"]["selector"]["matchLabels"]
        assert container(deployment)["resources"]["requests"].keys() >= {"cpu", "memory"}
    assert container(as_it_comes["Deployment"]["triton"])["resources"]["limits"]["nvidia.com/gpu"] == "1"


def test_a_server_hears_only_from_its_callers_and_reaches_only_its_callees(as_it_comes):
    policies = {name: policy["spec"] for name, policy in as_it_comes["NetworkPolicy"].items()}
    calls = {("crowd", "orchestrator"), ("rendermap", "triton"), ("color", "triton")}
    calls |= {("orchestrator", stage) for stage in ("geometry", "rendermap", "color")}
    assert policies.keys() == SERVERS | {"crowd"}
    assert calls == {
        (name, callee) for name, each in policies.items() for callee in components(each.get("egress", []), "to")
    }
    assert calls == {
        (caller, name) for name, each in policies.items() for caller in components(each.get("ingress", []), "from")
    }
    assert all(rule["from"] and rule["ports"] for each in policies.values() for rule in each.get("ingress", []))


def test_an_upgrade_keeps_the_credentials_and_can_add_a_pack_and_a_crowd(cluster, as_it_comes):
    crowd = {"enabled": True, "shards": 5, "volume": CLAIM, "flags": ["-n", 2000]}
    upgraded = cluster.install(
        "plain", pack={"volume": CLAIM, "subPath": "ours"}, crowd=crowd, monitoring={"dashboard": True}
    )
    for name in ("token", "tls"):
        assert upgraded["Secret"][name]["data"] == as_it_comes["Secret"][name]["data"]
    (job,) = upgraded["Job"].values()
    assert (job["spec"]["completionMode"], job["spec"]["completions"]) == ("Indexed", 5)
    assert container(job)["args"][-2:] == ["-n", "2000"]
    for workload in (job, *upgraded["Deployment"].values()):
        assert {"name": "pack", "mountPath": "/pack", "subPath": "ours", "readOnly": True} in container(workload)[
            "volumeMounts"
        ]
        assert any(argument.endswith("=/pack") for argument in container(workload)["args"])
    assert upgraded["ConfigMap"]["dashboard"]["data"]["headsmith.json"] == (CHART / "files/dashboard.json").read_text()


def test_a_cluster_with_no_gpu_and_its_own_mesh_needs_no_triton_and_no_secrets(cluster):
    values = {
        "triton": {"enabled": False},
        "security": {"insecure": True},
        "networkPolicy": {"clients": [], "scrapers": []},
    }
    objects = cluster.install("meshed", **values)
    assert objects["Deployment"].keys() == STAGES and not objects["Secret"].keys() & {"token", "tls"}
    assert not any(
        "--triton" in argument for each in objects["Deployment"].values() for argument in container(each)["args"]
    )
    assert [components([rule], "from") for rule in objects["NetworkPolicy"]["orchestrator"]["spec"]["ingress"]] == [
        {"crowd"}
    ]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"color": {"tolerations": [{"operater": "Exists"}]}}, "operater"),
        ({"pack": {"volume": {"hostPath": {"path": "/packs"}}}}, "restricted volume types"),
    ],
    ids=["misspelt", "unrestricted"],
)
def test_these_checks_catch_an_unknown_field_and_a_pod_that_is_not_restricted(cluster, values, words, request):
    with pytest.raises(AssertionError, match=words):
        cluster.install(request.node.callspec.id, security={"insecure": True}, **values)


def test_the_operators_objects_carry_the_rules_and_a_studios_own_secrets_are_used():
    settings = (
        "monitoring.operator=true,monitoring.labels.release=ours,security.tlsSecret=issued,security.tokenSecret=vault"
    )
    objects = {each["kind"]: each for each in yaml.safe_load_all(run(*TEMPLATE, "--set", settings)) if each}
    assert objects["PrometheusRule"]["spec"] == yaml.safe_load((CHART / "files/alerts.yaml").read_text())
    assert objects["PodMonitor"]["metadata"]["labels"]["release"] == "ours"
    assert "Secret" not in objects and "issued" in str(pod(objects["Deployment"])["volumes"])


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("security.insecur=true", "insecur"),
        ("color.workers=0", "workers"),
        ("crowd.enabled=true", "crowd.volume must say"),
    ],
)
def test_a_wrong_value_is_refused_by_name(setting, words):
    done = subprocess.run([*TEMPLATE, "--set", setting], capture_output=True, text=True)
    assert done.returncode and words in done.stderr
