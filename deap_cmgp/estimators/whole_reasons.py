"""What adds to each class's score when a stream's examples vote beside its team."""

from collections.abc import Iterable, Iterator

import numpy as np
from deap import base

from deap_cmgp.estimators.explanation import Reason, cell_text
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.rules.wording import name_text
from deap_cmgp.stream import NO_ROW, StreamState
from deap_cmgp.stream.space import FLOOR
from deap_cmgp.stream.vote import Panel, Vote, vote

EXAMPLES, OTHERS = "(examples)", "(other labelled rows)"
HABIT = "(the habit of the newest labels)"
CAP, THRESHOLD = "(cap on the team's lead)", "(threshold)"
SHOWN = 3  # The most labelled rows for a class, and the most columns for each.


def mark_overruled(
    rules: np.ndarray,
    predicted: np.ndarray,
    votes: Vote,
    state: StreamState,
    preprocessor: Preprocessor,
) -> None:
    """Name the examples or the threshold in `rules`, on the rows where they overruled the team."""
    own, whole = (
        preprocessor.classes.decode(shares.argmax(axis=1)) == predicted
        for shares in (votes.learner, votes.whole)
    )
    rules[whole & ~own] = EXAMPLES
    if state.limit:
        rules[~whole] = THRESHOLD


def of_whole(
    team: Iterable[Reason],
    X: np.ndarray,
    toolbox: base.Toolbox,
    state: StreamState,
    preprocessor: Preprocessor,
) -> Iterator[Reason]:
    """Yield the reasons for the whole vote, whose probabilities are the softmax of their sums.

    Args:
        team: The reasons for the team's own vote.
        X: The rows' cells.
        toolbox: The stream's operators.
        state: All that the stream remembers.
        preprocessor: Names the columns and the classes.
    """
    votes, panel, labels = (
        vote(X, toolbox, state),
        Panel.of(state, toolbox),
        preprocessor.classes.labels,
    )
    assert state.say and votes.logs is not None
    (says, starts), everywhere = state.say.weighing(*votes.logs.shape[1:]), np.arange(len(X))

    def line(number: int, text: str, added: np.ndarray) -> Reason:
        rows = np.flatnonzero((abs(added) > 1e-12) | (text == OTHERS))  # Each class has a line.
        return Reason(labels[number], text, rows, np.ones(len(rows)), added[rows])

    totals = np.zeros(votes.whole.shape)
    for reason in team:
        if (number := labels.index(reason.label)) in state.known and panel.has_examples[number]:
            yield (reason := reason._replace(contributions=says[0] * reason.contributions))
            totals[reason.rows, number] += reason.contributions
    # Only differences matter, so the team's own winner keeps the sum of its rules.
    own, best = says[0] * votes.logs[:, 0], votes.logs[:, 0].argmax(axis=1)
    caps = own - totals - (own - totals)[everywhere, best, None]

    gains = says[1:, None] * (votes.logs[:, 1:] - np.log(FLOOR / panel.has_examples.sum()))
    others = gains.sum(axis=1)
    for i, leaders in enumerate(np.argsort(-votes.shares, axis=1, kind="stable")[:, :2].tolist()):
        pulls = panel.examples.pulls(X[i])
        for number in leaders:
            members = np.flatnonzero(state.memory.y == number)
            parts = pulls[:, members] / np.maximum(pulls[:, members].sum(axis=1)[:, None], 1e-300)
            added = gains[i, :, number] @ parts
            for j in np.argsort(-added, kind="stable")[:SHOWN]:
                if added[j] >= 0.05:  # Any less would print as 0.0.
                    share = added[j : j + 1] / added.sum()
                    name, values = _example(members[j], X[i], state, preprocessor)
                    yield Reason(
                        labels[number],
                        name,
                        everywhere[i : i + 1],
                        share,
                        added[j : j + 1],
                        notes=[values],
                    )
                    others[i, number] -= added[j]
    for number in np.flatnonzero(panel.has_examples).tolist():
        yield line(number, CAP, caps[:, number])
        yield line(number, HABIT, np.full(len(X), starts[number]))
        yield line(number, OTHERS, others[:, number])
    if state.limit:
        yield line(state.limit.benign, THRESHOLD, np.full(len(X), state.limit.shift))


def _example(
    index: int, x: np.ndarray, state: StreamState, preprocessor: Preprocessor
) -> tuple[str, str]:
    """Name a remembered row, and say in which columns it differs most from the row `x`."""
    example, space, columns = (
        state.memory[index : index + 1],
        state.space,
        preprocessor.encoder.columns,
    )
    number = "with no number" if example.rows[0] == NO_ROW else example.rows[0]
    label, age = preprocessor.classes.labels[example.y[0]], state.seen - example.times[0]
    gaps = space.by_column(space.differences(*map(space.coordinates, (x[None], example.X))))[:, 0]

    def text(cells: np.ndarray, c: int) -> str:
        is_category = columns.is_text[c] and not np.isnan(cells[c])
        if is_category and cells[c] not in columns.texts:
            return "a new category"
        return cell_text(columns.texts[cells[c]] if is_category else cells[c])

    leading = [c for c in np.argsort(-gaps, kind="stable")[:SHOWN].tolist() if gaps[c]]
    values = (
        f"{name_text(columns.names[c])} = {text(x, c)}, there {text(example.X[0], c)}"
        for c in leading
    )
    return f"labelled row {number} ({label}, {age:,} rows old)", "; ".join(
        values
    ) or "the same cells"
