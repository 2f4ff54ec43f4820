"""Keeping to a chosen false-positive rate, by benign rows that the learner never trains on."""

from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from scipy.special import bdtr

from deap_cmgp.stream.memory import Examples

RISK = 0.05  # The chance that the true rate is over twice the one asked for.
EXPECTED = 4  # Rows are held out until this many of them may be flagged.
MOST_HELD = 1000


@dataclass
class FalsePositiveLimit:
    """The share of one class's rows that may be given another class.

    Attributes:
        benign: The class's number.
        rate: The share.
    """

    benign: int
    rate: float

    @property
    def wanted(self) -> int:
        """How many benign rows to hold out. More would follow a change too slowly."""
        return min(ceil(EXPECTED / self.rate), max(MOST_HELD, self.needed))

    @property
    def needed(self) -> int:
        """The fewest held-out rows that can vouch for the rate."""
        return ceil(np.log(RISK) / np.log1p(-2 * self.rate))

    def hold_out(self, sample: Examples) -> None:
        """Mark evenly spaced benign rows of a first sample, and at most half of them."""
        benign = np.flatnonzero(sample.y == self.benign)
        n = min(self.wanted, len(benign) // 2)
        sample.held_out[benign[np.arange(n) * len(benign) // max(1, n)]] = True

    def release(self, memory: Examples) -> None:
        """Let the learner have the oldest held-out rows, once newer ones have replaced them."""
        memory.held_out[np.flatnonzero(memory.held_out)[: -self.wanted]] = False

    def apply(self, learner: Any, inputs: np.ndarray) -> None:
        """Shift the benign class's score so that few enough of the held-out `inputs` are flagged.

        With too few of them to vouch for the rate, the shift only ever favours the benign class.
        """
        if not len(inputs):
            return
        logs = np.log(np.maximum(learner.vote(inputs)[0], 1e-300))
        shifts = np.zeros(logs.shape[1]) + (learner.leaning if len(learner.leaning) else 0)
        rivals = np.delete(logs, self.benign, axis=1).max(axis=1, initial=-np.inf)
        leads = np.sort(rivals - logs[:, self.benign])[::-1]
        # The most flagged rows that keep to the rate on average, and within twice it but for RISK.
        counts = np.arange(int(self.rate * (len(leads) + 1)))
        flagged = max(0, int(np.sum(bdtr(counts, len(leads), 2 * self.rate) <= RISK)) - 1)
        step = max(leads[flagged], 0 if len(leads) < self.needed else -np.inf)
        if np.isfinite(step):
            shifts[self.benign] += (np.floor(10 * step + 1e-6) + 1) / 10  # Scores have one decimal.
            learner.lean(shifts)
