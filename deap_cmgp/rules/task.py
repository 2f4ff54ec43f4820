"""One class's part of the problem, while the other classes' scores stay as they are."""

import numpy as np

from deap_cmgp.compiled import summing_kernel
from deap_cmgp.lgp.elementary import exp, log_abs
from deap_cmgp.rules.draft import Draft
from deap_cmgp.rules.features import Features
from deap_cmgp.rules.tracing import scores_of

EASY_ROW_ERROR = 0.05  # A row whose probability is nearer than this to the truth may be left out.
LEAST_CHANCE = 0.15  # Of being drawn, for a row that the team is sure of.


class Task:
    """Rows on which one class's score is to be improved: a logistic problem of two classes.

    Args:
        features: What conditions may test, on the whole training set.
        evidence: The loss, on that, of knowing only how common the class is.
        n_scores: How many classes have a score to learn.
        rows: The positions of its rows in the training set.
        targets: For each row: 1 if it is in the class, and else 0; its weight; and the logarithm
            of the other classes' summed odds.
        scores: The class's score on each row.

    Attributes:
        residuals: How fast the loss falls as each row's score rises.
        curvatures: How fast that rate falls in turn. It is never 0.
        loss: The summed log loss.
    """

    def __init__(
        self,
        features: Features,
        evidence: float,
        n_scores: int,
        rows: np.ndarray,
        targets: np.ndarray,
        scores: np.ndarray,
    ) -> None:
        self.features, self.evidence, self.n_scores = features, evidence, n_scores
        self.rows, self.targets, self.scores = rows, targets, scores
        self.residuals, self.curvatures = slopes = np.empty((2, len(rows)), np.float32)
        self.loss = log_loss(scores, targets, slopes)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def unexplained(self) -> float:
        """The share of the guessing loss that is left."""
        return self.loss / self.evidence

    @property
    def X(self) -> np.ndarray:
        """The rows' cells."""
        return self.features.rows.X.take(self.rows, 0)

    def under(self, draft: Draft) -> "Task":
        """Return the task as it would be if the class had the rules of `draft`."""
        return self._like(self.rows, self.targets, scores_of(draft, self.rows))

    def drawn(self, chances: np.ndarray) -> "Task":
        """Draw each row with its chance, and weight it for the rows that it stands for."""
        # The training set is shuffled, so evenly spaced pointers draw a fair sample.
        passed = (chances.cumsum() + 0.5).astype(int)
        passed[1:] -= passed[:-1].copy()
        (kept,) = passed.nonzero()
        targets = self.targets.take(kept, 1)
        targets[1] /= chances[kept]
        return self._like(self.rows[kept], targets, self.scores[kept])

    def _like(self, *rows: np.ndarray) -> "Task":
        return Task(self.features, self.evidence, self.n_scores, *rows)


@summing_kernel
def log_loss(scores: np.ndarray, targets: np.ndarray, slopes: np.ndarray) -> float:
    """Return the summed log loss, and put each row's residual and curvature in `slopes`."""
    in_class, weights, offsets, loss = targets[0], targets[1], targets[2], 0.0
    residuals, curvatures = slopes[0], slopes[1]
    for i in range(len(scores)):
        margin = np.float64(scores[i] - offsets[i]) * (1 - 2 * in_class[i])  # Above 0, it is wrong.
        odds = exp(-abs(margin))
        loss += weights[i] * (max(margin, 0.0) + log_abs(1 + odds))
        likelier = 1 / (1 + odds)
        error = likelier if margin > 0 else odds * likelier
        residuals[i] = weights[i] * (error + 1e-12) * (2 * in_class[i] - 1)
        curvatures[i] = weights[i] * (odds * likelier * likelier + 1e-7)
    return loss


def sampleDoubtful(task: Task, *, size: int = 1200) -> Task:
    """Draw the point population: the rows that the team is unsure of, and a few of the others.

    Args:
        task: All the rows.
        size: About the most rows to draw. A task with half as many is taken whole.
    """
    if 2 * len(task) <= size:
        return task
    doubts = np.abs(task.residuals, dtype=float)
    chances = (doubts / EASY_ROW_ERROR).clip(LEAST_CHANCE, 1)
    if (excess := chances.sum() / size) > 1:
        chances = (doubts * (size / doubts.sum())).clip(LEAST_CHANCE / excess, 1)
    return task.drawn(chances)
