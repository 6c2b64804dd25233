import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from headsmith.core.errors import InputError
from headsmith.core.mesh_files import maps_beside, mesh_files, read_mesh, read_scan
from headsmith.core.obj_file import encode_obj
from headsmith.core.template import Template

CLEAN = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 2 0 0\nf 1 2 3 4\nf 2 5 3\n"
ZBRUSH = (
    "# File exported by ZBrush\r\nmtllib gone.mtl\r\nv 0 0 0\r\nv 1 0 0\nv 1 1 0\r\nv 0 1 0\nv 2 0 0\r\n"
    "#MRGB ffff0000ff00ff00ff0000ff\r\n#MRGB ff102030ffffffff\r\ng Group1\r\nf 1 2 3 4\r\ng Group2\nf 2 5 3\r\n\0"
)


def read(folder, content, name="head.obj"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_mesh(folder / name)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        ZBRUSH,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace("f 2 5 3", "f -4//1 -1//1 \\\n -3//1 # a triangle"),
        b"g t\xeate\n" + CLEAN.encode(),
    ],
)
def test_obj_files_as_tools_save_them(tmp_path, text):
    scan = read(tmp_path, text)
    assert scan.vertices.tolist() == [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [2, 0, 0]]
    assert scan.polygons.tolist() == [[0, 1, 2, 3], [1, 4, 2, 2]]
    assert sorted(scan.triangles.tolist()) == [[0, 1, 2], [0, 2, 3], [1, 4, 2]]


def test_polypaint_is_read(tmp_path):
    assert read(tmp_path, ZBRUSH).colors[[0, 3]].tolist() == [[255, 0, 0], [16, 32, 48]]


def test_a_polygon_of_many_sides_keeps_its_area(tmp_path):
    scan = read(tmp_path, CLEAN.split("f")[0] + "f 1 2 5 3 4\n")
    assert trimesh.Trimesh(scan.vertices, scan.triangles).area == pytest.approx(1.5)


def test_the_template_survives_a_round_trip(tmp_path, pack):
    template = Template.load(pack)
    scan = read(tmp_path, encode_obj(template, template.vertices))
    assert np.array_equal(scan.polygons, template.polygons)
    assert np.array_equal(scan.vertices.astype(np.float32), template.vertices)
    assert abs(scan.corner_uvs - template.uvs[template.polygon_uvs]).max() < 1e-6


@pytest.mark.parametrize("name", ["a.ply", "a.STL", "a.glb"])
def test_other_formats(tmp_path, name):
    box = trimesh.creation.box((1, 2, 3))
    scan = read(tmp_path, box.export(file_type=name[2:].lower()), name)
    assert scan.vertices[scan.triangles] == pytest.approx(box.triangles)


def test_a_glb_s_nodes_and_texture_are_applied(tmp_path):
    image = Image.new("RGB", (4, 4), (10, 20, 30))
    visual = trimesh.visual.TextureVisuals(
        [[0, 0], [1, 0], [0, 0.25]], trimesh.visual.material.PBRMaterial(baseColorTexture=image)
    )
    scene = trimesh.Scene()
    scene.add_geometry(trimesh.Trimesh(np.eye(3), [[0, 1, 2]], visual=visual), transform=np.diag([5, 5, 5, 1]))
    scan = read(tmp_path, scene.export(file_type="glb"), "a.glb")
    assert scan.vertices == pytest.approx(5 * np.eye(3))
    assert scan.triangle_uvs[0, 2].tolist() == [0, 0.75]
    assert scan.materials[0]["albedo"][0, 0].tolist() == [10, 20, 30]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.obj", "", "no faces"),
        ("a.obj", CLEAN + "f 1 2 9\n", "not in the file"),
        ("a.obj", CLEAN + "v 1,5 2 3\n", "line 8"),
        ("a.obj", CLEAN + "f 0 1 2\n", "line 8"),
        ("a.obj", CLEAN + "v nan 0 0\n", "finite"),
        ("a.glb", "glTF and then nothing", "damaged"),
        ("a.ply", "ply\nformat ascii 1.0\n", "damaged"),
        ("a.stl", "", "no faces"),
        ("a.fbx", CLEAN, r"\.obj, \.ply"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content, name)


@given(
    st.lists(st.lists(st.sampled_from(["v", "vt", "f", "1", "-1", "2/1", "3//", "/", "#", "usemtl", "mtllib", "1e9"])))
)
def test_any_obj_is_read_or_refused(tmp_path, lines):
    try:
        scan = read(tmp_path, CLEAN + "\n".join(" ".join(words) for words in lines))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert 0 <= scan.triangles.min() <= scan.triangles.max() < len(scan.vertices)


def test_a_library_s_textures_are_sought_beside_the_mesh_alone(tmp_path):
    (folder := tmp_path / "scan").mkdir()
    for image in (folder / "my skin.png", tmp_path / "private.png"):
        image.touch()
    (folder / "a.mtl").write_text("newmtl skin\nmap_Kd -s 1 1 1 C:\\Work\\my skin.png\nnorm ../private.png\n")
    (folder / "a.obj").write_text("mtllib a.mtl\nusemtl skin\n" + CLEAN)
    scan = read_scan(folder / "a.obj")
    assert scan.materials[scan.triangle_materials[0]] == {"albedo": folder / "my skin.png"}


def test_maps_are_found_by_name(tmp_path):
    for name in ("Anna.obj", "anna-BaseColor.JPG", "Anna_normal.png", "specular.png"):
        (tmp_path / name).touch()
    assert set(maps_beside(tmp_path / "Anna.obj")) == {"albedo", "normal", "specular"}
    for name in ("bo.ply", "._bo.ply"):
        (tmp_path / name).touch()
    assert set(maps_beside(tmp_path / "Anna.obj")) == {"albedo", "normal"}
    assert [path.name for path in mesh_files(tmp_path)] == ["Anna.obj", "bo.ply"]
