"""Fitting a textured mesh. Generated heads stand in for scans."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.bench import Bench, Row, elapsed_seconds
from headsmith.core.file_names import GLB_FILE
from headsmith.core.mesh_files import read_mesh
from headsmith.core.pack import Pack
from headsmith.core.template import Template
from headsmith.geometry.fitted import nearest_recipe
from headsmith.geometry.shape_model import ShapeModel
from headsmith.orchestrator.api import Controls, generate
from headsmith.training.registration.fitting import measure_colors, nearest_shape
from headsmith.training.registration.prior import Prior
from headsmith.training.registration.register import register_file
from headsmith.training.registration.textures import AtlasBaker

# The LOD of the mesh, and the size of its maps and of the result's.
SCANS = ((1, 512), (0, 2048))


def write_scan(bench: Bench, path: Path, number: int, lod: int, size: int) -> Path:
    head = generate(bench.pipeline, seed=bench.seed + number, size=size, lods=[lod], shapes="none")
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(head.files[GLB_FILE])
    return path


def fit_seconds(mesh: Path, size: int) -> float:
    def fit() -> None:
        pack = Pack.open()
        model, template = ShapeModel(pack), Template.load(pack)
        prior, baker = Prior.of(template, model.basis), AtlasBaker(template, size)
        scan, registration = register_file(prior, mesh)
        shape = nearest_shape(pack, model, prior, registration, Controls())
        nearest_recipe(pack, shape, measure_colors(baker.from_scan(scan, registration), baker), Controls())

    return elapsed_seconds(fit)


def rows(bench: Bench) -> Iterator[Row]:
    for lod, size in bench.sizes(SCANS):
        mesh = write_scan(bench, bench.folder / f"scan_{size}.glb", 0, lod, size)
        work = f"`fit`, {round(len(read_mesh(mesh).triangles), -3):,} triangles, maps at {size}"
        yield bench.python(f"{work}, to a recipe", fit_seconds, mesh, size)
        yield bench.command(f"{work}, to a head", "fit", mesh, "--size", size, "-o", "OUT")
