"""XCS for real-valued inputs, with the four changes of Dam, Shafi and Abbass."""

from deap_cmgp.xcs.algorithm import eaXCS, iterXCS
from deap_cmgp.xcs.compaction import ShortList, compact
from deap_cmgp.xcs.operators import (
    Rule,
    cxIntervals,
    mutIntervals,
    selFitness,
    voteByInstances,
    voteDeletion,
)
from deap_cmgp.xcs.population import Population, Rules, Settings
from deap_cmgp.xcs.voting import traditional_test, vote

__all__ = [
    "Population",
    "Rule",
    "Rules",
    "Settings",
    "ShortList",
    "compact",
    "cxIntervals",
    "eaXCS",
    "iterXCS",
    "mutIntervals",
    "selFitness",
    "traditional_test",
    "vote",
    "voteByInstances",
    "voteDeletion",
]
