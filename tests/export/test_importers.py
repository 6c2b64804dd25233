"""Khronos' validator and Blender's stock importers."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

from headsmith.core.options import Options
from tests.export.cast import GLB_FILES, cast_recipe, write_files
from tests.export.gltf import Glb, degrees_between

pytestmark = pytest.mark.external

JOINTS = {"neck": None, "head": "neck", "jaw": "head", "eye_left": "head", "eye_right": "head"}


def output(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("seed-0", {"engine": "gltf"}),
        ("extreme-0", {"engine": "unity", "shapes": "visemes"}),
        ("extreme-1", {"engine": "unreal", "share_parts": True}),
        ("seed-1", {"shapes": "none"}),
    ],
)
def test_khronos_validator_finds_nothing_at_any_lod(name, options, pack, pipeline, make_recipe, tmp_path):
    recipe = cast_recipe(name, make_recipe, pack.manifest)
    for result in pipeline.stream(recipe, Options(size=512, lods=(0, 1, 2, 3), **options)):
        write_files(result.files, tmp_path / "head")
    reports = list(map(json.loads, output("gltf-validate", *tmp_path.glob("head/*.glb"))))
    assert {Path(report["file"]).name for report in reports} == {*GLB_FILES, "geometry.glb"}
    for report in reports:
        faults = [each for each in report["messages"] if each["severity"] < 2]
        assert (report["numErrors"], report["numWarnings"]) == (0, 0), (report["file"], faults[:3])


@pytest.fixture(scope="module")
def imported(pipeline, make_recipe, tmp_path_factory):
    """What Blender made of each file, and the GLB that the file stands for."""
    options = Options(size=512, lods=(0, 1, 2, 3), extras=("obj", "usd"), share_parts=True)
    files = pipeline.generate(make_recipe(seed=2), options).files
    folder = write_files(files, tmp_path_factory.mktemp("blender") / "head")
    paths = [folder / name for name in (*GLB_FILES, "head_lod1.usdc", "head_lod1.obj")]
    lines = output("blender-python", Path(__file__).with_name("blender_report.py"), *paths)
    reports = [json.loads(line.removeprefix("REPORT")) for line in lines if line.startswith("REPORT")]
    return {path.name: (report, Glb(files[f"{path.stem}.glb"])) for path, report in zip(paths, reports, strict=True)}


@pytest.mark.parametrize("name", [*GLB_FILES, "head_lod1.usdc"])
def test_blender_keeps_shapes_and_joints(imported, name):
    report, glb = imported[name]
    assert report["joints"] == JOINTS and set(report["groups"]) == JOINTS.keys()
    assert list(report["shapes"]) == glb.shape_names
    for shape, travel in report["shapes"].items():
        expected = max(np.linalg.norm(part.offsets(shape), axis=1).max() for part in glb.parts.values())
        assert travel == pytest.approx(expected, abs=1e-5), shape


@pytest.mark.parametrize("name", [*GLB_FILES, "head_lod1.usdc", "head_lod1.obj"])
def test_blender_keeps_scale_and_materials(imported, name):
    report, glb = imported[name]
    assert report["height"] == pytest.approx(np.ptp(glb.parts["skin"].positions[:, 1]), abs=1e-4)
    assert report["materials"].keys() == glb.parts.keys()
    for material, found in report["materials"].items():
        assert "Base Color" in found["linked"]
        assert ("Alpha" in found["linked"]) == (glb.parts[material].material["alphaMode"] == "BLEND")
        assert all(image["width"] > 0 for image in found["images"])
    skin = report["materials"]["skin"]
    assert "Normal" in skin["linked"]
    if name.endswith(".obj"):
        assert report["quads"] >= len(glb.parts["skin"].triangles) // 2
    else:
        assert "Roughness" in skin["linked"]
        assert sum(image["space"] == "sRGB" for image in skin["images"]) == 1


@pytest.mark.parametrize("name", GLB_FILES)
def test_the_tangents_are_mikktspace(imported, name):
    report, glb = imported[name]
    exported = glb.parts["skin"].tangents[:, :3]
    assert np.percentile(degrees_between(exported, np.array(report["tangents"])[: len(exported)]), 99) < 2
