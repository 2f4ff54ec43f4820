"""From a run's archive to its team: within the limits, rounded, and with the front beside it."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from itertools import islice

import numpy as np
from deap import base

from deap_cmgp.cmgp.archives import Execute
from deap_cmgp.cmgp.points import TrainingSet
from deap_cmgp.cmgp.rules.archive import DENSE, SPACING, RuleArchive
from deap_cmgp.cmgp.rules.board import Board
from deap_cmgp.cmgp.rules.model import Score
from deap_cmgp.cmgp.rules.rounding import tidied
from deap_cmgp.cmgp.rules.team import RuleTeam

TRIES = 8  # Smaller scores that are fitted for each one that is kept.


def teamOfRules(
    archives: Sequence[RuleArchive],
    training: TrainingSet,
    execute: Execute,
    *,
    toolbox: base.Toolbox,
) -> RuleTeam:
    """Return the team as the run left it, or the best that keeps to `toolbox.limits`.

    Args:
        archives: The run's one archive. It is left as it is.
        training: The rows that it was trained on.
        execute: Runs programs, as `toolbox.execute` does.
        toolbox: Its `price`, `prune`, `fit` and `archive` bring a large team down to the limits.
    """
    archive = copy(archives[0])
    board, limits = Board(training, archive.scores, execute), toolbox.limits
    most_rules = limits.most_rules(len(board.labels))
    if is_limited := _crowded(board, limits.max_terms, most_rules):
        _shrink(board, archive, toolbox)
    chosen = tuple(board.scores)
    allowed = [m for m in archive.front if max(len(s.rules) for s in m.scores) <= most_rules]
    if is_limited:
        within = (member for member in allowed if member.terms <= limits.max_terms)
        chosen = min([board.member(), *within], key=lambda member: member.loss).scores

    team, smaller = _team(chosen, board, toolbox), list[RuleTeam]()
    for member in reversed(allowed):
        last = smaller[0] if smaller else team
        is_apart = 0 < member.terms <= min(last.terms - 1, max(DENSE, last.terms / SPACING))
        if is_apart and (other := _team(member.scores, board, toolbox)).loss > last.loss:
            smaller.insert(0, other)
    return replace(team, smaller=smaller)


def _crowded(board: Board, max_terms: float, most_rules: float) -> list[int]:
    """Return the classes from which a part may have to go."""
    with_rules = [label for label, score in enumerate(board.scores) if score.rules]
    too_long = [label for label in with_rules if len(board.scores[label].rules) > most_rules]
    return too_long or (with_rules if board.terms > max_terms else [])


def _shrink(board: Board, archive: RuleArchive, toolbox: base.Toolbox) -> None:
    """Take away whichever part costs least to lose, until the team is within the limits."""
    offers: dict[int, list[tuple[float, int, Score]]] = {}  # The loss added, and the terms saved.
    limits = toolbox.limits
    while labels := _crowded(board, limits.max_terms, limits.most_rules(len(board.labels))):
        for label in set(labels) - offers.keys():
            task, score = board.task(label), board.scores[label]
            prices = toolbox.price(task, board.other_columns(label), limits.thrift)
            points = toolbox.sample(task)
            options = islice(toolbox.prune(score, points, prices), TRIES)
            fits = [toolbox.fit(option, points, prices).score for _, option in options]
            rises = ((task.under(fit).loss - task.loss) / task.evidence for fit in fits)
            savings = (len(score.columns) - len(fit.columns) for fit in fits)
            offers[label] = list(zip(rises, savings, fits, strict=True))
        # Terms that are saved beyond the limit are worth nothing.
        excess = board.terms - limits.max_terms if board.terms > limits.max_terms else np.inf
        choices = [(r / min(n, excess), c, fit) for c in labels for r, n, fit in offers[c]]
        _, label, fit = min(choices, key=lambda choice: choice[0])
        board.set(label, fit)
        del offers[label]
        toolbox.archive(archive, board.member())


def _team(scores: Sequence[Score], board: Board, toolbox: base.Toolbox) -> RuleTeam:
    rows = board.data.rows
    board.reset([tidied(score, rows) for score in scores])
    covered, own = _covered(board)
    shares = covered / board.data.copies.sum(), own / np.maximum(covered, 1e-300)
    return RuleTeam(tuple(board.scores), toolbox.iset, rows.execute, *shares, board.member().loss)


def _covered(board: Board) -> np.ndarray:
    """Return how many rows each rule holds on by half or more, and how many are of its class."""
    data, counts = board.data, [np.zeros((2, 0))]
    for label, score in enumerate(board.scores):
        if score.rules:
            copies = np.array([data.copies, data.copies * (data.y == label)])
            counts.append(copies @ (score.active(data.rows) >= 0.5).T)
    return np.hstack(counts)
