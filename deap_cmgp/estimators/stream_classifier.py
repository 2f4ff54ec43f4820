"""A classifier for a stream that changes."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
from deap import base
from sklearn.utils.validation import check_is_fitted

from deap_cmgp import cmgp, rules, stream
from deap_cmgp.estimators import arguments
from deap_cmgp.estimators.explanation import Reason
from deap_cmgp.estimators.generators import private_generator, seeded_globals
from deap_cmgp.estimators.learner import TableLearner
from deap_cmgp.estimators.oracle import Oracle, registered_oracle
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.estimators.stream_reasons import ExamplesPart, mark_overruled, whole_reasons
from deap_cmgp.estimators.stream_result import StreamResult, request_table
from deap_cmgp.estimators.stream_setup import filled_toolbox, first_state, limit_of, state_settings
from deap_cmgp.estimators.table_classifier import TableClassifier
from deap_cmgp.estimators.taught_tables import LabellingRecord, TableLesson
from deap_cmgp.estimators.xcs_rules import RuleTable
from deap_cmgp.stream.active.retraining import stand_alone
from deap_cmgp.stream.algorithm import assess
from deap_cmgp.stream.labels import calibrate_threshold
from deap_cmgp.stream.shares import ClassShares
from deap_cmgp.stream.vote import chances_of, vote


class StreamClassifier(TableClassifier):
    """Classifies a stream, watches it for change, and asks for the labels that it needs.

    Rows are numbered from 0 at the first row given to `run`, across calls. Under the default
    method, the labelled rows vote beside the team from the first label after `fit`.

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
        examples: Whether the active method's labelled rows vote in predictions. With False they
            only teach the team, which is then the whole model, and can always be exported.
        allowance: How much the active method may retrain: each 1,000 rows pay for doing so this
            many times for one class. Two classes count as one. None is the method's, which is 1.
        spacing: Rows from one test for change, and request for labels, to the next. None is the
            method's: 25 for `"active"` and 50 for the others. The thesis has 1.
        random_state: The seed. It holds for DEAP's own operators too, and the global generators
            are left as they were. An `estimator` that has a seed keeps it.
        n_jobs: Processes for CMGP to evaluate with, when `estimator` is None.

    Attributes:
        team_: The team, if the learner is CMGP. Print it to read it. While examples vote, it is
            one part of the model, and so are `rules_`, `estimator_` and `feature_importances_`.
        examples_: The examples' part in the vote, or None while they have none.
        rules_: The rules, if the learner is XCS.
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

    agreement_: float

    def __init__(
        self,
        estimator: Any = None,
        method: Any = "active",
        budget: float | None = None,
        *,
        rows_per_false_alarm: int | None = None,
        benign: Any = None,
        false_positive_rate: float | None = None,
        examples: bool = True,
        allowance: float | None = None,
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
        self.examples = examples
        self.allowance = allowance
        self.spacing = spacing
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the first labelled sample, and start a new stream.

        Args:
            X: A frame or an array, with a row for each example. It may have text and gaps.
            y: Their labels.
            sample_weight: How much each row counts, in this training and every later one. Whole
                numbers count as copies of the row.
        """
        rng, preprocessor = private_generator(self.random_state), Preprocessor.of(X)
        rows = preprocessor.columns.read(X)
        sample = preprocessor.learn(rows, y, None, sample_weight)
        self.state_ = first_state(self, preprocessor, sample, rng)
        self.preprocessor_, self.rng_, self.record_ = preprocessor, rng, LabellingRecord()
        preprocessor.expose(self)
        self.__dict__.pop("agreement_", None)
        # Whole weights have become copies, so the estimator itself need not take them.
        weights = arguments.row_weights(sample_weight, len(rows))
        TableLesson(self.record_.tables, rows, self._class_numbers(y, weights), weights).record()
        if self.state_.limit:
            calibrate_threshold(self.state_, self._toolbox())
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
        toolbox, rows = self._apply_params(), self.preprocessor_.columns.read(X)
        if not len(rows):
            raise ValueError("X is empty: it has no rows to classify")
        if limit_of(self, self.preprocessor_) != self.state_.limit:
            raise ValueError(
                "benign or false_positive_rate has changed: fit again to hold out rows"
            )
        with registered_oracle(oracle, self, toolbox, len(rows)), self._learning():
            steps = list(stream.iterStream([rows], toolbox, self.state_))
        return StreamResult.of(steps, self.preprocessor_.classes, toolbox)

    def teach(
        self, rows: Any, labels: Any, X: Any = None, sample_weight: Any = None
    ) -> stream.Lesson:
        """Give labels: late ones, ones that were not asked for, or corrections, in any order.

        Args:
            rows: Row numbers; or a table of rows that never were in the stream. One that starts
                with all the rows of an earlier table, in any order, is that table again: its
                changed labels are corrections, and only its further rows are new.
            labels: A label for each, as from an oracle. None leaves a row waiting.
            X: The numbered rows themselves. With them, a row that has expired is still learned.
            sample_weight: How much each row counts from now on. A weight of 0 is as no label, and
                so withdraws none. None leaves a known row's weight as it is, and gives any other 1.

        Returns:
            What became of each label. One whose row has expired is also warned about.
        """
        toolbox, state, columns = self._apply_params(), self.state_, self.preprocessor_.columns
        if len(getattr(rows, "shape", None) or np.shape(rows)) == 2:  # A table, not row numbers.
            cells = columns.read(rows)
            weights = arguments.row_weights(sample_weight, len(cells), self.estimator)
            y, tables = self._class_numbers(labels, weights), self.record_.tables
            table = TableLesson(tables, cells, y, None if sample_weight is None else weights)
            with self._learning():
                return table.teach(state, toolbox)

        rows = arguments.row_numbers(rows, state.seen)
        contents = None if X is None else columns.read(X)
        if contents is not None and len(contents) != len(rows):
            raise ValueError(f"X has {len(contents)} rows for {len(rows)} row numbers")
        weights = arguments.row_weights(sample_weight, len(rows), self.estimator)
        y = self._class_numbers(arguments.labels_for(rows, labels), weights)
        class_of = _by_row(rows, y, y != stream.UNLABELLED)
        cells_of = None if contents is None else dict(zip(rows, contents, strict=True))
        weight_of = None if sample_weight is None else _by_row(rows, weights, weights > 0)
        with self._learning():
            lesson = stream.teach(state, toolbox, class_of, cells_of, weight_of)
        self.record_.correct({row: class_of[row] for row in lesson.learned + lesson.corrected})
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
            X: A frame or an array, with the columns that `fit` had.
        """
        toolbox = self._toolbox()
        step = assess(self._cells(X), toolbox, self.state_)
        return StreamResult.of([step], self.preprocessor_.classes, toolbox)

    def set_params(self, **params: Any) -> Self:
        """Set parameters, as in scikit-learn. `examples` takes effect at once.

        Args:
            **params: Their new values.
        """
        super().set_params(**params)
        if "examples" in params and hasattr(self, "state_"):
            self._apply_params()
        return self

    def team_alone(self) -> Self:
        """Return a copy in which the team, first brought up to date, is the whole model.

        It has `examples=False`, so it can be exported and shared exactly, and it keeps to any
        `false_positive_rate`. Its `agreement_` is the share of recent rows on which it agrees with
        this model, measured on rows that the update did not train on. This model does not change.
        """
        alone, agreement = deepcopy(self), 1.0
        if self._examples_vote:
            with alone._learning():
                agreement = stand_alone(alone.state_, alone._toolbox(), alone.rng_)
        alone.examples, alone.state_.examples_vote, alone.agreement_ = False, False, agreement
        return alone

    def deciding_rules(self, X: Any, predicted: Any = None) -> np.ndarray:
        """Return the rule that did most for each row's label, as the other estimators do.

        It is `"(examples)"` where the labelled rows overruled the team, and `"(threshold)"` where
        the shift for a false-positive rate overruled both.

        Args:
            X: A frame or an array, with the columns that `fit` had.
            predicted: Their labels, if they are not those that `predict` would give now.
        """
        predicted = self.predict(X) if predicted is None else np.asarray(predicted)
        rules = super().deciding_rules(X, predicted)
        if self._examples_vote:
            votes = vote(self._cells(X), self._toolbox(), self.state_)
            mark_overruled(rules, predicted, votes, self)
        return rules

    def add_column(self, name: str, *more: str) -> None:
        """Expect one more column, last in an array. It was a gap in every earlier row.

        Args:
            name: Its name.
            *more: Those of any further new columns. That is quicker than a call for each.
        """
        check_is_fitted(self)
        self.preprocessor_.columns.add(name, *more)
        self.state_.widen(1 + len(more))
        self.preprocessor_.expose(self)

    @property
    def team_(self) -> rules.RuleTeam | cmgp.Team:
        """The rules, or under the thesis's preset the programs."""
        team: Any = self._learner.labelled_team()
        if part := self.examples_:
            team = replace(team, legend=replace(team.legend))
            team.legend.preface = str(part)
        return team

    @property
    def examples_(self) -> ExamplesPart | None:
        """How many labelled rows vote, their say, and how often the team alone agrees."""
        return ExamplesPart.of(self.state_, self._toolbox()) if self._examples_vote else None

    @property
    def rules_(self) -> RuleTable:
        """The rules, if `estimator` is an `XCSClassifier`."""
        table = self._state.learner.rule_table()
        table.preface = str(self.examples_ or "")
        return table

    @property
    def estimator_(self) -> Any:
        """The copy of a scikit-learn `estimator` that was fitted last."""
        return self._state.learner.fitted

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the learner's part of the model, if the estimator can tell."""
        return self._state.learner.importances()

    @property
    def shares_(self) -> ClassShares:  # type: ignore[override]
        """How common each class has been of late."""
        return self._state.shares

    @property
    def waiting_(self) -> np.ndarray:
        """The numbers of the rows that wait for a label."""
        return np.array(sorted(self._state.waiting), np.int64)

    @property
    def requests_(self) -> pd.DataFrame:
        """The `row`, `reason` and `worth` of each request that waits, the most useful first."""
        waiting = self._state.waiting.items()
        return request_table(stream.Wanted(row, r.reason, r.worth) for row, r in waiting)

    @property
    def rate_in_doubt_(self) -> str | None:
        """Why `false_positive_rate` cannot be vouched for yet, or None if it can or is not set."""
        limit = self._state.limit
        return limit.doubt(self._state.memory) if limit else None

    @property
    def _state(self) -> stream.StreamState:
        check_is_fitted(self)
        return self.state_

    @property
    def _examples_vote(self) -> bool:
        state = self._state
        return bool(state.say and state.examples_vote and hasattr(self._toolbox(), "examples"))

    @property
    def _learner(self) -> TableLearner:
        """The learner as it is shown: while it is the whole model, with any threshold."""
        learner, limit = self._state.learner, self.state_.limit
        if limit and not self._examples_vote:
            return learner.favouring(limit.benign, limit.shift)
        return learner

    def _checked(self, X: Any) -> Any:
        return X  # A stream's named columns may come in any order.

    def _votes(self, rows: np.ndarray) -> np.ndarray:
        return vote(rows, self._toolbox(), self.state_).shares

    def _chances(self, rows: np.ndarray) -> np.ndarray:
        return chances_of(vote(rows, self._toolbox(), self.state_), self.state_)

    def _reasons(self, table: pd.DataFrame) -> Iterable[Reason]:
        team = self._team_reasons(table)
        if not self._examples_vote:
            return team
        cells = self._cells(table if self.preprocessor_.columns.named else table.to_numpy())
        return whole_reasons(team, cells, self._toolbox(), self)

    def _require_no_rows(self) -> None:
        if self._examples_vote:
            raise ValueError(
                "labelled rows vote beside this model's team, so without them it would predict "
                "otherwise; use team_alone() (--team-alone, or team_alone=True in Workflow), or "
                "fit with examples=False"
            )

    def _toolbox(self) -> base.Toolbox:
        check_is_fitted(self)
        return filled_toolbox(self, self.rng_)

    def _apply_params(self) -> base.Toolbox:
        """Give the state any parameters that were set since `fit`, and return the toolbox."""
        toolbox, state = self._toolbox(), self.state_
        voted = state.examples_vote
        vars(state).update(state_settings(self))
        if voted != state.examples_vote:
            calibrate_threshold(state, toolbox)
        return toolbox

    def _class_numbers(self, labels: Any, weights: np.ndarray) -> np.ndarray:
        """Return a class number for each row. One whose weight is 0 is `UNLABELLED`."""
        if not weights.all() and np.size(labels) == len(weights):
            labels = np.where(weights > 0, np.asarray(labels, object).ravel(), np.array(None))
        state, classes = self.state_, self.preprocessor_.classes
        y = classes.encode(labels, len(weights))
        if state.class_weights and len(state.class_weights) < len(classes):  # A class is new.
            state.class_weights = state.learner.class_weights()
        return y

    @contextmanager
    def _learning(self) -> Iterator[None]:
        """Seed DEAP's global generators for a block that learns. Then drop unused categories."""
        columns, state = self.preprocessor_.columns, self.state_
        with seeded_globals(state, self.rng_, self.method):
            yield
        if columns.is_crowded(state.history.capacity + len(state.waiting) + len(state.memory)):
            recent = state.history.newest("X", state.seen) if state.seen else ()
            rows = [*recent, *(request.x for request in state.waiting.values()), *state.memory.X]
            in_rules = state.learner.categories()
            columns.forget_all_but([*columns.categories_in(np.array(rows)), *in_rules])


def _by_row(rows: list[int], values: np.ndarray, chosen: np.ndarray) -> dict[int, Any]:
    return dict(compress(zip(rows, values.tolist(), strict=True), chosen))
