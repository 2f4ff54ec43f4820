"""What the rule learner and the thesis's learner share: a preset, run under a user's settings."""

import random
import time
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from types import SimpleNamespace
from typing import Any

import numpy as np
from deap import base, tools
from tqdm import tqdm

from deap_cmgp import lgp, presets
from deap_cmgp.estimators import arguments
from deap_cmgp.estimators.generators import StandIns, seeded_globals
from deap_cmgp.estimators.learner import TableLearner
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.parallel import Pool
from deap_cmgp.stream.learner import widened
from deap_cmgp.stream.shares import implied_totals

MEASURED_ROWS = 100_000  # About the most that are voted on after a training.


def declarations(preset: Any, preprocessor: Preprocessor, rng: random.Random) -> dict[str, Any]:
    """Return what `preset` puts on a toolbox. No generator is drawn from."""
    encoder, toolbox = preprocessor.encoder, base.Toolbox()
    names = [*encoder.columns.names, *encoder.names]  # It has not said which it takes.
    fill = arguments.named("preset", preset, presets.LEARNERS)
    with seeded_globals(SimpleNamespace(), rng, preset):
        fill(toolbox, lgp.InstructionSet(len(names), names=names), random.Random(0))
    return vars(toolbox)


@dataclass
class TeamLearner(TableLearner):
    """An evolution that can go on with new rows, classes, columns and settings.

    Attributes:
        settings: The parameters of a `CMGPClassifier`.
        preprocessor: Names the inputs and classes.
        rng: The generator that the preset is given.
        evolution: All that its loop remembers; None before the first training.
        iset: The instruction set of the last training.
        team: What predicts.
        logbook: A record for each generation of the last training.
    """

    settings: dict[str, Any]
    preprocessor: Preprocessor
    rng: random.Random
    evolution: Any = None
    iset: lgp.InstructionSet = field(init=False)
    team: Any = field(init=False)
    logbook: tools.Logbook = field(init=False)

    def retrain(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Evolve for T generations the first time, and then for a further T/4 (thesis 4.3)."""
        generations = arguments.whole_number("generations", self.settings["generations"], 1)
        if self.evolution is not None:
            generations = max(1, generations // 4)
        if np.ptp(y[weights > 0]) == 0:  # There is nothing to tell apart yet.
            generations = 1
        with (
            seeded_globals(self, self.rng, self.settings["preset"]),
            Pool(self.settings["n_jobs"]) as pool,
        ):
            toolbox, iset = self._toolbox(self.rng)
            if pool.n_jobs > 1:
                toolbox.register("map", pool.map)
            self.team, self.iset = self._evolve(toolbox, X, y, weights, generations), iset
        return self._counted(X, y, np.maximum(weights / weights.max(), 1e-30 * (weights > 0)))

    def class_weights(self) -> list[float] | None:
        given = self.settings["class_weight"]
        return None if given == "balanced" else self.preprocessor.classes.weights(given)

    def kind_of_individual(self) -> tuple[Any, ...]:
        """Return what must stay the same for the present population to go on."""
        with StandIns(self.rng).in_place():
            toolbox, iset = self._toolbox(random.Random(0))
            individual = toolbox.population(n=1)[0]
        names = [operator.name for operator in iset.operators.values()]
        return type(individual).__name__, individual.fitness.weights, iset.n_registers, names

    @abstractmethod
    def member_names(self) -> list[str]:
        """Return a name for each rule or program of the team."""

    @abstractmethod
    def _inputs(self) -> tuple[list[str], list[int]]:
        """Return the names of the programs' inputs, and the positions of those worth reading."""

    @abstractmethod
    def _limit(self, toolbox: base.Toolbox, given: dict[str, Any]) -> None:
        """Put the `given` settings for the team's size on the toolbox, or refuse them."""

    @abstractmethod
    def _evolve(
        self, toolbox: base.Toolbox, X: np.ndarray, y: np.ndarray, weights: np.ndarray, ngen: int
    ) -> Any:
        """Start `evolution` or go on with it, and return the team."""

    def _run(self, records: Iterable[dict[str, float]], ngen: int) -> None:
        """Run a loop until it ends or the time is up, and keep its logbook."""
        seconds, logbook = self.settings["time_limit"], tools.Logbook()
        seconds = inf if seconds is None else arguments.positive("time_limit", seconds)
        deadline = time.monotonic() + seconds
        if self.settings["verbose"]:
            records = tqdm(records, "Evolving", ngen, unit=" generations")
        for record in records:
            logbook.header = list(record)
            logbook.record(**record)
            if time.monotonic() > deadline:
                break
        self.logbook = logbook

    def _counted(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return how much each class counts in the team's votes. None is left out."""
        # Every so many rows of each class stand for the rest.
        steps = 1 + (sizes := np.bincount(y)) * len(sizes) // MEASURED_ROWS
        rows = np.concatenate([np.flatnonzero(y == c)[::step] for c, step in enumerate(steps)])
        y, weights = y[rows], weights[rows] * steps[y[rows]]
        votes = widened(self.vote(X[rows])[0], len(sizes))
        totals = np.bincount(y, weights, votes.shape[1])
        if (by_class := self.class_weights()) is None:
            return implied_totals(votes, y, weights, np.ones(len(totals)))
        counted = totals * np.divide(by_class, max(by_class))[: len(totals)]
        counted = np.maximum(counted, max(1e-60, counted[totals > 0].min()))
        is_unweighted = len(set(by_class)) == 1  # Then there is nothing to undo.
        return counted if is_unweighted else implied_totals(votes, y, weights, counted)

    def _population_size(self) -> int:
        return arguments.whole_number("population_size", self.settings["population_size"], 2)

    @cached_property
    def _instructions(self) -> dict[str, Any]:
        declared = declarations(self.settings["preset"], self.preprocessor, self.rng)
        own = {} if (given := self.settings["operators"]) is None else {"operators": given}
        return declared.get("instructions", {}) | own

    def _toolbox(self, rng: random.Random) -> tuple[base.Toolbox, lgp.InstructionSet]:
        given = {name: value for name, value in self.settings.items() if value is not None}
        (names, useful), toolbox = self._inputs(), base.Toolbox()
        iset = lgp.InstructionSet(len(names), names=names, **self._instructions)
        iset.inputs = useful or [0]
        arguments.named("preset", given["preset"], presets.LEARNERS)(toolbox, iset, rng)
        if "sample_size" in given:
            size = arguments.whole_number("sample_size", given["sample_size"], 1)
            toolbox.register("sample", toolbox.sample, size=size)
        self._limit(toolbox, given)
        return toolbox, iset
