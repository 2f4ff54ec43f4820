"""The kinds of a stream: its rows, its budget, and what its operators remember."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field

from deap_cmgp import stream
from deap_cmgp.storage.fields import Amount, Count, Flag, Is, Number, Positive, Real, Whole, array
from deap_cmgp.storage.schema import Fields, Kind, Written, attribute, below, require
from deap_cmgp.stream.active.novelty import Creep
from deap_cmgp.stream.active.queries import Audit
from deap_cmgp.stream.active.retraining import RetrainingAccount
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

Cells = Annotated[np.ndarray, array(np.number, "rows", "columns", gaps=True)]
Measures = Annotated[np.ndarray, array(np.number, "rows", gaps=True)]
Indexes = Annotated[np.ndarray, array(np.integer, "rows", least=0)]
IndexesOrMinusOne = Annotated[np.ndarray, array(np.integer, "rows", least=-1)]
Amounts = Annotated[np.ndarray, array(np.floating, "rows", least=0)]
Flags = Annotated[np.ndarray, array(np.bool_, "rows")]
CountOrMinusOne = Annotated[Whole, Field(ge=-1)]


class RememberedRowsKind(Kind, name="remembered rows", of=stream.Examples):
    cells: Cells = attribute("X")
    classes: Indexes = attribute("y")
    numbers: IndexesOrMinusOne = attribute("rows")
    ages: Annotated[np.ndarray, array(np.number, "rows")]
    arrivals: Indexes
    weights: Amounts
    held_out: Flags


class ClassifiedRowsKind(Kind, name="classified rows", of=stream.Window):
    numbers: Annotated[np.ndarray, array(np.integer, "rows")] = attribute("rows")
    cells: Cells = attribute("X")
    predictions: Indexes
    confidences: Measures = attribute("confidence")
    margins: Measures = attribute("margin")
    memberships: Measures = attribute("membership")
    novelties: Measures = attribute("novelty")
    classes: IndexesOrMinusOne = attribute("labels")
    disputed: Flags = attribute("is_disputed")


class HistoryKind(Kind, name="history", of=stream.History):
    capacity: Positive
    seen: Count
    ring: Is[stream.Window] | None

    def check(self, history: stream.History) -> None:
        slots = 0 if history.ring is None else len(history.ring)
        is_whole = min(history.seen, history.capacity) <= slots <= history.capacity
        require(is_whole, "the newest rows do not fill their ring")


class AlarmKind(Kind, name="alarm", of=stream.Alarm):
    row: Whole
    cause: str
    columns: Sequence[str] = attribute("features")
    moves: Sequence[Is[stream.Move]]
    examples: Sequence[Count]
    usual_rows: Sequence[Count]


class MoveKind(Kind, name="move", of=stream.Move):
    column: str
    before: Is[float | str] | None
    after: Is[float | str] | None


class BudgetKind(Kind, name="budget", of=Budget):
    rate: Amount | None
    bank: Number | None
    counted_to: Count


def _of_requests(name: str, dtype: type) -> Written:
    return Written(lambda s: np.array([getattr(r, name) for r in s.waiting.values()], dtype))


def _waiting_cells(state: stream.StreamState) -> np.ndarray:
    cells = [request.x for request in state.waiting.values()]
    return np.array(cells) if cells else state.memory.X[:0]


class StreamKind(Kind, name="stream", of=stream.StreamState):
    learner: Any
    false_positive_limit: Is[FalsePositiveLimit] | None = attribute("limit")
    class_shares: Is[ClassShares] = attribute("shares")

    class ToGoOn(Fields):
        encoding: Any = attribute("encoder")
        memory: Is[stream.Examples]
        history: Is[stream.History]
        waiting_numbers: Annotated[Indexes, Written(lambda s: np.array(list(s.waiting), np.int64))]
        waiting_cells: Annotated[Cells, Written(_waiting_cells)]
        waiting_to_train: Annotated[Flags, _of_requests("for_training", bool)]
        waiting_reasons: Annotated[
            list[str], Written(lambda s: [r.reason for r in s.waiting.values()])
        ]
        waiting_worths: Annotated[Measures, _of_requests("worth", float)]
        geometry: Is[Geometry] | None
        say: Is[Say] | None
        examples_vote: Flag
        allowance: Amount | None
        first_size: Count
        known_classes: list[Count] = attribute("known")
        class_weights: list[Annotated[Number, Field(ge=1e-300)]] | None
        renews_encoding: Flag = attribute("renews_encoder")
        most_waiting: Positive = attribute("max_waiting")
        window: Positive
        spacing: Positive
        trained_at: Count
        trainings: Count
        budget: Is[Budget]
        rows_per_false_alarm: Annotated[Number, Field(ge=1)] | None
        operator_states: Annotated[
            Is[list],
            Written(lambda state: list(state.parts.values())),
            AfterValidator(lambda parts: {type(part): part for part in parts}),
        ] = attribute("parts")
        notes: dict

    def build(self, waiting_numbers: Any = None, **others: Any) -> stream.StreamState:
        if waiting_numbers is not None:
            cells, reasons = others.pop("waiting_cells"), others.pop("waiting_reasons")
            flags, worths = others.pop("waiting_to_train"), others.pop("waiting_worths")
            require(len(reasons) == len(cells), "every waiting row needs a reason")
            requests = map(Request, cells, flags.tolist(), reasons, worths.tolist())
            others["waiting"] = dict(zip(waiting_numbers.tolist(), requests, strict=True))
        return super().build(**others)

    def check_to_go_on(self, state: stream.StreamState) -> None:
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


class ClassSharesKind(Kind, name="class shares", of=ClassShares):
    counts: Annotated[np.ndarray, array(np.float64, "classes", least=0)]
    counted: Annotated[np.ndarray, array(np.float64, "trained", least=0)] | None

    class ToGoOn(Fields):
        pending: Annotated[np.ndarray, array(np.float64, "voted", least=0)]

    def check(self, shares: ClassShares) -> None:
        require(shares.counted is None or shares.counted.any(), "no class has counted")


class FalsePositiveLimitKind(Kind, name="false-positive limit", of=FalsePositiveLimit):
    benign: Count
    rate: Annotated[Number, Field(ge=1e-4, lt=0.5)]
    shift: Number


class SpaceKind(Kind, name="space", of=Space):
    units: Annotated[np.ndarray, array(np.float64, "columns", least=0)]
    centres: Annotated[np.ndarray, array(np.float64, "columns")]
    spreads: Annotated[np.ndarray, array(np.float64, "columns", least=0)]
    flagged: Annotated[np.ndarray, array(np.int64, "flags", least=0)]
    ceilings: Annotated[np.ndarray, array(np.float32, "coordinates", least=0)]
    radius: Annotated[Number, Field(ge=1e-30)]
    blur: Amount
    relevance: Annotated[np.ndarray, array(np.float32, "coordinates", least=0)]

    def check(self, space: Space) -> None:
        below(space.flagged, len(space.units), "a space flags a column that it lacks")
        require((np.diff(space.flagged) > 0).all(), "a space's flagged columns are out of order")
        require(len(space.ceilings) == len(space.sources), "a space's ceilings do not fit it")


class GeometryKind(Kind, name="geometry", of=Geometry):
    space: Is[Space]
    trends: Annotated[np.ndarray, array(np.bool_, "columns")]
    labels: Count


class AuditKind(Kind, name="audit", of=Audit):
    owed: Amount


class SayKind(Kind, name="say", of=Say):
    weights: Annotated[np.ndarray, array(np.float64, "voters", least=1e-30)]
    covariance: Annotated[np.ndarray, array(np.float64, "voters", "voters")]
    records: Annotated[np.ndarray, array(np.float64, "voters")]
    means: Annotated[np.ndarray, array(np.float64, "classes", "voters", "classes")]
    counts: Annotated[np.ndarray, array(np.integer, "classes", least=0)]

    def check(self, say: Say) -> None:
        require(say.counts.any() == bool(len(say.weights)), "a say is unfounded")


class RetrainingAccountKind(Kind, name="following", of=RetrainingAccount):
    debt: Amount
    counted_to: Count
    unchecked: Amount
    labels: Count


class CreepKind(Kind, name="creep", of=Creep):
    stretch: Annotated[Number, Field(ge=1)]
    trends: list[Count]


class SurgeDetectorKind(Kind, name="surge detector", of=Surges):
    strangeness: Amounts
    quiet_until: CountOrMinusOne


class PatternDetectorKind(Kind, name="pattern detector", of=PatternReference):
    trainings: CountOrMinusOne
    since: Count
    patterns: Annotated[np.ndarray, array(np.bool_, "rows", "programs")]
    distances: Annotated[np.ndarray, array(np.floating, 2, "probes")]


class BehaviourDetectorKind(Kind, name="behaviour detector", of=BehaviourReference):
    trainings: CountOrMinusOne
    since: Count
    memberships: Annotated[np.ndarray, array(np.floating, "rows")]


class EntropyDetectorKind(Kind, name="entropy detector", of=Entropies):
    since: Count
    newest: CountOrMinusOne
    entropies: list[Real] = attribute("values")
