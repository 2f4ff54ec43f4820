"""Variation and fitness of the programs: formulas such as ratios and products."""

import random
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from deap import base

from deap_cmgp import lgp
from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.generation import pick
from deap_cmgp.lgp.instructions import Instruction, Mode
from deap_cmgp.rules.factors import columns_of
from deap_cmgp.rules.scanning import best_gains
from deap_cmgp.rules.task import Task

MAX_PAIRED_COLUMNS = 100  # The most columns, of most gain, that are each tried with every other.


class GainFitness(base.Fitness):
    """The gain to the team is maximised, and the number of terms minimised."""

    weights = (1.0, -1.0)
    names = ("Gain", "Terms")


class Formula(lgp.Program):
    """A program with a `GainFitness`, for those who have no need of `creator`.

    Args:
        code: The instructions.
    """

    def __init__(self, code: Iterable[Instruction] = ()) -> None:
        super().__init__(code)
        self.fitness = GainFitness()


def genFormula(iset: lgp.InstructionSet, *, rng: Any = random) -> list[Instruction]:
    """Return the code of a random formula of two columns.

    Args:
        iset: The operators and columns to draw from.
        rng: Draws them.
    """
    return [Instruction.of(op.COPY, 0, Mode.INPUT, pick(iset.inputs, rng)), _step(iset, rng)]


def _step(iset: lgp.InstructionSet, rng: Any) -> Instruction:
    """Return an instruction that applies one more operator to the output."""
    opcode = pick(iset.opcodes, rng)
    if iset.operators[opcode].arity == 1:
        return Instruction.of(opcode, 0, Mode.REGISTER, 0)
    return Instruction.of(opcode, 0, Mode.INPUT, pick(iset.inputs, rng))


def mutFormula(
    individual: lgp.Program, *, iset: lgp.InstructionSet, rng: Any = random
) -> tuple[lgp.Program]:
    """Add a step to a formula, exchange one of its columns, or drop one: each as often.

    Args:
        individual: Changed in place.
        iset: The operators and columns to draw from.
        rng: Draws the change.
    """
    places, draw = [i for i, step in enumerate(individual) if step.reads_input], 3 * rng.random()
    if not places:
        individual[:] = genFormula(iset, rng=rng)
    elif draw < 1:
        individual.append(_step(iset, rng))
    elif (old := individual[i := pick(places, rng)]).opcode != op.COPY and draw < 2 < len(places):
        del individual[i]
    else:
        individual[i] = Instruction.of(old.opcode, old.target, Mode.INPUT, pick(iset.inputs, rng))
    return (individual,)


def extendProducts(
    programs: Sequence[Any], points: Task, like: Any, *, iset: lgp.InstructionSet, partners: int = 4
) -> list[Any]:
    """Return likely products and ratios, which random changes would be slow to find.

    The column of most gain is multiplied and divided by the next best ones. And since an exclusive
    or of three columns shows nothing in any two, each program's columns are tried with every other
    column. The product whose sign best follows the residuals is returned, plain and centred.

    Args:
        programs: They are left as they are.
        points: The rows, with their residuals.
        like: An individual, of which the new ones are clones. With a tree, there are none.
        iset: The operators and columns that may be used.
        partners: How many columns the best one is paired with.
    """
    inputs = sorted(set(iset.inputs).intersection(points.features.numeric))
    if not isinstance(like, lgp.Program) or len(inputs) < 2:
        return []
    values = points.features.on(inputs, points.rows)
    by_gain = np.argsort(-best_gains(points, values), kind="stable")
    best, *others = by_gain[:MAX_PAIRED_COLUMNS].tolist()
    opcodes = [opcode for opcode in (op.MUL, op.DIV) if opcode in iset.opcodes]
    pairs = [[inputs[best], inputs[other]] for other in others[:partners]]
    codes = [_chain(opcode, pair) for pair in pairs for opcode in opcodes]
    if op.MUL in opcodes and iset.n_registers > 1:
        places = {column: k for k, column in enumerate(inputs)}
        own = [[places[c] for c in columns_of(program) if c in places] for program in programs]
        # Each column alone; each program's columns; and those with the next program's first.
        sets = [[k] for k in (best, *others)] + own + [a + b[:1] for a, b in pairwise(own)]
        columns = [inputs[k] for k in _best_by_sign(sets, values < 0, points.residuals)]
        codes += [_chain(op.MUL, columns), _centred_product(columns, points)]
    extended = [lgp.clone(like) for _ in codes]
    for program, code in zip(extended, codes, strict=True):
        program[:] = code
    return extended


def _chain(opcode: int, columns: Sequence[int]) -> list[Instruction]:
    steps = zip([op.COPY] + [opcode] * len(columns), columns, strict=False)
    return [Instruction.of(each, 0, Mode.INPUT, column) for each, column in steps]


def _centred_product(columns: Sequence[int], points: Task) -> list[Instruction]:
    code = []
    for k, column in enumerate(columns):
        register, median = min(k, 1), np.clip(points.features[column].centre, -op.LIMIT, op.LIMIT)
        code.append(Instruction.of(op.COPY, register, Mode.INPUT, column))
        code.append(Instruction.of(op.SUB, register, Mode.CONSTANT, median))
        code += [Instruction.of(op.MUL, 0, Mode.REGISTER, 1)] * register
    return code


def _best_by_sign(parts: list[list[int]], is_low: np.ndarray, residuals: np.ndarray) -> list[int]:
    """Return the one of some sets of columns that one more column completes best, with that one."""
    sets = list(dict.fromkeys(frozenset(part) for part in parts if part))
    width, is_low = max(map(len, sets)), np.vstack([is_low, np.zeros(len(residuals), bool)])
    padded = np.array([[*each, *[-1] * (width - len(each))] for each in sets], int)
    signed = np.where(np.logical_xor.reduce(is_low[padded], axis=1), -residuals, residuals)
    matches = np.abs(signed @ (1 - 2 * is_low.astype(np.float32)).T)
    matches[np.arange(len(sets))[:, None], padded] = matches[:, -1] = -1
    best, added = divmod(int(matches.argmax()), len(is_low))
    return sorted({*sets[best], added})


def evalGain(programs: Sequence[Any], outputs: np.ndarray, points: Task) -> np.ndarray:
    """Return how much more each program gains than the best of its columns alone, and its terms.

    What one column can do is left to the greedy step, so that evolution seeks what that misses.
    A formula gains only if it names each column once, so that it can be read.

    Args:
        programs: The programs.
        outputs: Their outputs: (programs, points).
        points: The rows, with their residuals.
    """
    columns = list(map(columns_of, programs))
    read = sorted({column for own in columns for column in own})
    numbers = [outputs.clip(-1e38, 1e38), points.features.on(read, points.rows)]
    gains = best_gains(points, np.concatenate(numbers, dtype=np.float32)).tolist()
    alone = dict(zip(read, gains[len(programs) :], strict=True))
    return np.array(
        [
            (gain * (len(set(own)) == len(own)) - max([0, *map(alone.__getitem__, own)]), len(own))
            for gain, own in zip(gains, columns, strict=False)
        ]
    )


def nominateFront(programs: Sequence[Any], *, most: int = 3) -> list[int]:
    """Return the positions of the programs that the greedy step may use: the best of each size.

    Args:
        programs: The population, with its fitnesses.
        most: How many to name. Those of most gain are kept.
    """
    chosen: list[int] = []
    scores = [program.fitness.wvalues for program in programs]
    for i in sorted(range(len(scores)), key=lambda i: (scores[i][-1], scores[i][0]), reverse=True):
        if scores[i][0] > (scores[chosen[-1]][0] if chosen else 0):
            chosen.append(i)
    return chosen[-most:]
