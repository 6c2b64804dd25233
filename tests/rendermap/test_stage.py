import base64
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import get_args

import cv2
import numpy as np
import pytest

from headsmith.core.details import Details, Tattoo, TattooSite
from headsmith.core.errors import InputError, PackError
from headsmith.core.linear_light import LUMINANCE, srgb_to_linear
from headsmith.core.palette import SKIN_SWATCHES, to_levels
from headsmith.geometry.shape_map import SHAPE_MAP_SIZE
from headsmith.rendermap.detail.anatomy import FIELD_SIZE, Anatomy
from headsmith.rendermap.detail.hairline import scalp_density
from headsmith.rendermap.detail.planes import expand
from headsmith.rendermap.detail.tattoo import SITES
from headsmith.rendermap.stage import RenderMapService

MEAN_SHAPE = np.zeros((SHAPE_MAP_SIZE, SHAPE_MAP_SIZE, 3), np.float32)
IMAGES = ("albedo", "normal", "gloss", "specular", "occlusion", "regions")
NOTHING = dict.fromkeys(Details.model_fields, 0)


@pytest.fixture(scope="module")
def anatomy(pack):
    return Anatomy.load(pack)


@pytest.fixture(scope="module")
def render(pack):
    service = RenderMapService(pack)
    return lambda recipe, size=512: service.render(recipe, MEAN_SHAPE, size)


@pytest.fixture(scope="module")
def man(make_recipe):
    return make_recipe(seed=5, age=60, gender=1, skin=SKIN_SWATCHES["sand"], brows="#2a1d15")


def with_details(recipe, **amounts):
    return recipe.replace(details=recipe.details.replace(**amounts))


def band(image, fine, coarse):
    image = image.astype(np.float32)
    return cv2.GaussianBlur(image, (0, 0), fine) - cv2.GaussianBlur(image, (0, 0), coarse)


def within(anatomy, name, size=FIELD_SIZE):
    return expand(anatomy[name] * anatomy.arrays["covered"], size) > 0.6


def correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


def test_a_recipe_gives_the_same_bytes_in_any_order_and_thread(pack, render, man, make_recipe):
    recipes = [man, make_recipe(seed=6), man, man]
    fresh = RenderMapService(pack)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda recipe: fresh.render(recipe, MEAN_SHAPE, 1024), recipes))
    alone = render(man, 1024)
    for name in IMAGES:
        same = [np.array_equal(getattr(alone, name), getattr(maps, name)) for maps in results]
        assert same == [True, False, True, True]


@pytest.mark.parametrize("scalp_hair", [0.7, 1])
def test_opencvs_thread_count_changes_no_byte(pack, man, scalp_hair):
    results, before = [], cv2.getNumThreads()
    try:
        for count in (1, 3):
            cv2.setNumThreads(count)
            results.append(RenderMapService(pack).render(with_details(man, scalp_hair=scalp_hair), MEAN_SHAPE, 1024))
    finally:
        cv2.setNumThreads(before)
    for name in IMAGES:
        assert np.array_equal(*(getattr(maps, name) for maps in results)), name


@pytest.mark.parametrize("size", [1024, 2048, 4096])
def test_every_size_is_the_same_person(render, anatomy, man, size):
    small, large, other = render(man), render(man, size), render(man.replace(skin_seed=77))
    face = within(anatomy, "tone")
    for name in ("albedo", "normal"):
        assert getattr(large, name).shape == (size, size, 3)
        own, reduced, others = (band(expand(getattr(maps, name), 512), 0.8, 4)[face] for maps in (small, large, other))
        assert correlation(own, reduced) > 0.93
        assert correlation(own, others) < 0.5
    assert expand(large.albedo, 16) == pytest.approx(expand(small.albedo, 16).astype(int), abs=12)


def test_blocks_leave_no_grid(render, man):
    maps = render(man, 1024)
    for name in ("albedo", "normal", "gloss", "specular"):
        for image in (getattr(maps, name).astype(int), getattr(maps, name).astype(int).swapaxes(0, 1)):
            steps = abs(np.diff(image, axis=0)).reshape(1023, -1).mean(axis=1)
            assert steps[255::256].mean() < 1.15 * (steps[251::256][:3] + steps[259::256]).mean() / 2


def test_the_grain_does_not_repeat(render, man):
    grain = band(render(with_details(man, **NOTHING | {"pores": 1}), 2048).normal[..., 0], 0.6, 2)
    for top, left in ((500, 900), (1000, 700)):
        matches = cv2.matchTemplate(
            grain[300:1700, 400:1600], grain[top : top + 96, left : left + 96], cv2.TM_CCOEFF_NORMED
        )
        matches[top - 308 : top - 292, left - 408 : left - 392] = 0
        assert matches.max() < 0.5


@pytest.mark.parametrize(
    ("control", "place"),
    [
        ("pores", "pores"),
        ("wrinkles", "crepe"),
        ("freckles", "freckles"),
        ("moles", "bare"),
        ("age_spots", "sun"),
        ("stubble", "beard"),
        ("scalp_hair", "scalp"),
        ("scars", "bare"),
    ],
)
def test_each_control_adds_more_as_it_rises(render, anatomy, man, control, place):
    none, some, most = (
        render(with_details(man, **NOTHING | {control: amount})).albedo.astype(int)[within(anatomy, place)]
        for amount in (0, 0.5, 1)
    )
    assert 0 < abs(some - none).mean() < abs(most - none).mean()


@pytest.mark.parametrize("control", ["freckles", "moles"])
def test_raising_a_control_moves_no_mark(render, man, control):
    none, some, most = (
        render(with_details(man, **NOTHING | {control: amount})).albedo[..., 1].astype(int) for amount in (0, 0.5, 1)
    )
    marked = none - some > 8
    assert marked.sum() > 20
    assert (none - most > 6)[marked].all()


def test_hair_greys_and_the_crown_balds_first(render, anatomy, man):
    full, grey, bald = (
        render(with_details(man, **{"scalp_hair": 1, "greying": 0, "balding": 0} | change))
        for change in ({}, {"greying": 1}, {"balding": 1})
    )
    scalp, height_mm = anatomy["scalp"] * anatomy.arrays["covered"] > 0.8, anatomy.positions_mm[1]
    assert grey.albedo[scalp].mean() > full.albedo[scalp].mean() + 50
    assert full.regions[scalp & (height_mm > 95), 3].mean() > 200
    assert bald.regions[scalp & (height_mm > 95), 3].mean() < 25
    assert bald.regions[scalp & (height_mm < 20), 3].mean() > 120


@pytest.mark.parametrize("curl", [0, 0.4, 1])
def test_long_hair_covers_the_scalp_and_is_the_same_at_every_size(render, anatomy, make_recipe, curl):
    woman = make_recipe(seed=3, gender=0, details={"scalp_hair": 1, "hair_curl": curl, "greying": 0.8})
    small, large, other = render(woman), render(woman, 2048), render(woman.replace(skin_seed=77))
    scalp = (anatomy["scalp"] > 0.95) & anatomy.arrays["covered"] & (anatomy.positions_mm[1] > 40)
    own, reduced, others = (band(expand(maps.albedo[..., 1], 512), 0.8, 6) for maps in (small, large, other))
    assert correlation(own[scalp], reduced[scalp]) > 0.8
    assert correlation(own[scalp], others[scalp]) < 0.5
    assert large.regions[..., 3][::4, ::4][scalp].mean() > 200


def test_women_differ_in_their_hairlines(anatomy, make_recipe):
    x, y, z = anatomy.positions_mm
    places = [(abs(abs(x) - aside) < 2) & (y > 20) & (z > -45) & anatomy.arrays["covered"] for aside in (0, 42)]
    heights_mm = []
    for seed in range(24):
        density = scalp_density(anatomy, make_recipe(seed=seed, gender=0), np.zeros_like(x))
        heights_mm.append([y[place & (density < 0.3)].max() for place in places])
    middle, corner = np.transpose(heights_mm)
    assert 2 < middle.std() < 6
    assert (middle - corner).std() > 1.5


def test_colours_change_only_the_albedo(render, anatomy, man):
    natural = render(man)
    green = render(man.replace(colors=man.colors.replace(skin="#3f8a4a", lips="#203080")))
    for name in IMAGES[1:]:
        assert np.array_equal(getattr(natural, name), getattr(green, name)), name
    assert np.median(green.albedo[within(anatomy, "tone")], axis=0) == pytest.approx(to_levels("#3f8a4a"), abs=6)


def test_creases_and_pores_are_dark_and_dull_in_every_map(render, anatomy, man):
    maps, face = render(with_details(man, wrinkles=0.9), 2048), within(anatomy, "tone", 2048)
    tilt = maps.normal.astype(np.float32)
    hollow = cv2.GaussianBlur(np.gradient(tilt[..., 1], axis=0) - np.gradient(tilt[..., 0], axis=1), (0, 0), 1)
    for image in (maps.albedo[..., 1], maps.gloss, maps.specular):
        assert correlation(hollow[face], band(image, 0.8, 2.5)[face]) < -0.35


def test_dark_skin_has_as_much_detail_as_light_skin(render, anatomy, man):
    def contrast(swatch):
        albedo = render(man.replace(colors=man.colors.replace(skin=SKIN_SWATCHES[swatch])), 1024).albedo
        luminance, face = srgb_to_linear(albedo / 255) @ LUMINANCE, within(anatomy, "tone", 1024)
        return band(luminance, 0.5, 6)[face].std() / luminance[face].mean()

    assert 0.85 < contrast("ebony") / contrast("porcelain") < 1.4


def test_regions_are_shares_and_cavities_are_dark(render, anatomy, man):
    maps = render(with_details(man, **dict.fromkeys(NOTHING, 1)))
    assert maps.regions.sum(axis=2, dtype=int).max() <= 257
    assert (maps.regions.max(axis=(0, 1)) > 150).all()
    (left, top), (right, bottom) = np.rint(anatomy.template.tongue_box * 512).astype(int)
    assert (maps.regions[top:bottom, left:right] == (0, 0, 255, 0)).all()
    face, buried = within(anatomy, "tone"), within(anatomy, "buried")
    for name in ("albedo", "specular", "occlusion"):
        assert getattr(maps, name)[buried].mean() < 0.55 * getattr(maps, name)[face].mean(), name


@pytest.mark.parametrize("site", get_args(TattooSite))
def test_a_tattoo_lies_upright_at_its_site_and_size(render, anatomy, man, site):
    image = np.full((40, 40, 3), 255, np.uint8)
    image[:20], image[20:, 20:] = 0, 0
    tattoo = Tattoo(png_base64=base64.b64encode(cv2.imencode(".png", image)[1]).decode(), site=site, width_mm=24)
    shaved = with_details(man, scalp_hair=0, stubble=0)
    plain, inked = render(shaved), render(shaved.replace(tattoo=tattoo))
    ink = (inked.albedo[..., 0] < 0.62 * plain.albedo[..., 0]) & anatomy.arrays["covered"]
    areas_mm2 = (anatomy.span_mm[ink] / FIELD_SIZE) ** 2
    assert areas_mm2.sum() == pytest.approx(0.75 * 24**2, rel=0.12)
    assert np.median(inked.regions[ink, 3]) > 150
    assert np.array_equal(plain.normal, inked.normal)

    near, facing = SITES[site]
    offset = np.average(anatomy.positions_mm[:, ink], axis=1, weights=areas_mm2) - near
    right = np.cross((0, 1, 0), facing)
    assert np.linalg.norm(offset) < 12
    assert offset @ right > 0 and offset @ np.cross(facing, right) > 0


def test_another_pack_size_or_version_is_refused(pack, render, man):
    with pytest.raises(PackError, match="needs pack"):
        render(man.replace(pack="0123"))
    with pytest.raises(InputError, match="size 768"):
        render(man, 768)
    with pytest.raises(PackError, match="detail version 99"):
        RenderMapService(replace(pack, manifest=pack.manifest.replace(detail_version=99)))
