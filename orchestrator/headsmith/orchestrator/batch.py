"""Making many heads into one folder, side by side, skipping those that are there."""

import os
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from headsmith.core.background import work_in_turn
from headsmith.core.errors import InputError, UnavailableError
from headsmith.core.file_names import GLB_FILE, MAP_FILES
from headsmith.core.options import Options
from headsmith.core.recipe import RECIPE_FILE, Recipe
from headsmith.orchestrator.output import check_empty, visible_entries, write_head
from headsmith.orchestrator.pipeline import Pipeline
from headsmith.orchestrator.sheet import store_thumbnail
from headsmith.orchestrator.source import HeadSource
from headsmith.orchestrator.worker_process import own_source, worker_processes

HEAD_FILES = {GLB_FILE, *MAP_FILES, RECIPE_FILE}
# A worker holds 0.4 GB at 1024, and over 1 GB at 4096.
MOST_USUAL_WORKERS = 4
HEADS_WORTH_A_PROCESS = 12
"""A new process must first warm up, as threads need not."""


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
    in_processes: bool = False,
) -> Iterator[str]:
    """Write each head to `folder/NAME`, and give its name once it is on disk.

    `in_processes` lets a large batch of an in-process source run in new processes, which import the main module again.
    """
    workers = workers or min(os.cpu_count() or 1, MOST_USUAL_WORKERS)
    pack_folder = source.pack_folder if isinstance(source, Pipeline) else None
    maker: HeadSource | Path = source
    pool: Executor
    if in_processes and pack_folder is not None and workers > 1 and len(recipes) >= HEADS_WORTH_A_PROCESS * workers:
        maker, pool = pack_folder, worker_processes(workers)
    else:
        pool = ThreadPoolExecutor(workers, initializer=work_in_turn if len(recipes) >= workers > 1 else None)
    started: deque[Future[str]] = deque()
    try:
        for name, recipe in recipes.items():
            started.append(pool.submit(_make_head, maker, recipe, options, folder, name, force))
            if len(started) > 2 * workers:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    except BrokenExecutor:
        raise UnavailableError("a worker was killed, perhaps for memory: run it again, with fewer --workers") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _make_head(maker: HeadSource | Path, recipe: Recipe, options: Options, folder: Path, name: str, force: bool) -> str:
    head = (own_source(maker) if isinstance(maker, Path) else maker).generate(recipe, options)
    write_head(head, folder / name, force)
    store_thumbnail(folder / name, head.files[GLB_FILE], head.albedo)
    return name
