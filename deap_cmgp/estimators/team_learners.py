"""The two evolved learners, as the estimators train them: fill a toolbox, and run its loop."""

import random
import time
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from deap import tools
from deap.base import Toolbox
from tqdm import tqdm

from deap_cmgp import cmgp, lgp, presets, rules
from deap_cmgp.data.encoding.encoder import Kind
from deap_cmgp.estimators import arguments
from deap_cmgp.estimators.explanation import Reason, start
from deap_cmgp.estimators.generators import StandIns, private_generator, seeded_globals
from deap_cmgp.estimators.learner import TableLearner
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.parallel import Pool
from deap_cmgp.rules.factors import columns_of
from deap_cmgp.rules.printing import unscored
from deap_cmgp.stream.learner import pad_classes
from deap_cmgp.stream.shares import implied_totals

MEASURED_ROWS = 100_000  # About the most that are voted on after a training.


@dataclass
class TeamLearner(TableLearner):
    """An evolution that can go on with new rows, classes, columns and settings."""

    settings: dict[str, Any]  # The parameters of a `CMGPClassifier`.
    preprocessor: Preprocessor
    rng: random.Random
    evolution: Any = None  # All that its loop remembers; None before the first training.
    # What the last training left:
    iset: lgp.InstructionSet = field(init=False)
    team: Any = field(init=False)
    logbook: tools.Logbook = field(init=False)

    def retrain(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Evolve for T generations the first time, and then for a further T/4 (thesis 4.3)."""
        settings = self.settings
        ngen = arguments.whole_number("generations", settings["generations"], 1)
        if self.evolution is not None:
            ngen = max(1, ngen // 4)
        if np.ptp(y[weights > 0]) == 0:  # There is nothing to tell apart yet.
            ngen = 1
        with seeded_globals(self, self.rng, settings["preset"]), Pool(settings["n_jobs"]) as pool:
            toolbox, iset = self._toolbox(self.rng)
            if pool.n_jobs > 1:
                toolbox.register("map", pool.map)
            self.team, self.iset = self._evolve(toolbox, X, y, weights, ngen), iset
        return self._counted(X, y, np.maximum(weights / weights.max(), 1e-30 * (weights > 0)))

    def class_weights(self) -> list[float] | None:
        given = self.settings["class_weight"]
        return None if given == "balanced" else self.preprocessor.classes.weights(given)

    def with_settings(self, settings: dict[str, Any]) -> "TeamLearner":
        """Return a learner with other settings. It starts afresh if they make other individuals."""
        changed = {name for name, new in settings.items() if not _same(new, self.settings[name])}
        if not changed:
            return self
        rng = private_generator(settings["random_state"]) if "random_state" in changed else self.rng
        new = team_learner(settings, self.preprocessor, rng)
        if type(new) is type(self) and new._kind_of_individual() == self._kind_of_individual():
            new.evolution = self.evolution
        return new

    @abstractmethod
    def member_names(self) -> list[str]:
        """Return a name for each rule or program of the team."""

    @abstractmethod
    def _inputs(self) -> tuple[list[str], list[int]]:
        """Return the names of the programs' inputs, and the positions of those worth reading."""

    @abstractmethod
    def _evolve(
        self, toolbox: Toolbox, X: np.ndarray, y: np.ndarray, weights: np.ndarray, ngen: int
    ) -> Any:
        """Start `evolution` or go on with it, and return the team."""

    def _toolbox(self, rng: random.Random) -> tuple[Toolbox, lgp.InstructionSet]:
        (names, useful), toolbox = self._inputs(), Toolbox()
        iset = lgp.InstructionSet(len(names), names=names, **self._instructions)
        iset.inputs = useful or [0]
        arguments.named("preset", self.settings["preset"], presets.LEARNERS)(toolbox, iset, rng)
        if (size := self.settings["sample_size"]) is not None:
            size = arguments.whole_number("sample_size", size, 1)
            toolbox.register("sample", toolbox.sample, size=size)
        return toolbox, iset

    @cached_property
    def _instructions(self) -> dict[str, Any]:
        declared = _declarations(self.settings["preset"], self.preprocessor, self.rng)
        own = {} if (given := self.settings["operators"]) is None else {"operators": given}
        return declared.get("instructions", {}) | own

    def _kind_of_individual(self) -> tuple[Any, ...]:
        with StandIns(self.rng).in_place():
            toolbox, iset = self._toolbox(random.Random(0))
            individual = toolbox.population(n=1)[0]
        names = [operator.name for operator in iset.operators.values()]
        return type(individual).__name__, individual.fitness.weights, iset.n_registers, names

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
        votes = pad_classes(self.vote(X[rows])[0], len(sizes))
        totals = np.bincount(y, weights, votes.shape[1])
        if (by_class := self.class_weights()) is None:
            return implied_totals(votes, y, weights, np.ones(len(totals)))
        counted = totals * np.divide(by_class, max(by_class))[: len(totals)]
        counted = np.maximum(counted, max(1e-60, counted[totals > 0].min()))
        is_unweighted = len(set(by_class)) == 1  # Then there is nothing to undo.
        return counted if is_unweighted else implied_totals(votes, y, weights, counted)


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

    def categories(self) -> set[float]:
        scores = [s for team in (self.evolution, *self.evolution.front) for s in team.scores]
        return self.team.categories.union(*(score.categories for score in scores))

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

    def _evolve(
        self, toolbox: Toolbox, X: np.ndarray, y: np.ndarray, weights: np.ndarray, ngen: int
    ) -> rules.RuleTeam:
        settings, limits, columns = self.settings, toolbox.limits, self.preprocessor.columns
        for name, limit in (("max_terms", "max_terms"), ("team_size", "rules_per_class")):
            if settings[name] is not None:  # The tighter of two limits binds.
                most = arguments.whole_number(name, settings[name], 1)
                setattr(limits, limit, min(most, getattr(limits, limit)))
        if settings["thrift"] is not None:
            limits.thrift *= arguments.positive("thrift", settings["thrift"])
        positions = [i for i, is_text in enumerate(columns.is_text) if is_text]
        by_class = self.class_weights()
        training = rules.TrainingSet(
            X, y, weights, text_columns=positions, class_weights=by_class, is_rare=columns.is_rare
        )
        size = arguments.whole_number("population_size", settings["population_size"], 2)
        self.evolution = self.evolution or rules.RuleState(toolbox.population(n=size))
        self.evolution.capacity = size
        self._run(rules.iterRules(self.evolution, toolbox, training, ngen), ngen)
        team = toolbox.team(self.evolution, training)
        texts = {key: columns.texts[key] for key in sorted(team.categories) if key in columns.texts}
        team.legend = cmgp.Legend(team.iset, categories=texts)
        return team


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
            columns = [self.preprocessor.encoder.inputs[j].column for j in inputs]
            text = f"{team.describe_member(i)} of {team.describe_program(i)}"
            label, output = labels[team.wrappers.labels[i]], [("output", outputs[i, rows])]
            yield Reason(label, text, rows, holds[i, rows], added[i, rows], columns, output)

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

    def _evolve(
        self, toolbox: Toolbox, X: np.ndarray, y: np.ndarray, weights: np.ndarray, ngen: int
    ) -> cmgp.Team:
        settings = self.settings
        unusable = [k for k in ("max_terms", "team_size", "thrift") if settings[k] is not None]
        if unusable or settings["class_weight"] != "balanced":
            name = min(unusable, default="class_weight")
            raise ValueError(f"{name} needs rules that vote, which the thesis's preset lacks")
        training = cmgp.TrainingSet(self.preprocessor.encoder.transform(X), y, weights)
        size = arguments.whole_number("population_size", settings["population_size"], 2)
        if self.evolution is None:
            n = len(self.preprocessor.classes)
            self.evolution = cmgp.Evolution(toolbox.population(n=cmgp.per_class(size, n) * n))
        else:
            n = len(training.members)
            self.evolution.capacity = cmgp.per_class(size, n) * n
            self.evolution.reopen()
        self._run(cmgp.iterCMGP(self.evolution, toolbox, training, ngen), ngen)
        return toolbox.team(self.evolution.archives, training, toolbox.execute)


class RetiredLearner(ThesisLearner):
    """The `"tuned"` team of a version 1 file, which predicts until its next training."""

    def retrain(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Become the learner that the preset gets today. In place, since a stream holds it."""
        successor = team_learner(self.settings, self.preprocessor, self.rng)
        counted = successor.retrain(X, y, weights)
        self.__class__, self.__dict__ = type(successor), vars(successor)  # type: ignore[assignment]
        return counted

    def archived_points(self) -> tuple[np.ndarray, np.ndarray]:
        return np.empty((0, self.iset.n_inputs), np.float32), np.empty(0, int)


def team_learner(settings: dict, preprocessor: Preprocessor, rng: random.Random) -> TeamLearner:
    """Return an untrained learner for the parameters of a `CMGPClassifier`."""
    declared = _declarations(settings["preset"], preprocessor, rng)
    kind = RuleLearner if declared.get("learns_rules") else ThesisLearner
    return kind(settings, preprocessor, rng)


def _declarations(preset: Any, preprocessor: Preprocessor, rng: random.Random) -> dict[str, Any]:
    """Return what `preset` puts on a toolbox. No generator is drawn from."""
    encoder, toolbox = preprocessor.encoder, Toolbox()
    names = [*encoder.columns.names, *encoder.names]  # It has not said which it takes.
    fill = arguments.named("preset", preset, presets.LEARNERS)
    with seeded_globals(SimpleNamespace(), rng, preset):
        fill(toolbox, lgp.InstructionSet(len(names), names=names), random.Random(0))
    return vars(toolbox)


def _same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) and bool(np.all(a == b)))
