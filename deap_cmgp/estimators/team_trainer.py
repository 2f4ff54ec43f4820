"""CMGP on encoded rows: what `CMGPClassifier` and `StreamClassifier` both train."""

import random
from collections import deque
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from deap import base

from deap_cmgp import cmgp, lgp, presets
from deap_cmgp.estimators import arguments
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.parallel import Pool
from deap_cmgp.registered import flattened


@dataclass
class TeamTrainer:
    """A run of CMGP that can go on with new rows, classes and inputs."""

    settings: dict[str, Any]
    preprocessor: Preprocessor
    rng: random.Random
    iset: lgp.InstructionSet
    evolution: cmgp.Evolution
    team: cmgp.Team

    @classmethod
    def train(
        cls,
        settings: dict[str, Any],
        preprocessor: Preprocessor,
        X: np.ndarray,
        y: np.ndarray,
        rng: random.Random,
    ) -> "TeamTrainer":
        """Evolve a first team, with the parameters of a `CMGPClassifier` as `settings`."""
        generations = arguments.whole_number("generations", settings["generations"], 1)
        size = arguments.whole_number("population_size", settings["population_size"], 2)
        preset = arguments.named("preset", settings["preset"], presets.LEARNERS)
        instructions = presets.instruction_settings(preset, X.shape[1])
        if settings["operators"] is not None:
            instructions = instructions | {"operators": settings["operators"]}
        iset = lgp.InstructionSet(X.shape[1], **instructions)
        toolbox = _toolbox(settings, preprocessor, iset, rng)
        evolution = cmgp.Evolution(toolbox.population(n=_total(size, len(preprocessor.classes))))
        team = _evolve(evolution, toolbox, cmgp.TrainingSet(X, y), generations, settings["n_jobs"])
        return cls(settings, preprocessor, rng, iset, evolution, team)

    def labelled_team(self) -> cmgp.Team:
        """Return the team, ready to print in the user's own names."""
        encoder = self.preprocessor.encoder
        scalings = [encoder.describe(i) for i in range(len(encoder.inputs))]
        return replace(
            self.team, legend=cmgp.Legend(self.iset, self.preprocessor.classes.labels, scalings)
        )

    def importances(self) -> np.ndarray:
        """Return each input's weight: a program's is divided among the inputs that it reads."""
        totals = np.zeros(self.iset.n_inputs)
        for program, weight in zip(self.team.programs, self.team.influence(), strict=True):
            used = lgp.inputs_used(program, self.iset)
            totals[used] += weight / max(1, len(used))
        return totals

    def retrain(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        """Evolve for a further T/4 generations (thesis 4.3)."""
        toolbox = _toolbox(self.settings, self.preprocessor, self.iset, self.rng)
        training = cmgp.TrainingSet(X, y, weights)
        self.evolution.capacity = _total(self.settings["population_size"], len(training.members))
        self.evolution.reopen()
        self.team = _evolve(
            self.evolution,
            toolbox,
            training,
            max(1, self.settings["generations"] // 4),
            self.settings["n_jobs"],
        )

    def adjust(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        """Choose the team from the archives again, without evolving."""
        toolbox = _toolbox(self.settings, self.preprocessor, self.iset, self.rng)
        self.team = _evolve(self.evolution, toolbox, cmgp.TrainingSet(X, y, weights), 0, 1)

    def vote(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's share of the vote by class, and its winning membership."""
        return self.team.vote(X[:, : self.iset.n_inputs])  # Inputs may have been added since.

    def archived_points(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the inputs and classes in the point archive."""
        points = self.evolution.archived_points
        return points.X, points.y


def _total(size: int, n_classes: int) -> int:
    return cmgp.per_class(size, n_classes) * n_classes


def _toolbox(
    settings: dict[str, Any],
    preprocessor: Preprocessor,
    iset: lgp.InstructionSet,
    rng: random.Random,
) -> base.Toolbox:
    inputs = preprocessor.encoder.inputs
    iset.names = preprocessor.encoder.names
    iset.inputs = [i for i, input_ in enumerate(inputs) if input_.varies] or [0]
    toolbox = base.Toolbox()
    arguments.named("preset", settings["preset"], presets.LEARNERS)(toolbox, iset, rng)
    if settings["sample_size"] is not None:
        size = arguments.whole_number("sample_size", settings["sample_size"], 1)
        toolbox.register("sample", toolbox.sample, size=size, least_total=0)
    vote: dict[str, Any] = {}
    if settings["team_size"] is not None:
        vote["max_per_class"] = arguments.whole_number("team_size", settings["team_size"], 1)
    if settings["class_weight"] != "balanced":
        vote["class_weights"] = preprocessor.classes.weights(settings["class_weight"])
    if vote and flattened(toolbox.team).func is cmgp.teamOfAll:
        raise ValueError("team_size and class_weight need a vote, which the thesis's preset lacks")
    toolbox.register("team", toolbox.team, **vote)
    return toolbox


def _evolve(
    evolution: cmgp.Evolution,
    toolbox: base.Toolbox,
    training: cmgp.TrainingSet,
    generations: int,
    n_jobs: int | None,
) -> cmgp.Team:
    if len(training.members) == 1:  # There is nothing to tell apart yet.
        generations = min(generations, 1)
    with Pool(n_jobs) as pool:
        if pool.n_jobs > 1:
            toolbox.register("map", pool.map)
        deque(cmgp.iterCMGP(evolution, toolbox, training, generations), maxlen=0)
    return toolbox.team(evolution.archives, training, toolbox.execute)
