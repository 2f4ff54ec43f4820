"""Alarms without labels: a surge of novel rows, or of rows that no program recognises."""

from typing import Any

import numpy as np
from scipy.special import betaln, gammaln

from deap_cmgp.stream.active.distances import nearest, squared_distances
from deap_cmgp.stream.active.novelty import SHARES, distances_of, yardstick
from deap_cmgp.stream.history import Window
from deap_cmgp.stream.state import Alarm, StreamState

WINDOW = 100  # Rows in which a surge is counted.
BASELINE = 1000  # Roughly how many rows before them set the usual rate.
CALM = 400  # Rows without a surge after which the next is a new change.
MAX_LANDMARKS = 1000
UNRECOGNISED = 0.2  # A winning membership below this.


def detectSurge(state: StreamState, *, rows_per_false_alarm: float = 100_000) -> Alarm | None:
    """Raise one alarm for each change in the inputs or in the team's behaviour.

    A window has a surge when it holds more novel rows, or more unrecognised ones, than the rate
    before it can explain. The novel rows of a surge become landmarks, and rows near a landmark are
    no longer counted, so that the next change is heard even if this one never gets a label.

    Args:
        state: Its history's novelty comes from `noveltyByDistance`.
        rows_per_false_alarm: On a steady stream of independent rows, expect at most one alarm in
            this many rows.
    """
    notes = state.notes.get("surge") or state.notes.setdefault("surge", _first_notes(state))
    if notes["trainings"] != state.trainings:  # Another team has other habits.
        notes.update(trainings=state.trainings, unrecognised=_counter(0, 0))
    rows = state.history.last(state.spacing)
    places = state.place(state.encode(rows.X))
    if added := places.shape[1] - notes["landmarks"].shape[1]:  # New inputs are 0 for old rows.
        notes["landmarks"] = np.pad(notes["landmarks"], ((0, 0), (0, added)))
    distances = _distances_from_the_known(state, rows, places, notes["landmarks"])
    flags = {level: distances > yardstick(state, level) for level in SHARES}
    flags["unrecognised"] = rows.membership < UNRECOGNISED

    significance = state.spacing / rows_per_false_alarm / len(flags)
    surges = [kind for kind, odd in flags.items() if _count(notes[kind], odd) < significance]
    is_new_change = bool(surges) and state.seen - notes["last"] > CALM
    alarm = None
    if surges:
        odd = notes[surges[0]]["recent"]
        suspects = state.place(state.encode(state.history.last(len(odd)).X[odd]))
        cause = "novelty" if surges[0] in SHARES else "behaviour"
        alarm = state.alarm(cause, _moved(state, suspects)) if is_new_change else None
        notes["last"] = state.seen
        if cause == "novelty":
            _add_landmarks(notes, suspects)
            for level in SHARES:
                notes[level]["recent"] = np.empty(0, bool)
    elif state.seen - notes["last"] <= CALM:  # Stragglers of the last change.
        _add_landmarks(notes, places[flags["unusual"]])
    return alarm


def _add_landmarks(notes: dict[str, Any], places: np.ndarray) -> None:
    notes["landmarks"] = np.asfortranarray(
        np.concatenate([notes["landmarks"], places])[-MAX_LANDMARKS:]
    )


def _distances_from_the_known(
    state: StreamState, rows: Window, places: np.ndarray, landmarks: np.ndarray
) -> np.ndarray:
    """Return each row's distance from the landmarks and from all but the freshest labelled rows.

    The first labels of a change would otherwise hush it up before it could raise its alarm.
    """
    distances = distances_of(state, rows.novelty)
    if (is_fresh := _is_fresh(state)).any():
        hushed = nearest(places, state.memory_places[is_fresh]) <= 1.001 * distances
        squares = squared_distances(places[hushed], state.memory_places)[:, ~is_fresh]
        distances[hushed] = np.sqrt(squares.min(axis=1, initial=np.inf))
    if (far := distances > yardstick(state, "unusual")).any() and len(landmarks):
        distances[far] = np.minimum(distances[far], nearest(places[far], landmarks))
    return distances


def _is_fresh(state: StreamState) -> np.ndarray:
    return state.memory.rows >= max(0, state.seen - 2 * WINDOW)


def _first_notes(state: StreamState) -> dict[str, Any]:
    n = min(len(state.memory), BASELINE)
    counters = {level: _counter(share * n, n, floor=share) for level, share in SHARES.items()}
    return counters | {"trainings": -1, "landmarks": state.memory_places[:0], "last": -CALM - 1}


def _counter(odd: float, rows: float, floor: float = 0.01) -> dict[str, Any]:
    return {"recent": np.empty(0, bool), "odd": odd, "rows": rows, "floor": floor}


def _count(counter: dict[str, Any], flags: np.ndarray) -> float:
    """Slide the window on by `flags`, and return the chance of so many odd rows by luck."""
    joined = np.concatenate([counter["recent"], flags])
    size = max(WINDOW, len(flags))
    past, counter["recent"] = joined[:-size], joined[-size:]
    fading = min(1.0, BASELINE / max(1.0, counter["rows"] + len(past)))
    counter["odd"] = fading * (counter["odd"] + int(past.sum()))
    counter["rows"] = fading * (counter["rows"] + len(past))
    usual = max(counter["odd"], counter["floor"] * counter["rows"])
    recent = counter["recent"]
    odd = int(recent.sum())
    is_usual = odd * counter["rows"] <= usual * len(recent)
    return 1.0 if is_usual else surge_chance(odd, len(recent), usual, counter["rows"])


def surge_chance(odd: int, rows: int, odd_before: float, rows_before: float) -> float:
    """Return the chance of `odd` or more in `rows`, after `odd_before` in `rows_before`.

    It is the beta-binomial tail, which allows for the earlier rate being only an estimate.
    """
    k, a, b = np.arange(odd, rows + 1), odd_before + 1, rows_before - odd_before + 1
    ways = gammaln(rows + 1) - gammaln(k + 1) - gammaln(rows - k + 1)
    return float(np.exp(ways + betaln(k + a, rows - k + b) - betaln(a, b)).sum())


def _moved(state: StreamState, places: np.ndarray) -> tuple[str, ...]:
    """Name the columns in which some rows differ most from their nearest remembered rows."""
    squares = squared_distances(places, state.memory_places)
    squares[:, _is_fresh(state)] = np.inf
    neighbours = state.memory_places[squares.argmin(axis=1)]
    gaps = np.mean((places - neighbours) ** 2, axis=0)
    names = state.encoder.sources if state.encoder else [f"x{i}" for i in range(len(gaps))]
    totals = dict.fromkeys(names, 0.0)
    for name, gap in zip(names, gaps.tolist(), strict=True):
        totals[name] += gap
    leading = sorted(totals, key=totals.__getitem__, reverse=True)[:3]
    return tuple(name for name in leading if totals[name] > totals[leading[0]] / 5)
