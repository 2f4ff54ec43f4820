import importlib
import math
import pickle
import random

import dill
import numpy as np
import pytest
from numba.core import event

from deap_cmgp import lgp

X = np.random.default_rng(0).normal(size=(600, 2)).round(1)
calls = []


def leaky(a):
    return np.where(a > 0, a, 0.1 * a)


def uncompilable(a, b):
    calls.append(len(a))
    if (a == 99).any():
        raise KeyError("mine")
    return np.polyval([1, 2], a) / b


@pytest.mark.parametrize(("function", "arity"), [(np.hypot, 2), (leaky, 1), (uncompilable, 2)])
def test_it_runs_prints_and_parses_as_a_built_in_one_does(function, arity):
    iset = lgp.InstructionSet(2, operators=["add", "if"])
    iset.addOperator(function, arity)
    rng = random.Random(0)
    programs = [lgp.Program(lgp.genRandom(iset, 5, 10, rng=rng)) for _ in range(20)]
    outputs = lgp.execute(programs, X, pickle.loads(pickle.dumps(iset)))
    np.testing.assert_array_equal(outputs, lgp.execute_plain(programs, X, iset))
    assert [lgp.Agent(program, iset)(*X[0]) for program in programs] == outputs[:, 0].tolist()
    texts = [lgp.listing(program, iset) for program in programs]
    assert [lgp.parse(text, iset) for text in texts] == programs
    assert f"= {function.__name__}(" in "".join(texts)


def test_one_that_numba_can_compile_never_comes_back_to_python():
    def twice(a):
        return 2 * a

    iset = lgp.InstructionSet(2, operators=[lgp.Operator("twice", 1, twice)])
    program = lgp.parse("r0 = twice(x0)", iset)
    lgp.execute([program], X, iset)
    twice.__code__ = (lambda a: 1 / 0).__code__
    assert lgp.execute([program], [[4, 0]], iset).tolist() == [[8]]


def test_its_exception_reaches_the_caller_once():
    iset = lgp.InstructionSet(2, operators=[lgp.Operator("f", 2, uncompilable)])
    program = lgp.parse("r0 = copy(x0); r0 = f(r0, x1)", iset)
    with pytest.raises(KeyError, match="mine"):
        lgp.execute([program], [[99, 1]], iset)
    assert lgp.execute([program], [[4, 2]], iset).tolist() == [[3]]


def test_it_may_take_the_name_of_a_built_in_one_that_the_set_does_not_draw():
    iset = lgp.InstructionSet(1, operators=["add"])
    iset.addOperator(np.square, 1)
    assert iset.opcode("square") == iset.opcodes[-1] >= 128
    with pytest.raises(ValueError, match="unused identifier"):
        iset.addOperator(np.add, 2)


def protectedDiv(left, right):
    try:
        return left / right
    except ZeroDivisionError:
        return 1


def guarded_log(a, b):
    return math.log(a) * b if a else 0.5


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (protectedDiv, [1, 1, 1e9]),
        (guarded_log, [0, 0.5, 1e-9 * math.log(4)]),
        (lambda a, b: a / b, [1e9, 0, 1e9]),  # It has no answer on floats, and takes arrays.
    ],
)
def test_one_for_floats_gives_what_it_gives_on_floats(function, expected):
    iset = lgp.InstructionSet(2, addresses=3, operators=[lgp.Operator("f", 2, function)])
    program, rows = lgp.parse("r0 = f(x0, x1)", iset), [[3, 0], [0, 0], [4, 1e-9]]
    for execute in (lgp.execute, lgp.execute_plain):
        assert execute([program], rows, iset)[0] == pytest.approx(expected)
    if function.__name__ != "<lambda>":
        exec(lgp.to_python(program, iset), scope := {})
        assert list(map(scope["program"], rows)) == pytest.approx(expected)


def test_an_exception_on_floats_names_the_operator():
    iset = lgp.InstructionSet(2, addresses=3, operators=[lgp.Operator("mine", 2, guarded_log)])
    with pytest.raises(ValueError, match=r"operator 'mine' failed on \[-1.0, 2.0\]"):
        lgp.execute([lgp.parse("r0 = mine(x0, x1)", iset)], [[5, 1], [-1, 2]], iset)


def test_a_copy_that_a_pool_sends_is_not_compiled_again():
    iset = lgp.InstructionSet(2, operators=[lgp.Operator("f", 1, lambda a: 3 * a + 1)])
    program, compiled = lgp.parse("r0 = f(x0)", iset), []
    for _ in range(3):
        with event.install_recorder("numba:compile") as recorder:
            assert lgp.execute([program], [[2, 0]], dill.loads(dill.dumps(iset))) == 7
        compiled.append(bool(recorder.buffer))
    assert compiled == [True, False, False]


def test_an_operator_that_is_edited_and_reloaded_runs_its_new_code(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for body, expected in (("a + b", 7), ("a * b * 1", 12)):
        (tmp_path / "my_operators.py").write_text(f"def f(a, b): return {body}")
        function = importlib.reload(importlib.import_module("my_operators")).f
        iset = lgp.InstructionSet(2, addresses=3, operators=[lgp.Operator("f", 2, function)])
        assert lgp.execute([lgp.parse("r0 = f(x0, x1)", iset)], [[3, 4]], iset) == expected


def test_whole_numbers_do_not_wrap_round():
    iset = lgp.InstructionSet(1, operators=[lgp.Operator("floor", 1, math.floor)])
    assert lgp.execute([lgp.parse("r0 = floor(x0)", iset)], [[3e19]], iset) == 3e19
