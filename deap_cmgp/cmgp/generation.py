"""The thesis's generation (its section 3.2)."""

from functools import partial
from typing import Any

import numpy as np
from deap import base

from deap_cmgp.cmgp.archives import Candidates
from deap_cmgp.cmgp.points import Points, TrainingSet
from deap_cmgp.cmgp.state import Evolution
from deap_cmgp.cmgp.wrappers import Gaussians
from deap_cmgp.common.breeding import batches, children, set_fitnesses
from deap_cmgp.common.selection import choose
from deap_cmgp.common.teams import Execute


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
        programs = [pool[i] for i in named]
        nominees = Candidates.run(programs, wrappers[named], points, toolbox.execute)
        offered = Candidates.join(archived.of_class(label), nominees)
        toolbox.archive(state.archives[label], offered, points, own_points == label, demand)

        # Stop it when its rank histogram has settled.
        if older and members[label] and hasattr(toolbox, "stop"):
            niche = state.niches[label]
            niche.settled = toolbox.stop(niche, older, members[label], demand[label])
    state.advance(members)
    return len(pool)


def breed(
    state: Evolution, toolbox: base.Toolbox, label: int, members: list[Any], k: int
) -> list[Any]:
    """Return one class's members, `k` children of theirs, and copies of its archived learners."""
    if not state.generation:  # No one has a fitness or a class yet, so classes take them in turn.
        return state.population[label % len(state.population) :: len(state.archives)]
    veterans = map(toolbox.clone, state.archives[label].programs)
    return [*members, *children(members or state.population, toolbox, k), *veterans]


def evaluate(
    programs: list[Any], labels: np.ndarray, points: Points, demand: np.ndarray, toolbox: Any
) -> Gaussians:
    """Set each program's fitness, a batch at a time through `toolbox.map`. Return its wrapper."""
    parts = [(programs[part], labels[part]) for part in batches(len(programs), len(points))]
    task = partial(_assess, toolbox.execute, toolbox.wrap, toolbox.objectives, points, demand)
    wrappers, scores = zip(*toolbox.map(task, parts), strict=True)
    set_fitnesses(programs, np.concatenate(scores), len(points))
    return Gaussians.join(*wrappers)


def _assess(
    execute: Execute, wrap: Any, objectives: Any, points: Points, demand: np.ndarray, batch: Any
) -> tuple[Gaussians, np.ndarray]:
    programs, labels = batch
    gp_out = execute(programs, points.X)
    wrappers = wrap(gp_out, points, labels, demand)
    candidates = Candidates(programs, wrappers, wrappers.membership(gp_out))
    return wrappers, objectives(candidates, points, demand)
