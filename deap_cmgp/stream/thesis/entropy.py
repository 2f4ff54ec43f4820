"""Ent and Ent-PA: entropy filters, which need every label (thesis 4.2, 4.3)."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import entr

from deap_cmgp.stream.alarms import Alarm
from deap_cmgp.stream.state import StreamState
from deap_cmgp.stream.thesis.archive import archive_window
from deap_cmgp.stream.thesis.ttest import CONFIDENCE, t_test

Labelled = tuple[np.ndarray, np.ndarray]


@dataclass
class Entropies:
    """What Ent and Ent-PA remember."""

    since: int = 0  # The row of the last training or alarm.
    newest: int = -1  # The last row whose window has been measured.
    values: list[float] = field(default_factory=list)  # The reference array, then the newest ones.


def window_entropy(old: Labelled, new: Labelled, *, reweight: bool = False) -> float:
    """Return 1 for windows with the same content, down to 0 for disjoint ones (equation 4.1).

    Each window is a pair `(X, y)`. Each feature has two bins, split at its mean over both windows.
    With `reweight`, each class of the old window is given the share that it has in the new one.

    Args:
        old: The earlier window.
        new: The later one.
        reweight: Whether to ignore a change in the classes' shares.

    >>> X, y = np.array([[0.0], [1.0]]), np.array([0, 1])
    >>> window_entropy((X, y), (X, y)), window_entropy((X, y), (X, 1 - y))
    (1.0, 0.0)
    """
    edges = np.concatenate([old[0], new[0]]).mean(axis=0, dtype=float)
    classes = np.union1d(old[1], new[1])
    before, after = (_shares(rows > edges, y, classes) for rows, y in (old, new))
    if reweight:
        share_before, share_after = (cells.sum(axis=1, keepdims=True) for cells in (before, after))
        before = before * share_after / np.where(share_before, share_before, 1)
        before /= before[..., 0].sum() or 1
    both = before + after
    q = before / np.where(both, both, 1)
    return float(np.sum(both / 2 * (entr(q) + entr(1 - q)) / np.log(2)) / len(edges))


def _shares(is_high: np.ndarray, y: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return the share of a window in each cell: (classes, bins, features)."""
    counts = [[(~is_high[y == c]).sum(axis=0), is_high[y == c].sum(axis=0)] for c in classes]
    return np.array(counts) / len(y)


def detectEntropy(
    state: StreamState,
    *,
    use_archive: bool = False,
    fill: bool = True,
    n_reference: int = 30,
    n_recent: int = 2,
    confidence: float = CONFIDENCE,
) -> Alarm | None:
    """Test the newest entropies against those that followed the last training or alarm.

    Args:
        state: Its rows' labels come from registering `queryAll` as `toolbox.monitor`.
        use_archive: Compare the newest window with the learner's point archive (Ent-PA), and not
            with the window before it (Ent).
        fill: Whether the training set tops up an archive that is smaller than a window.
        n_reference: The length at which the reference array is frozen. Tests start at a third.
        n_recent: The length of the array of newest entropies.
        confidence: The test fires when its p-value is below `1 - confidence`.
    """
    entropies = state.part(Entropies)
    if state.trained_at > entropies.since:
        entropies.since, entropies.values = state.trained_at, []

    needed = state.window if use_archive else 2 * state.window
    labelled, values = state.history.labelled(entropies.since), entropies.values
    tested = int(np.searchsorted(labelled, entropies.newest, side="right"))
    # Labels that come late bring several windows at once.
    ends = range(len(labelled), max(tested, needed - 1), -state.spacing)
    archive = archive_window(state, fill=fill) if use_archive and ends else None
    for end in reversed(ends):
        rows = state.history[labelled[end - needed : end]]
        entropies.newest = int(rows.rows[-1])
        X, y, n = state.encode(rows.X), rows.labels, state.window
        older = archive or (X[:n], y[:n])
        if not len(older[1]):
            return None
        values.append(window_entropy(older, (X[-n:], y[-n:]), reweight=use_archive))

        del values[n_reference:-n_recent]
        reference, recent = values[:-n_recent], values[-n_recent:]
        if 3 * len(reference) >= n_reference and t_test(reference, recent) < 1 - confidence:
            entropies.since, entropies.values = state.seen, []
            return state.alarm("entropy")
    return None
