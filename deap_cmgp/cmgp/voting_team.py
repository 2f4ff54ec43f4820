"""A small team, whose programs vote with weights."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_cmgp.cmgp.archives import Archive, Candidates, Execute
from deap_cmgp.cmgp.points import TrainingSet
from deap_cmgp.cmgp.team import Team
from deap_cmgp.cmgp.vote import fit_vote, vote_gain
from deap_cmgp.cmgp.wrappers import exp_floored
from deap_cmgp.compiled import kernel

MAX_ROWS = 20_000  # A larger training set is sampled down to this.
MAX_ROW_WEIGHT = 50.0  # So that a class of one mislabelled row does not get a full share.


@dataclass(repr=False)
class VotingTeam(Team):
    """A class scores its bias plus its programs' weighted memberships; a softmax follows."""

    weights: np.ndarray
    biases: np.ndarray

    def check(self) -> None:
        super().check()
        if self.weights.shape != (len(self),) or self.biases.shape != (self.n_classes,):
            raise ValueError("a vote needs a weight for each program and a bias for each class")

    def scores(self, log_memberships: np.ndarray) -> np.ndarray:
        return _scores(
            exp_floored(log_memberships), self.wrappers.labels, self.weights, self.biases
        )

    def influence(self) -> np.ndarray:
        return self.weights

    def describe_rule(self) -> str:
        return "A class scores its bias plus its weighted memberships, and the highest score wins."

    def describe_class(self, label: int) -> str:
        return f", bias {self.biases[label]:.3g}"

    def describe_member(self, index: int) -> str:
        return f"{self.weights[index]:.3g} * {super().describe_member(index)}"


@kernel
def _scores(
    membership: np.ndarray, labels: np.ndarray, weights: np.ndarray, biases: np.ndarray
) -> np.ndarray:
    # Not a matrix product, whose last bits depend on how many rows it is given.
    scores = np.empty((len(biases), membership.shape[1]))
    for label in range(len(biases)):
        scores[label] = biases[label]
    for j in range(len(labels)):
        score, weight, member = scores[labels[j]], weights[j], membership[j]
        for i in range(len(member)):
            score[i] += weight * member[i]
    return scores


def teamByVote(
    archives: Sequence[Archive],
    training: TrainingSet,
    execute: Execute,
    *,
    max_per_class: int | None = None,
    min_gain: float = 0.3,
    penalty: float = 0.2,
    class_weights: Sequence[float] | None = None,
    rng: Any = random,
) -> VotingTeam:
    """Choose a team from the archives by forward selection, and fit its vote.

    Args:
        archives: Every class's archive.
        training: The rows to choose on.
        execute: Runs programs, as `toolbox.execute` does.
        max_per_class: The most programs for one class. By default it is 5, and grows to 12 where
            there are 500 rows for each.
        min_gain: A class's second and later programs must lower the summed log loss by this much,
            or in proportion less on under 1,000 rows, where one perfect program may be luck.
        penalty: The strength of the penalty on squared weights.
        class_weights: The weight of each class's rows. By default, every class counts equally.
        rng: Samples a large training set.
    """
    points, row_weights = _weighted_rows(training, class_weights, rng)
    pool = Candidates.from_archives(archives, points, execute)
    labels, in_class = pool.wrappers.labels, points.y == np.arange(len(archives))[:, None]
    chosen, weights, biases = np.empty(0, np.int64), np.empty(0), np.zeros(len(archives))

    def refit(sweeps: int) -> np.ndarray:
        members = pool.membership[chosen], labels[chosen]
        return fit_vote(*members, points.y, row_weights, weights, biases, penalty, sweeps)

    # A class whose every row has been corrected or forgotten gets no program.
    classes = np.intersect1d(labels, points.y).tolist() or labels[:1].tolist()
    min_gain *= min(1, len(points) / 1000)
    for seat in range(max_per_class or np.clip(len(training) // 500, 5, 12)):
        gains = vote_gain(pool.membership, labels, in_class - refit(2), row_weights)
        gains[chosen] = -1
        best = [np.argmax(np.where(labels == label, gains, -1)) for label in classes]
        joining = [j for j in dict.fromkeys(best) if not seat or gains[j] > min_gain]
        if not joining:
            break
        chosen, weights = np.append(chosen, joining), np.append(weights, np.zeros(len(joining)))
    refit(8)

    # The weightiest first. A program that lost all its weight goes, unless it is its class's last.
    order = np.lexsort((-weights, labels[chosen]))
    order = order[(weights[order] > 0) | (np.diff(labels[chosen][order], prepend=-1) > 0)]
    team = pool[chosen[order]]
    return VotingTeam(team.programs, team.wrappers, len(archives), execute, weights[order], biases)


def _weighted_rows(
    training: TrainingSet, class_weights: Sequence[float] | None, rng: Any
) -> tuple[Any, np.ndarray]:
    points, weights = training[:], training.weights
    if len(training) > MAX_ROWS:
        most = max(1, MAX_ROWS // len(training.members))
        drawn = [
            (rows, weights[rows])
            if len(rows) <= most
            else (training.draw(c, most, rng), np.ones(most))
            for c, rows in training.members.items()
        ]
        rows, weights = map(np.concatenate, zip(*drawn, strict=True))
        points = training[rows]
    totals = np.bincount(points.y, weights, training.n_classes)
    shares = (totals > 0) * 1.0
    if class_weights is not None:
        shares = np.bincount(training.y, training.weights) * class_weights[: training.n_classes]
    effective_rows = weights.sum() ** 2 / np.sum(weights**2)
    factors = shares / shares.sum() * effective_rows / np.where(totals > 0, totals, 1)
    return points, weights * np.minimum(factors, MAX_ROW_WEIGHT)[points.y]
