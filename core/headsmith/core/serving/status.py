"""Errors as gRPC statuses, and statuses as errors."""

from grpc import StatusCode

from headsmith.core.errors import (
    AccessError,
    HeadsmithError,
    InputError,
    OverloadError,
    PackError,
    UnavailableError,
)

# A status travels in a header, and clients drop a call whose headers pass 8 KiB.
MAX_MESSAGE_CHARACTERS = 600


class DeadlineError(UnavailableError):
    """A call ran out of time."""


class CancelledError(UnavailableError):
    """A call was ended by its caller, or by a server that stopped or gave up waiting."""


class ChangedError(UnavailableError):
    """A file is not the one that its manifest listed."""


class ServerError(HeadsmithError):
    """A server failed by its own fault, or is not a Headsmith server."""


# Subclasses come before their parents.
_CODES: tuple[tuple[type[HeadsmithError], StatusCode], ...] = (
    (InputError, StatusCode.INVALID_ARGUMENT),
    (PackError, StatusCode.FAILED_PRECONDITION),
    (AccessError, StatusCode.UNAUTHENTICATED),
    (OverloadError, StatusCode.RESOURCE_EXHAUSTED),
    (DeadlineError, StatusCode.DEADLINE_EXCEEDED),
    (CancelledError, StatusCode.CANCELLED),
    (ChangedError, StatusCode.ABORTED),
    (UnavailableError, StatusCode.UNAVAILABLE),
)


def status_of(error: HeadsmithError) -> tuple[StatusCode, str]:
    code = next((code for kind, code in _CODES if isinstance(error, kind)), StatusCode.INTERNAL)
    return code, _one_line(str(error))


def error_of(code: StatusCode, details: str, peer: str) -> HeadsmithError:
    """The error to raise for a status from `peer`, which reads like "the server at HOST:PORT"."""
    kind = next((kind for kind, known in _CODES if known is code), ServerError)
    details = _one_line(details)
    if kind is InputError:
        return InputError(details)
    if kind is OverloadError and "larger than max" in details:
        # gRPC reports an oversized message with the status of a full server, but waiting would not help.
        return InputError(f"the message is too large for {peer}: {details}")
    if kind is UnavailableError:
        return UnavailableError(f"{peer} is unavailable: {details}")
    if code is StatusCode.UNIMPLEMENTED:
        return ServerError(f"{peer} is another kind of server: check the address")
    return kind(f"{peer}: {details}")


def _one_line(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text[:MAX_MESSAGE_CHARACTERS])
