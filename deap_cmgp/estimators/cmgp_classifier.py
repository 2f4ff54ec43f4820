"""CMGP as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from deap_cmgp import cmgp, lgp
from deap_cmgp.estimators import checks
from deap_cmgp.estimators.cmgp_learner import CMGPLearner
from deap_cmgp.estimators.coding import Coding
from deap_cmgp.estimators.table_classifier import TableClassifier


class CMGPClassifier(TableClassifier):
    """A team of linear programs, evolved by CMGP.

    `X` is an array or a DataFrame, with text columns and gaps as they come. Labels are strings or
    integers, and a row without one is left out.

    Args:
        preset: `"tuned"`, `"thesis"`, or a function `preset(toolbox, iset, rng)` that fills a
            toolbox.
        generations: The most generations, T in the thesis.
        population_size: Learners for each class.
        sample_size: Points drawn for each class in each generation, or None for the preset's.
        team_size: The most programs for each class, or None for the preset's: 5 when tuned.
        class_weight: `"balanced"` makes every class count equally in the vote, and None every row.
            A dict gives the weight of each class's rows, as in scikit-learn.
        operators: What programs are made of, as for `lgp.InstructionSet`. None is the preset's.
        random_state: The seed. No global generator is read or changed.

    Attributes:
        team_: The programs that predict. Print it to read them.
        classes_: The labels, sorted.
        feature_importances_: Each column's share of the team: a program's weight is divided among
            the inputs that it reads. They sum to 1, unless no program reads any.
    """

    def __init__(
        self,
        preset: Any = "tuned",
        *,
        generations: int = 100,
        population_size: int = 50,
        sample_size: int | None = None,
        team_size: int | None = None,
        class_weight: Any = "balanced",
        operators: Sequence[str | lgp.Operator] | None = None,
        random_state: Any = None,
    ) -> None:
        self.preset = preset
        self.generations = generations
        self.population_size = population_size
        self.sample_size = sample_size
        self.team_size = team_size
        self.class_weight = class_weight
        self.operators = operators
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Evolve a new team."""
        coding = Coding.of(X)
        rows, labels = coding.learn(X, y)
        coding.require_two_classes()
        rng = checks.private_generator(self.random_state)
        inputs = coding.encoder.transform(rows)
        self.learner_ = CMGPLearner.train(self.get_params(), coding, inputs, labels, rng)
        self.coding_ = coding
        coding.expose(self)
        return self

    def memberships(self, X: Any) -> np.ndarray:
        """Return how well each program of `team_` recognises each row: (rows, programs), 0 to 1.

        The vote always names a class. A row whose memberships are all near 0 is one that no
        program recognises, however confident the vote looks.
        """
        check_is_fitted(self)
        return self.learner_.team.memberships(self.coding_.inputs(X)).T

    @property
    def feature_importances_(self) -> np.ndarray:
        check_is_fitted(self)
        return self.learner_.column_importances()

    @property
    def team_(self) -> cmgp.Team:
        check_is_fitted(self)
        return self.learner_.labelled_team()

    def _votes(self, inputs: np.ndarray) -> np.ndarray:
        return self.learner_.vote(inputs)[0]
