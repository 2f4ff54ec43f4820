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
from deap_cmgp.lgp.regression import Regression, E
from deap_cmgp.lgp.terms import Term, parts, read_term, replaced

P = TypeVar("P", bound=list[Instruction])
NEW_TERMS = int(E("NEW", 4))  # How many a child is offered.
REPLACE, WHOLE, CXM, TOUR, UNIQ = E("REPLACE", .5), E("WHOLE", .1), E("CXM", 1), int(E("TOUR", 10)), E("UNIQ", 1)


class ErrorFitness(base.Fitness):
    """One value, to be minimised."""

    weights = (-1.0,)


class Model(Program):
    """A program with an `ErrorFitness`."""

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
    terms = [_input(regression, rng) for _ in range(NEW_TERMS)]
    for _ in range(3):
        terms = [_varied(t, terms, regression, rng) if rng.random() < 0.6 else t for t in terms]
    return list(regression.program(terms))


def mutTerms(individual: P, *, regression: Regression, rng: Any = random) -> tuple[P]:
    """Offer a program variants of its terms, keep the terms that pay, and fit it again.

    Args:
        individual: The program. It is changed in place.
        regression: The data and the instruction set.
        rng: The generator to draw from.
    """
    terms = regression.terms(individual) or [_input(regression, rng)]
    kind = rng.random()
    if kind < WHOLE:
        whole = read_term(individual, regression.iset)
        terms = [_grown(whole, terms, regression, rng)]
    elif kind < REPLACE:  # A variant may only beat its original once its constants are fitted.
        old = terms.pop(rng.randrange(len(terms)))
        terms = [_varied(old, [old, *terms], regression, rng), *terms]
    else:
        new = [rng.choice([*terms, _input(regression, rng)]) for _ in range(NEW_TERMS)]
        terms = [_varied(term, terms, regression, rng) for term in new] + terms
    individual[:] = regression.program(terms)
    return (individual,)


def cxTerms(ind1: P, ind2: P, *, regression: Regression, rng: Any = random) -> tuple[P, P]:
    """Make one child the best sum of both parents' terms, and mutate the other.

    Args:
        ind1: One program. It is changed in place.
        ind2: The other.
        regression: The data and the instruction set.
        rng: The generator to draw from.
    """
    ind1[:] = regression.program(regression.terms(ind1) + regression.terms(ind2))
    mutTerms(ind2, regression=regression, rng=rng)
    return ind1, ind2


def selShort(
    individuals: Sequence[Any], k: int, *, price: float, tournsize: int = TOUR, rng: Any = random
) -> list[Any]:
    """Select the best, and then by tournaments, on `log(error) + price * length`.

    Programs of the same error and length enter the tournaments as one.

    Args:
        individuals: Programs whose first fitness value is a positive error.
        k: How many to select.
        price: What an instruction costs.
        tournsize: The number of entrants in a tournament.
        rng: The generator to draw from.
    """
    costs = {round(math.log(p.fitness.values[0]) + price * len(p), int(E("DIG", 2))): p for p in individuals}
    ranked = [costs[cost] for cost in sorted(costs)]
    ranks = range(len(ranked))
    return [ranked[min(rng.choices(ranks, k=tournsize)) if i else 0] for i in range(k)]


def _input(regression: Regression, rng: Any) -> Term:
    return f"x{rng.choice(regression.iset.inputs)}"


def _varied(term: Term, others: list[Term], regression: Regression, rng: Any) -> Term:
    """Change one part of a term: grow it, cut it down, or replace it."""
    old = term if rng.random() < 0.3 else rng.choice(list(parts(term)))
    kind = rng.random()
    if kind < 0.15 and type(old) is tuple:
        new = rng.choice(old[1:])
    elif kind < 0.25:
        new = _piece(others, regression, rng)
    else:
        new = _grown(old, others, regression, rng)
    return replaced(term, old, new)


def _grown(term: Term, others: list[Term], regression: Regression, rng: Any) -> Term:
    """Make a term an argument of a random operator."""
    opcode = _opcode(regression, rng)
    if regression.iset.operators[opcode].arity == 1:
        return opcode, _rescaled(term, regression, rng)
    if rng.random() < 0.15:
        return (opcode, term, term) if opcode == MUL else _rescaled(term, regression, rng)
    other = _piece(others, regression, rng)
    if rng.random() < 0.3:
        other = _grown(other, others, regression, rng)
    other = _rescaled(other, regression, rng)
    return (opcode, term, other) if rng.random() < 0.7 else (opcode, other, term)


def _opcode(regression: Regression, rng: Any) -> int:
    opcodes = [opcode for opcode in regression.iset.opcodes if opcode not in CONDITIONALS]
    # Products are what a sum of terms lacks most.
    return rng.choice(opcodes + [o for o in opcodes if o in (MUL, DIV)] * 2 or [ADD])


def _piece(others: list[Term], regression: Regression, rng: Any) -> Term:
    kind, constants = rng.random(), regression.iset.constants
    if kind < 0.1 and constants:
        return rng.uniform(*constants)
    return rng.choice(list(parts(rng.choice(others)))) if kind < 0.4 else _input(regression, rng)


def _rescaled(term: Term, regression: Regression, rng: Any) -> Term:
    """Perhaps give a term a factor and an offset, in proportion to its spread, for the fit to move."""
    kind, constants = rng.random(), regression.iset.constants
    if kind < 0.4 or not constants or not (column := regression.column(term)):
        return term
    factor = rng.uniform(*constants) / column.deviation * rng.lognormvariate(-0.5, 1)
    if kind < 0.7:
        return MUL, term, factor
    return ADD, (MUL, term, factor), rng.uniform(*constants) - factor * column.mean
