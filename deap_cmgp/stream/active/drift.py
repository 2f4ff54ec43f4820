"""Whether the labels show that the stream is moving: then the learner's errors come in runs."""

from dataclasses import dataclass, field

import numpy as np

RECENT, HORIZON = 5, 300  # Labels in a run, and labels that the test looks back over.
STANDARD_ERRORS = 2


@dataclass
class ErrorRuns:
    """A running test of whether an error points the same way as the last few did.

    An error is the true class's indicator less the vote. Noise, overlapping classes and a
    learner's bias all give errors, but on a steady stream one says nothing about the next.

    Attributes:
        labels: How many errors were counted.
        usual: The mean error over the long run, for each class.
        recent: The mean of the last few errors, less `usual`.
        agreement: The sum of each error's product with `recent`.
        variance: What the variance of `agreement` would be on a steady stream.
    """

    labels: int = 0
    usual: np.ndarray = field(default_factory=lambda: np.zeros(0))
    recent: np.ndarray = field(default_factory=lambda: np.zeros(0))
    agreement: float = 0.0
    variance: float = 0.0

    def add(self, error: np.ndarray) -> None:
        """Count the error on one label, with an entry for each class. Older ones count less."""
        usual, recent = (np.pad(v, (0, len(error) - len(v))) for v in (self.usual, self.recent))
        product, kept = float(np.sum((error - usual) * recent)), 1 - 1 / HORIZON
        self.labels += 1
        self.agreement = kept * self.agreement + product
        self.variance = kept**2 * self.variance + product**2
        self.recent = recent + (error - usual - recent) / RECENT
        self.usual = usual + (error - usual) / min(self.labels, HORIZON)

    @property
    def shows_drift(self) -> bool:
        """Whether errors agree with the last few by more than chance would give."""
        return self.agreement > STANDARD_ERRORS * self.variance**0.5
