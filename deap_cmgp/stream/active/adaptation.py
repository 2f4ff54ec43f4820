"""When the active method retrains, and how much."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deap_cmgp.stream.active.drift import Drift
from deap_cmgp.stream.active.forgetting import USUAL_OVERLAP, Overlap
from deap_cmgp.stream.active.settings import DEFAULTS, LATEST
from deap_cmgp.stream.budget import DEFAULT_BUDGET
from deap_cmgp.stream.learner import plain_votes, retrainAlways
from deap_cmgp.stream.memory import Examples
from deap_cmgp.stream.state import StreamState

SURE = 0.75  # A label that gets this share of the vote needs no more learning.
SAVED_RETRAININGS = 4
DISCOUNTS = 0.2, 2.0  # The least and the most by which the price of a term is multiplied.
GATHERED = 4  # Mistakes for each training, at the usual price of a term.
FADED = 0.15  # Rows below this share of their class's heaviest are sampled.


@dataclass
class RetrainingCredit:
    """What the stream has earned so far.

    Attributes:
        retrainings: How many more retrainings.
        labels: The labels since the learner last started afresh.
        counted_to: How many rows had been seen at the last label.
        confused: The true class and its rival, for each mistake since the last training.
    """

    retrainings: float = SAVED_RETRAININGS
    labels: int = 0
    counted_to: int = 0
    confused: list[int] = field(default_factory=list)


def retrainOnMistakes(
    state: StreamState,
    new: Examples,
    *,
    labels_each: float = DEFAULTS.labels_each,
    restart_after: float = DEFAULTS.restart_after,
) -> bool:
    """After a mistake, refit the vote with `learner.adjust`; if that does not mend it, retrain.

    Both are rationed, since on a noisy stream some mistakes cannot be mended. A new class is
    exempt, and so is a learner with no `adjust`.

    Args:
        state: Its learner is trained on its memory, and its `discount` and `focus` are set if it
            has them.
        new: The examples that have just come.
        labels_each: The labels that earn one retraining. Rows that needed no label earn it too.
        restart_after: Rules that are mended again and again become hard to read. So after this
            many labels for each two classes, a mistake makes a learner that has a `restart` begin
            afresh. A new class does not, so that the known ones keep their rules.
    """
    credit, learner = state.part(RetrainingCredit), state.learner
    earned = max(len(new), DEFAULT_BUDGET * (state.seen - credit.counted_to)) / labels_each
    credit.retrainings = min(credit.retrainings + earned, SAVED_RETRAININGS)
    credit.labels, credit.counted_to = credit.labels + len(new), state.seen
    votes = plain_votes(state, new)
    support = votes[np.arange(len(new)), new.y]
    if (least := support.min()) > SURE:
        return False
    if not hasattr(learner, "adjust"):
        retrainAlways(state, new)
        return True
    # Where classes overlap, one mistake says little, so several are gathered first.
    discount, is_missed = _discount(state), support <= SURE
    votes[np.arange(len(new)), new.y] = 0
    credit.confused += np.array([new.y, votes.argmax(axis=1)]).T[is_missed].ravel().tolist()
    if least > 0 and len(credit.confused) < 2 * GATHERED * discount:
        return False
    focus, credit.confused, training = sorted(set(credit.confused)), [], _training_set(state)
    # New rules may also be needed by any class that is in the stream now, but not by the others.
    present = sorted({*focus, *state.memory.y[-LATEST:].tolist()})
    _advise(learner, discount=discount, focus=present)
    is_worn = credit.labels >= restart_after * len(present) / 2
    if is_worn and 0 < least < 0.5 and hasattr(learner, "restart"):
        if len(new) >= restart_after:  # So large a lesson is worth a whole first training.
            _advise(learner, focus=None)
        credit.labels = 0
        learner.restart(*training)
        return True
    if least > 0:
        _advise(learner, focus=focus)
        learner.adjust(*training)
        if credit.retrainings < 1 or _least_support(state, new) > 0.5:
            return False
        credit.retrainings -= max(1, 2 * discount)
    _advise(learner, focus=present)
    learner.retrain(*training)
    return True


def _advise(learner: Any, **advice: Any) -> None:
    """Set those of the attributes that the learner has."""
    for name, value in advice.items():
        if hasattr(learner, name):
            setattr(learner, name, value)


def _discount(state: StreamState) -> float:
    """Return how dear a term should be.

    Where neighbours agree, a mistake is the rules' own, and a few labels should pay for a new rule.
    Where they disagree during drift, more terms would only fit what is about to pass.
    """
    least, most = DISCOUNTS
    discount = (state.part(Overlap).share / USUAL_OVERLAP) ** 2
    return min(max(discount, least), most if state.part(Drift).is_shown else 1.0)


def _least_support(state: StreamState, examples: Examples) -> float:
    """Return the least share of the learner's vote that goes to an example's true class."""
    return plain_votes(state, examples)[np.arange(len(examples)), examples.y].min()


def _training_set(state: StreamState) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the memory, with a few of the faded rows standing for the rest. That is quicker."""
    memory = state.memory
    heaviest = np.zeros(memory.y.max() + 1)
    np.maximum.at(heaviest, memory.y, memory.weights * ~memory.held_out)
    weights = np.maximum(memory.weights, FADED * heaviest[memory.y])
    # Multiples of the golden ratio spread evenly, whatever the order of the rows.
    turns = np.arange(len(memory)) * (5**0.5 - 1) / 2
    (kept,) = (((turns - np.floor(turns)) * weights < memory.weights) & ~memory.held_out).nonzero()
    inputs = state.memory_inputs.take(kept, 0)
    return inputs, memory.y[kept], (weights * memory.sample_weights)[kept]
