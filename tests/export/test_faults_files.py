"""Faults of size, repeatability and likeness that users of head tools report, checked on exported files."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from headsmith.core.options import Options
from tests.export.cast import GLB_FILES
from tests.export.gltf import Glb

MEGABYTE = 10**6


def run(*arguments):
    command = [sys.executable, "-m", "headsmith.cli.main", *map(str, arguments)]
    subprocess.run(command, check=True)


def test_shapes_are_sparse_and_small(head):
    for glb, budget in zip(head.animated, (10, 3, 1), strict=True):
        targets = {index for part in glb.parts.values() for each in part.entry["targets"] for index in each.values()}
        accessors = [glb.document["accessors"][index] for index in targets]
        assert all(each["sparse"]["count"] > 0 and "bufferView" not in each for each in accessors)
        views = {each["sparse"][kind]["bufferView"] for each in accessors for kind in ("indices", "values")}
        assert sum(len(glb.view(view)) for view in views) < budget * MEGABYTE


@pytest.mark.parametrize(("lod", "size", "budget"), [(1, 1024, 8), (0, 2048, 30)])
def test_the_busiest_skin_fits_the_byte_budget(lod, size, budget, pipeline, make_recipe):
    recipe = make_recipe(seed=5, age=85, gender=1, skin="#e0bcac")
    details = dict.fromkeys(dict(recipe.details), 1) | {"balding": 0, "greying": 0.5}
    glb = pipeline.generate(recipe.replace(details=details), Options(size=size, lods=(lod,))).files["head.glb"]
    assert len(Glb(glb).shape_names) == 52
    assert len(glb) <= budget * MEGABYTE


def test_shapes_can_be_left_out_or_joined_by_visemes(pipeline, reference):
    def export(shapes):
        return Glb(pipeline.generate(reference.recipe, Options(size=512, lods=(1,), shapes=shapes)).files["head.glb"])

    bare, talking = export("none"), export("visemes")
    assert "weights" not in bare.mesh and not any("targets" in part.entry for part in bare.parts.values())
    assert np.array_equal(bare.parts["skin"].positions, reference.lods[1].parts["skin"].positions)
    assert talking.shape_names[:52] == reference.lods[1].shape_names and len(talking.shape_names) == 67


def test_another_process_writes_the_same_bytes(reference, tmp_path):
    (tmp_path / "recipe.json").write_bytes(reference.files["recipe.json"])
    run("generate", "--recipe", tmp_path / "recipe.json", "--size", 512, "--lod", "all", "-o", tmp_path / "head")
    assert {name: (tmp_path / "head" / name).read_bytes() for name in reference.files} == reference.files


def test_a_head_in_a_batch_has_the_bytes_that_it_has_alone(reference, pipeline, make_recipe):
    recipes = [make_recipe(seed=1), reference.recipe, make_recipe(seed=2), reference.recipe]
    with ThreadPoolExecutor(len(recipes)) as pool:
        heads = list(pool.map(lambda recipe: pipeline.generate(recipe, Options(size=512, lods=(1,))), recipes))
    assert heads[1].files == heads[3].files
    assert heads[1].files["head.glb"] == reference.files[GLB_FILES[1]]


def test_the_closest_pair_of_one_cohort_are_different_people(template, tmp_path):
    """By the RMS distance over the face's area, with position and size removed."""
    cohort = "--age", 30, "--gender", "female", "--ancestry", "asian"
    run(
        "crowd",
        "-n",
        10,
        "--seed",
        1,
        *cohort,
        "--min-distance",
        2.5,
        "--size",
        512,
        "--shapes",
        "none",
        "-o",
        tmp_path,
    )
    skins = [Glb(path.read_bytes()).parts["skin"] for path in tmp_path.glob("*/head.glb")]
    corners = np.array([skin.positions[skin.triangles] for skin in skins])
    first, second, third = corners.mean(0).transpose(1, 0, 2)
    nearest = KDTree(template.uvs[template.triangle_uvs].mean(1)).query(skins[0].uvs[skins[0].triangles].mean(1))[1]
    on_face = template.regions["face"][template.triangles].mean(1)[nearest]
    weights = on_face * np.linalg.norm(np.cross(second - first, third - first), axis=1)
    faces = corners.mean(2) - np.average(corners.mean(2), axis=1, weights=weights)[:, None]
    faces = (faces * np.sqrt(weights / weights.sum())[:, None]).reshape(len(faces), -1)
    sizes = np.linalg.norm(faces, axis=1, keepdims=True)
    assert len(faces) == 10 and pdist(faces / sizes * sizes.mean()).min() > 0.95 * 0.0025
