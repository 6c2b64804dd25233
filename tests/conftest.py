import pytest
from hypothesis import HealthCheck, settings

from headsmith.core.controls import Controls
from headsmith.core.pack import Pack
from headsmith.core.resolve import resolve
from headsmith.orchestrator.pipeline import Pipeline

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def pack():
    return Pack.open()


@pytest.fixture(scope="session")
def make_recipe(pack):
    return lambda **controls: resolve(Controls.parse(**{"seed": 0, **controls}), pack.manifest)


@pytest.fixture(scope="session")
def pipeline(pack):
    return Pipeline.embedded(pack)
