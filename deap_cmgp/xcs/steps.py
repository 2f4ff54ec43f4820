"""The fixed steps of XCS: matching, covering, updating, insertion and removal."""

from typing import Any

import numpy as np

from deap_cmgp.compiled import kernel, summing_kernel
from deap_cmgp.xcs import supervised
from deap_cmgp.xcs.operators import spin
from deap_cmgp.xcs.population import REWARD, STEPS, USED, Rules, Settings

FIRST_PREDICTION, FIRST_ERROR, FIRST_FITNESS = 10.0, 0.0, 0.01
FEW = 20  # Once only one rule in this many still matches, it is quicker to list them.
SAMPLED = 32  # To tell when, one rule in this many is counted.
GROUP = 128


@kernel
def match_set(rules: Rules, x: np.ndarray) -> np.ndarray:
    """Return the slots of the rules whose every interval holds `x`."""
    n = rules.counts[USED]
    features, front, back = np.empty(len(x), np.int64), 0, len(x)
    for feature in range(len(x)):  # Inputs that are 0 go last, since they exclude least.
        front, back = front + (x[feature] != 0), back - (x[feature] == 0)
        features[front - 1 if x[feature] else back] = feature
    matches, left, tested = np.ones(n, np.uint8), n, 0
    while tested < len(x) and left > n // FEW:  # Every rule at once, while many still match.
        feature = features[tested]
        lower, upper, value = rules.bounds[0, feature], rules.bounds[1, feature], x[feature]
        if value > 0:  # Inputs lie in [0, 1], so at either end one bound will do.
            for i in range(n):
                matches[i] &= value <= upper[i]
        if value < 1:
            for i in range(n):
                matches[i] &= lower[i] <= value
        tested += 1
        left = int(matches[::SAMPLED].sum()) * SAMPLED
    slots, found = np.empty(n + 1, np.int64), 0
    for i in range(n):
        slots[np.uint64(found)] = i  # Unsigned, which spares a test for negative indexes.
        found += matches[i]
    for feature in features[tested:]:  # Then only those that are left.
        lower, upper, value = rules.bounds[0, feature], rules.bounds[1, feature], x[feature]
        left, found = found, 0
        for j in range(left):
            slots[np.uint64(found)] = slot = np.uint64(slots[j])
            found += (lower[slot] <= value) & (value <= upper[slot])
    return slots[:found]


@kernel
def prediction_array(rules: Rules, slots: np.ndarray, n_classes: int) -> np.ndarray:
    """Return each class's expected reward, weighted by fitness; -1 for a class with no rule."""
    sums, weights = np.zeros(n_classes), np.zeros(n_classes)
    for i in slots:
        sums[rules.action[i]] += rules.prediction[i] * rules.fitness[i]
        weights[rules.action[i]] += rules.fitness[i]
    return np.where(weights > 0, sums / weights, -1.0)


@kernel
def cover(rules: Rules, x: np.ndarray, action: int, settings: Settings, rng: Any) -> None:
    """Add a random rule that matches `x`."""
    if settings.supervised:
        condition = _tidy(supervised.covering(x, settings, rng))
        _append(rules, condition, action, REWARD / 2, REWARD / 2, FIRST_FITNESS, 1.0)
        return
    bounds = np.empty((2, len(x)))
    for feature in range(len(x)):
        bounds[0, feature] = x[feature] - settings.spread * rng.random()
        bounds[1, feature] = x[feature] + settings.spread * rng.random()
    _append(rules, _tidy(bounds), action, FIRST_PREDICTION, FIRST_ERROR, FIRST_FITNESS, 1.0)


@kernel
def act(
    rules: Rules, slots: np.ndarray, label: int, n_classes: int, settings: Settings, rng: Any
) -> tuple[int, np.ndarray]:
    """Name a class, at random and greedily in turn, and reward the rules that agree.

    Returns:
        The class that was expected to pay best, and the action set if its GA is due.
    """
    rules.seen[label] += 1
    if settings.supervised:
        return supervised.learn_from(rules, slots, label, settings)
    best = int(np.argmax(prediction_array(rules, slots, n_classes)))
    explore = rules.counts[STEPS] % 2 == 0 and not settings.greedy
    action = int(rng.random() * n_classes) if explore else best
    action_set = slots[rules.action[slots] == action]
    rules.counts[STEPS] += 1
    if not len(action_set):
        return best, action_set
    update(rules, action_set, REWARD * (action == label), settings)

    copies = rules.numerosity[action_set]
    waited = rules.counts[STEPS] - np.sum(rules.timestamp[action_set] * copies) / copies.sum()
    if not (explore or settings.greedy) or waited <= settings.theta_ga:
        return best, action_set[:0]
    rules.timestamp[action_set] = rules.counts[STEPS]
    return best, action_set


@kernel
def update(rules: Rules, action_set: np.ndarray, reward: float, settings: Settings) -> None:
    """Move each rule's prediction, error, set size and fitness towards what just happened."""
    size, accuracies = rules.numerosity[action_set].sum(), np.empty(len(action_set))
    for j, i in enumerate(action_set):
        rules.experience[i] += 1
        rate = max(settings.beta, 1 / rules.experience[i])
        rules.prediction[i] += rate * (reward - rules.prediction[i])
        rules.error[i] += rate * (abs(reward - rules.prediction[i]) - rules.error[i])
        rules.set_size[i] += rate * (size - rules.set_size[i])
        accuracies[j] = rules.numerosity[i]
        if rules.error[i] >= settings.epsilon_0:
            accuracies[j] *= settings.alpha * (rules.error[i] / settings.epsilon_0) ** -settings.nu
        # Estimates that only ever shrink would become subnormal numbers, which are slow.
        rules.prediction[i] = max(rules.prediction[i], 1e-9)
        rules.error[i] = max(rules.error[i], 1e-9)
    total = accuracies.sum()
    for j, i in enumerate(action_set):
        rules.fitness[i] += settings.beta * (accuracies[j] / total - rules.fitness[i])


@kernel
def insert(
    rules: Rules, bounds: np.ndarray, action: int, parents: tuple[int, int], settings: Settings
) -> None:
    """Add a child, unless a parent subsumes it or it has a twin: then that rule gains a copy."""
    condition = _tidy(bounds)
    for i in parents:
        is_proven = rules.experience[i] > settings.theta_sub and rules.error[i] < settings.epsilon_0
        if is_proven and rules.action[i] == action and _contains(rules.bounds[:, :, i], condition):
            rules.numerosity[i] += 1
            return
    side, feature = 1, 0
    for i in range(condition.size):  # Few rules share a bound that is not 0 or 1.
        if 0 < condition[i % 2, i // 2] < 1:
            side, feature = i % 2, i // 2
    ends, end = rules.bounds[side, feature], condition[side, feature]
    for i in range(rules.counts[USED]):
        if ends[i] == end and rules.action[i] == action and _equals(rules.bounds, i, condition):
            rules.numerosity[i] += 1
            return
    a, b = parents
    fitness = (rules.fitness[a] / rules.numerosity[a] + rules.fitness[b] / rules.numerosity[b]) / 2
    prediction = (rules.prediction[a] + rules.prediction[b]) / 2
    error = (rules.error[a] + rules.error[b]) / 2
    _append(rules, condition, action, prediction, error, fitness / 10, rules.set_size[a])


@kernel
def excess(rules: Rules, settings: Settings) -> int:
    """Return how many copies too many the population holds."""
    copies, total = rules.numerosity[: rules.counts[USED]], 0
    for i in range(len(copies)):
        total += copies[i]
    return total - settings.population_size


@kernel
def delete(rules: Rules, votes: np.ndarray, rng: Any) -> int:
    """Remove one copy of a rule, drawn by `votes`. The last rule fills an empty slot.

    Returns:
        The slot that was emptied, or -1 if the rule has copies left.
    """
    # Drawing a group and then a rule is quicker than one draw among all.
    first = GROUP * spin(_group_sums(votes), rng)
    i = first + spin(votes[first : first + GROUP], rng)
    rules.numerosity[i] -= 1
    if rules.numerosity[i]:
        return -1
    rules.counts[USED] -= 1
    last = rules.counts[USED]
    _copy_condition(rules.bounds[:, :, last], rules.bounds[:, :, i])
    for reals in (rules.prediction, rules.error, rules.fitness, rules.set_size):
        reals[i] = reals[last]
    for whole in (rules.action, rules.experience, rules.numerosity, rules.timestamp):
        whole[i] = whole[last]
    return i


@summing_kernel
def _group_sums(votes: np.ndarray) -> np.ndarray:
    sums = np.empty(-(-len(votes) // GROUP))
    for group in range(len(sums)):
        members, total = votes[group * GROUP : (group + 1) * GROUP], 0.0
        for i in range(len(members)):
            total += members[i]
        sums[group] = total
    return sums


@kernel
def _append(
    rules: Rules,
    condition: np.ndarray,
    action: int,
    prediction: float,
    error: float,
    fitness: float,
    set_size: float,
) -> None:
    i = rules.counts[USED]
    rules.counts[USED] += 1
    _copy_condition(condition, rules.bounds[:, :, i])
    rules.action[i], rules.prediction[i], rules.error[i] = action, prediction, error
    rules.fitness[i], rules.set_size[i] = fitness, set_size
    rules.experience[i], rules.numerosity[i], rules.timestamp[i] = 0, 1, rules.counts[STEPS]


@kernel
def _tidy(bounds: np.ndarray) -> np.ndarray:
    """Return the bounds in order and within [0, 1], so that equal conditions look equal."""
    condition = np.empty(bounds.shape, np.float32)
    for feature in range(bounds.shape[1]):
        a, b = bounds[0, feature], bounds[1, feature]
        condition[0, feature] = min(max(min(a, b), 0.0), 1.0)
        condition[1, feature] = min(max(max(a, b), 0.0), 1.0)
    return condition


@kernel
def _copy_condition(source: np.ndarray, target: np.ndarray) -> None:
    for feature in range(source.shape[1]):
        target[0, feature], target[1, feature] = source[0, feature], source[1, feature]


@kernel
def _contains(general: np.ndarray, specific: np.ndarray) -> bool:
    for i in range(specific.shape[1]):
        if general[0, i] > specific[0, i] or general[1, i] < specific[1, i]:
            return False
    return True


@kernel
def _equals(bounds: np.ndarray, slot: Any, condition: np.ndarray) -> bool:
    for feature in range(condition.shape[1]):
        for side in range(2):
            if bounds[side, feature, slot] != condition[side, feature]:
                return False
    return True
