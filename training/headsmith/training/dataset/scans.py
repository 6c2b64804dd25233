"""One labelled scan as a head of a data set."""

from dataclasses import dataclass
from pathlib import Path

from headsmith.core.errors import InputError
from headsmith.training.dataset.store import HeadRecord, RegisteredHead
from headsmith.training.registration.mesh_files import read_scan
from headsmith.training.registration.prior import Prior
from headsmith.training.registration.register import register
from headsmith.training.registration.textures import AtlasBaker, texture_pixels


@dataclass(frozen=True)
class LabelledScan:
    record: HeadRecord
    mesh: Path


def register_head(labelled: LabelledScan, prior: Prior, baker: AtlasBaker) -> RegisteredHead:
    scan = read_scan(labelled.mesh)
    try:
        registration = register(prior, scan)
    except InputError as error:
        raise InputError(f"cannot use {labelled.mesh}: {error}") from None
    record = labelled.record.replace(texture_pixels=texture_pixels(scan))
    return RegisteredHead(record, registration.vertices, registration.found, baker.from_scan(scan, registration))
