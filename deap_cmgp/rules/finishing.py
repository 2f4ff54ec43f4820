"""From a run's state to its team: rounded, and with the front beside it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from deap import base

from deap_cmgp.rules.model import Score
from deap_cmgp.rules.rounding import tidied
from deap_cmgp.rules.rows import Rows
from deap_cmgp.rules.state import RuleState
from deap_cmgp.rules.team import RuleTeam
from deap_cmgp.rules.training import TrainingSet


def teamOfRules(state: RuleState, training: TrainingSet, *, toolbox: base.Toolbox) -> RuleTeam:
    """Return the team as the run left it, with its numbers rounded.

    Args:
        state: The run. It is left as it is.
        training: The rows that it was trained on.
        toolbox: Its `execute` and `iset` run the team's formulas.
    """
    rows, finished = Rows(training.X, toolbox.execute), {}

    def finish(label: int, score: Score) -> tuple[Score, np.ndarray, np.ndarray]:
        """Return the tidied score, its odds, and its rules' rows: all, and those of the class."""
        if (label, id(score)) not in finished:  # Teams on a front share most of their scores.
            tidy = tidied(score, rows)
            active = tidy.active(rows)
            totals = tidy.bias + np.array([rule.weight for rule in tidy.rules]) @ active
            counts = np.array([training.counts, training.counts * (training.y == label)])
            odds = np.exp(totals.clip(-200, 200))
            finished[label, id(score)] = tidy, odds, counts @ (active >= 0.5).T
        return finished[label, id(score)]

    def team_of(scores: Sequence[Score]) -> RuleTeam:
        tidy, odds, counts = zip(*map(finish, range(len(scores)), scores), strict=True)
        covered, own = np.hstack(counts)
        shares = covered / training.counts.sum(), own / covered.clip(1e-300)
        loss = training.mean_loss(np.array(odds), np.ones(len(odds)))
        return RuleTeam(tidy, toolbox.iset, rows.execute, *shares, loss, training.is_balanced)

    teams = [team_of(state.scores)]
    for member in reversed(state.front):
        if 0 < member.terms < teams[0].terms:
            other = team_of(member.scores)
            if other.terms > 0 and other.loss > teams[0].loss:
                teams.insert(0, other)
    return replace(teams[-1], smaller=teams[:-1])
