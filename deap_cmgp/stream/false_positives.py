"""Keeping to a chosen false-positive rate, by benign rows that the learner never trains on."""

from dataclasses import dataclass, field
from math import ceil

import numpy as np
from scipy.special import bdtr

from deap_cmgp.stream.memory import Examples

RISK = 0.05  # The chance that the true rate is over twice the one asked for.
EXPECTED_FALSE_POSITIVES = 4  # Rows are held out until this many of them may be flagged.
MOST_HELD = 1000
MIN_RECENT_ROWS = 8  # The fewest held-out rows that must keep to the rate by themselves.


@dataclass
class FalsePositiveLimit:
    """The share, `rate`, of the rows of class `benign` that may be given another class."""

    benign: int
    rate: float
    shift: float = field(default=0.0, compare=False)  # What is added to that class's score.

    @property
    def wanted(self) -> int:
        """How many benign rows to hold out. More would follow a change too slowly."""
        return min(ceil(EXPECTED_FALSE_POSITIVES / self.rate), max(MOST_HELD, self.needed))

    @property
    def needed(self) -> int:
        """The fewest held-out rows that can vouch for the rate."""
        return ceil(np.log(RISK) / np.log1p(-2 * self.rate))

    def doubt(self, memory: Examples) -> str | None:
        """Say why the rate cannot be vouched for yet, or return None if it can."""
        if (held := int(memory.held_out.sum())) >= self.needed:
            return None
        return (
            f"Too few benign labels to vouch for a false-positive rate of {self.rate * 100:g}%: "
            f"{held:,} are held out, and that takes {self.needed:,}. The audit will add more."
        )

    def hold_out(self, sample: Examples) -> None:
        """Mark evenly spaced benign rows of a first sample, and at most half of them."""
        benign = np.flatnonzero(sample.y == self.benign)
        n = min(self.wanted, len(benign) // 2)
        sample.held_out[benign[np.arange(n) * len(benign) // max(1, n)]] = True

    def release(self, memory: Examples) -> None:
        """Let the learner have the oldest held-out rows, once newer ones have replaced them."""
        memory.held_out[np.flatnonzero(memory.held_out)[: -self.wanted]] = False

    def shifted(self, shares: np.ndarray) -> np.ndarray:
        """Return the classes' shares of the vote, with the benign class's score moved."""
        odds = shares * np.exp(self.shift * (np.arange(shares.shape[1]) == self.benign))
        return odds / odds.sum(axis=1, keepdims=True)

    def calibrate(self, shares: np.ndarray) -> None:
        """Set `shift` so that few enough held-out rows are flagged, given their unshifted shares.

        Benign traffic may change, so the rate must also hold on the newest half of them, on the
        newest quarter, and so on. With too few of them to vouch for the rate, the shift only
        ever favours the benign class.
        """
        logs = np.log(np.maximum(shares, 1e-300))
        rivals = np.delete(logs, self.benign, axis=1).max(axis=1, initial=-np.inf)
        leads = rivals - logs[:, self.benign]
        # The most flagged rows that keep to the rate on average, and within twice it but for RISK.
        counts = np.arange(int(self.rate * (len(leads) + 1)))
        flagged = max(0, int(np.sum(bdtr(counts, len(leads), 2 * self.rate) <= RISK)) - 1)
        step = max(np.sort(leads)[-1 - flagged], 0 if len(leads) < self.needed else -np.inf)
        while len(leads := leads[len(leads) // 2 :]) >= MIN_RECENT_ROWS:
            usual = int(np.sum(bdtr(np.arange(len(leads)), len(leads), self.rate) < 0.5))
            step = max(step, np.sort(leads)[-1 - usual])
        # Scores have one decimal, so a shift that ends in 5 leaves no row on a tie.
        self.shift = (np.floor(10 * step + 0.5) + 0.5).item() / 10 if np.isfinite(step) else 0.0
