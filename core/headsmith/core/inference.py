"""Running a pack's networks in this process."""

from collections.abc import Mapping
from typing import Literal, Protocol

import numpy as np

from headsmith.core.errors import InputError
from headsmith.core.pack import Pack

NetworkName = Literal["rendermap", "color"]


class Network(Protocol):
    """One of a pack's networks, wherever it runs. Every array has a leading batch axis."""

    def run(self, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]: ...


def model_file(name: NetworkName) -> str:
    """Where a pack keeps a network, in Triton's layout."""
    return f"{name}/1/model.onnx"


class EmbeddedNetwork:
    """A network under ONNX Runtime, on a GPU where the installed build offers one."""

    def __init__(self, pack: Pack, name: NetworkName) -> None:
        import onnxruntime  # Slow to import, and not needed where Triton serves.

        settings = onnxruntime.SessionOptions()
        # Heads and maps already run side by side, and one thread gives the same bytes on any number of cores.
        settings.intra_op_num_threads = 1
        available = onnxruntime.get_available_providers()
        providers = [each for each in ("CUDAExecutionProvider", "CPUExecutionProvider") if each in available]
        self._session = onnxruntime.InferenceSession(pack.read(model_file(name)), settings, providers=providers)

    def run(self, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

        names = [output.name for output in self._session.get_outputs()]
        try:
            return dict(zip(names, self._session.run(names, dict(inputs)), strict=True))
        except InvalidArgument as error:
            raise InputError(f"the network cannot take this input: {' '.join(str(error).split())}") from None
