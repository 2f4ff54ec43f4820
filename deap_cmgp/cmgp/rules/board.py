"""Every class's score on the training rows, kept up to date as one class changes at a time."""

from collections.abc import Sequence
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from deap_cmgp.cmgp.archives import Execute
from deap_cmgp.cmgp.points import TrainingSet
from deap_cmgp.cmgp.rules.archive import Member
from deap_cmgp.cmgp.rules.model import ABSENT, ONE_OFF, Score
from deap_cmgp.cmgp.rules.rows import Rows
from deap_cmgp.cmgp.rules.running import Packed
from deap_cmgp.cmgp.rules.task import Task, guessing_loss
from deap_cmgp.compiled import bare_kernel

MAX_ROWS = 20_000  # A larger training set is thinned to this, its largest classes most.
MAX_SCORE = 200.0  # So that odds stay finite.
LEAST_WEIGHT = 1e-9  # As a share of the largest, so that products of weights stay above 0.
# A column of text is an identifier if it has this many categories, and this many for each row.
IDENTIFIERS, DISTINCT = 50, 0.9
_GOLDEN, _MIXER = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)


class Board:
    """The training rows, with the scores of a team.

    Args:
        training: The rows.
        scores: Each class's score so far. Classes that it lacks start with none.
        execute: Runs programs, as `toolbox.execute` does.

    Attributes:
        labels: The classes whose scores are learned. Of two, one is enough.
        copies: How many rows of the training set each of `rows` stands for.
        digest: Differs between training sets.
    """

    def __init__(self, training: TrainingSet, scores: list[Score], execute: Execute) -> None:
        # A training reads its rows more than once, and they take a while to prepare.
        if vars(training).get("_prepared", [None])[0] is not execute:
            vars(training)["_prepared"] = execute, _prepared(training, execute)
        self._prepared: _Prepared = vars(training)["_prepared"][1]
        self.rows, self.y, self.copies, self.weights, self.digest = self._prepared[:5]

        n_classes, present = max(len(scores), training.n_classes), list(training.members)
        self.scores = [*scores, *[ABSENT] * (n_classes - len(scores))]
        self._present = present
        self.labels = present if len(present) > 1 else []
        if len(present) == 2:  # The rarer class is the one to describe, unless rules have begun.
            with_rules = [label for label in present if self.scores[label].rules]
            rarer = min(present[::-1], key=lambda label: len(training.members[label]))
            self.labels = with_rules or [rarer]
        blank = {label: Score() for label in present}
        learned = {label: self.scores[label] for label in self.labels}
        blank |= {label: score for label, score in learned.items() if score != ABSENT}
        self.reset([blank.get(label, ABSENT) for label in range(n_classes)])

    def reset(self, scores: Sequence[Score]) -> None:
        """Give every class another score."""
        self.scores, self._columns = list(scores), [score.columns for score in scores]
        vars(self).pop("_outputs", None)

    @cached_property
    def _outputs(self) -> tuple[np.ndarray, np.ndarray]:
        """Each class's score on each row, and its odds."""
        totals = Packed(self.scores).totals(self.rows, [score.bias for score in self.scores])
        return totals, _odds(totals)

    def set(self, label: int, score: Score, totals: np.ndarray | None = None) -> None:
        """Give a class another score, whose `totals` on the rows may be known already."""
        (all_totals, odds), self.scores[label] = self._outputs, score
        all_totals[label] = score.total(self.rows) if totals is None else totals
        odds[label], self._columns[label] = _odds(all_totals[label]), score.columns

    def task(self, label: int) -> Task:
        """Return the problem of improving one class's score.

        Class weights change whose rows count, but add no evidence. So the weights are scaled to
        give the guessing loss that the same rows would have without them.
        """
        (totals, odds), weights = self._outputs, self._prepared.by_label
        if label not in weights:
            in_class = self.y == label
            evidence = guessing_loss(self._prepared.own_weights, in_class)
            weights[label] = evidence / guessing_loss(self.weights, in_class)
        others = np.log(odds[:label].sum(axis=0) + odds[label + 1 :].sum(axis=0))
        scaled, texts = self.weights * weights[label], self._prepared.texts
        return Task(self.rows, self.y, label, scaled, others, totals[label].copy(), texts)

    def other_columns(self, label: int) -> list:
        """Return the columns that each of the other classes with rows mentions."""
        return [self._columns[c] for c in self._present if c != label]

    @property
    def terms(self) -> int:
        """How many times the team mentions a column."""
        return sum(map(len, self._columns))

    def member(self) -> Member:
        """Return the team as it is now, for the front."""
        odds = self._outputs[1]
        chances = odds.take(self._prepared.own_cells) / odds.sum(axis=0)
        loss = -(self.weights * np.log(chances)).sum() / self.weights.sum()
        return Member(self.terms, float(loss), tuple(self.scores))


def _odds(totals: np.ndarray) -> np.ndarray:
    return np.exp(totals.clip(-MAX_SCORE, MAX_SCORE))


class _Prepared(NamedTuple):
    rows: Rows
    y: np.ndarray
    copies: np.ndarray
    weights: np.ndarray
    digest: str
    own_weights: np.ndarray
    texts: dict[int, tuple[np.ndarray, np.ndarray]]
    own_cells: np.ndarray  # Each row's place in a flattened table of classes by rows.
    by_label: dict[int, float]  # What each class's task multiplies the weights by, once known.


def _prepared(training: TrainingSet, execute: Execute) -> _Prepared:
    kept, copies, hashes = _thinned(training)
    rows, y = Rows(training.X.take(kept, 0), execute), training.y[kept]
    weights, own = _balanced(training, kept, copies), _relative(training.weights[kept])
    own *= own.sum() / np.sum(own**2)
    texts = {column: _coded(rows.columns[column]) for column in training.text_columns}
    digest = sha256(b"".join(map(np.ndarray.tobytes, (hashes, y, weights)))).hexdigest()
    return _Prepared(
        rows, y, copies, weights, digest, own, texts, y * len(y) + np.arange(len(y)), {}
    )


def _thinned(training: TrainingSet) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return evenly spaced rows of each class, how many each stands for, and its cells' hash."""
    rows, copies = np.flatnonzero(training.weights > 0), np.ones(training.n_classes)
    if len(rows) > MAX_ROWS:
        sizes, kept = np.sort([len(rows) for rows in training.members.values()]), []
        room = (MAX_ROWS - (np.cumsum(sizes) - sizes)) // np.arange(len(sizes), 0, -1)
        for label, members in training.members.items():
            n = min(max(1, room[np.argmax(sizes > room)]), len(members))
            kept.append(members[np.linspace(0, len(members) - 1, n, dtype=int)])
            copies[label] = len(members) / n
        rows = np.concatenate(kept)
    # Sorting by a hash of the cells shuffles the rows, in one way whatever their order was.
    hashes = np.zeros(len(rows), np.uint64)
    _hash(np.ascontiguousarray(training.X, np.float64).view(np.uint64), rows, hashes)
    order = np.lexsort((training.y[rows], hashes))
    return rows[order], copies[training.y[rows[order]]], hashes[order]


@bare_kernel
def _hash(bits: np.ndarray, rows: np.ndarray, hashes: np.ndarray) -> None:
    for i in range(len(rows)):
        for column in range(bits.shape[1]):
            cell = bits[rows[i], column]
            mixed = (cell ^ cell >> np.uint64(29)) * (np.uint64(2 * column) + _GOLDEN)
            hashes[i] += mixed ^ mixed >> np.uint64(32)
        hashes[i] *= _MIXER


def _balanced(training: TrainingSet, kept: np.ndarray, copies: np.ndarray) -> np.ndarray:
    y, weights = training.y[kept], _relative(training.weights[kept]) * copies
    if training.class_weights is not None:
        return weights * _relative(np.asarray(training.class_weights)[y])
    return weights / np.bincount(y, weights)[y]


def _relative(weights: np.ndarray) -> np.ndarray:
    return np.maximum(weights / weights.max(), LEAST_WEIGHT)


def _coded(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    keys, codes, counts = np.unique(cells, return_inverse=True, return_counts=True)
    if len(keys) >= max(IDENTIFIERS, DISTINCT * len(cells)):
        # Those that occur once count as one category, so there is no set to memorise.
        keys = np.append(ONE_OFF, keys[counts > 1])
        codes = np.where(counts > 1, np.cumsum(counts > 1), 0)[codes]
    return keys, codes.astype(np.int32)
