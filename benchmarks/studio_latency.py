"""The time from a slider's release to the first picture that shows it, and to the finished head, in headless Chromium.

    python -m benchmarks.studio_latency [--repeats 5] [--quality plain|full]

Each slider is pressed and let go at once, so dragging gives no head start. A picture counts once its pixels can be read
back. "Busy" edits come while the studio is still drawing variations; "idle" ones come after it has finished.
"""

import argparse
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product

from benchmarks.browser import Tab, chromium, studio

WINDOW = 1280, 720
SLIDERS = {"Age": "Person", "Nose width": "Face", "Freckles": "Skin"}
BUSY_AFTER_SECONDS = 1.5
# Each state of the studio has its own places on a slider, so that every press is an edit.
OFFSETS = {"idle": 0.0, "busy": 0.1}
RECORDER = """viewer => {
    const gl = viewer.querySelector("canvas").getContext("webgl2");
    addEventListener("mouseup", (event) => Object.assign(window, { released: event.timeStamp, pictures: [] }), true);
    new MutationObserver(() => {
        gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
        window.pictures?.push({ edit: +viewer.dataset.edit, seconds: (performance.now() - released) / 1000 });
    }).observe(viewer, { attributeFilter: ["data-stage"] });
}"""


def wait_until_idle(tab: Tab) -> None:
    tab.page.wait_for_selector(".tiles .stale", state="detached")


def measure(tab: Tab, slider: str, share: float) -> tuple[float, float]:
    with tab.editing():
        tab.slide(slider, share)
    seconds = [each["seconds"] for each in tab.page.evaluate("pictures") if each["edit"] == tab.edit]
    return seconds[0], seconds[-1]


def latencies(tab: Tab, slider: str, state: str, repeats: int) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The seconds to each first picture, and to each finished head."""
    tab.panel(SLIDERS[slider])
    times = []
    for repeat in range(repeats):
        wait_until_idle(tab) if state == "idle" else time.sleep(BUSY_AFTER_SECONDS)
        times.append(measure(tab, slider, OFFSETS[state] + (0.15, 0.75)[repeat % 2]))
    first, finished = zip(*times, strict=True)
    return first, finished


@contextmanager
def recording_tab(seed: int, quality: str = "") -> Iterator[Tab]:
    with studio(f"--seed={seed}") as address, chromium(*WINDOW) as tab:
        tab.open(f"{address}/?quality={quality}")
        tab.viewer.evaluate(RECORDER)
        yield tab


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--quality", choices=("plain", "full"), help="By default, plain where there is no GPU.")
    parser.add_argument("--seed", type=int, default=3)
    arguments = parser.parse_args()

    with recording_tab(arguments.seed, arguments.quality or "") as tab:
        print("| Slider | Studio | First picture, median | Slowest | Finished head, median |\n|" + " --- |" * 5)
        for slider, state in product(SLIDERS, OFFSETS):
            first, finished = latencies(tab, slider, state, arguments.repeats)
            figures = statistics.median(first), max(first), statistics.median(finished)
            print(f"| {slider} | {state} |" + "".join(f" {each:.2f} s |" for each in figures), flush=True)


if __name__ == "__main__":
    main()
