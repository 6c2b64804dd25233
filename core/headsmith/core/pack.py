"""A pack: everything learned, in one folder that is also a Triton model repository."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy

from headsmith.core.errors import InputError, PackError
from headsmith.core.manifest import MANIFEST_FILE, Manifest


def default_pack_folder() -> Path:
    """The pack that ships: inside the wheel, or `model_repo` in a checkout."""
    here = Path(__file__).resolve()
    installed = here.parents[1] / "default_pack"
    return installed if installed.is_dir() else here.parents[3] / "model_repo"


@dataclass(frozen=True, eq=False)
class Pack:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path | str | None = None) -> Self:
        """Open a pack, or the default one. Each file is checked against its hash as it is read."""
        folder = default_pack_folder() if folder is None else Path(folder)
        try:
            return cls(folder, Manifest.from_json((folder / MANIFEST_FILE).read_bytes()))
        except OSError as error:
            raise PackError(f"{folder} is not a pack: cannot read {MANIFEST_FILE} ({error.strerror})") from None
        except InputError as error:
            raise PackError(f"the pack at {folder} is damaged or from a newer release: {error}") from None

    @property
    def digest(self) -> str:
        return self.manifest.digest

    def read(self, name: str) -> bytes:
        """The bytes of one of the pack's files."""
        damaged = f"the pack at {self.folder} is damaged: {name}"
        if name not in self.manifest.files:
            raise PackError(f"{damaged} is not in its manifest")
        try:
            content = (self.folder / name).read_bytes()
        except OSError as error:
            raise PackError(f"{damaged} cannot be read ({error.strerror}); restore it from a copy") from None
        if hashlib.sha256(content).hexdigest() != self.manifest.files[name]:
            raise PackError(f"{damaged} does not match its hash; restore it from a copy")
        return content

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        """The arrays in `NAME.safetensors`."""
        return safetensors.numpy.load(self.read(f"{name}.safetensors"))


def encode_arrays(arrays: Mapping[str, np.ndarray]) -> bytes:
    """The content of a `.safetensors` file."""
    return safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})


def update_pack(folder: Path, files: Mapping[str, bytes], **manifest_fields: Any) -> Pack:
    """Write files into a new or existing pack, and record them and the given fields in its manifest."""
    from filelock import FileLock  # Only training writes packs, and this import slows every cold start.

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".manifest.lock"):
        manifest = Pack.open(folder).manifest if (folder / MANIFEST_FILE).exists() else Manifest()
        hashes = manifest.files | {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        manifest = manifest.replace(files=dict(sorted(hashes.items())), **manifest_fields)
        for name, content in {**files, MANIFEST_FILE: manifest.to_json().encode()}.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            staged = path.with_name(f".{path.name}.part")
            staged.write_bytes(content)
            staged.replace(path)
    return Pack(folder, manifest)
