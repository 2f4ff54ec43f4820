"""Scores of a detector's alarms against known change points."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from deap_cmgp.stream import Alarm


@dataclass(frozen=True)
class DetectorScore:
    """For each change, the rows until its alarm, or None; and the number of other alarms.

    Attributes:
        delays: One for each change.
        false_alarms: How many alarms matched no change.
    """

    delays: list[int | None]
    false_alarms: int

    @property
    def misses(self) -> int:
        """How many changes had no alarm."""
        return self.delays.count(None)

    @property
    def mean_delay(self) -> float | None:
        """The mean delay of the changes that had one."""
        found = [delay for delay in self.delays if delay is not None]
        return fmean(found) if found else None


def score_alarms(
    alarms: Iterable[Alarm | int], changes: Iterable[int], within: int = 1000
) -> DetectorScore:
    """Give each change its first alarm, if that comes `within` so many rows and before the next.

    Every other alarm is false, a second one for the same change included.

    Args:
        alarms: The alarms, or their row numbers.
        changes: The row numbers at which the stream changed.
        within: The longest delay, in rows, that counts as a detection.

    >>> score_alarms([40, 130, 160], changes=[100, 500])
    DetectorScore(delays=[30, None], false_alarms=2)
    """
    starts = sorted(set(changes))
    delays: list[int | None] = [None] * len(starts)
    false_alarms = 0
    for row in sorted(alarm.row if isinstance(alarm, Alarm) else int(alarm) for alarm in alarms):
        latest = bisect_right(starts, row) - 1
        if latest >= 0 and delays[latest] is None and row - starts[latest] <= within:
            delays[latest] = row - starts[latest]
        else:
            false_alarms += 1
    return DetectorScore(delays, false_alarms)
