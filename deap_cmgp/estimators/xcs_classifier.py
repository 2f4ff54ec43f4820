"""XCS as a scikit-learn classifier."""

import random
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from deap import base
from sklearn.utils.validation import check_is_fitted

from deap_cmgp import xcs
from deap_cmgp.data import Columns, UnitScaler
from deap_cmgp.estimators import arguments
from deap_cmgp.estimators.classes import Classes
from deap_cmgp.estimators.explanation import Reason
from deap_cmgp.estimators.generators import private_generator, seeded_globals
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.estimators.table_classifier import TableClassifier
from deap_cmgp.estimators.xcs_rules import RuleTable, shuffling_importances, xcs_reasons
from deap_cmgp.estimators.xcs_variants import changes_of, settings_of
from deap_cmgp.stream import Examples
from deap_cmgp.stream.shares import ClassShares
from deap_cmgp.xcs.algorithm import reconfigure
from deap_cmgp.xcs.compaction import blends
from deap_cmgp.xcs.supervised import counted_rows

ROUND = 10_000  # Steps that `fit` takes at least. After each so many, it may stop.
PASSES, MOST_STEPS, SOLVED = 40, 150_000, 0.99
SAMPLE_ROWS = 4000  # Kept to make the short list from.


class XCSClassifier(TableClassifier):
    """A population of interval rules, learned online by XCS.

    `X` is an array or a DataFrame, with text columns and gaps as they come.

    Args:
        variant: `"tuned"` is made for ordinary tables. `"modified"` has the paper's four changes as
            we read them, `"literal"` as it words them, and `"traditional"` none. The four arguments
            after `preset` switch one change each; None leaves it to the variant.
        population_size: The most rules, counting copies.
        preset: A function `preset(toolbox, population, rng)` that registers operators for
            `xcs.eaXCS`, such as `mutate`. With None, the stock ones run compiled.
        mutate_class: Whether mutation may change a rule's class.
        balance_deletion: Whether deletion spares the classes that have few rules.
        close_match: Whether rules within `distance` vote on a row that no rule speaks for.
        min_experience: Rules with less experience have no vote.
        distance: The threshold of a close match, on inputs scaled to [0, 1].
        settings: A dict of any other `xcs.Settings`.
        shuffle: Whether `fit` shuffles the rows. `partial_fit` never does.
        min_steps: `fit` makes one pass, or as many as it takes to learn from this many rows. None
            is 10,000; the tuned variant then goes on for up to 40 passes, until it is 99% right.
        random_state: The seed. It holds for DEAP's own operators in a `preset` too.

    Attributes:
        rules_: The rules that speak for a class. Its print is a short list that sums them up.
        short_list_: That list, as an `xcs.ShortList`. `predict_short` uses it.
        feature_importances_: How much the vote changes when each column is shuffled. They sum
            to 1.
        population_: The `xcs.Population`.
        classes_: The labels, sorted.

    >>> model = XCSClassifier(random_state=0).fit([[1], [2], [8], [9]], list("aabb"))
    >>> model.predict([[1], [9]]).tolist()
    ['a', 'b']
    """

    _sample: Examples | None = None
    _short_list: xcs.ShortList | None = None  # Made when it is first asked for.

    def __init__(
        self,
        variant: str = "tuned",
        population_size: int = 8000,
        *,
        preset: Any = None,
        mutate_class: bool | None = None,
        balance_deletion: bool | None = None,
        close_match: bool | None = None,
        min_experience: int | None = None,
        distance: float = 0.1,
        settings: dict[str, float] | None = None,
        shuffle: bool = True,
        min_steps: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.variant = variant
        self.population_size = population_size
        self.preset = preset
        self.mutate_class = mutate_class
        self.balance_deletion = balance_deletion
        self.close_match = close_match
        self.min_experience = min_experience
        self.distance = distance
        self.settings = settings
        self.shuffle = shuffle
        self.min_steps = min_steps
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn new rules.

        Args:
            X: A frame or an array, with a row for each example. It may have text and gaps.
            y: Their labels.
        """
        least = ROUND if self.min_steps is None else self.min_steps
        least = arguments.whole_number("min_steps", least, 0)
        examples = self._start(X, y, two_classes=True)
        inputs, n = self.preprocessor_.encoder.transform(examples.X), len(examples)
        may_go_on = self.min_steps is None and self.variant == "tuned"
        most = min(max(PASSES * n, 3 * ROUND), MOST_STEPS) if may_go_on else 0
        one_pass = self.population_.rng.permutation if self.shuffle else np.arange
        steps, accuracy = 0, 0.0
        while steps < max(1, least) or (steps < most and accuracy < SOLVED):
            order = np.concatenate([one_pass(n) for _ in range(0, max(1, min(ROUND, least)), n)])
            steps, accuracy = steps + len(order), self._learn(inputs[order], examples.y[order])
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Learn from more rows, once each and in order. New classes may appear at any time.

        The tuned variant goes over one of the rows that it keeps after each new row.
        Columns are scaled by the ranges of all rows so far, these included. When a range widens,
        the rules' bounds are converted, so that they mean the same in the columns' own units.

        Args:
            X: A frame or an array, with a row for each example. It may have text and gaps.
            y: Their labels.
            classes: Labels to know of before they come.
        """
        take_in = self._go_on if hasattr(self, "population_") else self._start
        examples, encoder = take_in(X, y, classes), self.preprocessor_.encoder
        self._learn(encoder.transform(examples.X), examples.y)
        if encoder.columns.is_crowded(0):  # Only the categories that have a number need a name.
            encoder.columns.forget_all_but(key for s in encoder.scales for key in s.categories)
        return self

    def traditional_test(self, X: Any, default: Any) -> np.ndarray:
        """Return the labels that the paper's traditional test phase gives, for reproducing it.

        It covers unseen rows, on a copy of the rules, and gives them the label `default`. So
        unlike `predict`, its answer for a row depends on the rows before it.

        Args:
            X: A frame or an array, with a row for each example. It may have text and gaps.
            default: One of the labels.
        """
        check_is_fitted(self)
        if default not in (classes := self.preprocessor_.classes).labels:
            raise ValueError(f"default must be one of the labels, got {default!r}")
        inputs = self.preprocessor_.encoder.transform(self._cells(X))
        fallback, least = classes.labels.index(default), changes_of(self)["min_experience"]
        numbers = xcs.traditional_test(self.population_, inputs, fallback, min_experience=least)
        return classes.decode(numbers)

    @property
    def rules_(self) -> RuleTable:
        check_is_fitted(self)
        describe, labels = self.preprocessor_.encoder.conditions, self.preprocessor_.classes.labels
        return RuleTable(self.voters(), describe, labels, lambda: self.short_list_)

    @property
    def short_list_(self) -> xcs.ShortList | None:
        check_is_fitted(self)
        if self._short_list is None and (sample := self._sample):
            real, made_up = map(self.preprocessor_.encoder.transform, (sample.X, blends(sample.X)))
            labels = np.r_[sample.y, self._scaled_votes(made_up).argmax(axis=1)]
            short = xcs.compact(self.voters(), np.r_[real, made_up], labels)
            self._short_list = short.measured(real, sample.y)
        return self._short_list

    def predict_short(self, X: Any) -> np.ndarray:
        """Return each row's label by the printed short list, and not by the population's vote.

        Args:
            X: A frame or an array, with a row for each example. It may have text and gaps.
        """
        if (short := self.short_list_) is None:
            raise ValueError("this model kept no rows to make a short list from; fit it again")
        inputs = self.preprocessor_.encoder.transform(self._cells(X))
        return self.preprocessor_.classes.decode(short.predict(inputs))

    @property
    def feature_importances_(self) -> np.ndarray:
        check_is_fitted(self)
        return shuffling_importances(self.voters(), self.preprocessor_.encoder, self._scaled_votes)

    def voters(self) -> xcs.Rules:
        """Return the rules that pass the experience filter, on inputs scaled to [0, 1]."""
        return self.population_.experienced(changes_of(self)["min_experience"])

    def close_distance(self) -> float | None:
        """Return how near a rule must be for a close match, or None if only matching rules vote."""
        return self.distance if changes_of(self)["close_match"] else None

    def _team_reasons(self, table: pd.DataFrame, predicted: Any = None) -> Iterable[Reason]:
        return xcs_reasons(self, table, self.rules_.describe, range(table.shape[1]), predicted)

    def _votes(self, rows: np.ndarray) -> np.ndarray:
        return self._scaled_votes(self.preprocessor_.encoder.transform(rows))

    def _scaled_votes(self, inputs: np.ndarray) -> np.ndarray:
        least, near = changes_of(self)["min_experience"], self.close_distance()
        literal = self.variant == "literal"
        rewards = 1e-9 + xcs.vote(
            self.population_, inputs, min_experience=least, distance=near, literal=literal
        )
        return rewards / rewards.sum(axis=1, keepdims=True)

    def _rule_team(self) -> None:
        return None

    def _start(self, X: Any, y: Any, classes: Any = None, two_classes: bool = False) -> Examples:
        """Make an empty population for a first table, and return the examples to learn from."""
        scaler = UnitScaler(Columns.of(X), indicators=[] if self.variant == "tuned" else None)
        preprocessor = Preprocessor(scaler, Classes())
        examples = preprocessor.learn(scaler.columns.read(X), y, classes)
        if two_classes:
            preprocessor.require_two_classes()
        seed, width = private_generator(self.random_state).getrandbits(64), len(scaler.sources)
        settings = settings_of(self, width)
        self.population_ = xcs.Population.empty(width, len(preprocessor.classes), settings, seed)
        self.preprocessor_, self.shares_ = preprocessor, ClassShares()
        self.shares_.count(examples.y, examples.weights)
        self._sample, self._short_list = examples.thinned(SAMPLE_ROWS), None
        self.__dict__.pop("_stand_ins", None)
        preprocessor.expose(self)
        return examples

    def _go_on(self, X: Any, y: Any, classes: Any) -> Examples:
        """Adapt the population to a further table, and return the examples to learn from."""
        population, scaler = self.population_, self.preprocessor_.encoder
        old_scales = scaler.scales
        examples = self.preprocessor_.learn(scaler.columns.read(self._checked(X)), y, classes)
        if added := scaler.sources[population.rules.bounds.shape[1] :]:
            population.widen(added)
        self.shares_.count(examples.y, examples.weights)
        kept = (self._sample + examples if self._sample else examples).thinned(SAMPLE_ROWS)
        self._sample, self._short_list = kept, None
        if (settings := settings_of(self, len(scaler.sources))) != population.settings:
            reconfigure(population, settings)
        bounds = population.rules.bounds
        for column, (old, new) in enumerate(zip(old_scales, scaler.scales, strict=False)):
            if old != new and not scaler.has_indicators(column):
                ends = bounds[:, column]
                # In a supervised rule, a bound at the end of the range is no condition.
                is_open = (ends == [[0], [1]]) & settings.supervised
                bounds[:, column] = np.where(is_open, ends, new.converted(ends, old))
        return _interleaved(examples, kept, population.rng) if settings.supervised else examples

    def _learn(self, inputs: np.ndarray, labels: np.ndarray) -> float:
        """Learn from rows. Return the accuracy on the last 5,000, each before it was learned."""
        population, toolbox = self.population_, base.Toolbox()
        population.n_classes = len(self.preprocessor_.classes)
        if self.preset is not None and not callable(self.preset):
            raise ValueError(f"preset must be a function or None, got {self.preset!r}")
        rng = random.Random(int(population.rng.integers(2**63)) if self.preset else 0)
        with seeded_globals(self, rng, self.preset or "stock"):
            if self.preset:
                self.preset(toolbox, population, rng)
            records = list(xcs.iterXCS(population, toolbox, inputs, labels))[-5:]
        self.shares_.counted = counted_rows(population.rules.seen, population.settings.supervised)
        accuracies, sizes = [r["accuracy"] for r in records], [r["nevals"] for r in records]
        return float(np.average(accuracies, weights=sizes))


def _interleaved(new: Examples, kept: Examples, rng: Any) -> Examples:
    """Follow each new row with a kept one, so that a long run of one class erases no other."""
    chances = 1 / np.sqrt(np.bincount(kept.y)[kept.y])
    rehearsed = kept[rng.choice(len(kept), len(new), p=chances / chances.sum())]
    return (new + rehearsed)[np.arange(2 * len(new)).reshape(2, -1).T.ravel()]
