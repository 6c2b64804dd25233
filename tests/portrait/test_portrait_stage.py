"""The shipped weights, in this process and through a server."""

import cv2
import grpc
import numpy as np
import pytest
import safetensors.torch
import skimage.data
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from headsmith.core.controls import Controls
from headsmith.core.errors import InputError, PackError
from headsmith.core.pack import Pack
from headsmith.core.palette import to_levels
from headsmith.core.serving.server import ServerSettings
from headsmith.geometry.shape_model import ShapeModel
from headsmith.portrait.camera import FRAME_METRES, Camera
from headsmith.portrait.client import PortraitClient
from headsmith.portrait.face_space import USUAL_DISTANCE_METRES
from headsmith.portrait.picture_file import encode_frames
from headsmith.portrait.server import PortraitServer
from headsmith.portrait.sitting import Sitting
from headsmith.portrait.weights import WEIGHTS_FILE, Weights
from headsmith.v1.portrait_service_pb2 import RenderPortraitRequest
from headsmith.v1.portrait_service_pb2_grpc import PortraitServiceStub

SIZE = 64


@pytest.fixture(scope="module")
def server(stage, pack):
    server = PortraitServer(stage, pack, ServerSettings(drain_seconds=0)).start()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def weights(pack):
    return Weights.load(pack)


def portrait(stage, subject, **sitting):
    (frame,) = stage.portray(subject, Sitting(**{"size": SIZE, "yaw": np.degrees(0.3), **sitting}))
    return frame


def difference(first, second):
    return np.abs(first.astype(float) - cv2.resize(second, first.shape[:2], interpolation=cv2.INTER_AREA)).mean()


def test_each_portrait_is_most_like_its_own_head(stage, cast, mesh_render):
    renders = [mesh_render(number) for number in range(len(cast.members))]
    for number, member in enumerate(cast.members):
        made = portrait(stage, member.recipe)
        assert np.argmin([difference(made, each) for each in renders]) == number


@pytest.mark.parametrize("expression", [{"jawOpen": 0.8}, {"jawOpen": 1.4}, {"smile": 1}])
def test_a_portrait_has_the_expression_of_the_mesh_even_beyond_training(stage, cast, mesh_render, expression):
    mouth = np.s_[36:58, 14:42]
    made = portrait(stage, cast.members[1].recipe, expression=expression)[mouth]
    posed, resting = (
        cv2.resize(mesh_render(1, expression=each), (SIZE, SIZE), interpolation=cv2.INTER_AREA)[mouth]
        for each in (expression, None)
    )
    assert np.abs(made.astype(float) - posed).mean() < np.abs(made.astype(float) - resting).mean()


def test_a_fantasy_colour_carries_over(stage, make_recipe):
    red, green, blue = portrait(stage, make_recipe(skin="#40a050"), yaw=0)[34, 24].tolist()
    assert green > red + 30 < green > blue + 20


def test_a_normal_map_holds_unit_normals_that_face_the_camera(stage, make_recipe):
    normals = portrait(stage, make_recipe(), kind="normal", yaw=0)[20:44, 24:40] / 127.5 - 1
    assert np.linalg.norm(normals, axis=2) == pytest.approx(1, abs=0.03)
    assert normals[:, :3, 0].mean() < -0.1 < 0.1 < normals[:, -3:, 0].mean() < normals[..., 2].mean()


def test_a_turntable_goes_once_round(stage, make_recipe):
    frames = list(stage.portray(make_recipe(), Sitting(size=32, yaw=0, frames=4)))
    assert len(frames) == 4
    assert np.array_equal(frames[1], portrait(stage, make_recipe(), size=32, yaw=90))


@settings(max_examples=10)
@given(st.integers(0, 1000), st.floats(-1, 1), st.floats(-0.3, 0.3))
def test_exact_landmarks_give_back_the_head_and_its_pose(weights, seed, yaw, pitch):
    space, camera = weights.space, Camera(yaw, pitch, USUAL_DISTANCE_METRES)
    identity = torch.tensor(np.random.default_rng(seed).standard_normal((1, 48)), dtype=torch.float32)
    marks = space.landmarks(identity, torch.zeros(1, 52))[0].numpy()
    points = torch.tensor((camera.project(marks) - (0.5, 0.5, 0)) * (FRAME_METRES, FRAME_METRES, 1)).float()
    solved = space.solve(points[None], torch.full((1, len(marks)), 1e-4))
    assert -solved.rotation[0, 2].numpy() == pytest.approx(camera.axes[2], abs=0.06)
    assert torch.cosine_similarity(solved.identity[:, 1:], identity[:, 1:]) > 0.75


def test_a_fitted_recipe_is_nearest_to_the_head_in_the_picture(stage, pack, cast, mesh_render):
    model = ShapeModel(pack)
    faces = np.array([model.face_signature(member.recipe) for member in cast.members])
    for number, member in enumerate(cast.members):
        fitted = stage.fit(encode_frames([mesh_render(number)]), Controls())
        assert np.linalg.norm(faces - model.face_signature(fitted), axis=1).argmin() == number
        assert to_levels(fitted.colors.skin) == pytest.approx(to_levels(member.recipe.colors.skin), abs=25)


def test_a_small_tilted_face_in_a_wide_jpeg_gives_much_the_same_head(stage, pack, mesh_render, photo):
    tilt = np.add(cv2.getRotationMatrix2D((128, 128), 15, 1), [[0, 0, 500], [0, 0, 40]])
    wide = cv2.warpAffine(mesh_render(0), tilt, (800, 450), borderValue=(107, 107, 112))
    jpeg = cv2.imencode(".jpg", wide[..., ::-1])[1].tobytes()
    first, second = (ShapeModel(pack).face_signature(stage.fit(each, Controls())) for each in (photo, jpeg))
    assert np.linalg.norm(first - second) < 0.7


@pytest.mark.parametrize("skin", ["porcelain", "ebony", "#40a050"])
def test_no_skin_is_pulled_toward_a_middle_tone(stage, make_recipe, skin):
    recipe = make_recipe(skin=skin)
    fitted = stage.fit(encode_frames([portrait(stage, recipe, size=96)]), Controls())
    assert to_levels(fitted.colors.skin) == pytest.approx(to_levels(recipe.colors.skin), rel=0.1, abs=12)


def test_a_black_and_white_picture_gives_skin_a_hue(stage, mesh_render):
    grey = cv2.imencode(".png", cv2.cvtColor(mesh_render(0), cv2.COLOR_RGB2GRAY))[1].tobytes()
    red, _, blue = to_levels(stage.fit(grey, Controls()).colors.skin)
    assert red > 1.2 * blue


def test_given_controls_are_kept(stage, photo):
    fitted = stage.fit(photo, Controls.parse(age=77, ancestry="asian", eyes="#112233", details={"stubble": 0}))
    assert (fitted.cohort.age, fitted.cohort.ancestry) == (77, {"asian": 1})
    assert (fitted.colors.eyes, fitted.details.stubble) == ("#112233", 0)


@pytest.mark.parametrize("name", ["coffee", "chelsea", "text", "blank", "speck"])
def test_a_picture_with_no_face_is_refused(stage, name):
    made = {"blank": np.full((200, 200, 3), 150, np.uint8), "speck": np.zeros((1, 1, 3), np.uint8)}
    picture = made[name] if name in made else getattr(skimage.data, name)()
    with pytest.raises(InputError, match="no face was found"):
        stage.fit(cv2.imencode(".png", picture[..., ::-1] if picture.ndim == 3 else picture)[1].tobytes(), Controls())


def test_inversion_carries_a_pictures_marks_into_another_pose(stage, mesh_render):
    marked = mesh_render(0, yaw=0)
    cv2.circle(marked, (128, 72), 7, (30, 60, 220), -1)
    frames = list(stage.portray(encode_frames([marked]), Sitting(size=SIZE, frames=12, expression={"jawOpen": 0.5})))
    columns = [np.nonzero(frame[..., 2] > frame[..., 0].astype(int) + 30)[1] for frame in frames[:2]]
    assert columns[0].mean() == pytest.approx(32, abs=2)
    assert columns[1].mean() < columns[0].mean() - 4


def test_a_server_gives_what_this_process_does(stage, server, make_recipe, photo):
    client, sitting = PortraitClient(server.address), Sitting(size=32, expression={"smile": 1}, pitch=0, frames=2)
    assert np.array_equal(*(list(each.portray(make_recipe(), sitting)) for each in (client, stage)))
    assert client.fit(photo, Controls(age=30)) == stage.fit(photo, Controls(age=30))
    with pytest.raises(InputError, match="not a whole PNG"):
        client.fit(b"no picture", Controls())
    with pytest.raises(PackError, match="needs pack"):
        list(client.portray(make_recipe().replace(pack="0"), sitting))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "give recipe_json or picture"),
        ({"recipe_json": "{"}, "JSON"),
        ({"picture": b"x", "size_pixels": 9}, "size 9"),
        ({"picture": b"x", "kind": 7}, "kind 7"),
        ({"picture": b"x", "yaw_degrees": np.nan}, "yaw"),
    ],
)
def test_a_server_names_the_cause_of_a_bad_request(server, fields, cause):
    with grpc.insecure_channel(server.address) as channel, pytest.raises(grpc.RpcError) as failure:
        list(PortraitServiceStub(channel).RenderPortrait(RenderPortraitRequest(**fields)))
    assert failure.value.code() is grpc.StatusCode.INVALID_ARGUMENT
    assert cause in failure.value.details()


def test_the_weights_are_small_and_survive_a_round_trip(pack, weights):
    stored = (pack.folder / WEIGHTS_FILE).read_bytes()
    assert len(stored) <= 10**7
    assert weights.to_bytes() == stored


def test_weights_for_other_shapes_or_of_another_kind_are_refused(pack, tmp_path):
    reshaped = pack.manifest.replace(files=pack.manifest.files | {"shape_model.safetensors": "0"})
    with pytest.raises(PackError, match="other shapes"):
        Weights.load(Pack(pack.folder, reshaped))
    with pytest.raises(PackError, match="train-portraits"):
        Weights.load(Pack(tmp_path, pack.manifest))
    safetensors.torch.save_file({}, tmp_path / "newer", {"portrait": '{"format": 2}'})
    for path in (tmp_path / "newer", pack.folder / "rig.safetensors", pack.folder / "manifest.json"):
        with pytest.raises(InputError, match="not portrait weights"):
            Weights.load(pack, path)
