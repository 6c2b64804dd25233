"""MakeHuman's skins as heads of a data set, each on MakeHuman's own head for its cohort."""

from pathlib import Path

import numpy as np

from headsmith.core.errors import InputError
from headsmith.training.dataset.store import HeadRecord, RegisteredHead
from headsmith.training.registration.prior import exposed
from headsmith.training.registration.textures import AtlasBaker, read_texture
from headsmith.training.shape.open_model import MAKEHUMAN_RACES
from headsmith.training.template.hm08 import Hm08Head

YOUNG_AND_OLD_YEARS = (25.0, 90.0)


def makehuman_head(record: HeadRecord, folder: Path, head: Hm08Head, baker: AtlasBaker) -> RegisteredHead:
    files = {kind: folder / f"{record.name}_{kind}.png" for kind in ("albedo", "normal", "specular")}
    if not files["albedo"].is_file():
        raise InputError(f"the skin {files['albedo']} is missing")
    vertices = head.head(
        gender=0.5 if record.gender is None else record.gender,
        old=float(np.interp(record.age or 0, YOUNG_AND_OLD_YEARS, (0, 1))),
        races={MAKEHUMAN_RACES[name]: share for name, share in record.ancestry.items() if name in MAKEHUMAN_RACES},
    )
    found = exposed(baker.template)
    textures = {kind: file for kind, file in files.items() if file.is_file()}
    maps = baker.from_uvs((textures,), head.triangle_uvs(baker.template.triangles), vertices, found)
    record = record.replace(texture_pixels=max(read_texture(files["albedo"]).shape))
    return RegisteredHead(record, vertices, found, maps)
