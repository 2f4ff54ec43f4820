"""What a run of the default learner keeps: its scores now, and a front of loss against size."""

from dataclasses import dataclass, field
from typing import NamedTuple

from deap_cmgp.cmgp.rules.model import Score

DENSE, SPACING = 32, 1.5  # Past this size, the teams on a front may be this many times apart.


class Member(NamedTuple):
    """A team as it was at one step: its terms, its mean training loss, and each class's score."""

    terms: int
    loss: float
    scores: tuple[Score, ...]


@dataclass
class RuleArchive:
    """The one archive of the default learner, since all classes' scores work together.

    Attributes:
        scores: Each class's score now. With two classes, the first one's has no rules.
        front: The teams so far that no other beats on both loss and size, the smallest first.
        trained_on: A digest of the training set on which those losses were measured.
    """

    scores: list[Score] = field(default_factory=list)
    front: list[Member] = field(default_factory=list)
    trained_on: str = ""


def updateFront(archive: RuleArchive, member: Member) -> None:
    """Add a team to the Pareto front, unless one that is no larger has no more loss.

    Args:
        archive: Changed in place.
        member: The team.
    """
    smaller = [each for each in archive.front if each.terms <= member.terms]
    if not smaller or member.loss < smaller[-1].loss:
        if len(smaller) > DENSE and member.terms < SPACING * smaller[-2].terms:
            del smaller[-1]
        larger = [each for each in archive.front[len(smaller) :] if each.loss < member.loss]
        archive.front = [*(each for each in smaller if each.terms < member.terms), member, *larger]
