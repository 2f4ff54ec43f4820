"""Which rules a lesson added and removed."""

from math import inf
from typing import Any

from deap_cmgp import rules


def rules_by_form(model: Any) -> dict[tuple[Any, ...], str]:
    """Return each of a model's rules in words, by its form. Refitted numbers make no new rule."""
    if (team := model._rule_team()) is None:
        return {}
    words = team.wording
    return {
        (label, rule.weight > 0, frozenset(map(_form, rule.conditions))): (
            f"{rule.weight:+.1f} for {words.label(label)} if {words.rule(rule)}"
        )
        for label, rule in team.rules
    }


def _form(condition: Any) -> tuple[Any, ...]:
    columns = tuple(factor.columns for factor in condition.factors)
    if isinstance(condition, rules.Band):
        return columns, condition.low == -inf, condition.high == inf
    return columns, *condition[1:]
