"""The images, the Compose file and the alert rules, as far as they can be checked with no container engine."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml

from headsmith.cli.serve import command as serve
from tests.deploy.programs import CHART, ROOT, environment, run

pytestmark = pytest.mark.external

DEPLOY = ROOT / "deploy"
ALERTS = CHART / "files/alerts.yaml"


def check_flags(arguments):
    """Fails on a flag that the program lacks."""
    if arguments[0] == "serve":
        serve.make_context("serve", arguments[1:])
    else:
        usage = run("sh", "-c", "tritonserver --help 2>&1 || true")
        assert {argument.partition("=")[0] for argument in arguments[1:]} <= set(
            re.findall(r"^  (--[\w-]+)", usage, re.M)
        )


@pytest.mark.parametrize("name", ["Dockerfile", "triton.Dockerfile"])
def test_an_image_passes_hadolint_and_does_not_run_as_root(name):
    run("hadolint", "--failure-threshold=style", DEPLOY / name)
    last_stage = (DEPLOY / name).read_text().rpartition("\nFROM ")[2]
    assert re.findall(r"^USER (.*)", last_stage, re.M) == ["10001:10001"]
    check_flags(json.loads(re.search(r"^CMD (.*)", last_stage, re.M)[1]))


@pytest.mark.parametrize("files", [["compose.yaml"], ["compose.yaml", "compose.gpu.yaml"]], ids=["cpu", "gpu"])
def test_compose_names_real_flags_and_files_and_publishes_on_loopback_alone(files):
    chosen = [f"--file={DEPLOY / name}" for name in files]
    variables = environment(HEADSMITH_TOKEN="a-token-of-sixteen-characters")
    config = json.loads(
        run("docker-compose", *chosen, "--profile=monitoring", "config", "--format=json", env=variables)
    )
    for service in config["services"].values():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        assert all(Path(each["source"]).exists() for each in service["volumes"] if each["type"] == "bind")
        if "build" in service:
            check_flags(service["command"])
    assert {name for name, each in config["services"].items() if "ports" in each} == {
        "orchestrator",
        "prometheus",
        "grafana",
    }


def test_promtool_passes_the_configuration_and_every_rule(tmp_path):
    shutil.copy(ALERTS, tmp_path)
    run("promtool", "check", "config", shutil.copy(DEPLOY / "monitoring/prometheus.yaml", tmp_path))
    cases = Path(__file__).with_name("alerts_test.yaml")
    run("promtool", "test", "rules", cases)
    checks = [check for case in yaml.safe_load(cases.read_text())["tests"] for check in case["alert_rule_test"]]
    rules = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]
    assert {check["alertname"] for check in checks if "exp_alerts" in check} == {rule["alert"] for rule in rules}
