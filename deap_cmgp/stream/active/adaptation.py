"""When the active method retrains, and how much."""

from dataclasses import dataclass

import numpy as np

from deap_cmgp.stream.learner import errors, retrainAlways
from deap_cmgp.stream.memory import Examples
from deap_cmgp.stream.state import StreamState

SURE, MENDED = 0.8, 0.6  # Shares of the vote that went to the true class.
SAVED_RETRAININGS = 4
# Where labels are seldom wrong, a few of a new kind must be enough to pay for a rule. So a term's
# price follows the share of mistakes among the last labels, and is full from NOISY on.
LAST_LABELS, NOISY, LEAST_DISCOUNT = 100, 0.4, 0.2


@dataclass
class RetrainingCredit:
    """What the labels so far have earned.

    Attributes:
        retrainings: How many more retrainings.
        labels: The labels since the learner last started afresh.
        mistakes: The share of recent labels on which the learner was wrong.
    """

    retrainings: float = SAVED_RETRAININGS
    labels: int = 0
    mistakes: float = 0.0


def retrainOnMistakes(
    state: StreamState, new: Examples, *, labels_each: int = 15, restart_after: int = 100
) -> bool:
    """After a mistake, refit the vote with `learner.adjust`; if that does not mend it, retrain.

    Retraining is rationed to once in `labels_each` labels, since on a noisy stream some mistakes
    cannot be mended. A new class is exempt, and so is a learner with no `adjust`.

    Args:
        state: Its learner is trained on its memory, and its `discount` is set if it has one.
        new: The examples that have just come.
        labels_each: The labels that earn one retraining.
        restart_after: Rules that are mended again and again become hard to read. So after this
            many labels, a mistake makes a learner that has a `restart` begin afresh.
    """
    credit = state.part(RetrainingCredit)
    credit.retrainings = min(credit.retrainings + len(new) / labels_each, SAVED_RETRAININGS)
    credit.labels += len(new)
    least = (votes := _support(state, new)).min()
    for vote in votes.tolist():
        credit.mistakes += ((vote < 0.5) - credit.mistakes) / LAST_LABELS
    if hasattr(state.learner, "discount"):
        state.learner.discount = min(1.0, max(LEAST_DISCOUNT, credit.mistakes / NOISY))
    if least > SURE:
        return False
    if credit.labels >= restart_after and least < 0.5 and hasattr(state.learner, "restart"):
        credit.labels = 0
        state.learner.restart(state.memory_inputs, state.memory.y, state.memory.training_weights)
        return True
    if hasattr(state.learner, "adjust") and least > 0:
        state.learner.adjust(state.memory_inputs, state.memory.y, state.memory.training_weights)
        if credit.retrainings < 1 or _support(state, new).min() > MENDED:
            return False
        credit.retrainings -= 1
    retrainAlways(state, new)
    return True


def _support(state: StreamState, examples: Examples) -> np.ndarray:
    """Return the share of the learner's vote that goes to each example's true class."""
    return 1 - errors(state, examples)[np.arange(len(examples)), examples.y]
