"""Write `tuned-checkpoint.cmgp`. Run it as `make.py` is run, under release 0.1.0 only."""

import random
from pathlib import Path

import numpy as np
from deap import base

from deap_cmgp import cmgp, lgp, presets, save


def main():
    X = np.random.default_rng(0).normal(size=(200, 3)).round(2)
    y, rng, toolbox = (X[:, 0] * X[:, 1] > 0).astype(int), random.Random(0), base.Toolbox()
    presets.tuned(toolbox, iset := lgp.InstructionSet(3), rng)
    evolution = cmgp.Evolution(toolbox.population(n=20))
    team, _ = cmgp.eaCMGP(evolution, toolbox, X, y, 5, verbose=False)
    stored = {"evolution": evolution, "iset": iset, "rng": rng, "team": team, "X": X, "y": y}
    save(
        stored | {"predictions": team.predict(X)}, Path(__file__).with_name("tuned-checkpoint.cmgp")
    )


if __name__ == "__main__":  # pytest imports this file when it looks for doctests.
    main()
