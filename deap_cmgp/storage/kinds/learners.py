"""The kinds of the learners: programs, CMGP's teams and populations, and XCS's rules."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from deap import base

from deap_cmgp import cmgp, lgp, xcs
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.storage import programs
from deap_cmgp.storage.fields import (
    ANY,
    COUNT,
    FLAG,
    NUMBER,
    REAL,
    TEXT,
    Kind,
    array,
    bare,
    each,
    of,
    optional,
    require,
    whole,
)
from deap_cmgp.storage.kinds.tables import by_fingerprint, for_reading


def _check_team(team: cmgp.Team) -> None:
    team.check()
    require(len(team), "a team needs a program")
    programs.check_programs(team.programs, iset := programs.instruction_set_of(team))
    if team.legend and (known := team.legend.preprocessor):
        require(iset.n_inputs <= len(known.encoder.inputs), "the team reads unknown inputs")
        require(team.n_classes <= len(known.classes), "the team has unknown classes")


def _team(cls: type, iset: lgp.InstructionSet, precision: str | None, **others: Any) -> Any:
    return bare(cls, execute=programs.executing(iset, precision), **others)


def _legend(team: cmgp.Team) -> cmgp.Legend | None:
    if not team.legend or not team.legend.preprocessor:
        return team.legend
    return replace(team.legend, preprocessor=for_reading(team.legend.preprocessor))


def _check_evolution(evolution: cmgp.Evolution) -> None:
    evolution.check()
    require(len(evolution.archives) == len(evolution.niches), "every class needs an archive")
    widths = {archive.points.X.shape[1] for archive in evolution.archives}
    require(len(widths) <= 1, "the point archives differ in width")


def _check_gaussians(wrappers: cmgp.Gaussians) -> None:
    require((wrappers.widths > 0).all(), "a Gaussian needs a width above 0")


def _class_field() -> tuple[Any, ...]:
    return "cls", ANY, lambda value: programs.write_class(type(value)), programs.read_class


_PROGRAMS = each(of(lgp.Program))
_ATTRIBUTES = ("attributes", of(dict), programs.attributes_of)
_WRAPPERS = {
    "classes": ("labels", array(np.integer, "programs", least=0)),
    "centres": ("centres", array(np.floating, "programs")),
    "widths": ("widths", array(np.floating, "programs")),
}
_TEAM = {
    "programs": ("programs", _PROGRAMS),
    "wrappers": ("wrappers", of(cmgp.Gaussians)),
    "class_count": ("n_classes", whole(1)),
    "instruction_set": ("iset", of(lgp.InstructionSet), programs.instruction_set_of),
    "precision": ("precision", of(str, None), programs.precision_of),
    "legend": ("legend", of(cmgp.Legend, None), _legend),
}

KINDS = {
    "instruction set": Kind(
        lgp.InstructionSet,
        {
            "input_names": ("names", each(TEXT)),
            "registers": ("n_registers", whole(1)),
            "operators": (
                "operators",
                each(TEXT),
                programs.drawn_operators,
                programs.read_operators,
            ),
            "constants": ("constants", optional(each(NUMBER))),
            "coefficients": ("coefficients", FLAG),
            "outputs": ("n_outputs", whole(1)),
            "memory": ("memory", FLAG),
            "addresses": ("addresses", whole(2)),
            "constant_values": ("constant_values", optional(each(NUMBER))),
            "constant_rate": ("constant_rate", NUMBER),
            "start": ("start", TEXT),
            "drawn_inputs": ("inputs", each(COUNT), lambda iset: list(iset.inputs)),
        },
        build=programs.build_instruction_set,
    ),
    "program": Kind(
        lgp.Program,
        {
            "code": (
                "code",
                of(list),
                lambda program: list(map(programs.write_instruction, program)),
                lambda code: list(map(programs.read_instruction, code)),
            )
        },
        {"class": _class_field(), "attributes": _ATTRIBUTES},
        build=programs.build_program,
        has_subclasses=True,
    ),
    "fitness": Kind(
        base.Fitness,
        {
            "class": _class_field(),
            "weighted_values": ("wvalues", each(REAL), None, tuple),
            "attributes": _ATTRIBUTES,
        },
        build=programs.build_fitness,
        has_subclasses=True,
    ),
    "gaussians": Kind(cmgp.Gaussians, _WRAPPERS, check=_check_gaussians),
    "sigmoids": Kind(cmgp.Sigmoids, _WRAPPERS),
    "legend": Kind(
        cmgp.Legend,
        {
            "instruction_set": ("iset", of(lgp.InstructionSet)),
            "labels": ("classes", of(list, tuple, np.ndarray)),
            "definitions": ("scalings", each(TEXT)),
            "categories": (
                "categories",
                each(TEXT),
                lambda legend: list(legend.categories.values()),
                by_fingerprint,
            ),
            "preprocessing": ("preprocessor", of(Preprocessor, None)),
        },
    ),
    "winner-takes-all team": Kind(
        cmgp.Team, _TEAM, check=_check_team, build=partial(_team, cmgp.Team)
    ),
    "voting team": Kind(
        cmgp.VotingTeam,
        _TEAM
        | {
            "weights": ("weights", array(np.float64, "programs")),
            "biases": ("biases", array(np.float64, "classes")),
        },
        check=_check_team,
        build=partial(_team, cmgp.VotingTeam),
    ),
    "points": Kind(
        cmgp.Points,
        {
            "inputs": ("X", array(np.number, "rows", "inputs")),
            "classes": ("y", array(np.integer, "rows", least=0)),
        },
    ),
    "archive": Kind(
        cmgp.Archive,
        {
            "class": ("label", COUNT),
            "points": ("points", of(cmgp.Points)),
            "programs": ("programs", _PROGRAMS),
            "wrappers": ("wrappers", of(cmgp.Gaussians)),
        },
    ),
    "niche": Kind(
        cmgp.Niche,
        {
            "size": ("size", COUNT),
            "rank_histogram": ("histogram", array(np.number, "ranks")),
            "progress": ("progress", each(REAL)),
            "settled": ("settled", FLAG),
        },
    ),
    "evolution": Kind(
        cmgp.Evolution,
        {
            "population": ("population", _PROGRAMS),
            "archives": ("archives", each(of(cmgp.Archive))),
            "niches": ("niches", each(of(cmgp.Niche))),
            "generation": ("generation", COUNT),
            "capacity": ("capacity", whole(2)),
        },
        check=_check_evolution,
    ),
    "xcs settings": Kind(
        xcs.Settings,
        {
            "population_size": ("population_size", COUNT),
            "beta": ("beta", NUMBER),
            "alpha": ("alpha", NUMBER),
            "epsilon_0": ("epsilon_0", NUMBER),
            "nu": ("nu", NUMBER),
            "theta_ga": ("theta_ga", NUMBER),
            "chi": ("chi", NUMBER),
            "mu": ("mu", NUMBER),
            "mutation_step": ("mutation_step", NUMBER),
            "spread": ("spread", NUMBER),
            "theta_del": ("theta_del", NUMBER),
            "delta": ("delta", NUMBER),
            "theta_sub": ("theta_sub", NUMBER),
            "mutate_class": ("mutate_class", FLAG),
            "balance_deletion": ("balance_deletion", FLAG),
            "by_instances": ("by_instances", FLAG),
            "greedy": ("greedy", FLAG),
            "supervised": ("supervised", FLAG),
            "specified": ("specified", NUMBER),
        },
    ),
    "xcs rules": Kind(
        xcs.Rules,
        {
            "bounds": ("bounds", array(np.float32, 2, "inputs", "slots")),
            "classes": ("action", array(np.int64, "slots", least=0)),
            "predictions": ("prediction", array(np.float64, "slots")),
            "errors": ("error", array(np.float64, "slots")),
            "fitnesses": ("fitness", array(np.float64, "slots", least=0)),
            "set_sizes": ("set_size", array(np.float64, "slots", least=0)),
            "experiences": ("experience", array(np.int64, "slots", least=0)),
            "numerosities": ("numerosity", array(np.int64, "slots", least=0)),
            "timestamps": ("timestamp", array(np.int64, "slots")),
            "used_and_steps": ("counts", array(np.int64, 2, least=0)),
            "rows_by_class": ("seen", array(np.int64, "classes", least=0)),
        },
    ),
    "xcs short list": Kind(
        xcs.ShortList,
        {
            "bounds": ("bounds", array(np.float32, 2, "inputs", "rules")),
            "classes": ("classes", array(np.int64, "rules", least=0)),
            "coverage": ("coverage", array(np.float64, "rules", least=0)),
            "accuracy": ("accuracy", array(np.float64, "rules", least=0)),
        },
    ),
    "xcs population": Kind(
        xcs.Population,
        {
            "settings": ("settings", of(xcs.Settings)),
            "class_count": ("n_classes", whole(1)),
            "rules": ("rules", of(xcs.Rules)),
        },
        {"generator": ("rng", of(np.random.Generator))},
        check=xcs.Population.check,
    ),
}
