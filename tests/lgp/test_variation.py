import random
from collections import Counter

import pytest

from deap_cmgp import lgp

ISET = lgp.InstructionSet(5, coefficients=True)


def programs(n, rng, longest=12):
    return [lgp.Program(lgp.genRandom(ISET, 2, longest, rng=rng)) for _ in range(n)]


def test_generation_uses_every_length_and_mode():
    made = programs(300, random.Random(0))
    assert {len(program) for program in made} == set(range(2, 13))
    assert {step.mode for program in made for step in program} == set(lgp.Mode)


def test_crossover_conserves_instructions_within_the_limits():
    rng, resized = random.Random(0), 0
    for _ in range(500):
        a, b = programs(2, rng)
        before, length = Counter(a + b), len(a)
        first, second = lgp.cxSegment(a, b, max_length=12, rng=rng)
        assert first is a
        assert second is b
        assert Counter(a + b) == before
        assert all(2 <= len(child) <= 12 for child in (a, b))
        resized += len(a) != length
    assert resized > 200


@pytest.mark.parametrize(
    ("mutate", "keywords", "lost", "gained"),
    [
        (lgp.mutInsert, {"iset": ISET}, 0, 1),
        (lgp.mutDelete, {}, 1, 0),
        (lgp.mutField, {"iset": ISET}, 1, 1),
        (lgp.mutSwap, {}, 0, 0),
    ],
)
def test_each_mutation_makes_its_one_change(mutate, keywords, lost, gained):
    rng, changed = random.Random(0), 0
    for program in programs(200, rng):
        before = list(program)
        assert mutate(program, **keywords, rng=rng)[0] is program
        if program != before:
            changed += 1
            old, new = Counter(before), Counter(program)
            assert ((old - new).total(), (new - old).total()) == (lost, gained)
    assert changed > 140


def test_mutation_keeps_lengths_in_bounds():
    rng = random.Random(0)
    (program,) = programs(1, rng, longest=4)
    lengths = {
        len(lgp.mutProgram(program, iset=ISET, max_length=4, rng=rng)[0]) for _ in range(999)
    }
    assert lengths == {2, 3, 4}
