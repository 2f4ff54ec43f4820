"""The steps that use a row's label in full, after UCS (Bernadó-Mansilla and Garrell, 2003).

XCS names one class for a row, and keeps the rules that are always wrong as well as those that are
always right. With many classes, few rows or many columns, little is then left for the useful rules.
"""

from typing import Any

import numpy as np

from deap_cmgp.compiled import kernel
from deap_cmgp.xcs.population import REWARD, STEPS, Rules, Settings

HORIZON = 1000  # Rows over which a rule's accuracy is averaged, at most.
MOST_WEIGHT = 2.0  # A row counts for up to this many if its class is rare, and 1 / this if common.


def counted_rows(seen: np.ndarray, supervised: bool) -> np.ndarray:
    """Return how much each class has counted in all, given how many rows of it were `seen`."""
    most = MOST_WEIGHT if supervised else 1.0
    return np.clip(seen.mean(), seen / most, seen * most)


@kernel
def learn_from(
    rules: Rules, slots: np.ndarray, label: int, settings: Settings
) -> tuple[int, np.ndarray]:
    """Tell every matching rule whether it was right, and share fitness among those that were.

    Returns:
        The class that the rules voted for, and those that were right if their GA is due.
    """
    rules.counts[STEPS] += 1
    share = rules.seen[label] / rules.seen.sum() * len(rules.seen)
    weight = min(max(1 / share, 1 / MOST_WEIGHT), MOST_WEIGHT)
    votes, right, n = np.zeros(len(rules.seen)), np.empty(len(slots), np.int64), 0
    for i in slots:
        votes[rules.action[i]] += rules.prediction[i] * rules.fitness[i]
        is_right = rules.action[i] == label
        rules.experience[i] += 1
        # A rule starts as if it had seen two rows, so that one lucky row does not make it perfect.
        rate = weight / min(rules.experience[i] + 2, HORIZON)
        rules.prediction[i] += rate * (REWARD * is_right - rules.prediction[i])
        rules.error[i] = REWARD - rules.prediction[i]
        right[n], n = i, n + is_right
    if not n:
        return int(np.argmax(votes)), right[:0]

    right, accuracies, copies, waited = right[:n], np.empty(n), 0, 0
    for j, i in enumerate(right):
        accuracies[j] = rules.numerosity[i] * (rules.prediction[i] / REWARD) ** int(settings.nu)
        copies += rules.numerosity[i]
        waited += rules.numerosity[i] * (rules.counts[STEPS] - rules.timestamp[i])
    total, is_due = accuracies.sum() + 1e-300, waited > settings.theta_ga * copies
    for j, i in enumerate(right):
        rules.fitness[i] += settings.beta * (accuracies[j] / total + 1e-12 - rules.fitness[i])
        rate = max(settings.beta, 1 / rules.experience[i])
        rules.set_size[i] += rate * (copies - rules.set_size[i])
        if is_due:
            rules.timestamp[i] = rules.counts[STEPS]
    return int(np.argmax(votes)), right[: n * is_due]


@kernel
def covering(x: np.ndarray, settings: Settings, rng: Any) -> np.ndarray:
    """Return bounds around `x`, on only some of its inputs."""
    bounds = np.empty((2, len(x)))
    for feature in range(len(x)):
        bounds[0, feature], bounds[1, feature] = 0.0, 1.0
        if rng.random() < settings.specified:
            _specify(bounds, feature, x[feature], settings, rng)
    return bounds


@kernel
def mutate_around(bounds: np.ndarray, x: np.ndarray, settings: Settings, rng: Any) -> None:
    """Add, move or drop some conditions in place, so that the rule still matches `x`.

    A rule expects `mu` times the number of inputs such changes. Half are to conditions that it has,
    so that it does not gather conditions on a wide table.
    """
    used, n = np.empty(len(x), np.int64), 0
    for feature in range(len(x)):
        used[n], n = feature, n + (bounds[0, feature] > 0 or bounds[1, feature] < 1)
    for _ in range(int(settings.mu * len(x) + rng.random())):
        draw = rng.random()
        if draw < 0.5 or not n:
            feature = int(rng.random() * len(x))
            for _ in range(2):  # Most inputs of a wide table are 0, and say little when they are.
                feature = feature if x[feature] else int(rng.random() * len(x))
            _specify(bounds, feature, x[feature], settings, rng)
            continue
        feature, side = used[int(rng.random() * n)], int(rng.random() * 2)
        moved = bounds[side, feature] + settings.mutation_step * (2 * rng.random() - 1)
        if draw > 0.75:
            bounds[0, feature], bounds[1, feature] = 0.0, 1.0
        else:
            bounds[side, feature] = max(moved, x[feature]) if side else min(moved, x[feature])


@kernel
def _specify(bounds: np.ndarray, feature: int, value: float, settings: Settings, rng: Any) -> None:
    """Give an input an interval around `value`. Two times in three, it has only one end."""
    ends = int(rng.random() * 3) if 0 < value < 1 else 2
    bounds[0, feature] = 0.0 if ends == 0 else value - settings.spread * rng.random() ** 2
    bounds[1, feature] = 1.0 if ends == 1 else value + settings.spread * rng.random() ** 2
