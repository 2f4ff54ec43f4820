"""Alarms without labels: a surge of rows that are unlike all that came before them."""

from dataclasses import dataclass, field
from math import exp, lgamma
from typing import Any

import numpy as np

from deap_cmgp.stream.alarms import Alarm, Cell, Move
from deap_cmgp.stream.geometry import NEAR, RECENT, WINDOW
from deap_cmgp.stream.state import StreamState

ROWS_PER_FALSE_ALARM = 100_000
OUTLIER_SHARE = 0.05  # The share of the rows that are counted, at most.
SHOWN = 3  # The most columns, and rows, that an alarm names.


@dataclass
class Surges:
    """What `detectSurge` remembers."""

    # A score for each of the newest rows, since the last change settled.
    strangeness: np.ndarray = field(default_factory=lambda: np.empty(0))
    quiet_until: int = -1  # The row from which it is measured again, after an alarm.


def detectSurge(state: StreamState, *, rows_per_false_alarm: float | None = None) -> Alarm | None:
    """Raise one alarm for each change in the inputs.

    A row's strangeness is its distance from the rows that came before its window, labelled or not.
    So a change stops being strange once it is a window old, and cannot hide the next. The alarm
    fires when the window holds more of the strangest rows than Fisher's exact test allows.

    Args:
        state: Its rows since the last test are compared with its earlier rows and its memory.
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
    scores = np.concatenate([past.strangeness, _strangeness(state)])
    past.strangeness = scores = scores[-RECENT - n :]
    is_outlier = scores > np.sort(scores)[-1 - int(OUTLIER_SHARE * len(scores))]

    asked_for = filter(None, (rows_per_false_alarm, state.rows_per_false_alarm))
    # Measuring the space again can move the scores too, so the test gets half of the allowance.
    significance = state.spacing / 2 / max(asked_for, default=ROWS_PER_FALSE_ALARM)
    outliers, all_outliers = int(is_outlier[-n:].sum()), int(is_outlier.sum())
    if surge_chance(outliers, n, all_outliers, len(scores)) >= significance:
        return None
    past.strangeness, past.quiet_until = np.empty(0), state.seen + WINDOW
    first = state.seen - n
    usual = range(max(0, first - RECENT, state.seen - state.history.capacity), first)
    return _alarm(state, first + np.flatnonzero(is_outlier[-n:]), _earlier(state), usual)


def surge_chance(outliers: int, rows: int, all_outliers: int, all_rows: int) -> float:
    """Fisher's test: the chance that `rows` drawn from `all_rows` hold `outliers` or more."""
    if outliers * all_rows <= all_outliers * rows:
        return 1.0  # No more than expected, so it is far from any alarm.

    def log_choose(n: int, k: int) -> float:
        return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)

    usual, total = all_rows - all_outliers, 0.0
    log_ways = log_choose(all_outliers, outliers) + log_choose(usual, rows - outliers)
    chance = exp(log_ways - log_choose(all_rows, rows))
    for k in range(outliers, min(rows, all_outliers) + 1):  # Each term follows from the one before.
        total += chance
        chance *= (all_outliers - k) * (rows - k) / ((k + 1) * (usual - rows + k + 1))
    return total


def _earlier(state: StreamState) -> np.ndarray:
    """Return the rows that the newest are compared with."""
    n = max(WINDOW, state.spacing)
    labelled = state.memory.X[state.memory.rows < max(0, state.seen - n)]
    return np.concatenate([labelled, state.history.newest("X", RECENT + n)[:-n]])


def _strangeness(state: StreamState) -> np.ndarray:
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


def _alarm(state: StreamState, rows: np.ndarray, earlier: np.ndarray, usual: range) -> Alarm:
    """Return an alarm that says which columns moved in the numbered `rows`, from what to what.

    A column is named if they differ in it both from the nearest of the `earlier` rows and from its
    typical value. That comes from the rows numbered in `usual`, or without any, from `earlier`.
    """
    space, after, is_text = state.space, state.history[rows].X, state.is_text
    earlier = earlier if len(earlier) else state.memory.X
    before = state.history[np.array(usual)].X if usual else earlier
    typical = np.array([_typical(*each) for each in zip(before.T, is_text, strict=True)])
    points, others = space.coordinates(after), space.coordinates(earlier)
    nearest = others.take(space.distances(points, others).argmin(axis=1), 1)
    gaps = (space.differences(points, each) for each in (nearest, space.coordinates(typical[None])))
    parts = space.by_column(np.minimum(*gaps) ** 2)  # Each column's part in each row's strangeness.
    totals = parts.sum(axis=1)
    leading = np.argsort(-totals, kind="stable")[:SHOWN]
    leading = leading[totals[leading] > totals.max() / SHOWN]

    columns, moves, examples = getattr(state.encoder, "columns", None), [], []
    clearest = np.argsort(-parts[leading].sum(axis=0), kind="stable")
    for column in leading.tolist():
        # Some of the rows are strange by chance.
        moved = clearest[parts[column, clearest] >= parts[column].mean() / 2]
        cells = after[moved, column]
        value = _typical(cells, is_text[column])
        # The example holds the very value that is named, so that a reader can find it.
        mismatches = np.nan_to_num(abs(cells - value)), np.isnan(cells) != np.isnan(value)
        examples.append(row := moved[np.lexsort(mismatches)[0]])
        shown = (_cell(x, column, columns) for x in (typical[column], after[row, column]))
        moves.append(Move(columns.names[column] if columns else f"x{column}", *shown))
    numbers = sorted(rows[list(dict.fromkeys([*examples, *clearest]))[:SHOWN]].tolist())
    names, span = tuple(move.column for move in moves), (usual[0], usual[-1]) if usual else ()
    return Alarm(state.seen - 1, "novelty", names, tuple(moves), tuple(numbers), span)


def _typical(cells: np.ndarray, is_text: bool) -> float:
    """Return the median of a column's cells, or their commonest category, or NaN for a gap."""
    values = cells[~np.isnan(cells)]
    if 2 * len(values) < len(cells):
        return np.nan
    if not is_text:
        return 2 * float(np.median(values.clip(-1e308, 1e308) / 2))  # Keeps the sum finite.
    keys, counts = np.unique(values, return_counts=True)
    return keys[counts.argmax()]


def _cell(value: float, column: int, columns: Any) -> Cell:
    if np.isnan(value):
        return None
    return columns.texts[value] if columns and columns.is_text[column] else float(value)
