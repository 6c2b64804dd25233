"""A studio's scans as a data set."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from headsmith.core.errors import InputError
from headsmith.core.mesh_files import read_mesh, read_scan
from headsmith.core.pack import Pack
from headsmith.core.template import Template
from headsmith.geometry.cohort_terms import FIRST_ANCESTRY, term_count
from headsmith.geometry.shape_model import ShapeBasis
from headsmith.training.dataset.labels import LabelledScan
from headsmith.training.dataset.store import Dataset, DatasetIndex, RegisteredHead, write_head, write_index
from headsmith.training.dataset.topology import SharedTopology, same_layout, share_topology
from headsmith.training.dataset.wrapper import Wrapper
from headsmith.training.registration.prior import Prior, exposed
from headsmith.training.registration.textures import AtlasBaker, texture_pixels
from headsmith.training.shape.own_model import BORROWED_ARRAYS

LEAST_HEADS = 3
CARRY_SMOOTHING = 0.5

Topology = Literal["auto", "own", "pack"]


@dataclass(frozen=True)
class Progress:
    """Where a long job reports to."""

    notice: Callable[[str], None] = lambda _: None
    steps: Callable[[int, str], Iterable[int]] = lambda count, _: range(count)


SILENT = Progress()


def build_scan_dataset(
    scans: Sequence[LabelledScan],
    folder: Path,
    pack: Pack,
    *,
    resolution: int,
    topology: Topology = "auto",
    borrow_variation: bool = True,
    keep_going: bool = False,
    wraps: Path | None = None,
    progress: Progress = SILENT,
) -> Dataset:
    """Register scans with a pack's template and shape model. With `keep_going`, unusable meshes are left out.

    `wraps` is a folder in which finished wraps are kept and looked for.
    """
    _check_count(len(scans))
    basis, template = ShapeBasis.load(pack), Template.load(pack)
    prior = Prior.of(template, basis)
    try:
        shared = None if topology == "pack" else _shared_topology(scans, prior)
    except InputError as error:
        if topology == "own":
            raise
        shared = None
        progress.notice(f"each scan is wrapped with the pack's topology, since {error}")
    if shared is None:
        heads = _wrapped_heads(scans, Wrapper(prior, AtlasBaker(template, resolution), wraps), keep_going, progress)
    else:
        progress.notice(f"the scans share one topology, which is kept: {len(shared.template.vertices)} vertices")
        heads = _own_heads(scans, shared, AtlasBaker(shared.template, resolution), progress)
    records = tuple(write_head(folder, number, head) for number, head in enumerate(heads))
    _check_count(len(records))

    index = DatasetIndex(
        resolution=resolution,
        own_topology=shared is not None,
        credits=pack.manifest.credits,
        features=pack.manifest.features,
        heads=records,
    )
    basis = _for_ancestries(basis, pack.manifest.ancestries, Dataset(folder, index).ancestries)
    basis = basis if borrow_variation else replace(basis, modes=basis.modes[:0])
    basis = basis if shared is None else _carried(basis, shared)
    lent = {name: getattr(basis, name).astype(np.float32) for name in ("mean", "cohorts", "modes", "sliders")}
    return write_index(folder, index, template if shared is None else shared.template, **{BORROWED_ARRAYS: lent})


def _check_count(count: int) -> None:
    if count < LEAST_HEADS:
        raise InputError(f"a data set needs at least {LEAST_HEADS} heads; this has {count}")


def _shared_topology(scans: Sequence[LabelledScan], prior: Prior) -> SharedTopology:
    first = read_mesh(scans[0].mesh)
    shapes = [first.vertices]
    for labelled in scans[1:]:
        if not same_layout(first, scan := read_mesh(labelled.mesh)):
            raise InputError(f"{labelled.mesh} has other polygons or UVs than {scans[0].mesh}")
        shapes.append(scan.vertices)
    return share_topology(prior, first, shapes, scans[0].mesh)


def _wrapped_heads(
    scans: Sequence[LabelledScan], wrapper: Wrapper, keep_going: bool, progress: Progress
) -> Iterator[RegisteredHead]:
    for number in progress.steps(len(scans), "Wrapping"):
        try:
            yield wrapper.head(scans[number])
        except InputError as error:
            if not keep_going:
                raise
            progress.notice(f"left out: {error}")


def _own_heads(
    scans: Sequence[LabelledScan], shared: SharedTopology, baker: AtlasBaker, progress: Progress
) -> Iterator[RegisteredHead]:
    found = exposed(shared.template)
    for number in progress.steps(len(scans), "Reading maps"):
        scan, vertices = read_scan(scans[number].mesh), shared.heads[number]
        maps = {}
        if scan.corner_uvs is not None:
            uvs = shared.at_corners(scan.corner_uvs)
            materials = np.zeros(len(scan.polygons)) if scan.polygon_materials is None else scan.polygon_materials
            numbers = shared.at_corners(np.repeat(materials[:, None], 4, axis=1))[:, 0].astype(int)
            maps = baker.from_uvs(scan.materials, uvs, vertices, found, numbers)
        yield RegisteredHead(scans[number].record.replace(texture_pixels=texture_pixels(scan)), vertices, found, maps)


def _for_ancestries(basis: ShapeBasis, theirs: Sequence[str], ours: Sequence[str]) -> ShapeBasis:
    """The cohort directions by our names. Those that the pack lacks are zero."""
    cohorts = np.zeros((term_count(len(ours)), *basis.mean.shape), np.float32)
    cohorts[:FIRST_ANCESTRY] = basis.cohorts[:FIRST_ANCESTRY]
    for number, name in enumerate(ours):
        if name in theirs:
            lent = basis.cohorts[FIRST_ANCESTRY + theirs.index(name) :: len(theirs)]
            cohorts[FIRST_ANCESTRY + number :: len(ours)] = lent
    return replace(basis, cohorts=cohorts)


def _carried(basis: ShapeBasis, shared: SharedTopology) -> ShapeBasis:
    """A basis on the studio's vertices, about the mean of its heads."""
    mean = shared.heads.mean(0)
    onto = shared.wrap.matrix(shared.wrap.nearest(mean))
    prior = Prior(shared.template, mean, basis.modes)
    directions = prior.smoothed(
        np.array([onto @ offsets for offsets in basis.directions]), prior.matchable, CARRY_SMOOTHING
    )
    directions[:, shared.template.paths["neck_ring"]] = 0
    cohorts, modes, sliders = np.split(directions, np.cumsum([len(basis.cohorts), len(basis.modes)]))
    return ShapeBasis(mean, onto @ basis.face_weights, cohorts, modes, sliders.reshape(-1, 2, *mean.shape))
