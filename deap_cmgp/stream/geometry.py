"""A stream's space, kept up to date, with the coordinates of the rows that it holds."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from deap_cmgp.scaling import quantile
from deap_cmgp.stream.history import History
from deap_cmgp.stream.memory import Examples
from deap_cmgp.stream.space import NOVEL_SHARE, Space

RECENT = 1000  # How many of the newest rows stand for the stream as it is now.
WINDOW = 200  # The rows in which a change is looked for.
NEAR = 0.4  # In radii: a row with a neighbour this near is too ordinary to measure further.
RENEWAL = 0.1  # The share of the memory that may be new before the space is measured again.
BLOCKS, WRAPS = 20, 2  # By chance, so few of 20 medians step back about once in a billion tries.


@dataclass
class Geometry:
    """The space in which a stream's rows are compared."""

    space: Space
    trends: np.ndarray  # Marks the columns that it leaves out, since they only trend.
    labels: int = 0  # How many labels have come since it was measured.

    @classmethod
    def of(cls, memory: Examples, history: History, is_text: Any, trends: np.ndarray) -> Self:
        """Measure the space on the remembered rows."""
        space = Space.of(memory.X, is_text, trends)
        points = space.coordinates(memory.X)
        space.weigh_columns(points, memory.y)
        space.choose_blur(points, memory.y)
        if history.seen >= RECENT:
            # Rows are often asked about for being far from the others, which widens the radius.
            rows = history.newest("X", history.capacity)
            probes = space.coordinates(rows[:: len(rows) // min(len(rows), RECENT)])
            distances = space.nearest(probes, points, enough=0.5)
            space.radius *= min(quantile(np.maximum(distances, 0.5), 1 - NOVEL_SHARE), 1)
        geometry = cls(space, trends)
        geometry._memory = memory.X, points
        return geometry

    def is_outdated_by(self, new: Examples, memory: Examples) -> bool:
        """Count some new labels, and say whether the space should be measured again."""
        self.labels += len(new)
        return self.labels >= RENEWAL * len(memory) or self.space.lacks_a_scale_for(new.X)

    def of_memory(self, memory: Examples) -> np.ndarray:
        """Return the coordinates of the remembered rows."""
        if vars(self).get("_memory", [None])[0] is not memory.X:
            self._memory = memory.X, self.space.coordinates(memory.X)
        return self._memory[1]

    def updated(self, memory: Examples, kept: np.ndarray, new: Examples | None) -> Examples:
        """Return the `kept` rows of `memory` and then `new`, whose coordinates are then at hand."""
        points = self.of_memory(memory)
        if not kept.all():
            memory, points = memory[kept], points.compress(kept, axis=1)
        if new:
            memory, added = memory + new, self.space.coordinates(new.X)
            points = np.concatenate([points, added], axis=1)
        self._memory = memory.X, points
        return memory

    def of_recent(self, history: History, n: int) -> np.ndarray:
        """Return the coordinates of the newest `n` rows, or of as many as there are."""
        seen, points = vars(self).get("_recent", (0, np.empty((len(self.space.ceilings), 0), "f")))
        n = min(n, history.seen, history.capacity)
        if points.shape[1] + history.seen - seen < n:
            points = self.space.coordinates(history.newest("X", n))
        elif seen < history.seen:
            size = max(n, RECENT + WINDOW)
            added = self.space.coordinates(history.newest("X", min(size, history.seen - seen)))
            surplus = max(0, points.shape[1] + added.shape[1] - size)
            points = np.concatenate([points[:, surplus:], added], axis=1)
        self._recent = history.seen, points
        return points[:, points.shape[1] - n :]


def trending(X: np.ndarray, before: np.ndarray | bool = False) -> np.ndarray:
    """Mark the columns whose median moves one way from each block of rows to the next.

    Such a column only counts or tells the time, as a source port that climbs does. A counter may
    start again twice, or four times if it is marked in `before`, so that one near the limit does
    not come and go. The rows must be in the order in which they came.
    """
    if not (size := len(X) // BLOCKS):
        return np.zeros(X.shape[1], bool)
    blocks = X[len(X) % BLOCKS :].T.copy().reshape(-1, size)
    blocks.sort()  # Gaps go last.
    has_gaps = np.isnan(blocks[:, -1]).any()
    middles = (~np.isnan(blocks)).sum(axis=1) // 2 if has_gaps else size // 2
    medians = blocks[np.arange(len(blocks)), middles].reshape(-1, BLOCKS).T
    rises, falls = medians[1:] > medians[:-1], medians[1:] < medians[:-1]
    return np.maximum(rises.sum(axis=0), falls.sum(axis=0)) >= BLOCKS - 1 - WRAPS * (1 + before)
