"""The contract of a crossover or a mutation."""

import random
from collections.abc import Callable
from itertools import product
from typing import Any

from deap_cmgp import lgp
from deap_cmgp.checks.verdicts import CheckFailed, attempt, check_that
from deap_cmgp.lgp.variation import MAX_LENGTH, MIN_LENGTH

TRIALS = 10  # For each combination of lengths.


def check_crossover(
    mate: Callable[..., Any],
    iset: lgp.InstructionSet | None = None,
    *,
    max_length: int = MAX_LENGTH,
) -> None:
    """Check `mate(program1, program2)` as `check_mutation` does. It must invent no instruction.

    Args:
        mate: Changes two programs in place, and returns both.
        iset: Says which inputs, registers and operators there are.
        max_length: The longest that a program may become.
    """
    for parents, children in _trials(mate, 2, iset or lgp.InstructionSet(3), max_length):
        invented = {*children[0], *children[1]} - {*parents[0], *parents[1]}
        check_that(not invented, "A child has an instruction that neither parent had.")
    print("Passed: the crossover keeps the contract.")


def check_mutation(
    mutate: Callable[..., Any], iset: lgp.InstructionSet, *, max_length: int = MAX_LENGTH
) -> None:
    """Check `mutate(program)` on programs of many lengths.

    It must work in place and return a tuple, keep programs runnable and from 2 to `max_length`
    long, survive one of 0 or 1 instructions, change something, and draw only from `random`.

    Args:
        mutate: Takes the program alone, so bind its other arguments first.
        iset: Says which inputs, registers and operators there are.
        max_length: The longest that a program may become.
    """
    _trials(mutate, 1, iset, max_length)
    print("Passed: the mutation keeps the contract.")


def _trials(
    operator: Callable[..., Any], arity: int, iset: lgp.InstructionSet, max_length: int
) -> list[tuple[Any, Any]]:
    rng, trials = random.Random(0), []
    lengths = (max_length // 2, MIN_LENGTH, MIN_LENGTH + 1, max_length, 1, 0)
    for seed, sizes in enumerate(list(product(lengths, repeat=arity)) * TRIALS):
        parents = [lgp.Program(lgp.genRandom(iset, n, n, rng=rng)) for n in sizes]
        children = checked_children(operator, parents, seed, iset, max_length)
        check_that(
            children == checked_children(operator, parents, seed, iset, max_length),
            "One `random.seed` gave two results. Draw from `random`, not from NumPy, and keep "
            "nothing between calls.",
        )
        trials.append((parents, children))
    changes = (sorted(parents) != sorted(children) for parents, children in trials)
    check_that(any(changes), f"It made no new program in {len(trials)} calls.")
    return trials


def checked_children(
    operator: Callable[..., Any],
    parents: list[lgp.Program],
    seed: int,
    iset: lgp.InstructionSet,
    max_length: int,
) -> list[lgp.Program]:
    """Vary copies of the parents under `random.seed(seed)`, and hold the result to the contract."""
    children = [lgp.Program(parent) for parent in parents]
    case = f"Given {' and '.join(str(len(parent)) for parent in parents)} instruction(s)"
    users_state = random.getstate()
    random.seed(seed)
    try:
        returned = attempt(case, operator, *children)
    finally:
        random.setstate(users_state)
    ending = "return ind1, ind2" if len(parents) == 2 else "return (individual,)"
    check_that(
        type(returned) in (tuple, list) and len(returned) == len(parents),
        f"{case}, it returned {type(returned).__name__}. DEAP expects `{ending}`.",
    )
    check_that(
        set(map(id, returned)) == set(map(id, children)),
        f"{case}, it returned other objects. Change the programs in place, as `program[:] = ...` "
        f"does, and `{ending}`: a new list has no fitness.",
    )
    for child in children:
        is_code = all(isinstance(step, lgp.Instruction) for step in child)
        check_that(is_code, f"{case}, it left something that is not an `Instruction` in a program.")
        try:
            lgp.effective(child, iset)
        except Exception as error:
            cause = f"When tried, it raised {type(error).__name__}: {error}"
            raise CheckFailed(f"{case}, a child could not run:\n{child}\n{cause}") from error
        least = MIN_LENGTH if min(map(len, parents)) >= MIN_LENGTH else 0
        check_that(
            least <= len(child) <= max_length,
            f"{case}, it made a program of {len(child)}. Keep to {MIN_LENGTH} to {max_length}.",
        )
    return children
