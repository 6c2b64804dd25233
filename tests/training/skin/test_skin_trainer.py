import copy
from dataclasses import replace
from itertools import islice

import numpy as np
import onnxruntime
import pytest
import torch

from headsmith.core.errors import InputError
from headsmith.core.regions import PackMasks
from headsmith.training.skin.critics import ResNet18
from headsmith.training.skin.losses import reconstruction
from headsmith.training.skin.networks import to_images
from headsmith.training.skin.onnx_export import export_color, export_rendermap
from headsmith.training.skin.presets import PRESETS, LossWeights
from headsmith.training.skin.start import start_from_data
from headsmith.training.skin.tasks import ColorTask, RenderMapTask
from headsmith.training.skin.trainer import Trainer

TINY = PRESETS["tiny"]
EVERY_TEXEL = torch.arange(TINY.resolution**2)


@pytest.fixture(scope="module")
def make_task(skins, pack):
    def make(name):
        torch.manual_seed(0)
        if name == "color":
            return ColorTask(skins, PackMasks.load(pack), TINY)
        task = RenderMapTask(skins, TINY)
        start_from_data(task.generator, skins, TINY.starting_persons)
        return task

    return make


@pytest.fixture(scope="module")
def trained(make_task):
    tasks = {name: make_task(name) for name in ("rendermap", "color")}
    for task in tasks.values():
        list(Trainer(task, replace(TINY.rendermap, warm_up_steps=80, warm_up_rate=0.02)).run())
    return tasks


@pytest.mark.parametrize("name", ["rendermap", "color"])
def test_training_lowers_the_error_on_new_people(make_task, trained, name):
    before, after = (
        reconstruction(task.batch(np.random.default_rng(5), 16, EVERY_TEXEL[::5])).item()
        for task in (make_task(name), trained[name])
    )
    assert after < 0.9 * before


@pytest.mark.parametrize("loss", ["adversarial", "feature_matching", "perceptual", "attribute"])
def test_each_of_the_papers_losses_moves_the_generator_by_itself(make_task, monkeypatch, loss):
    monkeypatch.setattr(ResNet18, "pretrained", lambda stages: ResNet18(stages).eval().requires_grad_(False))
    weights = LossWeights(**dict.fromkeys(vars(LossWeights()), 0) | {loss: 1})
    task = make_task("rendermap")
    before = task.generator.fine.features.clone()
    list(Trainer(task, replace(TINY.rendermap, warm_up_steps=0, steps=1, weights=weights)).run())
    assert not torch.equal(task.generator.fine.features, before)


@pytest.mark.parametrize("stop", [2, 4])
def test_a_resumed_run_ends_where_an_unbroken_one_does(make_task, tmp_path, stop):
    schedule = replace(TINY.rendermap, warm_up_steps=3, steps=3)
    unbroken, broken, resumed = (Trainer(make_task("rendermap"), schedule) for _ in range(3))
    list(unbroken.run())
    list(islice(broken.run(), stop))
    broken.save(tmp_path / "run.safetensors", "key")
    resumed.resume(tmp_path / "run.safetensors", "key")
    assert len(list(resumed.run())) == 6 - stop
    assert resumed.history == unbroken.history
    assert torch.equal(resumed.task.generator.fine.features, unbroken.task.generator.fine.features)


def test_another_runs_checkpoint_and_a_damaged_one_are_refused(make_task, tmp_path):
    trainer, path = Trainer(make_task("color"), TINY.color), tmp_path / "run.safetensors"
    trainer.save(path, "key")
    with pytest.raises(InputError, match="other data or settings"):
        trainer.resume(path, "another")
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged"):
        trainer.resume(path, "key")


def test_the_exported_generator_matches_and_its_rows_are_independent(trained, skins):
    generator, random = trained["rendermap"].generator, np.random.default_rng(1)
    examples = skins.draw(random, 3)
    examples.cohorts[0] = 0
    inputs = {
        "shape_map": examples.shape_maps.repeat(8, 1).repeat(8, 2),
        "style": examples.styles,
        "cohort": examples.cohorts,
    }
    session = onnxruntime.InferenceSession(export_rendermap(generator, skins.style_modes, len(skins.ancestries)))
    exported = session.run(None, inputs)
    with torch.no_grad():
        expected = to_images(generator(*map(torch.from_numpy, inputs.values()), EVERY_TEXEL).unflatten(2, (128, 128)))
    alone = session.run(None, {name: array[1:2] for name, array in inputs.items()})
    for got, wanted, single in zip(exported, expected, alone, strict=True):
        assert np.abs(got.astype(int) - wanted.numpy()).mean() < 0.3
        assert np.abs(got[1:2].astype(int) - single).max() <= 1


def test_the_exported_colour_network_shifts_only_what_changes_colour(trained):
    session = onnxruntime.InferenceSession(export_color(copy.deepcopy(trained["color"].generator)))
    albedo, source = np.random.default_rng(0).integers(0, 256, (2, 1, 128, 128, 3), np.uint8)
    target = source.copy()
    target[:, :64] = (70, 45, 35)
    (shift,) = session.run(None, {"albedo": albedo, "source_colors": source, "target_colors": target})
    assert shift[:, :64].any()
    assert not shift[:, 64:].any()


@pytest.mark.external
def test_the_published_resnet_weights_fit_and_see_edges():
    flat = torch.full((1, 3, 64, 64), 0.5)
    striped = flat + 0.3 * (torch.arange(64) // 4 % 2 - 0.5)
    network = ResNet18.pretrained(4)
    assert network(flat)[-1].shape == (1, 512, 2, 2)
    assert network(striped)[0].mean() > network(flat)[0].mean()
