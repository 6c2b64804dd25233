"""Faults of maps and materials that users of head tools report, checked on exported files."""

import cv2
import numpy as np
import pytest

from headsmith.core.options import Options
from headsmith.core.palette import SKIN_SWATCHES
from tests.export.gltf import Glb, Rays, decode_png, mip, sample

FACING = (0, 0, -1)
ALL_AROUND = ((0, 0, 1), (0, 0.5, 1), (0, -0.5, 1), (1, 0, 1), (-1, 0, 1), (0, 0, -1), (0, 1, 0))
MIPS = range(5)
SEAM_SAMPLES = 40


def lab(srgb):
    return cv2.cvtColor(np.float32(srgb).reshape(1, -1, 3) / 255, cv2.COLOR_RGB2Lab)[0]


def chroma(srgb):
    return np.hypot(*lab(srgb)[:, 1:].T)


def levels(color):
    return list(bytes.fromhex(color[1:]))


def seen_from_the_front(part, xy):
    """The depth and UV of a part at some places in the picture plane."""
    triangles, distances, barycentrics = Rays(part.positions, part.triangles).first(np.c_[xy, np.ones(len(xy))], FACING)
    return distances, part.interpolate(part.uvs, triangles, barycentrics)


def seam_sides(glb, **pose):
    """The UVs of each seam edge that can be seen from outside: [edge, side, end, uv]."""
    skin, eyes = glb.parts["skin"], glb.parts["eyes"]
    edges = np.c_[skin.triangles.ravel(), np.roll(skin.triangles, 1, 1).ravel()]
    edges = np.take_along_axis(edges, skin.points[edges].argsort(1), 1)
    keys = skin.points[edges] @ (2**20, 1)
    order = keys.argsort()
    twice = np.flatnonzero(np.diff(keys[order]) == 0)
    sides = np.stack([edges[order[twice]], edges[order[twice + 1]]], 1)
    sides = sides[(sides[:, 0] != sides[:, 1]).any(1)]

    posed = skin.posed(**pose)
    rays = Rays(np.r_[posed, eyes.positions], np.r_[skin.triangles, eyes.triangles + len(posed)])
    middles = (posed + 5e-5 * skin.normals)[sides[:, 0]].mean(1)
    return skin.uvs[sides[np.any([rays.first(middles, view)[0] < 0 for view in ALL_AROUND], axis=0)]]


def assert_seams_agree(sides, image, level):
    """The step across a seam is within 3 levels of the grain along it. An unfilled gutter would fail this."""
    texels = mip(image, level)
    along = sides[:, 0, 1] - sides[:, 0, 0]
    lengths = np.linalg.norm(along, axis=1)
    places = np.linspace(sides[:, :, 0], sides[:, :, 1], SEAM_SAMPLES)
    onward = places[:, :, 0] + along / lengths[:, None] / len(texels)
    here, there, beside = (sample(texels, uvs.reshape(-1, 2)) for uvs in (places[:, :, 0], places[:, :, 1], onward))
    weights = np.tile(lengths, SEAM_SAMPLES)
    step, grain = (np.average(abs(here - other).max(1), weights=weights) for other in (there, beside))
    assert step <= grain + 3, f"mip {level}"


def test_every_part_is_textured_with_factor_one(head):
    assert head.lods[0].parts.keys() == {"skin", "eyes", "teeth", "tongue", "brows", "lashes", "tearline"}
    for glb in head.lods:
        assert "extensionsRequired" not in glb.document
        for name, part in glb.parts.items():
            pbr = part.material["pbrMetallicRoughness"]
            assert pbr["baseColorFactor"] == [1, 1, 1, 1] and pbr["metallicFactor"] == 0
            assert "COLOR_0" not in part.entry["attributes"]
            assert part.material["alphaMode"] == ("BLEND" if name in ("brows", "lashes", "tearline") else "OPAQUE")
            texels = sample(part.albedo, part.uvs[part.triangles[:4000]].mean(1))
            assert texels.std(0).max() > 1, name


def test_the_tongue_has_its_own_colour(head):
    tongue = head.lods[0].parts["tongue"]
    color = np.median(sample(tongue.albedo, tongue.uvs), axis=0)
    assert np.linalg.norm(lab(color) - lab(levels(head.recipe.colors.tongue))) < 10


def test_data_maps_have_no_gamma(head):
    skin = head.lods[0].parts["skin"]
    assert np.median(skin.normal_map.reshape(-1, 3), axis=0) == pytest.approx((128, 128, 255), abs=2)
    assert np.percentile(abs(np.linalg.norm(skin.normal_map / 127.5 - 1, axis=2) - 1), 99) < 0.05
    assert (decode_png(head.files["gloss.png"]).astype(int) + skin.orm[..., 1] == 255).all()
    assert np.array_equal(decode_png(head.files["specular.png"]), skin.orm[..., 3])
    assert not skin.orm[..., 2].any()
    assert not any(chunk in head.files["normal.png"][:100] for chunk in (b"gAMA", b"sRGB", b"iCCP", b"cHRM"))


def test_the_normal_map_is_the_slope_of_a_surface_with_green_up(head):
    """Slopes of real bumps have no curl. With green inverted they would."""
    normal = cv2.GaussianBlur(decode_png(head.files["normal.png"]).astype(np.float32), (0, 0), 1)
    red_down, green_across = np.gradient(normal[..., 0], axis=0), np.gradient(normal[..., 1], axis=1)
    assert abs(red_down + green_across).mean() < 0.7 * abs(red_down - green_across).mean()


def cheek_colors(glb):
    skin = glb.parts["skin"]
    patch = np.mgrid[-0.004:0.012:12j, -0.035:-0.02:12j].reshape(2, -1).T
    places = [glb.joint_position(joint)[:2] + patch * (sign, 1) for joint, sign in (("eye_left", 1), ("eye_right", -1))]
    return sample(skin.albedo, seen_from_the_front(skin, np.concatenate(places))[1])


def assert_keeps_its_colour(glb, color):
    cheeks = cheek_colors(glb)
    assert abs(np.median(lab(cheeks)[:, 0]) - lab(levels(color))[0, 0]) < 6
    assert np.percentile(chroma(cheeks), 5) > max(8, 0.7 * chroma(levels(color))[0])


def test_skin_is_never_white_grey_or_ashy(head):
    for glb in head.lods:
        assert_keeps_its_colour(glb, head.recipe.colors.skin)


@pytest.mark.parametrize("swatch", list(SKIN_SWATCHES)[1::2])
def test_the_chroma_floor_holds_at_every_tone_in_old_age(swatch, pipeline, make_recipe):
    recipe = make_recipe(seed=3, age=85, gender=1, skin=SKIN_SWATCHES[swatch])
    files = pipeline.generate(recipe, Options(size=512, lods=(3,))).files
    assert_keeps_its_colour(Glb(files["head.glb"]), SKIN_SWATCHES[swatch])


def test_both_sides_of_each_seam_agree_at_every_mip(head):
    albedo, orm = head.lods[0].parts["skin"].albedo, head.lods[0].parts["skin"].orm
    for sides in map(seam_sides, head.lods):
        for level in MIPS:
            assert_seams_agree(sides, albedo, level)
            assert_seams_agree(sides, orm, level)


def test_an_open_mouth_shows_no_seam(head):
    """At full resolution only: in the smallest mips the whole mouth is one texel."""
    glb = head.lods[1]
    at_rest = {each.tobytes() for each in seam_sides(glb)}
    revealed = [each for each in seam_sides(glb, jawOpen=1) if each.tobytes() not in at_rest]
    assert_seams_agree(np.array(revealed), glb.parts["skin"].albedo, 0)


def test_the_iris_shows_even_with_alpha_ignored(head):
    for lod, glb in enumerate(head.lods):
        for joint in ("eye_left", "eye_right"):
            turn = np.linspace(0, -np.pi, 24)
            iris = glb.joint_position(joint)[:2] + np.c_[0.0037 * np.cos(turn), 0.0028 * np.sin(turn)]
            depths, uvs = seen_from_the_front(glb.parts["eyes"], iris)
            others = [seen_from_the_front(part, iris)[0] for name, part in glb.parts.items() if name != "eyes"]
            bare = depths < np.min(others, axis=0)
            assert bare.mean() > 0.25, lod
            color = np.median(sample(glb.parts["eyes"].albedo, uvs[bare]), axis=0)
            assert np.linalg.norm(lab(color) - lab(levels(head.recipe.colors.eyes))) < 15, lod


def test_lashes_look_the_same_in_any_triangle_order(head):
    random = np.random.default_rng(0)
    for part in (glb.parts["lashes"] for glb in head.animated):
        assert part.material["doubleSided"]
        targets = part.positions[random.choice(part.triangles, 400)].mean(1)
        hits = Rays(part.positions, part.triangles).every(np.c_[targets[:, :2], np.ones(len(targets))], FACING)
        rays, triangles, u, v = np.array([(ray, t, u, v) for ray, each in enumerate(hits) for t, _, u, v in each]).T
        layers = sample(part.albedo, part.interpolate(part.uvs, triangles.astype(int), np.c_[1 - u - v, u, v]))

        def composite(order, layers=layers, rays=rays):
            picture = np.tile(np.float32(levels(head.recipe.colors.skin)), (400, 1))
            for ray, layer in zip(rays[order].astype(int), layers[order], strict=True):
                picture[ray] += layer[3] / 255 * (layer[:3] - picture[ray])
            return picture

        assert abs(composite(triangles.argsort()) - composite(random.permutation(len(rays)))).max(1).mean() < 2


@pytest.mark.parametrize("name", ["brows", "lashes"])
def test_hair_coverage_holds_across_mips(head, name):
    random = np.random.default_rng(0)
    for part in (glb.parts[name] for glb in head.lods if name in glb.parts):
        first, second, third = part.positions[part.triangles].transpose(1, 0, 2).astype(float)
        areas = np.linalg.norm(np.cross(second - first, third - first), axis=1)
        triangles = random.choice(len(areas), 8000, p=areas / areas.sum())
        uvs = part.interpolate(part.uvs, triangles, random.dirichlet([1] * 3, len(triangles)))
        coverage = [sample(mip(part.albedo[..., 3], level), uvs).mean() / 255 for level in MIPS]
        assert coverage[0] > 0.05
        assert coverage == pytest.approx([coverage[0]] * len(MIPS), rel=0.2)
