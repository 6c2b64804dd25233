"""A recipe is the head: every control resolved, with the digest of the pack that it was made for."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field

from headsmith.core.cohort import Cohort
from headsmith.core.details import Details, Tattoo
from headsmith.core.document import Document
from headsmith.core.errors import InputError, PackError
from headsmith.core.grooming import Grooming
from headsmith.core.manifest import Manifest
from headsmith.core.palette import Colors
from headsmith.core.streams import MAX_SEED

RECIPE_FILE = "recipe.json"
MAX_RECIPE_BYTES = 3 * 2**20
MAX_DEVIATIONS = 10.0

Seed = Annotated[int, Field(ge=0, le=MAX_SEED)]
Slider = Annotated[float, Field(ge=-1, le=1)]
Coefficient = Annotated[float, Field(ge=-MAX_DEVIATIONS, le=MAX_DEVIATIONS)]


class Recipe(Document):
    format: Literal[1] = 1
    pack: str = Field(pattern=r"^[0-9a-f]{1,64}$")
    seed: Seed
    shape_seed: Seed
    """What `identity` was drawn from. Stages never read it."""
    skin_seed: Seed
    """Places every pore, wrinkle, mole and hair."""
    cohort: Cohort
    colors: Colors
    details: Details
    grooming: Grooming
    features: dict[str, Slider] = {}
    """The pack's feature sliders that are off centre."""
    tattoo: Tattoo | None = None
    identity: tuple[Coefficient, ...]
    """The weights of the pack's identity modes, in standard deviations (eq. 2)."""
    style: tuple[Coefficient, ...]
    """The style input of G_R, in standard deviations."""

    @classmethod
    def read(cls, path: Path | str) -> Self:
        """Read a recipe file, or the recipe in a head's folder."""
        path = Path(path) / RECIPE_FILE if Path(path).is_dir() else Path(path)
        try:
            if path.stat().st_size > MAX_RECIPE_BYTES:
                raise InputError(f"it is larger than the limit of {MAX_RECIPE_BYTES >> 20} MiB")
            return cls.from_json(path.read_text("utf-8-sig"))
        except OSError as error:
            raise InputError(f"cannot read the recipe {path}: {error.strerror}") from None
        except (InputError, UnicodeError) as error:
            raise InputError(f"{path} is not a recipe: {error}") from None

    def check(self, manifest: Manifest) -> None:
        """Refuse a recipe that this pack would turn into another person."""
        if self.pack != manifest.digest:
            raise PackError(
                f"the recipe needs pack {self.pack}, but this is {manifest.digest}: "
                "give that pack with --pack, or carry the recipe over with `headsmith migrate`"
            )
        for name, count in (("identity", manifest.identity_modes), ("style", manifest.style_modes)):
            if len(getattr(self, name)) != count:
                raise InputError(f"the recipe's {name} has {len(getattr(self, name))} numbers; it needs {count}")
        for kind, names, known in (
            ("ancestry", self.cohort.ancestry, manifest.ancestries),
            ("feature", self.features, manifest.features),
        ):
            if unknown := sorted(set(names) - set(known)):
                raise InputError(f"unknown {kind} {unknown[0]!r}: this pack has {', '.join(known) or 'none'}")
