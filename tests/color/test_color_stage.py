from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.color import deltaE_ciede2000, rgb2lab

from benchmarks.color_control import TARGETS, bare_skin, detail_ssim
from headsmith.color.curves import detail_gain, tone_curve
from headsmith.color.medians import COLOR_REGIONS, guess_regions, region_masks, region_medians
from headsmith.color.stage import ColorService
from headsmith.core.errors import InputError, PackError
from headsmith.core.palette import LUMA, to_hex, to_levels
from headsmith.core.stages import Recoloring

SIZE = 512
levels = st.tuples(*[st.integers(0, 255)] * 3).map(lambda each: np.array(each, float))


@pytest.fixture(scope="module")
def service(pack):
    return ColorService(pack)


@pytest.fixture(scope="module")
def job(pack, pipeline, make_recipe):
    recipe = make_recipe(age=35, gender="male", skin="sand", details={"scalp_hair": 1, "balding": 0, "stubble": 0.5})
    maps = pipeline.rendermap.render(recipe, np.zeros((128, 128, 3), np.float32), SIZE)
    return Recoloring(pack.digest, maps.albedo, maps.regions, {})


def difference(levels, color):
    return deltaE_ciede2000(rgb2lab(levels / 255), rgb2lab(to_levels(color) / 255))


@pytest.mark.parametrize("skin", TARGETS.values(), ids=TARGETS)
def test_medians_are_exact_and_detail_survives(service, job, skin):
    colors = {"skin": skin, "lips": "#7a3b3b", "brows": "#806445", "tongue": "#5a3a8a"}
    result = service.recolor(replace(job, colors=colors))
    medians = region_medians(result, job.regions, service.masks)
    assert max(difference(medians[name], color) for name, color in colors.items()) < 1
    assert detail_ssim(job.albedo, result, bare_skin(job.regions)) >= 0.95


@pytest.mark.parametrize(("start", "end"), [("porcelain", "ebony"), ("ebony", "porcelain")])
def test_detail_survives_between_the_extreme_tones(pack, pipeline, make_recipe, service, start, end):
    maps = pipeline.rendermap.render(make_recipe(age=70, skin=start), np.zeros((128, 128, 3), np.float32), 1024)
    job = Recoloring(pack.digest, maps.albedo, maps.regions, {"skin": TARGETS[end]})
    paint = np.full((1, 1, 4), (*to_levels(TARGETS[end]), 255), np.uint8)
    bare = bare_skin(job.regions)
    for result in (service.recolor(job), service.recolor(replace(job, colors={}, color_map=paint))):
        assert detail_ssim(job.albedo, result, bare) >= 0.95
        assert np.isin(result[bare], (0, 255)).mean() < 0.005


@given(source=levels, target=levels, grain=st.floats(0.3, 40))
def test_detail_is_moved_toward_its_old_depth_and_never_past_it(source, target, grain):
    slope = (tone_curve(source + 0.5, source, target) - tone_curve(source - 0.5, source, target)) @ LUMA
    kept = slope + detail_gain(source, target, grain) @ LUMA
    assert min(slope, 1) - 1e-9 <= kept <= max(slope, 1) + 1e-9


def test_a_strong_lip_colour_fades_toward_the_border(service, job):
    darkening = (job.albedo.astype(int) - service.recolor(replace(job, colors={"lips": "#602028"})))[..., 1]
    masks = region_masks(job.regions)
    from_skin = cv2.distanceTransform((masks["skin"] < 128).astype(np.uint8), cv2.DIST_L2, 3)
    border, middle = ((masks["lips"] > 240) & (from_skin > near) & (from_skin <= near + 3) for near in (0, 7))
    assert darkening[border].mean() < 0.9 * darkening[middle].mean()


@settings(max_examples=12)
@given(color=levels, name=st.sampled_from(COLOR_REGIONS))
def test_any_colour_is_reached_and_nothing_else_changes(service, job, color, name):
    result = service.recolor(replace(job, colors={name: to_hex(color)}))
    assert np.abs(region_medians(result, job.regions, service.masks)[name] - color).max() <= 1
    outside = region_masks(job.regions)[name] == 0
    assert np.array_equal(result[outside], job.albedo[outside])


def test_skin_does_not_depend_on_the_colour_of_the_lips(service, job):
    first, second = (
        service.recolor(replace(job, colors={"skin": "#59392a", "lips": lips})) for lips in ("#ff0000", "#202060")
    )
    outside = job.regions[..., 0] == 0
    assert np.array_equal(first[outside], second[outside])


def test_its_own_colours_give_an_albedo_back(service, job):
    own = {name: to_hex(median) for name, median in region_medians(job.albedo, job.regions, service.masks).items()}
    assert np.array_equal(service.recolor(replace(job, colors=own)), job.albedo)


def test_half_covered_texels_stay_between_skin_and_hair(service, job):
    albedo = np.full((SIZE, SIZE, 3), (210, 170, 150), np.uint8)
    regions = np.zeros((SIZE, SIZE, 4), np.uint8)
    albedo[20:30], regions[20:30, :, 3] = (30, 24, 20), 255
    albedo[30:34], regions[30:34, :, 3] = (120, 97, 85), 128
    result = service.recolor(Recoloring(job.pack, albedo, regions, {"skin": "#59392a"})).astype(int)
    assert np.abs(result[32, 256] - (result[25, 256] + result[36, 256]) / 2).max() <= 3


@pytest.mark.parametrize("skin", ["#412a20", "#4f8f4a"])
def test_redness_stays_alive(service, job, skin):
    def redness(albedo):
        smooth = cv2.GaussianBlur(albedo.astype(np.float32), (0, 0), 3)
        return np.log(smooth[..., 0] / smooth[..., 1])[service.masks.resized(SIZE).probe > 127]

    before, after = redness(job.albedo), redness(service.recolor(replace(job, colors={"skin": skin})))
    assert after.std() > 0.4 * before.std()
    assert np.corrcoef(before, after)[0, 1] > 0.6


def test_the_packs_masks_serve_without_regions(service, job):
    result = service.recolor(replace(job, regions=None, colors={"lips": "#203080", "brows": "#a05020"}))
    regions = guess_regions(job.albedo, service.masks)
    medians = region_medians(result, regions, service.masks)
    assert difference(medians["lips"], "#203080") < 1
    assert difference(medians["brows"], "#a05020") < 1
    probe = service.masks.resized(SIZE).probe == 255
    assert np.abs(result[probe].astype(int) - job.albedo[probe]).mean() < 0.1


def test_paint_acts_where_it_is_opaque_and_spares_hair(service, job):
    paint = np.zeros((64, 64, 4), np.uint8)
    paint[:, :32] = (40, 90, 160, 255)
    result = service.recolor(replace(job, color_map=paint))
    assert np.array_equal(result[:, 264:], job.albedo[:, 264:])
    hair = job.regions[..., 3] == 255
    assert np.array_equal(result[hair], job.albedo[hair])
    painted = result[:, :248][service.masks.resized(SIZE).probe[:, :248] > 127]
    assert difference(np.median(painted, axis=0), "#285aa0") < 2
    assert painted.std(axis=0).min() > 0.5


def test_paint_over_everything_is_exact_and_overrides_colours(service, job):
    paint = np.full((8, 8, 4), (79, 143, 74, 255), np.uint8)
    result = service.recolor(replace(job, colors={"skin": "#e1baad"}, color_map=paint))
    assert difference(region_medians(result, job.regions, service.masks)["skin"], "#4f8f4a") < 1


@given(source=levels, target=levels)
def test_the_tone_curve_rises_through_its_point(source, target):
    assert tone_curve(source, source, target) == pytest.approx(target, abs=1e-6)
    assert (np.diff(tone_curve(np.arange(256.0)[:, None], source, target), axis=0) > 0).all()


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"pack": "0" * 16}, PackError, "atlas of pack"),
        ({"colors": {"hair": "#000000"}}, InputError, "unknown region 'hair'"),
        ({"colors": {"skin": "red"}}, InputError, "#rrggbb"),
        ({"albedo": np.zeros((500, 500, 3), np.uint8)}, InputError, "multiple of 128"),
        ({"albedo": np.zeros((0, 0, 3), np.uint8)}, InputError, "square RGB"),
        ({"regions": np.zeros((256, 256, 4), np.uint8)}, InputError, "regions have shape"),
        ({"color_map": np.zeros((4, 8, 4), np.uint8)}, InputError, "square RGBA"),
    ],
)
def test_bad_jobs_are_refused(service, job, change, error, words):
    with pytest.raises(error, match=words):
        service.recolor(replace(job, **change))
