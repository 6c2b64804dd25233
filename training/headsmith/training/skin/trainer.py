"""The one training loop (MUNCH 4.4), for either generator, alone or under `torchrun`."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
import safetensors
import safetensors.torch
import torch
from jaxtyping import Int64
from torch import Tensor, distributed, nn

from headsmith.core.errors import InputError
from headsmith.core.streams import stream
from headsmith.training.skin.critics import ResNet18
from headsmith.training.skin.losses import Batch, Critics, reconstruction
from headsmith.training.skin.presets import Schedule
from headsmith.training.skin.tasks import Task

CHECKPOINT_FORMAT = "1"
ADAM_BETAS = (0.9, 0.99)
CRITIC_BETAS = (0.5, 0.99)
RAMP_STEPS = 50

Losses = dict[str, float]


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


class Trainer:
    """Each step's examples come from the step's number, so a resumed run ends where an unbroken one would."""

    def __init__(self, task: Task, schedule: Schedule, device: torch.device | str = "cpu") -> None:
        self.task, self.schedule, self.device = task, schedule, device
        self.critics = Critics(task.channels, task.classes, schedule).to(device)
        self.perceiver = (
            ResNet18.pretrained(schedule.perceptual_stages).to(device) if schedule.weights.perceptual else None
        )
        self.networks = nn.ModuleDict({"generator": task.generator, "critics": self.critics})
        self.optimizers = {
            "generator": torch.optim.Adam(task.generator.parameters(), betas=ADAM_BETAS, fused=True),
            "critics": torch.optim.Adam(self.critics.parameters(), schedule.critic_rate, CRITIC_BETAS, fused=True),
        }
        self.history: list[Losses] = []
        self.total_steps = schedule.warm_up_steps + schedule.steps
        self._cumulative = np.cumsum(task.importance.ravel(), dtype=np.float64)

    def run(self) -> Iterator[Losses]:
        """Take the steps that remain, and give each one's losses."""
        if distributed.is_initialized():
            for tensor in self.networks.state_dict().values():
                distributed.broadcast(tensor, 0)
        while (step := len(self.history)) < self.total_steps:
            random = stream(step, f"{self.task.name} step on process {rank()}")
            warming = step < self.schedule.warm_up_steps
            for parameter in self.task.settled_parameters():
                parameter.requires_grad_(not warming)
            self.optimizers["generator"].param_groups[0]["lr"] = self._rate(step)
            losses = self._warm_up(random) if warming else self._contest(random)
            self.history.append({name: loss.item() for name, loss in losses.items()})
            if not all(map(math.isfinite, self.history[-1].values())):
                raise InputError(f"training of {self.task.name} diverged at step {step}: check the data set's maps")
            yield self.history[-1]

    def _rate(self, step: int) -> float:
        """Each phase ramps up, then falls to nothing."""
        rate, length = self.schedule.warm_up_rate, self.schedule.warm_up_steps
        if step >= length:
            rate, length, step = self.schedule.rate, self.schedule.steps, step - length
        return rate * min(1, (step + 1) / min(RAMP_STEPS, length)) * (1 - step / length)

    def _warm_up(self, random: np.random.Generator) -> dict[str, Tensor]:
        texels = torch.from_numpy(self._scatter(random, self.schedule.warm_up_texels)).to(self.device)
        batch = self.task.batch(random, self.schedule.warm_up_persons, texels)
        return self._improve_generator(batch, {})

    def _contest(self, random: np.random.Generator) -> dict[str, Tensor]:
        windows = [self._window(random, stride) for stride in self.schedule.strides]
        batch = self.task.batch(random, self.schedule.persons, torch.cat([window.flatten() for window in windows]))
        views = batch.windows([len(window) for window in windows])
        self.critics.requires_grad_(False)
        losses = self._improve_generator(batch, self.critics.generator_losses(batch, views, self.perceiver))
        self.critics.requires_grad_(True)
        own_losses = self.critics.own_losses(batch, views)
        self._descend("critics", torch.stack(list(own_losses.values())).sum())
        return losses | own_losses

    def _improve_generator(self, batch: Batch, losses: dict[str, Tensor]) -> dict[str, Tensor]:
        losses = {"reconstruction": reconstruction(batch), **losses, **batch.extra_losses}
        weights = asdict(self.schedule.weights)
        self._descend("generator", torch.stack([weights.get(name, 1) * loss for name, loss in losses.items()]).sum())
        return losses

    def _descend(self, name: str, loss: Tensor) -> None:
        self.optimizers[name].zero_grad()
        torch.autograd.backward(loss)
        if distributed.is_initialized():
            for parameter in self.networks[name].parameters():
                if parameter.grad is not None:
                    distributed.all_reduce(parameter.grad)
                    parameter.grad /= distributed.get_world_size()
        self.optimizers[name].step()

    def _scatter(self, random: np.random.Generator, count: int) -> Int64[np.ndarray, " count"]:
        return np.asarray(np.searchsorted(self._cumulative, np.sort(random.random(count)) * self._cumulative[-1]))

    def _window(self, random: np.random.Generator, stride: int) -> Int64[Tensor, "side side"]:
        """A square of every `stride`th texel, about one that is drawn by its importance."""
        size = self.task.size
        side = min(self.schedule.window, size // stride)
        centre = np.array(divmod(int(self._scatter(random, 1)[0]), size))
        corner = np.clip(centre - side * stride // 2, 0, size - side * stride) + random.integers(stride, size=2)
        rows, columns = (start + stride * torch.arange(side, device=self.device) for start in corner.tolist())
        return torch.as_tensor(rows[:, None] * size + columns)

    def save(self, path: Path, run_key: str) -> None:
        tensors = {f"networks/{name}": tensor for name, tensor in self.networks.state_dict().items()}
        for name, optimizer in self.optimizers.items():
            for index, state in optimizer.state_dict()["state"].items():
                tensors |= {f"{name}/{index}/{key}": tensor for key, tensor in state.items()}
        tensors["history"] = torch.frombuffer(bytearray(json.dumps(self.history).encode()), dtype=torch.uint8)
        staged = path.with_suffix(".part")
        safetensors.torch.save_file(tensors, staged, {"format": CHECKPOINT_FORMAT, "run": run_key})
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
