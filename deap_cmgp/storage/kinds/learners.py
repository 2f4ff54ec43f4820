"""The kinds of the learners: programs, CMGP's teams and populations, and XCS's rules."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from deap import base
from pydantic import AfterValidator, Field

from deap_cmgp import cmgp, lgp, xcs
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.storage import programs
from deap_cmgp.storage.fields import Count, Flag, Is, Number, Positive, Real, array
from deap_cmgp.storage.kinds.tables import Categories, for_reading
from deap_cmgp.storage.programs import instruction_set_of
from deap_cmgp.storage.schema import Fields, Kind, Written, attribute, bare, below, require


def _attached(holder: Any) -> dict[str, Any]:
    """Return what DEAP or a user has attached to a program or a fitness."""
    return {k: v for k, v in vars(holder).items() if k != "wvalues" and not k.startswith("_")}


Class = Annotated[
    Any, Written(lambda each: programs.write_class(type(each))), AfterValidator(programs.read_class)
]
Instruction = Annotated[list, AfterValidator(programs.read_instruction)]
Precision = Annotated[Literal["float32", "float64"] | None, Written(programs.precision_of)]
Programs = list[Is[lgp.Program]]


class InstructionSetKind(Kind, name="instruction set", of=lgp.InstructionSet):
    input_names: list[str] = attribute("names")
    registers: Positive = attribute("n_registers")
    operators: Annotated[
        list[str], Written(programs.drawn_operators), AfterValidator(programs.read_operators)
    ]
    constants: tuple[Number, ...] | None
    coefficients: Flag
    outputs: Positive = attribute("n_outputs")
    memory: Flag
    addresses: Literal[2, 3]
    constant_values: list[Number] | None
    constant_rate: Number
    start: str
    precision: Literal["float32", "float64"] | None = attribute("dtype")
    drawn_inputs: Annotated[list[Count], Written(lambda iset: list(iset.inputs))]

    def build(self, drawn_inputs: list[int], **others: Any) -> lgp.InstructionSet:
        iset = lgp.InstructionSet(len(self.input_names), **others)
        below(drawn_inputs, iset.n_inputs, "an instruction set draws an input that it lacks")
        iset.inputs = drawn_inputs
        return iset


class ProgramKind(Kind, name="program", of=lgp.Program, subclasses=True):
    code: Annotated[list[Instruction], Written(lambda p: list(map(programs.write_instruction, p)))]

    class ToGoOn(Fields):
        class_: Class = attribute("cls")
        attributes: Annotated[dict, Written(_attached)]

    def build(self, code: list[Any], cls: type = lgp.Program, attributes: Any = None) -> Any:
        require(issubclass(cls, lgp.Program), f"{cls.__name__} is not a class of programs")
        program = bare(cls, **programs.harmless(cls, attributes or {}))
        program.extend(code)
        return program


class FitnessKind(Kind, name="fitness", of=base.Fitness, subclasses=True):
    class_: Class = attribute("cls")
    weighted_values: tuple[Real, ...] = attribute("wvalues")
    attributes: Annotated[dict, Written(_attached)]

    def build(self, cls: type, wvalues: tuple[float, ...], attributes: dict[str, Any]) -> Any:
        require(issubclass(cls, base.Fitness), f"{cls.__name__} is not a class of fitnesses")
        fitness = bare(cls, **programs.harmless(cls, attributes), wvalues=wvalues)
        is_whole = len(wvalues) in (0, len(fitness.weights))
        require(is_whole, "a fitness needs a value for each weight")
        return fitness


class SigmoidsKind(Kind, name="sigmoids", of=cmgp.Sigmoids):
    classes: Annotated[np.ndarray, array(np.integer, "programs", least=0)] = attribute("labels")
    centres: Annotated[np.ndarray, array(np.floating, "programs")]
    widths: Annotated[np.ndarray, array(np.floating, "programs")]


class GaussiansKind(SigmoidsKind, name="gaussians", of=cmgp.Gaussians):
    def check(self, wrappers: cmgp.Gaussians) -> None:
        require((wrappers.widths > 0).all(), "a Gaussian needs a width above 0")


class LegendKind(Kind, name="legend", of=cmgp.Legend):
    instruction_set: Is[lgp.InstructionSet] = attribute("iset")
    labels: Is[list | tuple | np.ndarray] = attribute("classes")
    definitions: Sequence[str] = attribute("scalings")
    categories: Annotated[Categories, Written(lambda legend: list(legend.categories.values()))]
    preprocessing: Is[Preprocessor] | None = attribute("preprocessor")


def _legend(team: cmgp.Team) -> cmgp.Legend | None:
    if not team.legend or not team.legend.preprocessor:
        return team.legend
    return replace(team.legend, preprocessor=for_reading(team.legend.preprocessor))


def check_team_fits(team: cmgp.Team, known: Preprocessor) -> None:
    """Raise unless a team uses only a model's inputs and classes."""
    n_inputs = instruction_set_of(team).n_inputs
    require(n_inputs <= len(known.encoder.inputs), "the team reads unknown inputs")
    require(team.n_classes <= len(known.classes), "the team has unknown classes")


class TeamKind(Kind, name="winner-takes-all team", of=cmgp.Team):
    programs: Annotated[Programs, Field(min_length=1)]
    wrappers: Is[cmgp.Gaussians]
    class_count: Positive = attribute("n_classes")
    instruction_set: Annotated[Is[lgp.InstructionSet], Written(instruction_set_of)]
    precision: Precision
    legend: Annotated[Is[cmgp.Legend] | None, Written(_legend)]

    def build(self, instruction_set: Any, precision: str | None, **others: Any) -> cmgp.Team:
        return super().build(execute=programs.executing(instruction_set, precision), **others)

    def check(self, team: cmgp.Team) -> None:
        team.check()
        programs.check_programs(team.programs, self.instruction_set)
        if team.legend and team.legend.preprocessor:
            check_team_fits(team, team.legend.preprocessor)


class VotingTeamKind(TeamKind, name="voting team", of=cmgp.VotingTeam):
    weights: Annotated[np.ndarray, array(np.float64, "programs")]
    biases: Annotated[np.ndarray, array(np.float64, "classes")]


class PointsKind(Kind, name="points", of=cmgp.Points):
    inputs: Annotated[np.ndarray, array(np.number, "rows", "inputs")] = attribute("X")
    classes: Annotated[np.ndarray, array(np.integer, "rows", least=0)] = attribute("y")


class ArchiveKind(Kind, name="archive", of=cmgp.Archive):
    class_: Count = attribute("label")
    points: Is[cmgp.Points]
    programs: Programs
    wrappers: Is[cmgp.Gaussians]


class NicheKind(Kind, name="niche", of=cmgp.Niche):
    size: Count
    rank_histogram: Annotated[np.ndarray, array(np.number, "ranks")] = attribute("histogram")
    progress: list[Real]
    settled: Flag


class EvolutionKind(Kind, name="evolution", of=cmgp.Evolution):
    population: Programs
    archives: list[Is[cmgp.Archive]]
    niches: list[Is[cmgp.Niche]]
    generation: Count
    capacity: Annotated[Count, Field(ge=2)]

    def check(self, evolution: cmgp.Evolution) -> None:
        evolution.check()
        require(len(evolution.archives) == len(evolution.niches), "every class needs an archive")
        widths = {archive.points.X.shape[1] for archive in evolution.archives}
        require(len(widths) <= 1, "the point archives differ in width")


class XCSSettingsKind(Kind, name="xcs settings", of=xcs.Settings):
    population_size: Count
    beta: Number
    alpha: Number
    epsilon_0: Number
    nu: Number
    theta_ga: Number
    chi: Number
    mu: Number
    mutation_step: Number
    spread: Number
    theta_del: Number
    delta: Number
    theta_sub: Number
    mutate_class: Flag
    balance_deletion: Flag
    by_instances: Flag
    greedy: Flag
    supervised: Flag
    specified: Number


CountsBySlot = Annotated[np.ndarray, array(np.int64, "slots", least=0)]
AmountsBySlot = Annotated[np.ndarray, array(np.float64, "slots", least=0)]


class XCSRulesKind(Kind, name="xcs rules", of=xcs.Rules):
    bounds: Annotated[np.ndarray, array(np.float32, 2, "inputs", "slots")]
    classes: CountsBySlot = attribute("action")
    predictions: Annotated[np.ndarray, array(np.float64, "slots")] = attribute("prediction")
    errors: Annotated[np.ndarray, array(np.float64, "slots")] = attribute("error")
    fitnesses: AmountsBySlot = attribute("fitness")
    set_sizes: AmountsBySlot = attribute("set_size")
    experiences: CountsBySlot = attribute("experience")
    numerosities: CountsBySlot = attribute("numerosity")
    timestamps: Annotated[np.ndarray, array(np.int64, "slots")] = attribute("timestamp")
    used_and_steps: Annotated[np.ndarray, array(np.int64, 2, least=0)] = attribute("counts")
    rows_by_class: Annotated[np.ndarray, array(np.int64, "classes", least=0)] = attribute("seen")


class ShortListKind(Kind, name="xcs short list", of=xcs.ShortList):
    bounds: Annotated[np.ndarray, array(np.float32, 2, "inputs", "slots")]
    classes: CountsBySlot
    coverage: AmountsBySlot
    accuracy: AmountsBySlot


class XCSPopulationKind(Kind, name="xcs population", of=xcs.Population):
    settings: Is[xcs.Settings]
    class_count: Positive = attribute("n_classes")
    rules: Is[xcs.Rules]

    class ToGoOn(Fields):
        generator: np.random.Generator = attribute("rng")

    def check(self, population: xcs.Population) -> None:
        population.check()
