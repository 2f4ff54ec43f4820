"""The thesis's learner, as the estimators train it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from deap import base

from deap_cmgp import cmgp, lgp
from deap_cmgp.estimators.explanation import Reason, start
from deap_cmgp.estimators.team_learner import TeamLearner
from deap_cmgp.rules.factors import columns_of


class ThesisLearner(TeamLearner):
    """Evolves a team of wrapped programs, which read the rows' encoding."""

    team: cmgp.Team

    def vote(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.team.vote(self._encoded(X))

    def reasons(self, table: pd.DataFrame, predicted: Any) -> Iterator[Reason]:
        team, labels = self.labelled_team(), self.preprocessor.classes.labels
        for label, bias in zip(labels, team.starts(), strict=False):
            yield start(label, bias, len(table))
        outputs = team.execute(team.programs, team.inputs(table))
        holds, added, counts = team.contributions(team.wrappers.logarithms(outputs))
        for i in np.flatnonzero(counts.any(axis=1)).tolist():
            program, rows = team.programs[i], np.flatnonzero(counts[i])
            is_linear = isinstance(program, lgp.Program)
            inputs = lgp.inputs_used(program, self.iset) if is_linear else columns_of(program)
            yield Reason(
                labels[team.wrappers.labels[i]],
                f"{team.describe_member(i)} of {team.describe_program(i)}",
                rows,
                holds[i, rows],
                added[i, rows],
                [self.preprocessor.encoder.inputs[j].column for j in inputs],
                [("output", outputs[i, rows])],
            )

    def importances(self) -> np.ndarray:
        totals = np.zeros(self.iset.n_inputs)
        for program, weight in zip(self.team.programs, self.team.influence(), strict=True):
            used = lgp.inputs_used(program, self.iset)
            totals[used] += weight / max(1, len(used))
        return self.preprocessor.by_column(totals)

    def labelled_team(self) -> cmgp.Team:
        encoder, labels = self.preprocessor.encoder, self.preprocessor.classes.labels
        scalings = [encoder.describe(i) for i in range(len(encoder.inputs))]
        legend = cmgp.Legend(self.iset, labels, scalings, preprocessor=self.preprocessor)
        return replace(self.team, legend=legend)

    def member_names(self) -> list[str]:
        return [f"program {i}" for i in range(len(self.team))]

    def memberships(self, X: np.ndarray) -> np.ndarray:
        return self.team.memberships(self._encoded(X))

    def archived_points(self) -> tuple[np.ndarray, np.ndarray]:
        points = self.evolution.archived_points
        return points.X, points.y

    def archived_memberships(self) -> np.ndarray:
        return self.team.vote(self.archived_points()[0])[1]

    def _encoded(self, X: np.ndarray) -> np.ndarray:
        return self.preprocessor.encoder.transform(X)[:, : self.iset.n_inputs]  # It may have grown.

    def _inputs(self) -> tuple[list[str], list[int]]:
        encoder = self.preprocessor.encoder
        return encoder.names, [i for i, input_ in enumerate(encoder.inputs) if input_.varies]

    def _limit(self, toolbox: base.Toolbox, given: dict[str, Any]) -> None:
        unusable = {"max_terms", "team_size", "thrift"} & given.keys()
        if unusable or given.get("class_weight") != "balanced":
            name = min(unusable, default="class_weight")
            raise ValueError(f"{name} needs rules that vote, which the thesis's preset lacks")

    def _capacity(self, n_classes: int) -> int:
        return cmgp.per_class(self._population_size(), n_classes) * n_classes

    def _evolve(
        self, toolbox: base.Toolbox, X: np.ndarray, y: np.ndarray, weights: np.ndarray, ngen: int
    ) -> cmgp.Team:
        training = cmgp.TrainingSet(self.preprocessor.encoder.transform(X), y, weights)
        if self.evolution is None:
            size = self._capacity(len(self.preprocessor.classes))
            self.evolution = cmgp.Evolution(toolbox.population(n=size))
        else:
            self.evolution.capacity = self._capacity(len(training.members))
            self.evolution.reopen()
        self._run(cmgp.iterCMGP(self.evolution, toolbox, training, ngen), ngen)
        return toolbox.team(self.evolution.archives, training, toolbox.execute)
