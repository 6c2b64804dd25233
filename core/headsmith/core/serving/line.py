"""The callers that a full server has refused, oldest first, so that a place that comes free is kept for them.

Without it, a client that has just been served would take back its own place while the others were backing off.
"""

from itertools import takewhile

MAX_CALLERS = 1024
PRESENT_SECONDS = 2.5
"""How long a place is kept for a caller after its last try: a little over the client's longest back-off."""
REMEMBERED_SECONDS = 30.0
"""How long a caller that tries less often, or goes round other replicas, keeps its turn."""


class Line:
    """Times are in seconds on one monotonic clock. It is not safe across threads."""

    def __init__(self) -> None:
        self._last_tried: dict[str, float] = {}

    def count_ahead(self, caller: str, now: float) -> int:
        """How many that were refused before `caller` are still trying."""
        self._last_tried = {each: time for each, time in self._last_tried.items() if now - time < REMEMBERED_SECONDS}
        earlier = takewhile(lambda each: each != caller, self._last_tried)
        return sum(now - self._last_tried[each] < PRESENT_SECONDS for each in earlier)

    def join(self, caller: str, now: float) -> None:
        """Go to the back, or stay where it is."""
        if caller in self._last_tried or len(self._last_tried) < MAX_CALLERS:
            self._last_tried[caller] = now

    def leave(self, caller: str) -> None:
        self._last_tried.pop(caller, None)
