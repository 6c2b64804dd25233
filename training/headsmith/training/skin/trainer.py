"""The training steps of MUNCH 4.4, for either generator."""

from dataclasses import asdict

import numpy as np
import torch
from jaxtyping import Int64, UInt8
from torch import Tensor

from headsmith.core.streams import stream
from headsmith.training.loop import Loop, ramped
from headsmith.training.skin.critics import ResNet18
from headsmith.training.skin.losses import Batch, Critics, reconstruction, to_srgb
from headsmith.training.skin.networks import to_images
from headsmith.training.skin.presets import Schedule
from headsmith.training.skin.tasks import Task

ADAM_BETAS = (0.9, 0.99)
CRITIC_BETAS = (0.5, 0.99)
SHEET_PERSONS = 6
SHEET_PIXELS = 256


class Trainer(Loop):
    def __init__(self, task: Task, schedule: Schedule, device: torch.device | str = "cpu") -> None:
        self.task, self.schedule, self.device = task, schedule, device
        self.critics = Critics(task.channels, task.classes, schedule).to(device)
        self.perceiver = (
            ResNet18.pretrained(schedule.perceptual_stages).to(device) if schedule.weights.perceptual else None
        )
        optimizers = {
            "generator": torch.optim.Adam(task.generator.parameters(), betas=ADAM_BETAS, fused=True),
            "critics": torch.optim.Adam(self.critics.parameters(), schedule.critic_rate, CRITIC_BETAS, fused=True),
        }
        networks = {"generator": task.generator, "critics": self.critics}
        super().__init__(task.name, schedule.warm_up_steps + schedule.steps, networks, optimizers)
        self._cumulative = np.cumsum(task.importance.ravel(), dtype=np.float64)

    def step(self, step: int, random: np.random.Generator) -> dict[str, Tensor]:
        warming = step < self.schedule.warm_up_steps
        for parameter in self.task.settled_parameters():
            parameter.requires_grad_(not warming)
        self.optimizers["generator"].param_groups[0]["lr"] = self._rate(step)
        return self._warm_up(random) if warming else self._contest(random)

    @torch.no_grad()
    def sheet(self) -> UInt8[np.ndarray, "rows columns 3"]:
        """The wanted albedos, the made ones, then any other maps that were made."""
        task = self.task
        lines = torch.arange(0, task.size, max(1, task.size // SHEET_PIXELS), device=self.device)
        batch = task.batch(stream(0, "sample sheet"), SHEET_PERSONS, (lines[:, None] * task.size + lines).flatten())
        view = batch.windows([len(lines)])[0]
        rows = [(255 * to_srgb(maps)).clamp(0, 255).byte().permute(0, 2, 3, 1) for maps in (view.wanted, view.made)]
        if task.channels > 3:
            _, normal, *greys = to_images(view.made)
            rows += [normal, *(grey[..., None].expand_as(normal) for grey in greys)]
        return np.vstack([np.hstack(list(row.cpu().numpy())) for row in rows])

    def _rate(self, step: int) -> float:
        rate, length = self.schedule.warm_up_rate, self.schedule.warm_up_steps
        if step >= length:
            rate, length, step = self.schedule.rate, self.schedule.steps, step - length
        return rate * ramped(step, length)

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
        self.descend(torch.stack(list(own_losses.values())).sum(), "critics")
        return losses | own_losses

    def _improve_generator(self, batch: Batch, losses: dict[str, Tensor]) -> dict[str, Tensor]:
        losses = {"reconstruction": reconstruction(batch), **losses, **batch.extra_losses}
        weights = asdict(self.schedule.weights)
        self.descend(torch.stack([weights.get(name, 1) * loss for name, loss in losses.items()]).sum(), "generator")
        return losses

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
