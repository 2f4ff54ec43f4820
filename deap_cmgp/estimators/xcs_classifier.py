"""XCS as a scikit-learn classifier."""

import random
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from deap import base
from sklearn.utils.validation import check_is_fitted

from deap_cmgp import stream, xcs
from deap_cmgp.data import Columns, UnitScaler
from deap_cmgp.data.encoding.unit_scaling import Scale
from deap_cmgp.estimators import arguments
from deap_cmgp.estimators.classes import Classes
from deap_cmgp.estimators.explanation import Reason
from deap_cmgp.estimators.generators import private_generator, seeded_globals
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.estimators.rule_table import RuleTable
from deap_cmgp.estimators.table_classifier import BLOCK, TableClassifier
from deap_cmgp.estimators.xcs_reasons import xcs_reasons
from deap_cmgp.stream.shares import ClassShares
from deap_cmgp.xcs.algorithm import reconfigure
from deap_cmgp.xcs.compaction import blends
from deap_cmgp.xcs.supervised import counted_rows

_CHANGES = {
    "mutate_class": False,
    "balance_deletion": True,
    "close_match": True,
    "min_experience": 1,
}
VARIANTS: dict[str, dict[str, Any]] = {
    "tuned": _CHANGES | {"balance_deletion": False, "min_experience": 5},
    "modified": _CHANGES,
    "literal": _CHANGES,
    "traditional": {
        "mutate_class": True,
        "balance_deletion": False,
        "close_match": False,
        "min_experience": 0,
    },
}
ROUND = 10_000  # Steps that `fit` takes at least. After each so many, it may stop.
PASSES, MOST_STEPS, SOLVED = 40, 150_000, 0.99
SAMPLE_ROWS = 4000  # Kept to make the short list from.
CONDITIONS, MUTATIONS = 4, 1.5  # That a new rule of the default expects, however wide the table.


def _tuned_settings(n_inputs: int) -> dict[str, Any]:
    by_width = {"specified": min(1, CONDITIONS / n_inputs), "mu": min(1, MUTATIONS / n_inputs)}
    return by_width | {
        "supervised": True,
        "nu": 10,
        "beta": 0.1,
        "spread": 0.6,
        "mutation_step": 0.2,
    }


def _interleaved(new: stream.Examples, kept: stream.Examples, rng: Any) -> stream.Examples:
    """Follow each new row with a kept one, so that a long run of one class erases no other."""
    chances = 1 / np.sqrt(np.bincount(kept.y)[kept.y])
    rehearsed = kept[rng.choice(len(kept), len(new), p=chances / chances.sum())]
    return (new + rehearsed)[np.arange(2 * len(new)).reshape(2, -1).T.ravel()]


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

    _sample: stream.Examples | None = None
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
        least = arguments.whole_number(
            "min_steps", ROUND if self.min_steps is None else self.min_steps, 0
        )
        preprocessor = self._preprocessor(X)
        examples = preprocessor.learn(X, y)
        preprocessor.require_two_classes()
        self._start(preprocessor, examples)
        inputs, n = preprocessor.encoder.transform(examples.X), len(examples)
        may_go_on = self.min_steps is None and self.variant == "tuned"
        most, rng = min(max(PASSES * n, 3 * ROUND), MOST_STEPS) * may_go_on, self.population_.rng
        steps, accuracy = 0, 0.0
        while steps < max(1, least) or (steps < most and accuracy < SOLVED):
            passes = range(0, max(1, min(ROUND, least)), n)
            order = np.concatenate(
                [rng.permutation(n) if self.shuffle else np.arange(n) for _ in passes]
            )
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
        is_first = not hasattr(self, "population_")
        preprocessor = self._preprocessor(X) if is_first else self.preprocessor_
        encoder, old_scales = preprocessor.encoder, preprocessor.encoder.scales
        examples = preprocessor.learn(X if is_first else self._checked(X), y, classes)
        if is_first:
            self._start(preprocessor, examples)
        else:
            if added := encoder.sources[self.population_.rules.bounds.shape[1] :]:
                self.population_.widen(added)
            self.shares_.count(examples.y, examples.weights)
            self._keep(self._sample + examples if self._sample else examples)
            if (settings := self._settings(len(encoder.sources))) != self.population_.settings:
                reconfigure(self.population_, settings)
        self._convert_bounds(old_scales)
        if self.population_.settings.supervised and self._sample and not is_first:
            examples = _interleaved(examples, self._sample, self.population_.rng)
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
        if default not in self.preprocessor_.classes.labels:
            raise ValueError(f"default must be one of the labels, got {default!r}")
        numbers = xcs.traditional_test(
            self.population_,
            self.preprocessor_.encoder.transform(self._cells(X)),
            self.preprocessor_.classes.labels.index(default),
            min_experience=self._changes()["min_experience"],
        )
        return self.preprocessor_.classes.decode(numbers)

    @property
    def rules_(self) -> RuleTable:
        check_is_fitted(self)
        return RuleTable(
            self.voters(),
            self.preprocessor_.encoder.conditions,
            self.preprocessor_.classes.labels,
            lambda: self.short_list_,
        )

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
        rules, encoder = self.voters(), self.preprocessor_.encoder
        say, totals = rules.fitness * rules.prediction, np.zeros(len(encoder.scales))
        if not say.sum():
            return totals
        # A shared model keeps no rows, so points from inside its rules stand in for them.
        rng, n = np.random.default_rng(0), np.clip(50_000 // len(totals), 20, 500)
        low, high = rules.bounds[:, :, rng.choice(len(say), n, p=say / say.sum())]
        points = (low + (high - low) * rng.random(low.shape, np.float32)).T.copy()
        votes = self._scaled_votes(points)
        others, sources = np.roll(points, 1, axis=0), np.array(encoder.sources)
        varying = np.flatnonzero([scale.low < scale.high for scale in encoder.scales])
        # Many columns in one vote, since each vote reads all the rules.
        for columns in np.array_split(varying, -(-len(varying) * n // BLOCK) or 1):
            shuffled = np.where(sources == columns[:, None, None], others, points)
            after = self._scaled_votes(shuffled.reshape(-1, len(sources)))
            totals[columns] = np.sum((after.reshape(-1, *votes.shape) - votes) ** 2, axis=(1, 2))
        return totals / (totals.sum() or 1)

    def voters(self) -> xcs.Rules:
        """Return the rules that pass the experience filter, on inputs scaled to [0, 1]."""
        return self.population_.experienced(self._changes()["min_experience"])

    def close_distance(self) -> float | None:
        """Return how near a rule must be for a close match, or None if only matching rules vote."""
        return self.distance if self._changes()["close_match"] else None

    def _team_reasons(self, table: pd.DataFrame, predicted: Any = None) -> Iterable[Reason]:
        return xcs_reasons(self, table, self.rules_.describe, range(table.shape[1]), predicted)

    def _votes(self, rows: np.ndarray) -> np.ndarray:
        return self._scaled_votes(self.preprocessor_.encoder.transform(rows))

    def _scaled_votes(self, inputs: np.ndarray) -> np.ndarray:
        changes, distance = self._changes(), self.close_distance()
        rewards = 1e-9 + xcs.vote(
            self.population_,
            inputs,
            min_experience=changes["min_experience"],
            distance=distance,
            literal=self.variant == "literal",
        )
        return rewards / rewards.sum(axis=1, keepdims=True)

    def _changes(self) -> dict[str, Any]:
        if self.variant not in VARIANTS:
            raise ValueError(f"variant must be one of {', '.join(VARIANTS)}, got {self.variant!r}")
        if not isinstance(self.distance, int | float) or not self.distance >= 0:
            raise ValueError(f"distance must be a number of at least 0, got {self.distance!r}")
        chosen = {name: getattr(self, name) for name in VARIANTS[self.variant]}
        changes = VARIANTS[self.variant] | {k: v for k, v in chosen.items() if v is not None}
        arguments.whole_number("min_experience", changes["min_experience"], 0)
        return changes

    def _settings(self, n_inputs: int) -> xcs.Settings:
        changes, others = self._changes(), dict[str, Any](self.settings or {})
        own = {name: changes[name] for name in ("mutate_class", "balance_deletion")}
        own["population_size"] = arguments.whole_number("population_size", self.population_size, 10)
        allowed = [name for name in xcs.Settings._fields if name not in own]
        if unknown := [name for name in others if name not in allowed]:
            raise ValueError(f"settings cannot hold {unknown[0]!r}; it takes {', '.join(allowed)}")
        usual = {
            "tuned": _tuned_settings(n_inputs),
            "literal": {"greedy": True, "by_instances": True},
        }
        return xcs.Settings(**own, **usual.get(self.variant, {}) | others).checked()

    def _preprocessor(self, X: Any) -> Preprocessor:
        indicators: list[tuple[int, float]] | None = [] if self.variant == "tuned" else None
        return Preprocessor(UnitScaler(Columns.of(X), indicators=indicators), Classes())

    def _start(self, preprocessor: Preprocessor, examples: stream.Examples) -> None:
        seed, n_inputs = (
            private_generator(self.random_state).getrandbits(64),
            len(preprocessor.encoder.sources),
        )
        self.population_ = xcs.Population.empty(
            n_inputs, len(preprocessor.classes), self._settings(n_inputs), seed
        )
        self.preprocessor_, self.shares_ = preprocessor, ClassShares()
        self.shares_.count(examples.y, examples.weights)
        self.__dict__.pop("_stand_ins", None)
        self._keep(examples)
        preprocessor.expose(self)

    def _convert_bounds(self, old_scales: list[Scale]) -> None:
        bounds, encoder = self.population_.rules.bounds, self.preprocessor_.encoder
        for column, (old, new) in enumerate(zip(old_scales, encoder.scales, strict=False)):
            if old != new and not encoder.has_indicators(column):
                ends = bounds[:, column]
                # In a supervised rule, a bound at the end of the range is no condition.
                is_open = (ends == [[0], [1]]) & self.population_.settings.supervised
                bounds[:, column] = np.where(is_open, ends, new.converted(ends, old))

    def _keep(self, examples: stream.Examples) -> None:
        self._sample, self._short_list = examples.thinned(SAMPLE_ROWS), None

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
        return float(
            np.average([r["accuracy"] for r in records], weights=[r["nevals"] for r in records])
        )
