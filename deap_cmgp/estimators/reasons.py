"""What adds to each class's score, for each kind of model."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from deap_cmgp import cmgp, lgp
from deap_cmgp.cmgp.rules.factors import columns_of
from deap_cmgp.cmgp.rules.printing import unscored
from deap_cmgp.cmgp.voting_team import VotingTeam
from deap_cmgp.cmgp.wrappers import exp_floored
from deap_cmgp.estimators.explanation import START, Reason, start
from deap_cmgp.estimators.rule_table import Describe
from deap_cmgp.xcs.voting import ballots

NEGLIGIBLE = 1e-12  # A Gaussian's membership is never quite 0.


def of_team(team: Any, table: pd.DataFrame) -> Iterator[Reason]:
    """Yield the reasons of an estimator's `team` on the rows of `table`."""
    # A stream may have gained columns that the team has not seen.
    table = table.iloc[:, : len(team.legend.preprocessor.encoder.columns.names)]
    return (_of_rules if isinstance(team, cmgp.RuleTeam) else _of_programs)(team, table)


def _of_rules(team: cmgp.RuleTeam, table: pd.DataFrame) -> Iterator[Reason]:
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
                if isinstance(c, cmgp.Band) and (c.factors[1:] or c.factors[0].program)
            }
            columns, holds = rule.columns, degrees[rows]
            text, added = wording.rule(rule), rule.weight * holds
            yield Reason(label, text, rows, holds, added, columns, list(formulas.items()))


def _of_programs(team: Any, table: pd.DataFrame) -> Iterator[Reason]:
    legend, labels = team.legend, team.wrappers.labels
    outputs = team.execute(team.programs, team.inputs(table))
    logarithms = team.wrappers.logarithms(outputs)
    if isinstance(team, VotingTeam):
        for label, bias in zip(legend.classes, team.biases, strict=False):
            yield start(label, bias, len(table))
        holds = exp_floored(logarithms).astype(float)
        added, counts = team.weights[:, None] * holds, holds > NEGLIGIBLE
    else:  # Only each class's highest membership counts.
        added, counts = logarithms.astype(float), np.zeros(logarithms.shape, bool)
        holds = np.exp(added)
        for number in np.unique(labels):
            own = np.flatnonzero(labels == number)
            counts[own[logarithms[own].argmax(axis=0)], np.arange(len(table))] = True
    for i in np.flatnonzero(counts.any(axis=1)):
        program, rows = team.programs[i], np.flatnonzero(counts[i])
        is_linear = isinstance(program, lgp.Program)
        inputs = lgp.inputs_used(program, legend.iset) if is_linear else columns_of(program)
        yield Reason(
            legend.classes[labels[i]],
            f"{team.describe_member(i)} of {team.describe_program(i)}",
            rows,
            holds[i, rows],
            added[i, rows],
            [legend.preprocessor.encoder.inputs[j].column for j in inputs],
            [("output", outputs[i, rows])],
        )


def of_xcs(
    model: Any, X: Any, describe: Describe, columns: Sequence[int], predicted: np.ndarray | None
) -> Iterator[Reason]:
    """Yield each rule's share of the vote.

    Args:
        model: A fitted `XCSClassifier`.
        X: Rows as it takes them.
        describe: Puts a rule's intervals into words.
        columns: The position of the column that each of those conditions is on.
        predicted: If given, each row has only the rule that did most for its label. Hundreds vote.
    """
    rules, labels = model.voters(), model.preprocessor_.classes.labels
    inputs, distance = model.preprocessor_.inputs(X), model.close_distance()
    is_shared = model.population_.settings.supervised
    named, votes, floors = np.array(labels, object), [np.empty((4, 0))], np.empty(len(inputs))
    for row, x in enumerate(inputs):
        voters, rewards, holds = ballots(rules, x, is_shared, distance, model.variant == "literal")
        total = rewards.sum() + 1e-9 * len(labels)  # Each class starts at that, as in the vote.
        floors[row] = 1e-9 / total
        if predicted is not None:
            rewards = rewards * (named == predicted[row])[rules.action[voters]]
            rewards *= rewards == rewards.max(initial=0)
        own = np.array([voters, np.full(len(voters), row), holds, rewards / total])
        votes.append(own[:, rewards > 0])
    rows = np.flatnonzero(floors > 1e-8)  # Elsewhere the start is too small to show.
    for label in labels:
        yield Reason(label, START, rows, np.ones(len(rows)), floors[rows])
    table = np.hstack(votes)
    table = table[:, table[0].argsort(kind="stable")]
    slots, firsts = np.unique(table[0].astype(int), return_index=True)
    for i, (_, rows, holds, shares) in zip(slots, np.hsplit(table, firsts)[1:], strict=True):
        conditions = describe(rules.bounds[:, :, i].T.tolist())
        text = " and ".join(filter(None, conditions)) or "anything"
        read = list(compress(columns, conditions))
        yield Reason(labels[rules.action[i]], text, rows.astype(int), holds, shares, read)
