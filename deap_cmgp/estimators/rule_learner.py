"""The default learner, as the estimators train it."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from deap import base

from deap_cmgp import cmgp, rules
from deap_cmgp.data.encoding.encoder import Kind
from deap_cmgp.estimators import arguments
from deap_cmgp.estimators.explanation import Reason, start
from deap_cmgp.estimators.team_learner import TeamLearner
from deap_cmgp.rules.printing import unscored


class RuleLearner(TeamLearner):
    """Evolves a short list of rules, which read the rows' own cells."""

    team: rules.RuleTeam

    def vote(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.team.vote(X[:, : self.iset.n_inputs])  # Columns may have been added since.

    def reasons(self, table: pd.DataFrame, predicted: Any) -> Iterator[Reason]:
        team = self.labelled_team()
        cells, wording = team.rows(table), team.wording
        for number, score in enumerate(team.scores):
            label = wording.legend.classes[number]
            if number != unscored(team.scores):
                yield start(label, score.bias, len(table))
            for rule in score.rules:
                rows = np.flatnonzero(degrees := rule.degrees(cells.values))
                formulas = {
                    wording.subject(c): c.number(cells.values)[rows]
                    for c in rule.conditions
                    if isinstance(c, rules.Band) and (c.factors[1:] or c.factors[0].program)
                }
                columns, holds = rule.columns, degrees[rows]
                text, added = wording.rule(rule), rule.weight * holds
                yield Reason(label, text, rows, holds, added, columns, list(formulas.items()))

    def importances(self) -> np.ndarray:
        return self.preprocessor.shares(self.team.importances())

    def labelled_team(self) -> rules.RuleTeam:
        labels, texts = self.preprocessor.classes.labels, self.team.wording.legend.categories
        legend = cmgp.Legend(self.iset, labels, categories=texts, preprocessor=self.preprocessor)
        return replace(self.team, legend=legend)

    rule_team = labelled_team

    def favouring(self, label: int, points: float) -> "RuleLearner":
        shifted = copy(self)
        shifted.team = self.team.favouring(label, points)
        return shifted

    def member_names(self) -> list[str]:
        team = self.labelled_team()
        return [f"rule {i}: {team.wording.rule(rule)}" for i, (_, rule) in enumerate(team.rules)]

    def memberships(self, X: np.ndarray) -> np.ndarray:
        return self.team.memberships(X[:, : self.iset.n_inputs])

    def archived_points(self) -> tuple[np.ndarray, np.ndarray]:
        """Return no points: the thesis's detectors fill their window from the training set."""
        return np.empty((0, len(self.preprocessor.encoder.inputs)), np.float32), np.empty(0, int)

    def archived_memberships(self) -> np.ndarray:
        return np.empty(0)

    def _inputs(self) -> tuple[list[str], list[int]]:
        encoder = self.preprocessor.encoder
        numbers = (i.column for i in encoder.inputs if i.varies and i.kind == Kind.NUMBER)
        return encoder.columns.names, sorted(numbers)

    # Only the methods below know the rules' loop.

    def categories(self) -> set[float]:
        scores = [s for team in (self.evolution, *self.evolution.front) for s in team.scores]
        return self.team.categories.union(*(score.categories for score in scores))

    def _limit(self, toolbox: base.Toolbox, given: dict[str, Any]) -> None:
        limits = toolbox.limits
        for name, limit in (("max_terms", "max_terms"), ("team_size", "rules_per_class")):
            if name in given:  # The tighter of two limits binds.
                most = arguments.whole_number(name, given[name], 1)
                setattr(limits, limit, min(most, getattr(limits, limit)))
        limits.thrift *= arguments.positive("thrift", given.get("thrift", 1))

    def _evolve(
        self, toolbox: base.Toolbox, X: np.ndarray, y: np.ndarray, weights: np.ndarray, ngen: int
    ) -> rules.RuleTeam:
        columns = self.preprocessor.encoder.columns
        positions, by_class = np.flatnonzero(columns.is_text).tolist(), self.class_weights()
        training = rules.TrainingSet(
            X, y, weights, text_columns=positions, class_weights=by_class, is_rare=columns.is_rare
        )
        size = self._population_size()
        self.evolution = self.evolution or rules.RuleState(toolbox.population(n=size))
        self.evolution.capacity = size
        self._run(rules.iterRules(self.evolution, toolbox, training, ngen), ngen)
        team = toolbox.team(self.evolution, training)
        texts = {key: columns.texts[key] for key in sorted(team.categories) if key in columns.texts}
        team.legend = cmgp.Legend(team.iset, categories=texts)
        return team
