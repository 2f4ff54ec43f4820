"""The numbers of the active method that a user may want to change."""

from dataclasses import dataclass
from math import inf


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
