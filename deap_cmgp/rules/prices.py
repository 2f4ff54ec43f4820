"""How much the loss must fall to pay for each part of a score. This alone sets the team's size."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, log

import numpy as np

from deap_cmgp.compiled import bare_kernel
from deap_cmgp.rules.draft import HEIGHT, RAMP, SET, SLOPE, VOTE, Draft
from deap_cmgp.rules.features import Feature
from deap_cmgp.rules.knobs import K
from deap_cmgp.rules.model import Score
from deap_cmgp.rules.task import Task


@dataclass
class Limits:
    """What the user asks of a team's size, kept as `toolbox.limits`.

    Attributes:
        max_terms: The most mentions of a column.
        rules_per_class: The most rules for each class. Two classes share one list of twice this.
        thrift: Multiplies the price of a term. More gives smaller teams.
    """

    max_terms: float = inf
    rules_per_class: float = inf
    thrift: float = 1.0

    def most_rules(self, n_scores: int) -> float:
        """Return the most rules that each of `n_scores` scores may have.

        Args:
            n_scores: 1 for two classes, and else one for each class.
        """
        return self.rules_per_class * (2 if n_scores == 1 else 1)

    def allow(self, scores: Sequence[Score], n_classes: int) -> bool:
        """Say whether a team keeps to them.

        Args:
            scores: Each class's score.
            n_classes: How many classes have rows.
        """
        most = self.most_rules(1 if n_classes == 2 else n_classes)
        terms = sum(len(score.columns) for score in scores)
        return terms <= self.max_terms and all(len(score.rules) <= most for score in scores)


@dataclass
class Prices:
    """Prices in units of log loss.

    Attributes:
        term: One mention of a column.
        operation: One step of arithmetic in a formula.
        second_end: A band costs this much more than an edge.
        naming: A set of categories costs this, times the logarithm of how many such sets there are.
        ridge: A rule's vote costs half this, times its square.
        sharpness: A condition costs this, times the logarithm of how steep it is.
        max_terms: A score with more terms has no finite price.
        max_rules: Nor has one with more rules.
    """

    term: float
    operation: float
    second_end: float
    naming: float
    ridge: float
    sharpness: float
    max_terms: float = inf
    max_rules: float = inf

    def of(self, draft: Draft) -> float:
        """Return the price of a score. It is infinite past a limit, or if the score repeats itself.

        Args:
            draft: One class's rules.
        """
        is_within = len(draft.columns) <= self.max_terms and len(draft.rules) <= self.max_rules
        if not is_within or draft.repeats_itself:
            return inf
        numbers = price_numbers(draft.code, self.ridge, self.sharpness, np.empty(len(draft)))
        return numbers + self.of_part(draft, 0, len(draft))

    def of_part(self, draft: Draft, start: int, end: int) -> float:
        """Return the price of the form of a part of a score, whatever its numbers.

        Args:
            draft: One class's rules.
            start: The part's first column.
            end: The one past its last.
        """
        total = 0.0
        for kind, place, _ in draft.entries[start:end]:
            if kind in (SET, SLOPE):
                total += self.of_feature(draft.features[int(place)])
            elif kind == HEIGHT:
                total += self.second_end
        return total

    def of_feature(self, feature: Feature) -> float:
        """Return the price of testing a column, a formula or a set of categories.

        Args:
            feature: One of a draft's `features`.
        """
        terms, steps = self.term * len(feature.columns), self.operation * feature.operations
        return terms + steps + self.naming * feature.ways


@bare_kernel
def price_numbers(code: np.ndarray, ridge: float, sharpness: float, curvatures: np.ndarray) -> float:
    """Return the price of a draft's large votes and steep ramps, and set its curvature in each."""
    kinds, numbers, total, steepness, end = code[0], code[2], 0.0, 1.0, code.shape[1]
    for i in range(end - 1, -1, -1):
        curvatures[i] = ridge if kinds[i] == VOTE else 0.0
        total += curvatures[i] * numbers[i] * numbers[i] / 2
        steepness += numbers[i] * numbers[i] if kinds[i] == SLOPE else 0.0
        if kinds[i] <= RAMP:
            total += sharpness * np.log(steepness) / 2
            for k in range(i + 1, end):
                curvatures[k] = sharpness / steepness if kinds[k] == SLOPE else 0.0
            steepness, end = 1.0, i
    return total


def priceByEvidence(task: Task, own: int, terms: int, limits: Limits) -> Prices:
    d, n_scores, ev = task.features.rows.X.shape[1], task.n_scores, task.evidence
    noise = min(1.0, task.unexplained + K.get("nf", 1e-3)) ** K["noise"]
    full = min(1.0, ev / 20) * (K["a"] + log(d * n_scores))
    scale = noise * ev / (ev + K["ample"])
    term = K["t"] * log(1 + d * ev * n_scores / K["e0"]) * noise * n_scores ** -K["share"] * limits.thrift * (1 + (terms / K.get("k0", 1e9)) ** 2)
    return Prices(
        term=term if terms else max(term, full),
        operation=full * K["op"] * noise,
        second_end=scale * K["end"],
        naming=scale * K["naming"] if terms else min(1.0, ev / 20),
        ridge=scale * K["ridge"],
        sharpness=scale * K["sharp"],
        max_terms=limits.max_terms - (terms - own),
        max_rules=limits.most_rules(n_scores),
    )
