"""An artist's day, in real Chromium."""

import json
import subprocess
import urllib.error
import urllib.request
import zipfile

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.browser import chromium, studio
from headsmith.cli.main import run
from headsmith.export.png import encode_png
from headsmith.orchestrator.processes import ServerProcess, running
from tests.export.gltf import decode_png

pytestmark = pytest.mark.external

WINDOW = 960, 560


@pytest.fixture(scope="module")
def address():
    with studio("--seed=3") as address:
        yield address


@pytest.fixture(scope="module")
def tab(address):
    with chromium(*WINDOW) as tab:
        tab.open(address)
        yield tab
        assert not tab.errors


def picture(tab):
    """The middle of the view, which the face fills."""
    box = tab.viewer.bounding_box()
    middle = {
        "x": box["x"] + box["width"] / 2 - 70,
        "y": box["y"] + box["height"] / 2 - 90,
        "width": 140,
        "height": 220,
    }
    return cv2.blur(decode_png(tab.page.screenshot(clip=middle))[..., :3], (5, 5)).astype(int)


def saved_recipe(tab):
    tab.click("Export")
    return json.loads(tab.download("Recipe only").read_text())


def test_a_slider_and_a_colour_change_the_picture_and_the_export_matches_the_command_line(tab, tmp_path):
    first = picture(tab)
    tab.panel("Face")
    with tab.editing():
        tab.slide("Weight", 0.99)
    heavier = picture(tab)
    assert (abs(heavier - first).max(2) > 15).mean() > 0.01

    tab.panel("Colour")
    with tab.editing():
        tab.type("Skin colour", "#4f8f5a")
    red, green, _ = np.median(picture(tab), axis=(0, 1))
    assert green > red + 20 and np.median(heavier[..., 1]) < np.median(heavier[..., 0])

    tab.click("Export")
    for choice in ("Unity", "512", "1"):
        tab.click(choice)
    zipfile.ZipFile(tab.download("Download")).extractall(tmp_path)
    exported = {path.name: path.read_bytes() for path in (tmp_path / "head-3").iterdir()}
    weight = json.loads(exported["recipe.json"])["features"]["weight"]
    assert weight > 0.9
    controls = ["--seed=3", f"--set=weight={weight}", "--skin=#4f8f5a", "--engine=unity", "--size=512", "--lod=1"]
    assert run(["generate", *controls, "-o", str(tmp_path / "cli")]) == 0
    assert exported == {path.name: path.read_bytes() for path in (tmp_path / "cli").iterdir()}
    report = subprocess.run(["gltf-validate", tmp_path / "head-3/head.glb"], check=True, capture_output=True)
    assert json.loads(report.stdout)["numErrors"] == 0


def test_a_fast_drag_finishes_only_its_last_value_and_is_one_step_to_undo(tab):
    tab.panel("Person")
    age = tab.amount("Age").inner_text()
    tab.viewer.evaluate("""viewer => {
        window.drawn = [];
        new MutationObserver(() => drawn.push({ ...viewer.dataset })).observe(viewer, { attributes: true });
    }""")
    before = tab.edit
    with tab.editing():
        tab.hold("Age", *np.linspace(0.1, 1.05, 15))
        tab.wait_for_picture(before, ["geometry"])
        tab.page.mouse.up()
    expect(tab.amount("Age")).to_have_text("85")
    drawn = [each for each in tab.page.evaluate("drawn") if int(each["edit"]) > before]
    assert tab.edit > before + 1
    assert {int(each["edit"]) for each in drawn if each["stage"] != "geometry"} == {tab.edit}
    with tab.editing():
        tab.click("Undo")
    expect(tab.amount("Age")).to_have_text(age)


def test_an_expression_and_a_map_can_be_seen(tab):
    at_rest = picture(tab)
    tab.panel("Pose")
    tab.click("Tongue")
    tab.page.wait_for_function("document.querySelector('.viewer').dataset.pose?.includes('tongueOut')")
    assert (abs(picture(tab) - at_rest).max(2) > 30).mean() > 0.02
    tab.click("Neutral")
    tab.click("Normal")
    tab.page.wait_for_function("document.querySelector('.flat-map').naturalWidth == 1024")
    assert np.median(picture(tab), axis=(0, 1)) == pytest.approx((128, 128, 255), abs=4)
    tab.click("Normal")


def test_with_the_shape_locked_a_variation_changes_the_skin_alone(tab):
    before = saved_recipe(tab)
    tab.page.locator("[data-lock=shape]").click()
    expect(tab.page.locator("[data-lock=cohort] .q-icon")).to_have_text("lock")
    tab.page.wait_for_selector(".tiles button:first-child:not(.stale) [data-drawn]")
    with tab.editing():
        tab.click("Variation 1")
    after = saved_recipe(tab)
    assert after["skin_seed"] != before["skin_seed"] and after["style"] != before["style"]
    assert all(after[field] == before[field] for field in ("identity", "cohort", "features"))


def upload(tab, button, path, content):
    path.write_bytes(content)
    with tab.page.expect_file_chooser() as chooser:
        tab.click(button)
    chooser.value.set_files(path)


def test_a_tattoo_is_added_and_moved(tab, tmp_path):
    tab.panel("Skin")
    upload(tab, "Choose an image", tmp_path / "ink.png", encode_png(np.zeros((8, 8), np.uint8)))
    tab.page.get_by_label("Place").click()
    tab.page.get_by_role("option", name="Throat").click()
    tab.type("Width", "30")
    tattoo = saved_recipe(tab)["tattoo"]
    assert (tattoo["site"], tattoo["width_mm"]) == ("throat", 30)


def test_a_recipe_opens_and_bad_input_changes_nothing(tab, make_recipe, tmp_path):
    recipe = make_recipe(seed=12, age=71, lips="#7a3b3b")
    with tab.editing():
        upload(tab, "Open a recipe", tmp_path / "good.json", recipe.to_json().encode())
    upload(tab, "Open a recipe", tmp_path / "<b>cut.json", recipe.to_json().encode()[:200])
    expect(tab.page.get_by_text("<b>cut.json is not a recipe")).to_be_visible()
    tab.type("Seed", "twelve")
    expect(tab.page.get_by_text("seed 'twelve'")).to_be_visible()
    expect(tab.page.get_by_label("Seed", exact=True)).to_have_value("12")
    assert saved_recipe(tab) == json.loads(recipe.to_json())


def test_a_reload_keeps_the_head_and_full_quality_refines_it(tab, address):
    with tab.editing():
        tab.type("Seed", "41")
    tab.open(f"{address}/?quality=full")
    tab.wait_for_picture(0, ["full"])
    tab.page.wait_for_function("document.querySelector('.maps img').naturalWidth == 2048")
    assert picture(tab).std(axis=(0, 1)).min() > 5
    expect(tab.page.get_by_label("Seed", exact=True)).to_have_value("41")


def test_the_page_asks_nothing_of_any_other_host(tab, address):
    assert any(url.endswith("head.glb") for url in tab.requests)
    assert [url for url in tab.requests if not url.removeprefix("blob:").startswith((address, "data:"))] == []


def test_it_answers_on_loopback_to_its_own_name_only(address):
    assert address.startswith("http://127.0.0.1:")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="400"):
        direct.open(urllib.request.Request(address, headers={"Host": "rebound.example"}))


def test_a_lost_server_shows_a_message_and_loses_no_settings(pack, tab):
    server = ServerProcess.headsmith("all", pack)
    with running(server):
        with studio(f"--server={server.address}") as address:
            tab.open(address)
            server.process.kill()
            server.process.wait()
            with tab.editing():
                tab.slide("Age", 0.5, 1.05)
                expect(tab.page.locator(".problem")).to_contain_text("Lost the server")
                expect(tab.amount("Age")).to_have_text("85")
                server.start()
            expect(tab.page.locator(".problem")).to_be_hidden()
            chosen = saved_recipe(tab)
        assert chosen["cohort"]["age"] == 85

        # And the studio's own process, which the page finds again by itself.
        expect(tab.page.get_by_text("Connection lost")).to_be_visible()
        with studio(f"--server={server.address}", port=address.rsplit(":")[-1]):
            tab.page.wait_for_event("load")
            expect(tab.amount("Age")).to_have_text("85")
            assert saved_recipe(tab) == chosen
