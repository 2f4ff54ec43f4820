"""Every class's score on the training rows, kept up to date as one class changes at a time."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from deap_cmgp.cmgp.archives import Execute
from deap_cmgp.cmgp.points import TrainingSet
from deap_cmgp.cmgp.rules.archive import Member
from deap_cmgp.cmgp.rules.model import ABSENT, Score
from deap_cmgp.cmgp.rules.preparing import Prepared
from deap_cmgp.cmgp.rules.running import Packed
from deap_cmgp.cmgp.rules.task import Task

MAX_SCORE = 200.0  # So that odds stay finite.


class Board:
    """The training rows, with the scores of a team.

    Args:
        training: The rows.
        scores: Each class's score so far. Classes that it lacks start with none.
        execute: Runs programs, as `toolbox.execute` does.

    Attributes:
        data: The rows, ready to train on.
        labels: The classes whose scores are learned. Of two, one is enough.
    """

    def __init__(self, training: TrainingSet, scores: list[Score], execute: Execute) -> None:
        self.data, self._present = Prepared.of(training, execute), list(training.members)
        present, scores = self._present, scores + [ABSENT] * (training.n_classes - len(scores))
        self.labels = present if len(present) > 1 else []
        if len(present) == 2:  # The rarer class is the one to describe, unless rules have begun.
            with_rules = [label for label in present if scores[label].rules]
            rarer = min(present[::-1], key=lambda label: len(training.members[label]))
            self.labels = with_rules or [rarer]
        kept = dict.fromkeys(present, Score())
        kept |= {label: scores[label] for label in self.labels if scores[label] != ABSENT}
        self.reset([kept.get(label, ABSENT) for label in range(len(scores))])

    def reset(self, scores: Sequence[Score]) -> None:
        """Give every class another score."""
        self.scores, self._column_sets = list(scores), [set(score.columns) for score in scores]
        vars(self).pop("_outputs", None)

    @cached_property
    def _outputs(self) -> tuple[np.ndarray, np.ndarray]:
        """Each class's score on each row, and its odds."""
        biases = [score.bias for score in self.scores]
        totals = Packed.joined(self.scores).totals(self.data.rows, biases)
        return totals, _odds(totals)

    def set(self, label: int, score: Score, totals: np.ndarray | None = None) -> None:
        """Give a class another score, whose `totals` on the rows may be known already."""
        (all_totals, odds), self.scores[label] = self._outputs, score
        all_totals[label] = score.total(self.data.rows) if totals is None else totals
        odds[label], self._column_sets[label] = _odds(all_totals[label]), set(score.columns)

    def task(self, label: int) -> Task:
        """Return the problem of improving one class's score."""
        (totals, odds), data = self._outputs, self.data
        others = np.log(odds[:label].sum(axis=0) + odds[label + 1 :].sum(axis=0))
        weights, scores = data.weights_for(label), totals[label].copy()
        return Task(data.rows, data.y, label, weights, others, scores, data.texts)

    def other_columns(self, label: int) -> list:
        """Return the columns that each of the other classes with rows mentions."""
        return [self._column_sets[c] for c in self._present if c != label]

    @property
    def terms(self) -> int:
        """How many times the team mentions a column."""
        return sum(len(score.columns) for score in self.scores)

    def member(self) -> Member:
        """Return the team as it is now, for the front."""
        (_, odds), y, weights = self._outputs, self.data.y, self.data.weights
        chances = odds.take(y * len(y) + np.arange(len(y))) / odds.sum(axis=0)
        loss = -(weights * np.log(chances)).sum() / weights.sum()
        return Member(self.terms, float(loss), tuple(self.scores))


def _odds(totals: np.ndarray) -> np.ndarray:
    return np.exp(totals.clip(-MAX_SCORE, MAX_SCORE))
