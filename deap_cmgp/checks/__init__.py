"""Checks that hold your own operator to its contract, and say what is wrong.

>>> from deap_cmgp import lgp
>>> check_crossover(lgp.cxSegment)
Passed: the crossover keeps the contract.
"""

from deap_cmgp.checks.detectors import check_detector
from deap_cmgp.checks.tail_swap import check_tail_swap
from deap_cmgp.checks.variation import check_crossover, check_mutation
from deap_cmgp.checks.verdicts import CheckFailed, attempt, check_close, check_generated, check_that

__all__ = [
    "CheckFailed",
    "attempt",
    "check_close",
    "check_crossover",
    "check_detector",
    "check_generated",
    "check_mutation",
    "check_tail_swap",
    "check_that",
]
