"""The newest rows of the stream, and what the model made of them."""

from dataclasses import dataclass, fields
from operator import attrgetter

import numpy as np

UNLABELLED = -1


@dataclass
class Window:
    """Some rows of the stream. Each field has one entry for each row.

    Attributes:
        rows: Their numbers, counted from 0 at the start of the stream.
        X: The rows as they arrived.
        predictions: The class that each was given.
        confidence: That class's share of the weighted vote, after any `temper`, for detectors to
            watch. The chance that it is right is in `Step.chances`.
        margin: The winner's lead over the runner-up, in the whole vote.
        membership: The winning membership: how well any program recognised the row.
        novelty: How unfamiliar the row was.
        labels: The true class where it has been given, and otherwise `UNLABELLED`.
        is_disputed: Whether any voter favoured another class than the whole vote did.
    """

    rows: np.ndarray
    X: np.ndarray
    predictions: np.ndarray
    confidence: np.ndarray
    margin: np.ndarray
    membership: np.ndarray
    novelty: np.ndarray
    labels: np.ndarray
    is_disputed: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Window":
        return Window(*[values[chosen] for values in _arrays(self)])


_arrays = attrgetter(*(field.name for field in fields(Window)))


@dataclass
class History:
    """A ring that holds the last `capacity` rows.

    Attributes:
        capacity: The most rows.
        seen: How many have been added.
        ring: Their arrays, once there are any.
    """

    capacity: int
    seen: int = 0
    ring: Window | None = None

    def append(self, window: Window) -> None:
        """Add the next rows, which overwrite the oldest.

        Args:
            window: The rows, with their predictions.
        """
        if self.ring is None:
            self.ring = window[:0]
        self.seen += len(window)
        if len(self.ring) < min(self.seen, self.capacity):
            room = (0, min(2 * self.seen, self.capacity) - len(self.ring))
            grown = (np.pad(a, [room] + [(0, 0)] * (a.ndim - 1)) for a in _arrays(self.ring))
            self.ring = Window(*grown)
        slots = self._slots(len(window))
        newest = window[-self.capacity :] if len(window) > self.capacity else window
        for stored, values in zip(_arrays(self.ring), _arrays(newest), strict=True):
            stored[slots] = values

    def __contains__(self, row: int) -> bool:
        return max(0, self.seen - self.capacity) <= row < self.seen

    def __getitem__(self, rows: np.ndarray) -> Window:
        return self._stored()[rows % self.capacity]

    def last(self, n: int) -> Window:
        """Return the newest `n` rows, or as many as there are.

        Args:
            n: How many rows.
        """
        slots = self._slots(n)
        return Window(*[values[slots].copy() for values in _arrays(self._stored())])

    def newest(self, name: str, n: int) -> np.ndarray:
        """Return one field of `last(n)`. It is quicker, but the next rows may overwrite it.

        Args:
            name: A field of `Window`.
            n: How many rows.
        """
        return getattr(self._stored(), name)[self._slots(n)]

    def _slots(self, n: int) -> slice | np.ndarray:
        """Return where the newest `n` rows are in the ring."""
        n = max(0, min(n, self.capacity, self.seen))
        first = (self.seen - n) % self.capacity
        if first + n <= self.capacity:
            return slice(first, first + n)
        return np.arange(first, first + n) % self.capacity

    def labelled(self, since: int = 0) -> np.ndarray:
        """Return the numbers of the rows, from row `since` on, that have a label.

        Args:
            since: The first row to count.
        """
        rows = np.arange(max(since, self.seen - self.capacity), self.seen)
        return rows[self._stored().labels[rows % self.capacity] != UNLABELLED]

    def label(self, row: int) -> int:
        """Return a row's label, or `UNLABELLED` if it has none or has left the ring.

        Args:
            row: The row's number in the stream.
        """
        return int(self._stored().labels[row % self.capacity]) if row in self else UNLABELLED

    def content(self, row: int) -> np.ndarray:
        """Return a copy of the cells of a row that is still here.

        Args:
            row: The row's number in the stream.
        """
        return self._stored().X[row % self.capacity].copy()

    def set_label(self, row: int, label: int) -> None:
        """Note a row's label, if the row is still here.

        Args:
            row: The row's number in the stream.
            label: The number of a class.
        """
        if row in self:
            self._stored().labels[row % self.capacity] = label

    def _stored(self) -> Window:
        if self.ring is None:
            raise ValueError("the stream has had no rows yet")
        return self.ring
