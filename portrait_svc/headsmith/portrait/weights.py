"""Portrait weights: one safetensors file, tied to the geometry of the pack that it was trained for."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import safetensors
import safetensors.torch
import torch
from torch import nn

from headsmith.core.document import Document
from headsmith.core.errors import InputError, PackError
from headsmith.core.manifest import DIGEST_CHARACTERS, Manifest
from headsmith.core.pack import Pack
from headsmith.geometry.cohort_terms import term_count
from headsmith.portrait.face_space import FaceSpace
from headsmith.portrait.generator import Architecture, Generator
from headsmith.portrait.reconstructor import Reconstructor

WEIGHTS_FILE = "portrait.safetensors"
"""It lies in the pack, but outside its manifest, since it decides no head."""
GEOMETRY_FILES = ("template.safetensors", "shape_model.safetensors", "rig.safetensors", "skin_lod1.safetensors")
EXACT = ("reconstructor.space", "reconstructor.weigh")
"""The rest is stored in 16 bits."""


class Header(Document):
    format: Literal[1] = 1
    geometry: str
    reconstructor_width: int
    architecture: Architecture


def geometry_digest(manifest: Manifest) -> str:
    hashes = "".join(manifest.files.get(name, "") for name in GEOMETRY_FILES)
    return hashlib.sha256(hashes.encode()).hexdigest()[:DIGEST_CHARACTERS]


@dataclass(frozen=True, eq=False)
class Weights:
    header: Header
    reconstructor: Reconstructor
    generator: Generator

    @classmethod
    def untrained(cls, manifest: Manifest, reconstructor_width: int, architecture: Architecture) -> Self:
        ancestries = len(manifest.ancestries)
        space = FaceSpace(term_count(ancestries) + manifest.identity_modes)
        return cls(
            Header(
                geometry=geometry_digest(manifest), reconstructor_width=reconstructor_width, architecture=architecture
            ),
            Reconstructor(space, ancestries, reconstructor_width),
            Generator(architecture),
        )

    @classmethod
    def load(cls, pack: Pack, path: Path | None = None) -> Self:
        """From a file of `headsmith train-portraits`, or else the pack's own."""
        if path is None:
            path = pack.folder / WEIGHTS_FILE
            if not path.exists():
                raise PackError(f"the pack has no portrait weights: make {path} with `headsmith train-portraits`")
        if not path.is_file():
            raise InputError(f"cannot read the portrait weights {path}: there is no such file")
        try:
            with safetensors.safe_open(path, "pt") as file:
                header = Header.from_json((file.metadata() or {}).get("portrait", "{}"))
            if header.geometry != geometry_digest(pack.manifest):
                raise PackError(
                    f"{path} is for a pack with other shapes: give that pack with --pack, "
                    "or make new weights with `headsmith train-portraits`"
                )
            weights = cls.untrained(pack.manifest, header.reconstructor_width, header.architecture)
            weights.networks.load_state_dict(safetensors.torch.load_file(path))
        except (safetensors.SafetensorError, OSError, InputError, RuntimeError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(f"{path} is damaged, from a newer release, or not portrait weights: {reason}") from None
        weights.networks.eval()
        return weights

    @property
    def space(self) -> FaceSpace:
        return self.reconstructor.space

    @property
    def networks(self) -> nn.Module:
        return nn.ModuleDict({"reconstructor": self.reconstructor, "generator": self.generator})

    def to_bytes(self) -> bytes:
        def stored(name: str, tensor: torch.Tensor) -> torch.Tensor:
            return tensor.half() if tensor.ndim > 1 and not name.startswith(EXACT) else tensor

        tensors = {name: stored(name, each).cpu().contiguous() for name, each in self.networks.state_dict().items()}
        return safetensors.torch.save(tensors, {"portrait": self.header.model_dump_json()})
