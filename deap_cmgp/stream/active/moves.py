"""What an alarm says: which columns moved, from what to what, and in which rows."""

from typing import Any

import numpy as np

from deap_cmgp.stream.alarms import Alarm, Cell, Move
from deap_cmgp.stream.state import StreamState

SHOWN = 3  # Columns, and rows.


def described(state: StreamState, rows: np.ndarray, earlier: np.ndarray) -> Alarm:
    """Return an alarm that compares the numbered `rows` with the nearest of the `earlier` ones."""
    space, after = state.space, state.history[rows].X
    earlier = earlier if len(earlier) else state.memory.X
    points = space.coordinates(after)
    before = earlier[space.distances(points, space.coordinates(earlier)).argmin(axis=1)]
    squares = np.minimum((points - space.coordinates(before)) ** 2, space.ceilings[:, None])
    parts = np.zeros(after.shape[::-1])  # Each column's part in each row's distance.
    np.add.at(parts, space.sources, squares)
    totals = parts.sum(axis=1)
    leading = np.argsort(-totals, kind="stable")[:SHOWN]
    leading = leading[totals[leading] > totals.max() / SHOWN]

    columns, moves = getattr(state.encoder, "columns", None), []
    for column in leading.tolist():
        moved = parts[column] >= parts[column].mean() / 2  # Some of the rows are strange by chance.
        cells = (_typical(X[moved, column], column, columns) for X in (before, after))
        moves.append(Move(columns.names[column] if columns else f"x{column}", *cells))
    examples = np.sort(rows[np.argsort(-parts[leading].sum(axis=0), kind="stable")[:SHOWN]])
    names = tuple(move.column for move in moves)
    return Alarm(state.seen - 1, "novelty", names, tuple(moves), tuple(examples.tolist()))


def _typical(cells: np.ndarray, column: int, columns: Any) -> Cell:
    """Return the median of a column's cells, or their commonest category, or None for a gap."""
    values = np.sort(cells[~np.isnan(cells)])
    if 2 * len(values) < len(cells):
        return None
    if not columns or not columns.is_text[column]:
        return float(values[len(values) // 2])
    keys, counts = np.unique(values, return_counts=True)
    return columns.texts[keys[counts.argmax()]]
