"""Training a reconstructor on the album."""

import cmath

import cv2
import numpy as np
import torch
from jaxtyping import Float32, Int, UInt8
from torch import Tensor, nn
from torch.nn import functional

from headsmith.core.streams import stream
from headsmith.portrait.crop import Crop
from headsmith.portrait.pixels import to_tensor
from headsmith.portrait.reconstructor import CROP_PIXELS, Reconstructor
from headsmith.training.loop import Loop, ramped
from headsmith.training.portrait.album import Album
from headsmith.training.portrait.muon import Muon
from headsmith.training.portrait.scenery import Scenery

BATCH = 32
FACELESS = 3
"""The last pictures of each batch."""
LOOSE_ODDS = 0.15
TIGHT, LOOSE = (0.02, 0.03, 0.04), (0.15, 0.17, 0.25)
"""Deviations of a crop's centre in half sides, of the logarithm of its size, and of its roll in radians."""
RATES = {"hidden": 0.02, "rest": 0.004}
WEIGHTS = {
    "rough": 10.0,
    "depth": 20.0,
    "relief": 0.3,
    "identity": 1.0,
    "expression": 20.0,
    "colors": 4.0,
    "traits": 3.0,
    "ancestry": 0.2,
}
LEAST_ERROR = 1e-3
RELIEF_METRES = 0.002
RIDGE = 0.01
"""For each example, on evidence of unit variance."""


class ReadingLoop(Loop):
    def __init__(self, name: str, reconstructor: Reconstructor, album: Album, steps: int) -> None:
        self.reconstructor, self.album, self.scenery = reconstructor, album, Scenery()
        self._mean = reconstructor.space.mean.cpu().numpy()
        layers = [each for each in reconstructor.modules() if isinstance(each, nn.Conv2d)]
        hidden = [layer.weight for layer in layers] + [reconstructor.get_parameter("summary.0.weight")]
        rest = [each for each in reconstructor.parameters() if not any(each is weights for weights in hidden)]
        optimizers = {"hidden": Muon(hidden), "rest": torch.optim.Adam(rest, betas=(0.9, 0.98))}
        super().__init__(name, steps, {"reconstructor": reconstructor}, optimizers)

    def step(self, step: int, random: np.random.Generator) -> dict[str, Tensor]:
        for name, optimizer in self.optimizers.items():
            optimizer.param_groups[0]["lr"] = RATES[name] * ramped(step, self.total_steps)
        rows = random.integers(len(self.album.pictures), size=BATCH - FACELESS)
        crops, points = self._examples(rows, random, LOOSE_ODDS)
        faceless = np.array([self._faceless(random) for _ in range(FACELESS)])
        seen = self.reconstructor.train()(self._tensor(np.concatenate([crops, faceless])))
        wanted = {
            name: seen.points.new_tensor(table[rows]) for name, table in vars(self.album).items() if name != "pictures"
        }
        faces, space = slice(len(rows)), self.reconstructor.space
        misses, rough_misses = (each[faces] - each.new_tensor(points) for each in (seen.points, seen.rough_points))
        distances, errors = misses[..., :2].norm(dim=2), seen.errors[faces] + LEAST_ERROR
        relief = wanted["identity"] @ space.identity_modes[..., 2]
        relief = (relief - relief[:, space.on_face].mean(1, keepdim=True)) / RELIEF_METRES
        sizes = space.identity_modes[:, space.on_face].flatten(1).norm(dim=1)
        is_face = (torch.arange(BATCH, device=misses.device) < len(rows)).float()
        losses = {
            "pixels": distances[:, space.on_face].mean().detach() * CROP_PIXELS / 2,
            "landmarks": (distances / errors + (errors / LEAST_ERROR).log()).mean(),
            "rough": rough_misses.norm(dim=2).mean(),
            "depth": misses[..., 2].abs().mean(),
            "relief": (seen.relief[faces] - relief)[:, space.on_face].square().mean(),
            "identity": (seen.identity[faces] - wanted["identity"]).square().mean(0) @ sizes / sizes.sum(),
            "expression": functional.mse_loss(seen.expression[faces], wanted["expression"]),
            "colors": functional.l1_loss(seen.colors[faces], wanted["colors"]),
            "traits": functional.mse_loss(seen.traits[faces], wanted["traits"]),
            "ancestry": -(wanted["ancestry"] * seen.ancestry[faces].log_softmax(1)).sum(1).mean(),
            "presence": functional.binary_cross_entropy_with_logits(seen.presence, is_face),
        }
        self.descend(torch.stack([WEIGHTS.get(name, 1) * loss for name, loss in losses.items()]).sum(), *RATES)
        return losses

    @torch.no_grad()
    def fit_last_layer(self, count: int) -> None:
        """Ridge regression from the trained network's evidence to the true coefficients."""
        reconstructor, random = self.reconstructor.eval(), stream(0, f"{self.name} last layer")
        rows = np.arange(count) % len(self.album.pictures)
        batches = (self._examples(part, random, 0)[0] for part in np.array_split(rows, -(-count // BATCH)))
        evidence = torch.cat([reconstructor.read(self._tensor(crops)).evidence for crops in batches]).double()
        wanted = evidence.new_tensor(np.c_[self.album.identity[rows], self.album.expression[rows]])
        means, spreads = evidence.mean(0), evidence.std(0) + 1e-6
        scores = (evidence - means) / spreads
        curvature = scores.T @ scores / count + RIDGE * torch.eye(len(means), device=means.device)
        weights = torch.linalg.solve(curvature, scores.T @ wanted / count).T / spreads
        reconstructor.weigh.load_state_dict({"weight": weights, "bias": wanted.mean(0) - weights @ means})

    @torch.no_grad()
    def sheet(self) -> UInt8[np.ndarray, "rows columns 3"]:
        """Examples, with the landmarks that are found in them."""
        crops, _ = self._examples(np.arange(BATCH) % len(self.album.pictures), stream(0, "sample sheet"), LOOSE_ODDS)
        points = self.reconstructor.eval()(self._tensor(crops)).points[:, self.reconstructor.space.on_face]
        columns, rows = ((points[..., :2].cpu().numpy() + 1) * CROP_PIXELS / 2).astype(int).clip(0, CROP_PIXELS - 1).T
        crops[np.arange(BATCH), rows, columns] = (0, 255, 0)
        return np.vstack([np.hstack(list(row)) for row in np.split(crops, 4)])

    def _tensor(self, crops: UInt8[np.ndarray, "B side side 3"]) -> Tensor:
        return to_tensor(crops, self.reconstructor.space.mean.device)

    def _examples(
        self, rows: Int[np.ndarray, " B"], random: np.random.Generator, loose_odds: float
    ) -> tuple[UInt8[np.ndarray, "B side side 3"], Float32[np.ndarray, "B K 3"]]:
        crops, points = [], []
        for row in rows:
            shift, growth, roll = LOOSE if random.random() < loose_odds else TIGHT
            x, y, growth, roll = random.standard_normal(4).clip(-2, 2) * (shift, shift, growth, roll)
            crop = self._moved(row, complex(x, y), complex(growth, roll))
            crops.append(self._shot(row, crop, random))
            points.append(crop.from_picture(self.album.points[row]))
        return np.array(crops), np.array(points)

    def _faceless(self, random: np.random.Generator) -> UInt8[np.ndarray, "side side 3"]:
        """Clutter alone, or a head that is far off centre, far too large or too small, or on its side."""
        kind, row = random.integers((6, len(self.album.pictures))).tolist()
        if kind < 2:
            return self.scenery.photograph(self.scenery.backdrop(random), random)
        shift = cmath.rect(random.uniform(0.6, 1.2) if kind < 4 else random.uniform(0, 0.5), random.uniform(0, 7))
        growth = random.choice([-1, 1]) * (random.uniform(0.65, 1.3) if kind == 4 else random.uniform(0, 0.3))
        roll = random.uniform(1.2, 5.1) if kind == 5 else 0
        return self._shot(row, self._moved(row, shift, complex(growth, roll)), random)

    def _moved(self, row: int, shift: complex, turn: complex) -> Crop:
        return Crop.around(self.album.points[row], self._mean).moved(shift, turn)

    def _shot(self, row: int, crop: Crop, random: np.random.Generator) -> UInt8[np.ndarray, "side side 3"]:
        smoothed = cv2.GaussianBlur(self.album.pictures[row], (3, 3), random.uniform(0.35, 0.75))
        return self.scenery.dress(crop.cut(smoothed, CROP_PIXELS), random)
