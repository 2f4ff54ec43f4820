import ast
import math
import random

import numba
import numpy as np
import pytest
import scipy.special

from deap_cmgp import lgp

NAMES = ["a", "two words", "x\nimport os"]
ALL = [op.name for op in lgp.OPERATORS]
EXTREME = [[1e30, -np.inf, np.nan], [0, 0, 0], [-1e200, 3, -1], [-2, 0, 1e-30]]
X = np.array([*np.random.default_rng(0).normal(0, 3, (8, 3)), *EXTREME])
SLOPE = 0.1


def exported(program, iset, **options):
    scope = {}
    exec(lgp.to_python(program, iset, "f", **options), scope)
    assert "os" not in scope
    return scope["f"]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("options", [{}, {"n_outputs": 2, "memory": True}])
def test_standalone_python_gives_the_same_outputs(dtype, options):
    iset = lgp.InstructionSet(3, names=NAMES, operators=ALL, coefficients=True, **options)
    rng = random.Random(0)
    for _ in range(150):
        program = lgp.genRandom(iset, 0, 20, rng=rng)
        outputs = list(map(exported(program, iset, dtype=dtype), X))
        np.testing.assert_allclose(outputs, lgp.execute([program], X, iset, dtype)[0], rtol=1e-6)


def test_memory_lasts_until_it_is_reset():
    iset = lgp.InstructionSet(1, memory=True)
    total = exported(lgp.parse("r2 = r2 + x0; r0 = copy(r2)", iset), iset)
    for _ in range(2):
        assert [total([2]), total([3])] == [2, 5]
        total.reset()


def test_only_the_helpers_in_use_are_written():
    iset = lgp.InstructionSet(1, names=["aq(math.pi)"])
    source = lgp.to_python(lgp.parse("r0 = r0 + x0; r1 = r1 ** x0", iset), iset, dtype=np.float64)
    assert [node.name for node in ast.parse(source).body] == ["protect", "program"]


@pytest.mark.parametrize("name", ["", "def", "min", "r0", "f(): pass\ndef g"])
def test_a_bad_name_is_refused(name):
    with pytest.raises(ValueError, match="name"):
        lgp.to_python([], lgp.InstructionSet(1), name)


def cube(a):
    return a * a * a


def leaky(a: np.ndarray, gain=math.pi) -> np.ndarray:
    return np.where(a > 0, cube(a), SLOPE * gain / a)


def scaled_by(factor):
    def scale(a):
        return (factor * a).clip(-1, 1)

    return scale


@pytest.mark.parametrize(
    ("function", "name", "line"),
    [
        (np.tanh, "tanh", "from numpy import tanh"),
        (scipy.special.expit, "sigmoid", "from scipy.special import expit as sigmoid"),
        (cube, "cube", "def cube(a):"),
        (numba.njit(cube), "min", "def min_(a):"),
        (leaky, "leaky", "SLOPE = 0.1"),
        (scaled_by(0.3), "shrink", "def shrink(a):"),
    ],
)
def test_your_own_operator_is_exported_under_its_name(function, name, line):
    iset = lgp.InstructionSet(3, operators=[lgp.Operator(name, 1, function)])
    program = lgp.parse(f"r0 = {name}(x0)", iset)
    source = lgp.to_python(program, iset)
    assert line in source.splitlines()
    assert ("numpy" in source) == (name not in ("cube", "min"))
    expected = [lgp.execute_plain([program], [x], iset)[0, 0] for x in X]
    np.testing.assert_allclose(list(map(exported(program, iset), X)), expected, rtol=1e-6)


def test_an_operator_on_floats_may_use_numpy_by_its_full_name():
    def root(a):
        return numpy.sqrt(a) if a > 0 else 0.0

    numpy = np
    iset = lgp.InstructionSet(1, operators=[lgp.Operator("root", 1, root)])
    assert exported(lgp.parse("r0 = root(x0)", iset), iset)([4]) == 2


def test_an_operator_without_source_is_marked_and_raises_by_name():
    iset = lgp.InstructionSet(1, operators=[lgp.Operator("twice", 1, lambda a: 2 * a)])
    program = lgp.parse("r0 = twice(x0)", iset)
    assert "TO DO" in lgp.to_python(program, iset)
    with pytest.raises(NotImplementedError, match="define twice"):
        exported(program, iset)([1])
