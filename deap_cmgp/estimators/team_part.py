"""The team as one part of a stream's model, and how it comes to stand alone."""

import random
from textwrap import fill
from typing import NamedTuple

import numpy as np
from deap import base

from deap_cmgp.stream import StreamState
from deap_cmgp.stream.active.lessons import catch_up
from deap_cmgp.stream.geometry import RECENT
from deap_cmgp.stream.labels import keep_rate
from deap_cmgp.stream.vote import vote

REFUSAL = (
    "labelled rows vote beside this model's team, so without them it would predict otherwise; "
    "use team_alone() (--team-alone, or team_alone=True in Workflow), or fit with examples=False"
)


class ExamplesPart(NamedTuple):
    """The examples' part in a stream's vote.

    Attributes:
        voters: How many labelled rows vote.
        say: Their share of all the say, from 0 to 1.
        agreement: The share of the newest `rows` on which the team alone gives the model's answer.
        rows: How many rows that was measured on. With none, `agreement` is NaN.
        threshold: What is added to the benign class's whole score, for a false-positive rate.
    """

    voters: int
    say: float
    agreement: float
    rows: int
    threshold: float = 0.0

    @classmethod
    def of(cls, state: StreamState, toolbox: base.Toolbox) -> "ExamplesPart":
        """Measure it on the model as it is now."""
        voters = int(np.count_nonzero(state.memory.training_weights))
        logs = vote(state.memory.X[:1], toolbox, state).logs  # It has an entry for each voter.
        says = state.say.of(logs.shape[1]) if state.say and logs is not None else np.ones(1)
        agreement, shift = np.nan, state.limit.shift if state.limit else 0.0
        if len(rows := state.unlabelled(RECENT)):
            votes = vote(rows, toolbox, state)
            agreement = np.mean(votes.learner.argmax(axis=1) == votes.whole.argmax(axis=1))
        return cls(voters, float(1 - says[0] / says.sum()), float(agreement), len(rows), shift)

    def __str__(self) -> str:
        text = (
            f"This team is one part of the model: {self.voters:,} labelled rows vote beside it, "
            f"and have {self.say:.0%} of the say."
        )
        if self.rows:
            text += (
                f" The team alone agrees with the whole model on {self.agreement:.1%} of the last "
                f"{self.rows:,} unlabelled rows."
            )
        if self.threshold:
            text += (
                f" To keep the false-positive rate, {self.threshold:+g} is then added to the "
                "benign class's whole score."
            )
        return fill(text, 96)


def stand_alone(state: StreamState, toolbox: base.Toolbox, rng: random.Random) -> float:
    """Bring the learner up to date, and let it predict by itself from now on.

    Returns:
        How often it then agrees with the whole model, on rows that were kept from this training:
        half of the newest unlabelled ones, or without any, a fifth of each class's examples.
    """
    recent, examples = state.unlabelled(RECENT), state.memory
    order = rng.sample(range(len(recent)), len(recent))
    tested, recent = recent[order[::2]], recent[order[1::2]]
    if not len(tested):
        held = [np.flatnonzero(examples.y == c)[4::5] for c in state.remembered_classes()]
        is_held = np.isin(np.arange(len(examples)), np.concatenate(held))
        tested, examples = examples.X[is_held], examples[~is_held]

    def answers() -> np.ndarray:
        return vote(tested, toolbox, state).shares.argmax(axis=1) if len(tested) else np.empty(0)

    before = answers()
    votes = vote(recent, toolbox, state) if len(recent) else None
    catch_up(state, toolbox, examples, recent, votes, rng)
    state.note_training()
    state.examples_vote = False
    keep_rate(state, toolbox)
    return float(np.mean(answers() == before)) if len(tested) else np.nan
