"""The pictures whose style the generator learns, each framed as its camera would frame it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from jaxtyping import UInt8

from headsmith.core.errors import InputError
from headsmith.core.folders import files_below
from headsmith.core.streams import stream
from headsmith.portrait.camera import Camera
from headsmith.portrait.finder import Photo, find_face
from headsmith.portrait.picture_file import PICTURE_SUFFIXES, read_picture
from headsmith.portrait.reconstructor import Reconstructor
from headsmith.training.portrait.cast import Cast
from headsmith.training.portrait.sitters import Sitter

MAX_PICTURES = 500_000
SUPERSAMPLING = 2


def picture_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder of pictures")
    paths = files_below(folder, PICTURE_SUFFIXES)
    if not 0 < len(paths) <= MAX_PICTURES:
        raise InputError(
            f"{folder} has {len(paths)} pictures: it needs 1 to {MAX_PICTURES} ({', '.join(PICTURE_SUFFIXES)})"
        )
    return paths


@dataclass(frozen=True, eq=False)
class Pictures:
    pixels: UInt8[np.ndarray, "P size size 3"]
    cameras: list[Camera]
    left_out: tuple[str, ...] = ()
    """Why each of the others was."""

    @classmethod
    def read(cls, paths: Iterable[Path], reconstructor: Reconstructor, size: int) -> Self:
        pixels, cameras, left_out, space = [], [], [], reconstructor.space
        for path in paths:
            try:
                face = find_face(reconstructor, photo := Photo(read_picture(path), str(path)))
            except InputError as error:
                left_out.append(str(error))
                continue
            landmarks = space.landmarks(
                *(space.mean.new_tensor(each)[None] for each in (face.identity, face.expression))
            )
            pixels.append(photo.cut(face.frame(landmarks[0].cpu().numpy()), size))
            cameras.append(face.camera)
        if not pixels:
            raise InputError(f"none of the pictures can be used; for one, {left_out[0]}")
        return cls(np.array(pixels), cameras, tuple(left_out))

    @classmethod
    def render(cls, cast: Cast, seeds: Iterable[int], size: int) -> Self:
        """Our own renders."""
        pixels, cameras = [], []
        for sitter in (Sitter.draw(cast, stream(seed, "pictures")) for seed in seeds):
            large = sitter.studio_picture(cast, SUPERSAMPLING * size)
            pixels.append(cv2.resize(large, (size, size), interpolation=cv2.INTER_AREA))
            cameras.append(sitter.camera)
        return cls(np.array(pixels), cameras)
