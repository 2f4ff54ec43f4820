import random
from collections import Counter
from functools import partial

import pytest

from deap_cmgp import checks, lgp
from deap_cmgp.lgp.operators import IF, NOT

ISET = lgp.InstructionSet(5, coefficients=True)
LOGIC = lgp.InstructionSet(6, operators=["and", "or", "not", "if"], constants=None)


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


def test_effective_deletion_spares_introns():
    parent, rng = lgp.parse("r1 = r1 + x0; r0 = r0 + x1; r2 = r2 + x2", ISET), random.Random(0)
    for _ in range(20):
        assert lgp.mutDelete(parent[:], iset=ISET, effective=True, rng=rng) == (parent[::2],)
    with pytest.raises(ValueError, match="pass iset"):
        lgp.mutDelete(parent, effective=True)


def test_mutation_keeps_lengths_in_bounds():
    rng = random.Random(0)
    (program,) = programs(1, rng, longest=4)
    lengths = {
        len(lgp.mutProgram(program, iset=ISET, max_length=4, rng=rng)[0]) for _ in range(999)
    }
    assert lengths == {2, 3, 4}


def test_a_new_conditional_comes_with_an_instruction_to_guard():
    rng = random.Random(0)
    inserted = [lgp.mutInsert([], iset=LOGIC, rng=rng)[0] for _ in range(400)]
    assert all(step.opcode == IF for code in inserted for step in code[:-1])
    assert 160 < sum(len(code) > 1 for code in inserted) < 240
    made = [lgp.genRandom(LOGIC, 5, 5, rng=rng) for _ in range(100)]
    assert {len(code) for code in made} == {5}
    assert all(code[-1].opcode != IF for code in inserted + made)


def test_not_mostly_loads_an_input():
    negations = [s for s in lgp.genRandom(LOGIC, 900, 900, rng=random.Random(0)) if s.opcode == NOT]
    assert sum(step.reads_input for step in negations) > len(negations) / 2


@pytest.mark.parametrize("length", [8, 12])
def test_only_a_program_with_logic_makes_room_when_full(length):
    rng = random.Random(0)
    for iset, changes in ((ISET, False), (LOGIC, True)):
        full = lgp.genRandom(iset, length, length, rng=rng)
        children = [lgp.mutInsert(full[:], iset=iset, max_length=8, rng=rng)[0] for _ in range(20)]
        assert {len(child) for child in children} == {length}
        assert any(child != full for child in children) == changes


def test_extending_writes_to_every_output_and_never_adds_a_conditional():
    iset, rng = lgp.InstructionSet(2, operators=["or", "if"], n_outputs=2), random.Random(0)
    added = {str(lgp.mutExtend(lgp.Program(), iset=iset, rng=rng)[0]) for _ in range(50)}
    assert added == {f"r{r} = r{r} or x{x}" for r in (0, 1) for x in (0, 1)}


def test_a_set_with_no_operators_says_so():
    iset = lgp.InstructionSet(1, operators=[])
    with pytest.raises(ValueError, match="no operators"):
        lgp.genRandom(iset, 2, 4)
    with pytest.raises(ValueError, match="no operators"):
        lgp.mutExtend([], iset=iset)


@pytest.mark.parametrize("names", [["if"], ["not", "if"], [op.name for op in lgp.OPERATORS]])
def test_the_contract_holds_with_every_kind_of_instruction(names):
    iset = lgp.InstructionSet(3, operators=names, coefficients=True, n_outputs=2, memory=True)
    checks.check_crossover(lgp.cxSegment, iset)
    checks.check_mutation(partial(lgp.mutProgram, iset=iset), iset)


def test_a_score_sees_several_outputs_over_time():
    iset = lgp.InstructionSet(1, n_outputs=2, memory=True)
    program = lgp.parse("r0 = r0 + x0; r1 = r1 - r0", iset)
    evaluate = partial(lgp.evalOutputs, X=[[1], [2], [3]], iset=iset, score=lambda _, out: out[-1])
    assert lgp.mapBatched(evaluate, [program, program]) == [evaluate(program)] * 2 == [(6, -10)] * 2
