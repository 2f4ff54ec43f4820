"""The kinds of the default learner: its scores, its team and its state.

A front may hold thousands of rules, so they are plain lists within a score, and not objects.
"""

from collections.abc import Iterable
from dataclasses import replace
from math import inf
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from deap_cmgp import cmgp, lgp
from deap_cmgp.rules import Band, Factor, OneOf, Rule, RuleTeam, Score
from deap_cmgp.rules.factors import columns_of
from deap_cmgp.rules.state import Member, RuleState
from deap_cmgp.storage import programs
from deap_cmgp.storage.fields import Amount, Count, Flag, Is, Number, array
from deap_cmgp.storage.kinds.learners import Precision, Programs
from deap_cmgp.storage.kinds.tables import for_reading
from deap_cmgp.storage.schema import Kind, Written, attribute, below, require


def _write_rules(score: Score) -> list[Any]:
    return [[rule.weight, *map(_write_condition, rule.conditions)] for rule in score.rules]


def _write_condition(c: Band | OneOf) -> list[Any]:
    factors = [f.columns[0] if f.program is None else f.program for f in c.factors]
    if isinstance(c, OneOf):
        return ["one of", *factors, list(c.categories), bool(c.or_missing), bool(c.negated)]
    ends = None if c.low == -inf else c.low, None if c.high == inf else c.high
    return ["band", factors, list(c.coefficients), *ends, c.soft, c.if_missing]


def _read_formula(program: lgp.Program) -> Factor:
    require(columns := columns_of(program), "a formula reads no column")
    return Factor(columns, program)


def _read_band(stored: Any) -> Band:
    _, factors, coefficients, low, high, soft, if_missing = stored
    require(len(factors) == len(coefficients), "every factor needs a coefficient")
    require(coefficients[:1] == (1,), "a band's first coefficient must be 1")
    ends = -inf if low is None else low, inf if high is None else high
    return Band(factors, coefficients, *ends, soft, if_missing)


Column = Annotated[Count, AfterValidator(lambda column: Factor((column,)))]
Factors = tuple[Column | Annotated[Is[lgp.Program], AfterValidator(_read_formula)], ...]
Numbers = tuple[Number, ...]
End = Number | None
Share = Annotated[Amount, Field(le=1)]
StoredBand = Annotated[
    tuple[Literal["band"], Factors, Numbers, End, End, Amount, Share], AfterValidator(_read_band)
]
StoredOneOf = Annotated[
    tuple[Literal["one of"], Column, Numbers, Flag, Flag],
    AfterValidator(lambda stored: OneOf((stored[1],), *stored[2:])),
]
StoredRule = Annotated[
    tuple[Number, Annotated[tuple[StoredBand | StoredOneOf, ...], Field(min_length=1)]],
    BeforeValidator(lambda stored: (stored[0], stored[1:])),
    AfterValidator(lambda parts: Rule(*parts)),
]
Scores = Annotated[tuple[Is[Score], ...], Written(lambda holder: list(holder.scores))]


class ScoreKind(Kind, name="score", of=Score):
    bias: Number
    rules: Annotated[tuple[StoredRule, ...], Written(_write_rules)]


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


def check_columns(team: RuleTeam, preprocessor: Any) -> None:
    """Raise unless a team, and its smaller teams, fit a model's columns and classes."""
    is_text = preprocessor.columns.is_text
    require(team.iset.n_inputs <= len(is_text), "the team reads unknown columns")
    require(team.n_classes <= len(preprocessor.classes), "the team has unknown classes")
    check_tests([team, *team.smaller], is_text)


def _legend(team: RuleTeam) -> cmgp.Legend | None:
    """Return the team's legend, with the names of only those categories that its rules test."""
    if (legend := team.legend) is None:
        return None
    keys = team.categories
    names = {key: text for key, text in legend.categories.items() if key in keys}
    reading = legend.preprocessor and for_reading(legend.preprocessor, keys)
    return replace(legend, categories=names, preprocessor=reading)


class RuleTeamKind(Kind, name="rule team", of=RuleTeam):
    scores: Scores
    instruction_set: Is[lgp.InstructionSet] = attribute("iset")
    precision: Precision = attribute("execute")
    coverage: Annotated[np.ndarray, array(np.float64, "rules", least=0)]
    purity: Annotated[np.ndarray, array(np.float64, "rules", least=0)]
    loss: Number
    balanced: Flag = attribute("is_balanced")
    smaller: list[Is[RuleTeam]]
    legend: Annotated[Is[cmgp.Legend] | None, Written(_legend)]

    def build(self, execute: str | None, **others: Any) -> RuleTeam:
        return RuleTeam(execute=programs.executing(self.instruction_set, execute), **others)

    def check(self, team: RuleTeam) -> None:
        require(team.scores and len(team) == len(team.rules), "every rule needs a coverage")
        is_alike = (t.iset is team.iset and t.n_classes == team.n_classes for t in team.smaller)
        require(all(is_alike), "a smaller team has other columns or classes")
        check_inputs([team], team.iset)
        if legend := team.legend:
            require(legend.iset.n_inputs == team.iset.n_inputs, "the legend has other columns")
            require(not 0 < len(legend.classes) < team.n_classes, "the legend lacks a class")
            if legend.preprocessor:
                check_columns(team, legend.preprocessor)


class FrontMemberKind(Kind, name="front member", of=Member):
    terms: Count
    loss: Number
    scores: Scores


class RuleStateKind(Kind, name="rule state", of=RuleState):
    population: Programs
    scores: list[Is[Score]]
    front: list[Is[Member]]
    idle: dict[Count, Count]
    waiting: list[Count]
    generation: Count
    capacity: Annotated[Count, Field(ge=2)]
    trained_on: str
    inherits: Flag

    def check(self, state: RuleState) -> None:
        is_alike = (len(member.scores) == len(state.scores) for member in state.front)
        require(all(is_alike), "a team on the front has other classes")
        below([*state.idle, *state.waiting], len(state.scores), "an unknown class has not stopped")
