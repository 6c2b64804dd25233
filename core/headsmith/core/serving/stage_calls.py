"""Both halves of a call to a stage: arguments and result are encoded, and sent in parts under any message limit."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast, get_type_hints

import grpc

from headsmith.core.errors import InputError
from headsmith.core.serving.call import Call, current_call
from headsmith.core.serving.codec import decode, encode
from headsmith.core.serving.replicas import Replicas
from headsmith.core.serving.security import Security
from headsmith.core.serving.status import ServerError

if TYPE_CHECKING:
    from headsmith.core.serving.server import Server

PART_BYTES = 2**20
MAX_RESULT_BYTES = 512 * 2**20


class Part(Protocol):
    part: bytes


Message = TypeVar("Message", bound=Part)
Result = TypeVar("Result")


class StageCaller:
    """Calls one method of `headsmith.core.stages` on a stage's replicas."""

    def __init__(
        self,
        name: str,
        addresses: str,
        security: Security | None,
        *,
        method: Callable[[grpc.Channel], Any],
        message: Callable[..., Part],
    ) -> None:
        self._name, self._message = name, message
        self._replicas = Replicas(name, addresses, lambda target: method(target.channel()), security)

    def __call__(self, result: type[Result], **arguments: object) -> Result:
        request = encode(arguments)

        def attempt(method: Any, call: Call) -> bytes:
            responses = method(_parts(request, self._message), **self._replicas.arguments(call))
            call.on_end(responses.cancel)
            return _joined(responses, MAX_RESULT_BYTES)

        content = self._replicas.run(attempt)
        try:
            return cast(Result, decode(content, result, "its result"))
        except InputError as error:
            raise ServerError(f"the {self._name} server failed: {error}") from None


def answer(
    server: "Server",
    work: Callable[..., object],
    requests: Iterable[Part],
    max_bytes: int,
    message: Callable[..., Message],
) -> Iterator[Message]:
    """Call `work` with the arguments in `requests`, which must suit its type hints, and stream its result."""
    hints = {key: hint for key, hint in get_type_hints(work).items() if key != "return"}

    def compute() -> bytes:
        # Reading starts only with a worker's turn, so that calls in the queue hold no images.
        arguments = decode(_joined(requests, max_bytes), hints, "the request")
        with current_call().stage(server.service):
            result = work(**arguments)
        return encode(result)

    return _parts(server.workers.run(compute), message)


def _parts(content: bytes, message: Callable[..., Message]) -> Iterator[Message]:
    return (message(part=content[start : start + PART_BYTES]) for start in range(0, len(content), PART_BYTES))


def _joined(messages: Iterable[Part], max_bytes: int) -> bytes:
    parts, size = [], 0
    for message in messages:
        parts.append(message.part)
        size += len(parts[-1])
        if size > max_bytes:
            raise InputError(f"the call is larger than the limit of {max_bytes >> 20} MiB")
    return b"".join(parts)
