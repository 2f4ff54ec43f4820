"""All that the stream loop remembers."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from deap_cmgp.stream.budget import Budget
from deap_cmgp.stream.history import History
from deap_cmgp.stream.memory import Examples

REACH = 6.0  # Inputs are clipped to this, so that one wild value does not dominate a distance.

Part = TypeVar("Part")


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
    """The state of a stream. Operators read it; yours keep what they must remember in `notes`.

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
        notes: Plain data that your own operators keep between calls.
        budget: The labels that may still be asked for. The loop keeps it.
        rows_per_false_alarm: The least distance between false alarms that the user has asked for.
        parts: What each built-in operator remembers, by its type.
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
    budget: Budget = field(default_factory=Budget)
    rows_per_false_alarm: float | None = None
    parts: dict[type, Any] = field(default_factory=dict)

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

    def part(self, kind: type[Part]) -> Part:
        """Return the one instance of the dataclass `kind`, in which an operator remembers."""
        if kind not in self.parts:
            self.parts[kind] = kind()
        return self.parts[kind]

    def encode(self, X: np.ndarray) -> np.ndarray:
        """Return the learner's inputs for rows `X`: their encoding, unless it `takes_cells`."""
        return X if self.encoder is None or self._takes_cells else self.encoder.transform(X)

    def scaled(self, inputs: np.ndarray) -> np.ndarray:
        """Return the learner's inputs as finite numbers of one scale."""
        return self.encoder.transform(inputs) if self.encoder and self._takes_cells else inputs

    def coordinates(self, inputs: np.ndarray) -> np.ndarray:
        """Return the learner's inputs as distances are measured between them."""
        clipped = np.maximum(np.minimum(self.scaled(inputs), REACH), -REACH)
        return clipped.astype(np.float32, copy=False)

    @property
    def _takes_cells(self) -> bool:
        return getattr(self.learner, "takes_cells", False)

    @property
    def memory_inputs(self) -> np.ndarray:
        """The training set, as the learner takes it."""
        return self._encoded_memory()[0]

    @property
    def memory_coordinates(self) -> np.ndarray:
        """The training set, as distances are measured."""
        return self._encoded_memory()[1]

    def _encoded_memory(self) -> tuple[np.ndarray, np.ndarray]:
        if vars(self).get("_cache", [None])[0] is not self.memory.X:
            inputs = self.encode(self.memory.X)
            self._cache = self.memory.X, inputs, np.asfortranarray(self.coordinates(inputs))
        return self._cache[1:]

    def remember(self, kept: np.ndarray, new: Examples | None = None) -> None:
        """Keep the examples marked in `kept` and add `new`, without encoding the old ones again."""
        rows = slice(None) if kept.all() else kept
        added = self.memory[:0] if new is None else new
        (inputs, coordinates), fresh = self._encoded_memory(), self.encode(added.X)
        by_column = np.empty((kept.sum() + len(added), coordinates.shape[1]), np.float32, order="F")
        np.concatenate([coordinates[rows], self.coordinates(fresh)], out=by_column)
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
