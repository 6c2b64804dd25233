"""A crowd's folder: bringing its stored cast up to date with what is asked, without harm to the heads in it."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from headsmith.core.errors import OutputError
from headsmith.core.options import Options
from headsmith.core.pack import Pack
from headsmith.core.recipe import RECIPE_FILE, Recipe
from headsmith.orchestrator.batch import check_folders
from headsmith.orchestrator.crowd.cast import CAST_FILE, Cast
from headsmith.orchestrator.crowd.order import Request, read_order
from headsmith.orchestrator.crowd.plan import Plan
from headsmith.orchestrator.output import check_empty, visible_entries, write_file, writing


def cast_crowd(
    folder: Path, pack: Pack, request: Request, options: Options, avoid: Sequence[Recipe] = (), force: bool = False
) -> dict[str, Recipe]:
    """Plan a crowd, store its cast in the folder, and give the recipe of everyone who is asked for."""
    path = folder / CAST_FILE
    entries = visible_entries(folder)
    if CAST_FILE not in entries and not force:
        check_empty(folder, entries)
    # Shards that start together on a new folder all plan the same cast, and need no lock.
    with writing(path), FileLock(folder / ".cast.lock") if CAST_FILE in entries else nullcontext():
        earlier = Cast.read(path) if CAST_FILE in entries else None
        order = read_order(request, pack.manifest, earlier.seed if earlier else 0)
        same_pack = earlier and all(member.recipe.pack == pack.digest for member in earlier.members.values())
        standing = {}
        if earlier and same_pack and order.min_distance_mm in (None, earlier.min_distance_mm):
            order, standing = replace(order, min_distance_mm=earlier.min_distance_mm), earlier.members
        plan = Plan(pack, order, avoid, standing)
        cast = Cast(
            seed=order.seed,
            min_distance_mm=plan.min_distance_mm,
            options=options,
            tattoo=request.controls.tattoo,
            members=plan.kept | dict(plan.members()),
        )
        recipes = {name: cast.recipe(name) for name in order.members}
        if not force:
            check_folders(folder, recipes)
        if earlier and earlier.options != options:
            _mark_unfinished(folder, earlier, recipes, options, force)
        if cast != earlier:
            write_file(path, cast.to_bytes())
    return recipes


def _mark_unfinished(folder: Path, earlier: Cast, asked: dict[str, Recipe], options: Options, force: bool) -> None:
    """Heads made with other options are made again, however often the run is interrupted.

    Only the cast says which options a head has, so the mark of a whole head is taken from each before it changes.
    """
    made = [folder / name / RECIPE_FILE for name in earlier.members if (folder / name / RECIPE_FILE).exists()]
    if made and not force:
        name = next(name for name, value in options if value != getattr(earlier.options, name))
        raise OutputError(f"{folder} holds a crowd with other options ({name}): choose another folder, or give --force")
    if left := [path.parent.name for path in made if path.parent.name not in asked]:
        raise OutputError(f"{folder} also holds {left[0]}, which would keep the old options: choose another folder")
    for path in made:
        path.unlink()
