"""A classifier for a stream that changes."""

import copy
import random
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from deap import base
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from deap_cmgp import cmgp, presets, stream
from deap_cmgp.estimators import arguments
from deap_cmgp.estimators.cmgp_classifier import CMGPClassifier
from deap_cmgp.estimators.estimator_trainer import EstimatorTrainer
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.estimators.rule_table import RuleTable
from deap_cmgp.estimators.table_classifier import TableClassifier
from deap_cmgp.estimators.team_trainer import TeamTrainer
from deap_cmgp.estimators.xcs_classifier import XCSClassifier
from deap_cmgp.registered import flattened

Oracle = Callable[[np.ndarray], Any]

THESIS_METHODS = (presets.baseline, presets.ent, presets.ent_pa, presets.bv_gp)
POINTS_PER_CLASS = 50  # Table 5.3: a window is as long as the point population.
MAX_FIRST_MEMORY = 5000  # A larger first sample is trained on whole, and remembered in part.
MAX_NAMES = 20_000  # Past this many category names, those that no held row has are forgotten.


@dataclass
class StreamResult:
    """What one call of `StreamClassifier.run` did.

    Attributes:
        predictions: A label for each row.
        confidence: That label's share of the vote.
        novelty: How unfamiliar each row was, from 0 to 1.
        requested: The numbers of the rows whose labels were asked for, perhaps of earlier calls.
        alarms: The changes detected. Each has the `row` where it fired.
        retrains: The numbers of the rows after which the learner was retrained.
    """

    predictions: np.ndarray
    confidence: np.ndarray
    novelty: np.ndarray
    requested: np.ndarray
    alarms: list[stream.Alarm]
    retrains: np.ndarray


class StreamClassifier(TableClassifier):
    """Classifies a stream, watches it for change, and asks for the labels that it needs.

    Rows are numbered from 0 at the first row given to `run`, across calls.

    Args:
        estimator: Any scikit-learn classifier; it is given the encoded inputs. None is CMGP, with
            the thesis's preset under the thesis's four methods, and otherwise the tuned one.
        method: `"active"`, `"bv-gp"`, `"ent"`, `"ent-pa"`, `"baseline"`, or a function
            `method(toolbox, rng)` that fills a toolbox. Yours gets `noveltyByDistance`, unless it
            registers another `novelty`.
        budget: `"active"` asks for at most `budget * (rows seen + 1000)` labels.
        rows_per_false_alarm: On a steady stream, `"active"` raises at most about one alarm in this
            many rows.
        spacing: Rows from one test for change, and request for labels, to the next. None is 25
            for `"active"` and 50 for the others; the thesis has 1.
        random_state: The seed. No global generator is read or changed.
        n_jobs: Processes for CMGP to evaluate with, when `estimator` is None.
    """

    def __init__(
        self,
        estimator: Any = None,
        method: Any = "active",
        budget: float = 0.05,
        *,
        rows_per_false_alarm: int = 100_000,
        spacing: int | None = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.budget = budget
        self.rows_per_false_alarm = rows_per_false_alarm
        self.spacing = spacing
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the first labelled sample, and start a new stream."""
        rng = arguments.private_generator(self.random_state)
        toolbox, preprocessor = self._method(rng), Preprocessor.of(X)
        estimator = self._estimator(toolbox)
        spacing = 25 if flattened(toolbox.query).func is stream.queryActive else 50
        if self.spacing is not None:
            spacing = arguments.whole_number("spacing", self.spacing, 1)
        rows, labels = preprocessor.learn(X, y)
        if self._is_from_the_thesis():
            preprocessor.require_two_classes(
                ' by the thesis\'s methods; "active" can start from one'
            )
        inputs, n_classes = preprocessor.encoder.transform(rows), len(preprocessor.classes)
        learner: TeamTrainer | EstimatorTrainer
        if isinstance(estimator, CMGPClassifier):
            learner = TeamTrainer.train(estimator.get_params(), preprocessor, inputs, labels, rng)
        else:
            learner = EstimatorTrainer(estimator, rng)
            learner.retrain(inputs, labels, np.ones(len(labels)))
        memory = stream.Examples.of(rows, labels).thinned(MAX_FIRST_MEMORY)
        window = cmgp.per_class(POINTS_PER_CLASS, n_classes) * n_classes
        self.state_ = stream.StreamState(learner, memory, window, spacing, preprocessor.encoder)
        self.preprocessor_, self.rng_ = preprocessor, rng
        preprocessor.expose(self)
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
        if oracle is not None:
            toolbox.register("oracle", lambda asked: self._numbers(asked, oracle(asked)))
        is_test_due = self.state_.seen % self.state_.spacing + len(rows) >= self.state_.spacing
        with self._all_or_nothing() if oracle is not None and is_test_due else nullcontext():
            steps = list(stream.iterStream([rows], toolbox, self.state_))
        self._forget_unused_names()
        return StreamResult(
            predictions=classes.decode(np.concatenate([s.window.predictions for s in steps])),
            confidence=np.concatenate([s.window.confidence for s in steps]),
            novelty=np.concatenate([s.window.novelty for s in steps]),
            requested=np.array([row for s in steps for row in s.requested], np.int64),
            alarms=[s.alarm for s in steps if s.alarm],
            retrains=np.array([s.window.rows[-1] for s in steps if s.retrained], np.int64),
        )

    def teach(self, rows: Any, labels: Any, X: Any = None) -> stream.Lesson:
        """Give labels: late ones, ones that were not asked for, or corrections, in any order.

        Args:
            rows: Row numbers; or a table of rows that never were in the stream.
            labels: A label for each, as from an oracle. None leaves a row waiting.
            X: The numbered rows themselves. With them, a row that has expired is still learned.

        Returns:
            What became of each label. One whose row has expired is also warned about.
        """
        toolbox = self._toolbox()
        columns, classes = self.preprocessor_.encoder.columns, self.preprocessor_.classes
        if np.ndim(rows) == 2:
            table = columns.read(rows)
            return stream.volunteer(self.state_, toolbox, table, classes.encode(labels, len(table)))
        numbers = arguments.row_numbers(rows, self.state_.seen)
        contents = None if X is None else columns.read(X)
        if contents is not None and len(contents) != len(numbers):
            raise ValueError(f"X has {len(contents)} rows for {len(numbers)} row numbers")
        numbered = self._numbers(numbers, labels).tolist()
        given = {row: c for row, c in zip(numbers, numbered, strict=True) if c != stream.UNLABELLED}
        held = None if contents is None else dict(zip(numbers, contents, strict=True))
        lesson = stream.teach(self.state_, toolbox, given, held)
        if lesson.expired:
            warnings.warn(
                f"{len(lesson.expired)} label(s) were not learned, since their rows have expired "
                f"(the first is row {lesson.expired[0]}); pass the rows themselves as X",
                stacklevel=2,
            )
        return lesson

    def assess(self, X: Any) -> StreamResult:
        """Return what `run` would make of the rows now, without adding them to the stream."""
        inputs = self._inputs(X)
        window = stream.classify(inputs, inputs, self._toolbox(), self.state_)
        predictions, nothing = (
            self.preprocessor_.classes.decode(window.predictions),
            np.empty(0, np.int64),
        )
        return StreamResult(predictions, window.confidence, window.novelty, nothing, [], nothing)

    def add_column(self, name: str) -> None:
        """Expect one more column, last in an array. It was a gap in every earlier row."""
        check_is_fitted(self)
        self.preprocessor_.encoder.columns.add(name)
        self.state_.widen()
        self.preprocessor_.expose(self)

    @property
    def team_(self) -> cmgp.Team:
        """The programs that predict now."""
        check_is_fitted(self)
        if not isinstance(self.state_.learner, TeamTrainer):
            raise AttributeError("only CMGP has a team_; see estimator_")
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
            self.preprocessor_.classes.decode(self.state_.learner.classes).tolist(),
        )

    @property
    def estimator_(self) -> Any:
        """The copy of a scikit-learn `estimator` that predicts now. Its classes are numbers."""
        check_is_fitted(self)
        return self.state_.learner.fitted

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the model, if the estimator can tell."""
        check_is_fitted(self)
        return self.preprocessor_.by_column(self.state_.learner.importances())

    @property
    def waiting_(self) -> np.ndarray:
        """The numbers of the rows that wait for a label."""
        check_is_fitted(self)
        return np.array(sorted(self.state_.waiting), np.int64)

    def _checked(self, X: Any) -> Any:
        return X  # A stream's named columns may come in any order.

    def _numbers(self, rows: Any, labels: Any) -> np.ndarray:
        """Return the class numbers of the labels that were given for `rows`."""
        return self.preprocessor_.classes.encode(arguments.labels_for(rows, labels), len(rows))

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Undo a call that fails. Otherwise its rows, given again, would get other numbers."""
        before = copy.deepcopy((self.state_, self.preprocessor_, self.rng_))
        try:
            yield
        except BaseException:
            self.state_, self.preprocessor_, self.rng_ = before
            raise

    def _votes(self, inputs: np.ndarray) -> np.ndarray:
        return self._toolbox().classify(self.state_.learner, inputs)[0]

    def _toolbox(self) -> base.Toolbox:
        check_is_fitted(self)
        return self._method(self.rng_)

    def _method(self, rng: random.Random) -> base.Toolbox:
        toolbox = base.Toolbox()
        arguments.named("method", self.method, presets.METHODS)(toolbox, rng)
        if not self._is_from_the_thesis() and not hasattr(toolbox, "novelty"):
            toolbox.register("novelty", stream.noveltyByDistance)
        budget = arguments.share("budget", self.budget)
        rows = arguments.whole_number("rows_per_false_alarm", self.rows_per_false_alarm, 1000)
        if flattened(toolbox.query).func is stream.queryActive:
            toolbox.register("query", toolbox.query, budget=budget)
        if flattened(toolbox.detect).func is stream.detectSurge:
            toolbox.register("detect", toolbox.detect, rows_per_false_alarm=rows)
        return toolbox

    def _is_from_the_thesis(self) -> bool:
        method = arguments.named("method", self.method, presets.METHODS)
        return flattened(method).func in THESIS_METHODS

    def _estimator(self, toolbox: base.Toolbox) -> Any:
        if self.estimator is None:
            settings: Any = (
                {"preset": "thesis"} if self._is_from_the_thesis() else {"team_size": 10}
            )
            return CMGPClassifier(**settings, n_jobs=self.n_jobs)
        if not hasattr(self.estimator, "fit") or not is_classifier(self.estimator):
            raise ValueError(f"estimator must be a scikit-learn classifier, got {self.estimator!r}")
        detect = flattened(toolbox.detect)
        needs_archive = detect.func is stream.detectBehaviour or detect.keywords.get("use_archive")
        if needs_archive and not isinstance(self.estimator, CMGPClassifier):
            raise ValueError(
                f"method {self.method!r} needs a point archive, which only CMGPClassifier has; "
                f"use 'active', 'ent' or 'baseline' with {type(self.estimator).__name__}"
            )
        return self.estimator

    def _forget_unused_names(self) -> None:
        columns, state = self.preprocessor_.encoder.columns, self.state_
        held = state.history.capacity + len(state.waiting) + len(state.memory)
        if len(columns.texts) > max(MAX_NAMES, 2 * held * columns.is_text.count(True)):
            waiting = np.reshape([r.x for r in state.waiting.values()], (-1, len(columns.names)))
            columns.forget_all_but(state.history.last(state.seen).X, waiting, state.memory.X)
