"""The kinds of the default learner: its scores, its team and its state.

A front may hold thousands of rules, so they are plain lists within a score, and not objects.
"""

from collections.abc import Iterable
from dataclasses import replace
from math import inf
from typing import Any

import numpy as np

from deap_cmgp import cmgp, lgp
from deap_cmgp.rules import Band, Factor, OneOf, Rule, RuleTeam, Score
from deap_cmgp.rules.factors import columns_of
from deap_cmgp.rules.state import Member, RuleState
from deap_cmgp.storage import programs
from deap_cmgp.storage.fields import (
    COUNT,
    FLAG,
    NUMBER,
    TEXT,
    Kind,
    array,
    below,
    each,
    of,
    require,
    whole,
)
from deap_cmgp.storage.kinds.tables import for_reading


def _write_rules(score: Score) -> list[Any]:
    return [[rule.weight, *map(_write_condition, rule.conditions)] for rule in score.rules]


def _write_condition(c: Band | OneOf) -> list[Any]:
    factors = [f.columns[0] if f.program is None else f.program for f in c.factors]
    if isinstance(c, OneOf):
        return ["one of", *factors, list(c.categories), bool(c.or_missing), bool(c.negated)]
    ends = None if c.low == -inf else c.low, None if c.high == inf else c.high
    return ["band", factors, list(c.coefficients), *ends, c.soft, c.if_missing]


def _are_rules(rules: Any, axes: dict[str, int]) -> bool:
    return isinstance(rules, list) and all(
        len(rule) > 1 and NUMBER(rule[0], axes) and all(map(_is_condition, rule[1:]))
        for rule in rules
    )


def _is_condition(stored: Any) -> bool:
    match stored:
        case ["one of", column, list(keys), bool(), bool()]:
            return _is_column(column) and all(NUMBER(key, {}) for key in keys)
        case ["band", list(factors), [1, *others], low, high, soft, if_missing]:
            ends = [end for end in (low, high) if end is not None]
            return (
                len(factors) == 1 + len(others)
                and all(map(_is_factor, factors))
                and all(NUMBER(number, {}) for number in (*others, *ends, soft, if_missing))
                and soft >= 0 <= if_missing <= 1
            )
    return False


def _is_column(stored: Any) -> bool:
    return isinstance(stored, int | np.integer) and bool(stored >= 0)


def _is_factor(stored: Any) -> bool:
    return bool(columns_of(stored)) if isinstance(stored, lgp.Program) else _is_column(stored)


def _read_rules(stored: list[Any]) -> tuple[Rule, ...]:
    return tuple(Rule(rule[0], tuple(map(_read_condition, rule[1:]))) for rule in stored)


def _read_condition(stored: list[Any]) -> Band | OneOf:
    sort, factors, numbers, *rest = stored
    if sort == "one of":
        return OneOf((_read_factor(factors),), tuple(numbers), *rest)
    low, high, soft, if_missing = rest
    ends = -inf if low is None else low, inf if high is None else high
    return Band(tuple(map(_read_factor, factors)), tuple(numbers), *ends, soft, if_missing)


def _read_factor(stored: Any) -> Factor:
    is_program = isinstance(stored, lgp.Program)
    return Factor(columns_of(stored), stored) if is_program else Factor((stored,))


def _distinct(teams: Iterable[Any]) -> Iterable[Score]:
    return {id(score): score for team in teams for score in team.scores}.values()


def check_inputs(teams: Iterable[Any], iset: lgp.InstructionSet) -> None:
    """Raise unless the `scores` of `teams` use only the set's columns, operators and registers."""
    factors = [factor for score in _distinct(teams) for factor in score.factors]
    below([max(f.columns) for f in factors], iset.n_inputs, "a rule reads an unknown column")
    programs.check_programs([f.program for f in factors if f.program is not None], iset)


def check_tests(teams: Iterable[Any], is_text: list[bool | None]) -> None:
    """Raise unless the `scores` of `teams` test numbers by bands, and text by categories."""
    for condition in (c for score in _distinct(teams) for c in score.conditions):
        reads_text = any(is_text[i] for factor in condition.factors for i in factor.columns)
        if isinstance(condition, Band):
            require(not reads_text, "a band tests a column of text")
        else:
            require(reads_text or not condition.categories, "a column of numbers has categories")


def _check_team(team: RuleTeam) -> None:
    require(team.scores and len(team) == len(team.rules), "every rule needs a coverage")
    is_alike = (t.iset is team.iset and t.n_classes == team.n_classes for t in team.smaller)
    require(all(is_alike), "a smaller team has other columns or classes")
    check_inputs([team], team.iset)
    if legend := team.legend:
        require(legend.iset.n_inputs == team.iset.n_inputs, "the legend has other columns")
        require(not 0 < len(legend.classes) < team.n_classes, "the legend lacks a class")
        if legend.preprocessor:
            check_columns(team, legend.preprocessor)


def check_columns(team: RuleTeam, preprocessor: Any) -> None:
    """Raise unless a team, and its smaller teams, fit a model's columns and classes."""
    is_text = preprocessor.encoder.columns.is_text
    require(team.iset.n_inputs <= len(is_text), "the team reads unknown columns")
    require(team.n_classes <= len(preprocessor.classes), "the team has unknown classes")
    check_tests([team, *team.smaller], is_text)


def _execution(team: RuleTeam) -> str | None:
    programs.instruction_set_of(team)  # Refuses any other `execute`.
    return programs.precision_of(team)


def _team(execute: str | None, **others: Any) -> RuleTeam:
    return RuleTeam(execute=programs.executing(others["iset"], execute), **others)


def _legend(team: RuleTeam) -> cmgp.Legend | None:
    """Return the team's legend, with the names of only those categories that its rules test."""
    if (legend := team.legend) is None:
        return None
    keys = team.categories
    names = {key: text for key, text in legend.categories.items() if key in keys}
    reading = legend.preprocessor and for_reading(legend.preprocessor, keys)
    return replace(legend, categories=names, preprocessor=reading)


def _check_state(state: RuleState) -> None:
    is_alike = (len(member.scores) == len(state.scores) for member in state.front)
    require(all(is_alike), "a team on the front has other classes")
    below([*state.idle, *state.waiting], len(state.scores), "an unknown class has not stopped")


def _are_counts(stored: Any, axes: dict[str, int]) -> bool:
    return isinstance(stored, dict) and each(COUNT)([*stored, *stored.values()], axes)


_SCORES = ("scores", each(of(Score)), lambda holder: list(holder.scores), tuple)

KINDS = {
    "score": Kind(
        Score,
        {"bias": ("bias", NUMBER), "rules": ("rules", _are_rules, _write_rules, _read_rules)},
    ),
    "rule team": Kind(
        RuleTeam,
        {
            "scores": _SCORES,
            "instruction_set": ("iset", of(lgp.InstructionSet)),
            "precision": ("execute", of(str, None), _execution),
            "coverage": ("coverage", array(np.float64, "rules", least=0)),
            "purity": ("purity", array(np.float64, "rules", least=0)),
            "loss": ("loss", NUMBER),
            "balanced": ("is_balanced", FLAG),
            "smaller": ("smaller", each(of(RuleTeam))),
            "legend": ("legend", of(cmgp.Legend, None), _legend),
        },
        check=_check_team,
        build=_team,
    ),
    "front member": Kind(
        Member, {"terms": ("terms", COUNT), "loss": ("loss", NUMBER), "scores": _SCORES}
    ),
    "rule state": Kind(
        RuleState,
        {
            "population": ("population", each(of(lgp.Program))),
            "scores": ("scores", each(of(Score))),
            "front": ("front", each(of(Member))),
            "idle": ("idle", _are_counts),
            "waiting": ("waiting", each(COUNT)),
            "generation": ("generation", COUNT),
            "capacity": ("capacity", whole(2)),
            "trained_on": ("trained_on", TEXT),
            "inherits": ("inherits", FLAG),
        },
        check=_check_state,
    ),
}
