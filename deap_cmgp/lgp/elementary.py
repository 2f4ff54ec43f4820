"""`exp`, `log`, `sin` and `cos` for single precision, in loops that vectorise.

Each works in double precision, reduces its argument to a small range and sums a Taylor series. The
error is below that of rounding to single precision: at most 1e-7 of the result, or for `sin` and
`cos` 1e-7 in all. A row's result does not depend on its place in a block.
"""

from math import factorial, log, pi
from typing import Any

import numpy as np

from deap_cmgp.compiled import inlined

_EXP = tuple(1 / factorial(k) for k in range(8, -1, -1))
_ATANH = tuple(1 / k for k in range(9, 0, -2))
_SIN = tuple((-1) ** (k // 2) / factorial(k) for k in range(13, 0, -2))
_LN2, _ROOT_HALF_BITS = log(2), int(np.float64(0.5**0.5).view(np.int64))
# Pi in two parts. The first has so few bits that its product with a count of half turns is exact.
_PI_HIGH, _PI_LOW = 3.141592502593994140625, 1.5099579909783764338e-07
_ROUNDER = 1.5 * 2.0**52  # Adding this leaves the nearest integer in a number's lowest bits.


@inlined
def _bits(number: float) -> Any:
    return np.float64(number).view(np.int64)


@inlined
def _from_bits(bits: int) -> Any:
    return np.int64(bits).view(np.float64)


@inlined
def exp(x: float) -> float:
    """Return e to the `x`, as 2 to a whole power times e to what is left."""
    x = min(max(x, -200.0), 200.0)
    rounded = x * (1 / _LN2) + _ROUNDER
    r, c = x - (rounded - _ROUNDER) * _LN2, _EXP
    high = (((c[0] * r + c[1]) * r + c[2]) * r + c[3]) * r + c[4]
    series = (((high * r + c[5]) * r + c[6]) * r + c[7]) * r + c[8]
    return _from_bits(_bits(series) + (_bits(rounded) << 52))


@inlined
def log_abs(x: float) -> float:
    """Return the logarithm of `abs(x)`, or 0 at 0, from its exponent and what is left."""
    bits = _bits(abs(x) if x else 1.0)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = _from_bits(bits - (exponent << 52))
    s = (mantissa - 1) / (mantissa + 1)
    z, c = s * s, _ATANH
    series = (((c[0] * z + c[1]) * z + c[2]) * z + c[3]) * z + c[4]
    return (_from_bits(_bits(_ROUNDER) + exponent) - _ROUNDER) * _LN2 + 2 * s * series


@inlined
def sine(x: float, phase: float) -> float:
    """Return the sine of `x` with a `phase` of 0, and its cosine with 0.5, for `x` up to 1e9."""
    rounded = x * (1 / pi) + phase + _ROUNDER
    turns = rounded - _ROUNDER - phase
    r, c = x - turns * _PI_HIGH - turns * _PI_LOW, _SIN
    z = r * r
    series = (((((c[0] * z + c[1]) * z + c[2]) * z + c[3]) * z + c[4]) * z + c[5]) * z + c[6]
    return _from_bits(_bits(r * series) ^ (_bits(rounded) << 63))  # An odd count flips the sign.
