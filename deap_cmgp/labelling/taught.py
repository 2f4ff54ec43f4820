"""Which label each numbered row was last taught, by this workflow or in any other way.

The model itself is the authority on the rows that it holds. Its record speaks for the others.
"""

import numpy as np

from deap_cmgp.estimators import StreamClassifier
from deap_cmgp.stream import NO_ROW, UNLABELLED

MAX_RECORDED = 1_000_000  # The newest labels are kept.


def record(model: StreamClassifier, labels: dict[int, int]) -> None:
    """Add class numbers to the model's record, by row number."""
    pairs = list((dict(model.record_.taught.tolist()) | labels).items())
    model.record_.taught = np.array(pairs[-MAX_RECORDED:], np.int64).reshape(-1, 2)


def record_held_labels(model: StreamClassifier) -> None:
    """Record the labels of the numbered rows that the model holds, before it forgets them."""
    state = model.state_
    if state.seen:
        recent = state.history[state.history.labelled()]
        rows, labels = np.r_[recent.rows, state.memory.rows], np.r_[recent.labels, state.memory.y]
        record(model, dict(np.c_[rows, labels][rows != NO_ROW].tolist()))


def last_taught(model: StreamClassifier, rows: np.ndarray) -> np.ndarray:
    """Return the class that each of the numbered `rows` was last taught, or `UNLABELLED`."""
    record_held_labels(model)
    recorded = dict(model.record_.taught.tolist())
    return np.array([recorded.get(row, UNLABELLED) for row in rows.tolist()], np.int64)
