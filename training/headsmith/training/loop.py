"""The one training loop: steps, shared gradients and checkpoints, alone or under `torchrun`."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
import safetensors
import safetensors.torch
import torch
from jaxtyping import UInt8
from torch import Tensor, distributed, nn

from headsmith.core.errors import InputError
from headsmith.core.streams import stream
from headsmith.training.processes import rank

CHECKPOINT_FORMAT = "1"
RAMP_STEPS = 50

Losses = dict[str, float]


def ramped(step: int, steps: int) -> float:
    """The share of its learning rate that a phase has: it ramps up, then falls to nothing."""
    return min(1, (step + 1) / min(RAMP_STEPS, steps)) * (1 - step / steps)


class Loop(ABC):
    """Each step's examples come from the step's number, so a resumed run ends where an unbroken one would."""

    def __init__(
        self,
        name: str,
        total_steps: int,
        networks: Mapping[str, nn.Module],
        optimizers: Mapping[str, torch.optim.Optimizer],
    ) -> None:
        self.name, self.total_steps = name, total_steps
        self.networks, self.optimizers = nn.ModuleDict(networks), optimizers
        self.history: list[Losses] = []

    @abstractmethod
    def step(self, step: int, random: np.random.Generator) -> dict[str, Tensor]:
        """Learn from one batch, and give its losses, the most telling first."""

    @abstractmethod
    def sheet(self) -> UInt8[np.ndarray, "rows columns 3"]:
        """Samples of what has been learned, from the same examples every time."""

    def run(self) -> Iterator[Losses]:
        """Take the steps that remain, and give each one's losses."""
        if distributed.is_initialized():
            for tensor in self.networks.state_dict().values():
                distributed.broadcast(tensor, 0)
        while (step := len(self.history)) < self.total_steps:
            losses = self.step(step, stream(step, f"{self.name} step on process {rank()}"))
            self.history.append({name: loss.item() for name, loss in losses.items()})
            if not all(map(math.isfinite, self.history[-1].values())):
                raise InputError(f"training of {self.name} diverged at step {step}: check what it is trained on")
            yield self.history[-1]

    def descend(self, loss: Tensor, *names: str) -> None:
        """One step of the named optimizers, on the gradient averaged over all processes."""
        optimizers = [self.optimizers[name] for name in names]
        for optimizer in optimizers:
            optimizer.zero_grad()
        torch.autograd.backward(loss)
        for optimizer in optimizers:
            for parameter in (each for group in optimizer.param_groups for each in group["params"]):
                if distributed.is_initialized() and parameter.grad is not None:
                    distributed.all_reduce(parameter.grad)
                    parameter.grad /= distributed.get_world_size()
            optimizer.step()

    def save(self, path: Path, run_key: str) -> None:
        tensors = {f"networks/{name}": tensor for name, tensor in self.networks.state_dict().items()}
        for name, optimizer in self.optimizers.items():
            for index, state in optimizer.state_dict()["state"].items():
                tensors |= {f"{name}/{index}/{key}": tensor for key, tensor in state.items()}
        tensors["history"] = torch.frombuffer(bytearray(json.dumps(self.history).encode()), dtype=torch.uint8)
        staged = path.with_suffix(".part")
        contiguous = {name: tensor.contiguous() for name, tensor in tensors.items()}
        safetensors.torch.save_file(contiguous, staged, {"format": CHECKPOINT_FORMAT, "run": run_key})
        staged.replace(path)

    def resume(self, path: Path, run_key: str, otherwise: Callable[[], None] = lambda: None) -> None:
        """Go on from a checkpoint of this run, if there is one."""
        if not path.exists():
            return otherwise()
        try:
            with safetensors.safe_open(path, "pt") as file:
                if file.metadata() != {"format": CHECKPOINT_FORMAT, "run": run_key}:
                    raise InputError(f"{path} is from other data or settings: add --restart to train afresh")
            tensors = safetensors.torch.load_file(path)
        except safetensors.SafetensorError as error:
            raise InputError(f"{path} is damaged ({error}): add --restart to train afresh") from None

        def under(prefix: str) -> dict[str, Tensor]:
            return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}

        self.networks.load_state_dict(under("networks/"))
        for name, optimizer in self.optimizers.items():
            indices = {int(key.partition("/")[0]) for key in under(f"{name}/")}
            state = {index: under(f"{name}/{index}/") for index in indices}
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
        self.history = json.loads(tensors["history"].numpy().tobytes())
        return None
