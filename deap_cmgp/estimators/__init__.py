"""Estimators that take tables and labels as users have them."""

from deap_cmgp.estimators.cmgp_classifier import CMGPClassifier
from deap_cmgp.estimators.program_regressor import ProgramRegressor
from deap_cmgp.estimators.stream_classifier import StreamClassifier
from deap_cmgp.estimators.stream_result import StreamResult
from deap_cmgp.estimators.xcs_classifier import XCSClassifier
from deap_cmgp.estimators.xcs_rules import RuleTable

__all__ = [
    "CMGPClassifier",
    "ProgramRegressor",
    "RuleTable",
    "StreamClassifier",
    "StreamResult",
    "XCSClassifier",
]
