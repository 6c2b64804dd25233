"""Wrapping scans one by one, and keeping each wrap so that an interrupted run can go on where it stopped."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np
import safetensors.numpy

from headsmith.core.mesh_files import read_scan
from headsmith.core.pack import encode_arrays
from headsmith.training.dataset.labels import LabelledScan
from headsmith.training.dataset.store import MapKind, RegisteredHead
from headsmith.training.registration.landmarks import landmarks_beside
from headsmith.training.registration.prior import Prior
from headsmith.training.registration.register import register_file
from headsmith.training.registration.textures import AtlasBaker, read_texture, texture_pixels

WRAP_FORMAT = 1


@dataclass(frozen=True, eq=False)
class Wrapper:
    prior: Prior
    baker: AtlasBaker
    kept: Path | None = None
    """A folder for finished wraps. Each is named by a hash of all that it was made from, and holds no labels."""

    def head(self, labelled: LabelledScan) -> RegisteredHead:
        wrap = self._wrap(labelled.mesh) if self.kept is None else self._kept_wrap(labelled.mesh, self.kept)
        maps = {kind: wrap[kind] for kind in get_args(MapKind) if kind in wrap}
        record = labelled.record.replace(texture_pixels=wrap["texture_pixels"].item())
        return RegisteredHead(record, wrap["vertices"], wrap["found"], maps)

    def _wrap(self, mesh: Path) -> dict[str, np.ndarray]:
        scan, registration = register_file(self.prior, mesh)
        maps = {str(kind): image for kind, image in self.baker.from_scan(scan, registration).items()}
        pixels = np.array([texture_pixels(scan)])
        return maps | {"vertices": registration.vertices, "found": registration.found, "texture_pixels": pixels}

    def _kept_wrap(self, mesh: Path, folder: Path) -> dict[str, np.ndarray]:
        path = folder / f"{self._fingerprint(mesh)}.safetensors"
        if path.exists():
            return safetensors.numpy.load_file(path)
        wrap, part = self._wrap(mesh), path.with_suffix(".part")
        folder.mkdir(exist_ok=True)
        part.write_bytes(encode_arrays(wrap))
        part.replace(path)
        return wrap

    def _fingerprint(self, mesh: Path) -> str:
        prior, scan = self.prior, read_scan(mesh)
        marks = landmarks_beside(mesh, prior.template.landmarks)
        settings = (WRAP_FORMAT, self.baker.size, list(marks), [list(material) for material in scan.materials])
        arrays = [prior.mean, prior.spread, prior.template.uvs, *marks.values()]
        arrays += [read_texture(texture) for material in scan.materials for texture in material.values()]
        return _digest(
            settings, [*arrays, scan.vertices, scan.polygons, scan.corner_uvs, scan.polygon_materials, scan.colors]
        )


def _digest(settings: object, arrays: Iterable[np.ndarray | None]) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for array in arrays:
        digest.update(b"none" if array is None else repr(array.shape).encode() + array.tobytes())
    return digest.hexdigest()
