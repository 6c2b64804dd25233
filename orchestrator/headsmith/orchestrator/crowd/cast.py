"""A cast: the stored plan of a crowd, which shards and resumed runs read."""

import json
from pathlib import Path
from typing import Literal, Self

from headsmith.core.details import Tattoo
from headsmith.core.document import Document
from headsmith.core.errors import InputError
from headsmith.core.options import Options
from headsmith.core.recipe import RECIPE_FILE, Recipe

CAST_FILE = "cast.json"


class Member(Document):
    order: str
    """A digest of what was asked for. While that stands, the member is never recast."""
    recipe: Recipe


class Cast(Document):
    format: Literal[1] = 1
    seed: int
    min_distance_mm: float
    options: Options
    tattoo: Tattoo | None = None
    """Common to the members, and so stored once."""
    members: dict[str, Member]

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.from_json(path.read_bytes())
        except OSError as error:
            raise InputError(f"cannot read the cast {path}: {error.strerror}") from None
        except InputError as error:
            raise InputError(f"{path} is not a cast: {error}") from None

    def recipe(self, name: str) -> Recipe:
        return self.members[name].recipe.model_copy(update={"tattoo": self.tattoo})

    def to_bytes(self) -> bytes:
        """JSON with a line for each member, so that version control shows who changed."""
        head = self.model_dump_json(exclude={"members"}).removesuffix("}")
        lines = ",\n".join(f"{json.dumps(name)}:{member.model_dump_json()}" for name, member in self.members.items())
        return f'{head},"members":{{\n{lines}\n}}}}\n'.encode()


def read_recipes(path: Path) -> list[Recipe]:
    """Everyone in a cast, a crowd's folder, a folder of heads, a head's folder or a recipe."""
    for cast in (path, path / CAST_FILE):
        if cast.name == CAST_FILE and cast.is_file():
            return [member.recipe for member in Cast.read(cast).members.values()]
    return [Recipe.read(each) for each in sorted(path.glob(f"[!.]*/{RECIPE_FILE}")) or [path]]
