"""XCS on iris: as an estimator whose rules print in centimetres, and as a DEAP loop."""

import random

import numpy as np
from deap import base, tools
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import minmax_scale

from deap_cmgp import XCSClassifier, xcs

iris = load_iris(as_frame=True)

toolbox = base.Toolbox()
toolbox.register("select", tools.selTournament, tournsize=3)  # In place of the roulette.


def main() -> None:
    random.seed(0)
    rows = np.random.default_rng(0).integers(len(iris.data), size=5000)
    X, y = minmax_scale(iris.data)[rows], iris.target[rows]
    population = xcs.Population.empty(4, 3, xcs.Settings(population_size=400), seed=0)
    xcs.eaXCS(population, toolbox, X, y, every=1000)

    species = iris.target_names[iris.target]
    X, X_test, y, y_test = train_test_split(iris.data, species, random_state=0)
    model = XCSClassifier(population_size=800, random_state=0).fit(X, y)
    print(model.rules_)
    print(f"Accuracy: {model.score(X_test, y_test):.2f}")


if __name__ == "__main__":
    main()
