from dataclasses import replace

import numpy as np
import pytest
import trimesh
from PIL import Image

from headsmith.cli.main import run
from headsmith.core.cohort import Cohort
from headsmith.core.errors import InputError
from headsmith.core.obj_file import encode_obj
from headsmith.core.template import Template
from headsmith.geometry.shape_fit import rigid_motion
from headsmith.geometry.shape_model import ShapeModel
from headsmith.training.dataset import wrapper
from headsmith.training.dataset.store import Dataset
from headsmith.training.shape import build_shape_model, untangle
from tests.training.scans import Z_UP, resampled


@pytest.fixture(scope="module")
def template(pack):
    return Template.load(pack)


@pytest.fixture(scope="module")
def heads(pack, make_recipe):
    """Three long-nosed elves and three short-nosed dwarves."""
    recipes = [
        make_recipe(seed=seed, age=40, gender=0.5, ancestry="european", features={"nose_projection": (-1) ** seed})
        for seed in range(6)
    ]
    return np.array([ShapeModel(pack).vertices(recipe) for recipe in recipes])


def make(scans, *options):
    assert run(["dataset", str(scans), "-o", str(scans.parent / "set"), "--size", "256", *options]) == 0
    return Dataset.open(scans.parent / "set")


@pytest.fixture
def scans(tmp_path):
    (tmp_path / "scans").mkdir()
    return tmp_path / "scans"


def test_labelled_scans_of_one_topology_make_a_shape_model(scans, template, heads, pack, monkeypatch):
    for number, vertices in enumerate(heads):
        (scans / f"h{number}.obj").write_bytes(encode_obj(template, 100 * vertices @ Z_UP.T + number))
    Image.new("RGB", (64, 64), (200, 150, 120)).save(scans / "h1_albedo.png")
    rows = [f"h{number},{('elf', 'dwarf')[number % 2]}" for number in range(len(heads))]
    (scans / "labels.csv").write_text("\n".join(["name,race", *rows]))

    dataset = make(scans)
    assert dataset.index.own_topology and np.array_equal(dataset.template.polygons, template.polygons)
    assert [head.maps for head in dataset.heads[:2]] == [(), ("albedo", "validity")]
    assert dataset.image(dataset.heads[1], "albedo")[128, 128].tolist() == [200, 150, 120]
    for head, truth in zip(dataset.heads, heads, strict=True):
        rotation, translation = rigid_motion(truth, dataset.vertices(head), np.ones(len(truth)))
        assert abs(truth @ rotation.T + translation - dataset.vertices(head)).max() < 1e-5

    monkeypatch.setattr(untangle, "TRIAL_HEADS", 100)
    own = build_shape_model(dataset, scans.parent / "pack")
    assert (own.manifest.ancestries, own.manifest.features) == (("dwarf", "elf"), pack.manifest.features)

    def head(ancestry, age=40, gender=0.5):
        cohort = Cohort(age=age, gender=gender, ancestry={ancestry: 1})
        return ShapeModel(own).shape(cohort, [0] * own.manifest.identity_modes)

    tip, lobe, menton = (template.landmarks[name] for name in ("nose_tip", "lobe_left", "menton"))
    measured = heads[::2, tip, 2].mean() - heads[1::2, tip, 2].mean()
    assert 0.5 * measured < head("elf")[tip, 2] - head("dwarf")[tip, 2] < measured
    # Neither age nor gender was labelled, so both are borrowed.
    assert head("elf", age=85)[lobe, 1] < head("elf", age=20)[lobe, 1] - 0.002
    assert head("elf", gender=1)[menton, 1] < head("elf", gender=0)[menton, 1] - 0.004


def test_a_studio_s_own_polygons_uvs_and_maps_are_kept(scans, template, heads):
    order = np.random.default_rng(0).permutation(len(template.vertices))
    mirrored = template.uvs * (-1, 1) + (1, 0)
    theirs = replace(template, polygons=np.argsort(order)[template.polygons], uvs=mirrored)
    ramp = np.broadcast_to(np.arange(256, dtype=np.uint8)[:, None], (256, 256, 3))
    for number, vertices in enumerate(heads[:3]):
        (scans / f"h{number}.obj").write_bytes(encode_obj(theirs, vertices[order]))
        Image.fromarray(ramp.copy()).save(scans / f"h{number}_albedo.png")

    dataset = make(scans, "--topology", "own", "--own-variation-only")
    own = dataset.template
    assert np.array_equal(own.polygons, theirs.polygons)
    assert abs(own.uvs[own.polygon_uvs] - mirrored[template.polygon_uvs]).max() < 1e-5
    assert np.linalg.norm(heads[0, order[own.landmarks["nose_tip"]]] - heads[0, template.landmarks["nose_tip"]]) < 0.004
    valid = dataset.image(dataset.heads[0], "validity") > 0
    assert valid.mean() > 0.5 and abs(dataset.image(dataset.heads[0], "albedo") - ramp.astype(int))[valid].max() <= 1
    assert len(dataset.arrays("borrowed")["modes"]) == 0


def test_scans_of_any_topology_are_wrapped_and_a_bad_one_is_named(scans, template, heads, capsys):
    for number, suffix in enumerate(("glb", "stl", "ply")):
        resampled(template, heads[number]).export(scans / f"h{number}.{suffix}")
    trimesh.creation.box().export(scans / "a_box.obj")
    assert run(["dataset", str(scans), "-o", str(scans.parent / "set")]) == 1
    assert "a_box.obj: it is not a head" in capsys.readouterr().err
    assert [path.name for path in scans.parent.iterdir()] == ["scans"]
    assert run(["dataset", str(scans), "-o", str(scans.parent / "set"), "--topology", "own"]) == 1
    assert "other polygons" in capsys.readouterr().err

    (scans.parent / "set").mkdir()
    (scans.parent / "set/notes.txt").write_text("mine")
    assert run(["dataset", str(scans), "-o", str(scans.parent / "set")]) == 1
    assert "--force" in capsys.readouterr().err
    dataset = make(scans, "--keep-going", "--force")
    assert "left out" in capsys.readouterr().err
    assert (scans.parent / "set/notes.txt").read_text() == "mine"
    assert not dataset.index.own_topology and [head.name for head in dataset.heads] == ["h0", "h1", "h2"]
    tip, chin = template.landmarks["nose_tip"], template.landmarks["chin"]
    for head, truth in zip(dataset.heads, heads, strict=False):
        wrapped = dataset.vertices(head)
        assert np.linalg.norm(wrapped[tip] - wrapped[chin]) == pytest.approx(
            np.linalg.norm(truth[tip] - truth[chin]), abs=0.003
        )


def test_a_stopped_run_wraps_only_what_is_new_or_changed(scans, template, heads, monkeypatch):
    for name, vertices in zip("ab", heads, strict=False):
        (scans / f"{name}.obj").write_bytes(encode_obj(template, vertices))
        Image.new("RGB", (64, 64), (200, 150, 120)).save(scans / f"{name}_albedo.png")
    trimesh.creation.box().export(scans / "c.obj")
    assert run(["dataset", str(scans), "-o", str(scans.parent / "set"), "--size", "256", "--topology", "pack"]) == 1

    (scans / "c.obj").write_bytes((scans / "a.obj").read_bytes())
    (scans / "c_albedo.png").write_bytes((scans / "a_albedo.png").read_bytes())
    Image.new("RGB", (64, 64), (90, 60, 40)).save(scans / "b_albedo.png")
    (scans / "labels.csv").write_text("name,age\na,30\nb,40\nc,50")
    wrapped, register_file = [], wrapper.register_file
    monkeypatch.setattr(wrapper, "register_file", lambda *given: wrapped.append(given[1].name) or register_file(*given))
    dataset = make(scans, "--topology", "pack")
    assert wrapped == ["b.obj"]
    assert [(head.age, head.texture_pixels) for head in dataset.heads] == [(30, 64), (40, 64), (50, 64)]
    assert [dataset.image(head, "albedo")[128, 128, 0] for head in dataset.heads] == [200, 90, 200]
    assert sorted(path.name for path in scans.parent.iterdir()) == ["scans", "set"]


def test_a_data_set_of_another_version_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a data set"):
        Dataset.open(tmp_path)
    (tmp_path / "dataset.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="newer release"):
        Dataset.open(tmp_path)
