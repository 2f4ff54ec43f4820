"""DEAP's trees in place of linear programs."""

from collections.abc import Sequence

import numpy as np
from deap import gp

from deap_cmgp.lgp.operators import protect


def execute_trees(
    trees: Sequence[gp.PrimitiveTree], X: np.ndarray, pset: gp.PrimitiveSet
) -> np.ndarray:
    """Do for trees of NumPy primitives what `lgp.execute` does: finite outputs, (trees, rows).

    Args:
        trees: DEAP's `PrimitiveTree`s.
        X: Numbers, of shape (rows, inputs).
        pset: Their primitive set.
    """
    outputs = np.empty((len(trees), len(X)))
    with np.errstate(all="ignore"):
        for i, tree in enumerate(trees):
            outputs[i] = gp.compile(tree, pset)(*X.T)
    return protect(outputs)
