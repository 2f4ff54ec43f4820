"""Co-evolutionary multi-objective GP: each step of both learners as an operator."""

from deap_cmgp.cmgp.algorithm import eaCMGP, iterCMGP
from deap_cmgp.cmgp.archives import Archive, Candidates, nominateAll, updateArchive
from deap_cmgp.cmgp.generation import evolveThesis
from deap_cmgp.cmgp.ipca import ParetoArchive, ipca
from deap_cmgp.cmgp.objectives import (
    CaseFitness,
    Fitness,
    Learner,
    demandUncovered,
    evalCases,
    evalObjectives,
)
from deap_cmgp.cmgp.pcga import rank_histogram, stopSettled
from deap_cmgp.common.selection import pareto_ranks, selByRank, selPCGA
from deap_cmgp.cmgp.points import Points, TrainingSet, per_class, sampleBalanced
from deap_cmgp.cmgp.rules.algorithm import evolveRules, stopIdle
from deap_cmgp.cmgp.rules.archive import RuleArchive, updateFront
from deap_cmgp.cmgp.rules.breeding import (
    GainFitness,
    evalGain,
    extendBySign,
    genFormula,
    mutFormula,
    nominateFront,
    wrapBest,
)
from deap_cmgp.cmgp.rules.factors import Factor
from deap_cmgp.cmgp.rules.finishing import teamOfRules
from deap_cmgp.cmgp.rules.fitting import fitNumbers
from deap_cmgp.cmgp.rules.growing import growBest
from deap_cmgp.cmgp.rules.model import Band, OneOf, Rule, Score
from deap_cmgp.cmgp.rules.prices import Limits, Prices, priceByEvidence
from deap_cmgp.cmgp.rules.pruning import pruneWeakest
from deap_cmgp.cmgp.rules.task import Task, sampleDoubtful
from deap_cmgp.cmgp.rules.team import RuleTeam
from deap_cmgp.cmgp.state import Evolution, Niche
from deap_cmgp.common.breeding import varBreed
from deap_cmgp.cmgp.team import Legend, Team, teamOfAll, teamOfOne
from deap_cmgp.cmgp.trees import execute_trees
from deap_cmgp.cmgp.voting_team import VotingTeam
from deap_cmgp.cmgp.wrappers import Gaussians, Sigmoids, wrapDensest, wrapSigmoid

__all__ = [
    "Archive",
    "Band",
    "Candidates",
    "CaseFitness",
    "Evolution",
    "Factor",
    "Fitness",
    "GainFitness",
    "Gaussians",
    "Learner",
    "Legend",
    "Limits",
    "Niche",
    "OneOf",
    "ParetoArchive",
    "Points",
    "Prices",
    "Rule",
    "RuleArchive",
    "RuleTeam",
    "Score",
    "Sigmoids",
    "Task",
    "Team",
    "TrainingSet",
    "VotingTeam",
    "demandUncovered",
    "eaCMGP",
    "evalCases",
    "evalGain",
    "evalObjectives",
    "evolveRules",
    "evolveThesis",
    "execute_trees",
    "extendBySign",
    "fitNumbers",
    "genFormula",
    "growBest",
    "ipca",
    "iterCMGP",
    "mutFormula",
    "nominateAll",
    "nominateFront",
    "pareto_ranks",
    "per_class",
    "priceByEvidence",
    "pruneWeakest",
    "rank_histogram",
    "sampleBalanced",
    "sampleDoubtful",
    "selByRank",
    "selPCGA",
    "stopIdle",
    "stopSettled",
    "teamOfAll",
    "teamOfOne",
    "teamOfRules",
    "updateArchive",
    "updateFront",
    "varBreed",
    "wrapBest",
    "wrapDensest",
    "wrapSigmoid",
]
