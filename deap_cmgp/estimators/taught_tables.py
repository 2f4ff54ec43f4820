"""The record of what a stream was taught, and how a table that comes again is recognised.

Two rows with equal cells may well be two events. So a row without a number is known only by its
table: one that starts with all the rows of an earlier table, in any order, is that table again.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
from deap import base

from deap_cmgp.data.reading.naming import Schema
from deap_cmgp.stream import NO_ROW, UNLABELLED, Examples, Lesson, StreamState, learn

MAX_ROWS = 1_000_000  # Past this many in all, the oldest tables are forgotten.


@dataclass
class TaughtRows:
    """The rows that one table was the first to bring, and what each was last taught as."""

    keys: np.ndarray  # A hash of each row's cells.
    y: np.ndarray  # Its class, or `UNLABELLED`.
    weights: np.ndarray
    # How many rows of earlier tables came before these. It is None in a file from before tables
    # were recorded; any table with most of its labelled rows here then counts as a repeat.
    start: int | None = 0
    prefix: int = 0  # The sum of those earlier rows' keys.

    @property
    def table(self) -> tuple[int, int]:
        """The whole table's length, and the sum of its keys."""
        return (self.start or 0) + len(self.keys), (self.prefix + int(self.keys.sum())) % 2**64


class TableLesson:
    """A table's cells `X` and classes `y`, set beside the tables that were `taught` before.

    With no `weights`, a row keeps the weight that it had, or gets 1.

    Attributes:
        before: The class that each row had, or `UNLABELLED`.
        is_changed: Whether each row's label or weight is new or changed.
    """

    def __init__(
        self, taught: list[TaughtRows], X: np.ndarray, y: np.ndarray, weights: np.ndarray | None
    ) -> None:
        self._taught, self._X, self._keys, self.y = taught, X, keys_of(X), y
        self._parts = _earlier_table(taught, self._keys, y)
        self._is_unrecorded = any(part.start is None for part in self._parts)
        # The earlier table's rows. One more comes last, so that a place of -1 finds a new row.
        old = [(part.keys, part.y, part.weights) for part in self._parts]
        old.append((np.zeros(1, np.uint64), np.array([UNLABELLED]), np.ones(1)))
        keys, self._old_y, self._old_weights = map(np.concatenate, zip(*old, strict=True))

        n = len(y) if self._is_unrecorded else len(keys) - 1  # Any further rows are new.
        self._places = np.full(len(y), -1)
        self._places[:n] = _paired(self._keys[:n], y[:n], keys[:-1], self._old_y[:-1])
        self.before, self._weighed = self._old_y[self._places], self._old_weights[self._places]
        self.weights = self._weighed if weights is None else weights
        self.is_changed = (y != UNLABELLED) & ((y != self.before) | (self.weights != self._weighed))

    def teach(self, state: StreamState, toolbox: base.Toolbox) -> Lesson:
        """Learn what has changed, record the table, and report each row as `NO_ROW`."""
        had_label, retrained = self.before != UNLABELLED, False
        if self.is_changed.any():
            outdated = self._outdated(state.memory)
            new = self._examples(state.memory[outdated])
            state.remember(~outdated)
            retrained = learn(state, toolbox, new)
        self.record()
        is_unchanged = ~self.is_changed & (self.y != UNLABELLED)
        kinds = self.is_changed & ~had_label, self.is_changed & had_label, is_unchanged
        learned, corrected, unchanged = ([NO_ROW] * int(kind.sum()) for kind in kinds)
        return Lesson(learned, corrected, unchanged, retrained=retrained)

    def _outdated(self, memory: Examples) -> np.ndarray:
        """Mark the remembered examples that the changed labels replace."""
        owed, marked = defaultdict[tuple[int, int], float](float), np.zeros(len(memory), bool)
        for i in np.flatnonzero(self.is_changed & (self.before != UNLABELLED)):
            owed[self._keys[i], self.before[i]] += self._weighed[i]
        candidates = np.flatnonzero(memory.rows == NO_ROW)[::-1] if owed else np.empty(0, int)
        for i, key in zip(candidates, keys_of(memory.X[candidates]), strict=True):
            marked[i] = owed[key, memory.y[i]] > memory.weights[i] / 2
            owed[key, memory.y[i]] -= memory.weights[i] * marked[i]  # A weight may be copies.
        return marked

    def _examples(self, replaced: Examples) -> Examples:
        """Return the changed rows. One that only changes its weight stays held out."""
        new = replace(Examples.of(self._X, self.y), weights=self.weights)
        held = Counter(keys_of(replaced.X[replaced.held_out]).tolist())
        for i in np.flatnonzero(self.is_changed & (self.y == self.before)):
            new.held_out[i] = held[self._keys[i]] > 0
            held[self._keys[i]] -= 1
        return new[self.is_changed]

    def record(self) -> None:
        """Add the table to the record. A row that is now blank keeps its label."""
        changed, first = self.is_changed & (self._places >= 0), 0
        self._old_y[self._places[changed]] = self.y[changed]
        self._old_weights[self._places[changed]] = self.weights[changed]
        for part in self._parts:
            own = slice(first, first + len(part.keys))
            part.y, part.weights, first = self._old_y[own], self._old_weights[own], own.stop
        if (is_new := self._places < 0).any() and is_new.sum() <= MAX_ROWS:
            rows = self._keys[is_new], self.y[is_new], self.weights[is_new]
            if self._is_unrecorded:
                (part,) = self._parts
                pairs = zip((part.keys, part.y, part.weights), rows, strict=True)
                part.keys, part.y, part.weights = map(np.concatenate, pairs)
            else:
                self._taught.append(TaughtRows(*rows, first, int(self._keys[:first].sum())))
        sizes = np.cumsum([len(part.keys) for part in reversed(self._taught)])
        del self._taught[: np.count_nonzero(sizes > MAX_ROWS)]


def keys_of(X: np.ndarray) -> np.ndarray:
    """Return a hash of each row's cells. A gap adds nothing, so a later column changes no hash."""
    keys = np.zeros(len(X), np.uint64)
    for column, cells in enumerate(X.T):
        # SplitMix64's step and mixer. -0.0 + 0.0 is 0.0.
        bits = (cells + 0.0).view(np.uint64) + np.uint64((column + 1) * 0x9E3779B97F4A7C15 % 2**64)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
        keys += bits * ~np.isnan(cells)
    return keys


def _earlier_table(taught: list[TaughtRows], keys: np.ndarray, y: np.ndarray) -> list[TaughtRows]:
    """Return the parts of the longest earlier table that the rows of `keys` start with."""
    tables, sums = {part.table: part for part in taught if part.start is not None}, keys.cumsum()
    # One row is too little to tell a grown table by.
    sizes = range(min(2, len(keys)), len(keys) + 1)
    starts = [(n, total) for n, total in tables if n in sizes and sums[n - 1] == total]
    for table in sorted(starts, reverse=True):
        parts: list[TaughtRows] = []
        while table in tables:
            parts.insert(0, part := tables[table])
            table = part.start or 0, part.prefix
        if not parts[0].start:  # Otherwise its beginning has been forgotten.
            return parts
    unrecorded = [part for part in taught if part.start is None]
    labelled = keys[y != UNLABELLED]
    return [p for p in unrecorded[:1] if 2 * np.isin(labelled, p.keys).sum() > len(labelled)]


def _paired(keys: np.ndarray, y: np.ndarray, old_keys: np.ndarray, old_y: np.ndarray) -> np.ndarray:
    """Return each row's place among the old ones, or -1, so that few labels have changed."""
    free: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, (key, label) in enumerate(zip(old_keys.tolist(), old_y.tolist(), strict=True)):
        free[key][label].append(place)
    rows, places = list(zip(keys.tolist(), y.tolist(), strict=True)), np.full(len(y), -1)
    for i, (key, label) in enumerate(rows):
        if free[key][label]:
            places[i] = free[key][label].pop()
    for i in sorted(np.flatnonzero(places < 0).tolist(), key=lambda i: y[i] == UNLABELLED):
        twins = free[rows[i][0]]
        if others := next(filter(None, (twins[UNLABELLED], *twins.values())), None):
            places[i] = others.pop()
    return places


@dataclass
class LabellingRecord:
    """How a model's files are read, and which labels it was taught. `fit` starts a new one."""

    schema: Schema | None = None  # The columns of the file that the model was fitted on, if any.
    # A row's number and a class number for each label taught, oldest first.
    taught: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int64))
    files: list[str] = field(default_factory=list)  # A digest of each of the newest files run.
    # The tables whose rows had no numbers, with the first sample, oldest first.
    tables: list[TaughtRows] = field(default_factory=list)

    def correct(self, labels: dict[int, int]) -> None:
        """Give those of the numbered rows that are recorded their new classes."""
        if len(self.taught):
            for i in np.flatnonzero(np.isin(self.taught[:, 0], list(labels))):
                self.taught[i, 1] = labels[self.taught[i, 0]]
