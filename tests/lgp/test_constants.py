import numpy as np
import pytest
from scipy.optimize import minimize

from deap_cmgp import lgp

ISET = lgp.InstructionSet(1)
CODE = "r0 = sin(2 * x0); r0 = r0 + x0; r0 = r0 * 0.5"


def test_constants_are_read_and_written_in_order_and_exactly():
    program = lgp.parse(CODE, ISET)
    assert lgp.get_constants(program).tolist() == [2, 0.5]
    lgp.set_constants(program, [np.pi, -1e30])
    assert lgp.get_constants(program).tolist() == [np.pi, -lgp.LIMIT]
    assert lgp.parse(str(program), ISET) == program
    for values in ([1], [1, np.nan]):
        with pytest.raises(ValueError, match="needs 2 number"):
            lgp.set_constants(program, values)


def test_scipys_finite_differences_find_the_constants():
    program, X = lgp.parse(CODE, ISET), np.linspace(-1, 1, 30)[:, None]

    def error(constants):
        lgp.set_constants(program, constants)
        outputs = lgp.execute([program], X, ISET, np.float64)[0]
        return np.sum((outputs - 1.7 * (np.sin(2.4 * X) + X)[:, 0]) ** 2)

    assert minimize(error, lgp.get_constants(program)).x == pytest.approx([2.4, 1.7], abs=1e-5)
