"""Running the outside programs that `.ci/run` installs."""

import os
import socket
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
TOOLS = ROOT / ".tools"
CHART = ROOT / "deploy/helm/headsmith"


def environment(**variables):
    """This process's, without a developer's own token and certificates."""
    return {name: value for name, value in os.environ.items() if not name.startswith("HEADSMITH_")} | variables


def run(*command, **options):
    """What a program prints. Its failure fails the test, with all that it said."""
    options = {"env": environment(), "cwd": ROOT} | options
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def pod(workload):
    return workload["spec"]["template"]["spec"]


def container(workload):
    return pod(workload)["containers"][0]
