"""Calling a service that has replicas: in turn, and again after a failure that another try may not meet.

Trying again is safe for every method here, since each is a pure function of its request.
"""

import itertools
import json
import random
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar, cast
from urllib.parse import urlsplit

import grpc
import tenacity

from headsmith.core.document import quote
from headsmith.core.errors import InputError, OverloadError, PackError, UnavailableError
from headsmith.core.serving.call import MAX_CALL_SECONDS, REQUEST_ID_KEY, Call, current_call
from headsmith.core.serving.logs import log_event, silence_grpc
from headsmith.core.serving.security import Security
from headsmith.core.serving.status import ChangedError, DeadlineError, error_of

Client = TypeVar("Client")
Result = TypeVar("Result")

FIRST_BACKOFF_SECONDS = 0.03
LONGEST_BACKOFF_SECONDS = 2.0
BRIEF_TRIES = 4
"""Beyond one for each address, where waiting is unlikely to help."""

CHANNEL_OPTIONS = (
    # gRPC's default pins every call to the first address that a name has.
    ("grpc.service_config", json.dumps({"loadBalancingConfig": [{"round_robin": {}}]})),
    ("grpc.service_config_disable_resolution", 1),
    ("grpc.dns_min_time_between_resolutions_ms", 1_000),
    ("grpc.dns_ares_query_timeout", 4_000),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    ("grpc.min_reconnect_backoff_ms", 5_000),  # Despite its name, the time that a connection may take to open.
    ("grpc.use_local_subchannel_pool", 1),  # Or a new client would inherit an old one's failure.
)
# A server that vanished without closing its connections is noticed within the sum of these.
KEEPALIVE_OPTIONS = (
    ("grpc.keepalive_time_ms", 15_000),
    ("grpc.keepalive_timeout_ms", 15_000),
    ("grpc.http2.ping_timeout_ms", 15_000),
    ("grpc.http2.max_pings_without_data", 0),
)


@dataclass(frozen=True)
class Target:
    """One address, and how to dial it."""

    address: str
    credentials: grpc.ChannelCredentials | None
    options: tuple[tuple[str, Any], ...]

    @classmethod
    def parse(cls, text: str, security: Security) -> Self:
        """`HOST:PORT`, after `http://` to insist on plaintext or `https://` to insist on TLS."""
        try:
            url = urlsplit(text if "://" in text else f"//{text}")
            host, port = url.hostname, url.port
        except ValueError:
            host = port = None
        if not (host and port) or url.scheme not in ("", "http", "https") or url.path.strip("/") or "@" in url.netloc:
            raise InputError(f"the address {quote(text)} must be HOST:PORT, or several with commas between them")
        tls = url.scheme == "https" if url.scheme else security.wants_tls(host)
        named = (("grpc.ssl_target_name_override", security.server_name),) if tls and security.server_name else ()
        return cls(url.netloc, security.channel_credentials() if tls else None, CHANNEL_OPTIONS + named)

    @property
    def url(self) -> str:
        return f"dns:///{self.address}"

    def channel(self) -> grpc.Channel:
        options = self.options + KEEPALIVE_OPTIONS
        if self.credentials:
            return grpc.secure_channel(self.url, self.credentials, options)
        return grpc.insecure_channel(self.url, options)


@dataclass(frozen=True)
class Patience:
    """How long to keep trying before giving up."""

    outage_seconds: float
    overload_seconds: float

    def seconds(self, error: BaseException) -> float:
        return self.overload_seconds if isinstance(error, OverloadError) else self.outage_seconds


# Servers give up soon and pass the status on, so that retries do not multiply along the chain.
SERVER_PATIENCE = Patience(outage_seconds=1.0, overload_seconds=5.0)
CLIENT_PATIENCE = Patience(outage_seconds=90.0, overload_seconds=600.0)


class _Stopwatch:
    """How long one call has been failing. An overload is a sign of life, so an outage is timed from the last."""

    def __init__(self) -> None:
        self._first_failure: float | None = None
        self._last_overload: float | None = None

    def seconds_failing(self, error: BaseException) -> float:
        now = time.monotonic()
        self._first_failure = self._first_failure or now
        if isinstance(error, OverloadError):
            self._last_overload = now
            return now - self._first_failure
        return now - (self._last_overload or self._first_failure)


class Replicas(Generic[Client]):
    """`announce` is given one line as a wait begins: once for each outage, and for the first overload."""

    def __init__(
        self,
        name: str,
        addresses: str,
        connect: Callable[[Target], Client],
        security: Security | None = None,
        patience: Patience = SERVER_PATIENCE,
        announce: Callable[[str], object] = lambda _: None,
    ) -> None:
        silence_grpc()
        self._name, self._patience, self._announce = name, patience, announce
        self._security = Security.from_environment() if security is None else security
        targets = [Target.parse(each.strip(), self._security) for each in addresses.split(",")]
        self._replicas = [(target, connect(target)) for target in targets]
        # Clients that start together should not all begin with the same replica.
        self._turns = itertools.count(random.randrange(len(targets)))
        self._answered = False
        self._announced: dict[type[UnavailableError], BaseException] = {}

    def run(self, attempt: Callable[[Client, Call], Result]) -> Result:
        """The result of the first attempt that succeeds."""
        (result,) = self.stream(lambda client, call: iter([attempt(client, call)]))
        return result

    def stream(self, attempt: Callable[[Client, Call], Iterator[Result]]) -> Generator[Result]:
        """What each attempt yields, until one runs to its end."""
        call, first, stopwatch = current_call(), next(self._turns), _Stopwatch()

        def note_retry(state: tenacity.RetryCallState) -> None:
            call.check()
            call.count_retry(self._name)
            log_event("retry", request_id=call.request_id, message=str(_error(state)))
            if state.attempt_number >= len(self._replicas):
                self._announce_wait(_error(state))

        tries = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type((UnavailableError, PackError)),
            wait=tenacity.wait_random_exponential(FIRST_BACKOFF_SECONDS, LONGEST_BACKOFF_SECONDS),
            stop=lambda state: self._is_hopeless(state, stopwatch),
            sleep=call.sleep,
            before_sleep=note_retry,
            reraise=True,
        )
        for turn, each in enumerate(tries, first):
            target, client = self._replicas[turn % len(self._replicas)]
            with each, self._translated(target, call):
                yield from attempt(client, call)
        self._answered = True
        self._announced.pop(UnavailableError, None)

    def arguments(self, call: Call, seconds: float = MAX_CALL_SECONDS) -> dict[str, Any]:
        """The keywords that give a stub's method the token, and the id and deadline of `call`."""
        return {
            "timeout": min(call.seconds_left, seconds),
            "metadata": (*self._security.metadata(), (REQUEST_ID_KEY, call.request_id)),
        }

    def _is_hopeless(self, state: tenacity.RetryCallState, stopwatch: _Stopwatch) -> bool:
        error = _error(state)
        out_of_patience = stopwatch.seconds_failing(error) >= self._patience.seconds(error)
        if isinstance(error, DeadlineError):
            return True
        if isinstance(error, OverloadError):
            return out_of_patience
        if state.attempt_number < len(self._replicas) + BRIEF_TRIES:
            return False
        return out_of_patience or not self._is_worth_waiting(error)

    def _is_worth_waiting(self, error: BaseException) -> bool:
        # Another replica may have the right pack, but time will not bring it; and an address that has never
        # answered is more likely wrong than restarting.
        return self._answered and not isinstance(error, PackError | ChangedError)

    def _announce_wait(self, error: BaseException) -> None:
        kind = OverloadError if isinstance(error, OverloadError) else UnavailableError
        # `setdefault` is atomic, so of the threads that fail together one speaks.
        if self._is_worth_waiting(error) and self._announced.setdefault(kind, error) is error:
            self._announce(f"{error}; trying again for up to {self._patience.seconds(error):g} s")

    @contextmanager
    def _translated(self, target: Target, call: Call) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as failure:
            call.check()
            code, details = failure.code(), failure.details() or ""
            trailers: Any = failure.trailing_metadata()
            if REQUEST_ID_KEY in dict(trailers or ()):  # The status is a server's own, and not gRPC's.
                self._answered = True
            elif code is grpc.StatusCode.UNAVAILABLE:
                details = _connection_fault(details, tls=target.credentials is not None)
            raise error_of(code, details, f"the {self._name} server at {target.address}") from None


def _error(state: tenacity.RetryCallState) -> BaseException:
    """What the last attempt raised."""
    return cast(BaseException, state.outcome and state.outcome.exception())


def _connection_fault(details: str, tls: bool) -> str:
    """The likely cause of a failure to connect, in a user's words."""
    if "Connection refused" in details:
        return "nothing is listening there"
    if "WRONG_VERSION_NUMBER" in details or (tls and "Handshake read failed" in details):
        return "it does not answer in TLS; for a plaintext server, put http:// before the address"
    if "CERTIFICATE_VERIFY_FAILED" in details:
        return "its certificate is not trusted; set HEADSMITH_TLS_CA to the authority that signed it"
    if "erification" in details:
        return "its certificate is for another name; dial that name, or set HEADSMITH_TLS_SERVER_NAME"
    if "last error" in details and ("Socket closed" in details or "reset by peer" in details):
        wanted = "a client certificate (HEADSMITH_TLS_CERT)" if tls else "TLS (HEADSMITH_TLS_CA)"
        return f"it closed the connection, and may want {wanted}"
    if "timed out" in details or "Timeout occurred" in details:
        return "it does not answer"
    if "errors resolving" in details or "DNS resolution failed" in details:
        return "its name cannot be found"
    return details.rpartition("last error: ")[2]
