import random

import numpy as np
import pytest
from scipy.optimize import least_squares

from deap_cmgp import lgp

NAMES = [operator.name for operator in lgp.OPERATORS]
OWN = [lgp.Operator("tanh", 1, np.tanh), lgp.Operator("hypot", 2, np.hypot)]


def outputs(program, constants, X, iset):
    twin = list(program)
    lgp.set_constants(twin, constants)
    return lgp.execute([twin], X, iset, np.float64)[0]


@pytest.mark.parametrize("memory", [False, True])
@pytest.mark.parametrize("n_outputs", [1, 2])
def test_derivatives_match_finite_differences(memory, n_outputs):
    operators = [*NAMES, *OWN, "add", "mul", "add", "mul"]
    iset = lgp.InstructionSet(
        2, operators=operators, coefficients=True, n_outputs=n_outputs, memory=memory
    )
    rng, X = random.Random(0), np.random.default_rng(0).normal(size=(6 if memory else 600, 2))
    nonzero = 0
    for _ in range(300):
        program = lgp.genRandom(iset, 0, 14, rng=rng)
        constants = lgp.get_constants(program) + [
            rng.gauss(0, 0.01) for _ in lgp.get_constants(program)
        ]
        lgp.set_constants(program, constants)
        slopes, here = lgp.jacobian(program, X, iset), outputs(program, constants, X, iset)
        assert slopes.shape == (*here.shape, len(constants))
        assert np.isfinite(slopes).all()
        for j, step in enumerate(1e-7 * np.eye(len(constants))):
            right = (outputs(program, constants + step, X, iset) - here) / 1e-7
            left = (here - outputs(program, constants - step, X, iset)) / 1e-7
            smooth = np.isclose(left, right, 1e-4, 1e-5) & (abs(here) < 100)
            assert np.allclose(slopes[..., j][smooth], right[smooth], 1e-3, 1e-4), lgp.listing(
                program, iset
            )
            nonzero += slopes[..., j][smooth].any()
    assert nonzero > 100


def test_the_fit_reaches_scipys_optimum_and_leaves_introns():
    iset, rng = lgp.InstructionSet(1), np.random.default_rng(0)
    X = rng.uniform(0, 2, (700, 1))
    y = 3 * np.exp(-1.5 * X[:, 0]) + 0.5 + rng.normal(0, 0.05, 700)
    program = lgp.parse("r1 = r1 + 7; r0 = exp(-1 * x0); r0 = r0 * 1; r0 = r0 + 0", iset)
    best = least_squares(lambda c: c[1] * np.exp(c[0] * X[:, 0]) + c[2] - y, [-1, 1, 0]).x
    assert lgp.mutFitConstants(program, X=X, y=y, iset=iset)[0] is program
    assert lgp.get_constants(program) == pytest.approx([7, *best], rel=1e-4)


def test_the_fit_sees_through_memory_and_several_outputs():
    iset = lgp.InstructionSet(1, n_outputs=2, memory=True)
    X, text = (
        np.random.default_rng(0).normal(size=(50, 1)),
        "r0 = r0 * {}; r0 = r0 + x0; r1 = copy({} * x0)",
    )
    y = lgp.execute_plain([lgp.parse(text.format(0.8, -3), iset)], X, iset, np.float64)[0]
    (program,) = lgp.mutFitConstants(lgp.parse(text.format(0.1, 1), iset), X=X, y=y, iset=iset)
    assert lgp.get_constants(program) == pytest.approx([0.8, -3])


def test_the_fit_never_raises_the_error():
    iset, rng = lgp.InstructionSet(2, operators=NAMES, coefficients=True), random.Random(0)
    X = np.random.default_rng(0).normal(size=(40, 2))
    y, improved = X[:, 0] * X[:, 1] + 3, 0
    for _ in range(300):
        before = lgp.genRandom(iset, 0, 12, rng=rng)
        (after,) = lgp.mutFitConstants(list(before), X=X, y=y, iset=iset)
        for dtype in (np.float32, np.float64):
            old, new = np.mean((lgp.execute([before, after], X, iset, dtype) - y) ** 2, axis=1)
            assert new <= old * (1 + 1e-12)
        improved += new < old
    assert improved > 40


@pytest.mark.parametrize(("y", "cause"), [([1, 2, 3], "shape"), ([1, np.nan], "finite")])
def test_bad_targets_are_refused(y, cause):
    with pytest.raises(ValueError, match=cause):
        lgp.mutFitConstants([], X=[[1], [2]], y=y, iset=lgp.InstructionSet(1))
