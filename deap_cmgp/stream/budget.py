"""The limit on how many labels are asked for."""

from dataclasses import dataclass
from math import inf

DEFAULT_BUDGET = 0.05
RESERVE_ROWS = 1000  # The bank starts with this many rows' budget, and never holds more.


def tighter(*budgets: float | None) -> float | None:
    """Return the least of the budgets that are set, or None if none is."""
    return min((budget for budget in budgets if budget is not None), default=None)


@dataclass
class Budget:
    """A bank of labels. Each row pays into it, and each request is paid from it."""

    rate: float | None = None  # The labels that each row earns, or None for no limit.
    bank: float | None = None  # What was left after the last requests, or None before the first.
    counted_to: int = 0  # How many rows had been seen then.

    def available(self, seen: int) -> float:
        """Return how many labels may be asked for, once `seen` rows have been seen."""
        if self.rate is None:
            return inf
        full = self.rate * RESERVE_ROWS
        saved = (full if self.bank is None else self.bank) + self.rate * (seen - self.counted_to)
        return min(saved, max(full, 1)) if self.rate else 0.0

    def spend(self, labels: int, seen: int) -> None:
        """Pay for `labels` requests."""
        if self.rate is not None:
            self.bank = self.available(seen) - labels
        self.counted_to = seen
