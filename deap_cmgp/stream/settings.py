"""What a stream method declares on its toolbox, and the numbers of the active method."""

from dataclasses import dataclass
from math import inf

from deap import base


@dataclass(frozen=True)
class ActiveSettings:
    """The settings of `presets.active`. Each goes to the operator that has a keyword of its name.

    Attributes:
        margin: A vote is doubtful when the winner leads by less than this.
        dispute: How much doubt a row gains when any voter disagrees with the winner.
        audit: The share of the rows to ask about at random.
        capacity: The most labelled rows to remember. A larger first sample keeps its size.
        lag: The learner is retrained once it is expected to score this much below the whole model.
        allowance: How many times each 1,000 rows pay for retraining one class.
    """

    margin: float = 0.5
    dispute: float = 0.15
    audit: float = 0.005
    capacity: int = 2000
    lag: float = 0.05
    allowance: float = 1.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            least, most = {"capacity": (1, inf), "allowance": (0, inf)}.get(name, (0, 1))
            if not least <= value <= most:
                raise ValueError(f"{name} must be from {least} to {most}, got {value!r}")

    def of(self, names: str) -> dict[str, float]:
        """Return the settings that `names` lists, with spaces between them, as keywords.

        Args:
            names: Such as `"margin audit"`.
        """
        return {name: getattr(self, name) for name in names.split()}


DEFAULTS = ActiveSettings()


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
