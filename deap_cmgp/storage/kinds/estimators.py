"""The kinds of the estimators, and of what trains their learners."""

import random
from typing import Annotated, Any, ClassVar

import numpy as np
from deap import tools
from pydantic import AfterValidator

from deap_cmgp import cmgp, lgp, xcs
from deap_cmgp.data import Encoder, UnitScaler
from deap_cmgp.estimators import CMGPClassifier, ProgramRegressor, StreamClassifier, XCSClassifier
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.estimators.taught_tables import LabellingRecord, TaughtRows
from deap_cmgp.estimators.team_learners import (
    RetiredLearner,
    RuleLearner,
    TeamLearner,
    ThesisLearner,
)
from deap_cmgp.estimators.wrapped_learner import WrappedLearner, XCSLearner
from deap_cmgp.rules import RuleState, RuleTeam
from deap_cmgp.storage import programs
from deap_cmgp.storage.fields import Count, Flag, Is, Number, Real, Whole, array
from deap_cmgp.storage.kinds import learners, rules
from deap_cmgp.storage.kinds.streams import Amounts, IndexesOrMinusOne
from deap_cmgp.storage.schema import Fields, Kind, Written, attribute, bare, below, require
from deap_cmgp.stream import Examples, StreamState
from deap_cmgp.stream.shares import ClassShares


def _checked_layout(layout: dict[str, Any]) -> dict[str, Any]:
    features = [feature[key] for feature in layout["features"] for key in ("name", "kind")]
    roles = [name for name in (layout["label"], layout.get("event")) if name is not None]
    require(isinstance(layout["columns"], list | tuple), "it lists no columns")
    is_text = (isinstance(name, str) for name in (*layout["columns"], *features, *roles))
    require(all(is_text), "a name is not text")
    return layout


Layout = Annotated[dict, AfterValidator(_checked_layout)]
Operators = Annotated[
    Is[list | tuple] | None,
    Written(programs.write_operators),
    AfterValidator(programs.read_operators),
]


def _check_rows(rows: Any, classes: np.ndarray, preprocessor: Preprocessor) -> None:
    require(rows.X.shape[1] == len(preprocessor.columns.names), "rows have other columns")
    below(classes, len(preprocessor.classes), "a row has an unknown class")


def _check_learner(learner: Any, preprocessor: Preprocessor) -> None:
    is_shared = learner.preprocessor is preprocessor and isinstance(preprocessor.encoder, Encoder)
    require(is_shared, "the learner has another preprocessing")


class EstimatorKind(Kind):
    """An estimator: its parameters, and attributes that are null until it is fitted."""

    may_lack: ClassVar[tuple[str, ...]] = ()  # The attributes that may be null in a fitted one too.

    def build(self, **attributes: Any) -> Any:
        learned = {k: attributes.pop(k) for k in list(attributes) if k.strip("_") != k}
        is_null = {value is None for name, value in learned.items() if name not in self.may_lack}
        require(len(is_null) == 1, "a part of a fitted estimator is missing")
        model = self.described(**attributes)
        vars(model).update({name: value for name, value in learned.items() if value is not None})
        if hasattr(model, "preprocessor_"):
            model.preprocessor_.expose(model)
        return model


class TeamClassifierKind(EstimatorKind, name="team classifier", of=CMGPClassifier):
    preprocessing: Is[Preprocessor] | None = attribute("preprocessor_")
    learner: Is[TeamLearner] | None = attribute("trainer_")
    class_shares: Is[ClassShares] | None = attribute("shares_")

    class ToGoOn(Fields):
        preset: Any
        max_terms: Count | None
        thrift: Real | None
        generations: Count
        population_size: Count
        sample_size: Count | None
        team_size: Count | None
        class_weight: str | dict | None
        operators: Operators
        time_limit: Real | None
        verbose: Flag | Whole
        seed: Any = attribute("random_state")
        jobs: Whole | None = attribute("n_jobs")
        memory: Is[Examples] | None = attribute("memory_")

    def check(self, model: CMGPClassifier) -> None:
        if self.preprocessing:
            _check_learner(model.trainer_, model.preprocessor_)

    def check_to_go_on(self, model: CMGPClassifier) -> None:
        if self.preprocessing:
            _check_rows(model.memory_, model.memory_.y, model.preprocessor_)


class XCSClassifierKind(EstimatorKind, name="xcs classifier", of=XCSClassifier):
    may_lack = ("_short_list", "_sample")

    variant: str
    close_match: Flag | None
    min_experience: Count | None
    distance: Real
    preprocessing: Is[Preprocessor] | None = attribute("preprocessor_")
    population: Is[xcs.Population] | None = attribute("population_")
    class_shares: Is[ClassShares] | None = attribute("shares_")
    short_list: Annotated[
        Is[xcs.ShortList] | None, Written(lambda model: getattr(model, "short_list_", None))
    ] = attribute("_short_list")

    class ToGoOn(Fields):
        preset: Any
        sample: Is[Examples] | None = attribute("_sample")
        population_size: Count
        mutate_class: Flag | None
        balance_deletion: Flag | None
        settings: dict | None
        shuffle: Flag
        min_steps: Count | None
        seed: Any = attribute("random_state")

    def check(self, model: XCSClassifier) -> None:
        if not self.preprocessing:
            return
        encoder, width = model.preprocessor_.encoder, model.voters().bounds.shape[1]
        is_fitting = isinstance(encoder, UnitScaler) and len(encoder.sources) == width
        require(is_fitting, "the rules have other columns")
        n_classes = len(model.preprocessor_.classes)
        require(model.population_.n_classes <= n_classes, "the rules have unknown classes")
        if short := model._short_list:
            require(short.bounds.shape[1] == width, "the short list has other columns")
            below(short.classes, n_classes, "the short list has unknown classes")
        if sample := model._sample:
            _check_rows(sample, sample.y, model.preprocessor_)


class StreamClassifierKind(EstimatorKind, name="stream classifier", of=StreamClassifier):
    may_lack = ("agreement_",)

    preprocessing: Is[Preprocessor] | None = attribute("preprocessor_")
    stream: Is[StreamState] | None = attribute("state_")
    # The whole record, below, takes this one's place.
    file_layout: Annotated[
        Layout | None,
        Written(lambda model: model.record_.schema if hasattr(model, "record_") else None),
        AfterValidator(lambda layout: LabellingRecord(layout)),
    ] = attribute("record_")
    agreement: Real | None = attribute("agreement_")

    class ToGoOn(Fields):
        estimator: Any
        method: Any
        budget: Real | None
        rows_per_false_alarm: Real | None
        benign: Any
        false_positive_rate: Real | None
        examples: Flag
        allowance: Real | None
        spacing: Count | None
        seed: Any = attribute("random_state")
        jobs: Whole | None = attribute("n_jobs")
        generator: random.Random | None = attribute("rng_")
        record: Is[LabellingRecord] | None = attribute("record_")

    def check(self, model: StreamClassifier) -> None:
        if self.preprocessing:
            _check_learner(model.state_.learner, model.preprocessor_)

    def check_to_go_on(self, model: StreamClassifier) -> None:
        if not self.preprocessing:
            return
        state, preprocessor, record = model.state_, model.preprocessor_, model.record_
        require(state.encoder is preprocessor.encoder, "the stream has another encoding")
        _check_rows(state.memory, state.memory.y, preprocessor)
        if (ring := state.history.ring) is not None:
            _check_rows(ring, np.maximum(ring.labels, ring.predictions), preprocessor)
        if state.limit:
            below(state.limit.benign, len(preprocessor.classes), "the benign class is unknown")
        for taught in (state.known, record.taught[:, 1], *(table.y for table in record.tables)):
            below(taught, len(preprocessor.classes), "an unknown class was taught")


class LearnerToGoOn(Fields):
    """What each learner of a team needs to go on. It narrows `evolution` to its own."""

    settings: Annotated[
        Is[CMGPClassifier],
        Written(lambda learner: CMGPClassifier(**learner.settings)),
        AfterValidator(lambda model: model.get_params()),
    ]
    generator: random.Random = attribute("rng")
    evolution: Any
    logbook: Is[tools.Logbook]


def _check_individuals(learner: TeamLearner, everyone: list[Any], n_classes: int) -> None:
    programs.check_programs(everyone, learner.iset)
    require(all(hasattr(p, "fitness") for p in everyone), "an individual has no fitness")
    require(0 < n_classes <= len(learner.preprocessor.classes), "the run has unknown classes")


class RuleLearnerKind(Kind, name="rule learner", of=RuleLearner):
    preprocessing: Is[Preprocessor] = attribute("preprocessor")
    instruction_set: Is[lgp.InstructionSet] = attribute("iset")
    team: Is[RuleTeam]

    class ToGoOn(LearnerToGoOn):
        evolution: Is[RuleState]

    def check(self, learner: RuleLearner) -> None:
        require(learner.team.iset is learner.iset, "the team has other inputs")
        rules.check_columns(learner.team, learner.preprocessor)

    def check_to_go_on(self, learner: RuleLearner) -> None:
        _check_individuals(learner, learner.evolution.population, len(learner.evolution.scores))
        teams = [learner.evolution, *learner.evolution.front]
        rules.check_inputs(teams, learner.iset)
        rules.check_tests(teams, learner.preprocessor.columns.is_text)


class RetiredLearnerKind(Kind, name="retired learner", of=RetiredLearner):
    preprocessing: Is[Preprocessor] = attribute("preprocessor")
    instruction_set: Is[lgp.InstructionSet] = attribute("iset")
    team: Is[cmgp.Team]

    class ToGoOn(LearnerToGoOn):
        evolution: None

    def check(self, learner: TeamLearner) -> None:
        n_inputs = programs.instruction_set_of(self.team).n_inputs
        require(n_inputs == learner.iset.n_inputs, "the team has other inputs")
        learners.check_team_fits(self.team, learner.preprocessor)


class ThesisLearnerKind(RetiredLearnerKind, name="thesis learner", of=ThesisLearner):
    class ToGoOn(LearnerToGoOn):
        evolution: Is[cmgp.Evolution]

    def check_to_go_on(self, learner: ThesisLearner) -> None:
        archives = learner.evolution.archives
        archived = [program for archive in archives for program in archive.programs]
        _check_individuals(learner, [*learner.evolution.population, *archived], len(archives))
        points = learner.evolution.archived_points
        require(points.X.shape[1] <= learner.iset.n_inputs, "a point has unknown inputs")
        below(points.y, len(learner.preprocessor.classes), "a point has an unknown class")


class RefittingLearnerKind(Kind, name="refitting learner", of=WrappedLearner, subclasses=True):
    preprocessing: Is[Preprocessor] = attribute("preprocessor")
    fitted: Any
    classes: Annotated[np.ndarray, array(np.integer, "classes", least=0)]

    class ToGoOn(Fields):
        estimator: Any
        generator: random.Random = attribute("rng")

    def build(self, **attributes: Any) -> WrappedLearner:
        is_xcs = isinstance(attributes.get("estimator", attributes["fitted"]), XCSClassifier)
        return bare(XCSLearner if is_xcs else WrappedLearner, **attributes)

    def check(self, learner: WrappedLearner) -> None:
        known, fitted = learner.preprocessor, learner.fitted
        below(learner.classes, len(known.classes), "the inner estimator has unknown classes")
        n_classes = 1 if fitted is None else len(fitted.classes_)
        require(len(learner.classes) == n_classes, "the inner estimator has other classes")
        width = 0 if fitted is None else fitted.n_features_in_
        require(width <= len(known.encoder.inputs), "the inner estimator reads unknown inputs")


class LabellingRecordKind(Kind, name="labelling record", of=LabellingRecord):
    file_layout: Layout | None = attribute("schema")
    taught: Annotated[np.ndarray, array(np.int64, "labels", 2)]
    files: list[str]
    tables: list[Is[TaughtRows]]


class TaughtRowsKind(Kind, name="taught rows", of=TaughtRows):
    keys: Annotated[np.ndarray, array(np.uint64, "rows")]
    classes: IndexesOrMinusOne = attribute("y")
    weights: Amounts
    start: Count | None
    prefix: Annotated[str, Written(lambda rows: str(rows.prefix)), AfterValidator(lambda t: int(t))]

    def check(self, rows: TaughtRows) -> None:
        require(len(rows.keys), "a taught table is empty")


class ProgramRegressorKind(EstimatorKind, name="program regressor", of=ProgramRegressor):
    may_lack = ("feature_names_in_",)  # It holds no rows, so nothing is left `ToGoOn`.

    operators: Operators
    max_length: Count
    population_size: Count
    generations: Count | None
    time_limit: Number | None
    seed: Any = attribute("random_state")
    column_names: np.ndarray | None = attribute("feature_names_in_")
    instruction_set: Is[lgp.InstructionSet] | None = attribute("iset_")
    programs: list[Is[lgp.Program]] | None = attribute("programs_")
    sizes: list[Count] | None = attribute("sizes_")
    errors: list[Number] | None = attribute("errors_")
    choice: Whole | None = attribute("choice_")

    def build(self, **attributes: Any) -> ProgramRegressor:
        model = super().build(**attributes)
        if self.instruction_set:
            model.n_features_in_ = self.instruction_set.n_inputs
        return model

    def check(self, model: Any) -> None:
        require(model.operators is not None, "a regressor needs operators")
        if self.instruction_set:
            programs.check_programs(model.programs_, model.iset_)
            count = len(model.programs_)
            require(count == len(model.sizes_) == len(model.errors_), "the front's lists differ")
            require(-count <= model.choice_ < count, "no such formula")
