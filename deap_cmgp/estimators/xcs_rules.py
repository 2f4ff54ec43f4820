"""XCS's rules for a reader: in the user's names and units, and what each adds to a vote."""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from deap_cmgp import xcs
from deap_cmgp.estimators.explanation import START, Reason
from deap_cmgp.xcs.population import REWARD
from deap_cmgp.xcs.voting import ballots

SHOWN_PER_CLASS = 3
BLOCK = 4096  # About the most shuffled rows in one vote.

# Takes an interval for each input, and returns a condition for each column, or "" for none.
Describe = Callable[[list[tuple[float, float]]], list[str]]


class RuleTable:
    """The rules that expect a reward for their class, by class, with the most proven first.

    Its print is the short list, if there is one. `to_frame` has the whole population.

    Args:
        rules: The population.
        describe: Puts intervals into words.
        labels: The classes' names.
        short: Returns the short list, or None.

    Attributes:
        preface: What the print says first.
    """

    def __init__(
        self,
        rules: xcs.Rules,
        describe: Describe,
        labels: Sequence[Any],
        short: Callable[[], xcs.ShortList | None] = lambda: None,
    ) -> None:
        order = np.lexsort((-rules.fitness * rules.experience, rules.action))
        self._rules = rules.take(order[rules.prediction[order] > REWARD / 2])
        self.describe, self._labels, self._short = describe, labels, short
        self.preface = ""

    def __len__(self) -> int:
        return self._rules.size

    def __repr__(self) -> str:
        return f"<RuleTable of {len(self)} rules>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))  # What IPython and notebooks show.

    def __str__(self) -> str:
        rules = self._most_proven() if self._short() is None else self._listed()
        return f"{self.preface}\n\n{rules}".lstrip()

    def _listed(self) -> str:
        lines = ["The first rule that matches a row gives its class.", "", " rows  right  rule"]
        for label, condition, coverage, accuracy in self.short_list().to_numpy():
            text = f"{label} if {condition}" if condition else f"{label} otherwise"
            right = f"{accuracy:.0%}" if coverage else "-"
            lines.append(f"{coverage:5.1%}  {right:>5}  {text}")
        whole = f"This sums up {len(self):,} rules, which vote in `predict`. `to_frame` lists them."
        return "\n".join([*lines, "", whole])

    def short_list(self) -> pd.DataFrame:
        """Return the short list in order: each rule's class, condition, coverage and accuracy."""
        if (short := self._short()) is None:
            raise ValueError("this model kept no rows to make a short list from; fit it again")
        conditions = (self.describe(ends.tolist()) for ends in short.bounds.T)
        return pd.DataFrame(
            {
                "class": [self._labels[label] for label in short.classes],
                "condition": [" and ".join(filter(None, texts)) for texts in conditions],
                "coverage": short.coverage,
                "accuracy": short.accuracy,
            }
        )

    def _most_proven(self) -> str:
        rules = self._rules
        lines = [f"{len(self):,} rules. These are each class's {SHOWN_PER_CLASS} most proven."]
        for label in np.unique(rules.action):
            for i in np.flatnonzero(rules.action == label)[:SHOWN_PER_CLASS]:
                record = f"reward {rules.prediction[i]:.0f}, experience {rules.experience[i]:,}"
                condition = "\n  and ".join(self._conditions(i)) or "anything"
                lines += ["", f"class {self._labels[label]} ({record})", f"   if {condition}"]
        return "\n".join(lines)

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each rule: its class, its condition and XCS's estimates for it."""
        estimates = ("prediction", "error", "fitness", "experience", "numerosity")
        return pd.DataFrame(
            {
                "class": [self._labels[label] for label in self._rules.action],
                "condition": [" and ".join(self._conditions(i)) for i in range(len(self))],
                **{name: getattr(self._rules, name) for name in estimates},
            }
        )

    def _conditions(self, rule: int) -> list[str]:
        return [text for text in self.describe(self._rules.bounds[:, :, rule].T.tolist()) if text]


def xcs_reasons(
    model: Any, X: Any, describe: Describe, columns: Sequence[int], predicted: np.ndarray | None
) -> Iterator[Reason]:
    """Yield each rule's share of the vote of `model`, an `XCSClassifier`, on the rows `X`.

    `columns` has the position of the column of each condition that `describe` gives. Hundreds of
    rules vote, so given the `predicted` labels, a row has only the one that did most for its label.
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


def shuffling_importances(voters: xcs.Rules, scaler: Any, vote: Callable[..., Any]) -> np.ndarray:
    """Return each column's share of how much the `vote` changes when a column is shuffled."""
    say, totals = voters.fitness * voters.prediction, np.zeros(len(scaler.scales))
    if not say.sum():
        return totals
    # A shared model keeps no rows, so points from inside its rules stand in for them.
    rng, n = np.random.default_rng(0), np.clip(50_000 // len(totals), 20, 500)
    low, high = voters.bounds[:, :, rng.choice(len(say), n, p=say / say.sum())]
    points = (low + (high - low) * rng.random(low.shape, np.float32)).T.copy()
    votes, others, sources = vote(points), np.roll(points, 1, axis=0), np.array(scaler.sources)
    varying = np.flatnonzero([scale.low < scale.high for scale in scaler.scales])
    # Many columns in one vote, since each vote reads all the rules.
    for columns in np.array_split(varying, -(-len(varying) * n // BLOCK) or 1):
        shuffled = np.where(sources == columns[:, None, None], others, points)
        after = vote(shuffled.reshape(-1, len(sources)))
        totals[columns] = np.sum((after.reshape(-1, *votes.shape) - votes) ** 2, axis=(1, 2))
    return totals / (totals.sum() or 1)
