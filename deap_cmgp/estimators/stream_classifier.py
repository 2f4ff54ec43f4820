"""A classifier for a stream that changes."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from deap import base
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from deap_cmgp import cmgp, stream
from deap_cmgp.estimators import arguments, reasons
from deap_cmgp.estimators.explanation import Reason, start
from deap_cmgp.estimators.generators import private_generator, seeded_globals, stand_ins
from deap_cmgp.estimators.labelling_record import LabellingRecord, keys_of
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.estimators.rule_table import RuleTable
from deap_cmgp.estimators.stream_result import StreamResult, request_table
from deap_cmgp.estimators.stream_toolbox import filled_toolbox, trainer_for
from deap_cmgp.estimators.table_classifier import TableClassifier
from deap_cmgp.estimators.undoing import Undo
from deap_cmgp.estimators.xcs_classifier import XCSClassifier
from deap_cmgp.stream.algorithm import assess
from deap_cmgp.stream.false_positives import FalsePositiveLimit
from deap_cmgp.stream.labels import lean

Oracle = Callable[[np.ndarray], Any]

POINTS_PER_CLASS = 50  # Table 5.3: a window is as long as the point population.
MAX_FIRST_MEMORY = 5000  # A larger first sample is trained on whole, and remembered in part.


class StreamClassifier(TableClassifier):
    """Classifies a stream, watches it for change, and asks for the labels that it needs.

    Rows are numbered from 0 at the first row given to `run`, across calls.

    Args:
        estimator: Any scikit-learn classifier; it is given the encoded inputs. None is CMGP, with
            the preset that the method declares: the tuned under `"active"`, else the thesis's.
        method: `"active"`, `"bv-gp"`, `"bv-pattern"`, `"ent"`, `"ent-pa"`, `"baseline"`, or a
            function `method(toolbox, rng)` that fills a toolbox, and may declare `stream.Needs`.
        budget: At most `budget * (rows seen + 1000)` labels are asked for. If the method sets a
            budget too, the tighter binds; if neither does, `"active"` has 0.05. The thesis's
            detectors and Bv-pattern take none.
        rows_per_false_alarm: On a steady stream, `"active"` raises at most about one alarm in this
            many rows. If the method sets it too, the larger binds; if neither does, it is 100,000.
        benign: The label of the harmless class. Give it together with `false_positive_rate`.
        false_positive_rate: The share of benign rows that may be given another label, above 0 and
            below 0.5. Some benign rows are held out to set the threshold by. It needs the default
            learner.
        spacing: Rows from one test for change, and request for labels, to the next. None is the
            method's: 25 for `"active"` and 50 for the others. The thesis has 1.
        random_state: The seed. It holds for DEAP's own operators too, and the global generators
            are left as they were. An `estimator` that has a seed keeps it.
        n_jobs: Processes for CMGP to evaluate with, when `estimator` is None.

    Attributes:
        team_: The team that predicts now, if the learner is CMGP. Print it to read it.
        rules_: The rules that predict now, if the learner is XCS.
        estimator_: The fitted `estimator`.
        classes_: The labels, sorted.
        waiting_: The numbers of the rows whose labels were asked for, and have not come.
        requests_: The same rows with their reasons, the most useful first.
        rate_in_doubt_: Says so while too few rows are held out to vouch for `false_positive_rate`.
        state_: All that the stream remembers, as a `stream.StreamState`.

    >>> model = StreamClassifier(random_state=0).fit([[1], [2], [8], [9]] * 10, list("aabb") * 10)
    >>> model.run([[1], [9]]).predictions.tolist()
    ['a', 'b']
    """

    def __init__(
        self,
        estimator: Any = None,
        method: Any = "active",
        budget: float | None = None,
        *,
        rows_per_false_alarm: int | None = None,
        benign: Any = None,
        false_positive_rate: float | None = None,
        spacing: int | None = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.budget = budget
        self.rows_per_false_alarm = rows_per_false_alarm
        self.benign = benign
        self.false_positive_rate = false_positive_rate
        self.spacing = spacing
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the first labelled sample, and start a new stream.

        Args:
            X: The rows.
            y: Their labels.
            sample_weight: How much each row counts, in this training and every later one. Whole
                numbers count as copies of the row.
        """
        rng = private_generator(self.random_state)
        needs, preprocessor = (
            filled_toolbox(self.method, self.budget, rng).needs,
            Preprocessor.of(X),
        )
        if self.budget is not None and not needs.takes_budget:
            warnings.warn(f"method {self.method!r} takes no budget, and ignores it", stacklevel=2)
        spacing = needs.spacing if self.spacing is None else self.spacing
        spacing, rarity = arguments.whole_number("spacing", spacing, 1), self._alarm_rarity()
        examples = preprocessor.learn(X, y, None, sample_weight)
        if needs.two_classes:
            preprocessor.require_two_classes(' by this method; "active" can start from one')
        learner = trainer_for(self.estimator, needs, preprocessor, rng, self.n_jobs)
        weights = self._weights(examples.weights, len(examples))
        examples = replace(examples, weights=examples.trust.copy(), sample_weights=weights)
        if limit := self._limit(preprocessor, learner):
            limit.hold_out(examples)
        learner.retrain(learner.inputs(examples.X), examples.y, examples.training_weights)

        memory = (
            examples[~examples.held_out].thinned(MAX_FIRST_MEMORY) + examples[examples.held_out]
        )
        n_classes = len(preprocessor.classes)
        window = cmgp.per_class(POINTS_PER_CLASS, n_classes) * n_classes
        self.state_ = stream.StreamState(
            learner, memory, window, spacing, preprocessor.encoder, rows_per_false_alarm=rarity
        )
        self.preprocessor_, self.rng_, self.record_ = preprocessor, rng, LabellingRecord()
        preprocessor.expose(self)
        if limit:
            self.state_.limit = limit
            lean(self.state_, self._toolbox())
            if doubt := self.rate_in_doubt_:
                warnings.warn(doubt, stacklevel=2)
        return self

    def run(self, X: Any, oracle: Oracle | None = None) -> StreamResult:
        """Classify the next rows of the stream.

        Args:
            X: The rows, with the columns that `fit` had.
            oracle: Takes an array of row numbers and returns their labels, with None for any that
                it cannot give; or a dict or a Series by row number. If it raises, this call is
                undone. Without one, the rows in `requested` wait for `teach`.
        """
        toolbox = self._toolbox()
        classes, rows = self.preprocessor_.classes, self.preprocessor_.encoder.columns.read(X)
        if not len(rows):
            raise ValueError("X is empty: it has no rows to classify")
        self.state_.rows_per_false_alarm = self._alarm_rarity()
        if self._limit(self.preprocessor_, self.state_.learner) != self.state_.limit:
            raise ValueError(
                "benign or false_positive_rate has changed: fit again to hold out rows"
            )
        with self._asking(oracle, toolbox, len(rows)), self._seeded_globals():
            steps = list(stream.iterStream([rows], toolbox, self.state_))
        self._forget_unused_names()
        return StreamResult.of(steps, classes)

    def teach(
        self, rows: Any, labels: Any, X: Any = None, sample_weight: Any = None
    ) -> stream.Lesson:
        """Give labels: late ones, ones that were not asked for, or corrections, in any order.

        Args:
            rows: Row numbers; or a table of rows that never were in the stream.
            labels: A label for each, as from an oracle. None leaves a row waiting.
            X: The numbered rows themselves. With them, a row that has expired is still learned.
            sample_weight: How much each row counts from now on. A weight of 0 is as no label.
                None leaves a remembered row's weight as it is, and gives any other row 1.

        Returns:
            What became of each label. One whose row has expired is also warned about.
        """
        toolbox = self._toolbox()
        columns, classes = self.preprocessor_.encoder.columns, self.preprocessor_.classes
        if len(getattr(rows, "shape", None) or np.shape(rows)) == 2:
            table = columns.read(rows)
            weights = self._weights(sample_weight, len(table))
            given_classes = classes.encode(_weighed(labels, weights), len(table))
            with self._seeded_globals():
                lesson = stream.volunteer(self.state_, toolbox, table, given_classes, weights)
            self.record_.correct(keys_of(np.full(len(table), stream.NO_ROW), table), given_classes)
            self._forget_unused_names()
            return lesson
        numbers = arguments.row_numbers(rows, self.state_.seen)
        contents = None if X is None else columns.read(X)
        if contents is not None and len(contents) != len(numbers):
            raise ValueError(f"X has {len(contents)} rows for {len(numbers)} row numbers")
        weights = self._weights(sample_weight, len(numbers))
        labels = _weighed(arguments.labels_for(numbers, labels), weights)
        numbered = classes.encode(labels, len(numbers)).tolist()
        weighed = {row: w for row, w in zip(numbers, weights.tolist(), strict=True) if w}
        given = {row: c for row, c in zip(numbers, numbered, strict=True) if c != stream.UNLABELLED}
        held = None if contents is None else dict(zip(numbers, contents, strict=True))
        with self._seeded_globals():
            lesson = stream.teach(
                self.state_, toolbox, given, held, None if sample_weight is None else weighed
            )
        taught = lesson.learned + lesson.corrected
        self.record_.correct(taught, np.array([given[row] for row in taught]))
        self._forget_unused_names()
        if lesson.expired:
            warnings.warn(
                f"{len(lesson.expired)} label(s) were not learned, since their rows have expired "
                f"(the first is row {lesson.expired[0]}); pass the rows themselves as X",
                stacklevel=2,
            )
        return lesson

    def assess(self, X: Any) -> StreamResult:
        """Return what `run` would make of the rows now, without adding them to the stream.

        Args:
            X: The rows.
        """
        rows = self._cells(X)
        return StreamResult.of(
            [assess(rows, self._toolbox(), self.state_)], self.preprocessor_.classes
        )

    def add_column(self, name: str, *more: str) -> None:
        """Expect one more column, last in an array. It was a gap in every earlier row.

        Args:
            name: Its name.
            *more: Those of any further new columns. That is quicker than a call for each.
        """
        check_is_fitted(self)
        self.preprocessor_.encoder.columns.add(name, *more)
        self.state_.widen(1 + len(more))
        self.preprocessor_.expose(self)

    @property
    def team_(self) -> cmgp.RuleTeam | cmgp.Team:
        """The rules, or under the thesis's preset the programs, that predict now."""
        check_is_fitted(self)
        return self.state_.learner.labelled_team()

    @property
    def rules_(self) -> RuleTable:
        """The rules that predict now, if `estimator` is an `XCSClassifier`."""
        model = self.estimator_
        if not isinstance(model, XCSClassifier):
            raise AttributeError("only XCS has rules_, once it has seen two classes")
        scales, encoder = model.preprocessor_.encoder.scales, self.preprocessor_.encoder
        return RuleTable(
            model.voters(),
            lambda rule: encoder.conditions(
                [s.ends(*r) for s, r in zip(scales, rule, strict=True)]
            ),
            model.preprocessor_.classes.labels,
            lambda: model.short_list_,
        )

    @property
    def estimator_(self) -> Any:
        """The copy of a scikit-learn `estimator` that predicts now."""
        check_is_fitted(self)
        return self.state_.learner.fitted

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the model, if the estimator can tell."""
        check_is_fitted(self)
        return self.state_.learner.importances()

    @property
    def waiting_(self) -> np.ndarray:
        """The numbers of the rows that wait for a label."""
        check_is_fitted(self)
        return np.array(sorted(self.state_.waiting), np.int64)

    @property
    def requests_(self) -> pd.DataFrame:
        """The `row`, `reason` and `worth` of each request that waits, the most useful first."""
        check_is_fitted(self)
        waiting = self.state_.waiting.items()
        return request_table(stream.Wanted(row, r.reason, r.worth) for row, r in waiting)

    @property
    def rate_in_doubt_(self) -> str | None:
        """Why `false_positive_rate` cannot be vouched for yet, or None if it can or is not set."""
        check_is_fitted(self)
        limit, held = self.state_.limit, int(self.state_.memory.held_out.sum())
        if not limit or held >= limit.needed:
            return None
        return (
            f"Too few benign labels to vouch for a false-positive rate of {limit.rate * 100:g}%: "
            f"{held:,} are held out, and that takes {limit.needed:,}. The audit will add more."
        )

    def _limit(self, preprocessor: Preprocessor, learner: Any) -> FalsePositiveLimit | None:
        rate, labels = self.false_positive_rate, preprocessor.classes.labels
        if (self.benign is None) != (rate is None):
            raise ValueError("give both benign and false_positive_rate, or neither")
        if rate is None:
            return None
        if not 1e-4 <= arguments.share("false_positive_rate", rate) < 0.5:
            raise ValueError(f"false_positive_rate must be from 0.0001 to below 0.5, got {rate}")
        if self.benign not in labels:
            listed = ", ".join(map(repr, labels[:10]))
            raise ValueError(f"benign is {self.benign!r}, but the labels are {listed}")
        if not (hasattr(learner, "lean") and learner.takes_cells):
            raise ValueError(
                "false_positive_rate needs the default learner, whose rules have scores"
            )
        return FalsePositiveLimit(labels.index(self.benign), float(rate))

    def _checked(self, X: Any) -> Any:
        return X  # A stream's named columns may come in any order.

    def _numbers(self, rows: Any, labels: Any) -> np.ndarray:
        """Return the class numbers of the labels that were given for `rows`."""
        return self.preprocessor_.classes.encode(arguments.labels_for(rows, labels), len(rows))

    def _weights(self, sample_weight: Any, n_rows: int) -> np.ndarray:
        weights, inner = arguments.row_weights(sample_weight, n_rows), self.estimator
        is_plain = inner is None or np.isin(weights, (0, 1)).all()
        if not is_plain and not has_fit_parameter(inner, "sample_weight"):
            raise ValueError(f"{type(inner).__name__} takes no sample_weight, so give only 0 or 1")
        return weights

    @contextmanager
    def _asking(self, oracle: Oracle | None, toolbox: base.Toolbox, n_rows: int) -> Iterator[None]:
        """Register `oracle`, and undo a call that fails, so that its rows can be given again."""
        state = self.state_
        if oracle is None or state.seen % state.spacing + n_rows < state.spacing:
            yield
            return

        def ask(rows: np.ndarray) -> np.ndarray:
            undo.before_learning(state.seen, state.spacing, hasattr(toolbox, "monitor"))
            with stand_ins(state, self.rng_).aside():
                return self._numbers(rows, oracle(rows))

        undo = Undo(state, self.preprocessor_, self.rng_, n_rows)
        toolbox.register("oracle", ask)
        try:
            yield
        except BaseException:
            self.state_, self.preprocessor_, self.rng_ = undo.undone()
            raise

    def _reasons(self, table: pd.DataFrame, predicted: Any = None) -> Iterable[Reason]:
        if hasattr(self, "team_"):
            return reasons.of_team(self.team_, table)
        if (model := self.estimator_) is None:  # There has been only one class to fit.
            (label,) = self.preprocessor_.classes.decode(self.state_.learner.classes)
            return [start(label, 1.0, len(table))]
        if not isinstance(model, XCSClassifier):
            raise ValueError(f"only CMGP and XCS can explain a row, not {type(model).__name__}")
        inputs = self.preprocessor_.inputs(table)[:, : model.n_features_in_]
        columns = {i.column for i in self.preprocessor_.encoder.inputs[: model.n_features_in_]}
        return reasons.of_xcs(model, inputs, self.rules_.describe, sorted(columns), predicted)

    def _votes(self, rows: np.ndarray) -> np.ndarray:
        return self._toolbox().classify(self.state_.learner, self.state_.encode(rows))[0]

    def _toolbox(self) -> base.Toolbox:
        check_is_fitted(self)
        return filled_toolbox(self.method, self.budget, self.rng_)

    def _seeded_globals(self) -> AbstractContextManager[None]:
        return seeded_globals(self.state_, self.rng_, self.method)

    def _alarm_rarity(self) -> int | None:
        rows = self.rows_per_false_alarm
        return rows if rows is None else arguments.whole_number("rows_per_false_alarm", rows, 1000)

    def _forget_unused_names(self) -> None:
        columns, state = self.preprocessor_.encoder.columns, self.state_
        if columns.is_crowded(state.history.capacity + len(state.waiting) + len(state.memory)):
            recent = state.history.newest("X", state.seen) if state.seen else ()
            rows = [*recent, *(request.x for request in state.waiting.values()), *state.memory.X]
            in_rules = getattr(state.learner, "categories", ())
            columns.forget_all_but([*columns.categories_in(np.array(rows)), *in_rules])


def _weighed(labels: Any, weights: np.ndarray) -> Any:
    """Return `labels` with a gap wherever the weight is 0."""
    if weights.all() or np.size(labels) != len(weights):
        return labels
    return np.where(weights > 0, np.asarray(labels, object).ravel(), np.array(None))
