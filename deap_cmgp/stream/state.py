"""All that the stream loop remembers."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from deap_cmgp.stream.active.distances import REACH
from deap_cmgp.stream.history import History
from deap_cmgp.stream.memory import Examples


class Alarm(NamedTuple):
    """A change was detected.

    Attributes:
        row: The row at which the alarm fired. The change began at or before it.
        cause: Which test fired.
        features: The columns that moved most, where the detector can tell.
    """

    row: int
    cause: str
    features: tuple[str, ...] = ()


class Request(NamedTuple):
    """A row that waits for its label, and whether the label is to be trained on."""

    x: np.ndarray
    for_training: bool


@dataclass
class StreamState:
    """The state of a stream. Operators read it, and keep what they must remember in `notes`.

    Attributes:
        learner: Whatever `toolbox.classify` and `toolbox.retrain` take, already trained.
        memory: The training set.
        window: The number of rows in a sliding window.
        spacing: The number of rows from one test for change to the next. The thesis has 1.
        encoder: An object whose `transform` makes the learner's inputs from rows, and whose
            `update` learns from labelled rows, as `data.Encoder` does. With None, the learner takes
            rows as they are, and for the active method they should be standardised.
        max_waiting: The most rows that wait for a label. Past it, the oldest expire.
        history: The newest rows.
        waiting: The rows whose labels were asked for and have not come, oldest first.
        trained_at: How many rows had been seen when the learner was last retrained.
        trainings: How many times it has been retrained.
        notes: Plain data that detectors and queries keep between calls.
    """

    learner: Any
    memory: Examples
    window: int = 100
    spacing: int = 50
    encoder: Any = None
    max_waiting: int = 10_000
    history: History = field(default_factory=lambda: History(5_000))
    waiting: dict[int, Request] = field(default_factory=dict)
    trained_at: int = 0
    trainings: int = 0
    notes: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("window", "spacing", "max_waiting"):
            if getattr(self, name) < 1:
                raise ValueError(f"{name} must be at least 1, got {getattr(self, name)}")
        if not self.history.seen:
            self.history.capacity = max(self.history.capacity, 2 * self.window, self.spacing)

    @property
    def seen(self) -> int:
        """The number of rows classified so far."""
        return self.history.seen

    def encode(self, X: np.ndarray) -> np.ndarray:
        """Return the learner's inputs for rows `X`."""
        return X if self.encoder is None else self.encoder.transform(X)

    @staticmethod
    def place(inputs: np.ndarray) -> np.ndarray:
        """Return inputs as distances are measured between them."""
        return np.maximum(np.minimum(inputs, REACH), -REACH).astype(np.float32, copy=False)

    @property
    def memory_inputs(self) -> np.ndarray:
        """The training set, encoded."""
        return self._encoded_memory()[0]

    @property
    def memory_places(self) -> np.ndarray:
        """The training set, as distances are measured."""
        return self._encoded_memory()[1]

    def _encoded_memory(self) -> tuple[np.ndarray, np.ndarray]:
        if vars(self).get("_cache", [None])[0] is not self.memory.X:
            inputs = self.encode(self.memory.X)
            self._cache = self.memory.X, inputs, np.asfortranarray(self.place(inputs))
        return self._cache[1:]

    def remember(self, kept: np.ndarray, new: Examples | None = None) -> None:
        """Keep the examples marked in `kept` and add `new`, without encoding the old ones again."""
        rows = slice(None) if kept.all() else kept
        added = self.memory[:0] if new is None else new
        (inputs, places), fresh = self._encoded_memory(), self.encode(added.X)
        by_column = np.empty((kept.sum() + len(added), places.shape[1]), np.float32, order="F")
        np.concatenate([places[rows], self.place(fresh)], out=by_column)
        self.memory = self.memory[rows] + added
        self._cache = self.memory.X, np.concatenate([inputs[rows], fresh]), by_column

    def content(self, row: int) -> np.ndarray | None:
        """Return a row of the stream, if it waits for a label or is recent."""
        if row in self.waiting:
            return self.waiting[row].x
        return self.history[np.array([row])].X[0] if row in self.history else None

    def widen(self) -> None:
        """Add a last column, of gaps, to every row that is held."""
        for holder in (self.memory, self.history.ring):
            if holder is not None:
                holder.X = np.pad(holder.X, ((0, 0), (0, 1)), constant_values=np.nan)
        self.waiting = {
            row: r._replace(x=np.append(r.x, np.nan)) for row, r in self.waiting.items()
        }

    def extend_encoder(self, X: np.ndarray) -> None:
        """Let the encoder learn from newly labelled rows."""
        if self.encoder is not None and self.encoder.update(X):
            vars(self).pop("_cache", None)

    def alarm(self, cause: str, features: tuple[str, ...] = ()) -> Alarm:
        """Return an alarm at the newest row."""
        return Alarm(self.seen - 1, cause, features)
