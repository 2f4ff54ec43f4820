"""What a learner is scored on, and the DEAP types that hold the score."""

from collections.abc import Iterable, Sequence

import numpy as np
from deap import base

from deap_cmgp import lgp
from deap_cmgp.cmgp.archives import Archive, Candidates
from deap_cmgp.cmgp.points import Points


class Fitness(base.Fitness):
    """Error is minimised, new coverage maximised and size minimised."""

    weights = (-1.0, 1.0, -1.0)
    names = ("Squared error", "New coverage", "Instructions")


class CaseFitness(base.Fitness):
    """An error on each point, as lexicase selection needs. CMGP repeats the weight for each."""

    weights = (-1.0,)


class Learner(lgp.Program):
    """A program with a fitness of the class `fitness`, for those who have no need of `creator`."""

    def __init__(
        self, code: Iterable[lgp.Instruction] = (), fitness: type[base.Fitness] = Fitness
    ) -> None:
        super().__init__(code)
        if not hasattr(self, "fitness"):  # A class that `creator` made from this one has its own.
            self.fitness = fitness()


def demandUncovered(
    archives: Sequence[Archive], archived: Candidates, points: Points
) -> np.ndarray:
    """Return, by class and point, 1 for an in-class point that no archived learner covers.

    Args:
        archives: Each class's archive.
        archived: The archived learners, run on `points`.
        points: The rows in play, with their classes.
    """
    demand = (points.y == np.arange(len(archives))[:, None]).astype(float)
    for label, covered in zip(archived.wrappers.labels, archived.membership >= 0.5, strict=True):
        demand[label, covered] = 0
    return demand


def evalObjectives(candidates: Candidates, points: Points, demand: np.ndarray) -> np.ndarray:
    """Return the thesis's three objectives (3.2, part III), a row for each program.

    They are the squared error over the points that the Gaussian covers, the in-class points that
    it covers and the archive does not, and the number of instructions.

    Args:
        candidates: Programs with their memberships on `points`.
        points: The rows in play, with their classes.
        demand: How much each class still wants each point covered: (classes, points).
    """
    membership, labels = candidates.membership, candidates.wrappers.labels
    covered = membership >= 0.5
    squared_error = np.sum(covered * ((labels[:, None] == points.y) - membership) ** 2, axis=1)
    new_coverage = np.count_nonzero(covered & (demand > 0)[labels], axis=1)
    return np.column_stack([squared_error, new_coverage, [len(p) for p in candidates.programs]])


def evalCases(candidates: Candidates, points: Points, demand: np.ndarray) -> np.ndarray:
    """Return 1 where a program is wrong about a point, and 0 where it is right: (programs, points).

    Register it as `objectives` for lexicase selection, with individuals that have `CaseFitness`.

    Args:
        candidates: The programs, with their memberships.
        points: The cases.
        demand: Not used.
    """
    in_class = candidates.wrappers.labels[:, None] == points.y
    return ((candidates.membership >= 0.5) != in_class).astype(float)
