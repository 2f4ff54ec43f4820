"""All that the stream loop remembers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from deap_cmgp.stream.alarms import Alarm
from deap_cmgp.stream.budget import Budget
from deap_cmgp.stream.false_positives import FalsePositiveLimit
from deap_cmgp.stream.geometry import RECENT, WINDOW, Geometry, trending
from deap_cmgp.stream.history import UNLABELLED, History
from deap_cmgp.stream.memory import NO_ROW, Examples
from deap_cmgp.stream.say import Say
from deap_cmgp.stream.shares import ClassShares
from deap_cmgp.stream.space import Space

Part = TypeVar("Part")


class Request(NamedTuple):
    """A row that waits for its label."""

    x: np.ndarray
    for_training: bool  # False if the label is only for the detector.
    reason: str = ""  # Why it was asked for, or "" if the query did not say.
    worth: float = 0.0  # About how many mistakes the label may prevent.


@dataclass
class StreamState:
    """The state of a stream. Operators read it; yours keep what they must remember in `notes`.

    Attributes:
        learner: Whatever `toolbox.classify` and `toolbox.retrain` take, already trained.
        memory: The training set.
        window: The number of rows in a sliding window.
        spacing: The number of rows from one test for change to the next. The thesis has 1.
        encoder: A `data.Encoder` of the rows' columns, which the stream keeps up to date with the
            labelled rows. With None, the rows are all finite numbers of one scale.
        max_waiting: The most rows that wait for a label. Past it, the oldest expire.
        history: The newest rows.
        waiting: The rows whose labels were asked for and have not come, oldest first.
        trained_at: How many rows had been seen when the learner was last retrained.
        trainings: How many times it has been retrained.
        notes: Plain data that your own operators keep between calls.
        budget: The labels that may still be asked for. The loop keeps it.
        rows_per_false_alarm: The least distance between false alarms that the user has asked for.
        limit: The false-positive rate to keep to, if any.
        parts: What each built-in operator remembers, by its type.
        geometry: The space in which rows are compared, once it has been measured.
        say: The voters' weights, once a method that has examples has had a label.
        examples_vote: Whether the examples vote in predictions, or only teach the learner.
        allowance: The allowance of work that the user has set, as in `ActiveSettings`.
        first_size: How many rows the training set had at first.
        known: The classes that the learner was last trained on.
        shares: How common each class is. It starts from `memory`, unless it is given.
        class_weights: The weight that the learner gives each class's rows, or None if it counts
            the classes equally.
        renews_encoder: Whether `encoder` is learned afresh from `memory` before each retraining.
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
    geometry: Geometry | None = None
    limit: FalsePositiveLimit | None = None
    say: Say | None = None
    examples_vote: bool = True
    allowance: float | None = None
    first_size: int = 0
    known: list[int] = field(default_factory=list)
    shares: ClassShares = field(default_factory=ClassShares)
    class_weights: list[float] | None = None
    renews_encoder: bool = False

    def __post_init__(self) -> None:
        self.first_size = self.first_size or len(self.memory)
        self.known = self.known or self._trained_classes()
        if not len(self.shares.counts):
            self.shares.count(self.memory.y, self.memory.weights / self.memory.weights.mean())
        for name in ("window", "spacing", "max_waiting"):
            if getattr(self, name) < 1:
                raise ValueError(f"{name} must be at least 1, got {getattr(self, name)}")
        if not self.history.seen:
            self.history.capacity = max(self.history.capacity, 2 * self.window, self.spacing)

    @property
    def seen(self) -> int:
        """The number of rows classified so far."""
        return self.history.seen

    def remembered_classes(self) -> list[int]:
        """Return the classes that the training set holds."""
        return np.bincount(self.memory.y, self.memory.training_weights).nonzero()[0].tolist()

    def note_training(self) -> None:
        """Note that the learner has just been retrained."""
        self.trained_at, self.trainings = self.seen, self.trainings + 1
        self.known = self._trained_classes()
        if self.say:
            self.say.renew_learner()

    def _trained_classes(self) -> list[int]:
        counted = self.shares.counted
        left_out = () if counted is None else np.flatnonzero(counted == 0)
        return [label for label in self.remembered_classes() if label not in left_out]

    def unlabelled(self, n: int) -> np.ndarray:
        """Return those of the newest `n` rows that have no label.

        Args:
            n: How many rows to look at.
        """
        if not self.seen:
            return self.memory.X[:0]
        return self.history.newest("X", n)[self.history.newest("labels", n) == UNLABELLED]

    def part(self, kind: type[Part]) -> Part:
        """Return the one instance of the dataclass `kind`, in which an operator remembers.

        Args:
            kind: A dataclass whose fields all have defaults.
        """
        if kind not in self.parts:
            self.parts[kind] = kind()
        return self.parts[kind]

    def encode(self, X: np.ndarray) -> np.ndarray:
        """Return rows as finite numbers of one scale.

        Args:
            X: The rows, as they arrived.
        """
        return X if self.encoder is None else self.encoder.transform(X)

    @property
    def space(self) -> Space:
        """Measures distances between rows."""
        return self._measured().space

    @property
    def memory_coordinates(self) -> np.ndarray:
        """The training set in `space`, with a column for each row."""
        return self._measured().of_memory(self.memory)

    def recent_coordinates(self, n: int) -> np.ndarray:
        """Return the newest `n` rows in `space`, with a column for each.

        Args:
            n: How many rows.
        """
        return self._measured().of_recent(self.history, n)

    def waiting_coordinates(self, since: int = 0) -> np.ndarray:
        """Return the newest waiting rows in `space`, from row `since` on.

        Args:
            since: The first row to count.
        """
        newest = islice(reversed(self.waiting.items()), WINDOW)
        cells = [request.x for row, request in newest if row >= since]
        return self.space.coordinates(np.reshape(cells, (-1, self.memory.X.shape[1])))

    @contextmanager
    def following(self, new: Examples) -> Iterator[None]:
        """Wrap the merge of `new`, and then measure the space again if they have outdated it.

        Args:
            new: Newly labelled examples.
        """
        geometry = self._measured()  # Before the merge, whether or not anything has needed it yet.
        yield
        if geometry.is_outdated_by(new, self.memory):
            self._measure()

    def follow_trends(self) -> None:
        """Measure the space again, if a column has begun or ceased to trend."""
        if (self._measured().trends != self._trends()).any():
            self._measure()

    def _trends(self) -> np.ndarray:
        """Mark the columns that trend in the newest rows, of which the first sample came first."""
        rows = [self.memory.X[self.memory.rows == NO_ROW]] if self.seen < RECENT else []
        rows += [self.history.newest("X", RECENT)] if self.seen else []
        before = self.geometry.trends if self.geometry else False
        return trending(np.concatenate(rows)[-RECENT:], before)

    def _measured(self) -> Geometry:
        return self.geometry or self._measure()

    def _measure(self) -> Geometry:
        self.geometry = Geometry.of(self.memory, self.history, self.is_text, self._trends())
        return self.geometry

    @property
    def is_text(self) -> np.ndarray:
        """Whether each column holds categories."""
        columns = getattr(self.encoder, "columns", None)
        return np.array(columns.is_text if columns else [False] * self.memory.X.shape[1], bool)

    def remember(self, kept: np.ndarray, new: Examples | None = None) -> None:
        """Keep the examples marked in `kept`, and add `new`.

        Args:
            kept: A boolean for each remembered example.
            new: Newly labelled examples.
        """
        self.memory = self._measured().updated(self.memory, kept, new)

    def content(self, row: int) -> np.ndarray | None:
        """Return a row of the stream, if it waits for a label or is recent.

        Args:
            row: The row's number in the stream.
        """
        if row in self.waiting:
            return self.waiting[row].x
        return self.history.content(row) if row in self.history else None

    def widen(self, n: int = 1) -> None:
        """Add last columns, of gaps, to every row that is held.

        Args:
            n: How many.
        """
        for holder in (self.memory, self.history.ring):
            if holder is not None:
                holder.X = np.pad(holder.X, ((0, 0), (0, n)), constant_values=np.nan)
        self.waiting = {
            row: r._replace(x=np.append(r.x, [np.nan] * n)) for row, r in self.waiting.items()
        }
        self.geometry = None  # Its trends are of fewer columns.
        self._measure()

    @contextmanager
    def new_encoding(self) -> Iterator[None]:
        """Learn the encoder afresh from the training set, and undo that if the training fails."""
        before = dict(vars(self.encoder))
        self.encoder.renew(self.memory.X)
        try:
            yield
        except BaseException:
            vars(self.encoder).update(before)
            raise

    def alarm(self, cause: str, features: tuple[str, ...] = ()) -> Alarm:
        """Return an alarm at the newest row.

        Args:
            cause: The detector's name.
            features: The columns that moved.
        """
        return Alarm(self.seen - 1, cause, features)
