"""What an artist has chosen so far, and the history of those choices. Nothing here knows of the page."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

from headsmith.core.controls import SEEDS, Controls
from headsmith.core.document import Document
from headsmith.core.manifest import Manifest
from headsmith.core.recipe import Coefficient, Recipe
from headsmith.core.resolve import chosen_controls, resolve, resolve_cohort

Key = tuple[str] | tuple[str, str]
"""A field of `Controls`, or an entry of one that is a table: `("age",)` or `("details", "freckles")`."""

Lock = Literal["cohort", "shape", "skin"]

UNDO_STEPS = 200


class Draft(Document):
    """The seeds, and the controls that were set by hand."""

    format: Literal[1] = 1
    pack: str
    controls: Controls
    identity: tuple[Coefficient, ...] | None = None
    """That of an opened recipe, which may be fitted or blended and so come from no seed."""
    style: tuple[Coefficient, ...] | None = None

    @classmethod
    def of(cls, recipe: Recipe, manifest: Manifest) -> Self:
        recipe.check(manifest)
        controls = chosen_controls(recipe, manifest)
        drawn = resolve_cohort(Controls(), manifest, recipe.seed)
        controls = controls.replace(**{name: None for name, value in drawn if value == getattr(recipe.cohort, name)})
        return cls(pack=recipe.pack, controls=controls, identity=recipe.identity, style=recipe.style)

    def recipe(self, manifest: Manifest) -> Recipe:
        kept = self.model_dump(include={"pack", "identity", "style"}, exclude_none=True)
        recipe = resolve(self.controls, manifest).replace(**kept)
        recipe.check(manifest)
        return recipe

    def is_set(self, key: Key) -> bool:
        value = getattr(self.controls, key[0])
        return key[-1] in value if len(key) == 2 else value is not None

    def set(self, key: Key, value: Any) -> Self:
        """With one control set, or with `None` left to the seed again."""
        if len(key) == 2:
            table = getattr(self.controls, key[0]) | {key[-1]: value}
            value = {name: amount for name, amount in table.items() if amount is not None}
        return self.replace(controls=self.controls.replace(**{key[0]: value}))

    def with_seed(self, seed: int | str) -> Self:
        """Another person altogether, who keeps the controls that were set by hand."""
        controls = self.controls.replace(seed=seed, shape_seed=None, skin_seed=None)
        return self if controls.seed is None else self.replace(controls=controls, identity=None, style=None)

    def released(self) -> Self:
        """The same person, with no control set by hand."""
        return self.replace(controls=Controls(**self.controls.model_dump(include=set(SEEDS))))

    def rolled(self, locks: frozenset[Lock], seed: int) -> Self:
        """With what is not locked drawn again. A shape or a skin belongs to a cohort, so any lock holds that."""
        if not locks:
            return self.with_seed(seed)
        draft = self
        if "shape" not in locks:
            draft = draft.set(("shape_seed",), seed).replace(identity=None)
        if "skin" not in locks:
            draft = draft.set(("skin_seed",), seed).replace(style=None)
        return draft


def with_share(ancestry: dict[str, float], name: str, share: float, names: tuple[str, ...]) -> dict[str, float]:
    """One ancestry at a new share, and the others scaled to make up the rest: evenly if there were none."""
    others = {other: amount for other, amount in ancestry.items() if other != name and amount > 0}
    others = others or {other: 1.0 for other in names if other != name}
    total = sum(others.values())
    shares = {other: (1 - share) * amount / total for other, amount in others.items()} | {name: share if total else 1.0}
    return {other: amount for other, amount in shares.items() if amount > 0}


@dataclass
class History:
    present: Draft
    past: list[Draft] = field(default_factory=list)
    future: list[Draft] = field(default_factory=list)

    def record(self, draft: Draft) -> None:
        if draft != self.present:
            self.past = [*self.past, self.present][-UNDO_STEPS:]
            self.present, self.future = draft, []

    def undo(self) -> None:
        self._step(self.past, self.future)

    def redo(self) -> None:
        self._step(self.future, self.past)

    def _step(self, source: list[Draft], sink: list[Draft]) -> None:
        if source:
            sink.append(self.present)
            self.present = source.pop()
