"""The operators of `presets.regression`. Each leaves a program fitted to the data."""

import math
import random
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from deap import base

from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction
from deap_cmgp.lgp.interpreter import execute
from deap_cmgp.lgp.operators import ADD, CONDITIONALS, DIV, MUL
from deap_cmgp.lgp.program import Program
from deap_cmgp.lgp.regression import Regression
from deap_cmgp.lgp.terms import Term, subterms

P = TypeVar("P", bound=list[Instruction])
NEW_TERMS = 4  # How many a program is offered at a time.
# What an instruction must take off the logarithm of the error. Each has its share of the
# population, since a short program is likelier than the most accurate to grow into the true one.
PRICES = (0.0, 0.03, 0.1, 0.3)


class ErrorFitness(base.Fitness):
    """One value, to be minimised."""

    weights = (-1.0,)


class Model(Program):
    """A program with an `ErrorFitness`.

    Args:
        code: The instructions.
    """

    def __init__(self, code: Sequence[Instruction] = ()) -> None:
        super().__init__(code)
        self.fitness = ErrorFitness()


def evalError(
    individual: Sequence[Instruction],
    *,
    X: np.ndarray,
    y: np.ndarray,
    iset: InstructionSet,
    floor: float = 0.0,
) -> tuple[float]:
    """Return a program's mean squared error, as `execute` runs it.

    Args:
        individual: The program.
        X: The rows to run it on.
        y: The wanted output for each row.
        iset: Its instruction set.
        floor: An error that is only rounding. The result is at least this, and 1% more for each
            instruction, so that the shortest of several exact programs wins.
    """
    errors = execute([individual], X, iset)[0] - y
    return (max(float(errors.dot(errors)) / len(y), floor * (1 + len(individual) / 100)),)


def genTerms(regression: Regression, *, rng: Any = random) -> list[Instruction]:
    """Return a fitted sum of a few random terms.

    Args:
        regression: The data and the instruction set.
        rng: The generator to draw from.
    """
    return list(regression.program(_random_terms(regression, rng)))


def mutTerms(individual: P, *, regression: Regression, rng: Any = random) -> tuple[P]:
    """Vary the whole sum, replace a term or add some; keep the terms that pay, and fit again.

    Args:
        individual: The program. It is changed in place.
        regression: The data and the instruction set.
        rng: The generator to draw from.
    """
    terms = regression.terms(individual) or _random_terms(regression, rng)
    kind = rng.random()
    if kind < 0.2:
        terms = [_grown(regression.whole(tuple(individual)), terms, regression, rng)]
    elif kind < 0.8:  # A variant may only beat its original once its constants are fitted.
        old = terms.pop(rng.randrange(len(terms)))
        terms = [_varied(old, [old, *terms], regression, rng), *terms]
    else:
        new = [rng.choice([*terms, _input(regression, rng)]) for _ in range(NEW_TERMS)]
        terms = [_varied(term, terms, regression, rng) for term in new] + terms
    individual[:] = regression.program(terms, rng.choice(PRICES) / 2)
    return (individual,)


def cxTerms(ind1: P, ind2: P, *, regression: Regression, rng: Any = random) -> tuple[P, P]:
    """Make one child the best sum of both parents' terms, and mutate the other.

    Args:
        ind1: One program. It is changed in place.
        ind2: The other.
        regression: The data and the instruction set.
        rng: The generator to draw from.
    """
    terms = regression.terms(ind1) + regression.terms(ind2)
    ind1[:] = regression.program(terms, rng.choice(PRICES) / 2)
    mutTerms(ind2, regression=regression, rng=rng)
    return ind1, ind2


def selShort(
    individuals: Sequence[Any], k: int, *, price: float, tournsize: int = 10, rng: Any = random
) -> list[Any]:
    """Select on `log(error) + price * length`, taking several prices in turn.

    The best at each price is selected, and the rest by tournaments. Programs of the same length
    and nearly the same error enter as one.

    Args:
        individuals: Programs whose first fitness value is a positive error.
        k: How many to select.
        price: The lowest price of an instruction.
        tournsize: The number of entrants in a tournament.
        rng: The generator to draw from.
    """
    distinct = {(round(math.log(p.fitness.values[0]), 2), len(p)): p for p in individuals}
    rankings = [
        sorted(distinct, key=lambda key: key[0] + max(price, extra) * key[1]) for extra in PRICES
    ]
    chosen, ranks = [], range(len(distinct))
    for i in range(k):
        rank = 0 if i < len(rankings) else min(rng.choices(ranks, k=tournsize))
        chosen.append(distinct[rankings[i % len(rankings)][rank]])
    return chosen


def _random_terms(regression: Regression, rng: Any) -> list[Term]:
    terms = [_input(regression, rng) for _ in range(NEW_TERMS)]
    for _ in range(3):
        terms = [_varied(t, terms, regression, rng) if rng.random() < 0.6 else t for t in terms]
    return terms


def _input(regression: Regression, rng: Any) -> Term:
    return f"x{rng.choice(regression.iset.inputs)}"


def _varied(term: Term, others: list[Term], regression: Regression, rng: Any) -> Term:
    """Change one part of a term: grow it, cut it down, or replace it."""
    if type(term) is tuple and rng.random() < 0.65:
        i = rng.randrange(1, len(term))
        return *term[:i], _varied(term[i], others, regression, rng), *term[i + 1 :]
    kind = rng.random()
    if kind < 0.15 and type(term) is tuple:
        return rng.choice(term[1:])
    return (
        _argument(others, regression, rng) if kind < 0.25 else _grown(term, others, regression, rng)
    )


def _grown(term: Term, others: list[Term], regression: Regression, rng: Any) -> Term:
    """Make a term an argument of a random operator."""
    opcode = _opcode(regression, rng)
    if regression.iset.operators[opcode].arity == 1:
        return opcode, _rescaled(term, regression, rng)
    if rng.random() < 0.15:
        return (opcode, term, term) if opcode == MUL else _rescaled(term, regression, rng)
    other = _argument(others, regression, rng)
    if rng.random() < 0.3:
        other = _grown(other, others, regression, rng)
    may_blend = opcode in (ADD, MUL, DIV) and regression.iset.constants
    if may_blend and rng.random() < 0.3 and (column := regression.column(other)):
        # Nearly no change, so the fit starts from the parent's error.
        small = rng.gauss(0, 0.1) / (column.deviation + abs(column.mean))
        if opcode != ADD:
            return opcode, term, (ADD, (MUL, other, small), 1.0)
        if own := regression.column(term):
            return ADD, term, (MUL, other, small * own.deviation)
    other = _rescaled(other, regression, rng)
    return (opcode, term, other) if rng.random() < 0.7 else (opcode, other, term)


def _opcode(regression: Regression, rng: Any) -> int:
    opcodes = [opcode for opcode in regression.iset.opcodes if opcode not in CONDITIONALS]
    # Products are what a sum of terms lacks most.
    return rng.choice(opcodes + [o for o in opcodes if o in (MUL, DIV)] * 2 or [ADD])


def _argument(others: list[Term], regression: Regression, rng: Any) -> Term:
    kind, constants = rng.random(), regression.iset.constants
    if kind < 0.1 and constants:
        return rng.uniform(*constants)
    return rng.choice(list(subterms(rng.choice(others)))) if kind < 0.4 else _input(regression, rng)


def _rescaled(term: Term, regression: Regression, rng: Any) -> Term:
    """Perhaps give a term a factor and an offset that suit its spread, for the fit to move."""
    kind, constants = rng.random(), regression.iset.constants
    if kind < 0.4 or not constants or not (column := regression.column(term)):
        return term
    factor = rng.uniform(*constants) / column.deviation * rng.lognormvariate(0.5, 1.5)
    if kind < 0.7:
        return MUL, term, factor
    return ADD, (MUL, term, factor), rng.uniform(*constants) - factor * column.mean
