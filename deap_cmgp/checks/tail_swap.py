"""The check of the first lab's one-point crossover."""

from collections.abc import Callable
from itertools import product
from typing import Any

from deap_cmgp import lgp
from deap_cmgp.checks.variation import checked_children
from deap_cmgp.checks.verdicts import check_that
from deap_cmgp.lgp.variation import MAX_LENGTH, MIN_LENGTH

TRIALS = 300  # The rarest outcome that must be seen comes in about 6% of calls.

Cuts = tuple[int, int]


def check_tail_swap(mate: Callable[..., Any]) -> None:
    """Check a crossover that cuts each parent at a random place of its own, and swaps the tails.

    Parents have 2 to 32 instructions, and stay as they are if a child would not. A cut may or may
    not fall at a parent's very end, and any generator may draw it.

    Args:
        mate: Changes two programs in place, and returns both.
    """
    cuts = _cuts_made(mate, 8, 8)
    check_that(cuts, f"It made no new program in {TRIALS} calls. Store the children in place.")
    check_that(
        all(len(set(places)) > 1 for places in zip(*cuts, strict=True)),
        "It always cuts a parent at the same place. Draw each cut at random.",
    )
    check_that(
        any(cut1 != cut2 for cut1, cut2 in cuts),
        "Both parents are always cut at the same place. Draw a cut for each.",
    )
    check_that(
        any(cut > 4 for cut, _ in _cuts_made(mate, 12, 4))
        and any(cut > 4 for _, cut in _cuts_made(mate, 4, 12)),
        "A long parent is never cut past the end of a short one. Draw each cut from its own "
        "parent's length.",
    )
    for length, limit in [(MIN_LENGTH + 1, MIN_LENGTH), (MAX_LENGTH - 1, MAX_LENGTH)]:
        check_that(
            any(abs(cut1 - cut2) == 1 for cut1, cut2 in _cuts_made(mate, length, length)),
            f"It never makes a child of exactly {limit} instructions, which is allowed.",
        )
    _cuts_made(mate, MIN_LENGTH, MIN_LENGTH)
    check_that(
        len(_cuts_made(mate, MAX_LENGTH, MAX_LENGTH)) < TRIALS / 2,
        "It seems to draw again when a child would be too long. Leave both parents as they are.",
    )
    print("Passed.")


def _cuts_made(mate: Callable[..., Any], length1: int, length2: int) -> list[Cuts]:
    """Return where the parents were cut, in each call that made new programs."""
    iset = lgp.InstructionSet(1)
    # No two instructions are alike, so the children show where the cuts were.
    code = lgp.parse("\n".join(f"r0 = r0 + {n}.5" for n in range(length1 + length2)), iset)
    one, two = tuple(code[:length1]), tuple(code[length1:])
    cuts_of = {
        frozenset([one[:cut1] + two[cut2:], two[:cut2] + one[cut1:]]): (cut1, cut2)
        for cut1, cut2 in product(range(length1 + 1), range(length2 + 1))
    }
    parents, cuts = [lgp.Program(one), lgp.Program(two)], []
    for seed in range(TRIALS):
        children = frozenset(map(tuple, checked_children(mate, parents, seed, iset, MAX_LENGTH)))
        if children == {one, two}:
            continue
        case = f"Given {length1} and {length2} instructions"
        check_that(
            children in cuts_of or children.isdisjoint({one, two}),
            f"{case}, only one parent changed. Change both, or neither.",
        )
        check_that(
            children in cuts_of,
            f"{case}, the children are not each one parent's head and then the other's tail. "
            "Make both children before you change either parent, and drop no instruction.",
        )
        cuts.append(cuts_of[children])
    return cuts
