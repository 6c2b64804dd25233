"""A real Kubernetes API server on loopback. It validates and stores objects; no pod runs."""

import json
import secrets
import subprocess
import time
from contextlib import ExitStack

import pytest
import trustme

from tests.deploy.programs import CHART, environment, free_port, run
from tests.serving.support import eventually

KINDS = "deployments,services,secrets,configmaps,jobs,networkpolicies,poddisruptionbudgets,horizontalpodautoscalers"


class Cluster:
    def __init__(self, folder):
        self._folder = folder
        self.environment = environment(KUBECONFIG=str(folder / "config"), KUBECACHEDIR=str(folder / "cache"))

    def run(self, *command, **options):
        return run(*command, env=self.environment, **options)

    def is_ready(self):
        time.sleep(1)  # Starting kubectl over and over would starve the server.
        return not subprocess.run(
            ["kubectl", "get", "--raw=/readyz"], env=self.environment, capture_output=True
        ).returncode

    def install(self, namespace, *flags, **values):
        """Install or upgrade the chart, check it strictly, and give its objects as the server holds them."""
        (self._folder / "values.json").write_text(json.dumps(values))
        release = ["headsmith", CHART, "--namespace", namespace, "--values", self._folder / "values.json", *flags]
        self.run("helm", "upgrade", "--install", "--create-namespace", *release)
        # Warnings are errors here, so this also holds every pod to the `restricted` Pod Security Standard.
        self.run("kubectl", "label", "namespace", namespace, "pod-security.kubernetes.io/warn=restricted")
        kubectl = ["kubectl", "--namespace", namespace]
        manifest = self.run("helm", "get", "manifest", "headsmith", "--namespace", namespace)
        fresh = manifest.replace("\n  name: headsmith", "\n  name: strict")
        strict = ["--dry-run=server", "--validate=strict", "--warnings-as-errors"]
        self.run(*kubectl, "create", *strict, "--filename=-", input=fresh)
        objects = {}
        for each in json.loads(self.run(*kubectl, "get", KINDS, "--output=json"))["items"]:
            objects.setdefault(each["kind"], {})[each["metadata"]["name"].removeprefix("headsmith-")] = each
        return objects


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    folder, token, authority = tmp_path_factory.mktemp("cluster"), secrets.token_hex(16), trustme.CA()
    port, storage, peers = free_port(), f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}"
    identity, signer = folder / "identity.pem", folder / "signer.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(identity)
    authority.private_key_pem.write_to_path(signer)
    authority.cert_pem.write_to_path(folder / "authority.pem")
    (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
    server = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "authority.pem"}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (folder / "config").write_text(json.dumps(config))
    etcd = [
        "etcd",
        f"--data-dir={folder}/etcd",
        f"--listen-client-urls={storage}",
        f"--advertise-client-urls={storage}",
    ]
    etcd += [
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
    ]
    api_server = [
        "kube-apiserver",
        f"--etcd-servers={storage}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={port}",
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=10.0.0.0/24",
        f"--tls-cert-file={identity}",
        f"--tls-private-key-file={identity}",
        f"--token-auth-file={folder}/tokens.csv",
        "--service-account-issuer=https://127.0.0.1",
        f"--service-account-key-file={signer}",
        f"--service-account-signing-key-file={signer}",
    ]

    cluster = Cluster(folder)
    with ExitStack() as stack:
        log = stack.enter_context((folder / "log").open("w"))
        for command in (etcd, api_server):
            stack.callback(stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log)).kill)
        eventually(cluster.is_ready)
        yield cluster
