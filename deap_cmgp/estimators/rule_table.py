"""XCS's rules in the user's own names and units."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from deap_cmgp import xcs
from deap_cmgp.xcs.population import REWARD

SHOWN_PER_CLASS = 3

Describe = Callable[[list[tuple[float, float]]], list[str]]
"""Takes an interval for each input, and returns a condition for each column, or "" for none."""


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
