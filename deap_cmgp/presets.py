"""Functions that fill a toolbox: with a learner's operators, or with a stream method's.

A preset also declares what it needs. A learner's sets `toolbox.instructions`, the keywords of the
`lgp.InstructionSet` that an estimator should give it. A method's sets `toolbox.needs`, a
`stream.Needs`. A preset that calls another inherits these, and may change them.
"""

import random
from collections.abc import Callable
from typing import Any

from deap import base, tools
from numpy.typing import ArrayLike

from deap_cmgp import cmgp, lgp, rules, stream
from deap_cmgp.lgp.operators import CONDITIONALS
from deap_cmgp.stream.budget import DEFAULT_BUDGET
from deap_cmgp.stream.settings import DEFAULTS
from deap_cmgp.toolboxes import late

__all__ = [
    "LEARNERS",
    "METHODS",
    "active",
    "baseline",
    "bv_gp",
    "bv_pattern",
    "ent",
    "ent_pa",
    "literal",
    "regression",
    "thesis",
    "tuned",
]


def thesis(toolbox: base.Toolbox, iset: lgp.InstructionSet, rng: Any = random) -> None:
    """Register CMGP as the thesis describes it, with the sizes of its Table 3.1.

    Args:
        toolbox: The toolbox to fill.
        iset: What programs are made of.
        rng: The generator that every operator draws from.
    """
    # The densest cluster of a `min` or `max` is a plateau, which takes in rows never seen.
    toolbox.instructions = {"operators": ("add", "sub", "mul", "aq")}
    toolbox.register("code", lgp.genRandom, iset, 2, 10, rng=rng)
    toolbox.register("individual", tools.initIterate, cmgp.Learner, late(toolbox, "code"))
    toolbox.register("population", tools.initRepeat, list, late(toolbox, "individual"))
    toolbox.register("clone", lgp.clone)
    toolbox.register("execute", lgp.execute, iset=iset)
    toolbox.register("mate", lgp.cxSegment, rng=rng)
    toolbox.register("mutate", lgp.mutProgram, iset=iset, rng=rng)

    toolbox.register("sample", cmgp.sampleBalanced, size=50, rng=rng)
    toolbox.register("parents", cmgp.selByRank, rng=rng)
    toolbox.register("vary", cmgp.varBreed, rng=rng)
    toolbox.register("demand", cmgp.demandUncovered)
    toolbox.register("wrap", cmgp.wrapDensest)
    toolbox.register("objectives", cmgp.evalObjectives)
    toolbox.register("select", cmgp.selPCGA)
    toolbox.register("nominate", cmgp.nominateAll)
    toolbox.register("archive", cmgp.updateArchive, max_learners=50, max_points=50, purity=0.9)
    toolbox.register("stop", cmgp.stopSettled)
    toolbox.register("team", cmgp.teamOfAll)


def literal(toolbox: base.Toolbox, iset: lgp.InstructionSet, rng: Any = random) -> None:
    """Register `thesis` without its one repair, the purity gate.

    Args:
        toolbox: The toolbox to fill.
        iset: What programs are made of.
        rng: The generator that every operator draws from.
    """
    thesis(toolbox, iset, rng)
    toolbox.register("archive", toolbox.archive, purity=None)


def tuned(toolbox: base.Toolbox, iset: lgp.InstructionSet, rng: Any = random) -> None:
    """Register the default learner, for `rules.eaRules`: rules over columns and evolved formulas.

    Args:
        toolbox: The toolbox to fill.
        iset: What formulas are made of. Its inputs are the table's own columns, unscaled.
        rng: The generator that every operator draws from.
    """
    if iset.memory or iset.prologue or iset.n_outputs > 1 or set(iset.opcodes) & set(CONDITIONALS):
        raise ValueError(
            "a rule's formula has one output, no memory and no conditional operator, and its "
            "registers start at 0"
        )
    # Sums are left mostly to `grow`, which fits their coefficients.
    toolbox.instructions = {
        "operators": (*["mul"] * 4, *["div"] * 3, "add", "sub"),
        "n_registers": 2,
    }
    toolbox.learns_rules, toolbox.iset, toolbox.limits = True, iset, rules.Limits()
    toolbox.register("sample", rules.sampleDoubtful)
    # Programs are many and only have to be ranked, so they get fewer points.
    toolbox.register("subsample", rules.sampleDoubtful, size=400)

    toolbox.register("code", rules.genFormula, iset, rng=rng)
    toolbox.register("individual", tools.initIterate, rules.Formula, late(toolbox, "code"))
    toolbox.register("population", tools.initRepeat, list, late(toolbox, "individual"))
    toolbox.register("clone", lgp.clone)
    toolbox.register("execute", lgp.execute, iset=iset, dtype=float)
    toolbox.register("mate", lgp.cxSegment, rng=rng)
    toolbox.register("mutate", rules.mutFormula, iset=iset, rng=rng)
    toolbox.register("parents", cmgp.selByRank, rng=rng)
    toolbox.register("vary", cmgp.varBreed, cxpb=0.1, mutpb=1.0, fresh=0.4, rng=rng)
    toolbox.register("extend", rules.extendProducts, iset=iset)
    toolbox.register("objectives", rules.evalGain)
    toolbox.register("select", cmgp.selPCGA, share=0.4)
    toolbox.register("nominate", rules.nominateFront)

    toolbox.register("price", rules.priceByEvidence)
    toolbox.register("grow", rules.growBest)
    toolbox.register("prune", rules.pruneWeakest)
    toolbox.register("fit", rules.fitNumbers)
    toolbox.register("archive", rules.updateFront)
    toolbox.register("stop", rules.stopIdle)
    toolbox.register("team", rules.teamOfRules, toolbox=toolbox)


def regression(
    toolbox: base.Toolbox,
    iset: lgp.InstructionSet,
    X: ArrayLike,
    y: ArrayLike,
    rng: Any = random,
    *,
    max_length: int = 64,
    sample: int = 256,
) -> None:
    """Register symbolic regression for DEAP's own loops, such as `eaSimple`.

    A program is a sum of terms with its scaling and fitted constants written in, so
    `lgp.execute([best], X, iset)[0]` predicts `y`. Its fitness is its mean squared error.
    If the data exceed single precision, `iset.dtype` is set to double, and programs also bring
    each column to a moderate size.

    Args:
        toolbox: The toolbox to fill.
        iset: What terms are made of. It must have one output and no memory.
        X: The inputs, of shape (rows, inputs).
        y: The wanted output for each row.
        rng: The generator that every operator draws from.
        max_length: The most instructions in a program, besides those that change units.
        sample: The most rows that constants are fitted on. The fitness is on all rows.
    """
    data = lgp.Regression(iset, X, y, max_length=max_length, sample=sample, rng=rng)
    toolbox.register("code", lgp.genTerms, data, rng=rng)
    toolbox.register("individual", tools.initIterate, lgp.Model, late(toolbox, "code"))
    toolbox.register("population", tools.initRepeat, list, late(toolbox, "individual"))
    toolbox.register("clone", lgp.clone)
    toolbox.register("evaluate", lgp.evalError, X=data.X, y=data.y, iset=iset, floor=data.floor)
    toolbox.register("select", lgp.selShort, price=data.price, rng=rng)
    toolbox.register("mate", lgp.cxTerms, regression=data, rng=rng)
    toolbox.register("mutate", lgp.mutTerms, regression=data, rng=rng)


def baseline(toolbox: base.Toolbox, rng: Any = random) -> None:
    """Register the thesis's baseline (4.1): nothing is detected, and no label is asked for.

    This and the other stream methods take a learner with the methods of `stream.Learner`.

    Args:
        toolbox: The toolbox to fill.
        rng: The generator that every operator draws from.
    """
    toolbox.needs = stream.Needs(preset="thesis", two_classes=True)
    toolbox.register("classify", stream.classifyByVote)
    toolbox.register("detect", stream.detectNothing)
    toolbox.register("query", stream.queryWindow)
    toolbox.register("merge", stream.mergeByAge, rng=rng)
    toolbox.register("retrain", stream.retrainAlways)


def ent(toolbox: base.Toolbox, rng: Any = random) -> None:
    """Register Ent (thesis 4.2): the entropy of two consecutive windows, with every label.

    Args:
        toolbox: The toolbox to fill.
        rng: The generator that every operator draws from.
    """
    baseline(toolbox, rng)
    toolbox.needs.takes_budget = toolbox.needs.distances = False
    toolbox.register("monitor", stream.queryAll)
    toolbox.register("detect", stream.detectEntropy)


def ent_pa(toolbox: base.Toolbox, rng: Any = random, *, fill: bool = True) -> None:
    """Register Ent-PA (thesis 4.3): the entropy of the point archive and the newest window.

    Args:
        toolbox: The toolbox to fill.
        rng: The generator that every operator draws from.
        fill: Whether the training set tops up an archive that is smaller than a window.
    """
    ent(toolbox, rng)
    toolbox.needs.point_archive = True
    toolbox.register("detect", stream.detectEntropy, use_archive=True, fill=fill)


def bv_gp(toolbox: base.Toolbox, rng: Any = random, *, fill: bool = True) -> None:
    """Register Bv-GP (thesis 4.4): the team's memberships, and labels only after an alarm.

    Args:
        toolbox: The toolbox to fill.
        rng: The generator that every operator draws from.
        fill: Whether the training set tops up an archive that is smaller than a window.
    """
    baseline(toolbox, rng)
    toolbox.needs.takes_budget = toolbox.needs.distances = False
    toolbox.needs.point_archive = True
    toolbox.register("detect", stream.detectBehaviour, fill=fill)


def bv_pattern(toolbox: base.Toolbox, rng: Any = random) -> None:
    """Register Bv-pattern: Bv-GP's learner and labels, watching which programs recognise a row.

    Args:
        toolbox: The toolbox to fill.
        rng: The generator that every operator draws from.
    """
    bv_gp(toolbox, rng)
    toolbox.register("detect", stream.detectPattern)


def active(
    toolbox: base.Toolbox,
    rng: Any = random,
    *,
    budget: float | None = None,
    rows_per_false_alarm: float | None = None,
    settings: stream.ActiveSettings = DEFAULTS,
) -> None:
    """Register the default method: alarms without labels, and a few well-chosen requests.

    Args:
        toolbox: The toolbox to fill.
        rng: The generator that every operator draws from.
        budget: The labels that each row earns. If an estimator sets one too, the tighter binds.
            If neither does, it is 0.05.
        rows_per_false_alarm: As for `stream.detectSurge`.
        settings: The other operators' numbers.
    """
    toolbox.needs = stream.Needs(
        budget, default_budget=DEFAULT_BUDGET, spacing=25, margin=settings.margin
    )
    toolbox.register("classify", stream.classifyByVote)
    toolbox.register("examples", stream.NearestExamples)
    toolbox.register("novelty", stream.noveltyByDistance)
    toolbox.register("stretch", stream.stretchByCreep)
    toolbox.register("temper", stream.temperByNovelty)
    toolbox.register("detect", stream.detectSurge, rows_per_false_alarm=rows_per_false_alarm)
    toolbox.register("query", stream.queryActive, rng=rng, **settings.of("margin dispute audit"))
    toolbox.register("weigh", stream.weighByLabels)
    toolbox.register("merge", stream.mergeUpToCapacity, capacity=settings.capacity)
    toolbox.register(
        "retrain", stream.retrainIfBehind, toolbox=toolbox, rng=rng, **settings.of("lag allowance")
    )


LEARNERS = {"tuned": tuned, "thesis": thesis, "literal": literal}
METHODS: dict[str, Callable[..., None]] = {
    "active": active,
    "bv-gp": bv_gp,
    "bv-pattern": bv_pattern,
    "ent": ent,
    "ent-pa": ent_pa,
    "baseline": baseline,
}
