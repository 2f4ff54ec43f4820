"""All that CMGP remembers between generations."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from deap_cmgp.cmgp.archives import Archive
from deap_cmgp.cmgp.points import Points, TrainingSet


@dataclass
class Niche:
    """One class's part of the learner population, which has `size` learners.

    Attributes:
        histogram: Its newest rank histogram, under `stopSettled`.
        progress: What `toolbox.stop` has measured in each generation.
        settled: Whether it has stopped evolving.
    """

    size: int = 0
    histogram: np.ndarray = field(default_factory=lambda: np.empty(0))
    progress: list[float] = field(default_factory=list)
    settled: bool = False

    def has_stayed_below(self, most: float, generations: int) -> bool:
        """Say whether `progress` was no more than `most` in each of the last `generations`.

        Args:
            most: The limit.
            generations: How far to look back.
        """
        recent = self.progress[-generations:]
        return len(recent) == generations and max(recent) <= most


@dataclass
class Evolution:
    """The state of a run. Pass it to `eaCMGP` again to go on, with the same data or new.

    Attributes:
        population: The learners, class after class.
        archives: Each class's learner archive and point archive.
        niches: Each class's share of the population, and its progress.
        generation: How many generations have run.
        capacity: The most learners that the population holds: by default, as many as at first.
    """

    population: list[Any]
    archives: list[Any] = field(default_factory=list)
    niches: list[Niche] = field(default_factory=list)
    generation: int = 0
    capacity: int = 0

    def __post_init__(self) -> None:
        self.capacity = self.capacity or len(self.population)
        if self.capacity < 2:
            raise ValueError(f"the population needs at least 2 individuals, got {self.capacity}")

    @property
    def archived_points(self) -> Points:
        """Every class's point archive."""
        return Points.join(*(archive.points for archive in self.archives))

    def check(self) -> None:
        """Raise unless each archive is of its own class."""
        for label, archive in enumerate(self.archives):
            if archive.wrappers.labels.tolist() != [label] * len(archive.programs):
                raise ValueError(f"archive {label} needs a wrapper of its class for each program")

    def owners(self, points: Points) -> np.ndarray:
        """Return whose archive holds each of `points`, which end with `archived_points`, or -1.

        Args:
            points: The rows in play, with their classes.
        """
        sizes = [len(archive.points) for archive in self.archives]
        return np.repeat(np.arange(-1, len(sizes)), [len(points) - sum(sizes), *sizes])

    def members(self) -> list[list[Any]]:
        """Return the population, split by class."""
        learners = iter(self.population)
        return [list(islice(learners, niche.size)) for niche in self.niches]

    def advance(self, members: list[list[Any]]) -> None:
        """End a generation, with each class's `members` as the new population.

        Args:
            members: A list of individuals for each class.
        """
        for niche, learners in zip(self.niches, members, strict=True):
            niche.size = len(learners)
        self.population[:] = [learner for learners in members for learner in learners]
        self.generation += 1

    def admit(self, training: TrainingSet) -> None:
        """Make room for classes and columns that are new in `training`. New columns read as 0.

        Args:
            training: The labelled rows.
        """
        for label in range(len(self.archives), training.n_classes):
            self.archives.append(Archive(label, training[:0]))
            self.niches.append(Niche())
        for archive in self.archives:
            if missing := training.X.shape[1] - archive.points.X.shape[1]:
                archive.points.X = np.pad(archive.points.X, ((0, 0), (0, missing)))

    def reopen(self) -> None:
        """Let classes that had stopped evolve again, as they must when the data has changed."""
        for niche in self.niches:
            niche.progress, niche.settled = [], False
