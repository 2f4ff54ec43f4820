"""The programs that predict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from deap_cmgp.cmgp.archives import Archive, Execute
from deap_cmgp.cmgp.points import Points
from deap_cmgp.cmgp.wrappers import Gaussians



@dataclass
class Team:
    """Wrapped programs, of which the one with the highest membership names a row's class.

    `execute(programs, X)` runs them, and returns outputs of shape (programs, rows).
    """

    programs: list[Any]
    wrappers: Gaussians
    n_classes: int
    execute: Execute

    def __len__(self) -> int:
        return len(self.programs)

    def log_memberships(self, X: np.ndarray) -> np.ndarray:
        """Return the logarithm of `memberships`."""
        return self.wrappers.log_membership(self.execute(self.programs, X))

    def memberships(self, X: np.ndarray) -> np.ndarray:
        """Return how well each program recognises each row, from 0 to 1: (programs, rows)."""
        return np.exp(self.log_memberships(X))

    def scores(self, log_memberships: np.ndarray) -> np.ndarray:
        """Return each class's claim to each row, on a logarithmic scale: (classes, rows)."""
        scores = np.full((self.n_classes, log_memberships.shape[1]), -np.inf)
        for label in np.unique(self.wrappers.labels):
            scores[label] = log_memberships[self.wrappers.labels == label].max(axis=0)
        return scores

    def vote(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's share of the vote by class, and its winning membership."""
        log_memberships = self.log_memberships(X)
        scores = np.ascontiguousarray(self.scores(log_memberships).T)
        return softmax(scores, axis=1), np.exp(log_memberships.max(axis=0))

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return each row's class."""
        return self.vote(X)[0].argmax(axis=1)


def teamOfAll(archives: Sequence[Archive], points: Points, execute: Execute) -> Team:
    """Let every archived learner take part, and the winner take all (thesis 4.4)."""
    programs = [program for archive in archives for program in archive.programs]
    wrappers = Gaussians.join(*(archive.wrappers for archive in archives))
    return Team(programs, wrappers, len(archives), execute)
