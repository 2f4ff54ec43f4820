"""What keeps rare cells out of a file that is made to be shared: a predictor, or a team."""

from collections.abc import Iterator
from typing import Any

from deap_cmgp import cmgp
from deap_cmgp.estimators.table_classifier import TableClassifier
from deap_cmgp.rules import OneOf, RuleTeam
from deap_cmgp.storage.kinds.tables import for_reading


def substitutes_in_predictor(model: TableClassifier) -> dict[int, Any]:
    """Return what to write in the place of some of a fitted estimator's parts, by their `id`.

    Raises:
        ValueError: The predictor would name a rare value. Its column is named.
    """
    preprocessor, team = model.preprocessor_, getattr(model, "team_", None)
    encoder = preprocessor.encoder
    if team is None:
        encoder.columns.require_common(encoder.categories)
    if isinstance(team, RuleTeam):  # Rules read cells, so the encoding and its names can go.
        reading = for_reading(preprocessor, team.categories)
        return substitutes_in_teams(team) | {id(preprocessor): reading}
    spellings = encoder.columns.naming_only(key for _, key in encoder.categories).spellings
    return substitutes_in_teams(team) | {id(encoder.columns.spellings): spellings}


def substitutes_in_teams(checkpoint: Any) -> dict[int, Any]:
    """Do as `substitutes_in_predictor` does, for estimators' teams, alone or in containers."""
    substitutes: dict[int, Any] = {}
    for team in _teams(checkpoint):
        encoder, legend = team.legend.preprocessor.encoder, team.legend
        if isinstance(team, RuleTeam):
            encoder.columns.require_common(
                (condition.factors[0].columns[0], key)
                for each in (team, *team.smaller)
                for score in each.scores
                for condition in score.conditions
                if isinstance(condition, OneOf)
                for key in condition.categories
            )
            continue
        encoder.columns.require_common(encoder.categories)
        # The team's own texts may still name an input that has been withdrawn since its training.
        substitutes[id(legend.iset.names)] = encoder.names[: legend.iset.n_inputs]
        substitutes[id(legend.scalings)] = list(map(encoder.describe, range(len(legend.scalings))))
    return substitutes


def _teams(value: Any) -> Iterator[Any]:
    if isinstance(value, cmgp.Team | RuleTeam):
        if value.legend and value.legend.preprocessor:
            yield value
    elif type(value) in (list, tuple, dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _teams(item)
