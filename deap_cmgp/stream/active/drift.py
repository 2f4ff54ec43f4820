"""Whether the labels show that the stream is moving, and which way.

On a steady stream, one mistake says nothing about the next. Under drift, mistakes come in runs, so
it pays to shift the vote towards the classes that were missed lately. Several such shifts, with
short and long memories, compete with no shift at all to predict each new label.
"""

from dataclasses import dataclass, field
from itertools import product

import numpy as np

from deap_cmgp.stream.active.settings import LATEST
from deap_cmgp.stream.state import StreamState

# Each rival forgets over so many rows, and takes such a step on each error. The first never moves.
SPANS, STEPS = np.array([(1, 0), *product((30, 120, 500), (0.3, 1, 3))]).T
_PRIOR = np.where(STEPS, 1, len(STEPS) - 1)
HORIZON = 200  # Labels over which the rivals are judged.
DOUBT = 0.1  # Drift is shown once "no shift" is believed less than this.


@dataclass
class Drift:
    """The contest between the shifts.

    Attributes:
        bias: A shift that all rivals share and none applies. It learns the learner's lasting bias,
            which is no drift.
        shifts: Each rival's own shift of each class's log odds.
        evidence: Each rival's log likelihood of the latest labels, less the first rival's.
        row: The row of the last label.
    """

    bias: np.ndarray = field(default_factory=lambda: np.zeros(0))
    shifts: np.ndarray = field(default_factory=lambda: np.zeros((len(SPANS), 0)))
    evidence: np.ndarray = field(default_factory=lambda: np.zeros(len(SPANS)))
    row: int = 0

    def add(self, votes: np.ndarray, label: int, row: int) -> None:
        """Score each rival on one label, given the unshifted votes, and let it learn from it."""
        if (added := len(votes) - len(self.bias)) < 0:
            votes = np.pad(votes, (0, -added))
        elif added:
            self.bias = np.pad(self.bias, (0, added))
            self.shifts = np.pad(self.shifts, ((0, 0), (0, added)))
        self.shifts, self.row = self._faded_to(row), row
        # No vote is taken as certain, so that one wrong label cannot decide the contest.
        chances = (votes + 1 / LATEST / len(votes)) * np.exp(self.bias + self.shifts)
        chances /= chances.sum(axis=1, keepdims=True)
        errors = (np.arange(len(votes)) == label) - chances
        ratios = chances[:, label] / chances[0, label]
        self.evidence = self.evidence * (1 - 1 / HORIZON) + np.log(ratios)
        self.shifts += STEPS[:, None] * errors
        self.bias += errors[0] / LATEST

    @property
    def beliefs(self) -> np.ndarray:
        """How far each rival is believed. At first, "no shift" counts as much as all the others."""
        if vars(self).get("_beliefs", [None])[0] is not self.evidence:
            odds = _PRIOR * np.exp(self.evidence - self.evidence.max())
            self._beliefs = self.evidence, odds / odds.sum()
        return self._beliefs[1]

    @property
    def is_shown(self) -> bool:
        """Whether the labels show drift."""
        return bool(self.beliefs[0] < DOUBT)

    def shift(self, row: int) -> np.ndarray:
        """Return the rivals' shifts at `row`, averaged by belief."""
        return (self.beliefs[:, None] * self._faded_to(row)).sum(axis=0)

    def _faded_to(self, row: int) -> np.ndarray:
        return self.shifts * np.exp(-abs(row - self.row) / SPANS)[:, None]


def leanByDrift(state: StreamState) -> None:
    """Shift each class's score towards the classes that were missed lately, if that has paid.

    The shift dies away as rows pass, so a label that comes late moves little.

    Args:
        state: Its learner's `lean` is given the shifts. A learner that has none is left alone.
    """
    if hasattr(state.learner, "lean"):
        state.learner.lean(state.part(Drift).shift(state.seen + state.spacing // 2))
