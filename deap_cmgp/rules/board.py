"""Every class's score on the training rows, kept up to date as one class changes at a time."""

from math import inf, log

import numpy as np
from deap import base

from deap_cmgp.rules.draft import Draft
from deap_cmgp.rules.features import Features
from deap_cmgp.rules.model import ABSENT, Score
from deap_cmgp.rules.prices import Limits, Prices
from deap_cmgp.rules.state import Member, RuleState
from deap_cmgp.rules.task import Task
from deap_cmgp.rules.tracing import scores_of
from deap_cmgp.rules.training import TrainingSet


class Board:
    """A scoreboard: each class's rules, and their score on every training row.

    Rows are weighted by the square roots of their class weights, and the rest of those is added to
    the scores as log odds. With the whole weights, a rare class's few rows would claim far more
    room than they show; with none, the rules would serve the common classes.

    Args:
        state: The run. It starts anew if `training` is new to it, and its scores are kept current.
        toolbox: Its `execute`, `limits` and `archive` are used.
        training: The rows.

    Attributes:
        labels: The classes whose scores are learned. Of two, one is enough.
        drafts: The score of each class that has rows, as the steps take it.
    """

    def __init__(self, state: RuleState, toolbox: base.Toolbox, training: TrainingSet) -> None:
        self._state, self._training = state, training
        present = np.flatnonzero(training.sizes).tolist()
        scores = _inherited(state.scores, training, toolbox.limits)
        self.labels = present if len(present) > 1 else []
        if len(present) == 2:  # The rarer class is the one to describe, unless rules have begun.
            with_rules = [label for label in present if scores[label].rules]
            self.labels = with_rules or [min(reversed(present), key=lambda c: training.sizes[c])]
        kept = dict.fromkeys(present, Score())
        kept |= {label: scores[label] for label in self.labels if scores[label] != ABSENT}
        before, state.scores = state.scores, [kept.get(c, ABSENT) for c in range(len(scores))]
        self._weigh_rows(training)

        features = Features(training, toolbox.execute)
        self._rows = np.arange(len(training), dtype=np.uint32)
        self.drafts = {label: Draft.of(state.scores[label], features) for label in present}
        self._scores, self._tasks = dict[int, np.ndarray](), dict[int, Task]()
        self._odds = np.zeros((len(training.sizes), len(training)))
        for label, draft in self.drafts.items():
            self._set(label, scores_of(draft, self._rows))

        if state.trained_on != training.digest or state.scores != before:  # The search starts anew.
            state.inherits = any(score.rules for score in state.scores)
            state.trained_on, state.front = training.digest, []
            state.idle = {label: 0 for label in self.labels if scores[label] == ABSENT}
            state.waiting = [label for label in self.labels if label not in state.idle]
            toolbox.archive(state.front, self.member())

    def _weigh_rows(self, training: TrainingSet) -> None:
        """Class weights change whose rows count, but are scaled so that they add no evidence."""
        roots, sizes = np.sqrt(training.class_weights), training.sizes
        weighted = {label: _guessing_loss(sizes * roots, label) for label in self.labels}
        scale = sum(_guessing_loss(sizes, c) for c in self.labels) / (sum(weighted.values()) or 1)
        self._priors, self._weights = -np.log(roots), scale * training.counts * roots[training.y]
        self._evidence = {label: scale * loss for label, loss in weighted.items()}

    def _set(self, label: int, scores: np.ndarray) -> None:
        self._scores[label], self._tasks = scores, {}
        np.exp(scores.clip(-200, 200) + self._priors[label], out=self._odds[label], dtype=float)

    def task(self, label: int) -> Task:
        """Return the problem of improving one class's score.

        Args:
            label: The class.
        """
        if label not in self._tasks:
            odds, targets = self._odds, np.empty((3, len(self._rows)), np.float32)
            others = odds[:label].sum(axis=0) + odds[label + 1 :].sum(axis=0)
            targets[0], targets[1] = self._training.y == label, self._weights
            targets[2] = np.log(others) - self._priors[label]
            problem = self.drafts[label].features, self._evidence[label], len(self.labels)
            self._tasks[label] = Task(*problem, self._rows, targets, self._scores[label])
        return self._tasks[label]

    def offer(self, label: int, draft: Draft, prices: Prices) -> bool:
        """Give a class other rules if they lower its loss plus price, and say whether they did.

        Args:
            label: The class.
            draft: The rules.
            prices: What rules cost.
        """
        if not prices.allow(draft):
            return False
        current, task, score = self.drafts[label], self.task(label), draft.score()
        draft = Draft.of(score, draft.features)  # With its formulas' new constants written in.
        outcome = task.under(draft)
        gain = task.loss + prices.of(current) - outcome.loss - prices.of(draft)
        needs_clear_gain = self._state.inherits and len(draft.columns) >= len(current.columns) > 0
        if not gain > (prices.change if needs_clear_gain else 0):
            return False
        self._state.scores[label], self.drafts[label] = score, draft
        self._set(label, outcome.scores)
        self._tasks[label] = outcome
        return True

    @property
    def terms(self) -> int:
        """How many times the team mentions a column."""
        return sum(len(draft.columns) for draft in self.drafts.values())

    def member(self) -> Member:
        """Return the team as it is now, as a member of the Pareto front of size and loss."""
        loss = self._training.mean_loss(self._odds, np.exp(-self._priors))
        return Member(self.terms, loss, tuple(self._state.scores))


def _inherited(earlier: list[Score], training: TrainingSet, limits: Limits) -> list[Score]:
    """Return the score that each class starts from, which is `ABSENT` if it starts afresh."""
    scores = [_without_rare(score, training) for score in earlier]
    scores += [ABSENT] * (len(training.sizes) - len(scores))
    present = np.flatnonzero(training.sizes).tolist()
    # Under a limit on terms, the old classes may have left none for a new one.
    lacks_room = limits.max_terms < inf and any(scores[label] == ABSENT for label in present)
    if lacks_room or not limits.allow(scores, len(present)):
        return [ABSENT] * len(scores)
    return scores


def _without_rare(score: Score, training: TrainingSet) -> Score:
    """Drop the rules that name a value which has since proved to be a rare one of very many."""
    rules = (r for r in score.rules if not any(training.is_rare(*pair) for pair in r.categories))
    return Score(score.bias, tuple(rules))


def _guessing_loss(sizes: np.ndarray, label: int) -> float:
    """Return the log loss of giving every row the class's share."""
    own, rest = float(sizes[label]), float(sizes[:label].sum() + sizes[label + 1 :].sum())
    return own * log(1 + rest / own) + rest * log(1 + own / rest)
