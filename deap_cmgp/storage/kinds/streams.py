"""The kinds of a stream: its rows, its budget, and what its operators remember."""

from typing import Any

import numpy as np

from deap_cmgp import stream
from deap_cmgp.storage.fields import (
    ANY,
    COUNT,
    NUMBER,
    REAL,
    TEXT,
    Kind,
    array,
    bare,
    below,
    each,
    number,
    of,
    optional,
    require,
    values,
    whole,
)
from deap_cmgp.stream.active.adaptation import RetrainingCredit
from deap_cmgp.stream.active.drift import ErrorRuns
from deap_cmgp.stream.active.novelty import SHARES, Radii
from deap_cmgp.stream.active.queries import Audit
from deap_cmgp.stream.active.surges import Rate, Surges
from deap_cmgp.stream.budget import Budget
from deap_cmgp.stream.state import Request
from deap_cmgp.stream.thesis.behaviour import BehaviourReference
from deap_cmgp.stream.thesis.entropy import Entropies


def _state(**attributes: Any) -> stream.StreamState:
    if "numbers" in attributes:
        numbers, cells, flags = (attributes.pop(name) for name in ("numbers", "cells", "flags"))
        requests = map(Request, cells, flags.tolist())
        attributes["waiting"] = dict(zip(numbers.tolist(), requests, strict=True))
    return bare(stream.StreamState, **attributes)


def _waiting_cells(state: stream.StreamState) -> np.ndarray:
    cells = [request.x for request in state.waiting.values()]
    return np.array(cells) if cells else state.memory.X[:0]


def _check_state(state: stream.StreamState) -> None:
    ring = state.history.ring
    widths = {state.memory.X.shape[1], *(len(request.x) for request in state.waiting.values())}
    require(widths >= {ring.X.shape[1]} if ring else True, "the newest rows have another width")
    require(len(widths) == 1, "the waiting rows have another width")
    below(list(state.waiting), state.seen, "a waiting row is not in the stream")
    require(state.budget.counted_to <= state.seen, "the budget is ahead of the stream")


def _check_history(history: stream.History) -> None:
    slots = 0 if history.ring is None else len(history.ring)
    is_whole = min(history.seen, history.capacity) <= slots <= history.capacity
    require(is_whole, "the newest rows do not fill their ring")


def _check_radii(radii: Radii) -> None:
    require(not radii.rows or radii.by_level.keys() == SHARES.keys(), "a radius is missing")


def _check_surges(surges: Surges) -> None:
    kinds = {*SHARES, "unrecognised"}
    require(not surges.rates or surges.rates.keys() == kinds, "a surge's rate is missing")


_CELLS = array(np.number, "rows", "columns", gaps=True)
_MEASURES = array(np.number, "rows", gaps=True)

KINDS = {
    "remembered rows": Kind(
        stream.Examples,
        {
            "cells": ("X", _CELLS),
            "classes": ("y", array(np.integer, "rows", least=0)),
            "numbers": ("rows", array(np.integer, "rows", least=-1)),
            "ages": ("ages", array(np.number, "rows")),
            "trust": ("trust", array(np.floating, "rows", least=0)),
            "weights": ("weights", array(np.floating, "rows", least=0)),
            "sample_weights": ("sample_weights", array(np.floating, "rows", least=0)),
        },
    ),
    "classified rows": Kind(
        stream.Window,
        {
            "numbers": ("rows", array(np.integer, "rows")),
            "cells": ("X", _CELLS),
            "predictions": ("predictions", array(np.integer, "rows", least=0)),
            "confidences": ("confidence", _MEASURES),
            "margins": ("margin", _MEASURES),
            "memberships": ("membership", _MEASURES),
            "novelties": ("novelty", _MEASURES),
            "classes": ("labels", array(np.integer, "rows", least=-1)),
        },
    ),
    "history": Kind(
        stream.History,
        {
            "capacity": ("capacity", whole(1)),
            "seen": ("seen", COUNT),
            "ring": ("ring", of(stream.Window, None)),
        },
        check=_check_history,
    ),
    "alarm": Kind(
        stream.Alarm,
        {"row": ("row", whole()), "cause": ("cause", TEXT), "columns": ("features", each(TEXT))},
    ),
    "budget": Kind(
        Budget,
        {
            "rate": ("rate", optional(number(0))),
            "bank": ("bank", optional(NUMBER)),
            "counted_to": ("counted_to", COUNT),
        },
    ),
    "stream": Kind(
        stream.StreamState,
        {"learner": ("learner", ANY)},
        {
            "encoding": ("encoder", ANY),
            "memory": ("memory", of(stream.Examples)),
            "history": ("history", of(stream.History)),
            "waiting_numbers": (
                "numbers",
                array(np.integer, "waiting", least=0),
                lambda state: np.array(list(state.waiting), np.int64),
            ),
            "waiting_cells": (
                "cells",
                array(np.number, "waiting", "columns", gaps=True),
                _waiting_cells,
            ),
            "waiting_to_train": (
                "flags",
                array(np.bool_, "waiting"),
                lambda state: np.array([r.for_training for r in state.waiting.values()], bool),
            ),
            "most_waiting": ("max_waiting", whole(1)),
            "window": ("window", whole(1)),
            "spacing": ("spacing", whole(1)),
            "trained_at": ("trained_at", COUNT),
            "trainings": ("trainings", COUNT),
            "budget": ("budget", of(Budget)),
            "rows_per_false_alarm": ("rows_per_false_alarm", optional(number(1))),
            "operator_states": (
                "parts",
                of(list),
                lambda state: list(state.parts.values()),
                lambda parts: {type(part): part for part in parts},
            ),
            "notes": ("notes", of(dict)),
        },
        check_to_go_on=_check_state,
        build=_state,
    ),
    "audit": Kind(Audit, {"owed": ("owed", number(0)), "suspicion": ("suspicion", number(0))}),
    "retraining credit": Kind(
        RetrainingCredit,
        {
            "retrainings": ("retrainings", NUMBER),
            "labels": ("labels", COUNT),
            "mistakes": ("mistakes", number(0)),
        },
    ),
    "error runs": Kind(
        ErrorRuns,
        {
            "labels": ("labels", COUNT),
            "usual": ("usual", array(np.floating, "error classes")),
            "recent": ("recent", array(np.floating, "error classes")),
            "agreement": ("agreement", NUMBER),
            "variance": ("variance", number(0)),
        },
    ),
    "novelty radii": Kind(
        Radii,
        {"rows": ("rows", COUNT), "radii": ("by_level", values(number(5e-324)))},
        check=_check_radii,
    ),
    "surge rate": Kind(
        Rate,
        {
            "odd": ("odd", number(0)),
            "rows": ("rows", number(0)),
            "floor": ("floor", number(0)),
            "recent": ("recent", array(np.bool_, "rows")),
        },
    ),
    "surge detector": Kind(
        Surges,
        {
            "rates": ("rates", values(of(Rate))),
            "landmarks": ("landmarks", array(np.float32, "rows", "inputs")),
            "trainings": ("trainings", whole(-1)),
            "last_surge": ("last", whole()),
        },
        check=_check_surges,
    ),
    "behaviour detector": Kind(
        BehaviourReference,
        {
            "trainings": ("trainings", whole(-1)),
            "since": ("since", COUNT),
            "memberships": ("memberships", array(np.floating, "rows")),
        },
    ),
    "entropy detector": Kind(
        Entropies,
        {
            "since": ("since", COUNT),
            "newest": ("newest", whole(-1)),
            "entropies": ("values", each(REAL)),
        },
    ),
}
