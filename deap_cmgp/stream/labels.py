"""How labels are asked for, and how they get in."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from deap import base

from deap_cmgp.stream.alarms import Alarm
from deap_cmgp.stream.history import UNLABELLED
from deap_cmgp.stream.memory import Examples
from deap_cmgp.stream.shares import AUDITED
from deap_cmgp.stream.state import Request, StreamState
from deap_cmgp.stream.vote import update_says, vote

MERGED_AT_ONCE = 2000  # A merge may compare each new row with every other.


@dataclass
class Lesson:
    """What became of some labels, by row number.

    Attributes:
        learned: Labels that were new.
        corrected: Labels that replaced another.
        unchanged: Labels that were known already.
        expired: Labels that could not be used, since their rows are no longer held.
        retrained: Whether the learner was retrained.
    """

    learned: list[int] = field(default_factory=list)
    corrected: list[int] = field(default_factory=list)
    unchanged: list[int] = field(default_factory=list)
    expired: list[int] = field(default_factory=list)
    retrained: bool = False


class Wanted(int):
    """A row's number, as a query may return it: with why its label is wanted.

    Args:
        row: The number.
        reason: A word for why.
        worth: About how many mistakes the label may prevent.
    """

    reason: str
    worth: float

    def __new__(cls, row: int, reason: str = "", worth: float = 0.0) -> "Wanted":
        wanted = super().__new__(cls, row)
        wanted.reason, wanted.worth = reason, float(worth)
        return wanted


def queryAll(state: StreamState) -> Iterable[int]:
    """Ask for the label of every row since the last test, as the entropy filters must.

    Args:
        state: Its newest `spacing` rows are asked about.
    """
    return [Wanted(row, "monitor") for row in range(state.seen - state.spacing, state.seen)]


def queryWindow(state: StreamState, alarm: Alarm | None) -> Iterable[int]:
    """Ask for the labels of the window that raised an alarm, and otherwise for none.

    Args:
        state: Its newest `window` rows are asked about.
        alarm: What `detect` returned.
    """
    rows = range(max(0, state.seen - state.window), state.seen) if alarm else ()
    return [Wanted(row, "alarm") for row in rows]


def request(
    state: StreamState, toolbox: base.Toolbox, rows: Iterable[int], *, for_training: bool
) -> tuple[list[Wanted], Lesson]:
    """Put those of `rows` that the budget can pay for on the waiting list, and ask any oracle.

    Returns the rows that had not been asked for before, and what became of the labels.
    """
    distinct = dict.fromkeys(row if isinstance(row, Wanted) else Wanted(row) for row in rows)
    wanted = sorted(_affordable(state, list(distinct)))
    if not wanted:
        return [], Lesson()
    labels = {int(row): state.history.label(row) for row in wanted}
    asked = [row for row in wanted if labels[row] == UNLABELLED and row not in state.waiting]
    # A row that was asked for only for the detector may now be wanted for training too.
    for row in wanted if for_training else asked:
        x = state.history.content(row)
        state.waiting[int(row)] = Request(x, for_training, row.reason, row.worth)
    if asked and hasattr(toolbox, "oracle"):
        labels.update(zip(asked, toolbox.oracle(np.array(asked)), strict=True))
    lesson = teach(state, toolbox, labels)
    while len(state.waiting) > state.max_waiting:
        del state.waiting[next(iter(state.waiting))]
    return asked, lesson


def _affordable(state: StreamState, rows: list[Wanted]) -> list[Wanted]:
    """Pay for the first rows that the budget allows. One that was asked for before is free."""
    if rows and (min(rows) not in state.history or max(rows) not in state.history):
        raise ValueError(f"a query named rows {min(rows)} to {max(rows)}, not all in the history")
    new = [r for r in rows if r not in state.waiting and state.history.label(r) == UNLABELLED]
    paid = int(min(len(new), state.budget.available(state.seen)))
    state.budget.spend(paid, state.seen)
    refused = set(new[paid:])
    return [row for row in rows if row not in refused]


def teach(
    state: StreamState,
    toolbox: base.Toolbox,
    labels: dict[int, int],
    contents: dict[int, np.ndarray] | None = None,
    weights: dict[int, float] | None = None,
) -> Lesson:
    """Take labels by row number: late ones, ones that were not asked for, and corrections.

    Args:
        state: Changed in place.
        toolbox: Its `merge` and `retrain` learn the labels.
        labels: Each row's class.
        contents: The rows themselves, which let one that has expired be learned.
        weights: How much each row counts, above 0. Without one, a row keeps what it had, or 1.
            Another weight for a remembered row is a correction.
    """
    given = sorted((row, int(label)) for row, label in labels.items() if label != UNLABELLED)
    lesson, new, audited = Lesson(), {}, []
    if not given:
        return lesson
    first, last = given[0][0], given[-1][0]
    if first < 0 or last >= state.seen:
        stray = first if first < 0 else last
        raise ValueError(f"there is no row {stray}: {state.seen} rows have been seen")
    memory, candidates = state.memory, np.flatnonzero(state.memory.rows >= first)
    place_in_memory = dict(zip(memory.rows[candidates].tolist(), candidates.tolist(), strict=True))

    for row, label in given:
        # What is known of the row: its cells, its label so far, and its weight.
        x, old_label, old_weight = state.content(row), state.history.label(row), 1.0
        if (place := place_in_memory.get(row)) is not None:
            x, old_label, old_weight = memory.X[place], memory.y[place], memory.weights[place]
        elif x is None and contents:
            x = contents.get(row)
        weight, waiting = (weights or {}).get(row, old_weight), state.waiting.pop(row, None)
        is_reweighted = place is not None and weight != old_weight
        awaits_training = waiting and place is None  # Even if the detector has had its label.

        if label == old_label and not is_reweighted and not awaits_training:
            lesson.unchanged.append(row)
        elif x is None:
            lesson.expired.append(row)
        else:
            is_new = old_label in (UNLABELLED, label) and not is_reweighted
            (lesson.learned if is_new else lesson.corrected).append(row)
            state.history.set_label(row, label)
            if waiting and waiting.reason == "audit":
                audited.append(row)
                state.shares.count(np.array([label]), np.array([AUDITED]))
            if not waiting or waiting.for_training:
                new[row] = x, label, weight

    if new:
        if lesson.corrected:
            state.memory = memory[~np.isin(memory.rows, lesson.corrected)]
        X, y, row_weights = zip(*new.values(), strict=True)
        examples = Examples.of(X, y, list(new))
        examples.weights = np.array(row_weights)
        if state.limit:  # Only rows that were drawn at random are a fair test.
            examples.held_out = np.isin(examples.rows, audited) & (examples.y == state.limit.benign)
        lesson.retrained = learn(state, toolbox, examples)
    return lesson


def learn(state: StreamState, toolbox: base.Toolbox, new: Examples) -> bool:
    """Take in labelled rows, and say whether the learner was retrained.

    Args:
        state: Changed in place.
        toolbox: Its `weigh`, `merge` and `retrain` are called in turn.
        new: The rows, which need not have numbers in the stream.
    """
    new.arrivals[:] = state.seen
    if hasattr(toolbox, "examples"):
        update_says(state, toolbox, new)
    if state.encoder is not None:
        state.encoder.update(new.X)
    for start in range(0, len(new), MERGED_AT_ONCE):
        with state.following(part := new[start : start + MERGED_AT_ONCE]):
            toolbox.merge(state, part)
    if state.limit:
        state.limit.release(state.memory)
        new = new[~new.held_out]
    retrained = len(new) > 0 and toolbox.retrain(state, new) is not False  # None counts as yes.
    if retrained:
        state.note_training()
    calibrate_threshold(state, toolbox)
    return retrained


def calibrate_threshold(state: StreamState, toolbox: base.Toolbox) -> None:
    """Move the threshold so that it keeps to the false-positive rate, if one is set."""
    if state.limit and (held_out := state.memory.held_out).any():
        votes = vote(state.memory.X[held_out], toolbox, state)
        state.limit.calibrate(votes.whole if state.examples_vote else votes.learner)
