"""Other libraries, set up as their own documentation or their authors' papers suggest."""

import operator
import random
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyoperon
import xcsf
from deap import algorithms, base, creator, gp, tools
from river import forest
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.preprocessing import OrdinalEncoder, StandardScaler

creator.create("FitnessMax", base.Fitness, weights=(1.0,))
creator.create("Tree", gp.PrimitiveTree, fitness=creator.FitnessMax)


def text_as_codes() -> ColumnTransformer:
    """Return a transformer that numbers the categories: the quickest encoding for trees."""
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    text = make_column_selector(dtype_exclude="number")
    return ColumnTransformer([("text", codes, text)], remainder="passthrough")


def tree_toolbox(X: np.ndarray, score: Callable[[Any, np.ndarray], Any]) -> base.Toolbox:
    """Return the operators of DEAP's symbolic regression example, on whole NumPy columns."""
    pset, columns = gp.PrimitiveSet("main", X.shape[1]), X.T.copy()
    for function in (np.add, np.subtract, np.multiply, np.minimum, np.maximum):
        pset.addPrimitive(function, 2)
    pset.addPrimitive(lambda a, b: a / np.sqrt(1 + b * b), 2, name="div")
    toolbox = base.Toolbox()
    toolbox.register("individual", lambda: creator.Tree(gp.genHalfAndHalf(pset, 1, 2)))
    toolbox.register("branch", gp.genFull, min_=0, max_=2)
    toolbox.register("compile", gp.compile, pset=pset)
    toolbox.register("evaluate", lambda tree: score(tree, gp.compile(tree, pset)(*columns)))
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=toolbox.branch, pset=pset)
    for name in ("mate", "mutate"):
        toolbox.decorate(name, gp.staticLimit(operator.attrgetter("height"), 17))
    return toolbox


class TreeClassifier:
    """A two-class `deap.gp` script, with the settings of DEAP's symbolic regression example.

    Trees are evaluated on whole NumPy columns, not row by row.
    """

    def __init__(self, random_state: int) -> None:
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> "TreeClassifier":
        random.seed(self.random_state)
        self.scaler, weights = StandardScaler().fit(X), 0.5 / np.bincount(y)[y]
        toolbox = tree_toolbox(
            self.scaler.transform(X), lambda _, out: [((out > 0) == y) @ weights]
        )
        population, best = [toolbox.individual() for _ in range(300)], tools.HallOfFame(1)
        algorithms.eaSimple(population, toolbox, 0.5, 0.1, 40, halloffame=best, verbose=False)
        self.function = toolbox.compile(best[0])
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return (self.function(*self.scaler.transform(X).T) > 0).astype(int)


def river_rows(
    table: pd.DataFrame, one_hot: bool = False
) -> tuple[list[Any], list[Any], np.ndarray]:
    """Return a block stream as dicts of numbers, with its labels and which rows are the sample."""
    X = table.drop(columns=["label", "block"])
    numbers = pd.get_dummies(X, dtype=float) if one_hot else text_as_codes().fit_transform(X)
    rows = pd.DataFrame(numbers).rename(columns=str).to_dict("records")
    return rows, table["label"].tolist(), (table["block"] == "train").to_numpy()


def test_then_train(
    rows: Iterable[dict[str, float]],
    labels: Iterable[Any],
    is_sample: Iterable[bool],
    share: float = 1.0,
    seed: int = 0,
    model: Any = None,
) -> tuple[list[Any], int]:
    """Return the predictions of `model` or River's adaptive random forest, and its label count."""
    model = forest.ARFClassifier(seed=seed) if model is None else model
    rng, predictions, given = random.Random(seed), [], 0
    for x, y, in_sample in zip(rows, labels, is_sample, strict=True):
        if not in_sample:
            predictions.append(model.predict_one(x))
        if in_sample or rng.random() < share:
            model.learn_one(x, y)
            given += not in_sample
    return predictions, given


def operon_trees(X: np.ndarray, n: int) -> tuple[int, Callable[[], None]]:
    """Return how many operators `n` random trees have, and what runs them on one thread."""
    data = pyoperon.Dataset(np.asfortranarray(X))
    problem, kinds = pyoperon.Problem(data), pyoperon.NodeType
    arithmetic = kinds.Add, kinds.Sub, kinds.Mul, kinds.Div, kinds.Constant, kinds.Variable
    used = (*arithmetic, kinds.Sin, kinds.Exp, kinds.Log)
    problem.ConfigurePrimitiveSet(sum(map(int, used)))
    grammar, rng = problem.PrimitiveSet, pyoperon.RandomGenerator(0)
    create = pyoperon.BalancedTreeCreator(grammar, data.VariableHashes, 0)
    trees, outputs = [create(rng, 30, 1, 10) for _ in range(n)], np.empty(n * len(X), np.float32)
    steps = sum(node.Arity > 0 for tree in trees for node in tree.Nodes)
    return steps, lambda: pyoperon.EvaluateTrees(trees, data, pyoperon.Range(0, len(X)), outputs, 1)


def train_xcsf(X: np.ndarray, y: np.ndarray) -> None:
    """Make one pass with xcsf in its fastest set-up: centre-spread rules, and roulette."""
    model = xcsf.XCS(
        x_dim=X.shape[1],
        y_dim=1,
        n_actions=int(y.max()) + 1,
        pop_size=8000,
        pop_init=False,
        theta_sub=20,
        e0=0.01,
        beta=0.2,
        omp_num_threads=1,
        random_state=1,
        condition={"type": "hyperrectangle_csr", "args": {"min": 0, "max": 1, "spread_min": 0.5}},
        prediction={"type": "constant"},
        action={"type": "integer"},
        ea={"theta_ea": 50, "select_type": "roulette", "subsumption": True},
    )
    for step, (x, label) in enumerate(zip(X.astype(float), y.tolist(), strict=True)):
        model.init_trial()
        model.init_step()
        model.update(float(model.decision(x, step % 2 == 0) == label), True)
        model.end_step()
        model.end_trial()
