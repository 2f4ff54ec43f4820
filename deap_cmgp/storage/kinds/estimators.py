"""The kinds of the three estimators, and of what trains their learners."""

import random
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from deap import tools

from deap_cmgp import cmgp, lgp, stream, xcs
from deap_cmgp.data import Encoder, UnitScaler
from deap_cmgp.estimators import CMGPClassifier, StreamClassifier, XCSClassifier
from deap_cmgp.estimators.labelling_record import LabellingRecord
from deap_cmgp.estimators.learner_choice import RetiredLearner
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.estimators.rule_learner import RuleLearner
from deap_cmgp.estimators.taught_tables import TaughtRows
from deap_cmgp.estimators.team_learner import TeamLearner
from deap_cmgp.estimators.thesis_learner import ThesisLearner
from deap_cmgp.estimators.wrapped_learner import WrappedLearner, XCSLearner
from deap_cmgp.rules import RuleState, RuleTeam
from deap_cmgp.storage import programs
from deap_cmgp.storage.fields import (
    ANY,
    COUNT,
    FLAG,
    REAL,
    TEXT,
    Kind,
    array,
    bare,
    below,
    each,
    of,
    optional,
    require,
    whole,
)
from deap_cmgp.storage.kinds import rules
from deap_cmgp.stream.shares import ClassShares


def _fitted(attribute: str, cls: type) -> tuple[Any, ...]:
    """Return a field that is null in an estimator that has not been fitted."""
    return attribute, of(cls, None), lambda model: getattr(model, attribute, None)


def _estimator(cls: type, /, **attributes: Any) -> Any:
    learned = {name: attributes.pop(name) for name in list(attributes) if name.endswith("_")}
    model = cls(**attributes)
    if any(value is not None for value in learned.values()):
        require(None not in learned.values(), "a part of a fitted estimator is missing")
        vars(model).update(learned)
        model.preprocessor_.expose(model)
    return model


def _if_fitted(check: Callable[[Any], None]) -> Callable[[Any], None]:
    return lambda model: check(model) if hasattr(model, "preprocessor_") else None


def _check_rule_team(learner: RuleLearner) -> None:
    require(learner.team.iset is learner.iset, "the team has other inputs")
    rules.check_columns(learner.team, learner.preprocessor)


def _check_rule_evolution(learner: RuleLearner) -> None:
    _check_individuals(learner, learner.evolution.population, len(learner.evolution.scores))
    teams = [learner.evolution, *learner.evolution.front]
    rules.check_inputs(teams, learner.iset)
    rules.check_tests(teams, learner.preprocessor.encoder.columns.is_text)


def _check_thesis_team(learner: ThesisLearner) -> None:
    team, known = learner.team, learner.preprocessor
    widths = programs.instruction_set_of(team).n_inputs, learner.iset.n_inputs
    require(widths[0] == widths[1] <= len(known.encoder.inputs), "the team reads unknown inputs")
    require(team.n_classes <= len(known.classes), "the team has unknown classes")


def _check_thesis_evolution(learner: ThesisLearner) -> None:
    archives = learner.evolution.archives
    archived = [program for archive in archives for program in archive.programs]
    _check_individuals(learner, [*learner.evolution.population, *archived], len(archives))
    points = learner.evolution.archived_points
    require(points.X.shape[1] <= learner.iset.n_inputs, "a point has unknown inputs")
    below(points.y, len(learner.preprocessor.classes), "a point has an unknown class")


def _check_individuals(learner: TeamLearner, everyone: list[Any], n_classes: int) -> None:
    programs.check_programs(everyone, learner.iset)
    require(all(hasattr(p, "fitness") for p in everyone), "an individual has no fitness")
    require(0 < n_classes <= len(learner.preprocessor.classes), "the run has unknown classes")


def _team_learner(cls: type, team: type, evolution: type | None, *checks: Any) -> Kind:
    """Return the kind of a learner that has such a `team`, and goes on from such an `evolution`."""
    fields = {
        "preprocessing": ("preprocessor", of(Preprocessor)),
        "instruction_set": ("iset", of(lgp.InstructionSet)),
        "team": ("team", of(team)),
    }
    to_go_on = {
        "settings": (
            "settings",
            of(CMGPClassifier),
            lambda learner: CMGPClassifier(**learner.settings),
            CMGPClassifier.get_params,
        ),
        "generator": ("rng", of(random.Random)),
        "evolution": ("evolution", of(evolution)),
        "logbook": ("logbook", of(tools.Logbook)),
    }
    return Kind(cls, fields, to_go_on, *checks)


def _refitting(**attributes: Any) -> WrappedLearner:
    is_xcs = isinstance(attributes.get("estimator", attributes["fitted"]), XCSClassifier)
    return bare(XCSLearner if is_xcs else WrappedLearner, **attributes)


def _check_refitting(learner: WrappedLearner) -> None:
    known, fitted = learner.preprocessor, learner.fitted
    below(learner.classes, len(known.classes), "the inner estimator has unknown classes")
    n_classes = 1 if fitted is None else len(fitted.classes_)
    require(len(learner.classes) == n_classes, "the inner estimator has other classes")
    width = 0 if fitted is None else fitted.n_features_in_
    require(width <= len(known.encoder.inputs), "the inner estimator reads unknown inputs")


def _check_rows(rows: Any, classes: np.ndarray, preprocessor: Preprocessor) -> None:
    require(rows.X.shape[1] == len(preprocessor.encoder.columns.names), "rows have other columns")
    below(classes, len(preprocessor.classes), "a row has an unknown class")


def _check_learner(learner: Any, preprocessor: Preprocessor) -> None:
    is_shared = learner.preprocessor is preprocessor and isinstance(preprocessor.encoder, Encoder)
    require(is_shared, "the learner has another preprocessing")


def _check_xcs(model: XCSClassifier) -> None:
    encoder, voters = model.preprocessor_.encoder, model.voters()
    is_fitting = isinstance(encoder, UnitScaler) and len(encoder.sources) == voters.bounds.shape[1]
    require(is_fitting, "the rules have other columns")
    n_classes = len(model.preprocessor_.classes)
    require(model.population_.n_classes <= n_classes, "the rules have unknown classes")
    if short := model._short_list:
        require(short.bounds.shape[1] == len(encoder.sources), "the short list has other columns")
        below(short.classes, n_classes, "the short list has unknown classes")
    if sample := model._sample:
        _check_rows(sample, sample.y, model.preprocessor_)


def _xcs(_short_list: Any, _sample: Any = None, **attributes: Any) -> XCSClassifier:
    model = _estimator(XCSClassifier, **attributes)
    model._short_list, model._sample = _short_list, _sample
    return model


def _stream(agreement: float | None, **attributes: Any) -> StreamClassifier:
    model = _estimator(StreamClassifier, **attributes)
    if agreement is not None:
        model.agreement_ = agreement
    return model


def _check_stream(model: StreamClassifier) -> None:
    state, preprocessor = model.state_, model.preprocessor_
    require(state.encoder is preprocessor.encoder, "the stream has another encoding")
    _check_rows(state.memory, state.memory.y, preprocessor)
    if (ring := state.history.ring) is not None:
        _check_rows(ring, np.maximum(ring.labels, ring.predictions), preprocessor)
    if state.limit:
        below(state.limit.benign, len(preprocessor.classes), "the benign class is unknown")
    for taught in (state.known, model.record_.taught[:, 1], *(t.y for t in model.record_.tables)):
        below(taught, len(preprocessor.classes), "an unknown class was taught")


def _is_layout(layout: Any, axes: dict[str, int]) -> bool:
    features = [[feature["name"], feature["kind"]] for feature in layout["features"]]
    is_named = each(each(TEXT))([layout["columns"], *features], axes)
    return is_named and each(optional(TEXT))([layout["label"], layout.get("event")], axes)


def _layout(model: Any) -> Any:
    return model.record_.schema if hasattr(model, "record_") else None


KINDS = {
    "team classifier": Kind(
        CMGPClassifier,
        {
            "preprocessing": _fitted("preprocessor_", Preprocessor),
            "learner": _fitted("trainer_", TeamLearner),
            "class_shares": _fitted("shares_", ClassShares),
        },
        {
            "preset": ("preset", ANY),
            "max_terms": ("max_terms", optional(COUNT)),
            "thrift": ("thrift", optional(REAL)),
            "generations": ("generations", COUNT),
            "population_size": ("population_size", COUNT),
            "sample_size": ("sample_size", optional(COUNT)),
            "team_size": ("team_size", optional(COUNT)),
            "class_weight": ("class_weight", of(str, dict, None)),
            "operators": (
                "operators",
                of(list, tuple, None),
                lambda model: programs.write_operators(model.operators),
                programs.read_operators,
            ),
            "time_limit": ("time_limit", optional(REAL)),
            "verbose": ("verbose", of(int)),
            "seed": ("random_state", ANY),
            "jobs": ("n_jobs", optional(whole())),
            "memory": _fitted("memory_", stream.Examples),
        },
        check=_if_fitted(lambda m: _check_learner(m.trainer_, m.preprocessor_)),
        check_to_go_on=_if_fitted(lambda m: _check_rows(m.memory_, m.memory_.y, m.preprocessor_)),
        build=partial(_estimator, CMGPClassifier),
    ),
    "xcs classifier": Kind(
        XCSClassifier,
        {
            "variant": ("variant", TEXT),
            "close_match": ("close_match", optional(FLAG)),
            "min_experience": ("min_experience", optional(COUNT)),
            "distance": ("distance", REAL),
            "preprocessing": _fitted("preprocessor_", Preprocessor),
            "population": _fitted("population_", xcs.Population),
            "class_shares": _fitted("shares_", ClassShares),
            "short_list": (
                "_short_list",
                of(xcs.ShortList, None),
                lambda model: getattr(model, "short_list_", None),
            ),
        },
        {
            "preset": ("preset", ANY),
            "sample": ("_sample", of(stream.Examples, None)),
            "population_size": ("population_size", COUNT),
            "mutate_class": ("mutate_class", optional(FLAG)),
            "balance_deletion": ("balance_deletion", optional(FLAG)),
            "settings": ("settings", of(dict, None)),
            "shuffle": ("shuffle", FLAG),
            "min_steps": ("min_steps", optional(COUNT)),
            "seed": ("random_state", ANY),
        },
        check=_if_fitted(_check_xcs),
        build=_xcs,
    ),
    "stream classifier": Kind(
        StreamClassifier,
        {
            "preprocessing": _fitted("preprocessor_", Preprocessor),
            "stream": _fitted("state_", stream.StreamState),
            # The whole record, below, takes this one's place.
            "file_layout": (
                "record_",
                optional(_is_layout),
                _layout,
                LabellingRecord,
            ),
            "agreement": ("agreement", optional(REAL), lambda m: getattr(m, "agreement_", None)),
        },
        {
            "estimator": ("estimator", ANY),
            "method": ("method", ANY),
            "budget": ("budget", optional(REAL)),
            "rows_per_false_alarm": ("rows_per_false_alarm", optional(REAL)),
            "benign": ("benign", ANY),
            "false_positive_rate": ("false_positive_rate", optional(REAL)),
            "examples": ("examples", FLAG),
            "allowance": ("allowance", optional(REAL)),
            "spacing": ("spacing", optional(COUNT)),
            "seed": ("random_state", ANY),
            "jobs": ("n_jobs", optional(whole())),
            "generator": _fitted("rng_", random.Random),
            "record": _fitted("record_", LabellingRecord),
        },
        check=_if_fitted(lambda m: _check_learner(m.state_.learner, m.preprocessor_)),
        check_to_go_on=_if_fitted(_check_stream),
        build=_stream,
    ),
    "rule learner": _team_learner(
        RuleLearner, RuleTeam, RuleState, _check_rule_team, _check_rule_evolution
    ),
    "thesis learner": _team_learner(
        ThesisLearner, cmgp.Team, cmgp.Evolution, _check_thesis_team, _check_thesis_evolution
    ),
    "retired learner": _team_learner(RetiredLearner, cmgp.Team, None, _check_thesis_team),
    "refitting learner": Kind(
        WrappedLearner,
        {
            "preprocessing": ("preprocessor", of(Preprocessor)),
            "fitted": ("fitted", ANY),
            "classes": ("classes", array(np.integer, "classes", least=0)),
        },
        {"estimator": ("estimator", ANY), "generator": ("rng", of(random.Random))},
        check=_check_refitting,
        build=_refitting,
        has_subclasses=True,
    ),
    "labelling record": Kind(
        LabellingRecord,
        {
            "file_layout": ("schema", optional(_is_layout)),
            "taught": ("taught", array(np.int64, "labels", 2)),
            "files": ("files", each(TEXT)),
            "tables": ("tables", each(of(TaughtRows))),
        },
    ),
    "taught rows": Kind(
        TaughtRows,
        {
            "keys": ("keys", array(np.uint64, "rows")),
            "classes": ("y", array(np.integer, "rows", least=-1)),
            "weights": ("weights", array(np.floating, "rows", least=0)),
            "start": ("start", optional(COUNT)),
            "prefix": ("prefix", TEXT, lambda rows: str(rows.prefix), int),
        },
        check=lambda rows: require(len(rows.keys), "a taught table is empty"),
    ),
}
