"""The stream loop (thesis chapter 4): classify, watch for change, ask for labels, retrain."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from deap import base, tools
from numpy.typing import ArrayLike

from deap_cmgp.stream.alarms import Alarm
from deap_cmgp.stream.geometry import WINDOW
from deap_cmgp.stream.history import UNLABELLED, Window
from deap_cmgp.stream.labels import Wanted, request
from deap_cmgp.stream.settings import needs_of
from deap_cmgp.stream.state import StreamState
from deap_cmgp.stream.vote import chances_of, vote
from deap_cmgp.toolboxes import warn_of_unused

STEPS = ("classify", "detect", "query", "merge", "retrain")
OPTIONAL = ("oracle", "monitor", "novelty", "temper", "stretch", "examples", "weigh")
SYNONYMS = {"predict": "classify", "adapt": "retrain", "request": "query"}


@dataclass
class Step:
    """Some rows with their final predictions, and what happened after the last of them.

    Attributes:
        window: The rows, with their predictions.
        alarm: The alarm, if one fired.
        requested: The rows whose labels were asked for.
        retrained: Whether the learner was retrained.
        votes: Each class's share of the vote on each row.
        chances: Each class's true chance on each row, before any `temper`.
    """

    window: Window
    alarm: Alarm | None = None
    requested: list[Wanted] = field(default_factory=list)
    retrained: bool = False
    votes: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    chances: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))


def iterStream(
    chunks: Iterable[ArrayLike], toolbox: base.Toolbox, state: StreamState
) -> Iterator[Step]:
    """Classify `chunks` of rows, which may be endless, and yield a `Step` for every few rows.

    Tests fall on multiples of `state.spacing`, so how the stream is cut changes nothing.

    Args:
        chunks: Arrays of rows, in the stream's order.
        toolbox: The operators, as for `eaStream`.
        state: Holds a trained learner. It is updated in place, so a later call goes on from it.
    """
    warn_of_unused(toolbox, "The stream loop", STEPS + OPTIONAL, SYNONYMS)
    for X in _split_at_tests(chunks, state):
        step = assess(X, toolbox, state)
        state.history.append(step.window)
        state.shares.add_pending(step.chances)
        if state.seen % state.spacing == 0:
            _detect_and_ask(step, toolbox, state)
        yield step


def _detect_and_ask(step: Step, toolbox: base.Toolbox, state: StreamState) -> None:
    """Test for change, ask for labels and learn those that come. `step` records what happened."""
    if state.seen % WINDOW < state.spacing:  # Once in each window.
        state.follow_trends()
        state.shares.count_pending()
    needs = needs_of(toolbox)
    state.budget.rate = needs.default_budget if needs.budget is None else needs.budget
    if hasattr(toolbox, "monitor"):  # Labels that only the detector gets, as Ent's.
        step.requested, _ = request(state, toolbox, toolbox.monitor(state), for_training=False)
    step.alarm = toolbox.detect(state)
    asked, lesson = request(state, toolbox, toolbox.query(state, step.alarm), for_training=True)
    step.requested, step.retrained = step.requested + asked, lesson.retrained
    if hasattr(toolbox, "stretch"):
        toolbox.stretch(state)


def eaStream(
    chunks: Iterable[ArrayLike],
    toolbox: base.Toolbox,
    state: StreamState,
    stats: tools.Statistics | None = None,
    verbose: bool = __debug__,
) -> tuple[np.ndarray, tools.Logbook]:
    """Classify a finite stream. For an endless one, loop over `iterStream`.

    The loop drops the requests that the budget in `toolbox.needs` cannot pay for.

    Args:
        chunks: Arrays of rows, in the stream's order.
        toolbox: The operators, which the manual's page on streams lists.
        state: Holds a trained learner. It is updated in place, so a later call goes on from it.
        stats: Compiled into each record of the logbook.
        verbose: Whether to print each record.

    Returns:
        Every row's predicted class, and a logbook with a record for each step. `stats` is compiled
        over the winning memberships of the step's rows.
    """
    logbook = tools.Logbook()
    logbook.header = ["rows", "alarm", "labels", "retrained", *(stats.fields if stats else [])]
    predictions = [np.empty(0, np.int64)]
    for step in iterStream(chunks, toolbox, state):
        predictions.append(step.window.predictions)
        logbook.record(
            rows=state.seen,
            alarm=step.alarm is not None,
            labels=len(step.requested),
            retrained=step.retrained,
            **(stats.compile(step.window.membership) if stats else {}),
        )
        if verbose:
            print(logbook.stream)
    return np.concatenate(predictions), logbook


def assess(X: np.ndarray, toolbox: base.Toolbox, state: StreamState) -> Step:
    """Return what the model makes of the next rows, and change nothing.

    Args:
        X: The rows as they arrived.
        toolbox: Holds `classify`, and perhaps `examples`, `novelty` and `temper`.
        state: Holds the learner and the examples. The rows do not join its history.
    """
    votes = vote(X, toolbox, state)
    ranked, winning = np.sort(votes.whole, axis=1), votes.shares.max(axis=1)
    novelty = toolbox.novelty(state, X) if hasattr(toolbox, "novelty") else 1 - votes.membership
    window = Window(
        rows=np.arange(state.seen, state.seen + len(X)),
        X=X,
        predictions=votes.shares.argmax(axis=1),
        confidence=toolbox.temper(winning, novelty) if hasattr(toolbox, "temper") else winning,
        margin=ranked[:, -1] - (ranked[:, -2] if ranked.shape[1] > 1 else 0),
        membership=votes.membership,
        novelty=novelty,
        labels=np.full(len(X), UNLABELLED),
        is_disputed=votes.is_disputed,
    )
    return Step(window, votes=votes.shares, chances=chances_of(votes, state))


def _split_at_tests(chunks: Iterable[ArrayLike], state: StreamState) -> Iterator[np.ndarray]:
    """Split chunks so that each test for change falls at the end of a piece."""
    for chunk in chunks:
        X = np.asarray(chunk, np.float64)
        if X.ndim != 2 or X.shape[1] != state.memory.X.shape[1]:
            raise ValueError(f"a chunk must be (rows, {state.memory.X.shape[1]}), got {X.shape}")
        while len(X):
            until_test = state.spacing - state.seen % state.spacing
            yield X[:until_test]
            X = X[until_test:]
