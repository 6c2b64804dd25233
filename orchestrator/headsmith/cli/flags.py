"""The flags that the commands which make heads have in common, and their readers."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from headsmith.core.errors import InputError

if TYPE_CHECKING:
    from headsmith.core.controls import Controls
    from headsmith.core.manifest import Manifest
    from headsmith.core.options import Options
    from headsmith.core.recipe import Recipe
    from headsmith.orchestrator.source import HeadSource

Command = Callable[..., None]
Flags = Mapping[str, Any]
PATH = click.Path(path_type=Path)
MOST_IN_FAMILY = 200
TATTOO_FLAGS = {"site": "tattoo_site", "width_mm": "tattoo_width"}
NAMED_CONTROLS = (
    "seed", "shape_seed", "skin_seed", "age", "gender", "ancestry", "skin", "lips", "brows", "tongue", "eyes",
)  # fmt: skip


def _together(*flags: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return decorate


def _choice(*words: object) -> click.Choice[str]:
    return click.Choice([str(word) for word in words], case_sensitive=False)


pack_flag = click.option("--pack", type=PATH, metavar="DIR", help="A pack other than the default.")

recipe_flag = click.option("--recipe", type=PATH, metavar="FILE", help="Start from this recipe, or this head's folder.")

source_flags = _together(
    pack_flag,
    click.option("--server", metavar="HOST:PORT", help="Make heads on a server, not in this process."),
)

output_flags = _together(
    click.option("-o", "--output", type=PATH, required=True, metavar="DIR", help="The folder to write."),
    click.option("--force", is_flag=True, help="Write even where the folder holds other work."),
)

color_flags = _together(
    click.option("--skin", metavar="#RRGGBB", help="The median of forehead and cheeks, or a swatch's name."),
    click.option("--lips", metavar="#RRGGBB"),
    click.option("--brows", metavar="#RRGGBB", help="Also the colour of scalp hair and stubble."),
    click.option("--tongue", metavar="#RRGGBB"),
    click.option("--eyes", metavar="#RRGGBB", help="The iris."),
)

control_flags = _together(
    click.option("--seed", metavar="N", help="What is not given is drawn from it. By default, a new one."),
    click.option("--shape-seed", metavar="N", help="Re-roll the shape alone."),
    click.option("--skin-seed", metavar="N", help="Re-roll the skin alone."),
    click.option("--age", metavar="YEARS", help="18 to 85, young, middle or old."),
    click.option("--gender", metavar="0..1", help="0 or female, to 1 or male."),
    click.option("--ancestry", metavar="NAME", help="african, or african=0.5,asian=0.5, or mixed."),
    color_flags,
    click.option("--set", multiple=True, metavar="NAME=VALUE", help="Any slider that `headsmith controls` lists."),
    click.option("--tattoo", type=PATH, metavar="IMAGE", help="An image to ink into the skin."),
    click.option("--tattoo-site", metavar="SITE", help="By default, neck_left."),
    click.option("--tattoo-width", metavar="MM", help="By default, 50."),
)


weights_flag = click.option("--weights", type=PATH, metavar="FILE", help="Portrait weights other than the pack's.")


def _read_share(context: click.Context, flag: click.Parameter, text: str) -> float:
    from headsmith.core.spelling import read_in_range

    try:
        return read_in_range(text, 0.001, 100)
    except ValueError as error:
        raise InputError(f"--steps {text}: it {error}") from None


run_flags = _together(
    click.option(
        "--steps", "share", default="1", callback=_read_share, metavar="FACTOR", help="Multiply the preset's steps."
    ),
    click.option(
        "--run",
        "run_folder",
        type=click.Path(file_okay=False, path_type=Path),
        help="The folder for checkpoints, sample sheets and loss curves.  [default: OUT.run]",
    ),
    click.option("--restart", is_flag=True, help="Discard the run's checkpoints instead of resuming them."),
    click.option("--force", is_flag=True, help="Write over what is there."),
)


def option_flags(size: int = 2048, lod: int = 0) -> Callable[[Command], Command]:
    return _together(
        click.option("--size", type=_choice(512, 1024, 2048, 4096), default=str(size), show_default=True),
        click.option("--lod", type=_choice(0, 1, 2, 3, "all"), default=str(lod), show_default=True),
        click.option("--engine", type=_choice("gltf", "unity", "unreal"), default="gltf", show_default=True),
        click.option("--shapes", type=_choice("arkit", "visemes", "none"), default="arkit", show_default=True),
        click.option("--extra", type=_choice("obj", "usd", "masks"), multiple=True, help="Write these files too."),
        click.option("--share-parts", is_flag=True, help="Keep eye, teeth and lash textures in ../shared."),
        click.option("--body", type=PATH, metavar="MESH", help="Conform the neck to this body's opening."),
    )


def read_source(flags: Flags) -> "HeadSource":
    """The source of this process's heads."""
    from headsmith.core.heap import tune_heap
    from headsmith.orchestrator.api import connect

    tune_heap()
    return connect(flags["pack"], flags["server"])


def read_controls(flags: Flags, manifest: "Manifest") -> "Controls":
    """From `control_flags`, or from as many of them as a command has."""
    from headsmith.core.controls import Controls
    from headsmith.core.details import read_tattoo

    values = {name: flags[name] for name in NAMED_CONTROLS if flags.get(name) is not None}
    for setting in flags.get("set", ()):
        name, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set {setting!r}: must be NAME=VALUE, as in nose_width=0.5")
        values[name] = value
    # An unset shell variable must not pass for a wish to draw at random.
    if blank := [name for name, value in values.items() if not value.strip()]:
        raise InputError(f"{blank[0]} is empty: give a value, or leave it out to draw one")
    controls = Controls.from_names(values, manifest)
    placement = {name: flags[flag] for name, flag in TATTOO_FLAGS.items() if flags.get(flag) is not None}
    if flags.get("tattoo"):
        return controls.replace(tattoo=read_tattoo(flags["tattoo"], **placement))
    if placement:
        raise InputError("--tattoo-site and --tattoo-width need --tattoo IMAGE")
    return controls


def read_recipe(flags: Flags, manifest: "Manifest") -> "Recipe":
    """From `control_flags`, on top of `recipe_flag`."""
    from headsmith.core.recipe import Recipe
    from headsmith.core.resolve import resolve

    base = None if flags["recipe"] is None else Recipe.read(flags["recipe"])
    return resolve(read_controls(flags, manifest), manifest, base)


def read_options(flags: Flags) -> "Options":
    from headsmith.core.options import Options

    options = Options.parse(
        size=int(flags["size"]),
        lods=(0, 1, 2, 3) if flags["lod"] == "all" else (int(flags["lod"]),),
        engine=flags["engine"],
        shapes=flags["shapes"],
        extras=sorted(set(flags["extra"])),
        share_parts=flags["share_parts"],
    )
    if flags["body"] is None:
        return options

    from headsmith.geometry.body import read_neck_ring

    return options.replace(neck_ring=read_neck_ring(flags["body"]))
