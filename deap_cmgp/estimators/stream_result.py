"""What a stream made of some rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from deap import base

from deap_cmgp import stream
from deap_cmgp.estimators.classes import Classes
from deap_cmgp.stream.learner import pad_classes


@dataclass
class StreamResult:
    """What one call of `StreamClassifier.run` did.

    Attributes:
        predictions: A label for each row.
        confidence: The chance that it is right: its entry in the model's `chances`, which the
            active method lowers on unfamiliar rows.
        novelty: How unfamiliar each row was, from 0 to 1.
        requested: The numbers of the rows whose labels were asked for, perhaps of earlier calls.
        alarms: The changes detected. Each has the `row` where it fired.
        retrains: The numbers of the rows after which the learner was retrained.
        probabilities: Each class's share of the vote, in the order of the model's `classes_`.
        wanted: The same rows as `requested`, each with its reason and worth.
    """

    predictions: np.ndarray
    confidence: np.ndarray
    novelty: np.ndarray
    requested: np.ndarray
    alarms: list[stream.Alarm]
    retrains: np.ndarray
    probabilities: np.ndarray = field(default_factory=lambda: np.empty((0, 0)), repr=False)
    wanted: list[stream.Wanted] = field(default_factory=list, repr=False)

    @classmethod
    def of(
        cls, steps: Sequence[stream.Step], classes: Classes, toolbox: base.Toolbox
    ) -> "StreamResult":
        """Join the loop's `steps`, with the labels of `classes` in place of their numbers.

        Args:
            steps: What `iterStream` yielded.
            classes: The model's labels.
            toolbox: The stream's operators.
        """
        wanted = [row for step in steps for row in step.requested]
        votes = [pad_classes(step.votes, len(classes)) for step in steps]
        predictions = np.concatenate([step.window.predictions for step in steps])
        novelty = np.concatenate([step.window.novelty for step in steps])
        chances = np.concatenate([pad_classes(step.chances, len(classes)) for step in steps])
        right = chances[np.arange(len(chances)), predictions]
        return cls(
            predictions=classes.decode(predictions),
            confidence=toolbox.temper(right, novelty) if hasattr(toolbox, "temper") else right,
            novelty=novelty,
            requested=np.array(wanted, np.int64),
            alarms=[s.alarm for s in steps if s.alarm],
            retrains=np.array([s.window.rows[-1] for s in steps if s.retrained], np.int64),
            probabilities=classes.in_order(np.concatenate(votes)),
            wanted=wanted,
        )

    def __str__(self) -> str:
        counts = f"{len(self.predictions):,} rows, {self.unfamiliar.sum():,} of them unfamiliar."
        asked = f"{len(self.requested):,} label(s) asked for, and {len(self.alarms)} alarm(s)."
        return "\n".join([f"{counts} {asked}", *map(str, self.alarms)])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))  # What IPython and notebooks show.

    @property
    def unfamiliar(self) -> np.ndarray:
        """Whether each row was unlike all the labelled ones, so that its label is a guess."""
        return self.novelty > stream.NOVEL

    @property
    def requests(self) -> pd.DataFrame:
        """The `row`, `reason` and `worth` of each request, the most useful first."""
        return request_table(self.wanted)


def request_table(wanted: Iterable[stream.Wanted]) -> pd.DataFrame:
    """Return a line for each request, in order of worth."""
    lines = sorted(((int(w), w.reason, w.worth) for w in wanted), key=lambda w: (-w[2], w[0]))
    return pd.DataFrame(lines, columns=["row", "reason", "worth"]).astype({"row": np.int64})
