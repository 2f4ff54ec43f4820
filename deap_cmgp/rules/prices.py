"""How much the loss must fall to pay for each part of a score. This alone sets the team's size."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, log

import numpy as np

from deap_cmgp.compiled import bare_kernel
from deap_cmgp.rules.draft import HEIGHT, RAMP, SET, SLOPE, VOTE, Draft
from deap_cmgp.rules.model import Score
from deap_cmgp.rules.repeats import repeats_itself
from deap_cmgp.rules.task import Task

TERM, TRIED = 0.64, 50  # A term costs TERM times the logarithm of columns times evidence / TRIED.
SHARING = 0.7  # Each of K scores has less loss to gain from, so its terms cost 1 / K**SHARING.
# Beyond the logarithm of the choices, so that noise seldom pays for a first term.
FIRST_TERM_SURCHARGE = 2.0
# The evidence in 30 rows. With less, a table is learned even if chance could explain it.
AMPLE_EVIDENCE = 20
RIDGE, SHARPNESS = 0.45, 2.5
# Past this vote, its price grows only evenly, so that no rule gains by having a twin.
LARGE_VOTE = 3.0
DISCOUNT = 0.3  # Chance gains shrink with the noise, so prices fall by this as all is explained.


@dataclass
class Limits:
    """What the user asks of a team's size, kept as `toolbox.limits`.

    Attributes:
        max_terms: The most mentions of a column.
        rules_per_class: The most rules for each class. Two classes share one list of twice this.
        thrift: Multiplies every price. More gives smaller teams.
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
        ridge: A rule's vote costs half this, times its square, while it is small.
        sharpness: A condition costs this, times the logarithm of how steep it is.
        change: What a change must gain, if the rules began on another training set and it does not
            shorten them.
        max_terms: The most terms that the score may have, beside those of the other classes.
        max_rules: The most rules that it may have.
    """

    term: float
    operation: float
    second_end: float
    naming: float
    ridge: float
    sharpness: float
    change: float = 0.0
    max_terms: float = inf
    max_rules: float = inf

    def allow(self, draft: Draft) -> bool:
        """Say whether a score keeps to the limits.

        Args:
            draft: One class's rules.
        """
        return len(draft.columns) <= self.max_terms and len(draft.rules) <= self.max_rules

    def of(self, draft: Draft) -> float:
        """Return the price of a score. It is infinite if the score repeats itself.

        Args:
            draft: One class's rules.
        """
        if repeats_itself(draft):
            return inf
        numbers = price_numbers(draft.code, self.ridge, self.sharpness, np.empty(len(draft)))
        return numbers + self.of_form(draft, np.empty(len(draft)))

    def of_form(self, draft: Draft, parts: np.ndarray) -> float:
        """Return the price of a score's form, whatever its numbers.

        Args:
            draft: One class's rules.
            parts: Gets what each of the draft's columns adds to it.
        """
        prices = self.term, self.operation, self.naming, self.second_end
        return _price_form(draft.code, draft.features.sizes, *prices, parts)


@bare_kernel
def _price_form(
    code: np.ndarray,
    sizes: np.ndarray,
    term: float,
    operation: float,
    naming: float,
    second_end: float,
    parts: np.ndarray,
) -> float:
    total = 0.0
    for i in range(len(parts)):
        kind, size = code[0, i], sizes[int(code[1, i])]
        feature = term * size[0] + operation * size[1] + naming * size[2]
        parts[i] = feature if kind in (SET, SLOPE) else second_end * (kind == HEIGHT)
        total += parts[i]
    return total


@bare_kernel
def price_numbers(
    code: np.ndarray, ridge: float, sharpness: float, curvatures: np.ndarray
) -> float:
    """Return the price of a draft's large votes and steep ramps, and set its curvature in each."""
    kinds, numbers, total, steepness, end = code[0], code[2], 0.0, 1.0, code.shape[1]
    for i in range(end - 1, -1, -1):
        curvatures[i], square = 0.0, numbers[i] * numbers[i]
        if kinds[i] == VOTE:
            size = np.sqrt(1 + square / LARGE_VOTE**2)
            total, curvatures[i] = total + ridge * LARGE_VOTE**2 * (size - 1), ridge / size
        elif kinds[i] == SLOPE:
            steepness += square
        if kinds[i] <= RAMP:
            total += sharpness * np.log(steepness) / 2
            for k in range(i + 1, end):
                curvatures[k] = sharpness / steepness if kinds[k] == SLOPE else 0.0
            steepness, end = 1.0, i
    return total


def priceByEvidence(task: Task, own: int, terms: int, limits: Limits) -> Prices:
    """Return prices that a useless part is unlikely to pay by chance.

    A part is the best of many that were tried, so its price rises with the logarithm of their
    number. The team's first term, and each step of a formula, pay that in full.

    Args:
        task: All the rows.
        own: How many terms the class's score has.
        terms: How many the whole team has.
        limits: What the user asks of the team's size.
    """
    evidence, choices = task.evidence, task.features.rows.X.shape[1] * task.n_scores
    level = limits.thrift * (1 - DISCOUNT * max(0, 1 - task.unexplained) ** 2)
    choice = level * TERM * log(1 + choices * evidence / TRIED)
    doubt = min(1, evidence / AMPLE_EVIDENCE) ** 2
    search = level * doubt * (FIRST_TERM_SURCHARGE + log(choices))
    # A few rows cannot pay for much.
    detail = level * (evidence / (evidence + AMPLE_EVIDENCE / 2)) ** 2
    term = choice / task.n_scores**SHARING
    term = term if terms else max(term, search)
    return Prices(
        term=term,
        operation=search,
        second_end=term / 3,
        naming=level * doubt if choices > task.n_scores else detail,  # One column is a lookup.
        ridge=detail * RIDGE,
        sharpness=detail * SHARPNESS,
        change=choice,
        max_terms=limits.max_terms - (terms - own),
        max_rules=limits.most_rules(task.n_scores),
    )
