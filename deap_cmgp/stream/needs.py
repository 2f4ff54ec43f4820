"""What a stream method declares on the toolbox that it fills."""

from dataclasses import dataclass

from deap import base

from deap_cmgp.stream.active.settings import DEFAULTS


@dataclass
class Needs:
    """A method's needs, kept as `toolbox.needs`. A method that calls another inherits them.

    The loop enforces the budget, and retraining reads `margin`. `StreamClassifier` reads the rest.

    Attributes:
        budget: The labels that each row earns, if the method sets a limit. Where the estimator
            sets one too, the tighter binds.
        default_budget: The budget when none is set. None is no limit.
        takes_budget: Whether the estimator's budget applies. The thesis's detectors have none.
        spacing: Rows from one test for change to the next, unless the estimator says.
        preset: The name of CMGP's preset, when the estimator is given no other learner.
        point_archive: Whether the learner must have a point archive.
        two_classes: Whether the first sample must hold more than one class.
        distances: Whether novelty is `noveltyByDistance` when none is registered. Otherwise it is
            1 less the winning membership.
        margin: A vote is sure enough to teach the learner when the winner leads by more than this.
    """

    budget: float | None = None
    default_budget: float | None = None
    takes_budget: bool = True
    spacing: int = 50
    preset: str = "tuned"
    point_archive: bool = False
    two_classes: bool = False
    distances: bool = True
    margin: float = DEFAULTS.margin


def needs_of(toolbox: base.Toolbox) -> Needs:
    """Return what has been declared on `toolbox`, or the defaults."""
    return getattr(toolbox, "needs", None) or Needs()
