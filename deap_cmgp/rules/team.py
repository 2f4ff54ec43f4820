"""The default learner's team: a short list of rules."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from deap_cmgp import lgp
from deap_cmgp.common.teams import Execute, Legend, labels_of, softmax
from deap_cmgp.rules import printing
from deap_cmgp.rules.model import Rule, Score, replaced
from deap_cmgp.rules.rows import Rows
from deap_cmgp.rules.running import Packed
from deap_cmgp.rules.wording import Wording


@dataclass(repr=False, eq=False)
class RuleTeam:
    """Rules that each vote for or against a class. Its print is the whole model.

    Its methods take rows of cells. A team from an estimator takes that estimator's tables instead,
    and predicts its labels.

    Attributes:
        scores: Each class's score. The probabilities are their softmax.
        iset: The instruction set of the rules' programs. It names the columns.
        execute: Runs those programs.
        coverage: For each rule, the share of the training rows on which it holds by half or more.
        purity: The share of those rows that are of the rule's class.
        loss: The mean log loss on the training rows, with the classes weighted.
        is_balanced: Whether its scores take the classes to be equally common.
        smaller: The smaller teams on the Pareto front of loss against terms, the smallest first.
        legend: The user's own names.
    """

    scores: tuple[Score, ...]
    iset: lgp.InstructionSet
    execute: Execute
    coverage: np.ndarray
    purity: np.ndarray
    loss: float
    is_balanced: bool = False
    smaller: list["RuleTeam"] = field(default_factory=list)
    legend: Legend | None = field(default=None, kw_only=True)
    _ready: tuple[Any, Packed, np.ndarray] | None = field(default=None, init=False)

    def __len__(self) -> int:
        return len(self.coverage)

    @property
    def n_classes(self) -> int:
        """How many classes it tells apart."""
        return len(self.scores)

    @property
    def rules(self) -> list[tuple[int, Rule]]:
        """Each rule with the number of its class, in the order of the print."""
        return [(label, rule) for label, score in enumerate(self.scores) for rule in score.rules]

    @property
    def terms(self) -> int:
        """How many times the print mentions a column."""
        return sum(len(score.columns) for score in self.scores)

    @property
    def front(self) -> list["RuleTeam"]:
        """The Pareto front of loss against terms, from the smallest team up to this one."""
        return [
            replace(team, smaller=self.smaller[:i], legend=self.legend)
            for i, team in enumerate([*self.smaller, self])
        ]

    @property
    def categories(self) -> set[float]:
        """The fingerprints of the categories that its rules, and the smaller teams', name."""
        return {key for t in (self, *self.smaller) for s in t.scores for key in s.categories}

    @property
    def wording(self) -> Wording:
        """Puts its conditions and classes into words."""
        return Wording(self.legend or Legend(self.iset))

    def rows(self, X: Any) -> Rows:
        """Return `X` as its rules read it.

        Args:
            X: A table as its estimator takes it, or else numbers of shape (rows, inputs).
        """
        if self.legend and self.legend.preprocessor:
            X = self.legend.preprocessor.cells(X)[:, : self.iset.n_inputs]
        if (X := np.asarray(X)).shape[1:] != (self.iset.n_inputs,):
            raise ValueError(f"X must have shape (rows, {self.iset.n_inputs}), got {X.shape}")
        return Rows(X, self.execute)

    def memberships(self, X: Any) -> np.ndarray:
        """Return how far each rule holds on each row of `X`, from 0 to 1: (rules, rows).

        Args:
            X: A table as its estimator takes it, or else numbers of shape (rows, inputs).
        """
        packed, biases = self._packed()
        return packed.active(self.rows(X), biases)

    def vote(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return each class's probability on each row of `X`, and each row's highest.

        Args:
            X: A table as its estimator takes it, or else numbers of shape (rows, inputs).
        """
        packed, biases = self._packed()
        return softmax(packed.totals(self.rows(X), biases))

    def favouring(self, label: int, points: float) -> "RuleTeam":
        """Return a copy in which one class starts higher.

        Args:
            label: The number of a class.
            points: By how much.
        """
        if label == printing.unscored(self.scores):  # The print has only the other class's score.
            label, points = 1 - label, -points
        score = self.scores[label]
        moved = Score(round(score.bias + points, 9), score.rules)
        return replace(self, scores=replaced(self.scores, label, moved))

    def _packed(self) -> tuple[Packed, np.ndarray]:
        if self._ready is None or self._ready[0] is not self.scores:
            biases = np.array([score.bias for score in self.scores], float)
            self._ready = self.scores, Packed.joined(self.scores), biases
        return self._ready[1:]

    def predict(self, X: Any) -> np.ndarray:
        """Return the class of each row of `X`.

        Args:
            X: A table as its estimator takes it, or else numbers of shape (rows, inputs).
        """
        return labels_of(self.vote(X)[0].argmax(axis=1), self.legend)

    def importances(self) -> np.ndarray:
        """Return each column's say: a rule's weight times its spread, shared among its columns."""
        totals = np.zeros(self.iset.n_inputs)
        for (_, rule), share in zip(self.rules, self.coverage.clip(0.001, 0.999), strict=True):
            say = abs(rule.weight) * np.sqrt(share * (1 - share))
            np.add.at(totals, rule.columns, say / len(rule.columns))
        return totals

    def __repr__(self) -> str:
        return f"<RuleTeam of {len(self)} rules and {self.terms} terms>"

    def __str__(self) -> str:
        return printing.as_text(self._tables())

    def _repr_html_(self) -> str:
        return printing.as_html(self._tables())

    def _tables(self) -> printing.Tables:
        tables = printing.tables(self.scores, self.coverage, self.purity, self.wording)
        return tables._replace(
            notes=tables.notes + [printing.BALANCED] * self.is_balanced,
            preface=self.wording.legend.preface,
        )
