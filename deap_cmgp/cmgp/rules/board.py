"""Every class's score on the training rows, kept up to date as one class changes at a time."""

from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from deap_cmgp.cmgp.archives import Execute
from deap_cmgp.cmgp.points import TrainingSet
from deap_cmgp.cmgp.rules.archive import Member
from deap_cmgp.cmgp.rules.model import ABSENT, ONE_OFF, Score
from deap_cmgp.cmgp.rules.rows import Rows
from deap_cmgp.cmgp.rules.task import Task, guessing_loss
from deap_cmgp.compiled import kernel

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
        (
            self.rows,
            self.y,
            self.copies,
            self.weights,
            self._own_weights,
            self._texts,
            self.digest,
        ) = vars(training)["_prepared"][1]

        n_classes, present = max(len(scores), training.n_classes), list(training.members)
        self.scores = [*scores, *[ABSENT] * (n_classes - len(scores))]
        self.labels = present if len(present) > 1 else []
        if len(present) == 2:  # The rarer class is the one to describe, unless rules have begun.
            with_rules = [label for label in present if self.scores[label].rules]
            rarer = min(present[::-1], key=lambda label: len(training.members[label]))
            self.labels = with_rules or [rarer]
        self._totals, self._odds = np.empty((2, n_classes, len(self.y)))
        self._columns: list[set[int]] = [set()] * n_classes
        self._terms = [0] * n_classes
        for label, score in enumerate(self.scores):
            is_blank = score == ABSENT or label not in self.labels
            self.set(label, ABSENT if label not in present else Score() if is_blank else score)

    def set(self, label: int, score: Score, totals: np.ndarray | None = None) -> None:
        """Give a class another score, whose `totals` on the rows may be known already."""
        self.scores[label], columns = score, score.columns
        self._columns[label], self._terms[label] = set(columns), len(columns)
        self._totals[label] = score.total(self.rows) if totals is None else totals
        self._odds[label] = np.exp(self._totals[label].clip(-MAX_SCORE, MAX_SCORE))

    def task(self, label: int) -> Task:
        """Return the problem of improving one class's score.

        Class weights change whose rows count, but add no evidence. So the weights are scaled to
        give the guessing loss that the same rows would have without them.
        """
        others = self._odds[:label].sum(axis=0) + self._odds[label + 1 :].sum(axis=0)
        own, in_class = self._own_weights, self.y == label
        evidence = guessing_loss(np.bincount(in_class, own * own.sum() / np.sum(own**2)))
        weights = self.weights * evidence / guessing_loss(np.bincount(in_class, self.weights))
        scores = self._totals[label].copy()
        return Task(self.rows, self.y, label, weights, np.log(others), scores, self._texts)

    def other_columns(self, label: int) -> list:
        """Return the columns that each of the other classes with rows mentions."""
        return [self._columns[c] for c, s in enumerate(self.scores) if c != label and s != ABSENT]

    @property
    def terms(self) -> int:
        """How many times the team mentions a column."""
        return sum(self._terms)

    def member(self) -> Member:
        """Return the team as it is now, for the front."""
        chances = self._odds[self.y, np.arange(len(self.y))] / self._odds.sum(axis=0)
        loss = -np.sum(self.weights * np.log(chances)) / self.weights.sum()
        return Member(self.terms, float(loss), tuple(self.scores))


class _Prepared(NamedTuple):
    rows: Rows
    y: np.ndarray
    copies: np.ndarray
    weights: np.ndarray
    own_weights: np.ndarray
    texts: dict[int, tuple[np.ndarray, np.ndarray]]
    digest: str


def _prepared(training: TrainingSet, execute: Execute) -> _Prepared:
    kept, copies, hashes = _thinned(training)
    rows, y = Rows(training.X[kept], execute), training.y[kept]
    weights, own = _balanced(training, kept, copies), _relative(training.weights[kept])
    texts = {column: _coded(rows.columns[column]) for column in training.text_columns}
    digest = blake2b(b"".join(map(np.ndarray.tobytes, (hashes, y, weights)))).hexdigest()
    return _Prepared(rows, y, copies, weights, own, texts, digest)


def _thinned(training: TrainingSet) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return evenly spaced rows of each class, how many each stands for, and its cells' hash."""
    sizes = np.sort([len(rows) for rows in training.members.values()])
    room = (MAX_ROWS - (np.cumsum(sizes) - sizes)) // np.arange(len(sizes), 0, -1)
    most = max(1, room[np.argmax(sizes > room)]) if sizes.sum() > MAX_ROWS else MAX_ROWS
    kept, copies = [], []
    for members in training.members.values():
        rows = members[np.linspace(0, len(members) - 1, min(most, len(members)), dtype=int)]
        kept.append(rows)
        copies.append(np.full(len(rows), len(members) / len(rows)))
    rows = np.concatenate(kept)
    # Sorting by a hash of the cells shuffles the rows, in one way whatever their order was.
    hashes = _hashes(np.ascontiguousarray(training.X, np.float64).view(np.uint64), rows)
    order = np.lexsort((training.y[rows], hashes))
    return rows[order], np.concatenate(copies)[order], hashes[order]


@kernel
def _hashes(bits: np.ndarray, rows: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(rows), np.uint64)
    for i in range(len(rows)):
        for column in range(bits.shape[1]):
            cell = bits[rows[i], column]
            mixed = (cell ^ cell >> np.uint64(29)) * (np.uint64(2 * column) + _GOLDEN)
            hashes[i] += mixed ^ mixed >> np.uint64(32)
        hashes[i] *= _MIXER
    return hashes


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
