"""The default learner's generations: evolve formulas, then grow or prune each class's rules."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import Any

import numpy as np
from deap import base

from deap_cmgp import lgp
from deap_cmgp.cmgp.points import TrainingSet, per_class
from deap_cmgp.cmgp.rules.archive import RuleArchive
from deap_cmgp.cmgp.rules.board import Board
from deap_cmgp.cmgp.rules.factors import Factor, columns_of
from deap_cmgp.cmgp.rules.improving import improve
from deap_cmgp.cmgp.rules.task import Task
from deap_cmgp.cmgp.state import Evolution, Niche
from deap_cmgp.cmgp.steps import evaluate
from deap_cmgp.common.breeding import STEPS as SHARED_STEPS
from deap_cmgp.common.breeding import SYNONYMS, children
from deap_cmgp.common.selection import choose
from deap_cmgp.toolboxes import warn_of_unused

STEPS = (*SHARED_STEPS, "wrap", "subsample", "extend", "price", "grow", "prune", "fit")
FULL_CLASSES = 4  # Past this many classes, each breeds fewer programs.
# While a score leaves this share of the guessing loss, a generation may breed on and on, until
# so many rounds in a row have not raised the best gain by this share of that loss.
UNEXPLAINED, PATIENCE, PROGRESS = 0.9, 16, 0.02


def evolveRules(
    state: Evolution, toolbox: base.Toolbox, training: TrainingSet, ngen: int
) -> Iterator[dict[str, float]]:
    """Run up to `ngen` generations of the default learner, and yield a record after each.

    The arguments are those of `iterCMGP`, which calls this as `toolbox.evolve`.

    Args:
        state: Changed in place.
        toolbox: The operators.
        training: The labelled rows.
        ngen: The most generations.
    """
    warn_of_unused(toolbox, "The default learner", STEPS, SYNONYMS)
    archive, board, waiting = _start(state, toolbox, training)
    for _ in range(ngen):
        if waiting and all(state.niches[label].settled for label in board.labels):
            _refit(waiting, state, board, toolbox)
            archive.scores, waiting = list(board.scores), []
            toolbox.archive(archive, board.member())
        labels = [label for label in board.labels if not state.niches[label].settled]
        if not labels:
            return
        members, nevals = state.members(), 0
        quota = max(2, state.capacity // len(board.labels))
        quota = per_class(quota, len(training.members), FULL_CLASSES)
        for label in labels:
            niche, task = state.niches[label], board.task(label)
            points = toolbox.sample(task)

            # Evolve formulas that explain what the class's rules still get wrong.
            older = members[label] or _founders(state, board.labels, label, toolbox)
            members[label], formulas = older, list[Factor]()
            # A run that goes on has good programs already, so it breeds once greedy steps fail.
            if not niche.reopened or niche.has_stayed_below(0, 1):
                patience = PATIENCE if _is_baffling(task, points) else 1
                members[label], formulas, bred = _evolve_formulas(
                    older, toolbox, points, quota, patience
                )
                nevals += bred

            # Grow or prune its rules by one step, and note the team on the front.
            has_changed = improve(board, task, points, formulas, niche, toolbox)
            niche.progress.append(float(has_changed))
            toolbox.archive(archive, member := board.member())
            if hasattr(toolbox, "stop"):
                demand = _demand(points, len(board.scores))
                niche.settled = toolbox.stop(niche, older, members[label], demand)
        archive.scores = list(board.scores)
        state.advance(members)
        yield {
            "gen": state.generation,
            "nevals": nevals,
            "rules": sum(len(score.rules) for score in board.scores),
            "terms": board.terms,
            "loss": member.loss,
            "settled": sum(niche.settled for niche in state.niches),
        }


def _is_baffling(task: Task, points: Task) -> bool:
    """Say whether the rules explain almost nothing, and no one column would explain half."""
    return task.loss > UNEXPLAINED * task.evidence and 2 * max(points.column_gains) < task.loss


def _start(
    state: Evolution, toolbox: base.Toolbox, training: TrainingSet
) -> tuple[RuleArchive, Board, list[int]]:
    """Ready `state` for a training set. If that is a new one, the numbers are fitted to it.

    Where it brings a new class, the others wait until that has its rules: theirs may then still
    fit. They are returned too.
    """
    waiting = []
    if not state.archives or not isinstance(state.archives[0], RuleArchive):
        state.archives, state.niches = [RuleArchive()], []
    (archive,) = state.archives
    board = Board(training, archive.scores, toolbox.execute)
    state.niches += [Niche() for _ in board.scores[len(state.niches) :]]
    _, centres, spreads = board.data.rows.standardised
    toolbox.scales.centres, toolbox.scales.spreads = (
        dict(enumerate(centres)),
        dict(enumerate(spreads)),
    )
    if archive.trained_on != board.data.digest:
        state.reopen()
        if new := [label for label in board.labels if not board.scores[label].rules]:
            waiting = [label for label in board.labels if label not in new]
        _refit(new or board.labels, state, board, toolbox)
        for label in waiting:
            state.niches[label].settled = True
        archive.scores, archive.front, archive.trained_on = (
            list(board.scores),
            [],
            board.data.digest,
        )
        toolbox.archive(archive, board.member())
    return archive, board, waiting


def _refit(labels: list[int], state: Evolution, board: Board, toolbox: base.Toolbox) -> None:
    """Fit some classes' numbers to the rows, unless their rules still fit them."""
    for label in labels:
        task, niche = board.task(label), state.niches[label]
        prices = toolbox.price(task, board.other_columns(label), toolbox.limits.thrift)
        held = toolbox.fit(board.scores[label], task, prices, iterations=0)
        fit = toolbox.fit(held.score, task, prices)
        gain = held.loss - fit.loss
        still_fits = niche.reopened and bool(held.score.rules) and gain <= prices.change
        if not still_fits:
            board.set(label, fit.score)
        niche.settled = still_fits and len(board.labels) > 1


def _founders(state: Evolution, labels: list[int], label: int, toolbox: base.Toolbox) -> list[Any]:
    """Return a class's first programs: copies of its share of the population."""
    share = state.population[labels.index(label) :: len(labels)]
    return list(map(toolbox.clone, share or state.population))


def _demand(points: Task, n_classes: int) -> np.ndarray:
    """Return the residuals in the shape that the thesis's operators take: (classes, points)."""
    return np.broadcast_to(points.residuals, (n_classes, len(points)))


def _evolve_formulas(
    learners: list[Any], toolbox: base.Toolbox, points: Task, quota: int, patience: int
) -> tuple[list[Any], list[Factor], int]:
    """Return one class's programs after some rounds, the best as factors, and the evaluations."""
    if points.X.shape[1] - len(points.texts) < 2:  # A formula takes two columns of numbers.
        return learners, [], 0
    points, nevals = toolbox.subsample(points), 0
    demand = _demand(points, points.label + 1)
    best, stalls = -inf, 0
    while stalls < patience:
        has_parents = all(learner.fitness.valid for learner in learners)
        brood = children(learners, toolbox, quota) if has_parents else []
        pool = [*learners, *brood, *(toolbox.extend(brood, points) if patience > 1 else ())]
        evaluate(pool, np.full(len(pool), points.label), points, demand, toolbox)
        learners, nevals = choose(toolbox.select, pool, min(quota, len(pool))), nevals + len(pool)
        gain = max(learner.fitness.wvalues[0] for learner in learners)
        best, stalls = (gain, 1) if gain > best + PROGRESS * points.evidence else (best, stalls + 1)
    factors = (_as_factor(learners[i], toolbox) for i in toolbox.nominate(learners))
    return (
        learners,
        [f for f in factors if f.columns and points.texts.keys().isdisjoint(f.columns)],
        nevals,
    )


def _as_factor(learner: Any, toolbox: base.Toolbox) -> Factor:
    """Return a copy of a program that later variation cannot change, without its introns."""
    if isinstance(learner, lgp.Program):
        program = lgp.Program(lgp.effective(list(learner), toolbox.iset))
    else:
        program = lgp.clone(learner)
    return Factor(columns_of(program, toolbox.iset), program)


def stopIdle(
    niche: Niche,
    older: Sequence[Any],
    newer: Sequence[Any],
    demand: np.ndarray,
    *,
    patience: int = 10,
) -> bool:
    """Say whether a class's rules have kept their form for `patience` generations.

    Args:
        niche: The class's progress.
        older: Not used.
        newer: Not used.
        demand: Has a row for each class. With more than two, patience shrinks, down to 3.
        patience: Generations without a change, in a first training. In a later one it is 2.
    """
    first_time = min(patience, max(3, 2 * patience // len(demand)))
    return niche.has_stayed_below(0, min(patience, 2) if niche.reopened else first_time)
