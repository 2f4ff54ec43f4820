"""The default learner: a short list of rules over columns and evolved formulas."""

from deap_cmgp.rules.algorithm import eaRules, iterRules
from deap_cmgp.rules.board import Board
from deap_cmgp.rules.breeding import (
    Formula,
    GainFitness,
    evalGain,
    extendProducts,
    genFormula,
    mutFormula,
    nominateFront,
)
from deap_cmgp.rules.factors import Factor
from deap_cmgp.rules.finishing import teamOfRules
from deap_cmgp.rules.fitting import fitNumbers
from deap_cmgp.rules.growing import growBest
from deap_cmgp.rules.model import Band, OneOf, Rule, Score
from deap_cmgp.rules.prices import Limits, Prices, priceByEvidence
from deap_cmgp.rules.pruning import pruneWeakest
from deap_cmgp.rules.state import RuleState, updateFront
from deap_cmgp.rules.steps import evolve_formulas, stopIdle
from deap_cmgp.rules.task import sampleDoubtful
from deap_cmgp.rules.team import RuleTeam
from deap_cmgp.rules.training import TrainingSet

__all__ = [
    "Band",
    "Board",
    "Factor",
    "Formula",
    "GainFitness",
    "Limits",
    "OneOf",
    "Prices",
    "Rule",
    "RuleState",
    "RuleTeam",
    "Score",
    "TrainingSet",
    "eaRules",
    "evalGain",
    "evolve_formulas",
    "extendProducts",
    "fitNumbers",
    "genFormula",
    "growBest",
    "iterRules",
    "mutFormula",
    "nominateFront",
    "priceByEvidence",
    "pruneWeakest",
    "sampleDoubtful",
    "stopIdle",
    "teamOfRules",
    "updateFront",
]
