import pytest

from headsmith.core.options import Options
from headsmith.core.template import Template
from tests.export.cast import NAMES, Exported, cast_recipe

EVERY_LOD = Options(size=512, lods=(0, 1, 2, 3))


@pytest.fixture(scope="session", params=NAMES)
def head(request, pack, pipeline, make_recipe):
    """Each head of the cast in turn, read back from its files."""
    return Exported.read(pipeline.generate(cast_recipe(request.param, make_recipe, pack.manifest), EVERY_LOD))


@pytest.fixture(scope="session")
def reference(pipeline, make_recipe):
    """A head outside the cast, with which the others must agree."""
    return Exported.read(pipeline.generate(make_recipe(seed=777), EVERY_LOD))


@pytest.fixture(scope="session")
def template(pack):
    return Template.load(pack)
