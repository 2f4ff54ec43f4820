"""CMGP on encoded rows: what `CMGPClassifier` and `StreamClassifier` both train."""

import random
from collections import deque
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from deap import base

from deap_cmgp import cmgp, lgp, presets
from deap_cmgp.estimators import arguments
from deap_cmgp.estimators.generators import StandIns, private_generator, seeded_globals
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.parallel import Pool


@dataclass
class TeamTrainer:
    """A run of CMGP that can go on with new rows, classes, inputs and settings.

    Attributes:
        settings: The parameters of a `CMGPClassifier`.
        preprocessor: Names the inputs and classes.
        rng: The generator that the preset is given.
        iset: The instruction set of the last training.
        evolution: The populations and archives; None before the first training.
        team: The programs that predict.
    """

    settings: dict[str, Any]
    preprocessor: Preprocessor
    rng: random.Random
    iset: lgp.InstructionSet = field(init=False)
    evolution: cmgp.Evolution | None = None
    team: cmgp.Team = field(init=False)

    def retrain(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> None:
        """Evolve for T generations the first time, and then for a further T/4 (thesis 4.3)."""
        generations = arguments.whole_number("generations", self.settings["generations"], 1)
        training = cmgp.TrainingSet(X, y, weights)
        if self.evolution is not None:
            generations = max(1, generations // 4)
            self.evolution.capacity = self._capacity(len(training.members))
            self.evolution.reopen()
        self._evolve(training, generations)

    def adjust(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        """Choose the team from the archives again, without evolving."""
        self._evolve(cmgp.TrainingSet(X, y, weights), 0)

    def reconfigured(self, settings: dict[str, Any]) -> "TeamTrainer":
        """Return a trainer with other settings. It starts afresh if they make other individuals."""
        changed = {name for name, new in settings.items() if not _same(new, self.settings[name])}
        if not changed:
            return self
        trainer = replace(self, settings=settings)
        if "random_state" in changed:
            trainer.rng = private_generator(settings["random_state"])
        if trainer._kind_of_individual() != self._kind_of_individual():
            trainer.evolution = None
        return trainer

    def vote(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's share of the vote by class, and its winning membership."""
        return self.team.vote(X[:, : self.iset.n_inputs])  # Inputs may have been added since.

    def archived_points(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the inputs and classes in the point archive."""
        assert self.evolution is not None
        points = self.evolution.archived_points
        return points.X, points.y

    def labelled_team(self) -> cmgp.Team:
        """Return the team, ready to print in the user's own names."""
        encoder = self.preprocessor.encoder
        scalings = [encoder.describe(i) for i in range(len(encoder.inputs))]
        legend = cmgp.Legend(self.iset, self.preprocessor.classes.labels, scalings)
        return replace(self.team, legend=legend)

    def importances(self) -> np.ndarray:
        """Return each input's weight: a program's is divided among the inputs that it reads."""
        totals = np.zeros(self.iset.n_inputs)
        for program, weight in zip(self.team.programs, self.team.influence(), strict=True):
            used = lgp.inputs_used(program, self.iset)
            totals[used] += weight / max(1, len(used))
        return totals

    def _evolve(self, training: cmgp.TrainingSet, generations: int) -> None:
        if len(training.members) == 1:  # There is nothing to tell apart yet.
            generations = min(generations, 1)
        with (
            seeded_globals(self, self.rng, self.settings["preset"]),
            Pool(self.settings["n_jobs"] if generations else 1) as pool,
        ):
            toolbox, iset = self._toolbox(self.rng)
            if pool.n_jobs > 1:
                toolbox.register("map", pool.map)
            if self.evolution is None:
                size = self._capacity(len(self.preprocessor.classes))
                self.evolution = cmgp.Evolution(toolbox.population(n=size))
            deque(cmgp.iterCMGP(self.evolution, toolbox, training, generations), maxlen=0)
            self.team = toolbox.team(self.evolution.archives, training, toolbox.execute)
            self.iset = iset

    def _capacity(self, n_classes: int) -> int:
        size = arguments.whole_number("population_size", self.settings["population_size"], 2)
        return cmgp.per_class(size, n_classes) * n_classes

    def _toolbox(self, rng: random.Random) -> tuple[base.Toolbox, lgp.InstructionSet]:
        settings, encoder = self.settings, self.preprocessor.encoder
        preset = arguments.named("preset", settings["preset"], presets.LEARNERS)

        # A preset takes the instruction set that it declares, so a first call finds that out.
        trial = base.Toolbox()
        preset(trial, lgp.InstructionSet(len(encoder.inputs), names=encoder.names), _UNUSED)
        instructions = dict(getattr(trial, "instructions", {}))
        if settings["operators"] is not None:
            instructions["operators"] = settings["operators"]
        iset = lgp.InstructionSet(len(encoder.inputs), names=encoder.names, **instructions)
        iset.inputs = [i for i, input_ in enumerate(encoder.inputs) if input_.varies] or [0]

        toolbox = base.Toolbox()
        preset(toolbox, iset, rng)
        if settings["sample_size"] is not None:
            size = arguments.whole_number("sample_size", settings["sample_size"], 1)
            toolbox.register("sample", toolbox.sample, size=size, least_total=0)
        if settings["team_size"] is not None:
            size = arguments.whole_number("team_size", settings["team_size"], 1)
            toolbox.register("team", toolbox.team, max_per_class=size)
        if settings["class_weight"] != "balanced":
            weights = self.preprocessor.classes.weights(settings["class_weight"])
            toolbox.register("team", toolbox.team, class_weights=weights)
        return toolbox, iset

    def _kind_of_individual(self) -> tuple[Any, ...]:
        """Return what must stay the same for the present population to go on."""
        with StandIns(self.rng).in_place():
            toolbox, iset = self._toolbox(random.Random(0))
            individual = toolbox.population(n=1)[0]
        names = [operator.name for operator in iset.operators.values()]
        return type(individual).__name__, individual.fitness.weights, iset.n_registers, names


_UNUSED = random.Random(0)  # For a toolbox that is only read.


def _same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) and bool(np.all(a == b)))
