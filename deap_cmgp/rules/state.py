"""All that the rule learner remembers between generations."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from deap_cmgp.rules.model import Score

DENSE_FRONT_TERMS = 32  # Past this many terms, a front keeps about two teams for each doubling.


class Member(NamedTuple):
    """A team as it was at one step: its terms, its mean training loss, and each class's score."""

    terms: int
    loss: float
    scores: tuple[Score, ...]


@dataclass
class RuleState:
    """The state of a run. Pass it to `eaRules` again to go on, with the same data or new.

    Attributes:
        population: The formulas.
        scores: Each class's score. With two classes, one of them has no rules.
        front: The teams so far that no other beats on both loss and size, the smallest first.
        idle: For each class that has not stopped, the generations since its rules changed.
        waiting: The classes that start once those have stopped. When a new class comes, it gets
            its rules first, so that the old ones' may still fit.
        generation: How many generations have run.
        capacity: How many children a generation breeds: by default, the population's first size.
        trained_on: A digest of the training set.
        inherits: Whether its rules began on another training set. They then change only for a
            clear gain, since someone may have read them.
    """

    population: list[Any]
    scores: list[Score] = field(default_factory=list)
    front: list[Member] = field(default_factory=list)
    idle: dict[int, int] = field(default_factory=dict)
    waiting: list[int] = field(default_factory=list)
    generation: int = 0
    capacity: int = 0
    trained_on: str = ""
    inherits: bool = False

    def __post_init__(self) -> None:
        self.capacity = self.capacity or len(self.population)
        if self.capacity < 2:
            raise ValueError(f"the population needs at least 2 individuals, got {self.capacity}")

    def unsettled_classes(self) -> list[int]:
        """Return the classes that take the next step. If none is left, those that wait start."""
        if not self.idle:
            self.idle, self.waiting = dict.fromkeys(self.waiting, 0), []
        return list(self.idle)


def updateFront(front: list[Member], member: Member) -> None:
    """Add a team to the Pareto front, unless one that is no larger has no more loss.

    Args:
        front: Changed in place.
        member: The team.
    """
    smaller = [each for each in front if each.terms <= member.terms]
    if not smaller or member.loss < smaller[-1].loss:
        larger = [each for each in front[len(smaller) :] if each.loss < member.loss]
        if len(smaller) > 1 and smaller[-2].terms > max(DENSE_FRONT_TERMS, member.terms * 2 / 3):
            del smaller[-1]  # Its neighbours are near enough in size to stand for it.
        front[:] = [*(each for each in smaller if each.terms < member.terms), member, *larger]
