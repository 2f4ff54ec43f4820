"""A stream's space, kept up to date, with the coordinates of the rows that it holds."""

from dataclasses import dataclass

import numpy as np

from deap_cmgp.scaling import quantile
from deap_cmgp.stream.history import History
from deap_cmgp.stream.memory import NO_ROW, Examples
from deap_cmgp.stream.space import NOVEL_SHARE, Space
from deap_cmgp.stream.trends import trending

RECENT = 1000
"""How many of the newest rows stand for the stream as it is now."""
WINDOW = 200
"""The rows in which a change is looked for."""
NEAR = 0.4
"""In radii: a row with a neighbour this near is so ordinary that no more is measured for it."""
RENEWAL = 0.1
"""The share of the remembered rows that may be new before the space is measured again."""


@dataclass
class Geometry:
    """The space in which a stream's rows are compared.

    Attributes:
        space: The space.
        trends: Which columns it leaves out, since they only trend.
        labels: How many labels have come since it was measured.
    """

    space: Space
    trends: np.ndarray
    labels: int = 0

    @classmethod
    def of(
        cls, memory: Examples, history: History, is_text: np.ndarray, trends: np.ndarray
    ) -> "Geometry":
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


def trends_in(memory: Examples, history: History, before: np.ndarray | bool) -> np.ndarray:
    """Mark the columns that trend in the newest rows. The first sample comes before the stream."""
    rows = [memory.X[memory.rows == NO_ROW]] if history.seen < RECENT else []
    rows += [history.newest("X", RECENT)] if history.seen else []
    return trending(np.concatenate(rows)[-RECENT:], before)
