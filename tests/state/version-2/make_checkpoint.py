"""Write `checkpoint/tuned.cmgp`. Run it as `make.py` is run, under release 0.2.0 only."""

import random
from pathlib import Path

import numpy as np
from deap import base

from deap_cmgp import cmgp, lgp, presets, save


def main():
    X = np.random.default_rng(0).normal(size=(300, 4)).round(3)
    y = np.digitize(X[:, 0] + X[:, 1] * X[:, 2], [-0.6, 0.6])
    presets.tuned(toolbox := base.Toolbox(), lgp.InstructionSet(4), random.Random(0))
    evolution = cmgp.Evolution(toolbox.population(n=12))
    team, _ = cmgp.eaCMGP(evolution, toolbox, X, y, 1, verbose=False)
    (folder := Path(__file__).with_name("checkpoint")).mkdir(exist_ok=True)
    stored = {"evolution": evolution, "X": X, "y": y, "team": team, "print": str(team)}
    save(stored, folder / "tuned.cmgp")


if __name__ == "__main__":  # pytest imports this file when it looks for doctests.
    main()
