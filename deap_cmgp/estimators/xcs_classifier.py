"""XCS as a scikit-learn classifier."""

from collections import deque
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from deap import base
from sklearn.utils.validation import check_is_fitted

from deap_cmgp import xcs
from deap_cmgp.data import Columns, UnitScaler
from deap_cmgp.estimators import arguments, reasons
from deap_cmgp.estimators.classes import Classes
from deap_cmgp.estimators.explanation import Reason
from deap_cmgp.estimators.generators import private_generator
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.estimators.rule_table import RuleTable
from deap_cmgp.estimators.table_classifier import TableClassifier
from deap_cmgp.xcs.algorithm import reconfigure

VARIANTS: dict[str, dict[str, Any]] = {
    "modified": {
        "mutate_class": False,
        "balance_deletion": True,
        "close_match": True,
        "min_experience": 1,
    },
    "traditional": {
        "mutate_class": True,
        "balance_deletion": False,
        "close_match": False,
        "min_experience": 0,
    },
}


class XCSClassifier(TableClassifier):
    """A population of interval rules, learned online by XCS.

    `X` is an array or a DataFrame, with text columns and gaps as they come.

    Args:
        variant: `"modified"` has the paper's four changes, and `"traditional"` none. The next four
            arguments switch one each; None leaves it to the variant.
        population_size: The most rules, counting copies.
        mutate_class: Whether mutation may change a rule's class.
        balance_deletion: Whether deletion spares the classes that have few rules.
        close_match: Whether rules within `distance` vote on a row that no rule speaks for.
        min_experience: Rules with less experience have no vote.
        distance: The threshold of a close match, on inputs scaled to [0, 1].
        settings: A dict of any other `xcs.Settings`.
        shuffle: Whether `fit` shuffles the rows. `partial_fit` never does.
        min_steps: `fit` makes one pass, or as many as it takes to learn from this many rows.
        random_state: The seed. No global generator is read or changed.

    Attributes:
        rules_: The rules that speak for a class. Print it, or call its `to_frame`.
        feature_importances_: How much the vote changes when each column is shuffled. They sum
            to 1.
        population_: The `xcs.Population`.
        classes_: The labels, sorted.
    """

    def __init__(
        self,
        variant: str = "modified",
        population_size: int = 8000,
        *,
        mutate_class: bool | None = None,
        balance_deletion: bool | None = None,
        close_match: bool | None = None,
        min_experience: int | None = None,
        distance: float = 0.1,
        settings: dict[str, float] | None = None,
        shuffle: bool = True,
        min_steps: int = 10_000,
        random_state: Any = None,
    ) -> None:
        self.variant = variant
        self.population_size = population_size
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
        """Learn new rules."""
        min_steps = arguments.whole_number("min_steps", self.min_steps, 0)
        preprocessor = Preprocessor(UnitScaler(Columns.of(X)), Classes())
        examples = preprocessor.learn(X, y)
        rows, labels = examples.X, examples.y
        preprocessor.require_two_classes()
        self._start(preprocessor)
        inputs, numbers = preprocessor.encoder.transform(rows), np.arange(len(rows))
        for _ in range(0, max(1, min_steps), len(rows)):
            order = self.population_.rng.permutation(numbers) if self.shuffle else numbers
            self._learn(inputs[order], labels[order])
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Learn from more rows, once each and in order. New classes may appear at any time.

        Columns are scaled by the ranges of all rows so far, these included. When a range widens,
        the rules' bounds are converted, so that they mean the same in the columns' own units.
        """
        is_first = not hasattr(self, "population_")
        preprocessor = (
            Preprocessor(UnitScaler(Columns.of(X)), Classes()) if is_first else self.preprocessor_
        )
        old_scales = preprocessor.encoder.scales
        examples = preprocessor.learn(X if is_first else self._checked(X), y, classes)
        if is_first:
            self._start(preprocessor)
        elif (settings := self._settings()) != self.population_.settings:
            reconfigure(self.population_, settings)
        bounds = self.population_.rules.bounds
        for column, (old, new) in enumerate(
            zip(old_scales, preprocessor.encoder.scales, strict=False)
        ):
            if old != new:
                bounds[:, column] = new.converted(bounds[:, column], old)
        self._learn(preprocessor.encoder.transform(examples.X), examples.y)
        return self

    def traditional_test(self, X: Any, default: Any) -> np.ndarray:
        """Return the labels that the paper's traditional test phase gives, for reproducing it.

        It covers unseen rows, on a copy of the rules, and gives them the label `default`. So
        unlike `predict`, its answer for a row depends on the rows before it.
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
            self.voters(), self.preprocessor_.encoder.conditions, self.preprocessor_.classes.labels
        )

    @property
    def feature_importances_(self) -> np.ndarray:
        check_is_fitted(self)
        rules, scales = self.voters(), self.preprocessor_.encoder.scales
        say, totals = rules.fitness * rules.prediction, np.zeros(len(scales))
        if not say.sum():
            return totals
        # XCS keeps no rows, so points from inside its rules stand in for them.
        rng, n = np.random.default_rng(0), np.clip(50_000 // len(scales), 20, 500)
        low, high = rules.bounds[:, :, rng.choice(len(say), n, p=say / say.sum())]
        points = (low + (high - low) * rng.random(low.shape, np.float32)).T.copy()
        votes = self._scaled_votes(points)
        for column in (i for i, scale in enumerate(scales) if scale.low < scale.high):
            shuffled = points.copy()
            shuffled[:, column] = np.roll(points[:, column], 1)
            totals[column] = np.sum((self._scaled_votes(shuffled) - votes) ** 2)
        return totals / (totals.sum() or 1)

    def voters(self) -> xcs.Rules:
        """Return the rules that pass the experience filter, on inputs scaled to [0, 1]."""
        return self.population_.experienced(self._changes()["min_experience"])

    def close_distance(self) -> float | None:
        """Return how near a rule must be for a close match, or None if only matching rules vote."""
        return self.distance if self._changes()["close_match"] else None

    def _reasons(self, table: pd.DataFrame) -> Iterable[Reason]:
        return reasons.of_xcs(self, table, self.rules_.describe, range(table.shape[1]))

    def _votes(self, rows: np.ndarray) -> np.ndarray:
        return self._scaled_votes(self.preprocessor_.encoder.transform(rows))

    def _scaled_votes(self, inputs: np.ndarray) -> np.ndarray:
        changes, distance = self._changes(), self.close_distance()
        rewards = 1e-9 + xcs.vote(
            self.population_, inputs, min_experience=changes["min_experience"], distance=distance
        )
        return rewards / rewards.sum(axis=1, keepdims=True)

    def _changes(self) -> dict[str, Any]:
        if self.variant not in VARIANTS:
            raise ValueError(f"variant must be 'modified' or 'traditional', got {self.variant!r}")
        if not isinstance(self.distance, int | float) or not self.distance >= 0:
            raise ValueError(f"distance must be a number of at least 0, got {self.distance!r}")
        chosen = {name: getattr(self, name) for name in VARIANTS[self.variant]}
        changes = VARIANTS[self.variant] | {k: v for k, v in chosen.items() if v is not None}
        arguments.whole_number("min_experience", changes["min_experience"], 0)
        return changes

    def _settings(self) -> xcs.Settings:
        changes, others = self._changes(), dict[str, Any](self.settings or {})
        own = {name: changes[name] for name in ("mutate_class", "balance_deletion")}
        own["population_size"] = arguments.whole_number("population_size", self.population_size, 10)
        allowed = [name for name in xcs.Settings._fields if name not in own]
        if unknown := [name for name in others if name not in allowed]:
            raise ValueError(f"settings cannot hold {unknown[0]!r}; it takes {', '.join(allowed)}")
        return xcs.Settings(**own, **others).checked()

    def _start(self, preprocessor: Preprocessor) -> None:
        seed = private_generator(self.random_state).getrandbits(64)
        self.population_ = xcs.Population.empty(
            len(preprocessor.encoder.scales),
            len(preprocessor.classes),
            self._settings(),
            seed,
        )
        self.preprocessor_ = preprocessor
        preprocessor.expose(self)

    def _learn(self, inputs: np.ndarray, labels: np.ndarray) -> None:
        self.population_.n_classes = len(self.preprocessor_.classes)
        deque(xcs.iterXCS(self.population_, base.Toolbox(), inputs, labels), maxlen=0)
