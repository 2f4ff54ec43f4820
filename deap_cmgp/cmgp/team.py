"""The programs that predict."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deap_cmgp import lgp
from deap_cmgp.cmgp.archives import Archive
from deap_cmgp.cmgp.points import Points
from deap_cmgp.cmgp.wrappers import Gaussians, Sigmoids
from deap_cmgp.common.teams import Execute, Legend, labels_of, softmax


@dataclass(repr=False)
class Team:
    """Wrapped programs, of which the one with the highest membership names a row's class.

    Attributes:
        execute: `execute(programs, X)` returns outputs of shape (programs, rows).
        legend: The names to print with.
    """

    programs: list[Any]
    wrappers: Gaussians
    n_classes: int
    execute: Execute
    legend: Legend | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.programs)

    def check(self) -> None:
        """Raise unless the parts agree."""
        if len(self.wrappers) != len(self) or (self.wrappers.labels >= self.n_classes).any():
            raise ValueError("a team needs a wrapper of a known class for each program")

    def log_memberships(self, X: np.ndarray) -> np.ndarray:
        """Return the logarithm of `memberships`.

        Args:
            X: A table as its estimator takes it, or else numbers of shape (rows, inputs).
        """
        return self.wrappers.logarithms(self.execute(self.programs, self.inputs(X)))

    def inputs(self, X: Any) -> np.ndarray:
        """Return what the programs read. An estimator's team takes the estimator's tables.

        Args:
            X: A table as its estimator takes it, or else numbers of shape (rows, inputs).
        """
        if self.legend and self.legend.preprocessor:
            return self.legend.preprocessor.inputs(X)[:, : self.legend.iset.n_inputs]
        return X

    def memberships(self, X: np.ndarray) -> np.ndarray:
        """Return how well each program recognises each row, from 0 to 1: (programs, rows).

        Args:
            X: A table as its estimator takes it, or else numbers of shape (rows, inputs).
        """
        return np.exp(self.log_memberships(X))

    def scores(self, log_memberships: np.ndarray) -> np.ndarray:
        """Return each class's claim to each row, on a logarithmic scale: (classes, rows).

        Args:
            log_memberships: Of shape (programs, rows).
        """
        scores = np.full((self.n_classes, log_memberships.shape[1]), -np.inf)
        for label in np.unique(self.wrappers.labels):
            scores[label] = log_memberships[self.wrappers.labels == label].max(axis=0)
        return scores

    def vote(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's share of the vote by class, and its winning membership.

        Args:
            X: A table as its estimator takes it, or else numbers of shape (rows, inputs).
        """
        log_memberships = self.log_memberships(X)
        votes, _ = softmax(self.scores(log_memberships))
        return votes, np.exp(log_memberships.max(axis=0), dtype=float)

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return each row's class.

        Args:
            X: A table as its estimator takes it, or else numbers of shape (rows, inputs).
        """
        return labels_of(self.vote(X)[0].argmax(axis=1), self.legend)

    def starts(self) -> Sequence[float]:
        """Return each class's score before any program counts, if the classes have one."""
        return ()

    def contributions(self, log_memberships: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return each program's membership, what it adds to its class, and whether that counts.

        Args:
            log_memberships: Of shape (programs, rows), as each of the three arrays is.
        """
        added, counts = log_memberships.astype(float), np.zeros(log_memberships.shape, bool)
        for label in np.unique(self.wrappers.labels):  # Only each class's highest counts.
            own = np.flatnonzero(self.wrappers.labels == label)
            counts[own[added[own].argmax(axis=0)], np.arange(added.shape[1])] = True
        return np.exp(added), added, counts

    def influence(self) -> np.ndarray:
        """Return how much say each program has."""
        return np.ones(len(self))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} programs for {self.n_classes} classes>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))  # What IPython and notebooks show.

    def __str__(self) -> str:
        lines = [self.legend.preface, ""] if self.legend and self.legend.preface else []
        lines.append(f"{len(self)} programs. {self.describe_rule()}")
        for label in np.unique(self.wrappers.labels).tolist():
            name = self.legend.classes[label] if self.legend and self.legend.classes else label
            lines += ["", f"class {name}{self.describe_class(label)}"]
            for i in np.flatnonzero(self.wrappers.labels == label).tolist():
                lines += [f"  {self.describe_member(i)} of", f"      {self.describe_program(i)}"]
        if self.legend and self.legend.scalings:
            iset, scalings = self.legend.iset, self.legend.scalings
            linear = [program for program in self.programs if isinstance(program, lgp.Program)]
            used = sorted({i for program in linear for i in lgp.inputs_used(program, iset)})
            lines += ["", "inputs", *(f"  {iset.names[i]} := {scalings[i]}" for i in used)]
        return "\n".join(lines)

    def describe_rule(self) -> str:
        """Say how the team decides."""
        return "The one with the highest membership names the class."

    def describe_class(self, label: int) -> str:
        """Return what follows a class's name in print.

        Args:
            label: The number of a class.
        """
        return ""

    def describe_member(self, index: int) -> str:
        """Return what precedes a program's formula in print.

        Args:
            index: The program's place in the team, from 0.
        """
        return self.wrappers.describe(index)

    def describe_program(self, index: int) -> str:
        """Return a program's formula.

        Args:
            index: The program's place in the team, from 0.
        """
        program = self.programs[index]
        if self.legend and isinstance(program, lgp.Program):
            return lgp.formula(program, self.legend.iset, protected=True)
        return str(program).replace("\n", "; ")


def teamOfAll(archives: Sequence[Archive], points: Points, execute: Execute) -> Team:
    """Let every archived learner take part, and the winner take all (thesis 4.4).

    Args:
        archives: Every class's archive.
        points: Not used.
        execute: Runs programs, as `toolbox.execute` does.
    """
    programs = [program for archive in archives for program in archive.programs]
    wrappers = Gaussians.join(*(archive.wrappers for archive in archives))
    return Team(programs, wrappers, len(archives), execute)


def teamOfOne(program: Any, execute: Execute) -> Team:
    """Return the canonical GP classifier (thesis 3.1): class 1 where the output is positive.

    Args:
        program: Anything that `execute` runs.
        execute: `execute(programs, X)` runs the programs.
    """
    wrappers = Sigmoids(np.array([0, 1]), np.zeros(2), np.array([-1.0, 1.0]))
    return Team([program, program], wrappers, 2, execute)
