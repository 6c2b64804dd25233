"""From a data set to the shape model of a pack."""

from collections.abc import Collection
from pathlib import Path

from headsmith.core.pack import Pack, encode_arrays, update_pack
from headsmith.geometry.shape_model import SHAPE_ARRAYS
from headsmith.training.dataset.store import Dataset
from headsmith.training.registration.prior import Prior
from headsmith.training.shape.open_model import POPULATION_ARRAYS, open_shape_model
from headsmith.training.shape.own_model import own_shape_model
from headsmith.training.shape.sliders import SLIDERS
from headsmith.training.shape.untangle import untangled


def build_shape_model(dataset: Dataset, pack_folder: Path, *, leave_out: Collection[str] = ()) -> Pack:
    """Write the shape model, with the manifest's ancestries, features and number of modes.

    Heads named in `leave_out` play no part, so that they can test it.
    """
    heads = [head for head in dataset.heads if head.source != "makehuman" and head.name not in leave_out]
    ancestries = tuple(sorted({name for head in heads for name in head.ancestry}))
    if dataset.has_arrays(POPULATION_ARRAYS):
        basis, features = open_shape_model(dataset, heads, ancestries), tuple(SLIDERS)
    else:
        basis, features = own_shape_model(dataset, heads, ancestries), dataset.index.features
    basis = untangled(Prior(dataset.template, basis.mean, basis.modes), basis)
    return update_pack(
        pack_folder,
        {f"{SHAPE_ARRAYS}.safetensors": encode_arrays(basis.to_arrays())},
        ancestries=ancestries,
        features=features,
        identity_modes=len(basis.modes),
    )
