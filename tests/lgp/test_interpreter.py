import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from deap_cmgp import lgp

EVERYTHING = lgp.InstructionSet(3, operators=[operator.name for operator in lgp.OPERATORS])
seeded = settings(derandomize=True, deadline=None, max_examples=60)
tables = arrays(np.float64, (7, 3), elements=st.floats() | st.floats(-3, 3))


def population(seed, size=20):
    rng = random.Random(seed)
    return [lgp.Program(lgp.genRandom(EVERYTHING, 0, 32, rng=rng)) for _ in range(size)]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("", 0),
        ("r1 = r1 + x0", 0),
        ("r0 = r0 + x0; r0 = r0 - x1; r0 = r0 * 0.5", 3.5),
        ("r1 = copy(x0); r1 = r1 * r1; r0 = r0 - r1", -9),
        ("r0 = r0 + 10; r0 = div(r0, x2)", 8),
        ("r0 = min(r0, x1)", -4),
        ("r0 = max(r0, x1)", 0),
        ("r0 = abs(x1)", 4),
        ("r0 = sqrt(x1)", 2),
        ("r0 = log(x1)", np.log(5)),
        ("r0 = exp(x0)", np.e**3),
        ("r0 = sin(x0)", np.sin(3)),
        ("r0 = cos(x0)", np.cos(3)),
        ("r0 = copy(1e9); r0 = r0 * x1", -lgp.LIMIT),
    ],
)
@pytest.mark.parametrize("execute", [lgp.execute, lgp.execute_plain])
def test_hand_worked(execute, code, expected):
    output = execute([lgp.parse(code, EVERYTHING)], [[3, -4, 0.75]], EVERYTHING)
    assert output[0, 0] == pytest.approx(expected, rel=1e-6)


@seeded
@given(st.integers(), tables)
def test_the_interpreters_agree_and_stay_finite(seed, X):
    programs = population(seed)
    outputs = lgp.execute(programs, X, EVERYTHING)
    assert np.abs(outputs).max() <= lgp.LIMIT
    np.testing.assert_array_equal(outputs, lgp.execute_plain(programs, X, EVERYTHING))


@pytest.mark.parametrize("rows", [0, 1, 511, 512, 513, 1500])
def test_any_number_of_rows(rows):
    X, programs = np.random.default_rng(0).normal(size=(rows, 3)), population(1)
    np.testing.assert_array_equal(
        lgp.execute(programs, X, EVERYTHING), lgp.execute_plain(programs, X, EVERYTHING)
    )


@seeded
@given(st.integers(), tables)
def test_removing_introns_changes_no_output(seed, X):
    programs = population(seed)
    stripped = [lgp.effective(program, EVERYTHING) for program in programs]
    assert lgp.effective_lengths(programs, EVERYTHING).tolist() == [len(p) for p in stripped]
    np.testing.assert_array_equal(
        lgp.execute_plain(stripped, X, EVERYTHING), lgp.execute_plain(programs, X, EVERYTHING)
    )


def test_introns_by_hand():
    code = "r0 = r0 + x0; r1 = r1 + x1; r2 = r2 + x2; r0 = abs(r1); r1 = r1 * x0"
    program = lgp.parse(code, EVERYTHING)
    assert str(lgp.effective(program, EVERYTHING)) == "r1 = r1 + x1\nr0 = abs(r1)"
    assert lgp.inputs_used(program, EVERYTHING) == [1]
    assert len(program) == 5


def test_trace_shows_the_registers_after_each_step():
    iset = lgp.InstructionSet(1, n_registers=2)
    steps = lgp.trace(lgp.parse("r1 = r1 + x0; r0 = r0 - r1", iset), [[5]], iset)
    assert steps[:, :, 0].tolist() == [[0, 0], [0, 5], [-5, 5]]


def test_a_program_from_a_larger_set_is_refused():
    program = lgp.parse("r0 = r0 + x2", EVERYTHING)
    with pytest.raises(ValueError, match="2 inputs"):
        lgp.execute([program], np.zeros((1, 2)), lgp.InstructionSet(2))
    with pytest.raises(ValueError, match=r"shape \(rows, 3\)"):
        lgp.execute([program], np.zeros((1, 2)), EVERYTHING)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"n_inputs": 0}, "n_inputs"),
        ({"n_inputs": 2, "names": ["a"]}, "1 names for 2"),
        ({"n_inputs": 1, "operators": ["tan"]}, "unknown operator 'tan'"),
        ({"n_inputs": 1, "n_registers": 0}, "n_registers"),
    ],
)
def test_a_bad_instruction_set(settings, cause):
    with pytest.raises(ValueError, match=cause):
        lgp.InstructionSet(**settings)
