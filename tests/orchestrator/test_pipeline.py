import threading
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from headsmith.core.errors import InputError
from headsmith.core.images import decode_rgba
from headsmith.core.options import Options
from headsmith.export.thumbnail import BACKGROUND, draw_thumbnail

SMALL = Options(size=512, lods=(2,), engine="unity")
PATIENCE_SECONDS = 60


@pytest.fixture(scope="module")
def head(pipeline, make_recipe):
    return pipeline.generate(make_recipe(features={"weight": 0.5}), SMALL)


def test_stages_side_by_side_give_the_files_of_stages_in_turn(pipeline, head):
    *_, in_turn = pipeline.stream(head.recipe, SMALL)
    assert in_turn.files == head.files
    assert np.array_equal(head.albedo, decode_rgba(head.files["albedo.png"], "albedo")[..., :3])


def test_the_maps_do_not_wait_for_the_meshes(pipeline, head):
    rendering = threading.Event()

    def build(*arguments):
        assert rendering.wait(PATIENCE_SECONDS)
        return pipeline.geometry.build(*arguments)

    def render(*arguments):
        rendering.set()
        return pipeline.rendermap.render(*arguments)

    held = replace(pipeline, geometry=SimpleNamespace(build=build), rendermap=SimpleNamespace(render=render))
    assert held.generate(head.recipe, SMALL).files == head.files


@pytest.mark.parametrize(("stage", "method"), [("geometry", "build"), ("color", "recolor")])
def test_a_stage_on_another_thread_fails_with_its_own_error(pipeline, head, stage, method):
    def refuse(*_):
        raise InputError(f"refused by {stage}")

    with pytest.raises(InputError, match=stage):
        replace(pipeline, **{stage: SimpleNamespace(**{method: refuse})}).generate(head.recipe, SMALL)


def test_a_thumbnail_is_the_same_from_the_file_alone(head):
    picture = draw_thumbnail(head.files["head.glb"], head.albedo)
    assert np.array_equal(picture, draw_thumbnail(head.files["head.glb"]))
    assert 0.25 < (picture != BACKGROUND).any(-1).mean() < 0.6
