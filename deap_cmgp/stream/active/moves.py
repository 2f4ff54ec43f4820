"""What an alarm says: which columns moved, from what to what, and in which rows."""

from typing import Any

import numpy as np

from deap_cmgp.stream.alarms import Alarm, Cell, Move
from deap_cmgp.stream.state import StreamState

_SHOWN = 3  # Columns, and rows.


def described(state: StreamState, rows: np.ndarray, earlier: np.ndarray, usual: range) -> Alarm:
    """Return an alarm about the numbered `rows`.

    Args:
        state: All that the stream remembers.
        rows: The strange rows' numbers.
        earlier: The rows that they are strange beside. A column is named for where they differ
            both from the nearest of those and from its usual value.
        usual: The numbers of the rows that give the usual values. With none, `earlier` gives them.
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
    leading = np.argsort(-totals, kind="stable")[:_SHOWN]
    leading = leading[totals[leading] > totals.max() / _SHOWN]

    columns, moves, examples = getattr(state.encoder, "columns", None), [], []
    clearest = np.argsort(-parts[leading].sum(axis=0), kind="stable")
    for column in leading.tolist():
        # Some of the rows are strange by chance.
        moved = clearest[parts[column, clearest] >= parts[column].mean() / 2]
        cells = after[moved, column]
        value = _typical(cells, is_text[column])
        # The example holds the very value that is named, so that a reader can find it.
        distances = np.isnan(cells) == np.isnan(value), -np.nan_to_num(abs(cells - value))
        examples.append(row := moved[np.lexsort((-np.arange(len(moved)), *distances[::-1]))[-1]])
        shown = (_cell(x, column, columns) for x in (typical[column], after[row, column]))
        moves.append(Move(columns.names[column] if columns else f"x{column}", *shown))
    numbers = sorted(rows[list(dict.fromkeys([*examples, *clearest]))[:_SHOWN]].tolist())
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
