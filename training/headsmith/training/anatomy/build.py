"""Writes a pack's anatomy from its template."""

import io
from pathlib import Path

import numpy as np

from headsmith.core.pack import Pack, update_pack
from headsmith.core.template import Template
from headsmith.rendermap.detail.anatomy import ANATOMY_FILE
from headsmith.training.anatomy.fields import author_fields
from headsmith.training.anatomy.grain import cut_patches, line_angles
from headsmith.training.anatomy.seams import pair_seams
from headsmith.training.anatomy.texels import Texels, bake_chart, bake_collar, bake_occlusion


def bake_anatomy(template: Template) -> dict[str, np.ndarray]:
    texels = Texels.of(template)
    fields = author_fields(texels, bake_occlusion(template, texels))
    seams, clear_of_seams = pair_seams(template, texels.raster, fields["inside"])
    collar = bake_collar(template, texels)
    fields |= {"line_angle": line_angles(texels), "collar": collar, "clear_of_seams": clear_of_seams * (1 - collar)}
    # The tiles' grain stops at the neck ring and at seams in the mouth and eyes.
    fields["plain"] = np.maximum(collar, fields["buried"] * (1 - clear_of_seams))
    return {
        **{f"fields/{name}": np.rint(255 * field.clip(0, 1)).astype(np.uint8) for name, field in fields.items()},
        **seams,
        **cut_patches(texels, fields["beard"]),
        "covered": texels.raster.covered,
        "chart": bake_chart(template),
    }


def build_anatomy(pack_folder: Path) -> Pack:
    """Add the anatomy to a pack that holds a template."""
    content = io.BytesIO()
    np.savez_compressed(content, allow_pickle=False, **bake_anatomy(Template.load(Pack.open(pack_folder))))
    return update_pack(pack_folder, {ANATOMY_FILE: content.getvalue()})
