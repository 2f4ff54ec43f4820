"""The kinds of a stream: its rows, its budget, and what its operators remember."""

from typing import Any

import numpy as np

from deap_cmgp import stream
from deap_cmgp.storage.fields import (
    ANY,
    COUNT,
    FLAG,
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
    whole,
)
from deap_cmgp.stream.active.audit import Audit
from deap_cmgp.stream.active.following import Following
from deap_cmgp.stream.active.novelty import Creep
from deap_cmgp.stream.active.surges import Surges
from deap_cmgp.stream.budget import Budget
from deap_cmgp.stream.false_positives import FalsePositiveLimit
from deap_cmgp.stream.geometry import Geometry
from deap_cmgp.stream.say import Say
from deap_cmgp.stream.shares import ClassShares
from deap_cmgp.stream.space import Space
from deap_cmgp.stream.state import Request
from deap_cmgp.stream.thesis.behaviour import BehaviourReference
from deap_cmgp.stream.thesis.entropy import Entropies
from deap_cmgp.stream.thesis.patterns import PatternReference


def _state(**attributes: Any) -> stream.StreamState:
    if "numbers" in attributes:
        numbers, cells, flags = (attributes.pop(name) for name in ("numbers", "cells", "flags"))
        reasons, worths = attributes.pop("reasons"), attributes.pop("worths").tolist()
        requests = map(Request, cells, flags.tolist(), reasons, worths)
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
    if state.geometry:
        sizes = {len(state.geometry.trends), len(state.geometry.space.units)}
        require(sizes == widths, "the space has another width")
    require(state.memory.training_weights.any(), "no remembered row counts")
    require(state.shares.counts.any(), "no class has a share")
    below(list(state.waiting), state.seen, "a waiting row is not in the stream")
    require(state.budget.counted_to <= state.seen, "the budget is ahead of the stream")


def _check_history(history: stream.History) -> None:
    slots = 0 if history.ring is None else len(history.ring)
    is_whole = min(history.seen, history.capacity) <= slots <= history.capacity
    require(is_whole, "the newest rows do not fill their ring")


def _check_space(space: Space) -> None:
    below(space.flagged, len(space.units), "a space flags a column that it lacks")
    require((np.diff(space.flagged) > 0).all(), "a space's flagged columns are out of order")
    require(len(space.ceilings) == len(space.sources), "a space's ceilings do not fit it")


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
            "arrivals": ("arrivals", array(np.integer, "rows", least=0)),
            "weights": ("weights", array(np.floating, "rows", least=0)),
            "held_out": ("held_out", array(np.bool_, "rows")),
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
            "disputed": ("is_disputed", array(np.bool_, "rows")),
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
        {
            "row": ("row", whole()),
            "cause": ("cause", TEXT),
            "columns": ("features", each(TEXT)),
            "moves": ("moves", each(of(stream.Move))),
            "examples": ("examples", each(COUNT)),
            "usual_rows": ("usual_rows", each(COUNT)),
        },
    ),
    "move": Kind(
        stream.Move,
        {
            "column": ("column", TEXT),
            "before": ("before", of(float, str, None)),
            "after": ("after", of(float, str, None)),
        },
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
        {
            "learner": ("learner", ANY),
            "false_positive_limit": ("limit", of(FalsePositiveLimit, None)),
            "class_shares": ("shares", of(ClassShares)),
        },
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
            "waiting_reasons": (
                "reasons",
                each(TEXT, "waiting"),
                lambda state: [request.reason for request in state.waiting.values()],
            ),
            "waiting_worths": (
                "worths",
                array(np.floating, "waiting", gaps=True),
                lambda state: np.array([r.worth for r in state.waiting.values()], float),
            ),
            "geometry": ("geometry", of(Geometry, None)),
            "say": ("say", of(Say, None)),
            "examples_vote": ("examples_vote", FLAG),
            "allowance": ("allowance", optional(number(0))),
            "first_size": ("first_size", COUNT),
            "known_classes": ("known", each(COUNT)),
            "class_weights": ("class_weights", optional(each(number(1e-300)))),
            "renews_encoding": ("renews_encoder", FLAG),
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
    "class shares": Kind(
        ClassShares,
        {
            "counts": ("counts", array(np.float64, "classes", least=0)),
            "counted": ("counted", optional(array(np.float64, "trained", least=0))),
        },
        {"pending": ("pending", array(np.float64, "voted", least=0))},
        check=lambda s: require(s.counted is None or s.counted.any(), "no class has counted"),
    ),
    "false-positive limit": Kind(
        FalsePositiveLimit,
        {"benign": ("benign", COUNT), "rate": ("rate", number(1e-4)), "shift": ("shift", NUMBER)},
        check=lambda limit: require(limit.rate < 0.5, "a false-positive rate is too high"),
    ),
    "space": Kind(
        Space,
        {
            "units": ("units", array(np.float64, "columns", least=0)),
            "centres": ("centres", array(np.float64, "columns")),
            "spreads": ("spreads", array(np.float64, "columns", least=0)),
            "flagged": ("flagged", array(np.int64, "flags", least=0)),
            "ceilings": ("ceilings", array(np.float32, "coordinates", least=0)),
            "radius": ("radius", number(1e-30)),
            "blur": ("blur", number(0)),
            "relevance": ("relevance", array(np.float32, "coordinates", least=0)),
        },
        check=_check_space,
    ),
    "geometry": Kind(
        Geometry,
        {
            "space": ("space", of(Space)),
            "trends": ("trends", array(np.bool_, "columns")),
            "labels": ("labels", COUNT),
        },
    ),
    "audit": Kind(Audit, {"owed": ("owed", number(0))}),
    "say": Kind(
        Say,
        {
            "weights": ("weights", array(np.float64, "voters", least=1e-30)),
            "covariance": ("covariance", array(np.float64, "voters", "voters")),
            "records": ("records", array(np.float64, "voters")),
            "means": ("means", array(np.float64, "classes", "voters", "classes")),
            "counts": ("counts", array(np.integer, "classes", least=0)),
        },
        check=lambda say: require(say.counts.any() == bool(len(say.weights)), "a say is unfounded"),
    ),
    "following": Kind(
        Following,
        {
            "debt": ("debt", number(0)),
            "counted_to": ("counted_to", COUNT),
            "unchecked": ("unchecked", number(0)),
            "labels": ("labels", COUNT),
        },
    ),
    "creep": Kind(Creep, {"stretch": ("stretch", number(1)), "trends": ("trends", each(COUNT))}),
    "surge detector": Kind(
        Surges,
        {
            "strangeness": ("strangeness", array(np.floating, "rows", least=0)),
            "quiet_until": ("quiet_until", whole(-1)),
        },
    ),
    "pattern detector": Kind(
        PatternReference,
        {
            "trainings": ("trainings", whole(-1)),
            "since": ("since", COUNT),
            "patterns": ("patterns", array(np.bool_, "rows", "programs")),
            "distances": ("distances", array(np.floating, 2, "probes")),
        },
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
