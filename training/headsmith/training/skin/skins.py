"""The endless training set: shapes from the shape model, with blends of the data set's skins on the skin model."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from jaxtyping import Bool, Float, Float32, Int64
from scipy.special import ndtr
from torch import Tensor

from headsmith.core.cohort import OLDEST_YEARS, YOUNGEST_YEARS, Cohort
from headsmith.core.pack import Pack
from headsmith.core.palette import TONE_DEVIATIONS, to_levels, tone_of
from headsmith.core.raster import AtlasRaster
from headsmith.core.streams import stream
from headsmith.core.template import Template
from headsmith.geometry.shape_model import MM_PER_METRE, ShapeModel
from headsmith.rendermap.network import cohort_input
from headsmith.training.dataset.store import Dataset
from headsmith.training.skin.complexion import TRAITS, Complexion, Persons
from headsmith.training.skin.networks import FIRST_SHARE, SHAPE_CELLS, SHAPE_MAP_SIZE, TONE
from headsmith.training.skin.presets import Preset, SkinSource
from headsmith.training.skin.sources import Sources
from headsmith.training.skin.zones import Face

BLENDED_SKINS = 4
OWN_SHAPE_SHARE = 0.1
"""Of examples, those that are one source skin on the head that it came with."""
ANY_TONE_SHARE = 0.3
"""Of examples, those whose tone ignores their ancestry, as a user may ask."""
MIXED_ANCESTRY_SHARE = 0.2
BETWEEN_GENDERS_SHARE = 0.2
GUTTER_IMPORTANCE = 0.05
FACE_IMPORTANCE = 3
FEATURE_IMPORTANCE = 20
"""How often a texel is trained on, beside one of the scalp or neck."""
ANY_TONE_RANGE = (-0.05, 1.05)
"""Clipped afterwards, so that the two end tones are seen too."""


@dataclass(frozen=True, eq=False)
class Examples:
    shape_maps: Float32[np.ndarray, "P 16 16 3"]
    styles: Float32[np.ndarray, "P S"]
    """The skin model's draws, then the code of the blend of source skins."""
    cohorts: Float32[np.ndarray, "P A+4"]
    blends: Float32[np.ndarray, "P sources"]
    typical: Bool[np.ndarray, " P"]
    """Whether the shape was drawn for the cohort and the tone for the ancestry, so that the one tells of the other."""

    def with_tones(self, tones: Float[np.ndarray, " P"]) -> "Examples":
        cohorts = self.cohorts.copy()
        cohorts[:, TONE] = tones
        return replace(self, cohorts=cohorts)


class Skins:
    def __init__(
        self, dataset: Dataset, pack: Pack, preset: Preset, kind: SkinSource, device: torch.device | str = "cpu"
    ) -> None:
        self.size, self.ancestries, self.device = preset.resolution, pack.manifest.ancestries, device
        self.template = Template.load(pack)
        self.face = Face(self.template, self.size)
        self.model = Complexion(self.face)
        self.sources = Sources.load(dataset, self.face, self.model, self.ancestries, kind, preset.source_modes)
        self.skin_tones = self.sources.skin_tones(self.ancestries, kind)
        self.style_modes = self.model.draw_count + self.sources.codes.shape[1]
        self._fields = self.tensor(self.model.fields.reshape(-1, self.size**2).T)
        self._residuals = torch.from_numpy(self.sources.residuals).flatten(0, 1).to(device)
        self._own_parts = np.eye(len(self.sources.heads)) - self.sources.typical(self.sources.cohorts)

        shape_model, random = ShapeModel(pack), stream(0, "training shapes")
        raster = AtlasRaster.of(self.template, SHAPE_MAP_SIZE)

        def shape_map(vertices: Float32[np.ndarray, "V 3"]) -> np.ndarray:
            baked = raster.bake(MM_PER_METRE * (vertices - shape_model.mean))
            return cv2.resize(baked, (SHAPE_CELLS, SHAPE_CELLS), interpolation=cv2.INTER_AREA)

        cohorts = [self._draw_cohort(random) for _ in range(preset.shapes)]
        identities = random.standard_normal((preset.shapes, pack.manifest.identity_modes)).tolist()
        self.shape_maps = np.array(
            [shape_map(shape_model.shape(*each)) for each in zip(cohorts, identities, strict=True)]
        )
        self._cohorts = np.array([cohort_input(self.ancestries, cohort, 0) for cohort in cohorts])
        self._own_shape_maps = np.array([shape_map(dataset.vertices(head)) for head in self.sources.heads])

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array, np.float32)).to(self.device)

    def draw(self, random: np.random.Generator, count: int) -> Examples:
        picks = random.integers(len(self._cohorts), size=count)
        shape_maps, cohorts = self.shape_maps[picks], self._cohorts[picks]
        draws = random.standard_normal((count, self.model.draw_count))
        typical = random.random(count) >= ANY_TONE_SHARE
        usual = self._usual_tones(cohorts[:, FIRST_SHARE:], ndtr(draws[:, TRAITS.index("tone")] / TONE_DEVIATIONS))
        cohorts[:, TONE] = np.where(typical, usual, random.uniform(*ANY_TONE_RANGE, count).clip(0, 1))

        shares = np.zeros((count, len(self.sources.heads)))
        if self.sources.heads:
            chosen = random.integers(shares.shape[1], size=(count, BLENDED_SKINS))
            shares[np.arange(count)[:, None], chosen] = random.standard_normal(chosen.shape) / np.sqrt(BLENDED_SKINS)
            own = random.random(count) < OWN_SHAPE_SHARE
            typical &= ~own
            shares[own] = np.eye(shares.shape[1])[chosen[own, 0]]
            shape_maps[own], cohorts[own] = self._own_shape_maps[chosen[own, 0]], self.sources.cohorts[chosen[own, 0]]
        styles = np.hstack([draws, shares @ self.sources.codes]).astype(np.float32)
        blends = self.sources.typical(cohorts) + shares @ self._own_parts
        return Examples(shape_maps, styles, cohorts, blends.astype(np.float32), typical)

    def maps(self, examples: Examples, texels: Int64[Tensor, " T"]) -> Float32[Tensor, "P 7 T"]:
        """The examples' true maps at some texels, which are counted row by row."""
        tones, ages, genders = examples.cohorts[:, TONE:FIRST_SHARE].T
        weights = self.model.weights(Persons(tones, ages, genders, examples.styles[:, : self.model.draw_count]))
        learned = torch.einsum("ps,tsc->pct", self.tensor(examples.blends), self._residuals[texels].float())
        return self.tensor(weights) @ self._fields[texels].T + learned

    def importance(self) -> Float32[np.ndarray, "R R"]:
        """How often to train on each texel: the eyes and lips most, the face next, and gutters least."""
        zones = self.model.zones
        features = zones["lip_edge"] + zones["lips"] + zones["lid_rims"] + zones["nostrils"]
        weights = GUTTER_IMPORTANCE + self.face.raster.covered * (
            1 + FACE_IMPORTANCE * self.face.region("face") + FEATURE_IMPORTANCE * features.clip(0, 1)
        )
        return np.asarray(weights, np.float32)

    def _draw_cohort(self, random: np.random.Generator) -> Cohort:
        ancestry: dict[str, float] = {}
        if self.ancestries:
            share = random.random() if random.random() < MIXED_ANCESTRY_SHARE else 1.0
            first, second = (self.ancestries[index] for index in random.integers(len(self.ancestries), size=2))
            ancestry = {first: 1.0} if first == second else {first: share, second: 1 - share}
        gender = random.random() if random.random() < BETWEEN_GENDERS_SHARE else float(random.integers(2))
        return Cohort(age=random.uniform(YOUNGEST_YEARS, OLDEST_YEARS), gender=gender, ancestry=ancestry)

    def _usual_tones(self, shares: Float[np.ndarray, "P A"], positions: Float[np.ndarray, " P"]) -> np.ndarray:
        if not self.ancestries:
            return positions
        ends = [[to_levels(self.skin_tones[name][end]) for end in (0, -1)] for name in self.ancestries]
        lightest, darkest = (shares @ tone_of(np.array(ends))).T
        return np.asarray(lightest + positions * (darkest - lightest))
