"""Putting results on disk whole or not at all, without harm to what is there."""

import re
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from headsmith.core.background import threads
from headsmith.core.errors import OutputError
from headsmith.core.file_names import GLB_FILE, SHARED_FOLDER
from headsmith.core.recipe import RECIPE_FILE
from headsmith.orchestrator.source import Head

WRITER_THREADS = 2
_PART = "(skin|eyes|teeth|brows|lashes|tearline)"
# Files that only some options write. Left beside another head, they would be taken for its own.
OPTIONAL_FILES = re.compile(
    rf"head(_lod\d)?\.(glb|obj|mtl|usdc)|materials\.json|wrapped\.obj|mask_(skin|lips|brows|tongue|kept)\.png"
    rf"|(t_)?{_PART}_(albedo|normal|basemap|maskmap|bc|n|orm|s)\.png",
    re.IGNORECASE,
)


def write_head(head: Head, folder: Path | str, force: bool = False) -> None:
    """Write a head's files into a new or empty folder. Writing the same head again is harmless.

    `force` replaces another head's files, and leaves any other file alone.
    """
    write_files(head.files, Path(folder), force)


def write_files(files: Mapping[str, bytes], folder: Path, force: bool = False) -> None:
    """As `write_head`. Names that begin with `shared/` go beside the folder."""
    own = {name: content for name, content in files.items() if not name.startswith(SHARED_FOLDER)}
    with writing(folder):
        exists = folder.exists()
        if exists and not force:
            _check_replaceable(own, folder)
        with _staging(folder / "head" if exists else folder) as staged:
            with threads(WRITER_THREADS) as pool:
                list(pool.map(lambda name: (staged / name).write_bytes(own[name]), own))
            for name in files.keys() - own.keys():
                if not (path := folder.resolve().parent / name).exists():
                    write_file(path, files[name])
            if exists:
                _move_into(staged, folder, clear=force)
            else:
                staged.rename(folder)


def write_file(path: Path, content: bytes) -> None:
    """Write or replace one file in a single step."""
    with writing(path):
        staged = path.with_name(f".{secrets.token_hex(8)}.part")
        try:
            staged.write_bytes(content)
            staged.replace(path)
        finally:
            staged.unlink(missing_ok=True)


def visible_entries(folder: Path) -> list[str]:
    """What a folder holds, less hidden files. One that does not exist holds nothing."""
    try:
        return sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))
    except FileNotFoundError:
        return []
    except OSError as error:
        raise OutputError(f"cannot write {folder}: {error.strerror}") from None


def check_empty(folder: Path, other_work: list[str]) -> None:
    if other_work:
        raise OutputError(f"{folder} holds other work ({other_work[0]}): choose another folder, or give --force")


def copy_folder(source: Path, folder: Path) -> None:
    """Copy a folder, less its hidden files, to a new one."""
    if visible_entries(folder) or folder.resolve().is_relative_to(source.resolve()):
        raise OutputError(f"{folder} holds other work or lies within {source}: choose a new folder")
    with writing(folder), _staging(folder.resolve()) as staged:
        shutil.copytree(source, staged, ignore=shutil.ignore_patterns(".*", "__pycache__"), dirs_exist_ok=True)
        staged.rename(folder)


def _check_replaceable(files: Mapping[str, bytes], folder: Path) -> None:
    held = visible_entries(folder)
    common = [name for name in held if name in files]
    changed = [name for name in common if (folder / name).read_bytes() != files[name]]
    check_empty(folder, changed if common else held)


def _move_into(staged: Path, folder: Path, *, clear: bool) -> None:
    """Fill a folder that exists, and that may be a mount point or someone's working directory.

    The recipe marks a head as whole, so it leaves first and arrives last.
    """
    names = sorted((path.name for path in staged.iterdir()), key=lambda name: name == RECIPE_FILE)
    if clear and RECIPE_FILE in names and (folder / GLB_FILE).exists():
        for name in (RECIPE_FILE, *filter(OPTIONAL_FILES.fullmatch, visible_entries(folder))):
            (folder / name).unlink(missing_ok=True)
    for name in names:
        (staged / name).replace(folder / name)


@contextmanager
def _staging(target: Path) -> Iterator[Path]:
    """A hidden folder beside the target. What a killed run left there for the same target is cleared."""
    root = target.with_name(f".{target.name}.staging")
    shutil.rmtree(root, ignore_errors=True)
    # A folder of this run's own, so that two runs with one target cannot mix their files.
    staged = root / secrets.token_hex(4)
    try:
        staged.mkdir(parents=True)
        yield staged
    finally:
        shutil.rmtree(root, ignore_errors=True)


@contextmanager
def writing(target: Path) -> Iterator[None]:
    """Make the target's parents, take them away again on failure, and give that failure in one line."""
    made: list[Path] = []
    try:
        made = [parent for parent in target.parents if not parent.exists()]
        target.parent.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException as error:
        for parent in made:
            with suppress(OSError):
                parent.rmdir()
        if not isinstance(error, OSError):
            raise
        reason = "Not a directory" if isinstance(error, FileExistsError) else error.strerror or error
        raise OutputError(f"cannot write {target}: {reason}") from None
