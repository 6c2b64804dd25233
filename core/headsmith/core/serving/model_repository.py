"""The files that make a pack's folder a Triton model repository. They do not decide a head, so have no hashes."""

import shutil
from pathlib import Path
from typing import Any, get_args

from google.protobuf import text_format
from tritonclient.grpc.model_config_pb2 import ModelConfig

from headsmith.core.errors import PackError
from headsmith.core.inference import NetworkName, model_file
from headsmith.core.pack import Pack

NETWORKS: tuple[NetworkName, ...] = get_args(NetworkName)
HASH_CHARACTERS = 12
MAX_BATCH = 8
MAX_QUEUED_REQUESTS = 128
BATCHING_DELAY_MICROSECONDS = 5_000
TRITON_TYPES = {
    "tensor(float)": "TYPE_FP32",
    "tensor(float16)": "TYPE_FP16",
    "tensor(uint8)": "TYPE_UINT8",
    "tensor(int32)": "TYPE_INT32",
    "tensor(int64)": "TYPE_INT64",
}


def pinned_name(pack: Pack, network: NetworkName) -> str:
    """What services ask Triton for: an alias that holds the network's hash.

    Every inference thus proves that the replica that ran it holds this pack's network.
    """
    if model_file(network) not in pack.manifest.files:
        raise PackError(f"the pack at {pack.folder} has no {model_file(network)}")
    return f"{network}-{pack.manifest.files[model_file(network)][:HASH_CHARACTERS]}"


def triton_files(pack: Pack) -> dict[str, bytes]:
    """The configurations for a GPU and for the CPU, the CPU's `model.py`, and the alias of each network."""
    files: dict[str, bytes] = {}
    for network in NETWORKS:
        alias, tensors = pinned_name(pack, network), _tensors(pack, network)
        sha256 = pack.manifest.files[model_file(network)]
        files |= {
            f"{network}/config.pbtxt": _config(network, tensors, "onnxruntime", "KIND_GPU"),
            f"{network}/configs/cpu.pbtxt": _config(network, tensors, "python", "KIND_CPU", sha256=sha256),
            f"{network}/1/model.py": Path(__file__).with_name("triton_model.py").read_bytes(),
            f"{alias}/config.pbtxt": _alias_config(alias, network, tensors),
            f"{alias}/1/.keep": b"",  # Triton wants a folder for the version, though an alias has no content.
        }
    return files


def write_triton_configs(pack: Pack, folder: Path | None = None) -> None:
    """Make the pack's own folder a model repository, or make one in `folder` with copies of its networks."""
    files = triton_files(pack)
    if folder is None:
        folder = pack.folder
    else:
        files |= {model_file(network): pack.read(model_file(network)) for network in NETWORKS}
    for network in NETWORKS:
        for earlier_alias in folder.glob(f"{network}-{'[0-9a-f]' * HASH_CHARACTERS}"):
            shutil.rmtree(earlier_alias)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _tensors(pack: Pack, network: NetworkName) -> dict[str, list[dict[str, Any]]]:
    """The `input` and `output` of a configuration, which leave out the batch axis."""
    import onnxruntime  # Slow to import, and services need only `pinned_name`.

    session = onnxruntime.InferenceSession(pack.read(model_file(network)), providers=["CPUExecutionProvider"])

    def describe(tensor: Any) -> dict[str, Any]:
        if len(tensor.shape) < 2 or isinstance(tensor.shape[0], int) or tensor.type not in TRITON_TYPES:
            found = f"{tensor.name} of {model_file(network)} is {tensor.type} {tensor.shape}"
            raise PackError(f"{found}; Triton needs numbers, a batch axis of any length, and another axis")
        dims = [length if isinstance(length, int) else -1 for length in tensor.shape[1:]]
        return {"name": tensor.name, "data_type": TRITON_TYPES[tensor.type], "dims": dims}

    return {"input": list(map(describe, session.get_inputs())), "output": list(map(describe, session.get_outputs()))}


def _config(name: str, tensors: dict[str, list[dict[str, Any]]], backend: str, kind: str, **parameters: str) -> bytes:
    zeros = {
        each["name"]: {"data_type": each["data_type"], "dims": list(map(abs, each["dims"])), "zero_data": True}
        for each in tensors["input"]
    }
    return _text(
        name=name,
        backend=backend,
        instance_group=[{"count": 1, "kind": kind}],
        dynamic_batching={
            "max_queue_delay_microseconds": BATCHING_DELAY_MICROSECONDS,
            "default_queue_policy": {"max_queue_size": MAX_QUEUED_REQUESTS},
        },
        model_warmup=[{"name": "zeros", "batch_size": 1, "inputs": zeros}],
        parameters={key: {"string_value": value} for key, value in parameters.items()},
        **tensors,
    )


def _alias_config(alias: str, network: str, tensors: dict[str, list[dict[str, Any]]]) -> bytes:
    maps = {f"{side}_map": {each["name"]: each["name"] for each in listed} for side, listed in tensors.items()}
    step = {"model_name": network, "model_version": 1, **maps}
    return _text(name=alias, platform="ensemble", ensemble_scheduling={"step": [step]}, **tensors)


def _text(**fields: Any) -> bytes:
    config = ModelConfig(max_batch_size=MAX_BATCH, **fields)
    return text_format.MessageToString(config, use_short_repeated_primitives=True).encode()
