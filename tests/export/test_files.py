"""Presets, extras and shared textures."""

import hashlib
import json
import posixpath
from dataclasses import replace

import cv2
import numpy as np
import pytest
from pxr import Gf, Usd, UsdGeom, UsdShade, UsdSkel, UsdUtils, UsdValidation

from headsmith.core.errors import InputError
from headsmith.core.options import Options
from headsmith.core.raster import AtlasRaster
from headsmith.export.files import Exporter
from headsmith.export.glb import encode_glb
from headsmith.export.neck import Neck
from headsmith.export.preview import geometry_preview, maps_preview
from headsmith.geometry.stage import GeometryService
from headsmith.rendermap.stage import RenderMapService
from tests.export.cast import write_files
from tests.export.gltf import Glb, decode_png, degrees_between, sample, unit

SIX = {"head.glb", "albedo.png", "normal.png", "gloss.png", "specular.png", "recipe.json"}


@pytest.fixture(scope="module")
def stages(pack, make_recipe):
    recipe = make_recipe(seed=4)
    geometry = GeometryService(pack).build(recipe, Options(lods=(1,)))
    return recipe, geometry, RenderMapService(pack).render(recipe, geometry.shape_map, 512)


@pytest.fixture(scope="module")
def export(pack, stages):
    recipe, geometry, maps = stages
    return lambda maps=maps, **options: Exporter(pack).head_files(recipe, geometry, maps, Options(**options))


def role(files, material, name):
    return decode_png(files[json.loads(files["materials.json"])["materials"][material]["textures"][name]])


def test_the_default_is_six_files_that_hold_the_maps(export, stages):
    files, maps = export(), stages[2]
    assert files.keys() == SIX
    for name, levels in {"albedo": 0, "normal": 0, "gloss": 2, "specular": 2}.items():
        assert cv2.absdiff(decode_png(files[f"{name}.png"]), getattr(maps, name)).max() <= levels
    glb = Glb(files["head.glb"])
    assert abs(glb.parts["skin"].orm[..., 0] - maps.occlusion.astype(int)).max() <= 2
    assert glb.parts["tongue"].material["normalTexture"] == glb.parts["skin"].material["normalTexture"]


@pytest.mark.parametrize("engine", ["unity", "unreal"])
def test_a_preset_only_adds_files_and_its_table_names_them_all(export, engine):
    files, plain = export(engine=engine), export()
    assert {name: files[name] for name in SIX} == plain
    table = json.loads(files["materials.json"])["materials"]
    assert table.keys() == Glb(files["head.glb"]).parts.keys()
    named = {path for material in table.values() for path in material["textures"].values()}
    assert named == files.keys() - SIX - {"materials.json"}


def test_unitys_mask_map(export):
    files = export(engine="unity")
    orm = Glb(files["head.glb"]).parts["skin"].orm
    metal, occlusion, _, smoothness = cv2.split(decode_png(files["Skin_MaskMap.png"]))
    assert not metal.any() and np.array_equal(occlusion, orm[..., 0])
    assert (smoothness.astype(int) + orm[..., 1] == 255).all()
    assert files["Skin_Normal.png"] == files["normal.png"]


def test_unreals_orm_specular_and_normals(export):
    files = export(engine="unreal")
    orm = Glb(files["head.glb"]).parts["skin"].orm
    assert np.array_equal(decode_png(files["T_Skin_ORM.png"]), orm[..., :3])
    assert abs(decode_png(files["T_Skin_S.png"]) - orm[..., 3] / 2).max() <= 0.5
    for material in ("skin", "eyes"):
        upright = Glb(files["head.glb"]).parts[material].normal_map
        assert np.array_equal(role(files, material, "normal"), upright ^ np.uint8([0, 255, 0]))


@pytest.mark.parametrize("engine", ["gltf", "unity", "unreal"])
def test_a_known_bump_decodes_with_the_exported_tangents(export, stages, head_raster, engine):
    """Ripples are laid on the face in space, and their slopes taken in the image as a baker would."""
    _, geometry, maps = stages
    wave = np.array([0.6, 0.8, 0]) * 2 * np.pi / 0.03
    height = 0.0015 * np.sin(head_raster.bake(geometry.vertices) @ wave)
    steps = [np.linalg.norm(np.gradient(head_raster.bake(geometry.vertices), axis=axis), axis=2) for axis in (0, 1)]
    down, right = (slope / np.maximum(step, 1e-9) for slope, step in zip(np.gradient(height), steps, strict=True))
    baked = unit(np.dstack([-right, down, np.ones_like(down)]))
    files = export(replace(maps, normal=np.uint8((baked * 127.5 + 127.5).round())), engine=engine)

    skin = Glb(files["head.glb"]).parts["skin"]
    image = skin.normal_map if engine == "gltf" else role(files, "skin", "normal")
    x, y, z = (sample(image, skin.uvs) / 127.5 - 1).T[..., None]
    bitangents = np.cross(skin.normals, skin.tangents[:, :3]) * skin.tangents[:, 3:]
    decoded = x * skin.tangents[:, :3] + y * bitangents * (-1 if engine == "unreal" else 1) + z * skin.normals
    slope = 0.0015 * np.cos(skin.positions @ wave)[:, None] * wave
    expected = skin.normals - slope + skin.normals * (slope * skin.normals).sum(1, keepdims=True)
    face = skin.normals[:, 2] > 0.7
    assert np.median(degrees_between(skin.normals, expected)[face]) > 9
    assert np.median(degrees_between(decoded, expected)[face]) < 3


@pytest.fixture(scope="module")
def head_raster(template):
    return AtlasRaster.of(template, 512)


def test_masks_divide_the_atlas(export, stages):
    files, regions = export(extras=("masks",)), stages[2].regions
    masks = [decode_png(files[f"mask_{name}.png"]) for name in ("lips", "brows", "tongue", "kept", "skin")]
    assert np.array_equal(np.dstack(masks[:4]), regions)
    assert np.array_equal(masks[4], (255 - regions.sum(2, dtype=int)).clip(0))


@pytest.mark.parametrize("engine", ["gltf", "unity", "unreal"])
def test_shared_textures_are_named_by_content_and_every_reference_resolves(export, engine):
    files = export(engine=engine, share_parts=True, extras=("obj",))
    shared = {name for name in files if name.startswith("shared/")}
    assert all(name.endswith(f"-{hashlib.sha256(files[name]).hexdigest()[:12]}.png") for name in shared)
    assert len({files[name] for name in shared}) == len(shared)

    images = Glb(files["head.glb"]).document["images"]
    assert {image["name"].split("_")[0] for image in images if "uri" in image} == {
        "eyes",
        "teeth",
        "lashes",
        "tearline",
    }
    paths = [image["uri"] for image in images if "uri" in image]
    paths += [line.split()[1] for line in files["head.mtl"].decode().splitlines() if line.startswith("map_")]
    for material in json.loads(files.get("materials.json", '{"materials": {}}'))["materials"].values():
        paths += material["textures"].values()
    reached = {posixpath.normpath(f"head/{path}").removeprefix("head/") for path in paths}
    assert shared <= reached <= files.keys()


def test_two_people_share_part_textures(pipeline, make_recipe):
    def shared(seed):
        recipe = make_recipe(seed=seed, age=30, eyes="#52341c", brows="#221914")
        files = pipeline.generate(recipe, Options(size=512, lods=(1,), shapes="none", share_parts=True)).files
        return {name for name in files if name.startswith("shared/")}

    assert len(shared(1) & shared(2)) >= 4


def test_the_obj_is_the_same_surface_in_quads_with_its_seams_closed(export, stages):
    files = export(extras=("obj",))
    rows = [line.split() for line in files["head.obj"].decode().splitlines()]
    positions, uvs = (np.array([row[1:] for row in rows if row[0] == kind], float) for kind in ("v", "vt"))
    skin = stages[1].meshes[0].primitives[0]
    faces = [row[1:] for row in rows if row[0] == "f"][: len(skin.polygons)]
    corners = np.array([[corner.split("/") for corner in face] for face in faces], int) - 1
    assert corners.shape[1] == 4
    assert np.allclose(positions[corners[..., 0]], skin.positions[skin.polygons], atol=1e-6)
    assert np.allclose(uvs[corners[..., 1]] * (1, -1) + (0, 1), skin.uvs[skin.polygons], atol=1e-6)
    edges = np.sort(np.c_[corners[..., 0].ravel(), np.roll(corners[..., 0], 1, 1).ravel()], axis=1)
    _, uses = np.unique(edges, axis=0, return_counts=True)
    assert uses.max() == 2 and (uses == 1).sum() == len(stages[1].meshes[0].neck_ring)
    assert [row[1] for row in rows if row[0] == "usemtl"] == list(Glb(files["head.glb"]).parts)


def test_every_heads_obj_has_the_same_skin_vertices(export, pipeline, make_recipe):
    def skin_faces(files):
        return files["head.obj"].split(b"usemtl skin")[1].split(b"usemtl")[0]

    other = pipeline.generate(make_recipe(seed=9), Options(size=512, lods=(1,), shapes="none", extras=("obj",)))
    assert skin_faces(other.files) == skin_faces(export(extras=("obj",)))


def test_usd_core_opens_the_usd_with_shapes_joints_and_materials(export, tmp_path):
    files = export(extras=("usd",))
    glb, path = Glb(files["head.glb"]), str(write_files(files, tmp_path / "head") / "head.usdc")
    assert export(extras=("usd",))["head.usdc"] == files["head.usdc"]
    stage = Usd.Stage.Open(path)
    assert UsdGeom.GetStageMetersPerUnit(stage) == 1 and UsdGeom.GetStageUpAxis(stage) == "Y"
    _, assets, missing = UsdUtils.ComputeAllDependencies(path)
    assert assets and not missing
    registry = UsdValidation.ValidationRegistry()
    validators = registry.GetOrLoadAllValidators()
    assert [fault.GetMessage() for fault in UsdValidation.ValidationContext(validators).Validate(stage)] == []

    mesh = UsdGeom.Mesh.Get(stage, "/Head/head_mesh")
    subsets = UsdShade.MaterialBindingAPI(mesh).GetMaterialBindSubsets()
    bound = [UsdShade.MaterialBindingAPI(each).ComputeBoundMaterial()[0].GetPrim().GetName() for each in subsets]
    assert bound == list(glb.parts)
    rig = UsdSkel.Skeleton.Get(stage, "/Head/head_rig")
    assert [joint.split("/")[-1] for joint in rig.GetJointsAttr().Get()] == glb.joint_names
    for name, bind in zip(glb.joint_names, rig.GetBindTransformsAttr().Get(), strict=True):
        assert Gf.IsClose(bind.ExtractTranslation(), Gf.Vec3d(*glb.joint_position(name).tolist()), 1e-6)

    animation = UsdSkel.Animation.Get(stage, "/Head/head_rig/rest")
    assert list(animation.GetBlendShapesAttr().Get()) == glb.shape_names
    animation.GetBlendShapeWeightsAttr().Set([float(name == "jawOpen") for name in glb.shape_names], 0)
    UsdSkel.BakeSkinning(stage.Traverse())
    posed = np.concatenate([part.posed(jawOpen=1) for part in glb.parts.values()])
    splits = np.array(UsdGeom.PrimvarsAPI(mesh).GetPrimvar("st").GetIndices())
    baked = np.array(mesh.GetPointsAttr().Get(0))[np.array(mesh.GetFaceVertexIndicesAttr().Get())]
    assert np.allclose(baked, posed[splits], atol=5e-5)


def test_previews_are_light(stages):
    _, geometry, maps = stages
    clay = Glb(geometry_preview(geometry)["geometry.glb"])
    assert not clay.shape_names and "images" not in clay.document
    large = replace(maps, gloss=maps.gloss.repeat(2, 0).repeat(2, 1))
    assert np.array_equal(decode_png(maps_preview(large, ["gloss"])["gloss.png"]), maps.gloss)


def test_a_file_that_reports_no_neck_is_refused(stages):
    mesh = stages[1].meshes[0]
    whole = encode_glb(mesh)
    assert Neck.from_glb(whole).color is None
    for content in (b"", whole[:200], encode_glb(replace(mesh, neck_ring=mesh.neck_ring[:0]))):
        with pytest.raises(InputError):
            Neck.from_glb(content)
