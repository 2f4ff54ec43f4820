import random

import numpy as np
import pytest

from deap_cmgp import lgp

NAMES = ["a", "two words", "x\nimport os"]
ISET = lgp.InstructionSet(3, names=NAMES, operators=[op.name for op in lgp.OPERATORS])


def test_standalone_python_gives_the_same_outputs():
    rng = random.Random(0)
    X = [*np.random.default_rng(0).normal(0, 3, (10, 3)), [1e30, -np.inf, np.nan], [0, 0, 0]]
    for _ in range(300):
        program, scope = lgp.genRandom(ISET, 0, 20, rng=rng), {}
        exec(lgp.to_python(program, ISET, "f"), scope)
        expected = lgp.execute([program], X, ISET)[0]
        assert [scope["f"](row) for row in X] == pytest.approx(expected, rel=1e-6, abs=0)
        assert "os" not in scope


@pytest.mark.parametrize("name", ["", "def", "min", "f(): pass\ndef g"])
def test_a_bad_name_is_refused(name):
    with pytest.raises(ValueError, match="name"):
        lgp.to_python([], ISET, name)


def test_an_operator_without_source_is_refused_by_name():
    iset = lgp.InstructionSet(1)
    iset.addOperator(np.tanh, 1)
    with pytest.raises(ValueError, match="tanh"):
        lgp.to_python(lgp.parse("r0 = tanh(x0)", iset), iset)
