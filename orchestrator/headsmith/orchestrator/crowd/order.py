"""What is asked of a crowd, as a count, a spec or a roster, turned into the controls of each member."""

from dataclasses import dataclass

from headsmith.core.controls import Controls
from headsmith.core.document import quote
from headsmith.core.errors import InputError
from headsmith.core.manifest import Manifest
from headsmith.core.spelling import read_in_range, read_seed
from headsmith.orchestrator.crowd.roster import read_roster
from headsmith.orchestrator.crowd.spec import Spec

MAX_HEADS = 10_000
MAX_DISTANCE_MM = 50.0


@dataclass(frozen=True)
class Request:
    """A crowd as a user describes it. Specs and rosters are text, and the names serve only in messages."""

    controls: Controls
    """What the members have in common. Its `seed` is the crowd's."""
    count: int | None = None
    spec_toml: str | None = None
    roster_csv: str | None = None
    min_distance_mm: float | str | None = None
    spec_name: str = "the spec"
    roster_name: str = "the roster"


@dataclass(frozen=True)
class Order:
    seed: int
    min_distance_mm: float | None
    members: dict[str, Controls]
    """By folder name."""


def read_order(request: Request, manifest: Manifest, usual_seed: int = 0) -> Order:
    """Check the whole request. A roster's cell overrides the common controls, which override the spec."""
    controls = request.controls
    if controls.shape_seed is not None or controls.skin_seed is not None:
        raise InputError("a crowd cannot share a shape seed or a skin seed: give them in a roster's columns")
    if request.spec_toml is not None and request.roster_csv is not None:
        raise InputError("give a spec or a roster, not both")
    spec = Spec.parse(request.spec_toml or "", request.spec_name, manifest)
    common = controls.replace(seed=None)
    seed = next(each for each in (controls.seed, spec.seed, usual_seed) if each is not None)
    distance = _distance(spec.min_distance if request.min_distance_mm is None else request.min_distance_mm)

    if request.roster_csv is not None:
        rows = read_roster(request.roster_csv, request.roster_name, manifest, MAX_HEADS)
        if request.count not in (None, len(rows)):
            raise InputError(f"count {request.count}: {request.roster_name} has {len(rows)} rows, so leave it out")
        return Order(seed, distance, {name: row.over(common) for name, row in rows.items()})
    count = _count(spec.count if request.count is None else request.count)
    dealt = spec.deal(count, seed)
    return Order(seed, distance, {f"head_{index + 1:04}": common.over(each) for index, each in enumerate(dealt)})


def _count(value: object) -> int:
    if value is None:
        raise InputError("say how many heads: give a count (-n), a spec with a count, or a roster")
    try:
        if 1 <= (count := read_seed(value)) <= MAX_HEADS:
            return count
    except ValueError:
        pass
    raise InputError(f"count {quote(value)}: must be a whole number from 1 to {MAX_HEADS}")


def _distance(value: object) -> float | None:
    try:
        return None if value is None else read_in_range(value, 0, MAX_DISTANCE_MM)
    except ValueError as error:
        raise InputError(f"minimum distance {quote(value)}: {error} (millimetres)") from None
