"""Runs the `model.onnx` beside it under Triton's Python backend, for builds of Triton with no ONNX Runtime backend.

Packs hold a copy of this file as `model.py`. It runs in Triton's own environment, where Headsmith is not installed.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        config = json.loads(arguments["model_config"])
        content = Path(__file__).with_name("model.onnx").read_bytes()
        if hashlib.sha256(content).hexdigest() != config["parameters"]["sha256"]["string_value"]:
            raise ValueError("model.onnx is not the file that this configuration was written for")
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1  # Scale with the configuration's instance count instead.
        self._session = onnxruntime.InferenceSession(content, settings, providers=["CPUExecutionProvider"])
        self._inputs = [each["name"] for each in config["input"]]
        self._outputs = [each["name"] for each in config["output"]]

    def execute(self, requests: list[Any]) -> list[Any]:
        """Run the requests that Triton has gathered as one batch."""
        import triton_python_backend_utils as triton  # type: ignore[import-not-found]  # Exists only inside Triton.

        inputs = {
            name: [triton.get_input_tensor_by_name(request, name).as_numpy() for request in requests]
            for name in self._inputs
        }
        results = self._session.run(self._outputs, {name: np.concatenate(rows) for name, rows in inputs.items()})
        ends = np.cumsum([len(rows) for rows in inputs[self._inputs[0]]])[:-1]
        return [
            triton.InferenceResponse([triton.Tensor(name, rows) for name, rows in zip(self._outputs, own, strict=True)])
            for own in zip(*(np.split(result, ends) for result in results), strict=True)
        ]
