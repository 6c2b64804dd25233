"""Tokens and TLS. Servers and clients read the same environment variables, since an orchestrator is both."""

import hmac
import ipaddress
import os
import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import grpc

from headsmith.core.errors import AccessError, InputError

AUTHORIZATION_KEY = "authorization"
MIN_TOKEN_CHARACTERS = 16
TOKEN = re.compile(r"[!-~]{1,1024}")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True)
class Security:
    token: str = field(default="", repr=False)
    certificate: bytes | None = field(default=None, repr=False)
    """A server's identity, which it also presents to the servers that it calls."""
    key: bytes | None = field(default=None, repr=False)
    authority: bytes | None = field(default=None, repr=False)
    """Whom a client trusts. Without it, the public authorities."""
    client_authority: bytes | None = field(default=None, repr=False)
    """With it, a server demands a client certificate that this authority signed."""
    server_name: str = ""
    """The name to expect in servers' certificates, where it is not the one dialled."""
    insecure: bool = False
    """The operator's waiver of TLS and credentials beyond loopback."""

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> Self:
        def read(variable: str) -> bytes | None:
            path = environment.get(variable)
            try:
                return Path(path).read_bytes() if path else None
            except OSError as error:
                raise InputError(f"cannot read {variable} {path}: {error.strerror}") from None

        def authority(variable: str) -> bytes | None:
            content = read(variable)
            if content is not None and b"-----BEGIN CERTIFICATE-----" not in content:
                raise InputError(f"{variable} {environment[variable]} holds no PEM certificate")
            return content

        stored = read("HEADSMITH_TOKEN_FILE")
        token = (environment.get("HEADSMITH_TOKEN", "") if stored is None else stored.decode("latin-1")).strip()
        # An empty file must not quietly turn a server's check off.
        if (token or stored is not None) and not TOKEN.fullmatch(token):
            raise InputError("the token must be 1 to 1024 ASCII characters, with no spaces")
        certificate, key = read("HEADSMITH_TLS_CERT"), read("HEADSMITH_TLS_KEY")
        if (certificate is None) != (key is None):
            raise InputError("set both HEADSMITH_TLS_CERT and HEADSMITH_TLS_KEY, or neither")
        if certificate is not None:
            _check_pair(environment["HEADSMITH_TLS_CERT"], environment["HEADSMITH_TLS_KEY"])
        return cls(
            token=token,
            certificate=certificate,
            key=key,
            authority=authority("HEADSMITH_TLS_CA"),
            client_authority=authority("HEADSMITH_TLS_CLIENT_CA"),
            server_name=environment.get("HEADSMITH_TLS_SERVER_NAME", ""),
            insecure=environment.get("HEADSMITH_INSECURE", "").lower() in ("1", "true", "yes"),
        )

    def server_credentials(self, host: str) -> grpc.ServerCredentials | None:
        """What to listen on `host` with, or None for plaintext. Refuses to expose a server that is not protected."""
        if self.token and len(self.token) < MIN_TOKEN_CHARACTERS:
            raise InputError(f"the token has {len(self.token)} characters; it needs {MIN_TOKEN_CHARACTERS} or more")
        protected = self.certificate and (self.token or self.client_authority)
        if not (protected or is_loopback(host) or self.insecure):
            raise InputError(
                f"listening on {host} needs TLS (HEADSMITH_TLS_CERT, HEADSMITH_TLS_KEY) and either HEADSMITH_TOKEN "
                "or HEADSMITH_TLS_CLIENT_CA; pass --insecure to waive that"
            )
        if self.certificate and self.key:
            identity = [(self.key, self.certificate)]
            return grpc.ssl_server_credentials(identity, self.client_authority, self.client_authority is not None)
        if self.client_authority:
            raise InputError("HEADSMITH_TLS_CLIENT_CA needs HEADSMITH_TLS_CERT and HEADSMITH_TLS_KEY")
        return None

    def wants_tls(self, host: str) -> bool:
        """Whether to dial a host with TLS, where its address does not say."""
        return bool(self.authority or self.certificate) or not (is_loopback(host) or self.insecure)

    def channel_credentials(self) -> grpc.ChannelCredentials:
        return grpc.ssl_channel_credentials(self.authority, self.key, self.certificate)

    def metadata(self) -> tuple[tuple[str, str], ...]:
        return ((AUTHORIZATION_KEY, f"Bearer {self.token}"),) if self.token else ()

    def authorize(self, header: str) -> None:
        """Refuse a call whose `authorization` header does not hold the token."""
        scheme, _, token = header.partition(" ")
        if self.token and not (scheme.lower() == "bearer" and hmac.compare_digest(token.encode(), self.token.encode())):
            raise AccessError("the token is wrong" if header else "a token is needed: set HEADSMITH_TOKEN")


def _check_pair(certificate: str, key: str) -> None:
    """gRPC would report a bad pair only as a port that cannot be opened."""
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except ssl.SSLError:
        raise InputError(f"{certificate} and {key} are not a PEM certificate and its unencrypted key") from None
