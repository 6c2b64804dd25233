"""`headsmith recolor`: new colours for a head, or for an albedo that an artist has painted over."""

from pathlib import Path
from typing import Any

import click

from headsmith.cli import flags
from headsmith.core.errors import InputError
from headsmith.core.file_names import ALBEDO_FILE


@click.command("recolor")
@click.argument("head", type=flags.PATH)
@flags.output_flags
@flags.color_flags
@click.option("--match", is_flag=True, help="Draw the colours that are not given again, to suit the skin.")
@click.option("--albedo", type=flags.PATH, metavar="IMAGE", help="A painted-over albedo to use in place of the head's.")
@click.option("--color-map", type=flags.PATH, metavar="IMAGE", help="Colours painted in the atlas; clear is no change.")
@flags.option_flags()
@flags.source_flags
def command(
    head: Path, output: Path, force: bool, match: bool, albedo: Path | None, color_map: Path | None, **given: Any
) -> None:
    """Recolour HEAD: a head's folder, a recipe, or an albedo alone.

    A head gives a new head, whose maps are as large as its albedo unless --size is given. An albedo alone gives
    DIR/albedo.png, or the file named if the output ends in .png.
    """
    from headsmith.core.palette import Colors, draw_colors
    from headsmith.core.recipe import Recipe
    from headsmith.orchestrator import repaint
    from headsmith.orchestrator.output import write_head

    source = flags.read_source(given)
    colors = flags.read_controls(given, source.manifest).model_dump(include=set(Colors.model_fields), exclude_none=True)
    if not colors and color_map is None and albedo is None:
        raise InputError("nothing to change: give --skin, --lips, --brows, --tongue, --eyes, --albedo or --color-map")
    paint = None if color_map is None else repaint.read_image(color_map, "colour map")

    if not head.is_dir() and head.suffix.lower() != ".json":
        if albedo is not None or match or "eyes" in colors:
            raise InputError(f"--albedo, --match and --eyes need a head's folder or recipe, and {head} is neither")
        repaint.write_albedo(repaint.recolor_albedo(source, repaint.read_albedo(head), colors, paint), output, force)
        click.echo(f"{output}: recoloured")
        return

    recipe, options = Recipe.read(head), flags.read_options(given)
    recipe.check(source.manifest)
    if match:
        skin = colors.get("skin", recipe.colors.skin)
        colors = dict(draw_colors(source.manifest, recipe.cohort, recipe.skin_seed, skin)) | colors
    painted = None if albedo is None else repaint.read_albedo(albedo)
    image = painted
    if image is None and (head / ALBEDO_FILE).is_file():
        image = repaint.read_albedo(head / ALBEDO_FILE)
        painted = image if repaint.is_painted(source, recipe, image) else None
    if image is not None and click.get_current_context().get_parameter_source("size") == click.ParameterSource.DEFAULT:
        options = options.replace(size=repaint.nearest_size(image))
    write_head(repaint.recolor_head(source, recipe, options, colors, painted, paint), output, force)
    by_hand = painted is not None or paint is not None
    click.echo(f"{output}: recoloured" + (", with paint that its recipe does not hold" if by_hand else ""))
