"""`headsmith fit`: the recipe and head nearest to a mesh, or to the face in a picture."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from headsmith.cli import flags
from headsmith.core.errors import InputError

if TYPE_CHECKING:
    from headsmith.core.controls import Controls
    from headsmith.core.pack import Pack
    from headsmith.core.recipe import Recipe

MAX_WRAPPED_MAP_SIZE = 2048


@click.command("fit")
@click.argument("file", type=flags.PATH)
@flags.output_flags
@click.option("--landmarks", type=flags.PATH, metavar="CSV", help="Points on the mesh, for a hard case: name,x,y,z.")
@flags.weights_flag
@click.option("--portrait", metavar="HOST:PORT", help="Read the picture on `headsmith serve portrait`.")
@flags.control_flags
@flags.option_flags()
@flags.source_flags
def command(file: Path, output: Path, force: bool, **given: Any) -> None:
    """Find the head nearest to a mesh or a picture.

    FILE is an OBJ, PLY, GLB or STL mesh, which the template is also wrapped onto, or a PNG, JPEG, WebP, TIFF or BMP
    picture. Any control that is given is kept; the rest are measured.
    """
    from headsmith.core.pack import Pack
    from headsmith.orchestrator.api import connect
    from headsmith.orchestrator.output import write_files
    from headsmith.portrait.api import connect as connect_portraits
    from headsmith.portrait.picture_file import PICTURE_SUFFIXES, read_picture

    is_picture = file.suffix.lower() in PICTURE_SUFFIXES
    if unused := [name for name in (("landmarks",) if is_picture else ("weights", "portrait")) if given[name]]:
        raise InputError(f"--{unused[0]} is for a {'mesh' if is_picture else 'picture'}, and {file} is not one")
    # The fit is made here, so a server must run the very pack that is here.
    pack = Pack.open(given["pack"])
    source = connect(pack.folder, given["server"])
    controls, options = flags.read_controls(given, pack.manifest), flags.read_options(given)
    if is_picture:
        picture = read_picture(file)
        recipe = connect_portraits(pack.folder, given["portrait"], given["weights"]).fit(picture, controls)
        files: dict[str, bytes] = {}
        remarks = ""
    else:
        recipe, files, remarks = _fit_mesh(pack, file, given["landmarks"], controls, options.size)
    write_files(source.generate(recipe, options).files | files, output, force)
    click.echo(f"{output}: {recipe.cohort.describe()}{remarks}")


def _fit_mesh(
    pack: "Pack", mesh: Path, landmarks: Path | None, controls: "Controls", size: int
) -> tuple["Recipe", dict[str, bytes], str]:
    """The recipe, the wrapped template's files, and how near both are."""
    from headsmith.core.obj_file import encode_obj
    from headsmith.core.template import Template
    from headsmith.export.png import encode_png
    from headsmith.geometry.fitted import nearest_recipe
    from headsmith.geometry.shape_model import ShapeModel
    from headsmith.training.registration.fitting import measure_colors, nearest_shape
    from headsmith.training.registration.prior import Prior
    from headsmith.training.registration.register import face_distance, register_file
    from headsmith.training.registration.textures import AtlasBaker

    model, template = ShapeModel(pack), Template.load(pack)
    prior = Prior.of(template, model.basis)
    scan, registration = register_file(prior, mesh, landmarks)
    baker = AtlasBaker(template, min(size, MAX_WRAPPED_MAP_SIZE))
    maps = baker.from_scan(scan, registration)
    fit = nearest_shape(pack, model, prior, registration, controls)
    recipe = nearest_recipe(pack, fit, measure_colors(maps, baker), controls)

    files = {f"wrapped_{kind}.png": encode_png(image) for kind, image in maps.items()}
    files["wrapped.obj"] = encode_obj(template, registration.pose.to_mesh(registration.vertices))
    wrap_mm, head_mm = (
        1000 * face_distance(prior, vertices, registration.skin)
        for vertices in (registration.vertices, fit.place(model.vertices(recipe)))
    )
    units = registration.units or "no common unit, so it was given an average size"
    distances = f"median distance on the face: wrap {wrap_mm:.2f} mm, recipe's head {head_mm:.2f} mm"
    return recipe, files, f"; the mesh is in {units}\n{distances}"
