"""DEAP's NSGA-II in place of PCGA. A preset is a function, so the change reaches an estimator."""

import random

from deap import base, tools
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score

from deap_cmgp import CMGPClassifier, lgp, presets


def with_nsga2(toolbox: base.Toolbox, iset: lgp.InstructionSet, rng: random.Random) -> None:
    presets.thesis(toolbox, iset, rng)
    toolbox.register("select", tools.selNSGA2, nd="log")


def main() -> None:
    X, y = load_wine(return_X_y=True)
    for name, preset in (("PCGA", presets.thesis), ("NSGA-II", with_nsga2)):
        model = CMGPClassifier(preset, generations=20, random_state=0)
        print(f"Accuracy with {name}: {cross_val_score(model, X, y, cv=3).mean():.2f}")


if __name__ == "__main__":
    main()
