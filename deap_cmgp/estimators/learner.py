"""The one protocol through which the estimators, storage and the commands see a learner."""

from collections.abc import Collection, Iterable
from typing import Protocol

import numpy as np
import pandas as pd

from deap_cmgp import cmgp, rules, stream
from deap_cmgp.estimators.explanation import Reason
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.estimators.xcs_rules import RuleTable


class TableLearner(stream.Learner, Protocol):
    """Votes on rows of cells, learns from them, and explains a vote. It encodes them as it needs.

    The methods with a body are what only some learners offer.
    """

    preprocessor: Preprocessor

    def reasons(self, table: pd.DataFrame, predicted: np.ndarray | None) -> Iterable[Reason]:
        """Return what its rules add to each class's score.

        Given the `predicted` labels, it may leave out all but the rule that did most for each.
        """

    def importances(self) -> np.ndarray:
        """Return each column's share of what it has learned."""

    def class_weights(self) -> list[float] | None:
        """Return the weight of each class's rows, or None if the classes count equally."""

    def labelled_team(self) -> cmgp.Team | rules.RuleTeam:
        """Return its team, ready to print in the user's own names and to take their tables."""
        raise AttributeError("only CMGP has a team_; see estimator_")

    def rule_team(self) -> rules.RuleTeam | None:
        """Return `labelled_team` if that is of rules, which alone can be exported."""
        return None

    def favouring(self, label: int, points: float) -> "TableLearner":
        """Return a copy to print and explain, in which one class starts higher by `points`."""
        raise ValueError("false_positive_rate needs the default learner, whose rules have scores")

    def rule_table(self) -> RuleTable:
        """Return XCS's rules, in the user's own names and units."""
        raise AttributeError("only XCS has rules_, once it has seen two classes")

    def categories(self) -> Collection[float]:
        """Return the fingerprints of the categories whose texts it may still need."""
        return ()
