"""CMGP as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from deap_cmgp import cmgp, lgp, stream
from deap_cmgp.estimators.generators import private_generator
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.estimators.table_classifier import TableClassifier
from deap_cmgp.estimators.team_trainer import TeamTrainer

REMEMBERED_ROWS = 2000  # Kept for `partial_fit`.


class CMGPClassifier(TableClassifier):
    """A team of linear programs, evolved by CMGP.

    `X` is an array or a DataFrame, with text columns and gaps as they come. Labels are strings or
    integers, and a row without one is left out.

    Args:
        preset: `"tuned"`, `"thesis"`, `"literal"` (the thesis's, with no purity gate), or a
            function `preset(toolbox, iset, rng)` that fills a toolbox.
        generations: The most generations, T in the thesis. A class stops sooner once it is done.
        population_size: Learners for each class.
        sample_size: Points drawn for each class in each generation, or None for the preset's.
        team_size: The most programs for each class, or None for the preset's. When tuned, that
            is 5, and up to 12 on thousands of rows.
        class_weight: `"balanced"` makes every class count equally in the vote, and None every row.
            A dict gives the weight of each class's rows, as in scikit-learn.
        operators: What programs are made of, as for `lgp.InstructionSet`. None is the preset's.
        random_state: The seed. It holds for DEAP's own operators too, and the global
            generators are left as they were.
        n_jobs: Processes to evaluate with; -1 is one a core. The result does not depend on it.

    Attributes:
        team_: The programs that predict. Print it to read them.
        classes_: The labels, sorted.
        feature_importances_: Each column's share of the team: a program's weight is divided among
            the inputs that it reads. They sum to 1, unless no program reads any.
    """

    memory_: stream.Examples
    trainer_: TeamTrainer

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
        n_jobs: int | None = 1,
    ) -> None:
        self.preset = preset
        self.generations = generations
        self.population_size = population_size
        self.sample_size = sample_size
        self.team_size = team_size
        self.class_weight = class_weight
        self.operators = operators
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Evolve a new team."""
        preprocessor = Preprocessor.of(X)
        rows, labels = preprocessor.learn(X, y)
        preprocessor.require_two_classes()
        preprocessor.classes.require_known(self.class_weight)
        return self._start(preprocessor, rows, labels)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Evolve for a quarter of the generations more, on these rows and a sample of earlier ones.

        New classes and categories may appear at any time. The first call is a whole `fit`.
        After `set_params`, it goes on with the new settings; if those make another kind of
        individual, it evolves a new team.
        """
        if not hasattr(self, "trainer_"):
            preprocessor = Preprocessor.of(X)
            return self._start(preprocessor, *preprocessor.learn(X, y, classes))
        examples = self.memory_ + stream.Examples.of(
            *self.preprocessor_.learn(self._checked(X), y, classes)
        )
        trainer = self.trainer_.reconfigured(self.get_params())
        trainer.retrain(
            self.preprocessor_.encoder.transform(examples.X), examples.y, examples.weights
        )
        self.trainer_ = trainer
        self.memory_ = examples.thinned(REMEMBERED_ROWS)
        return self

    def _start(self, preprocessor: Preprocessor, rows: np.ndarray, labels: np.ndarray) -> Self:
        trainer = TeamTrainer(self.get_params(), preprocessor, private_generator(self.random_state))
        trainer.retrain(preprocessor.encoder.transform(rows), labels)
        self.trainer_ = trainer
        self.memory_ = stream.Examples.of(rows, labels).thinned(REMEMBERED_ROWS)
        self.preprocessor_ = preprocessor
        preprocessor.expose(self)
        return self

    def memberships(self, X: Any) -> np.ndarray:
        """Return how well each program of `team_` recognises each row: (rows, programs), 0 to 1.

        The vote always names a class. A row whose memberships are all near 0 is one that no
        program recognises, however confident the vote looks.
        """
        inputs = self._inputs(X)
        return self.trainer_.team.memberships(inputs[:, : self.trainer_.iset.n_inputs]).T

    @property
    def feature_importances_(self) -> np.ndarray:
        check_is_fitted(self)
        return self.preprocessor_.by_column(self.trainer_.importances())

    @property
    def team_(self) -> cmgp.Team:
        check_is_fitted(self)
        return self.trainer_.labelled_team()

    def _votes(self, inputs: np.ndarray) -> np.ndarray:
        return self.trainer_.vote(inputs)[0]
