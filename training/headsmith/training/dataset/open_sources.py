"""The default pack's data set, from a folder that holds `ict/`, `valid/` and `makehuman_skins/`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from headsmith.core.errors import InputError
from headsmith.core.resolve import MIXED
from headsmith.training.dataset.labels import LABELS_FILE, labelled_scans, read_labels
from headsmith.training.dataset.makehuman_heads import makehuman_head
from headsmith.training.dataset.scans import SILENT, Progress
from headsmith.training.dataset.store import Dataset, DatasetIndex, HeadRecord, write_head, write_index
from headsmith.training.dataset.wrapper import Wrapper
from headsmith.training.registration.textures import AtlasBaker
from headsmith.training.shape.ict import IctModel, makehuman_prior, register_ict
from headsmith.training.shape.open_model import POPULATION_ARRAYS
from headsmith.training.template import Hm08Head, build_template

ICT_FILE = "ict/face_model.npz"
VALID_FOLDER = "valid"
SKINS_FOLDER = "makehuman_skins"
MAKEHUMAN_SPREAD = 0.6
"""VALID's heads are sculpted, so their wraps may also take MakeHuman's ways of differing, at this strength."""
CREDITS = (
    "Head shapes: ICT-FaceKit, USC Institute for Creative Technologies (MIT)",
    "Cohort shapes and skins: VALID, Tiffany Do and colleagues (MIT)",
    "Topology, feature targets and skins: MakeHuman and its community (CC0)",
)


def build_open_dataset(
    sources: Path,
    folder: Path,
    *,
    resolution: int,
    wraps: Path | None = None,
    progress: Progress = SILENT,
) -> Dataset:
    """It needs no pack: the template comes from `hm08`, and ICT is the prior with which VALID is wrapped."""
    for needed in (ICT_FILE, f"{VALID_FOLDER}/{LABELS_FILE}", f"{SKINS_FOLDER}/{LABELS_FILE}"):
        if not (sources / needed).is_file():
            raise InputError(f"{sources} is not a folder of the open sources: it lacks {needed}")
    valid = labelled_scans(sources / VALID_FOLDER, None, progress.notice)
    skins = list(read_labels(sources / SKINS_FOLDER / LABELS_FILE).records.values())
    template, head = build_template(), Hm08Head()
    population = register_ict(IctModel.read(sources / ICT_FILE), template, head)
    spread = np.concatenate([population.spread, MAKEHUMAN_SPREAD * makehuman_prior(template, head).spread])
    baker = AtlasBaker(template, resolution)
    wrapper = Wrapper(replace(population, spread=spread), baker, wraps)

    records: list[HeadRecord] = []
    for number in progress.steps(len(valid), "Wrapping VALID"):
        scan = replace(valid[number], record=_by_cohort(valid[number].record, "valid"))
        records.append(write_head(folder, len(records), wrapper.head(scan)))
    for number in progress.steps(len(skins), "Baking MakeHuman's skins"):
        skin = makehuman_head(_by_cohort(skins[number], "makehuman"), sources / SKINS_FOLDER, head, baker)
        records.append(write_head(folder, len(records), skin))
    arrays = {"mean": population.mean.astype(np.float32), "modes": population.spread.astype(np.float32)}
    index = DatasetIndex(resolution=resolution, credits=CREDITS, heads=tuple(records))
    return write_index(folder, index, template, **{POPULATION_ARRAYS: arrays})


def _by_cohort(record: HeadRecord, source: str) -> HeadRecord:
    """Heads of one ancestry and gender are often edits of one another. `mixed` does not say of what."""
    family = f"{'+'.join(record.ancestry)} {'male' if record.gender else 'female'}"
    return record.replace(source=source, family=family, ancestry={} if MIXED in record.ancestry else record.ancestry)
