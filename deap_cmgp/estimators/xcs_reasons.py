"""What each of XCS's rules adds to a vote."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np

from deap_cmgp.estimators.explanation import START, Reason
from deap_cmgp.estimators.rule_table import Describe
from deap_cmgp.xcs.voting import ballots


def xcs_reasons(
    model: Any, X: Any, describe: Describe, columns: Sequence[int], predicted: np.ndarray | None
) -> Iterator[Reason]:
    """Yield each rule's share of the vote.

    Args:
        model: A fitted `XCSClassifier`.
        X: Rows as it takes them.
        describe: Puts a rule's intervals into words.
        columns: The position of the column that each of those conditions is on.
        predicted: If given, each row has only the rule that did most for its label. Hundreds vote.
    """
    rules, labels = model.voters(), model.preprocessor_.classes.labels
    inputs, distance = model.preprocessor_.inputs(X), model.close_distance()
    is_shared = model.population_.settings.supervised
    named, votes, floors = np.array(labels, object), [np.empty((4, 0))], np.empty(len(inputs))
    for row, x in enumerate(inputs):
        voters, rewards, holds = ballots(rules, x, is_shared, distance, model.variant == "literal")
        total = rewards.sum() + 1e-9 * len(labels)  # Each class starts at that, as in the vote.
        floors[row] = 1e-9 / total
        if predicted is not None:
            rewards = rewards * (named == predicted[row])[rules.action[voters]]
            rewards *= rewards == rewards.max(initial=0)
        own = np.array([voters, np.full(len(voters), row), holds, rewards / total])
        votes.append(own[:, rewards > 0])
    rows = np.flatnonzero(floors > 1e-8)  # Elsewhere the start is too small to show.
    for label in labels:
        yield Reason(label, START, rows, np.ones(len(rows)), floors[rows])
    table = np.hstack(votes)
    table = table[:, table[0].argsort(kind="stable")]
    slots, firsts = np.unique(table[0].astype(int), return_index=True)
    for i, (_, rows, holds, shares) in zip(slots, np.hsplit(table, firsts)[1:], strict=True):
        conditions = describe(rules.bounds[:, :, i].T.tolist())
        text = " and ".join(filter(None, conditions)) or "anything"
        read = list(compress(columns, conditions))
        yield Reason(labels[rules.action[i]], text, rows.astype(int), holds, shares, read)
