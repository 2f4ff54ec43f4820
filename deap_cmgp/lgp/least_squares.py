"""Small linear least-squares problems, by the sweep operator (Goodnight, 1979)."""

import numpy as np

from deap_cmgp.compiled import kernel, summing_kernel

COLLINEAR = 1e-11  # A column is left out if the others explain all but this share of it.


@summing_kernel
def gram(columns: np.ndarray) -> np.ndarray:
    """Return `columns @ columns.T`."""
    products = np.empty((len(columns), len(columns)))
    for i in range(len(columns)):
        for j in range(i + 1):
            total = 0.0
            for row in range(columns.shape[1]):
                total += columns[i, row] * columns[j, row]
            products[i, j] = products[j, i] = total
    return products


@kernel
def swept(products: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Regress the last column of a Gram matrix on those `kept`, and unmark any that is collinear.

    In the result, the last column has their coefficients and then the sum of squared errors. The
    block of those kept is the inverse of what it was.
    """
    table = products.copy()
    for k in range(len(kept)):
        pivot = table[k, k]
        kept[k] = kept[k] and pivot > COLLINEAR * products[k, k]
        if kept[k]:
            table[k, k] = 1.0
            for j in range(len(table)):
                table[k, j] /= pivot
            for i in range(len(table)):
                if i != k:
                    factor, table[i, k] = table[i, k], 0.0
                    for j in range(len(table)):
                        table[i, j] -= factor * table[k, j]
    return table


@kernel
def eliminate(
    products: np.ndarray, sizes: np.ndarray, price: float, most: int, floor: float
) -> np.ndarray:
    """Return the coefficients after backward elimination, with 0 for a column that is dropped.

    Columns are dropped while that lowers `log(error + floor) + price * size`, or while their
    `sizes` add up to more than `most`.
    """
    kept, last = np.ones(len(sizes), np.bool_), len(sizes)
    while True:
        table, coefficients = swept(products, kept), np.zeros(last)
        error, size, weakest, least = max(table[last, last], 0.0) + floor, 0, -1, np.inf
        for k in range(last):
            if kept[k]:
                coefficients[k], size = table[k, last], size + sizes[k]
                worth = np.log1p(table[k, last] ** 2 / table[k, k] / error) / sizes[k]
                if worth < least:
                    weakest, least = k, worth
        if weakest < 0 or (least > price and size <= most):
            return coefficients
        kept[weakest] = False
