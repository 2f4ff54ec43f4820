"""A team of Gaussians that vote with weights, as model files of format version 1 hold it."""

from dataclasses import dataclass

import numpy as np

from deap_cmgp.cmgp.team import Team
from deap_cmgp.cmgp.wrappers import exp_floored
from deap_cmgp.compiled import kernel

NEGLIGIBLE = 1e-12  # A Gaussian's membership is never quite 0.


@dataclass(repr=False)
class VotingTeam(Team):
    """A class scores its bias plus its programs' weighted memberships; a softmax follows."""

    weights: np.ndarray
    biases: np.ndarray

    def check(self) -> None:
        super().check()
        if self.weights.shape != (len(self),) or self.biases.shape != (self.n_classes,):
            raise ValueError("a vote needs a weight for each program and a bias for each class")

    def scores(self, log_memberships: np.ndarray) -> np.ndarray:
        membership = exp_floored(log_memberships)
        return _scores(membership, self.wrappers.labels, self.weights, self.biases)

    def starts(self) -> list[float]:
        return self.biases.tolist()

    def contributions(self, log_memberships: np.ndarray) -> tuple[np.ndarray, ...]:
        holds = exp_floored(log_memberships).astype(float)
        return holds, self.weights[:, None] * holds, holds > NEGLIGIBLE

    def influence(self) -> np.ndarray:
        return self.weights

    def describe_rule(self) -> str:
        return "A class scores its bias plus its weighted memberships, and the highest score wins."

    def describe_class(self, label: int) -> str:
        return f", bias {self.biases[label]:.3g}"

    def describe_member(self, index: int) -> str:
        return f"{self.weights[index]:.3g} * {super().describe_member(index)}"


@kernel
def _scores(
    membership: np.ndarray, labels: np.ndarray, weights: np.ndarray, biases: np.ndarray
) -> np.ndarray:
    # Not a matrix product, whose last bits depend on how many rows it is given.
    scores = np.empty((len(biases), membership.shape[1]))
    for label in range(len(biases)):
        scores[label] = biases[label]
    for j in range(len(labels)):
        score, weight, member = scores[labels[j]], weights[j], membership[j]
        for i in range(len(member)):
            score[i] += weight * member[i]
    return scores
