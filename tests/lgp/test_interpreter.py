import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from deap_cmgp import lgp

NAMES = [operator.name for operator in lgp.OPERATORS]
EVERYTHING = lgp.InstructionSet(3, operators=NAMES, coefficients=True)
seeded = settings(derandomize=True, deadline=None, max_examples=60)
tables = arrays(np.float64, (7, 3), elements=st.floats() | st.floats(-3, 3) | st.integers(-1, 1))
sets = st.builds(
    lgp.InstructionSet,
    st.just(3),
    operators=st.sampled_from([NAMES, ["add", "mul", "copy", "not", "if", "if_gt", "if_le"]]),
    coefficients=st.just(True),
    n_outputs=st.integers(1, 3),
    memory=st.booleans(),
    addresses=st.sampled_from([2, 3]),
) | st.just(lgp.InstructionSet(3, operators=NAMES, addresses=3, start="inputs"))


def population(seed, iset=EVERYTHING, size=8):
    rng = random.Random(seed)
    return [lgp.Program(lgp.genRandom(iset, 0, 24, rng=rng)) for _ in range(size)]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("", 0),
        ("r1 = r1 + x0", 0),
        ("r0 = r0 + x0; r0 = r0 - x1; r0 = r0 * 0.5", 3.5),
        ("r1 = copy(x0); r1 = r1 * r1; r0 = r0 - r1", -9),
        ("r0 = r0 + 10; r0 = aq(r0, x2)", 8),
        ("r0 = r0 + 6; r0 = r0 / -2", -3),
        ("r0 = r0 + 6; r0 = div(r0, r1)", 1),
        ("r0 = r0 + 0.5 * x1; r0 = r0 * (2 * x0)", -12),
        ("r0 = copy(x1); r0 = r0 ** 3", -64),
        ("r0 = copy(x1); r0 = r0 ** 0.5", 2),
        ("r0 = r0 ** -1", 1),
        ("r0 = square(x1)", 16),
        ("r0 = r0 < x0", 1),
        ("r0 = r0 <= x1", 0),
        ("r0 = r0 > x1", 1),
        ("r0 = r0 >= r1", 1),
        ("r0 = r0 == x0", 0),
        ("r0 = copy(x0); r0 = r0 and x1", 0),
        ("r0 = copy(x0); r0 = r0 or x1", 1),
        ("r0 = copy(x0); r0 = xor(r0, x2)", 0),
        ("r0 = not x1", 1),
        ("if x0: r0 = r0 + 1; r0 = r0 + 2", 3),
        ("if x1: r0 = r0 + 1; r0 = r0 + 2", 2),
        ("if x1: if x0: r0 = r0 + 1; r0 = r0 + 2", 2),
        ("if r1 > x1: if r1 <= 0: r0 = r0 + 1; if x0:", 1),
        ("r0 = copy(5); if x1: r0 = copy(1)", 5),
        ("r0 = min(r0, x1)", -4),
        ("r0 = max(r0, x1)", 0),
        ("r0 = abs(x1)", 4),
        ("r0 = sqrt(x1)", 2),
        ("r0 = log(x2)", np.log(0.75)),
        ("r0 = log(x1)", np.log(4)),
        ("r0 = log(0)", 0),
        ("r0 = log1p_abs(x1)", np.log(5)),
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
@given(st.integers(), tables, sets)
def test_the_interpreters_and_an_agent_agree_and_stay_finite(seed, X, iset):
    programs = population(seed, iset)
    outputs = lgp.execute(programs, X, iset, np.float32)
    assert np.abs(outputs).max() <= lgp.LIMIT
    np.testing.assert_array_equal(outputs, lgp.execute_plain(programs, X, iset, np.float32))
    agents = [lgp.Agent(program, iset, np.float32) for program in programs]
    np.testing.assert_array_equal(outputs, [[agent(*x) for x in X] for agent in agents])
    assert np.isfinite(lgp.execute(programs, X, iset, np.float64)).all()


@pytest.mark.parametrize("memory", [False, True])
def test_the_interpreters_agree_in_double_precision(memory):
    # A sine of a large number would magnify the last bit, in which NumPy's functions may differ.
    operators = [name for name in NAMES if name not in ("sin", "cos")]
    iset = lgp.InstructionSet(3, operators=operators, coefficients=True, n_outputs=2, memory=memory)
    X, programs = np.random.default_rng(0).normal(size=(5, 3)), population(0, iset, 100)
    outputs = lgp.execute(programs, X, iset, np.float64)
    assert outputs.shape == (100, 5, 2)
    np.testing.assert_allclose(outputs, lgp.execute_plain(programs, X, iset, np.float64), 1e-11)


def test_registers_persist_until_an_agent_is_reset():
    iset = lgp.InstructionSet(1, memory=True, n_outputs=2)
    delay = lgp.parse("r0 = copy(r3); r3 = copy(r2); r2 = copy(x0); r1 = r1 + x0", iset)
    assert lgp.effective(delay, iset) == delay
    assert lgp.execute([delay], [[1], [2], [3]], iset)[0].tolist() == [[0, 1], [0, 3], [1, 6]]
    agent = lgp.Agent(delay, iset)
    assert [agent(1), agent(2), agent.reset(), agent(3)] == [[0, 1], [0, 3], None, [0, 3]]
    with pytest.raises(ValueError, match="takes 1 input"):
        agent(1, 2)


@pytest.mark.parametrize("rows", [0, 1, 63, 129, 2047, 2048, 2049, 5000])
def test_any_number_of_rows(rows):
    X, programs = np.random.default_rng(0).normal(size=(rows, 3)), population(1)
    outputs = lgp.execute(programs, X, EVERYTHING)
    # Our sin, cos, exp and log may round the last bit the other way.
    np.testing.assert_allclose(outputs, lgp.execute_plain(programs, X, EVERYTHING), rtol=1e-6)
    pieces = [lgp.execute(programs, part, EVERYTHING) for part in np.array_split(X, 7)]
    np.testing.assert_array_equal(outputs, np.hstack(pieces))


@seeded
@given(st.integers(), tables, sets)
def test_removing_introns_changes_no_output(seed, X, iset):
    programs = population(seed, iset)
    stripped = [lgp.effective(program, iset) for program in programs]
    assert lgp.effective_lengths(programs, iset).tolist() == [len(p) for p in stripped]
    np.testing.assert_array_equal(
        lgp.execute_plain(stripped, X, iset), lgp.execute_plain(programs, X, iset)
    )


def test_a_test_is_an_intron_with_the_instruction_that_it_guards():
    code = "r0 = copy(x0); r1 = r1 + x1; if r1: r2 = copy(x0); if x2: r0 = copy(1); if x0:"
    stripped = lgp.effective(lgp.parse(code, EVERYTHING), EVERYTHING)
    assert str(stripped) == "r0 = copy(x0)\nif x2:\n    r0 = copy(1.0)"


@pytest.mark.parametrize("programs", [[[1, 2]], [[b"short"]], [["r0 = r0 + x0"]]])
def test_what_is_not_a_program_is_refused(programs):
    with pytest.raises(TypeError, match="list of instructions"):
        lgp.execute(programs, np.zeros((1, 3)), EVERYTHING)


def test_a_program_may_use_operators_that_its_set_does_not_draw():
    iset = lgp.InstructionSet(1, operators=["add"])
    programs = [lgp.parse("r0 = exp(x0)", iset), tuple(lgp.parse("r0 = r0 + x0", iset))]
    assert lgp.execute(programs, [[0.0], [1.0]], iset) == pytest.approx(
        np.array([[1, np.e], [0, 1]])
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
        ({"n_inputs": 1, "n_outputs": 0}, "n_outputs must be"),
        ({"n_inputs": 1, "n_outputs": 3, "n_registers": 2}, "needs as many registers"),
        *(
            ({"n_inputs": 1, "constants": constants}, "constants must be a range")
            for constants in [(2, 1), (0, np.inf), (np.nan, 1), (0, 1e10), 5, (1, 2, 3), "ab"]
        ),
        ({"n_inputs": 1, "constants": None, "coefficients": True}, "coefficients are drawn"),
        ({"n_inputs": 1, "operators": [lgp.Operator("f", 3, np.where)]}, "1 or 2 arguments"),
        ({"n_inputs": 1, "operators": [lgp.Operator("f", 2, np.tanh)]}, "takes 1 argument"),
        ({"n_inputs": 1, "operators": [lgp.Operator("f", 1, lambda a, b: a)]}, "must take 1"),
        ({"n_inputs": 1, "operators": "add"}, "list of names"),
    ],
)
def test_a_bad_instruction_set(settings, cause):
    with pytest.raises(ValueError, match=cause):
        lgp.InstructionSet(**settings)
