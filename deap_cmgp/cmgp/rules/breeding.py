"""Variation and fitness of the programs: short formulas such as ratios and products."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from deap import base

from deap_cmgp import lgp
from deap_cmgp.cmgp.archives import Candidates
from deap_cmgp.cmgp.rules import scanning
from deap_cmgp.cmgp.rules.factors import columns_of
from deap_cmgp.cmgp.rules.task import Task
from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.generation import pick
from deap_cmgp.lgp.instructions import Instruction, Mode

MAX_COLUMNS = 3  # In one formula, so that it can be read.
CENTRED = 0.3  # The share of products whose columns are first measured from their medians.


class GainFitness(base.Fitness):
    """The gain to the team is maximised, and the number of terms minimised."""

    weights = (1.0, -1.0)
    names = ("Gain", "Terms")


@dataclass
class Scales:
    """Each column's median and spread, which let new formulas suit columns in any units.

    The loop sets them from the training set. Until then they are 0 and 1.

    Attributes:
        centres: Each column's median.
        spreads: Each column's spread.
    """

    centres: dict[int, float] = field(default_factory=dict)
    spreads: dict[int, float] = field(default_factory=dict)

    def centring(self, register: int, column: int) -> Instruction:
        """Return the instruction that takes a column's median from a register.

        Args:
            register: A register's number.
            column: A column's number.
        """
        return Instruction.of(op.SUB, register, Mode.CONSTANT, _legal(self.centres.get(column, 0)))

    def ratio(self, column: int, other: int) -> float:
        """Return what `other` must be multiplied by to vary as much as `column`.

        Args:
            column: A column's number.
            other: Another's.
        """
        return _legal(self.spreads.get(column, 1) / self.spreads.get(other, 1))


def _legal(constant: float) -> float:
    return max(-op.LIMIT, min(constant, op.LIMIT))


def genFormula(iset: lgp.InstructionSet, scales: Scales, *, rng: Any = random) -> list[Instruction]:
    """Return the code of a random formula of two columns.

    Args:
        iset: The operators and columns to draw from.
        scales: The columns' medians and spreads.
        rng: Draws them.
    """
    column = pick(iset.inputs, rng)
    step = _extension(iset, scales, column, rng)
    centring = [scales.centring(0, column)] if len(step) > 1 else []
    return [Instruction.of(op.COPY, 0, Mode.INPUT, column), *centring, *step]


def _extension(iset: lgp.InstructionSet, scales: Scales, first: int, rng: Any) -> list[Instruction]:
    """Return code that applies one more operator to the output, whose first column is `first`."""
    opcode, column, draw = pick(iset.opcodes, rng), pick(iset.inputs, rng), rng.random()
    if iset.operators[opcode].arity == 1:
        return [Instruction.of(opcode, 0, Mode.REGISTER, 0)]
    if opcode == op.MUL and draw < CENTRED and iset.n_registers > 1:
        return _centred_product(scales, column)
    if opcode in (op.ADD, op.SUB) and draw < 0.5:
        return [Instruction.of(opcode, 0, Mode.SCALED_INPUT, column, scales.ratio(first, column))]
    return [Instruction.of(opcode, 0, Mode.INPUT, column)]


def _centred_product(scales: Scales, column: int) -> list[Instruction]:
    copy = Instruction.of(op.COPY, 1, Mode.INPUT, column)
    return [copy, scales.centring(1, column), Instruction.of(op.MUL, 0, Mode.REGISTER, 1)]


def extendBySign(
    programs: Sequence[Any], points: Task, *, iset: lgp.InstructionSet, scales: Scales
) -> list[Any]:
    """Return the one product of a program and a column whose sign best follows the residuals.

    An exclusive or of three columns shows nothing in any two, so mutation has no slope to climb.
    This tries every column with every program in one matrix product.

    Args:
        programs: They are left as they are. Only short linear ones are tried.
        points: The points, with their residuals.
        iset: The operators and columns that may be used.
        scales: The columns' medians.
    """
    short = [p for p in programs if isinstance(p, lgp.Program) and len(columns_of(p)) < MAX_COLUMNS]
    if not short or op.MUL not in iset.opcodes or iset.n_registers < 2:
        return []
    signs = np.sign(points.rows.execute(short, points.X)) * points.residuals
    sides = np.nan_to_num(np.sign(points.rows.standardised[0][iset.inputs]))
    matches = np.abs(signs @ sides.T)
    best, column = np.unravel_index(matches.argmax(), matches.shape)
    child = lgp.clone(short[best])
    child += _centred_product(scales, iset.inputs[column])
    return [child]


def mutFormula(
    individual: lgp.Program, *, iset: lgp.InstructionSet, scales: Scales, rng: Any = random
) -> tuple[lgp.Program]:
    """Extend a formula by one column (50%), exchange one of its columns (35%), or drop one.

    Args:
        individual: Changed in place.
        iset: The operators and columns to draw from.
        scales: The columns' medians and spreads.
        rng: Draws the change.
    """
    places, draw = [i for i, step in enumerate(individual) if step.reads_input], rng.random()
    if not places or len(individual) > 4 * MAX_COLUMNS:
        individual[:] = genFormula(iset, scales, rng=rng)
    elif draw < 0.5 and len(places) < MAX_COLUMNS:
        individual += _extension(iset, scales, int(individual[places[0]].operand), rng)
    elif (
        (old := individual[i := pick(places, rng)]).opcode != op.COPY and draw > 0.85 and places[2:]
    ):
        del individual[i]
    else:
        column = pick(iset.inputs, rng)
        coefficient = _legal(old.coefficient * scales.ratio(int(old.operand), column))
        individual[i] = Instruction.of(old.opcode, old.target, old.mode, column, coefficient)
        if individual[i + 1 : i + 2] == [scales.centring(old.target, int(old.operand))]:
            individual[i + 1] = scales.centring(old.target, column)
    return (individual,)


@dataclass
class Intervals:
    """For each program, the bins of its outputs in which the score should change most.

    Attributes:
        labels: The class that each program serves.
        probes: The rows whose outputs part the bins.
        ends: Each program's first bin, and the one past its last.
    """

    labels: np.ndarray
    probes: np.ndarray
    ends: np.ndarray

    def membership(self, gp_out: np.ndarray) -> np.ndarray:
        """Return 1 for each output in its program's interval, else 0, on the same points."""
        bins = scanning.binned(np.ascontiguousarray(gp_out, float), self.probes)
        return ((self.ends[:, :1] <= bins) & (bins < self.ends[:, 1:])).astype(np.float32)


def wrapBest(gp_out: np.ndarray, points: Task, labels: np.ndarray, demand: np.ndarray) -> Intervals:
    """Give each program the band or edge of its outputs that would lower the loss most.

    Args:
        gp_out: The outputs: (programs, points).
        points: The points, with their residuals.
        labels: The class that each program was bred for.
        demand: Not used: `points` has the same.
    """
    found = points.best_intervals(gp_out)
    return Intervals(labels, points.probes, found[:, 1:3].astype(np.int32))


def evalGain(candidates: Candidates, points: Task, demand: np.ndarray) -> np.ndarray:
    """Return how much more each program gains than the best of its columns alone, and its terms.

    What one column can do is left to the greedy step, so that evolution seeks what that misses.
    A formula gains only if it names at most three columns, once each, so that it can be read.

    Args:
        candidates: The programs, with their memberships.
        points: The points, with their residuals.
        demand: Not used: `points` has the same.
    """
    g, h = points.residuals, points.curvatures
    g_in, h_in = np.array([g, h]) @ candidates.membership.T
    gains = (g_in - h_in * g.sum() / h.sum()) ** 2 / (
        2 * (h_in - h_in**2 / h.sum() + scanning.STEADY)
    )
    alone, columns = points.column_gains.__getitem__, list(map(columns_of, candidates.programs))
    rivals = [max(map(alone, own)) if own else 0 for own in columns]
    is_readable = [len(set(own)) == len(own) <= MAX_COLUMNS for own in columns]
    return np.column_stack([gains * is_readable - rivals, list(map(len, columns))])


def nominateFront(learners: Sequence[Any], *, most: int = 3) -> list[int]:
    """Return the positions of the programs that the greedy step may use: the best of each size.

    Args:
        learners: The class's programs, with their fitnesses.
        most: How many to name. Those of most gain are kept.
    """
    chosen: list[int] = []
    scores = [learner.fitness.wvalues for learner in learners]
    for i in sorted(range(len(scores)), key=lambda i: (scores[i][-1], scores[i][0]), reverse=True):
        if scores[i][0] > (scores[chosen[-1]][0] if chosen else 0):
            chosen.append(i)
    return chosen[-most:]
