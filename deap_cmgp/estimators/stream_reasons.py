"""What has a say in a stream's answer when its examples vote beside its team."""

from collections.abc import Iterable, Iterator
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
from deap import base

from deap_cmgp.estimators.explanation import Reason, cell_text
from deap_cmgp.rules.wording import name_text
from deap_cmgp.stream import NO_ROW, StreamState
from deap_cmgp.stream.geometry import RECENT
from deap_cmgp.stream.space import FLOOR
from deap_cmgp.stream.vote import Vote, vote, voters_of

EXAMPLES, OTHERS = "(examples)", "(other labelled rows)"
HABIT = "(the habit of the newest labels)"
CAP, THRESHOLD = "(cap on the team's lead)", "(threshold)"
SHOWN = 3  # The most labelled rows for a class, and the most columns for each.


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


def mark_overruled(rules: np.ndarray, predicted: np.ndarray, votes: Vote, model: Any) -> None:
    """Name the examples or the threshold in `rules`, on the rows where they overruled the team."""
    by_team, by_whole = (
        model.preprocessor_.classes.decode(shares.argmax(axis=1)) == predicted
        for shares in (votes.learner, votes.whole)
    )
    rules[by_whole & ~by_team] = EXAMPLES
    if model.state_.limit:
        rules[~by_whole] = THRESHOLD


def whole_reasons(team: Iterable[Reason], X: Any, toolbox: Any, model: Any) -> Iterator[Reason]:
    """Yield the `team`'s reasons, times its say, and then all else that adds to a class's score.

    The whole vote on the cells `X` is the softmax of each class's sum.
    """
    state, labels, everywhere = model.state_, model.preprocessor_.classes.labels, np.arange(len(X))
    votes, voters = vote(X, toolbox, state), voters_of(state, toolbox)
    assert votes.logs is not None
    says, starts = state.say.weighing(*votes.logs.shape[1:])

    totals = np.zeros(votes.whole.shape)
    for reason in team:
        if (number := labels.index(reason.label)) in state.known and voters.has_examples[number]:
            yield (reason := reason._replace(contributions=says[0] * reason.contributions))
            totals[reason.rows, number] += reason.contributions
    # Only differences matter, so the team's own winner keeps the sum of its rules.
    own, best = says[0] * votes.logs[:, 0], votes.logs[:, 0].argmax(axis=1)
    caps = own - totals - (own - totals)[everywhere, best, None]

    gains = says[1:, None] * (votes.logs[:, 1:] - np.log(FLOOR / voters.has_examples.sum()))
    others = gains.sum(axis=1)
    for i, leaders in enumerate(np.argsort(-votes.shares, axis=1, kind="stable")[:, :2].tolist()):
        pulls = voters.examples.pulls(X[i])
        for number in leaders:
            members = np.flatnonzero(state.memory.y == number)
            parts = pulls[:, members] / np.maximum(pulls[:, members].sum(axis=1)[:, None], 1e-300)
            added = gains[i, :, number] @ parts
            for j in np.argsort(-added, kind="stable")[:SHOWN]:
                if added[j] >= 0.05:  # Any less would print as 0.0.
                    name, values = _describe_example(members[j], X[i], model)
                    row, gain, share = everywhere[[i]], added[[j]], added[[j]] / added.sum()
                    yield Reason(labels[number], name, row, share, gain, notes=[values])
                    others[i, number] -= added[j]

    def line(number: int, text: str, added: np.ndarray) -> Reason:
        rows = np.flatnonzero((abs(added) > 1e-12) | (text == OTHERS))  # Each class has a line.
        return Reason(labels[number], text, rows, np.ones(len(rows)), added[rows])

    for number in np.flatnonzero(voters.has_examples).tolist():
        yield line(number, CAP, caps[:, number])
        yield line(number, HABIT, np.full(len(X), starts[number]))
        yield line(number, OTHERS, others[:, number])
    if state.limit:
        yield line(state.limit.benign, THRESHOLD, np.full(len(X), state.limit.shift))


def _describe_example(index: int, x: np.ndarray, model: Any) -> tuple[str, str]:
    """Name a remembered row, and say in which columns it differs most from the row `x`."""
    state, columns = model.state_, model.preprocessor_.columns
    example, space = state.memory[index : index + 1], state.space
    number = "with no number" if example.rows[0] == NO_ROW else example.rows[0]
    label, age = model.preprocessor_.classes.labels[example.y[0]], state.seen - example.times[0]
    gaps = space.by_column(space.differences(*map(space.coordinates, (x[None], example.X))))[:, 0]

    def text(cells: np.ndarray, c: int) -> str:
        if not columns.is_text[c] or np.isnan(cells[c]):
            return cell_text(cells[c])
        return cell_text(columns.texts[cells[c]]) if cells[c] in columns.texts else "a new category"

    values = "; ".join(
        f"{name_text(columns.names[c])} = {text(x, c)}, there {text(example.X[0], c)}"
        for c in np.argsort(-gaps, kind="stable")[:SHOWN].tolist()
        if gaps[c]
    )
    return f"labelled row {number} ({label}, {age:,} rows old)", values or "the same cells"
