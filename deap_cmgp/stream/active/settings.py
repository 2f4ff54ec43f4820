"""The numbers of the active method that a user may want to change."""

from dataclasses import dataclass
from math import inf

LATEST = 50
"""How many of the newest labels stand for the stream as it is now."""


@dataclass(frozen=True)
class ActiveSettings:
    """The settings of `presets.active`. Each goes to the operator that has a keyword of its name.

    Attributes:
        margin: A vote is doubtful when the winner leads by less than this.
        dispute: How much doubt a row gains when the nearest of the latest labels disagrees.
        audit: The share of the rows to ask about at random, while nothing has gone wrong.
        capacity: The most labelled rows to remember. A larger first sample keeps its size.
        fade: During drift, the share of their weight that earlier rows lose to a surprise.
        coincidence: New labels overrule their neighbours if chance would give their order
            less often than this.
        labels_each: The labels that earn one retraining.
        restart_after: The labels, for each two classes, after which a mistake restarts the learner.
    """

    margin: float = 0.5
    dispute: float = 0.35
    audit: float = 0.006
    capacity: int = 2000
    fade: float = 0.025
    coincidence: float = 0.02
    labels_each: float = 20
    restart_after: float = 100

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            is_count = name in ("capacity", "labels_each", "restart_after")
            least, most = (1, inf) if is_count else (0, 1)
            if not least <= value <= most:
                raise ValueError(f"{name} must be from {least} to {most}, got {value!r}")

    def of(self, names: str) -> dict[str, float]:
        """Return the settings that `names` lists, with spaces between them, as keywords.

        Args:
            names: Such as `"margin audit"`.
        """
        return {name: getattr(self, name) for name in names.split()}


DEFAULTS = ActiveSettings()
