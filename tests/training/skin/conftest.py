import numpy as np
import pytest
import torch

from headsmith.core.raster import AtlasRaster
from headsmith.core.template import Template
from headsmith.geometry.cohort_terms import term_count
from headsmith.geometry.shape_model import ShapeModel
from headsmith.training.dataset.store import DatasetIndex, HeadRecord, RegisteredHead, write_head, write_index
from headsmith.training.skin.presets import PRESETS
from headsmith.training.skin.skins import Skins

SIZE = 128
HEADS = 10


@pytest.fixture(scope="session")
def make_dataset(pack, make_recipe, tmp_path_factory):
    """Heads from the default pack. Their skins have black hair, a blue collar, light from one side and a flush."""
    torch.set_num_threads(1)
    template, shapes = Template.load(pack), ShapeModel(pack)
    raster = AtlasRaster.of(template, SIZE)
    x, y, _ = raster.bake(template.vertices).transpose(2, 0, 1)

    def albedo(number):
        flush = 0.04 * (number % 3 - 1) * np.exp(-(((abs(x) - 0.04) ** 2 + (y + 0.04) ** 2) / 0.015**2))
        skin = np.array((200, 155, 130) if number % 2 else (110, 72, 54)) * np.exp(x[..., None] * 2)
        skin = skin * np.exp(flush[..., None] * (-0.25, -1, -0.95))
        skin[y > 0.06], skin[y < -0.13] = 15, (30, 60, 200)
        return skin.clip(0, 255).astype(np.uint8)

    def make(bare=False):
        folder, records = tmp_path_factory.mktemp("dataset"), []
        for number in range(HEADS):
            labels = {
                "age": 20 + 6 * number,
                "gender": number // 2 % 2,
                "ancestry": {("south", "north")[number % 2]: 1},
            }
            vertices = shapes.vertices(make_recipe(seed=number, age=labels["age"], gender=labels["gender"]))
            maps = {} if bare else {"albedo": albedo(number), "validity": np.full((SIZE, SIZE), 255, np.uint8)}
            record = HeadRecord(name=f"head {number}", **{} if bare else labels)
            records.append(write_head(folder, number, RegisteredHead(record, vertices, np.ones(len(vertices)), maps)))
        basis, ancestries = shapes.basis, 0 if bare else 2
        borrowed = {
            "mean": basis.mean,
            "cohorts": basis.cohorts[: term_count(ancestries)],
            "modes": basis.modes[:4],
            "sliders": basis.sliders[:1],
        }
        features = pack.manifest.features[:1]
        index = DatasetIndex(resolution=SIZE, heads=records, credits=("Test heads",), features=features)
        return write_index(folder, index, template, borrowed=borrowed)

    return make


@pytest.fixture(scope="session")
def dataset(make_dataset):
    return make_dataset()


@pytest.fixture(scope="session")
def skins(dataset, pack):
    return Skins(dataset, pack, PRESETS["tiny"], "painted")
