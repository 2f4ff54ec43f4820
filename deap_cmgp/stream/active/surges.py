"""Alarms without labels: a surge of rows that are unlike all that came before them."""

from dataclasses import dataclass, field
from math import exp, lgamma

import numpy as np

from deap_cmgp.stream.active.moves import described
from deap_cmgp.stream.alarms import Alarm
from deap_cmgp.stream.geometry import NEAR, RECENT, WINDOW
from deap_cmgp.stream.state import StreamState

ROWS_PER_FALSE_ALARM = 100_000
OUTLIER_SHARE = 0.05  # The share of the rows that are counted, at most.


@dataclass
class Surges:
    """What `detectSurge` remembers.

    Attributes:
        strangeness: That of each of the newest rows, since the last change settled.
        quiet_until: The row from which it is measured again, after an alarm.
    """

    strangeness: np.ndarray = field(default_factory=lambda: np.empty(0))
    quiet_until: int = -1


def detectSurge(state: StreamState, *, rows_per_false_alarm: float | None = None) -> Alarm | None:
    """Raise one alarm for each change in the inputs.

    A row's strangeness is its distance from the rows that came before its window, labelled or not.
    So a change stops being strange once it is a window old, and cannot hide the next. The alarm
    fires when the window holds more of the strangest rows than Fisher's exact test allows.

    Args:
        state: All that the stream remembers.
        rows_per_false_alarm: On a steady stream of independent rows, expect at most one alarm in
            this many rows. The larger of this and the state's binds, or else 100,000.
    """
    past, space = state.part(Surges), state.space
    if past.quiet_until < 0:  # The first sample shows what is usual.
        past.quiet_until = 0
        past.strangeness = space.spacings(state.memory.X)
    if state.seen <= past.quiet_until:
        return None
    n = min(max(WINDOW, state.spacing), state.seen - past.quiet_until)
    scores = np.concatenate([past.strangeness, _outlier_scores(state)])
    past.strangeness = scores = scores[-RECENT - n :]
    is_odd = scores > np.sort(scores)[-1 - int(OUTLIER_SHARE * len(scores))]

    asked_for = filter(None, (rows_per_false_alarm, state.rows_per_false_alarm))
    # Measuring the space again can move the scores too, so the test gets half of the allowance.
    significance = state.spacing / 2 / max(asked_for, default=ROWS_PER_FALSE_ALARM)
    odd, all_odd = int(np.count_nonzero(is_odd[-n:])), int(np.count_nonzero(is_odd))
    if surge_chance(odd, n, all_odd, len(scores)) >= significance:
        return None
    past.strangeness, past.quiet_until = np.empty(0), state.seen + WINDOW
    first = state.seen - n
    usual = range(max(0, first - RECENT, state.seen - state.history.capacity), first)
    return described(state, first + np.flatnonzero(is_odd[-n:]), _earlier(state), usual)


def surge_chance(odd: int, rows: int, all_odd: int, all_rows: int) -> float:
    """Return the chance that `rows` drawn from `all_rows` hold `odd` or more of `all_odd`."""
    if odd * all_rows <= all_odd * rows:
        return 1.0  # No more than expected, so it is far from any alarm.

    def ways(n: int, k: int) -> float:
        return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)

    usual, total = all_rows - all_odd, 0.0
    chance = exp(ways(all_odd, odd) + ways(usual, rows - odd) - ways(all_rows, rows))
    for k in range(odd, min(rows, all_odd) + 1):  # Each term follows from the one before.
        total += chance
        chance *= (all_odd - k) * (rows - k) / ((k + 1) * (usual - rows + k + 1))
    return total


def _earlier(state: StreamState) -> np.ndarray:
    """Return the rows that the newest are compared with."""
    n = max(WINDOW, state.spacing)
    labelled = state.memory.X[state.memory.rows < max(0, state.seen - n)]
    return np.concatenate([labelled, state.history.newest("X", RECENT + n)[:-n]])


def _outlier_scores(state: StreamState) -> np.ndarray:
    """Return the strangeness of the rows since the last test."""
    n, space = max(WINDOW, state.spacing), state.space
    recent = state.recent_coordinates(RECENT + n)
    new = recent[:, -state.spacing :]
    distances = space.nearest(new, recent[:, :-n], enough=0.99 * NEAR)
    if len(far := (distances > NEAR).nonzero()[0]):
        to_labelled = space.distances(new.take(far, 1), state.memory_coordinates)
        to_labelled[:, (state.memory.rows >= max(0, state.seen - n)).nonzero()[0]] = np.inf
        distances[far] = np.minimum(distances[far], to_labelled.min(axis=1))
    return np.where(distances > NEAR, distances * space.radius, 0)
