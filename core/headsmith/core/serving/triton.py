"""Running a pack's networks in Triton."""

from collections.abc import Mapping
from queue import SimpleQueue

import grpc
import numpy as np
from tritonclient.grpc import InferenceServerClient, InferenceServerException, InferInput, InferResult
from tritonclient.utils import np_to_triton_dtype

from headsmith.core.errors import UnavailableError
from headsmith.core.inference import NetworkName
from headsmith.core.pack import Pack
from headsmith.core.serving.call import Call, current_call
from headsmith.core.serving.model_repository import pinned_name
from headsmith.core.serving.replicas import Replicas, Target
from headsmith.core.serving.security import Security

MAX_RESPONSE_BYTES = 256 * 2**20
# Triton closes connections that ping often, so a timeout is what notices a replica that has vanished.
INFERENCE_SECONDS = 30.0
CHECK_SECONDS = 5.0


class TritonNetwork:
    """A `Network` that runs in any of Triton's replicas that holds this pack's model."""

    def __init__(self, pack: Pack, name: NetworkName, addresses: str, security: Security | None = None) -> None:
        self._model = pinned_name(pack, name)
        self._replicas = Replicas("Triton", addresses, _connect, security)

    def run(self, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        tensors = [
            InferInput(name, array.shape, np_to_triton_dtype(array.dtype)).set_data_from_numpy(array)
            for name, array in inputs.items()
        ]

        def attempt(client: InferenceServerClient, call: Call) -> InferResult:
            outcome: SimpleQueue[InferResult | InferenceServerException] = SimpleQueue()
            pending = client.async_infer(
                self._model,
                tensors,
                lambda result, error: outcome.put(error or result),
                request_id=call.request_id,
                client_timeout=min(call.seconds_left, INFERENCE_SECONDS),
            )
            call.on_end(pending.cancel)
            if isinstance(result := outcome.get(), InferenceServerException):
                raise _Failure(result)
            return result

        with current_call().stage("triton"):
            result = self._replicas.run(attempt)
        # Copied, because the embedded network's arrays can be written to and these cannot.
        return {output.name: result.as_numpy(output.name).copy() for output in result.get_response().outputs}

    def check(self) -> None:
        """Raise unless Triton is up and holds this pack's model."""

        def attempt(client: InferenceServerClient, _: Call) -> None:
            try:
                if not client.is_model_ready(self._model, client_timeout=CHECK_SECONDS):
                    raise UnavailableError(f"Triton does not hold this pack's model {self._model}")
            except InferenceServerException as error:
                raise _Failure(error) from None

        self._replicas.run(attempt)


def _connect(target: Target) -> InferenceServerClient:
    options = [*target.options, ("grpc.max_receive_message_length", MAX_RESPONSE_BYTES)]
    return InferenceServerClient(target.url, creds=target.credentials, channel_args=options)


class _Failure(grpc.RpcError):
    """tritonclient's exception as the gRPC status that a Headsmith server would have given."""

    def __init__(self, error: InferenceServerException) -> None:
        self._code = grpc.StatusCode[(error.status() or "INTERNAL").removeprefix("StatusCode.")]
        self._details: str = error.message()
        if "maximum queue size" in self._details:
            self._code = grpc.StatusCode.RESOURCE_EXHAUSTED
        elif self._code in (grpc.StatusCode.NOT_FOUND, grpc.StatusCode.DEADLINE_EXCEEDED):
            # Another replica may hold this pack's model, or may answer in time.
            self._code = grpc.StatusCode.UNAVAILABLE

    def code(self) -> grpc.StatusCode:
        return self._code

    def trailing_metadata(self) -> tuple[()]:
        return ()

    def details(self) -> str:
        return self._details
