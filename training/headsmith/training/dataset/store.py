"""A data set on disk.

    dataset.json              the index: format version, labels, credits
    template.safetensors      the topology and atlas that every head is in
    NAME.safetensors          arrays that belong to no one head, listed in the index
    heads/0007/               shape.safetensors, validity.png, and any of albedo, normal, gloss and specular.png

Heads are stored by number, so that no name from a labels file becomes a path.
"""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import cv2
import numpy as np
import safetensors.numpy
from jaxtyping import Float, Float32, UInt8
from pydantic import Field

from headsmith.core.cohort import Fraction
from headsmith.core.document import Document
from headsmith.core.errors import InputError, OutputError
from headsmith.core.pack import Pack, encode_arrays, update_pack
from headsmith.core.template import TEMPLATE_ARRAYS, Template

INDEX_FILE = "dataset.json"
DEFAULT_RESOLUTION = 1024

MapKind = Literal["albedo", "normal", "gloss", "specular", "validity"]


class HeadRecord(Document):
    name: str
    source: Literal["scan", "valid", "makehuman"] = "scan"
    age: float | None = None
    gender: Fraction | None = None
    ancestry: dict[str, Fraction] = Field(default_factory=dict)
    """Shares that sum to 1, or nothing where it is not known."""
    family: str = ""
    """Heads of one family are alike, and belong on one side of a split."""
    number: int = Field(default=0, ge=0)
    maps: tuple[MapKind, ...] = ()
    texture_pixels: int = 0
    """The longer side of the albedo that the maps came from."""


class DatasetIndex(Document):
    format: Literal[1] = 1
    resolution: int = DEFAULT_RESOLUTION
    own_topology: bool = False
    """The heads keep the topology that they came in, and the template was carried over to it."""
    credits: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    """The names of the borrowed sliders."""
    heads: tuple[HeadRecord, ...] = ()


@dataclass(frozen=True, eq=False)
class RegisteredHead:
    record: HeadRecord
    vertices: Float[np.ndarray, "V 3"]
    """In the template's frame, at true size."""
    found: Float[np.ndarray, " V"]
    """1 where a vertex lies on the scan's skin, 0 where it was inferred, as under hair."""
    maps: Mapping[MapKind, UInt8[np.ndarray, "R R ..."]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Dataset:
    folder: Path
    index: DatasetIndex

    @classmethod
    def open(cls, folder: Path | str) -> Self:
        folder = Path(folder)
        try:
            return cls(folder, DatasetIndex.from_json((folder / INDEX_FILE).read_bytes()))
        except OSError as error:
            raise InputError(
                f"{folder} is not a data set: cannot read {INDEX_FILE} ({error.strerror}); "
                "make one with `headsmith dataset`"
            ) from None
        except InputError as error:
            raise InputError(f"the data set at {folder} is damaged or from a newer release: {error}") from None

    @property
    def heads(self) -> tuple[HeadRecord, ...]:
        return self.index.heads

    @property
    def ancestries(self) -> tuple[str, ...]:
        return tuple(sorted({name for head in self.heads for name in head.ancestry}))

    @cached_property
    def template(self) -> Template:
        return Template.load(Pack.open(self.folder))

    def has_arrays(self, name: str) -> bool:
        return f"{name}.safetensors" in Pack.open(self.folder).manifest.files

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        return Pack.open(self.folder).arrays(name)

    def vertices(self, head: HeadRecord) -> Float32[np.ndarray, "V 3"]:
        return safetensors.numpy.load(self._read(head, "shape.safetensors"))["vertices"]

    def found(self, head: HeadRecord) -> Float32[np.ndarray, " V"]:
        return safetensors.numpy.load(self._read(head, "shape.safetensors"))["found"]

    def image(self, head: HeadRecord, kind: MapKind) -> UInt8[np.ndarray, "R R ..."]:
        """One of `head.maps`: RGB for albedo and normal, one channel for the rest."""
        flag = cv2.IMREAD_COLOR_RGB if kind in ("albedo", "normal") else cv2.IMREAD_GRAYSCALE
        image = cv2.imdecode(np.frombuffer(self._read(head, f"{kind}.png"), np.uint8), flag)
        if image is None:
            raise InputError(f"the data set at {self.folder} is damaged: the {kind} of {head.name} is no image")
        return image

    def _read(self, head: HeadRecord, name: str) -> bytes:
        try:
            return (_head_folder(self.folder, head.number) / name).read_bytes()
        except OSError as error:
            raise InputError(f"the data set is damaged: cannot read {error.filename} ({error.strerror})") from None


def write_head(folder: Path, number: int, head: RegisteredHead) -> HeadRecord:
    """Store one head, and give the record to list in the index."""
    place = _head_folder(folder, number)
    place.mkdir(parents=True, exist_ok=True)
    shape = {"vertices": head.vertices.astype(np.float32), "found": head.found.astype(np.float32)}
    (place / "shape.safetensors").write_bytes(encode_arrays(shape))
    for kind, image in head.maps.items():
        (place / f"{kind}.png").write_bytes(
            cv2.imencode(".png", image[..., ::-1] if image.ndim == 3 else image)[1].data
        )
    return head.record.replace(number=number, maps=tuple(head.maps))


def write_index(folder: Path, index: DatasetIndex, template: Template, **arrays: Mapping[str, np.ndarray]) -> Dataset:
    """Finish a data set. Its shared arrays are hashed and listed as a pack's are."""
    shared = {TEMPLATE_ARRAYS: template.to_arrays(), **arrays}
    update_pack(folder, {f"{name}.safetensors": encode_arrays(content) for name, content in shared.items()})
    (folder / INDEX_FILE).write_text(index.to_json(), "utf-8")
    return Dataset(folder, index)


def wraps_folder(folder: Path) -> Path:
    """Where finished wraps wait, through any interruption, until the data set in `folder` is whole."""
    folder = folder.resolve()
    return folder.with_name(f".{folder.name}.wraps")


@contextmanager
def staged_dataset(folder: Path) -> Iterator[Path]:
    """A hidden folder to build in. Once whole, it replaces any data set in `folder`, and leaves other files alone."""
    folder = folder.resolve()
    staged = folder.with_name(f".{folder.name}.staging")
    try:
        shutil.rmtree(staged, ignore_errors=True)
        staged.mkdir(parents=True)
        yield staged
        (staged / ".manifest.lock").unlink(missing_ok=True)
        if (folder / INDEX_FILE).exists():
            (folder / INDEX_FILE).unlink()
            shutil.rmtree(folder / "heads", ignore_errors=True)
        if folder.exists():
            shutil.copytree(staged, folder, ignore=shutil.ignore_patterns(INDEX_FILE), dirs_exist_ok=True)
            shutil.copy(staged / INDEX_FILE, folder)
        else:
            staged.rename(folder)
        shutil.rmtree(wraps_folder(folder), ignore_errors=True)
    except OSError as error:
        raise OutputError(f"cannot write {folder}: {error.strerror or error}") from None
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def _head_folder(folder: Path, number: int) -> Path:
    return folder / "heads" / f"{number:04d}"
