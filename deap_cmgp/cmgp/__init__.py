"""Co-evolutionary multi-objective GP: each step of the thesis's learner as an operator."""

from deap_cmgp.cmgp.algorithm import eaCMGP, iterCMGP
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
from deap_cmgp.cmgp.pcga import rank_histogram, stopSettled
from deap_cmgp.cmgp.points import Points, TrainingSet, per_class, sampleBalanced
from deap_cmgp.cmgp.state import Evolution, Niche
from deap_cmgp.cmgp.team import Team, teamOfAll, teamOfOne
from deap_cmgp.cmgp.trees import execute_trees
from deap_cmgp.cmgp.voting_team import VotingTeam
from deap_cmgp.cmgp.wrappers import Gaussians, Sigmoids, wrapDensest, wrapSigmoid
from deap_cmgp.common.breeding import varBreed
from deap_cmgp.common.selection import pareto_ranks, selByRank, selPCGA
from deap_cmgp.common.teams import Legend

__all__ = [
    "Archive",
    "Candidates",
    "CaseFitness",
    "Evolution",
    "Fitness",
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
    "demandUncovered",
    "eaCMGP",
    "evalCases",
    "evalObjectives",
    "execute_trees",
    "ipca",
    "iterCMGP",
    "nominateAll",
    "pareto_ranks",
    "per_class",
    "rank_histogram",
    "sampleBalanced",
    "selByRank",
    "selPCGA",
    "stopSettled",
    "teamOfAll",
    "teamOfOne",
    "updateArchive",
    "varBreed",
    "wrapDensest",
    "wrapSigmoid",
]
