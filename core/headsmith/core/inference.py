"""Running a pack's networks in this process."""

from collections.abc import Mapping
from typing import Any, Literal, Protocol

import numpy as np

from headsmith.core.background import start
from headsmith.core.errors import InputError
from headsmith.core.pack import Pack

NetworkName = Literal["rendermap", "color"]

GPU_PROVIDER = "CUDAExecutionProvider"


class Network(Protocol):
    """One of a pack's networks, wherever it runs. Every array has a leading batch axis."""

    def run(self, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]: ...


def model_file(name: NetworkName) -> str:
    """Where a pack keeps a network, in Triton's layout."""
    return f"{name}/1/model.onnx"


class EmbeddedNetwork:
    """A network under ONNX Runtime, on a GPU where the installed build offers one. It loads in the background."""

    def __init__(self, pack: Pack, name: NetworkName) -> None:
        self._session = start(_open_session, pack, name)

    @property
    def on_gpu(self) -> bool:
        """False too where ONNX Runtime offered CUDA, failed to start it, and fell back to the CPU."""
        return GPU_PROVIDER in self._session.result().get_providers()

    def run(self, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        session = self._session.result()
        from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

        names = [output.name for output in session.get_outputs()]
        try:
            return dict(zip(names, session.run(names, dict(inputs)), strict=True))
        except InvalidArgument as error:
            raise InputError(f"the network cannot take this input: {' '.join(str(error).split())}") from None


def _open_session(pack: Pack, name: NetworkName) -> Any:
    import onnxruntime  # Slow to import, and not needed where Triton serves.

    settings = onnxruntime.SessionOptions()
    # Heads and maps already run side by side, and one thread gives the same bytes on any number of cores.
    settings.intra_op_num_threads = 1
    # Planning the memory makes a second run twice as slow, and later ones no faster.
    settings.enable_mem_pattern = False
    providers: list[object] = ["CPUExecutionProvider"]
    if GPU_PROVIDER in onnxruntime.get_available_providers():
        onnxruntime.preload_dlls()  # Finds a CUDA and a cuDNN that pip installed.
        # TF32 keeps only 10 bits of each mantissa, and the maps must stay within a level of the CPU's.
        providers.insert(0, (GPU_PROVIDER, {"use_tf32": 0}))
    return onnxruntime.InferenceSession(pack.read(model_file(name)), settings, providers=providers)
