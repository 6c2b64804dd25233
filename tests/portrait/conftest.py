import pytest

from headsmith.portrait.api import connect
from headsmith.portrait.camera import Camera
from headsmith.portrait.picture_file import encode_frames
from headsmith.portrait.sitting import Sitting
from headsmith.training.portrait.cast import Cast
from headsmith.training.portrait.sitters import Sitter


@pytest.fixture(scope="session")
def stage():
    return connect()


@pytest.fixture(scope="session")
def cast(pack, make_recipe):
    """People whom the weights have not seen."""
    return Cast.make(pack, [make_recipe(seed=seed) for seed in range(6)])


@pytest.fixture(scope="session")
def mesh_render(cast):
    """A picture that the generator had no part in."""

    def render(number, yaw=0.3, expression=None, size=256):
        weights = Sitting(expression=expression).shape_weights()
        return Sitter(cast.members[number], weights, Camera(yaw)).studio_picture(cast, size)

    return render


@pytest.fixture(scope="session")
def photo(mesh_render):
    return encode_frames([mesh_render(0)])
