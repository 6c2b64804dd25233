"""One contract, for stages and sources in this process and behind a server."""

import dataclasses
from contextlib import ExitStack

import numpy as np
import pytest

from headsmith.color.client import ColorClient
from headsmith.color.server import ColorServer
from headsmith.color.stage import ColorService
from headsmith.core.errors import InputError, PackError
from headsmith.core.options import Options
from headsmith.core.serving.server import ServerSettings
from headsmith.core.stages import Recoloring
from headsmith.geometry.client import GeometryClient
from headsmith.geometry.server import GeometryServer
from headsmith.geometry.stage import GeometryService
from headsmith.orchestrator.client import RemoteSource
from headsmith.orchestrator.server import HeadServer
from headsmith.orchestrator.source import Head
from headsmith.rendermap.client import RenderMapClient
from headsmith.rendermap.server import RenderMapServer
from headsmith.rendermap.stage import RenderMapService

OPTIONS = Options(size=512, lods=(2, 3), engine="unreal", shapes="visemes", extras=("masks",), share_parts=True)
ANOTHER_PACK = "0123456789abcdef"


@dataclasses.dataclass
class Chain:
    geometry: object
    rendermap: object
    color: object
    source: object


@pytest.fixture(scope="module")
def embedded(pack, pipeline):
    return Chain(GeometryService(pack), RenderMapService(pack), ColorService(pack), pipeline)


@pytest.fixture(scope="module", params=["embedded", "remote"])
def chain(request, embedded, pack):
    with ExitStack() as stack:

        def address(kind, work):
            server = kind(work, pack, ServerSettings(drain_seconds=0)).start()
            stack.callback(server.stop)
            return server.address

        if request.param == "embedded":
            yield embedded
        else:
            yield Chain(
                GeometryClient(address(GeometryServer, embedded.geometry)),
                RenderMapClient(address(RenderMapServer, embedded.rendermap)),
                ColorClient(address(ColorServer, embedded.color)),
                RemoteSource(address(HeadServer, embedded.source)),
            )


@pytest.fixture(scope="module")
def recipe(make_recipe):
    return make_recipe(seed=3)


@pytest.fixture(scope="module")
def geometry(embedded, recipe):
    return embedded.geometry.build(recipe, OPTIONS)


@pytest.fixture(scope="module")
def maps(embedded, recipe, geometry):
    return embedded.rendermap.render(recipe, geometry.shape_map, 512)


@pytest.fixture(scope="module")
def job(pack, maps):
    paint = np.zeros((64, 64, 4), np.uint8)
    paint[20:30] = (200, 40, 90, 255)
    return Recoloring(pack.digest, maps.albedo, maps.regions, {"skin": "#6b4431", "lips": "#7a3b3b"}, paint)


@pytest.fixture(scope="module")
def head(embedded, recipe):
    return embedded.source.generate(recipe, OPTIONS)


@pytest.fixture(params=["color", "source"])
def recolor(request, chain):
    return getattr(chain, request.param).recolor


def assert_same(actual, expected):
    if isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(actual, expected, strict=True)
    elif dataclasses.is_dataclass(expected):
        assert type(actual) is type(expected)
        assert_same(tuple(vars(actual).values()), tuple(vars(expected).values()))
    elif isinstance(expected, tuple):
        assert isinstance(actual, tuple)
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)
    else:
        assert actual == expected


def test_geometry_is_a_function_of_its_arguments(chain, recipe, geometry):
    assert_same(chain.geometry.build(recipe, OPTIONS), geometry)


def test_maps_are_a_function_of_their_arguments(chain, recipe, geometry, maps):
    assert_same(chain.rendermap.render(recipe, geometry.shape_map, 512), maps)


@pytest.mark.parametrize("left_out", [{}, {"regions": None, "color_map": None}])
def test_a_recolouring_is_a_function_of_its_job(left_out, recolor, embedded, job):
    job = dataclasses.replace(job, **left_out)
    assert_same(recolor(job), embedded.color.recolor(job))


def test_a_head_is_a_function_of_its_recipe_and_options(chain, pack, recipe, head):
    assert chain.source.manifest == pack.manifest
    made = chain.source.generate(recipe, OPTIONS)
    assert (made.recipe, made.files) == (head.recipe, head.files)


def test_a_stream_shows_each_stage_and_then_the_same_head(chain, recipe, head):
    *previews, last = chain.source.stream(recipe, OPTIONS)
    assert [preview.stage for preview in previews] == ["geometry", "rendermap", "color"]
    assert previews[0].files["geometry.glb"].startswith(b"glTF")
    assert previews[2].files["albedo.png"].startswith(b"\x89PNG")
    assert isinstance(last, Head) and last.files == head.files


def test_nothing_serves_another_pack(chain, recipe, geometry, job):
    foreign, foreign_job = recipe.replace(pack=ANOTHER_PACK), dataclasses.replace(job, pack=ANOTHER_PACK)
    for call in (
        lambda: chain.geometry.build(foreign, OPTIONS),
        lambda: chain.rendermap.render(foreign, geometry.shape_map, 512),
        lambda: chain.color.recolor(foreign_job),
        lambda: chain.source.generate(foreign, OPTIONS),
    ):
        with pytest.raises(PackError, match=ANOTHER_PACK):
            call()


@pytest.mark.parametrize("shape", [(64, 64, 3), (128, 128), (128, 128, 4)])
def test_a_wrongly_shaped_shape_map_is_refused(shape, chain, recipe):
    with pytest.raises(InputError, match="shape_map"):
        chain.rendermap.render(recipe, np.zeros(shape, np.float32), 512)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"albedo": np.zeros((512, 256, 3), np.uint8)}, "albedo"),
        ({"albedo": np.zeros((512, 512), np.uint8)}, "albedo"),
        ({"regions": np.zeros((256, 256, 4), np.uint8)}, "regions"),
        ({"colors": {"skin": "red"}}, "rrggbb"),
        ({"colors": {"hair": "#000000"}}, "hair"),
    ],
)
def test_a_bad_recolouring_is_refused(change, message, recolor, job):
    with pytest.raises(InputError, match=message):
        recolor(dataclasses.replace(job, **change))
