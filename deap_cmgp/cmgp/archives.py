"""Each class's learner archive and point archive, kept by IPCA within fixed bounds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deap_cmgp.cmgp.ipca import ipca
from deap_cmgp.cmgp.points import Points, per_class
from deap_cmgp.cmgp.wrappers import Gaussians
from deap_cmgp.common.teams import Execute


@dataclass
class Archive:
    """One class's non-dominated programs, their wrappers, and the points that tell them apart."""

    label: int
    points: Points
    programs: list[Any] = field(default_factory=list)
    wrappers: Gaussians = field(
        default_factory=lambda: Gaussians(np.empty(0, np.int64), np.empty(0), np.empty(0))
    )


@dataclass
class Candidates:
    """Programs with their wrappers, and their membership on some points: (programs, points)."""

    programs: list[Any]
    wrappers: Gaussians
    membership: np.ndarray

    def __getitem__(self, chosen: np.ndarray) -> "Candidates":
        programs = [self.programs[i] for i in chosen.tolist()]
        return Candidates(programs, self.wrappers[chosen], self.membership[chosen])

    def of_class(self, label: int) -> "Candidates":
        """Return those whose wrapper stands for one class.

        Args:
            label: The number of a class.
        """
        return self[np.flatnonzero(self.wrappers.labels == label)]

    @staticmethod
    def from_archives(
        archives: Sequence[Archive], points: Points, execute: Execute
    ) -> "Candidates":
        """Run every archived learner on `points`, with the wrapper that it was archived with.

        Args:
            archives: Each class's archive.
            points: The rows in play, with their classes.
            execute: `execute(programs, X)` runs the programs.
        """
        programs = [program for archive in archives for program in archive.programs]
        wrappers = Gaussians.join(*(archive.wrappers for archive in archives))
        return Candidates.run(programs, wrappers, points, execute)

    @staticmethod
    def run(
        programs: list[Any], wrappers: Gaussians, points: Points, execute: Execute
    ) -> "Candidates":
        """Run wrapped programs on `points`.

        Args:
            programs: What `execute` takes. There may be none.
            wrappers: One for each program.
            points: The rows in play, with their classes.
            execute: `execute(programs, X)` runs the programs.
        """
        gp_out = execute(programs, points.X) if programs else np.empty((0, len(points)), np.float32)
        return Candidates(programs, wrappers, wrappers.membership(gp_out))

    @staticmethod
    def join(*parts: "Candidates") -> "Candidates":
        """Return all the parts' candidates, in order.

        Args:
            *parts: Candidates that were run on the same points.
        """
        return Candidates(
            [program for part in parts for program in part.programs],
            Gaussians.join(*(part.wrappers for part in parts)),
            np.concatenate([part.membership for part in parts]),
        )


def nominateAll(learners: Sequence[Any]) -> list[int]:
    """Return the positions of the learners to offer to their class's archive: all of them.

    Args:
        learners: One class's learners, with valid fitnesses.
    """
    return list(range(len(learners)))


def updateArchive(
    archive: Archive,
    candidates: Candidates,
    points: Points,
    own_points: np.ndarray,
    demand: np.ndarray,
    *,
    max_learners: int = 50,
    max_points: int = 50,
    purity: float | None = 0.9,
) -> None:
    """Update one class's archives by IPCA (thesis 3.2, step 5).

    Args:
        archive: Changed in place.
        candidates: The archive's own learners, followed by the new ones.
        points: The point population and every class's archived points.
        own_points: Which of `points` are this archive's.
        demand: What `toolbox.demand` returned. IPCA has no use for it.
        max_learners: Past this, the learners of lowest balanced accuracy leave.
        max_points: Half of them are in-class and half are not.
        purity: A learner's purity is the share of its membership that falls on in-class points.
            It must be at least this fraction of the purest candidate's. The thesis has no such
            gate (None), and then one indiscriminate learner can take over the vote.
    """
    if not candidates.programs:
        return
    n_classes = int(points.y.max()) + 1
    max_learners, max_points = per_class(max_learners, n_classes), per_class(max_points, n_classes)
    in_class, covered = points.y == archive.label, candidates.membership >= 0.5
    admitted = _pure_enough(candidates.membership, in_class, purity or 0)
    outcomes = covered[admitted] == in_class
    is_kept, distinctions = ipca(outcomes, admitted < len(archive.programs), own_points)
    kept = admitted[is_kept]
    balanced = np.where(in_class, (~in_class).sum(), in_class.sum())
    skill = np.sum(outcomes[is_kept] * balanced, axis=1)
    survivors = candidates[kept[np.argsort(-skill, kind="stable")[:max_learners]]]
    archive.programs, archive.wrappers = survivors.programs, survivors.wrappers
    archive.points = points[_bounded(points, in_class, own_points, distinctions, max_points // 2)]


def _pure_enough(membership: np.ndarray, in_class: np.ndarray, purity: float) -> np.ndarray:
    # Two more wrong points are counted, so that covering a point or two is not enough.
    purities = np.sum(membership * in_class, axis=1) / (membership.sum(axis=1) + 2)
    return np.flatnonzero(purities >= purity * purities.max())


def _bounded(
    points: Points, in_class: np.ndarray, old: np.ndarray, wanted: np.ndarray, half: int
) -> list[int]:
    """Return the points to keep. In a full half, a new point replaces its nearest neighbour."""
    chosen = []
    for side in (in_class, ~in_class):
        kept = np.flatnonzero(old & side).tolist()
        for new in np.flatnonzero(wanted & ~old & side).tolist():
            if len(kept) < half:
                kept.append(new)
            elif kept:
                gaps = points.X[kept] - points.X[new].astype(float)
                kept[np.argmin(np.sum(gaps * gaps, axis=1))] = new
        chosen += kept
    return chosen
