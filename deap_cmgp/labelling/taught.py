"""Which label each row was last taught, by this workflow or in any other way.

The model itself is the authority on the rows that it holds. Its record speaks for the others.
"""

from collections import defaultdict

import numpy as np

from deap_cmgp.estimators import StreamClassifier
from deap_cmgp.stream import NO_ROW, UNLABELLED
from deap_cmgp.stream.memory import as_key

MAX_RECORDED = 1_000_000  # The newest labels are kept.


def record(model: StreamClassifier, labels: dict[int, int]) -> None:
    """Add class numbers to the model's record, by key."""
    pairs = list((dict(model.record_.taught.tolist()) | labels).items())
    model.record_.taught = np.array(pairs[-MAX_RECORDED:], np.int64).reshape(-1, 2)


def record_held_labels(model: StreamClassifier) -> None:
    """Record the labels of the numbered rows that the model holds, before it forgets them."""
    state = model.state_
    if state.seen:
        recent = state.history[state.history.labelled()]
        rows, labels = np.r_[recent.rows, state.memory.rows], np.r_[recent.labels, state.memory.y]
        record(model, dict(np.c_[rows, labels][rows != NO_ROW].tolist()))


def last_taught(
    model: StreamClassifier, keys: list[int], contents: np.ndarray, offered: np.ndarray
) -> np.ndarray:
    """Return the class that each key was last taught, or `UNLABELLED`."""
    record_held_labels(model)
    recorded = dict(model.record_.taught.tolist())
    labels = np.array([recorded.get(key, UNLABELLED) for key in keys])

    # A row with no number is paired with a remembered example that has its cells.
    memory = model.state_.memory[model.state_.memory.rows == NO_ROW]
    unpaired = defaultdict(list)
    for example, x in enumerate(memory.X):
        unpaired[as_key(x)].append(example)
    twins = {i: unpaired[as_key(contents[i])] for i, key in enumerate(keys) if key < 0}
    for wanted in (labels.copy(), offered, None):  # Its recorded class, its offered one, or any.
        for i, examples in list(twins.items()):
            if fits := [e for e in examples if wanted is None or memory.y[e] == wanted[i]]:
                examples.remove(example := fits[-1])
                del twins[i]
                is_doubted = wanted is offered and memory.trust[example] < 1
                labels[i] = UNLABELLED if is_doubted else memory.y[example]
    return labels
