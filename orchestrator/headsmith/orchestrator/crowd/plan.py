"""Planning a crowd: a recipe for each member, with no two faces alike."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence

from headsmith.core.controls import Controls
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.core.resolve import resolve
from headsmith.core.streams import derive_seed
from headsmith.orchestrator.crowd.cast import Member
from headsmith.orchestrator.crowd.order import Order, Request, read_order
from headsmith.orchestrator.crowd.spacing import Spacing

ORDER_DIGEST_CHARACTERS = 16


def plan_crowd(pack: Pack, request: Request, avoid: Sequence[Recipe] = ()) -> Iterator[tuple[str, Recipe]]:
    """Each member's name and recipe, as it is cast. Faces also keep their distance from those in `avoid`."""
    order = read_order(request, pack.manifest)
    for name, member in Plan(pack, order, avoid).members():
        yield name, member.recipe.model_copy(update={"tattoo": request.controls.tattoo})


class Plan:
    """Members who are already cast keep their recipes, unless what is asked of them has changed."""

    def __init__(
        self, pack: Pack, order: Order, avoid: Sequence[Recipe] = (), earlier: Mapping[str, Member] = {}
    ) -> None:
        self._manifest, self._order = pack.manifest, order
        self._spacing = Spacing(pack, order.min_distance_mm, len(avoid) + len(earlier) + len(order.members))
        self.min_distance_mm = self._spacing.min_distance_mm
        # Those who left the order stay in the cast, as their folders stay on disk.
        self.kept = {
            name: member
            for name, member in earlier.items()
            if name not in order.members or member.order == self._digest(name)
        }
        for recipe in (*avoid, *(member.recipe for member in self.kept.values())):
            recipe.check(self._manifest)
            self._spacing.add(recipe)

    def members(self) -> Iterator[tuple[str, Member]]:
        """Everyone in the order, in its sequence."""
        wanted = {name: controls for name, controls in self._order.members.items() if name not in self.kept}
        # A pinned seed is never rejected, so those faces are placed first and the rest make room.
        pinned = {name: self._recipe(name) for name, controls in wanted.items() if _is_pinned(controls)}
        for recipe in pinned.values():
            self._spacing.add(recipe)
        for name in self._order.members:
            if name in self.kept:
                yield name, self.kept[name]
            else:
                recipe = pinned.get(name) or self._spacing.place(self._recipe(name))
                yield name, Member(order=self._digest(name), recipe=recipe)

    def _controls(self, name: str) -> Controls:
        controls = self._order.members[name]
        seed = derive_seed(self._order.seed, name.casefold()) if controls.seed is None else controls.seed
        return controls.model_copy(update={"seed": seed, "tattoo": None})

    def _recipe(self, name: str) -> Recipe:
        return resolve(self._controls(name), self._manifest)

    def _digest(self, name: str) -> str:
        asked = [self._manifest.digest, self._controls(name).model_dump(exclude_defaults=True)]
        return hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()[:ORDER_DIGEST_CHARACTERS]


def _is_pinned(controls: Controls) -> bool:
    return controls.seed is not None or controls.shape_seed is not None
