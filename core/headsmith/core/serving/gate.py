"""What every call to a server passes through: the token, admission, the status of its error, metrics and the log."""

import logging
import time
import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from headsmith.core.errors import HeadsmithError, InputError
from headsmith.core.serving.call import MAX_CALL_SECONDS, REQUEST_ID_KEY, SERVED_CALL, Call
from headsmith.core.serving.logs import log_event
from headsmith.core.serving.metrics import Metrics
from headsmith.core.serving.security import AUTHORIZATION_KEY, Security
from headsmith.core.serving.status import status_of
from headsmith.core.serving.workers import Workers

HEALTH_PREFIX = "/grpc.health.v1.Health/"


class Gate(grpc.ServerInterceptor):
    def __init__(
        self, service: str, security: Security, workers: Workers, metrics: Metrics, light_methods: Collection[str]
    ) -> None:
        self._service, self._security, self._workers, self._metrics = service, security, workers, metrics
        self._stalled_since: dict[grpc.ServicerContext, float] = {}
        self._light_methods = {"ServerReflectionInfo", *light_methods}

    def intercept_service(self, continuation: Callable[[Any], Any], handler_call_details: Any) -> Any:
        handler, method = continuation(handler_call_details), handler_call_details.method
        if handler is None or method.startswith(HEALTH_PREFIX):
            return handler
        # On the wire every call is two streams of bytes. Taking it as such lets a refusal come before any is read.
        return grpc.stream_stream_rpc_method_handler(partial(self._serve, handler, method.rpartition("/")[2]))

    def cancel_stalled(self, seconds: float) -> None:
        """Free the places of callers that have neither sent nor read for this long."""
        for context, since in self._stalled_since.copy().items():
            if time.monotonic() - since > seconds:
                context.cancel()

    def _serve(
        self, handler: Any, method: str, requests: Iterator[bytes], context: grpc.ServicerContext
    ) -> Iterator[bytes]:
        headers = {key: str(value) for key, value in context.invocation_metadata()}
        call = Call(headers.get(REQUEST_ID_KEY, ""), min(context.time_remaining(), MAX_CALL_SECONDS), self._metrics)
        SERVED_CALL.set(call)  # gRPC runs each call in a context of its own.
        if not context.add_callback(call.end):
            call.end()
        start = time.monotonic()
        code, message, fields = grpc.StatusCode.OK, "", {}
        try:
            self._security.authorize(headers.get(AUTHORIZATION_KEY, ""))
            with self._admit(method, call, context), self._metrics.request_seconds(method).time():
                for response in self._respond(handler, self._read(handler, requests, context), context):
                    call.check()
                    content = handler.response_serializer(response)
                    with self._waiting_for(context):
                        yield content
                    self._metrics.sent_bytes.inc(len(content))
        except HeadsmithError as error:
            code, message = status_of(error)
        except (GeneratorExit, grpc.RpcError):
            code = grpc.StatusCode.CANCELLED if call.seconds_left > 0 else grpc.StatusCode.DEADLINE_EXCEEDED
        except Exception:
            code, message = grpc.StatusCode.INTERNAL, f"it failed; its log has the cause, under {call.request_id}"
            fields["traceback"] = traceback.format_exc()
        context.set_code(code)
        context.set_details(message)
        context.set_trailing_metadata(((REQUEST_ID_KEY, call.request_id),))
        self._metrics.requests(method, code.name).inc()
        log_event(
            "call",
            logging.ERROR if code is grpc.StatusCode.INTERNAL else logging.INFO,
            service=self._service,
            request_id=call.request_id,
            method=method,
            code=code.name,
            seconds=round(time.monotonic() - start, 4),
            message=message,
            **fields,
        )

    def _admit(self, method: str, call: Call, context: grpc.ServicerContext) -> AbstractContextManager[None]:
        if method in self._light_methods:
            return nullcontext()
        # A call that is tried again is known by its id. Those that bring none share their host's turn.
        return self._workers.admit(call.request_id if call.is_named else context.peer().rpartition(":")[0])

    @staticmethod
    def _respond(handler: Any, requests: Iterator[Any], context: grpc.ServicerContext) -> Iterator[Any]:
        request = requests if handler.request_streaming else next(requests, None)
        if request is None:
            raise InputError("the call carries no request")
        behavior = handler.unary_unary or handler.unary_stream or handler.stream_unary or handler.stream_stream
        response = behavior(request, context)
        yield from response if handler.response_streaming else (response,)

    def _read(self, handler: Any, requests: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[Any]:
        while True:
            with self._waiting_for(context):
                content = next(requests, None)
            if content is None:
                return
            self._metrics.received_bytes.inc(len(content))
            try:
                yield handler.request_deserializer(content)
            except DecodeError:
                raise InputError("the request is not a message of this method") from None

    @contextmanager
    def _waiting_for(self, context: grpc.ServicerContext) -> Iterator[None]:
        self._stalled_since[context] = time.monotonic()
        try:
            yield
        finally:
            del self._stalled_since[context]
