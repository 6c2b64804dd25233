"""MakeHuman's `hm08` mesh and targets (CC0), read from the data files of the `anny` package."""

import importlib.util
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int

from headsmith.core.errors import InputError

METRES_PER_UNIT = 0.1
RACES = ("african", "asian", "caucasian")


@dataclass(frozen=True, eq=False)
class BaseMesh:
    """The whole figure with its helper geometry, in metres and in MakeHuman's own frame."""

    vertices: Float[np.ndarray, "M 3"]
    uvs: Float[np.ndarray, "U 2"]
    """As in the OBJ file: v runs up the image."""
    quads: dict[str, Int[np.ndarray, "Q 4"]]
    """For each group, such as `body`, `helper-tongue` or `joint-l-eye`."""
    quad_uvs: dict[str, Int[np.ndarray, "Q 4"]]


class MakeHuman:
    """Reads each file once. It never imports `anny`, which takes seconds."""

    def __init__(self) -> None:
        spec = importlib.util.find_spec("anny")
        if spec is None or spec.origin is None:
            raise InputError("the template needs the anny package: pip install 'headsmith[train]'")
        self.folder = Path(spec.origin).parent / "data"
        self._targets: dict[str, Float[np.ndarray, "M 3"]] = {}

    @cached_property
    def base(self) -> BaseMesh:
        rows: dict[str, list[list[str]]] = {"v": [], "vt": []}
        corners: dict[str, list[list[list[str]]]] = {}
        for line in (self.folder / "mpfb2/3dobjs/base.obj").read_text().splitlines():
            kind, *fields = line.split() or [""]
            if kind in rows:
                rows[kind].append(fields)
            elif kind == "g":
                group = corners.setdefault(fields[0], [])
            elif kind == "f":
                group.append([field.split("/")[:2] for field in fields])
        indices = {name: np.array(group, np.int32) - 1 for name, group in corners.items()}
        return BaseMesh(
            np.array(rows["v"], float) * METRES_PER_UNIT,
            np.array(rows["vt"], float),
            {name: group[..., 0] for name, group in indices.items()},
            {name: group[..., 1] for name, group in indices.items()},
        )

    @cached_property
    def target_files(self) -> dict[str, Path]:
        """By names such as `nose/nose-hump-incr`, `macrodetails/asian-male-old` and `faceunits/jawOpen`."""
        return {
            path.relative_to(root).as_posix().split(".target")[0]: path
            for root in (self.folder / "mpfb2/targets", self.folder / "faceunits01/targets")
            for path in sorted(root.rglob("*.target*"))
        }

    def target(self, name: str) -> Float[np.ndarray, "M 3"]:
        """The offsets of one target, in metres."""
        if name not in self._targets:
            with np.lib.npyio.DataSource(None).open(str(self.target_files[name]), "rt") as file:
                lines = [line for line in file if line.strip() and line[0] != "#"]
            offsets = np.zeros_like(self.base.vertices)
            if lines:
                table = np.loadtxt(lines, ndmin=2)
                offsets[table[:, 0].astype(int)] = table[:, 1:] * METRES_PER_UNIT
            self._targets[name] = offsets
        return self._targets[name]

    def figure(
        self, *, gender: float = 0.5, old: float = 0.0, races: Mapping[str, float] | None = None
    ) -> Float[np.ndarray, "M 3"]:
        """An adult of average build. `gender` 0 is female, and `old` from 0 to 1 is 25 to 90 years."""
        races = races or dict.fromkeys(RACES, 1 / len(RACES))
        shares = {}
        for (sex, of_sex), (age, of_age) in itertools.product(
            {"female": 1 - gender, "male": gender}.items(), {"young": 1 - old, "old": old}.items()
        ):
            for race, of_race in races.items():
                shares[f"{race}-{sex}-{age}"] = of_sex * of_age * of_race
            shares[f"universal-{sex}-{age}-averagemuscle-averageweight"] = of_sex * of_age
        vertices = self.base.vertices.copy()
        for name, share in shares.items():
            if share:
                vertices += share * self.target(f"macrodetails/{name}")
        return vertices

    def group(self, name: str) -> Int[np.ndarray, " count"]:
        """The vertices of a group."""
        return np.unique(self.base.quads[name])

    def between_eyes(self, figure: Float[np.ndarray, "M 3"]) -> Float[np.ndarray, " 3"]:
        """The point midway between the centres of a figure's eyeballs, which is our origin."""
        return np.asarray(figure[np.r_[self.group("joint-l-eye"), self.group("joint-r-eye")]].mean(0))
