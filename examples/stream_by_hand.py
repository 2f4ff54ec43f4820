"""The thesis's stream loop with Bv-GP, assembled by hand, on a synthetic stream."""

import random

import numpy as np
from deap import base
from sklearn.datasets import make_blobs

from deap_cmgp import cmgp, lgp, presets, stream

GENERATIONS, CHANGE = 40, 2000

BEFORE, AFTER = [(-1, -1, -1), (1, 1, 1)], [(-1, -1, -1), (-4, -4, -4)]  # Each class's centre.
X_first, y_first = make_blobs(500, centers=BEFORE, cluster_std=0.4, random_state=0)
halves = [make_blobs(CHANGE, centers=c, cluster_std=0.4, random_state=1) for c in (BEFORE, AFTER)]
X, y = map(np.concatenate, zip(*halves, strict=True))


class Learner:
    """The three methods through which the stream reaches CMGP."""

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        self.evolution = cmgp.Evolution(toolbox.population(n=100))
        self.team, _ = cmgp.eaCMGP(self.evolution, toolbox, X, y, GENERATIONS, verbose=False)

    def vote(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.team.vote(X)

    def retrain(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self.evolution.reopen()
        self.team, _ = cmgp.eaCMGP(self.evolution, toolbox, X, y, GENERATIONS // 4, verbose=False)

    def archived_points(self) -> tuple[np.ndarray, np.ndarray]:
        return self.evolution.archived_points.X, self.evolution.archived_points.y


toolbox = base.Toolbox()
presets.thesis(toolbox, lgp.InstructionSet(X.shape[1], operators=["add", "sub", "mul", "aq"]))
toolbox.register("archive", toolbox.archive, max_learners=3)  # A large team recognises anything.
toolbox.register("classify", stream.classifyByVote)
toolbox.register("detect", stream.detectBehaviour)  # Bv-GP: it reads no label.
toolbox.register("query", stream.queryWindow)  # After an alarm, ask for that window's labels.
toolbox.register("oracle", lambda rows: y[rows])
toolbox.register("merge", stream.mergeByAge)  # Algorithm 1.
toolbox.register("retrain", stream.retrainAlways)


def main() -> None:
    random.seed(0)
    state = stream.StreamState(Learner(X_first, y_first), stream.Examples.of(X_first, y_first))

    predictions, logbook = stream.eaStream([X], toolbox, state, verbose=False)

    print("Class 1 moves at row", CHANGE)
    print("Alarms after rows", [record["rows"] for record in logbook if record["alarm"]])
    print(f"Labels: {sum(logbook.select('labels'))} of {len(y)}")
    print(f"Accuracy: {np.mean(predictions == y):.2f}")


if __name__ == "__main__":
    main()
