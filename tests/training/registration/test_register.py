import json

import cv2
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from headsmith.cli.main import run
from headsmith.core.errors import InputError
from headsmith.core.mesh_files import read_mesh
from headsmith.core.surface import smoothstep
from headsmith.core.template import Template
from headsmith.geometry.shape_model import ShapeModel
from headsmith.training.registration.landmarks import read_landmarks
from headsmith.training.registration.prior import Prior, face_weights
from headsmith.training.registration.register import face_distance, register
from headsmith.training.registration.surface import Surface
from headsmith.training.registration.textures import AtlasBaker
from tests.training.scans import Z_UP, as_scan, resampled


@pytest.fixture(scope="module")
def prior(pack):
    return Prior.of(Template.load(pack), ShapeModel(pack).basis)


@pytest.fixture(scope="module")
def truth(pack, make_recipe):
    return ShapeModel(pack).vertices(make_recipe(seed=5, age=60, gender="male")).astype(float)


def face_error(prior, vertices, truth):
    """The mean distance of each vertex of the face from its own true place, which also counts sliding."""
    return face_weights(prior.template, prior.mean) @ np.linalg.norm(vertices - truth, axis=1)


def test_a_bust_with_hair_a_collar_and_eyeballs_in_inches_and_any_pose(prior, truth):
    scalp = prior.region("scalp")
    hairy = truth + 0.02 * smoothstep(0.3, 1, scalp)[:, None] * prior.softened(prior.surface.normals, 5)
    shoulders = trimesh.creation.icosphere(3).apply_scale((0.24, 0.13, 0.11)).apply_translation((0, -0.29, -0.09))
    collar = trimesh.creation.torus(0.075, 0.012).apply_transform(
        trimesh.geometry.align_vectors((0, 0, 1), (0, 1, 0.3))
    )
    eyes = [trimesh.creation.icosphere(2, 0.014).apply_translation((side * 0.032, 0, 0)) for side in (-1, 1)]
    bust = trimesh.util.concatenate(
        [resampled(prior.template, hairy), shoulders, collar.apply_translation((0, -0.14, -0.09)), *eyes]
    )
    turn = Rotation.random(rng=1)
    bust.vertices = turn.apply(bust.vertices) / 0.0254 + 40

    registration = register(prior, as_scan(bust))
    wrapped = turn.inv().apply(registration.pose.to_mesh(registration.vertices) - 40) * 0.0254
    assert (registration.units, registration.open_eyes) == ("inches", True)
    assert face_distance(prior, registration.vertices, registration.skin) < 2e-4
    assert face_error(prior, wrapped, truth) < 0.002
    skull = Surface(truth, prior.template.triangles)
    assert np.median(skull.distances(wrapped[scalp > 0.99])) < 0.006
    assert np.median(skull.distances(wrapped[prior.region("neck") > 0.99])) < 0.001
    assert registration.found[scalp > 0.99].max() == 0


def test_an_inside_out_mesh_of_no_common_unit_gives_its_maps(prior, truth):
    mesh = resampled(prior.template, truth)
    # A frontal projection that lies outside 0..1, with u running down the face and v towards its right.
    uvs = (mesh.vertices[:, 1::-1] * -2.5 + (3.5, -1.5))[mesh.faces[:, [2, 1, 0, 0]]]
    ramp = np.linspace(0, 255, 256).astype(np.uint8)
    albedo = np.dstack(np.broadcast_arrays(ramp[None], ramp[:, None], np.uint8(9)))
    leaning_along_u = np.full((8, 8, 3), (191, 128, 238), np.uint8)
    mesh.vertices, mesh.faces = mesh.vertices * 4.7, mesh.faces[:, ::-1]
    scan = as_scan(mesh, corner_uvs=uvs, materials=({"albedo": albedo, "normal": leaning_along_u},))

    registration = register(prior, scan)
    assert (registration.units, registration.skin_reversed) == (None, True)
    wrapped = registration.pose.to_mesh(registration.vertices) / 4.7
    assert face_error(prior, wrapped, truth) < 0.002
    baker = AtlasBaker(prior.template, 256)
    maps = baker.from_scan(scan, registration)
    cheeks = (baker.raster.bake(prior.region("forehead_cheeks")) > 0.9) & baker.raster.covered
    assert maps["validity"][cheeks].all()
    expected = 255 * (baker.raster.bake(wrapped)[cheeks][:, 1::-1] * -2.5 + 0.5)
    assert abs(maps["albedo"][cheeks][:, :2] - expected).max() < 3
    # Our atlas is upright, so leaning down the face is leaning down the image: green falls.
    assert np.median(maps["normal"][cheeks], axis=0) == pytest.approx((128, 66, 238), abs=8)


def test_landmarks_place_a_face_without_its_head(prior, truth, tmp_path):
    mask = resampled(prior.template, truth)
    mask.update_faces(mask.triangles_center[:, 2] > -0.04)
    mask.vertices = 100 * mask.vertices @ Z_UP.T
    rows = [
        ";".join(
            [
                name.upper(),
                *(f"{value:.3f}".replace(".", ",") for value in 100 * Z_UP @ truth[prior.template.landmarks[name]]),
            ]
        )
        for name in ("nose_tip", "chin", "eye_outer_left", "eye_outer_right")
    ]
    (tmp_path / "marks.csv").write_text("\n".join(["Name;X;Y;Z", *rows]))
    registration = register(prior, as_scan(mask), read_landmarks(tmp_path / "marks.csv", prior.template.landmarks))
    assert registration.units == "centimetres"
    assert face_error(prior, registration.pose.to_mesh(registration.vertices) @ Z_UP / 100, truth) < 0.002


@pytest.mark.parametrize(("row", "cause"), [("snout,1,2,3", "line 2: unknown landmark"), ("chin,1,,3", "line 2: x, y")])
def test_a_bad_landmark_is_named_by_its_line(tmp_path, row, cause):
    (tmp_path / "marks.csv").write_text(f"name,x,y,z\n{row}\n")
    with pytest.raises(InputError, match=cause):
        read_landmarks(tmp_path / "marks.csv", ["chin"])


@pytest.mark.parametrize(
    "mesh",
    [
        trimesh.creation.icosphere(4).apply_scale((0.08, 0.12, 0.1)),
        trimesh.creation.box(),
        trimesh.Trimesh(np.zeros((300, 3)), np.arange(300).reshape(-1, 3), process=False),
    ],
    ids=["egg", "box", "point"],
)
def test_what_is_no_head_is_refused(mesh, tmp_path, capsys):
    mesh.export(tmp_path / "thing.stl")
    assert run(["fit", str(tmp_path / "thing.stl"), "-o", str(tmp_path / "out")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "thing.stl" in line and "not a head" in line
    assert not (tmp_path / "out").exists()


def test_fit_gives_the_recipe_the_head_and_the_wrap_in_the_mesh_s_frame(prior, truth, pack, make_recipe, tmp_path):
    mesh = resampled(prior.template, truth)
    mesh.vertices = 1000 * mesh.vertices @ Z_UP.T
    mesh.visual.vertex_colors = (150, 100, 80, 255)
    mesh.export(tmp_path / "scan.ply")
    out = tmp_path / "out"
    assert (
        run(["fit", str(tmp_path / "scan.ply"), "-o", str(out), "--size", "512", "--lod", "2", "--lips", "#804040"])
        == 0
    )
    wrapped = read_mesh(out / "wrapped.obj")
    assert np.array_equal(wrapped.polygons, prior.template.polygons)
    assert face_error(prior, wrapped.vertices @ Z_UP / 1000, truth) < 0.002
    recipe = json.loads((out / "recipe.json").read_text())
    assert (recipe["colors"]["skin"], recipe["colors"]["lips"]) == ("#966450", "#804040")
    assert recipe["cohort"]["gender"] > 0.7 and recipe["cohort"]["age"] > 45
    model, original = ShapeModel(pack), make_recipe(seed=5, age=60, gender="male")
    assert np.linalg.norm(model.face_signature(type(original).read(out)) - model.face_signature(original)) < 1.5
    assert cv2.imread(str(out / "wrapped_albedo.png"))[256, 200].tolist() == [80, 100, 150]
    assert (out / "head.glb").stat().st_size > 0
