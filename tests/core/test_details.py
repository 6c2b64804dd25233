import base64

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from headsmith.core.cohort import Cohort
from headsmith.core.details import MAX_TATTOO_PIXELS, Tattoo, draw_details, read_tattoo
from headsmith.core.errors import InputError
from headsmith.core.images import MAX_IMAGE_PIXELS

SEEDS = st.integers(0, 2**53 - 1)
AGES = st.floats(18, 85)


def drawn(seed, age=40, gender=1, skin="#c49478", ancestry=None):
    return draw_details(Cohort(age=age, gender=gender, ancestry=ancestry or {}), skin, seed)


@given(SEEDS, AGES, AGES, st.floats(0, 1))
def test_the_same_person_only_ages(seed, first, second, gender):
    younger, older = (drawn(seed, age, gender) for age in sorted((first, second)))
    for name in ("pores", "wrinkles", "age_spots", "balding", "greying"):
        assert getattr(younger, name) <= getattr(older, name)
    for name in ("freckles", "moles", "scalp_hair", "hair_curl", "scars"):
        assert getattr(younger, name) == getattr(older, name)


@given(SEEDS, SEEDS)
def test_age_groups_never_overlap_in_wrinkles(one, other):
    assert drawn(one, 25).wrinkles + 0.2 < drawn(other, 48).wrinkles < drawn(one, 72).wrinkles - 0.2


@given(SEEDS, AGES)
def test_women_have_full_hair_and_no_stubble(seed, age):
    details = drawn(seed, age, gender=0)
    assert (details.stubble, details.balding) == (0, 0)
    assert details.scalp_hair >= 0.7


@given(SEEDS)
def test_skin_colour_changes_only_freckles(seed):
    light, dark = drawn(seed, skin="#e0bcac"), drawn(seed, skin="#412a20")
    assert dark.freckles <= light.freckles
    assert dark.replace(freckles=0) == light.replace(freckles=0)


@given(SEEDS)
def test_an_unknown_ancestry_is_no_ancestry(seed):
    assert drawn(seed, ancestry={"elf": 1}) == drawn(seed)


@pytest.fixture
def design():
    """A red bar at the top left and a black one at the bottom, on white."""
    image = np.full((40, 64, 3), 255, np.uint8)
    image[:16, :32], image[24:] = (200, 0, 0), 0
    return image


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.png", "RGB"), ("a.png", "P"), ("a.png", "RGBA"), ("a.JPG", "RGB"), ("a.jpg", "CMYK"), ("é 1.webp", "RGB")],
)
def test_any_file_of_a_design_gives_the_same_tattoo(tmp_path, design, name, mode):
    Image.fromarray(design).convert(mode, dither=Image.Dither.NONE).save(tmp_path / name, quality=100)
    assert abs(read_tattoo(tmp_path / name).pixels() - design.astype(int)).mean() < 3


def test_clear_pixels_and_sixteen_bits(tmp_path, design):
    inked = (design < 255).any(axis=2, keepdims=True)
    cv2.imwrite(tmp_path / "a.png", np.dstack([design[..., ::-1] * inked, 255 * inked]).astype(np.uint16) * 257)
    assert np.array_equal(read_tattoo(tmp_path / "a.png").pixels(), design)


def test_a_photograph_is_turned_upright(tmp_path, design):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(design)).save(tmp_path / "a.jpg", exif=exif, quality=100)
    assert abs(read_tattoo(tmp_path / "a.jpg").pixels() - design.astype(int)).mean() < 3


def test_a_large_noisy_image_is_scaled_to_fit_a_recipe(tmp_path):
    cv2.imwrite(tmp_path / "a.bmp", np.random.default_rng(0).integers(0, 256, (1100, 1200, 3), np.uint8))
    tattoo = read_tattoo(tmp_path / "a.bmp", site="nape", width_mm="80")
    assert (tattoo.pixels().shape, tattoo.site, tattoo.width_mm) == ((469, 512, 3), "nape", 80)


def png(image):
    return cv2.imencode(".png", image)[1].tobytes()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a whole"),
        (b"<svg/>", "not a whole"),
        (png(np.eye(64, dtype=np.uint8))[:-40], "not a whole"),
        (png(np.zeros((1, MAX_IMAGE_PIXELS + 1), np.uint8)), "past the limits"),
        (png(np.zeros((8, 8, 4), np.uint8)), "no ink"),
    ],
    ids=["empty", "text", "cut off", "too wide", "clear"],
)
def test_a_bad_file_is_refused_in_one_line(tmp_path, capfd, content, message):
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(InputError, match=f"a.png .*{message}"):
        read_tattoo(tmp_path / "a.png")
    assert not capfd.readouterr().err


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot read the tattoo .*nothing"):
        read_tattoo(tmp_path / "nothing")


@pytest.mark.parametrize(
    "change",
    [
        {"site": "elbow"},
        {"width_mm": 0},
        {"width_mm": 151},
        {"png_base64": "not base64!"},
        {"png_base64": "é"},
        {"png_base64": base64.b64encode(png(np.zeros((1, MAX_TATTOO_PIXELS + 1), np.uint8))).decode()},
    ],
)
def test_a_tattoo_past_its_limits_is_refused(design, change):
    with pytest.raises(InputError, match=next(iter(change))):
        Tattoo.parse(**{"png_base64": base64.b64encode(png(design)).decode(), **change})
