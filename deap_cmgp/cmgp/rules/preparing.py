"""A training set as the default learner reads it: thinned, shuffled, weighted and coded."""

from hashlib import sha256

import numpy as np

from deap_cmgp.cmgp.archives import Execute
from deap_cmgp.cmgp.points import TrainingSet
from deap_cmgp.cmgp.rules.model import ONE_OFF
from deap_cmgp.cmgp.rules.rows import Rows
from deap_cmgp.cmgp.rules.task import guessing_loss
from deap_cmgp.compiled import bare_kernel

MAX_ROWS = 20_000  # A larger training set is thinned to this, its largest classes most.
LEAST_WEIGHT = 1e-9  # As a share of the largest, so that products of weights stay above 0.
# A column of text is an identifier if it has this many categories, and this many for each row.
IDENTIFIERS, DISTINCT = 50, 0.9
_GOLDEN, _MIXER = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)


class Prepared:
    """The rows that are trained on.

    Attributes:
        rows: Their cells.
        y: Their classes.
        copies: How many rows of the training set each stands for.
        weights: Each one's weight in the loss.
        texts: For each column of categories, the categories, and each row's index among them.
        digest: Differs between training sets.
    """

    def __init__(self, training: TrainingSet, execute: Execute) -> None:
        kept, self.copies, hashes = _thinned(training)
        self.rows, self.y = Rows(training.X.take(kept, 0), execute), training.y[kept]
        self.weights = _balanced(training, kept, self.copies)
        self.texts = {i: _coded(self.rows.columns[i]) for i in training.text_columns}
        contents = map(np.ndarray.tobytes, (hashes, self.weights))
        self.digest = sha256(b"".join(contents)).hexdigest()
        own = _relative(training.weights[kept])
        self._own_weights, self._scales = own * (own.sum() / np.sum(own**2)), dict[int, float]()

    @classmethod
    def of(cls, training: TrainingSet, execute: Execute) -> "Prepared":
        """Prepare a training set only once, however often a training reads it."""
        if training.prepared is None or training.prepared.rows.execute is not execute:
            training.prepared = cls(training, execute)
        return training.prepared

    def weights_for(self, label: int) -> np.ndarray:
        """Return the weights for one class's task.

        Class weights change whose rows count, but add no evidence. So the weights are scaled to
        give the guessing loss that the same rows would have without them.
        """
        if label not in self._scales:
            evidence = guessing_loss(self._own_weights, in_class := self.y == label)
            self._scales[label] = evidence / guessing_loss(self.weights, in_class)
        return self.weights * self._scales[label]


def _thinned(training: TrainingSet) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return evenly spaced rows of each class, how many each stands for, and its hash."""
    rows, copies = np.flatnonzero(training.weights > 0), np.ones(training.n_classes)
    if len(rows) > MAX_ROWS:
        sizes, kept = np.sort([len(rows) for rows in training.members.values()]), []
        room = (MAX_ROWS - (np.cumsum(sizes) - sizes)) // np.arange(len(sizes), 0, -1)
        for label, members in training.members.items():
            n = min(max(1, room[np.argmax(sizes > room)]), len(members))
            kept.append(members[np.linspace(0, len(members) - 1, n, dtype=int)])
            copies[label] = len(members) / n
        rows = np.concatenate(kept)
    # Sorting by a hash of class and cells shuffles the rows, in one way whatever their order was.
    hashes = training.y[rows].astype(np.uint64)
    _hash(np.ascontiguousarray(training.X, np.float64).view(np.uint64), rows, hashes)
    order = hashes.argsort()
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
