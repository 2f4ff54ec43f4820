"""A run of CMGP: what `CMGPClassifier` and `StreamClassifier` both train."""

import random
import time
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

import numpy as np
from deap import base, tools
from tqdm import tqdm

from deap_cmgp import cmgp, lgp, presets
from deap_cmgp.data.encoding.encoder import Kind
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
        evolution: The populations and archives; None before the first training.
        takes_cells: Whether its inputs are the rows' own cells, and not their encoding.
        iset: The instruction set of the last training.
        team: What predicts.
        logbook: A record for each generation of the last training.
    """

    settings: dict[str, Any]
    preprocessor: Preprocessor
    rng: random.Random
    evolution: cmgp.Evolution | None = None
    takes_cells: bool = field(init=False)
    iset: lgp.InstructionSet = field(init=False)
    team: cmgp.Team | cmgp.RuleTeam = field(init=False)
    logbook: tools.Logbook = field(init=False)

    def __post_init__(self) -> None:
        self.takes_cells = self._declared()[0]

    def inputs(self, rows: np.ndarray) -> np.ndarray:
        """Return what its other methods take for `rows`."""
        return rows if self.takes_cells else self.preprocessor.encoder.transform(rows)

    def retrain(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> None:
        """Evolve for T generations the first time, and then for a further T/4 (thesis 4.3)."""
        generations = arguments.whole_number("generations", self.settings["generations"], 1)
        training = self._training_set(X, y, weights)
        if self.evolution is not None:
            generations = max(1, generations // 4)
            self.evolution.capacity = self._capacity(len(training.members))
            self.evolution.reopen()
        self.logbook = self._evolve(training, generations)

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
        return self.team.vote(self._for_team(X))

    def memberships(self, X: np.ndarray) -> np.ndarray:
        """Return how far each program or rule recognises each row: (members, rows)."""
        return self.team.memberships(self._for_team(X))

    def _for_team(self, X: np.ndarray) -> np.ndarray:
        if self.takes_cells and isinstance(self.team, cmgp.Team):  # From a file of version 1.
            X = self.preprocessor.encoder.transform(X)
        return X[:, : self.iset.n_inputs]  # Inputs may have been added since.

    def archived_points(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the inputs and classes in the point archive. The default learner's is empty."""
        if self.takes_cells or self.evolution is None:
            return np.empty((0, len(self._input_names()))), np.empty(0, np.int64)
        points = self.evolution.archived_points
        return points.X, points.y

    def labelled_team(self) -> cmgp.Team | cmgp.RuleTeam:
        """Return the team, ready to print in the user's own names and to take their tables."""
        encoder, labels = self.preprocessor.encoder, self.preprocessor.classes.labels
        legend = cmgp.Legend(self.iset, labels, preprocessor=self.preprocessor)
        if isinstance(self.team, cmgp.RuleTeam):
            legend.categories = self.team.legend.categories if self.team.legend else {}
        else:
            legend.scalings = [encoder.describe(i) for i in range(len(encoder.inputs))]
        return replace(self.team, legend=legend)

    @property
    def categories(self) -> set[float]:
        """The fingerprints of the categories that this team, or a later one, may inherit."""
        if not isinstance(self.team, cmgp.RuleTeam):
            return set()
        archives = self.evolution.archives if self.evolution else []
        scores = [s for archive in archives for m in (archive, *archive.front) for s in m.scores]
        return self.team.categories.union(*(score.categories for score in scores))

    @property
    def class_weights(self) -> list[float] | None:
        """The weight of each class's rows, or None if the classes count equally."""
        given = self.settings["class_weight"]
        return None if given == "balanced" else self.preprocessor.classes.weights(given)

    def importances(self) -> np.ndarray:
        """Return each column's share of the team."""
        if isinstance(self.team, cmgp.RuleTeam):
            return self.preprocessor.shares(self.team.importances())
        totals = np.zeros(self.iset.n_inputs)
        for program, weight in zip(self.team.programs, self.team.influence(), strict=True):
            used = lgp.inputs_used(program, self.iset)
            totals[used] += weight / max(1, len(used))
        return self.preprocessor.by_column(totals)

    def _evolve(self, training: cmgp.TrainingSet, generations: int) -> tools.Logbook:
        settings, logbook = self.settings, tools.Logbook()
        seconds = settings["time_limit"]
        deadline = time.monotonic() + (
            inf if seconds is None else arguments.positive("time_limit", seconds)
        )
        if len(training.members) == 1:  # There is nothing to tell apart yet.
            generations = min(generations, 1)
        with (
            seeded_globals(self, self.rng, settings["preset"]),
            Pool(settings["n_jobs"]) as pool,
        ):
            toolbox, iset = self._toolbox(self.rng)
            if pool.n_jobs > 1:
                toolbox.register("map", pool.map)
            if self.evolution is None:
                size = self._capacity(len(self.preprocessor.classes))
                self.evolution = cmgp.Evolution(toolbox.population(n=size))
            records = cmgp.iterCMGP(self.evolution, toolbox, training, generations)
            if settings["verbose"]:
                records = tqdm(records, "Evolving", generations, unit=" generations")
            for record in records:
                logbook.header = list(record)
                logbook.record(**record)
                if time.monotonic() > deadline:
                    break
            self.team = self._named(
                toolbox.team(self.evolution.archives, training, toolbox.execute)
            )
            self.iset = iset
        return logbook

    def _named(self, team: Any) -> Any:
        """Give a team of rules the texts of its categories."""
        if isinstance(team, cmgp.RuleTeam):
            texts = self.preprocessor.encoder.columns.texts
            names = {key: texts[key] for key in sorted(team.categories) if key in texts}
            team.legend = cmgp.Legend(team.iset, categories=names)
        return team

    def _training_set(self, X: np.ndarray, y: np.ndarray, weights: Any) -> cmgp.TrainingSet:
        return cmgp.TrainingSet(
            X,
            y,
            weights,
            as_cells=self.takes_cells,
            text_columns=np.flatnonzero(self.preprocessor.encoder.columns.is_text).tolist(),
            class_weights=self.class_weights,
        )

    def _capacity(self, n_classes: int) -> int:
        size = arguments.whole_number("population_size", self.settings["population_size"], 2)
        return cmgp.per_class(size, n_classes) * n_classes

    def _input_names(self) -> list[str]:
        encoder = self.preprocessor.encoder
        return encoder.columns.names if self.takes_cells else encoder.names

    def _declared(self) -> tuple[bool, dict[str, Any]]:
        """Return whether the preset takes cells, and the instruction set that it asks for."""
        if "_declarations" not in vars(self):
            encoder, toolbox = self.preprocessor.encoder, base.Toolbox()
            names = [*encoder.columns.names, *encoder.names]  # It has not said which it takes.
            preset = arguments.named("preset", self.settings["preset"], presets.LEARNERS)
            with seeded_globals(self, self.rng, self.settings["preset"]):
                preset(toolbox, lgp.InstructionSet(len(names), names=names), random.Random(0))
            declared = vars(toolbox)
            self._declarations = (
                declared.get("takes_cells", False),
                declared.get("instructions", {}),
            )
        return self._declarations

    def _toolbox(self, rng: random.Random) -> tuple[base.Toolbox, lgp.InstructionSet]:
        settings, encoder, names = self.settings, self.preprocessor.encoder, self._input_names()
        instructions = dict(self._declared()[1])
        if settings["operators"] is not None:
            instructions["operators"] = settings["operators"]
        iset = lgp.InstructionSet(len(names), names=names, **instructions)
        if self.takes_cells:
            numbers = (i for i in encoder.inputs if i.varies and i.kind == Kind.NUMBER)
            iset.inputs = sorted(input_.column for input_ in numbers) or [0]
        else:
            iset.inputs = [i for i, input_ in enumerate(encoder.inputs) if input_.varies] or [0]

        toolbox = base.Toolbox()
        arguments.named("preset", settings["preset"], presets.LEARNERS)(toolbox, iset, rng)
        if settings["sample_size"] is not None:
            size = arguments.whole_number("sample_size", settings["sample_size"], 1)
            toolbox.register("sample", toolbox.sample, size=size)
        self._limit(toolbox)
        return toolbox, iset

    def _limit(self, toolbox: base.Toolbox) -> None:
        """Put the settings for the team's size on the toolbox. The tighter of two limits binds."""
        given = {name: value for name, value in self.settings.items() if value is not None}
        if not hasattr(toolbox, "limits"):
            unusable = {"max_terms", "team_size", "thrift"} & given.keys()
            if unusable or self.settings["class_weight"] != "balanced":
                name = min(unusable, default="class_weight")
                raise ValueError(f"{name} needs rules that vote, which the thesis's preset lacks")
            return
        limits = toolbox.limits
        for name, limit in (("max_terms", "max_terms"), ("team_size", "rules_per_class")):
            if name in given:
                most = arguments.whole_number(name, given[name], 1)
                setattr(limits, limit, min(most, getattr(limits, limit)))
        limits.thrift *= arguments.positive("thrift", given.get("thrift", 1))

    def _kind_of_individual(self) -> tuple[Any, ...]:
        """Return what must stay the same for the present population to go on."""
        self._declared()
        with StandIns(self.rng).in_place():
            toolbox, iset = self._toolbox(random.Random(0))
            individual = toolbox.population(n=1)[0]
        names = [operator.name for operator in iset.operators.values()]
        kind = type(individual).__name__, individual.fitness.weights
        return *kind, self.takes_cells, iset.n_registers, names


def _same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) and bool(np.all(a == b)))
