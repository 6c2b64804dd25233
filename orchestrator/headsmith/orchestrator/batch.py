"""Making many heads into one folder, side by side, skipping those that are there."""

import os
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from headsmith.core.errors import InputError
from headsmith.core.file_names import GLB_FILE, MAP_FILES
from headsmith.core.options import Options
from headsmith.core.recipe import RECIPE_FILE, Recipe
from headsmith.orchestrator.output import check_empty, visible_entries, write_head
from headsmith.orchestrator.sheet import store_thumbnail
from headsmith.orchestrator.source import HeadSource

HEAD_FILES = {GLB_FILE, *MAP_FILES, RECIPE_FILE}
# A worker holds a few hundred megabytes at 4096, and beyond this many the interpreter's lock is the limit.
MOST_USUAL_WORKERS = 4


def holds_recipe(folder: Path, recipe: Recipe) -> bool:
    with suppress(InputError):
        return Recipe.read(folder / RECIPE_FILE) == recipe
    return False


def is_finished(folder: Path, recipe: Recipe) -> bool:
    return HEAD_FILES.issubset(visible_entries(folder)) and holds_recipe(folder, recipe)


def check_folders(folder: Path, recipes: Mapping[str, Recipe]) -> None:
    """Refuse, before any work, where a head's folder holds something other than that head."""
    for name, recipe in recipes.items():
        entries = visible_entries(folder / name)
        if entries and not holds_recipe(folder / name, recipe):
            check_empty(folder / name, entries)


def make_heads(
    source: HeadSource,
    recipes: Mapping[str, Recipe],
    options: Options,
    folder: Path,
    *,
    force: bool = False,
    workers: int | None = None,
) -> Iterator[str]:
    """Write each head to `folder/NAME`, and give its name once it is on disk."""
    workers = workers or min(os.cpu_count() or 1, MOST_USUAL_WORKERS)

    def make(name: str) -> str:
        head = source.generate(recipes[name], options)
        write_head(head, folder / name, force)
        store_thumbnail(folder / name, head.files[GLB_FILE], head.albedo)
        return name

    pool = ThreadPoolExecutor(workers)
    started: deque[Future[str]] = deque()
    try:
        for name in recipes:
            started.append(pool.submit(make, name))
            if len(started) > 2 * workers:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
