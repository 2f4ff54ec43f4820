"""How much the loss must fall to pay for each part of a score. This sets the team's size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf, lgamma, log

from deap_cmgp.cmgp.rules.factors import Factor
from deap_cmgp.cmgp.rules.model import Condition, OneOf, Score
from deap_cmgp.cmgp.rules.task import Task

AMPLE = 60.0  # With less evidence than this, about 90 rows' worth, all prices fall in proportion.
TRIED = 250.0  # A term costs the logarithm of the columns times the evidence, over this.
LEAST_PRICE = 2.0  # Even the first term tried brings two numbers to fit.
RIDGE, LEAST_RIDGE = 0.4, 0.2  # For a score that explains nothing, and one that explains all.
SHARPNESS = 4.0
TERM = 0.8  # The share of that price that a term pays before any discount.


@dataclass
class Limits:
    """Limits on a team's size, kept as `toolbox.limits`.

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


@dataclass
class Prices:
    """Prices in units of log loss.

    Attributes:
        term: One mention of a column.
        new_column: A column's first mention in the team costs this much more.
        operation: One step of arithmetic, in a program or a sum.
        second_end: A band costs this much more than an edge.
        naming: A set of categories costs this, times the logarithm of how many such sets there are.
        ridge: A rule's weight costs half this, times its square.
        sharpness: A condition costs this, times the logarithm of how steep it is.
        known: The columns that the other classes' rules mention.
        sizes: How many categories each column of text has.
    """

    term: float
    new_column: float
    operation: float
    second_end: float
    naming: float
    ridge: float
    sharpness: float
    known: set[int]
    sizes: dict[int, int]

    @property
    def change(self) -> float:
        """What changing the rules of an earlier training must gain: as much as a new column."""
        return self.term + self.new_column

    def of_factor(self, factor: Factor) -> float:
        """Return the price of a factor, whichever columns it reads.

        Args:
            factor: A column or a formula.
        """
        if factor.program is None:
            return self.term
        return self.term * len(factor.columns) + self.operation * (len(factor.program) - 1)

    def of_condition(self, condition: Condition) -> float:
        """Return the price of a condition, whichever columns it reads.

        Args:
            condition: A condition of a rule.
        """
        if not isinstance(condition, OneOf):
            form = self.operation * (len(condition.factors) - 1)
            form += 0 if condition.is_edge else self.second_end
            return form + sum(map(self.of_factor, condition.factors))
        n = self.sizes.get(condition.factors[0].columns[0], 2)
        k = min(len(condition.categories) + condition.or_missing, n)
        ways = lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
        return self.term + self.naming * max(0, ways - log(2))

    def of_columns(self, columns: Iterable[int]) -> float:
        """Return the price of those columns that no other class mentions.

        Args:
            columns: Columns' numbers.
        """
        return self.new_column * len(set(columns) - self.known)

    def of_score(self, score: Score) -> float:
        """Return the price of a score's form. `toolbox.fit` charges for its numbers.

        Args:
            score: One class's score.
        """
        return sum(map(self.of_condition, score.conditions)) + self.of_columns(score.columns)


def priceByEvidence(task: Task, others: Sequence[set[int]], thrift: float) -> Prices:
    """Return prices that a useless term is unlikely to pay by chance.

    A term is the best of many that were tried, so its price rises with the columns and the rows.
    Chance gains shrink with the noise, so it falls as the score explains more. It is shared among
    the classes, each of which has only its own part of the loss to gain from. That discount is
    earned in full only by a score that has halved the loss.

    Args:
        task: All the rows.
        others: The columns that each of the other classes mentions.
        thrift: Multiplies the prices, except those of formulas and of sets of categories.
    """
    unit = min(1.0, task.evidence / AMPLE)
    choice = unit * max(LEAST_PRICE, log(task.X.shape[1] * max(task.evidence, AMPLE) / TRIED))
    unexplained = min(1.0, max(task.loss / task.evidence, 1e-3))
    noise, earned = unexplained**0.25, min(1.0, 2 * (1 - unexplained))
    share = (2 / (len(others) + 1)) ** earned
    discount = noise * share
    return Prices(
        term=thrift * choice * discount * TERM,
        new_column=thrift * choice * (1 - noise),
        operation=choice * discount / 2,
        second_end=thrift * unit * discount,
        naming=unit * noise,
        ridge=thrift * unit * max(LEAST_RIDGE, RIDGE * noise**3),
        sharpness=thrift * unit * SHARPNESS,
        known=set().union(*others),
        sizes={column: len(keys) for column, (keys, _) in task.texts.items()},
    )
