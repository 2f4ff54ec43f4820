import numpy as np
import pytest

from deap_cmgp import lgp

RNG = np.random.default_rng(0)
SIZES = np.r_[10 ** RNG.uniform(-30, 9, 20_000), RNG.uniform(0, 25, 20_000), 1, 1e9]
X = (SIZES * RNG.choice([-1, 1], len(SIZES))).astype(np.float32)[:, None]
EXACT = {
    "sin": np.sin,
    "cos": np.cos,
    "exp": lambda x: np.minimum(np.exp(np.minimum(x, 99)), 1e9),
    "log": lambda x: np.log(np.abs(x)),
}


@pytest.mark.parametrize("name", EXACT)
def test_the_error_is_within_its_bound_however_the_rows_are_cut(name):
    iset = lgp.InstructionSet(1, operators=[name])
    programs = [lgp.parse(f"r0 = {name}(x0)", iset)]
    (whole,) = lgp.execute(programs, X, iset, np.float32)
    slack = 1e-7 if name in ("sin", "cos") else 1e-44
    np.testing.assert_allclose(whole, EXACT[name](X[:, 0].astype(float)), rtol=1e-7, atol=slack)
    parts = np.split(X[:2000], [1, 2, 9, 700])
    assert np.array_equal(
        np.hstack([lgp.execute(programs, x, iset, np.float32) for x in parts])[0], whole[:2000]
    )
