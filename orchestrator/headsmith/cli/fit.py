"""`headsmith fit`: the recipe and head nearest to a mesh."""

from pathlib import Path
from typing import Any

import click

from headsmith.cli import flags

MAX_WRAPPED_MAP_SIZE = 2048


@click.command("fit")
@click.argument("mesh", type=flags.PATH)
@flags.output_flags
@click.option("--landmarks", type=flags.PATH, metavar="CSV", help="Points on the mesh, for a hard case: name,x,y,z.")
@flags.control_flags
@flags.option_flags()
@flags.source_flags
def command(mesh: Path, output: Path, force: bool, landmarks: Path | None, **given: Any) -> None:
    """Find the head nearest to MESH (OBJ, PLY, GLB or STL), and wrap the template onto it.

    Any control that is given is kept; the rest are measured on the mesh and its texture.
    """
    from headsmith.core.obj_file import encode_obj
    from headsmith.core.pack import Pack
    from headsmith.core.template import Template
    from headsmith.export.png import encode_png
    from headsmith.geometry.shape_model import ShapeModel
    from headsmith.orchestrator.api import connect
    from headsmith.orchestrator.output import write_files
    from headsmith.training.registration.fitting import measure_colors, nearest_recipe, nearest_shape
    from headsmith.training.registration.prior import Prior
    from headsmith.training.registration.register import face_distance, register_file
    from headsmith.training.registration.textures import AtlasBaker

    # The fit is made here, so a server must run the very pack that is here.
    pack = Pack.open(given["pack"])
    source = connect(pack.folder, given["server"])
    controls, options = flags.read_controls(given, pack.manifest), flags.read_options(given)
    model, template = ShapeModel(pack), Template.load(pack)
    prior = Prior.of(template, model.basis)
    scan, registration = register_file(prior, mesh, landmarks)
    baker = AtlasBaker(template, min(options.size, MAX_WRAPPED_MAP_SIZE))
    maps = baker.from_scan(scan, registration)
    fit = nearest_shape(pack, model, prior, registration, controls)
    recipe = nearest_recipe(pack, fit, measure_colors(maps, baker), controls)

    files = {f"wrapped_{kind}.png": encode_png(image) for kind, image in maps.items()}
    files["wrapped.obj"] = encode_obj(template, registration.pose.to_mesh(registration.vertices))
    write_files(source.generate(recipe, options).files | files, output, force)
    wrap_mm, head_mm = (
        1000 * face_distance(prior, vertices, registration.skin)
        for vertices in (registration.vertices, fit.place(model.vertices(recipe)))
    )
    units = registration.units or "no common unit, so it was given an average size"
    click.echo(f"{output}: {recipe.cohort.describe()}; the mesh is in {units}")
    click.echo(f"median distance on the face: wrap {wrap_mm:.2f} mm, recipe's head {head_mm:.2f} mm")
