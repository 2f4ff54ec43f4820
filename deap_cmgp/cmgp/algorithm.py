"""The CMGP loop (thesis 3.2)."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from deap import base, tools
from numpy.typing import ArrayLike

from deap_cmgp.cmgp.archives import Candidates
from deap_cmgp.cmgp.points import Points, TrainingSet
from deap_cmgp.cmgp.selection import choose
from deap_cmgp.cmgp.state import Evolution
from deap_cmgp.cmgp.team import Team
from deap_cmgp.cmgp.wrappers import Gaussians
from deap_cmgp.toolboxes import warn_of_unused

BATCH_CELLS = 500_000  # Programs times points in one task for `toolbox.map`.
STEPS = (
    *("code", "individual", "population", "clone", "mate", "mutate", "map", "execute"),
    *("sample", "demand", "parents", "vary", "wrap", "objectives", "select", "nominate"),
    *("archive", "stop", "team"),
)
SYNONYMS = {"evaluate": "objectives", "fitness": "objectives", "crossover": "mate"}


def iterCMGP(
    state: Evolution, toolbox: base.Toolbox, training: TrainingSet, ngen: int
) -> Iterator[dict[str, int]]:
    """Run up to `ngen` generations on `state`, and yield a record after each."""
    warn_of_unused(toolbox, "CMGP", STEPS, SYNONYMS)
    state.admit(training)
    for _ in range(ngen):
        if all(state.niches[label].settled for label in training.members):
            return
        nevals = generation(state, toolbox, training)
        yield {
            "gen": state.generation,
            "nevals": nevals,
            "learners": sum(len(archive.programs) for archive in state.archives),
            "points": sum(len(archive.points) for archive in state.archives),
            "settled": sum(niche.settled for niche in state.niches),
        }


def generation(state: Evolution, toolbox: base.Toolbox, training: TrainingSet) -> int:
    """Run the steps of section 3.2 once, and return how many programs were evaluated."""
    labels = [label for label in training.members if not state.niches[label].settled]
    quota = max(2, state.capacity // len(training.members))
    members = state.members()

    # Draw the point population, and run the archived learners on it and on the archived points.
    points = Points.join(toolbox.sample(training), state.archived_points)
    archived = Candidates.from_archives(state.archives, points, toolbox.execute)
    demand = toolbox.demand(state.archives, archived, points)

    # Breed, then wrap and score parents, offspring and archived learners together.
    broods = [breed(state, toolbox, label, members[label], quota) for label in labels]
    pool = [program for brood in broods for program in brood]
    bred_for = np.repeat(labels, [len(brood) for brood in broods])
    wrappers = evaluate(pool, bred_for, points, demand, toolbox)

    own_points = state.owners(points)
    for label in labels:
        # Rank each class's learners by Pareto dominance, and replace the worst.
        of_class = np.flatnonzero(wrappers.labels == label)
        rivals = [pool[i] for i in of_class.tolist()]
        older = members[label]
        members[label] = choose(toolbox.select, rivals, min(quota, len(rivals))) if rivals else []

        # Update its learner archive and its point archive.
        named = of_class[toolbox.nominate(rivals)]
        nominees = Candidates.run(
            [pool[i] for i in named], wrappers[named], points, toolbox.execute
        )
        offered = Candidates.join(archived.of_class(label), nominees)
        toolbox.archive(state.archives[label], offered, points, own_points == label, demand)

        # Stop it when its rank histogram has settled.
        if older and members[label] and hasattr(toolbox, "stop"):
            niche = state.niches[label]
            niche.settled = toolbox.stop(niche, older, members[label], demand[label])
    state.advance(members)
    return len(pool)


def eaCMGP(
    population: list[Any] | Evolution,
    toolbox: base.Toolbox,
    X: ArrayLike,
    y: ArrayLike,
    ngen: int = 100,
    stats: tools.Statistics | None = None,
    halloffame: tools.HallOfFame | None = None,
    verbose: bool = __debug__,
) -> tuple[Team, tools.Logbook]:
    """Evolve a team that classifies the rows `X` as `y`, whose classes are numbered from 0.

    `population` is a list of individuals, which is updated in place, or an `Evolution` to go on
    from. The toolbox holds the operators that `presets.thesis` registers. Fitness depends on each
    generation's points, so the scores in a `halloffame` come from different samples.

    Returns:
        The team, and a logbook with a record for each generation.
    """
    state = population if isinstance(population, Evolution) else Evolution(population)
    training = TrainingSet(X, y)
    logbook = tools.Logbook()
    logbook.header = ["gen", "nevals", "learners", "points", "settled"]
    logbook.header += stats.fields if stats else []
    for record in iterCMGP(state, toolbox, training, ngen):
        if halloffame is not None:
            halloffame.update(state.population)
        logbook.record(**record, **(stats.compile(state.population) if stats else {}))
        if verbose:
            print(logbook.stream)
    return toolbox.team(state.archives, training, toolbox.execute), logbook


def breed(
    state: Evolution, toolbox: base.Toolbox, label: int, members: list[Any], k: int
) -> list[Any]:
    """Return one class's members, `k` children of theirs, and copies of its archived learners."""
    if not state.generation:  # No one has a fitness or a class yet, so they are dealt out.
        return state.population[label % len(state.population) :: len(state.archives)]
    parents = choose(toolbox.parents, members or _comparable(state.population), k)
    veterans = map(toolbox.clone, state.archives[label].programs)
    return [*members, *toolbox.vary(parents, toolbox), *veterans]


def _comparable(learners: list[Any]) -> list[Any]:
    """Leave out those that were scored on another number of cases, in an earlier generation."""
    n_cases = len(learners[0].fitness.wvalues)
    return [learner for learner in learners if len(learner.fitness.wvalues) == n_cases]


def varBreed(
    parents: Sequence[Any],
    toolbox: base.Toolbox,
    *,
    cxpb: float = 0.5,
    mutpb: float = 0.9,
    fresh: float = 0.0,
    rng: Any = random,
) -> list[Any]:
    """Clone, mate and mutate `parents`: DEAP's `varAnd`, with a generator of your own.

    Args:
        parents: They are left as they are.
        toolbox: Holds `clone`, `mate`, `mutate` and `individual`.
        cxpb: The chance that a pair is mated.
        mutpb: The chance that a child is mutated.
        fresh: The share of the children that are new random individuals instead.
        rng: Decides who is mated and mutated.

    Returns:
        A child for each parent. One that may have changed has an invalid fitness.
    """
    n_fresh = int(fresh * len(parents))
    children = [toolbox.clone(parent) for parent in parents[n_fresh:]]
    for i in range(1, len(children), 2):
        if rng.random() < cxpb:
            children[i - 1], children[i] = toolbox.mate(children[i - 1], children[i])
            del children[i - 1].fitness.values, children[i].fitness.values
    for i in range(len(children)):
        if rng.random() < mutpb:
            children[i] = toolbox.mutate(children[i])[0]
            del children[i].fitness.values
    return children + [toolbox.individual() for _ in range(n_fresh)]


def evaluate(
    programs: list[Any],
    labels: np.ndarray,
    points: Points,
    demand: np.ndarray,
    toolbox: base.Toolbox,
) -> Gaussians:
    """Wrap each program and set its fitness, a batch at a time through `toolbox.map`."""
    size = max(1, BATCH_CELLS // len(points))
    batches = [
        (programs[i : i + size], labels[i : i + size]) for i in range(0, len(programs), size)
    ]
    task = partial(_assess, toolbox.execute, toolbox.wrap, toolbox.objectives, points, demand)
    wrappers, scores = zip(*toolbox.map(task, batches), strict=True)
    table, weights = np.concatenate(scores), programs[0].fitness.weights
    has_cases = table.shape == (len(programs), len(points)) and len(set(weights)) == 1
    if has_cases:  # The number of points differs from one generation to the next.
        for program in programs:
            program.fitness.weights = weights[:1] * len(points)
    elif table.shape != (len(programs), len(weights)):
        raise ValueError(
            f"toolbox.objectives must return a row for each program and a column for each of the "
            f"fitness weights {weights}, but gave shape {table.shape} for {len(programs)} programs"
        )
    for program, values in zip(programs, table.tolist(), strict=True):
        program.fitness.values = values
    return Gaussians.join(*wrappers)


def _assess(
    execute: Callable[..., np.ndarray],
    wrap: Callable[..., Gaussians],
    objectives: Callable[..., np.ndarray],
    points: Points,
    demand: np.ndarray,
    batch: tuple[list[Any], np.ndarray],
) -> tuple[Gaussians, np.ndarray]:
    programs, labels = batch
    gp_out = execute(programs, points.X)
    wrappers = wrap(gp_out, points, labels, demand)
    candidates = Candidates(programs, wrappers, wrappers.membership(gp_out))
    return wrappers, objectives(candidates, points, demand)
