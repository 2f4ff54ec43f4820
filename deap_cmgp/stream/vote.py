"""The whole model's vote: the learner's and the examples', each with the say that it has earned.

A class's score is the sum, over the voters, of `say * (log(share + FLOOR / classes) - habit)`.
"""

import operator
from typing import Any, NamedTuple

import numpy as np
from deap import base

from deap_cmgp.compiled import bare_kernel
from deap_cmgp.stream.learner import class_shares
from deap_cmgp.stream.memory import Examples
from deap_cmgp.stream.say import Say
from deap_cmgp.stream.space import FLOOR, REACH
from deap_cmgp.stream.state import StreamState


class Vote(NamedTuple):
    """What the model makes of some rows. The shares are of shape (rows, classes)."""

    # The answer: `whole`, or `learner` if examples may not vote; after any shift.
    shares: np.ndarray
    membership: np.ndarray  # The learner's winning membership.
    learner: np.ndarray  # The learner's own shares.
    whole: np.ndarray  # Those of the learner and the examples together.
    is_disputed: np.ndarray  # Whether any voter favours another class than `whole` does.
    # Each voter's `log(share + FLOOR / classes)`, of shape (rows, voters, classes). The learner is
    # first. It is minus infinity for a class that has no example.
    logs: np.ndarray | None = None


class Voters(NamedTuple):
    """Some of the examples, ready to vote beside the learner."""

    examples: Any  # What `toolbox.examples` made of them.
    has_examples: np.ndarray  # Marks the classes among them. Any other gets no vote.
    is_known: np.ndarray  # Marks the classes that the learner has been trained on.


def voters_of(state: StreamState, toolbox: base.Toolbox, kept: Any = None) -> Voters:
    """Return the remembered rows that are marked in `kept`, or all of them, as voters."""
    memory, sources = state.memory, (state.memory, state.space, state.known)
    cached_sources, cached = vars(state).get("_voters", ((None,), None))
    if kept is None and all(map(operator.is_, cached_sources, sources)):
        return cached
    weights = memory.training_weights if kept is None else memory.training_weights * kept
    has_examples = np.bincount(memory.y, weights) > 0
    is_known = np.array([label in state.known for label in range(len(has_examples))])
    voters = Voters(toolbox.examples(state, weights), has_examples, is_known)
    if kept is None:  # They stay the same until the next label.
        vars(state)["_voters"] = sources, voters
    return voters


def vote(X: np.ndarray, toolbox: base.Toolbox, state: StreamState, kept: Any = None) -> Vote:
    """Return the model's vote on the rows `X`, and change nothing.

    Until the first label, the learner is the whole model. From then on the examples vote too, or
    only those that are marked in `kept`.
    """
    learner, membership = toolbox.classify(state.learner, X)
    learner, is_disputed = np.ascontiguousarray(learner, float), np.zeros(len(X), bool)
    whole, logs = learner, None
    if state.say and hasattr(toolbox, "examples"):
        voters = voters_of(state, toolbox, kept)
        examples = voters.examples.vote(X)
        _, n_voters, n_classes = examples.shape
        logs, whole = np.empty((len(X), 1 + n_voters, n_classes)), np.empty((len(X), n_classes))
        classes, says = (voters.is_known, voters.has_examples), state.say.weighing(*logs.shape[1:])
        _combine(learner, examples, *classes, *says, logs, whole, is_disputed)
    shares = whole if state.examples_vote else learner
    shares = state.limit.shifted(shares) if state.limit else shares
    return Vote(shares, membership, learner, whole, is_disputed, logs)


def chances_of(votes: Vote, state: StreamState) -> np.ndarray:
    """Return each class's true chance on the rows of a vote. A threshold has no part in it."""
    if state.examples_vote and votes.logs is not None:
        # Voters that learned from the same rows partly repeat each other, so their sum is too sure.
        total = state.say.of(votes.logs.shape[1]).sum() if state.say else 1
        return state.shares.chances(votes.whole ** (max(1, total) ** -0.5), class_shares(state))
    return state.shares.chances(votes.learner, state.shares.counted)


def update_says(state: StreamState, toolbox: base.Toolbox, new: Examples) -> None:
    """Let new labels change the voters' say, before they join the examples.

    Each row is put to the examples that had come before it, so a late label judges the vote that
    the row really got. A row that was out of reach of them all judges nobody.
    """
    memory, state.say = state.memory, state.say or Say()
    ends = np.searchsorted(memory.arrivals, new.times, "right")
    for end in dict.fromkeys(ends.tolist()):
        kept = None if end == len(memory) else np.arange(len(memory)) < end
        if not memory.training_weights[:end].any():
            continue
        some = new if len(ends) == 1 else new[ends == end]
        points = state.space.coordinates(some.X)
        is_near = state.space.nearest(points, state.memory_coordinates[:, :end], REACH) <= REACH
        if len(some := some if is_near.all() else some[is_near]):
            votes = vote(some.X, toolbox, state, kept)
            state.shares.correct(some.y, chances_of(votes, state))
            toolbox.weigh(state, some, votes.logs)


@bare_kernel
def _combine(
    learner: np.ndarray,
    examples: np.ndarray,
    is_known: np.ndarray,
    has_examples: np.ndarray,
    says: np.ndarray,
    starts: np.ndarray,
    logs: np.ndarray,
    whole: np.ndarray,
    is_disputed: np.ndarray,
) -> None:
    """Set `logs`, the softmax of their weighted sum, and whether any voter disagrees with that."""
    n_classes, n_present = whole.shape[1], 0
    for c in range(n_classes):
        n_present += has_examples[c]
    for i in range(len(whole)):
        winner, total = 0, 0.0
        for c in range(n_classes):
            # The learner abstains on a class that it has never met.
            own = learner[i, c] if is_known[c] and c < learner.shape[1] else 1 / n_present
            score = starts[c]
            for k in range(len(says)):
                share = examples[i, k - 1, c] if k else own
                logs[i, k, c] = np.log((share + FLOOR / n_present) * has_examples[c])
                score += says[k] * logs[i, k, c]
            whole[i, c] = score
            winner = c if whole[i, c] > whole[i, winner] else winner
        best = whole[i, winner]
        for c in range(n_classes):
            whole[i, c] = np.exp(whole[i, c] - best)
            total += whole[i, c]
            for k in range(len(says)):
                is_disputed[i] |= logs[i, k, c] > logs[i, k, winner]
        for c in range(n_classes):
            whole[i, c] /= total
