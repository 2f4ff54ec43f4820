"""Alarms without labels: a surge of novel rows, or of rows that no program recognises."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import betaln, gammaln

from deap_cmgp.stream.active.distances import nearest, squared_distances
from deap_cmgp.stream.active.novelty import SHARES, distances_of, radius
from deap_cmgp.stream.history import Window
from deap_cmgp.stream.state import Alarm, StreamState

WINDOW = 100  # Rows in which a surge is counted.
BASELINE = 1000  # Roughly how many rows before them set the usual rate.
CALM = 400  # Rows without a surge after which the next is a new change.
MAX_LANDMARKS = 1000
ROWS_PER_FALSE_ALARM = 100_000
UNRECOGNISED = 0.2  # A winning membership below this.


@dataclass
class Rate:
    """How often rows of one kind come.

    Attributes:
        odd: How many came before the window, with older ones counted less.
        rows: Among how many rows, counted likewise.
        floor: The least rate that is taken for usual.
        recent: Which of the window's rows are of the kind.
    """

    odd: float = 0.0
    rows: float = 0.0
    floor: float = 0.01
    recent: np.ndarray = field(default_factory=lambda: np.empty(0, bool))


@dataclass
class Surges:
    """What `detectSurge` remembers.

    Attributes:
        rates: The rate of novel, of unusual and of unrecognised rows.
        landmarks: The novel rows of past surges.
        trainings: The training whose team `rates` counts unrecognised rows for.
        last: The row of the last surge.
    """

    rates: dict[str, Rate] = field(default_factory=dict)
    landmarks: np.ndarray = field(default_factory=lambda: np.empty((0, 0), np.float32))
    trainings: int = -1
    last: int = -CALM - 1


def detectSurge(state: StreamState, *, rows_per_false_alarm: float | None = None) -> Alarm | None:
    """Raise one alarm for each change in the inputs or in the team's behaviour.

    A window has a surge when it holds more novel rows, or more unrecognised ones, than the rate
    before it can explain. The novel rows of a surge become landmarks, and rows near a landmark are
    no longer counted, so that the next change is detected even if this one never gets a label.

    Args:
        state: Its history's novelty comes from `noveltyByDistance`.
        rows_per_false_alarm: On a steady stream of independent rows, expect at most one alarm in
            this many rows. The larger of this and the state's binds, or else 100,000.
    """
    past = state.part(Surges)
    if not past.rates:
        n = min(len(state.memory), BASELINE)
        past.rates = {level: Rate(share * n, n, floor=share) for level, share in SHARES.items()}
    if past.trainings != state.trainings:  # Another team recognises other rows.
        past.trainings, past.rates["unrecognised"] = state.trainings, Rate()
    rows = state.history.last(state.spacing)
    coordinates = state.coordinates(state.encode(rows.X))
    if added := coordinates.shape[1] - past.landmarks.shape[1]:  # New inputs are 0 for old rows.
        past.landmarks = np.pad(past.landmarks, ((0, 0), (0, added)))
    distances = _distances_from_the_known(state, rows, coordinates, past.landmarks)
    flags = {level: distances > radius(state, level) for level in SHARES}
    flags["unrecognised"] = rows.membership < UNRECOGNISED

    asked_for = filter(None, (rows_per_false_alarm, state.rows_per_false_alarm))
    significance = state.spacing / max(asked_for, default=ROWS_PER_FALSE_ALARM) / len(flags)
    surges = [kind for kind, odd in flags.items() if _count(past.rates[kind], odd) < significance]
    is_new_change = bool(surges) and state.seen - past.last > CALM
    alarm = None
    if surges:
        odd = past.rates[surges[0]].recent
        suspects = state.coordinates(state.encode(state.history.last(len(odd)).X[odd]))
        cause = "novelty" if surges[0] in SHARES else "behaviour"
        alarm = state.alarm(cause, _moved(state, suspects)) if is_new_change else None
        past.last = state.seen
        if cause == "novelty":
            _add_landmarks(past, suspects)
            for level in SHARES:
                past.rates[level].recent = np.empty(0, bool)
    elif state.seen - past.last <= CALM:  # These rows belong to the last change.
        _add_landmarks(past, coordinates[flags["unusual"]])
    return alarm


def _add_landmarks(past: Surges, coordinates: np.ndarray) -> None:
    past.landmarks = np.asfortranarray(
        np.concatenate([past.landmarks, coordinates])[-MAX_LANDMARKS:]
    )


def _distances_from_the_known(
    state: StreamState, rows: Window, coordinates: np.ndarray, landmarks: np.ndarray
) -> np.ndarray:
    """Return each row's distance from the landmarks and from all but the freshest labelled rows.

    The first labels of a change would otherwise make it familiar before it raised an alarm.
    """
    distances = distances_of(state, rows.novelty)
    if (is_fresh := _is_fresh(state)).any():
        affected = nearest(coordinates, state.memory_coordinates[is_fresh]) <= 1.001 * distances
        squares = squared_distances(coordinates[affected], state.memory_coordinates)[:, ~is_fresh]
        distances[affected] = np.sqrt(squares.min(axis=1, initial=np.inf))
    if (far := distances > radius(state, "unusual")).any() and len(landmarks):
        distances[far] = np.minimum(distances[far], nearest(coordinates[far], landmarks))
    return distances


def _is_fresh(state: StreamState) -> np.ndarray:
    return state.memory.rows >= max(0, state.seen - 2 * WINDOW)


def _count(rate: Rate, flags: np.ndarray) -> float:
    """Slide the window on by `flags`, and return the chance of so many odd rows by luck."""
    joined = np.concatenate([rate.recent, flags])
    size = max(WINDOW, len(flags))
    past, rate.recent = joined[:-size], joined[-size:]
    fading = min(1.0, BASELINE / max(1.0, rate.rows + len(past)))
    rate.odd = fading * (rate.odd + int(past.sum()))
    rate.rows = fading * (rate.rows + len(past))
    usual = max(rate.odd, rate.floor * rate.rows)
    recent = rate.recent
    odd = int(recent.sum())
    is_usual = odd * rate.rows <= usual * len(recent)
    return 1.0 if is_usual else surge_chance(odd, len(recent), usual, rate.rows)


def surge_chance(odd: int, rows: int, odd_before: float, rows_before: float) -> float:
    """Return the chance of `odd` or more in `rows`, after `odd_before` in `rows_before`.

    It is the beta-binomial tail, which allows for the earlier rate being only an estimate.
    """
    k, a, b = np.arange(odd, rows + 1), odd_before + 1, rows_before - odd_before + 1
    ways = gammaln(rows + 1) - gammaln(k + 1) - gammaln(rows - k + 1)
    return float(np.exp(ways + betaln(k + a, rows - k + b) - betaln(a, b)).sum())


def _moved(state: StreamState, coordinates: np.ndarray) -> tuple[str, ...]:
    """Name the columns in which some rows differ most from their nearest remembered rows."""
    squares = squared_distances(coordinates, state.memory_coordinates)
    squares[:, _is_fresh(state)] = np.inf
    neighbours = state.memory_coordinates[squares.argmin(axis=1)]
    gaps = np.mean((coordinates - neighbours) ** 2, axis=0)
    names = state.encoder.sources if state.encoder else [f"x{i}" for i in range(len(gaps))]
    totals = dict.fromkeys(names, 0.0)
    for name, gap in zip(names, gaps.tolist(), strict=True):
        totals[name] += gap
    leading = sorted(totals, key=totals.__getitem__, reverse=True)[:3]
    return tuple(name for name in leading if totals[name] > totals[leading[0]] / 5)
