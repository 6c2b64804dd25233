"""The real `headsmith studio` in real headless Chromium, for its tests and its benchmark."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

# Software WebGL on a busy machine is slow.
PATIENCE_MS = 180_000
FINISHED = ("quick", "full")


@contextmanager
def studio(*flags, port=0):
    """Its address, while it runs."""
    command = [sys.executable, "-m", "headsmith.cli.main", "studio", "--no-browser", f"--port={port}", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(word for word in process.stdout.readline().split() if word.startswith("http"))
        finally:
            process.terminate()


class Tab:
    def __init__(self, page):
        self.page, self.errors, self.requests = page, [], []
        self.viewer = page.locator(".viewer")
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", lambda request: self.requests.append(request.url))

    def open(self, address):
        self.page.goto(address)
        self.wait_for_picture(after=0)

    @property
    def edit(self):
        """The number of the edit that the picture shows."""
        return int(self.viewer.get_attribute("data-edit"))

    def wait_for_picture(self, after, stages=FINISHED):
        shown = "([after, stages]) => { const { edit, stage } = document.querySelector('.viewer')?.dataset ?? {}; "
        self.page.wait_for_function(shown + "return edit > after && stages.includes(stage) }", arg=[after, stages])

    @contextmanager
    def editing(self):
        """Waits afterwards until the edit's finished head is drawn."""
        before = self.edit
        yield
        self.wait_for_picture(before)

    def panel(self, name):
        self.page.get_by_role("tab", name=name).click()

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def type(self, name, text):
        box = self.page.get_by_label(name, exact=True)
        box.fill(text)
        box.press("Enter")

    def amount(self, control):
        return self.page.locator(f'[data-control="{control}"] .amount')

    def hold(self, control, *shares):
        """Press a slider at the first share of its track, and drag it through the others."""
        slider = self.page.locator(f'[data-control="{control}"] .q-slider')
        slider.scroll_into_view_if_needed()
        box = slider.bounding_box()
        for index, share in enumerate(shares):
            self.page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2)
            if index == 0:
                self.page.mouse.down()

    def slide(self, control, *shares):
        self.hold(control, *shares)
        self.page.mouse.up()

    def download(self, button):
        with self.page.expect_download() as download:
            self.click(button)
        return download.value.path()


@contextmanager
def chromium(width, height):
    """One tab."""
    program = shutil.which("chromium")
    assert program, "Chromium is not on PATH: run .ci/install/chromium.sh"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--enable-unsafe-swiftshader"])
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(PATIENCE_MS)
        yield Tab(page)
        browser.close()
