"""The stream model as a River classifier, and River's drift detectors as its detector."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from functools import partial
from itertools import zip_longest
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from deap.base import Toolbox
from river import base
from river.drift.binary import FHDDM

from deap_cmgp import presets, stream
from deap_cmgp.data.cells import BOOLEANS, as_text, clean, flattened, is_gap, name_key, readings
from deap_cmgp.data.limits import MAX_CLASSES, require_room
from deap_cmgp.estimators import CMGPClassifier, StreamClassifier, arguments
from deap_cmgp.estimators.preprocessor import are_too_varied
from deap_cmgp.stream.vote import vote

__all__ = ["RiverClassifier", "detectDrift", "watched_by"]

Detector = base.DriftDetector | base.BinaryDriftDetector
Features = dict[Hashable, Any]
Answer = tuple[int, float]  # A class number and a weight.

_VOTERS = Toolbox()  # Filling one for each row would take longer than the vote.
presets.active(_VOTERS)


class RiverClassifier(base.Classifier):
    """The default stream model behind River's `learn_one` and `predict_one`.

    Until `warm_up` rows have come, it predicts the classes' shares so far. After that it is a
    `StreamClassifier`: `learn_one` offers every label, and it uses only those it would ask for,
    and the first of each new class. Features may be missing, shuffled or new. A feature is text if
    it holds a word during the warm-up. In any other, "?", "NA" and the like are gaps.

    Args:
        warm_up: The size of the first labelled sample. With over 50 classes, it may need more.
        budget: The share of later labels that it may use.
        generations: As for `CMGPClassifier`.
        seed: One seed gives one result.

    >>> model = RiverClassifier(warm_up=40, seed=0)
    >>> for size in [1, 2, 8, 9] * 10:
    ...     model.learn_one({"size": size}, "large" if size > 5 else "small")
    >>> model.predict_one({"size": 9})
    'large'
    """

    def __init__(
        self,
        warm_up: int = 100,
        budget: float = 0.05,
        generations: int = 100,
        seed: int | None = None,
    ) -> None:
        self.warm_up = warm_up
        self.budget = budget
        self.generations = generations
        self.seed = seed
        self.model: StreamClassifier | None = None
        self._counts: dict[Any, float] = {}  # Each label's weight so far, in the classes' order.
        self._names: dict[Hashable, str] = {}  # Each feature's column in the model.
        self._is_text: dict[Hashable, bool] = {}
        self._by_key: dict[str, Hashable] = {}  # Finds a feature whatever its case and spaces.
        self._types: dict[Hashable, type] = {}  # A type that each feature is known to take.
        self._answers: list[Answer] = []  # Of the newest rows, which a request may name.
        self._pending: list[tuple[Features, Answer]] = []  # Rows that the model has not had yet.

    @property
    def _multiclass(self) -> bool:
        return True

    def learn_one(self, x: Features, y: Any, w: float = 1.0) -> None:
        """Take the next row, and offer its label. A row that is refused changes nothing.

        Args:
            x: The row.
            y: Its label.
            w: How much it counts, if its label is used. With 0, the row is left out.
        """
        if y is None:
            raise ValueError("learn_one needs a label, and None is not one")
        if w == 0:
            return
        w = arguments.positive("w", w)
        if (is_new := y not in self._counts) and len(self._counts) == MAX_CLASSES:
            raise ValueError(f"label {y!r} would pass the limit of {MAX_CLASSES} classes")
        x = self._cleaned(x, remember=True)
        self._counts[y] = self._counts.get(y, 0) + w
        self._pending.append((x, (list(self._counts).index(y), w)))
        if self.model is None:
            self._fit_if_ready()
            return
        state = self.model.state_
        if is_new or (state.seen + len(self._pending)) % state.spacing == 0:  # A query is due.
            self._run_pending(self.model, teach_last=is_new)

    def predict_proba_one(self, x: Features, **kwargs: Any) -> dict[Any, float]:
        """Return each label's share of the vote.

        Args:
            x: A row, as a dict.
            **kwargs: Ignored.
        """
        if self.model is None:
            total = sum(self._counts.values())
            return {label: count / total for label, count in self._counts.items()}
        x, columns = self._cleaned(x, remember=False), self.model.preprocessor_.columns
        if (rows := columns.read_lists([list(map(x.get, self._names))], remember=False)) is None:
            rows = columns.read(self._as_table([x]), remember=False)
        votes = vote(rows, _VOTERS, self.model.state_).shares
        return dict(zip_longest(self._counts, votes[0].tolist(), fillvalue=0.0))

    def _fit_if_ready(self) -> None:
        n = len(self._pending)
        is_enough = n >= self.warm_up and not are_too_varied(len(self._counts), n)
        if is_enough and any(row for row, _ in self._pending):
            estimator = CMGPClassifier(generations=self.generations)
            model = StreamClassifier(estimator, budget=self.budget, random_state=self.seed)
            X, answers = self._pending_rows()
            self.model, self._pending = model.fit(X, *zip(*answers, strict=True)), []
            model.preprocessor_.columns.named = False  # Later rows come as arrays.

    def _run_pending(self, model: StreamClassifier, *, teach_last: bool) -> None:
        """Give the stream the pending rows, and then the labels that it asks for."""
        (X, answers), self._pending = self._pending_rows(), []
        self._answers = self._answers[-model.state_.spacing :] + answers
        asked, seen = model.run(X).requested.tolist(), model.state_.seen
        for rows in filter(None, (asked, [seen - 1] * teach_last)):
            labels, weights = zip(*(self._answers[row - seen] for row in rows), strict=True)
            model.teach(rows, labels, sample_weight=weights)

    def _as_table(self, rows: Sequence[Features]) -> np.ndarray:
        cells = [list(map(row.get, self._names)) for row in rows]
        # Plain numbers are read far sooner. NumPy would make text of any that are beside text.
        is_plain = not any(self._is_text.values()) and (table := np.array(cells)).dtype == float
        return table if is_plain else np.array(cells, object)

    def _cleaned(self, x: Features, *, remember: bool) -> Features:
        """Return a copy of a row without its gaps, and perhaps note what its features hold."""
        types, row, kinds = self._types, dict(x), {}
        # Most values are of a type that their feature is known to take, and need no second look.
        for feature in [f for f, value in x.items() if type(value) is not types.get(f)]:
            if isinstance(row[feature], Mapping):
                nested = flattened({feature: row.pop(feature)})
                return self._cleaned(nested | row, remember=remember)
            if feature not in self._is_text and (known := self._respelled(feature)) not in row:
                return self._cleaned({known: row.pop(feature)} | row, remember=remember)
            if isinstance(row[feature], list):
                row[feature] = as_text(row[feature])
            if (is_text := self._holds_text(feature, row[feature])) is None:
                del row[feature]
            else:
                kinds[feature] = is_text
        if remember and kinds:
            require_room(len(self._is_text) + sum(f not in self._is_text for f in kinds))
            self._is_text |= kinds
            self._by_key |= {name_key(f): f for f in kinds if isinstance(f, str)}
            types |= {f: type(row[f]) for f in kinds if kinds[f] or not isinstance(row[f], str)}
        return row

    def _respelled(self, feature: Hashable) -> Hashable:
        """Return the known feature that differs from a new one only by case or spaces, if any."""
        return self._by_key.get(name_key(feature), feature) if isinstance(feature, str) else feature

    def _holds_text(self, feature: Hashable, value: Any) -> bool | None:
        """Say whether a feature is text, given this value too. None says that it is a gap."""
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return None
        if not isinstance(value, str | Real | Decimal | np.bool_ | timedelta):
            raise ValueError(f"feature {feature!r} is {value!r}: drop it, or make it a number")
        if (was_text := self._is_text.get(feature, False)) or not isinstance(value, str):
            return was_text
        if is_gap(text := clean(value)):
            return None
        if readings(text) or (feature in self._types and text.lower() in BOOLEANS):
            return False
        if feature in self._types:
            raise ValueError(f"feature {feature!r} holds numbers, but here it is {value!r}")
        # Digits and then a word make a code, unless the model has taken the digits for numbers.
        return None if feature in self._names else True

    def _add_features(self, features: list[Hashable]) -> None:
        """Give each a name of its own, and a column if there is a model already."""
        taken = set(self._names.values())
        for feature in features:
            name = str(feature)
            while name in taken:
                name += "'"
            self._names[feature] = name
            taken.add(name)
        if self.model is not None:
            self.model.add_column(*map(self._names.__getitem__, features))
            columns = self.model.preprocessor_.columns
            columns.is_text[-len(features) :] = map(self._is_text.__getitem__, features)

    def _pending_rows(self) -> tuple[pd.DataFrame | np.ndarray, list[Answer]]:
        rows, answers = zip(*self._pending, strict=True)
        if new := sorted(set().union(*rows) - self._names.keys(), key=repr):
            self._add_features(new)
        if self.model is not None:
            return self._as_table(rows), list(answers)
        X = pd.DataFrame({name: [row.get(f) for row in rows] for f, name in self._names.items()})
        texts = [name for feature, name in self._names.items() if self._is_text.get(feature)]
        return X.astype(dict.fromkeys(texts, "category")), list(answers)


@dataclass
class _Watcher:
    detector: Any = None
    fed: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))  # Rows' numbers.


def detectDrift(state: stream.StreamState, *, detector: Detector) -> stream.Alarm | None:
    """Feed a copy of one of River's drift detectors with what it expects of each new row.

    The copy lives in the state, so such a model can be pickled but not saved.

    Args:
        state: Its newest rows are fed to the detector.
        detector: A `BinaryDriftDetector`, such as DDM, is told whether each labelled row was a
            mistake. Any other, such as ADWIN, is given the team's confidence.
    """
    kept = state.part(_Watcher)
    if kept.detector is None:
        kept.detector = detector.clone()
    watcher, has_drifted = kept.detector, False
    if isinstance(watcher, base.BinaryDriftDetector):
        labelled = state.history.labelled()
        rows, kept.fed = state.history[np.setdiff1d(labelled, kept.fed)], labelled
        # FHDDM fires when its bits fall, so it must be given the successes.
        values = (rows.labels != rows.predictions) != isinstance(watcher, FHDDM)
    else:
        values = state.history.last(state.spacing).confidence
    for value in values.tolist():
        watcher.update(value)
        has_drifted |= watcher.drift_detected
    return state.alarm(type(watcher).__name__) if has_drifted else None


def watched_by(detector: Detector) -> Callable[[Toolbox, Any], None]:
    """Return a `method` for `StreamClassifier`: train on the newest window when `detector` fires.

    Args:
        detector: One of River's drift detectors. One that expects an error bit makes the method
            ask for every label, as far as the budget allows.
    """
    if not isinstance(detector, Detector):
        raise TypeError(f"detector must be one of River's drift detectors, got {detector!r}")
    return partial(_register, detector=detector)


def _register(toolbox: Toolbox, rng: Any, *, detector: Detector) -> None:
    presets.baseline(toolbox, rng)
    toolbox.needs = stream.Needs()  # The default learner, in place of the thesis's.
    toolbox.register("detect", detectDrift, detector=detector)
    if isinstance(detector, base.BinaryDriftDetector):
        toolbox.register("monitor", stream.queryAll)
