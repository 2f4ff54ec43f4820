"""CMGP as a scikit-learn classifier."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from deap import tools
from sklearn.base import TransformerMixin
from sklearn.utils.validation import _check_feature_names_in, check_is_fitted

from deap_cmgp import cmgp, lgp, rules, stream
from deap_cmgp.estimators import arguments
from deap_cmgp.estimators.explanation import START
from deap_cmgp.estimators.generators import private_generator
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.estimators.table_classifier import TableClassifier
from deap_cmgp.estimators.team_learners import TeamLearner, team_learner
from deap_cmgp.stream.shares import ClassShares

REMEMBERED_ROWS = 2000  # Kept for `partial_fit`.


class CMGPClassifier(TransformerMixin, TableClassifier):
    """A short list of rules that a person can read; or, with its preset, the thesis's team.

    `X` is an array or a DataFrame, with text columns and gaps as they come. Labels are strings or
    integers, and a row without one is left out.

    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = CMGPClassifier(max_terms=4, random_state=0).fit(X, y)
    >>> model.team_.terms <= 4 and model.score(X, y) > 0.9
    True

    Args:
        preset: `"tuned"`, `"thesis"`, `"literal"` (the thesis's, with no purity gate), or a
            function `preset(toolbox, iset, rng)` that fills a toolbox.
        max_terms: The most mentions of a column in the printed team. None leaves the size to the
            evidence, which may also choose fewer.
        thrift: Multiplies the price of a rule's parts, so that more gives smaller teams. None is 1.
        generations: The most generations, T in the thesis. A class stops sooner once it is done.
        population_size: Programs that a generation breeds; under the thesis's preset, for each
            class.
        sample_size: Points drawn for each class in each generation, or None for the preset's.
        team_size: The most rules for each class. Two classes share one list of twice as many.
        class_weight: `"balanced"` makes every class count equally, and None every row. A dict
            gives the weight of each class's rows, as in scikit-learn.
        operators: What programs are made of, as for `lgp.InstructionSet`. None is the preset's.
        time_limit: Seconds after which no new generation starts, and the team so far is taken.
            The result then depends on the machine's speed.
        verbose: Whether to show a progress bar.
        random_state: The seed. It holds for DEAP's own operators too, and the global generators
            are left as they were.
        n_jobs: Processes to evaluate with; -1 is one a core. The result does not depend on it.

    Attributes:
        team_: What predicts. Print it to read it.
        front_: The teams that no other beat on both loss and terms. `with_terms` takes one.
        logbook_: DEAP's logbook, with a record for each generation of the last training.
        classes_: The labels, sorted.
        feature_importances_: Each column's share of the team. They sum to 1, unless it reads none.
    """

    memory_: stream.Examples
    trainer_: TeamLearner

    def __init__(
        self,
        preset: Any = "tuned",
        *,
        max_terms: int | None = None,
        thrift: float | None = None,
        generations: int = 100,
        population_size: int = 50,
        sample_size: int | None = None,
        team_size: int | None = None,
        class_weight: Any = "balanced",
        operators: Sequence[str | lgp.Operator] | None = None,
        time_limit: float | None = None,
        verbose: bool = False,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.preset = preset
        self.max_terms = max_terms
        self.thrift = thrift
        self.generations = generations
        self.population_size = population_size
        self.sample_size = sample_size
        self.team_size = team_size
        self.class_weight = class_weight
        self.operators = operators
        self.time_limit = time_limit
        self.verbose = verbose
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Evolve a new team.

        Args:
            X: A frame or an array, with a row for each example. It may have text and gaps.
            y: Their labels.
            sample_weight: How much each row counts. Whole numbers count as copies of the row.
        """
        preprocessor = Preprocessor.of(X)
        examples = preprocessor.learn(preprocessor.columns.read(X), y, None, sample_weight)
        preprocessor.require_two_classes()
        preprocessor.classes.require_known(self.class_weight)
        return self._start(preprocessor, examples)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Evolve for a quarter of the generations more, on these rows and a sample of earlier ones.

        New classes and categories may appear at any time. The first call is a whole `fit`.
        After `set_params`, it goes on with the new settings; if those make another kind of
        individual, it evolves a new team.

        Args:
            X: A frame or an array, with a row for each example. It may have text and gaps.
            y: Their labels.
            classes: Labels to know of before they come.
            sample_weight: As for `fit`.
        """
        is_first = not hasattr(self, "trainer_")
        preprocessor = Preprocessor.of(X) if is_first else self.preprocessor_
        rows = preprocessor.columns.read(X if is_first else self._checked(X))
        new = preprocessor.learn(rows, y, classes, sample_weight)
        if is_first:
            return self._start(preprocessor, new)
        trainer = self.trainer_.with_settings(self.get_params())
        self._train(trainer, self.memory_ + new, self.shares_)
        self.shares_.count(new.y, new.weights)  # The memory favours rare classes, so it cannot say.
        return self

    def _start(self, preprocessor: Preprocessor, examples: stream.Examples) -> Self:
        rng = private_generator(self.random_state)
        self._train(team_learner(self.get_params(), preprocessor, rng), examples, ClassShares())
        self.shares_.count(examples.y, examples.weights)
        self.preprocessor_ = preprocessor
        preprocessor.expose(self)
        return self

    def _train(self, trainer: TeamLearner, examples: stream.Examples, shares: ClassShares) -> None:
        shares.counted = trainer.retrain(examples.X, examples.y, examples.weights)
        self.trainer_, self.memory_ = trainer, examples.thinned(REMEMBERED_ROWS)
        self.shares_ = shares
        if (columns := trainer.preprocessor.columns).is_crowded(len(self.memory_)):
            columns.forget_all_but([*columns.categories_in(self.memory_.X), *trainer.categories()])

    def memberships(self, X: Any) -> np.ndarray:
        """Return how far each rule, or program, of `team_` holds on each row of `X`.

        Args:
            X: A frame or an array, with a row for each example. It may have text and gaps.

        Returns:
            An array of shape (rows, rules), from 0 to 1, in the order of the print.
        """
        return self.team_.memberships(self._checked(X)).T

    def transform(self, X: Any) -> np.ndarray:
        """Return the `memberships` of the rows `X`, as features for another model.

        A team with no rule gives one column of ones, called `(start)`, so that a pipeline goes on.

        Args:
            X: A frame or an array, with a row for each example. It may have text and gaps.
        """
        degrees = self.memberships(X).astype(float)
        return degrees if degrees.shape[1] else np.ones((len(degrees), 1))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the columns of `transform`: each rule's number and its conditions.

        Args:
            input_features: The names of the columns of `X`, which are only checked.
        """
        check_is_fitted(self)
        _check_feature_names_in(self, input_features)
        return np.array(self.trainer_.member_names() or [START], object)

    def with_terms(self, max_terms: int) -> Self:
        """Return a copy that predicts with another team from `front_`. Nothing is fitted again.

        Args:
            max_terms: The largest team with no more terms than this is taken.
        """
        arguments.whole_number("max_terms", max_terms, 1)
        if (least := self.front_["terms"].min()) > max_terms:
            raise ValueError(f"the smallest team on the front has {least} terms, not {max_terms}")
        model = copy.deepcopy(self).set_params(max_terms=max_terms)
        trainer = model.trainer_
        trainer.team = [team for team in trainer.team.front if team.terms <= max_terms][-1]
        return model

    @property
    def front_(self) -> pd.DataFrame:
        if (team := self._rule_team()) is None:
            raise AttributeError("only a team of rules has a front_")
        rows = [(each.terms, len(each), each.loss) for each in team.front]
        return pd.DataFrame(rows, columns=["terms", "rules", "loss"])

    @property
    def logbook_(self) -> tools.Logbook:
        return self._learner.logbook

    @property
    def feature_importances_(self) -> np.ndarray:
        return self._learner.importances()

    @property
    def team_(self) -> rules.RuleTeam | cmgp.Team:
        return self._learner.labelled_team()

    @property
    def _learner(self) -> TeamLearner:
        check_is_fitted(self)
        return self.trainer_
