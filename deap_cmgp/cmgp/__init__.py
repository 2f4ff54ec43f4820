"""Co-evolutionary multi-objective GP: each step of the thesis's chapter 3 as an operator."""

from deap_cmgp.cmgp.algorithm import eaCMGP, iterCMGP, varBreed
from deap_cmgp.cmgp.archives import Archive, Candidates, nominateAll, updateArchive
from deap_cmgp.cmgp.ipca import ParetoArchive, ipca
from deap_cmgp.cmgp.objectives import (
    CaseFitness,
    Fitness,
    Learner,
    demandUncovered,
    evalCases,
    evalObjectives,
)
from deap_cmgp.cmgp.pcga import pareto_ranks, rank_histogram, selByRank, selPCGA, stopSettled
from deap_cmgp.cmgp.points import Points, TrainingSet, per_class, sampleBalanced
from deap_cmgp.cmgp.state import Evolution, Niche
from deap_cmgp.cmgp.team import Legend, Team, teamOfAll, teamOfOne
from deap_cmgp.cmgp.trees import execute_trees
from deap_cmgp.cmgp.tuned import (
    GainFitness,
    demandResidual,
    evalGain,
    nominateBest,
    stopSatisfied,
    updateSeats,
    wrapInterval,
)
from deap_cmgp.cmgp.voting_team import VotingTeam, teamByVote
from deap_cmgp.cmgp.wrappers import Gaussians, Sigmoids, wrapDensest, wrapSigmoid

__all__ = [
    "Archive",
    "Candidates",
    "CaseFitness",
    "Evolution",
    "Fitness",
    "GainFitness",
    "Gaussians",
    "Learner",
    "Legend",
    "Niche",
    "ParetoArchive",
    "Points",
    "Sigmoids",
    "Team",
    "TrainingSet",
    "VotingTeam",
    "demandResidual",
    "demandUncovered",
    "eaCMGP",
    "evalCases",
    "evalGain",
    "evalObjectives",
    "execute_trees",
    "ipca",
    "iterCMGP",
    "nominateAll",
    "nominateBest",
    "pareto_ranks",
    "per_class",
    "rank_histogram",
    "sampleBalanced",
    "selByRank",
    "selPCGA",
    "stopSatisfied",
    "stopSettled",
    "teamByVote",
    "teamOfAll",
    "teamOfOne",
    "updateArchive",
    "updateSeats",
    "varBreed",
    "wrapDensest",
    "wrapInterval",
    "wrapSigmoid",
]
