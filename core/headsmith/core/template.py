"""The topology and the UV atlas that every head of a pack shares."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from jaxtyping import Float32, Int32

from headsmith.core.pack import Pack

TEMPLATE_ARRAYS = "template"


@dataclass(frozen=True, eq=False)
class Template:
    vertices: Float32[np.ndarray, "V 3"]
    """The reference head. Anatomy is authored in its coordinates, so it holds for any topology and atlas."""
    polygons: Int32[np.ndarray, "Q 4"]
    """A triangle repeats its last corner."""
    polygon_uvs: Int32[np.ndarray, "Q 4"]
    triangles: Int32[np.ndarray, "T 3"]
    triangle_uvs: Int32[np.ndarray, "T 3"]
    uvs: Float32[np.ndarray, "U 2"]
    tongue_box: Float32[np.ndarray, "2 2"]
    """The least and the greatest corner of the atlas rectangle that holds the tongue."""
    regions: dict[str, Float32[np.ndarray, " V"]]
    """Weights from 0 to 1."""
    paths: dict[str, Int32[np.ndarray, " length"]]
    """Vertices in order along a line, such as the neck ring or a lid's margin."""
    landmarks: dict[str, int]

    @classmethod
    def load(cls, pack: Pack) -> Self:
        arrays = pack.arrays(TEMPLATE_ARRAYS)

        def group(prefix: str) -> dict[str, np.ndarray]:
            return {key.removeprefix(prefix): arrays[key] for key in sorted(arrays) if key.startswith(prefix)}

        return cls(
            **{key: array for key, array in arrays.items() if "/" not in key},
            regions=group("regions/"),
            paths=group("paths/"),
            landmarks={name: int(vertex[0]) for name, vertex in group("landmarks/").items()},
        )

    def to_arrays(self) -> dict[str, np.ndarray]:
        return (
            {key: value for key, value in vars(self).items() if isinstance(value, np.ndarray)}
            | {f"regions/{name}": weights for name, weights in self.regions.items()}
            | {f"paths/{name}": path for name, path in self.paths.items()}
            | {f"landmarks/{name}": np.array([vertex], np.int32) for name, vertex in self.landmarks.items()}
        )
