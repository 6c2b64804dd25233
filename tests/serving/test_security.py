import grpc
import numpy as np
import pytest
import trustme

from benchmarks.cluster import metric
from headsmith.color.client import ColorClient
from headsmith.color.server import ColorServer
from headsmith.core.errors import AccessError, InputError, UnavailableError
from headsmith.core.serving.replicas import Target
from headsmith.core.serving.security import Security
from tests.serving.support import HeldStage, is_serving, small_job

TOKEN = "0123456789abcdef-test"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("tls"), trustme.CA()
    leaf = authority.issue_cert("127.0.0.1", "heads.test")
    contents = {
        "ca": authority.cert_pem.bytes(),
        "other_ca": trustme.CA().cert_pem.bytes(),
        "cert": leaf.cert_chain_pems[0].bytes(),
        "key": leaf.private_key_pem.bytes(),
        "other_key": authority.issue_cert("other.test").private_key_pem.bytes(),
        "token": f"{TOKEN}\n".encode(),
        "empty": b"",
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return {name: str(folder / name) for name in contents}


@pytest.fixture
def security(files):
    """Settings as the environment would give them, where a file is named by its key in `files`."""
    return lambda **values: Security.from_environment(
        {f"HEADSMITH_{name.upper()}": files.get(value, value) for name, value in values.items()}
    )


IDENTITY = {"tls_cert": "cert", "tls_key": "key"}


def test_only_the_token_over_tls_gets_in_and_refusals_do_no_harm(serve, bare_pack, security):
    stage, job = HeldStage(), small_job(bare_pack)
    server = serve(ColorServer, stage, bare_pack, security=security(**IDENTITY, token_file="token"), health_port=0)
    for settings, error, message in (
        ({"tls_ca": "ca"}, AccessError, "a token is needed"),
        ({"tls_ca": "ca", "token": TOKEN[:-1]}, AccessError, "the token is wrong"),
        ({"token": TOKEN}, UnavailableError, "may want TLS"),
        ({"tls_ca": "other_ca", "token": TOKEN}, UnavailableError, "not trusted"),
        ({"tls_ca": "ca", "token": TOKEN, "tls_server_name": "other.test"}, UnavailableError, "another name"),
    ):
        with pytest.raises(error, match=message):
            ColorClient(server.address, security(**settings)).recolor(job)
    assert not stage.calls
    assert metric(server, "headsmith_requests_total", code="UNAUTHENTICATED") == 2
    assert metric(server, "headsmith_received_bytes_total") == 0
    client = ColorClient(server.address, security(tls_ca="ca", token=TOKEN, tls_server_name="heads.test"))
    np.testing.assert_array_equal(client.recolor(job), 255 - job.albedo)


def test_the_health_port_is_plaintext_and_serves_nothing_else(serve, bare_pack, security):
    server = serve(ColorServer, HeldStage(), bare_pack, security=security(**IDENTITY, token=TOKEN), health_port=0)
    assert is_serving(server.health_port) and is_serving(server.health_port, "liveness")
    with grpc.insecure_channel(f"127.0.0.1:{server.health_port}") as channel, pytest.raises(grpc.RpcError) as refusal:
        channel.unary_unary("/headsmith.v1.ColorService/Recolor")(b"")
    assert refusal.value.code() is grpc.StatusCode.UNIMPLEMENTED


def test_a_client_certificate_serves_instead_of_a_token(serve, bare_pack, security):
    server = serve(ColorServer, HeldStage(), bare_pack, security=security(**IDENTITY, tls_client_ca="ca"))
    job = small_job(bare_pack)
    with pytest.raises(UnavailableError):
        ColorClient(server.address, security(tls_ca="ca")).recolor(job)
    assert ColorClient(server.address, security(**IDENTITY, tls_ca="ca")).recolor(job).shape == job.albedo.shape


def test_a_tls_client_is_told_of_a_plaintext_server(serve, bare_pack, security):
    server = serve(ColorServer, HeldStage(), bare_pack)
    with pytest.raises(UnavailableError, match="put http://"):
        ColorClient(server.address, security(tls_ca="ca")).recolor(small_job(bare_pack))


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "heads.test", ""])
def test_beyond_loopback_needs_tls_and_a_credential_or_the_waiver(host, security):
    for too_little in ({}, {"token": TOKEN}, IDENTITY, {"insecure": "0"}):
        with pytest.raises(InputError, match="--insecure"):
            security(**too_little).server_credentials(host)
    assert security(**IDENTITY, token=TOKEN).server_credentials(host) is not None
    assert security(**IDENTITY, tls_client_ca="ca").server_credentials(host) is not None
    assert security(insecure="1").server_credentials(host) is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"token": "short"}, "16 or more"),
        ({"token": "two words that are long"}, "no spaces"),
        ({"token_file": "empty"}, "1 to 1024"),
        ({"token_file": "no-such-file"}, "cannot read HEADSMITH_TOKEN_FILE"),
        ({"tls_cert": "cert"}, "set both"),
        ({"tls_cert": "cert", "tls_key": "other_key"}, "not a PEM certificate and its"),
        ({"tls_client_ca": "ca"}, "needs HEADSMITH_TLS_CERT"),
        ({**IDENTITY, "tls_client_ca": "empty"}, "holds no PEM"),
    ],
)
def test_a_mistake_in_the_settings_stops_the_server(settings, message, security):
    with pytest.raises(InputError, match=message):
        security(**settings).server_credentials("127.0.0.1")


@pytest.mark.parametrize(
    ("address", "settings", "tls"),
    [
        ("localhost:1", {}, False),
        ("[::1]:1", {}, False),
        ("heads.test:1", {"token": TOKEN}, True),
        ("heads.test:1", {"insecure": "1"}, False),
        ("http://heads.test:1", {"tls_ca": "ca"}, False),
        ("https://localhost:1", {}, True),
        ("localhost:1", {"tls_ca": "ca"}, True),
    ],
)
def test_a_client_leaves_the_machine_in_plaintext_only_when_told_to(address, settings, tls, security):
    assert (Target.parse(address, security(**settings)).credentials is not None) == tls


@pytest.mark.parametrize("address", ["", "host", "host:", "host:0", "host:99999", "unix:///a", "a:1/b", "u@a:1", "[:1"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(InputError, match="HOST:PORT"):
        Target.parse(address, Security())


def test_secrets_stay_out_of_reprs(security):
    assert not any(secret in repr(security(**IDENTITY, token=TOKEN)) for secret in (TOKEN, "PRIVATE"))
