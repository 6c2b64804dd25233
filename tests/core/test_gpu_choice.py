from unittest.mock import Mock

import onnxruntime
import pytest

from headsmith.core.inference import EmbeddedNetwork

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


@pytest.mark.parametrize(
    ("offered", "started", "on_gpu"),
    [([CPU], [CPU], False), ([CUDA, CPU], [CUDA, CPU], True), ([CUDA, CPU], [CPU], False)],
)
def test_a_gpu_is_asked_for_where_offered_and_reported_only_if_it_starts(pack, monkeypatch, offered, started, on_gpu):
    opening = Mock(return_value=Mock(get_providers=lambda: started))
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: offered)
    monkeypatch.setattr(onnxruntime, "preload_dlls", Mock())
    monkeypatch.setattr(onnxruntime, "InferenceSession", opening)
    assert EmbeddedNetwork(pack, "color").on_gpu == on_gpu
    asked = opening.call_args.kwargs["providers"]
    assert [each if isinstance(each, str) else each[0] for each in asked] == offered
