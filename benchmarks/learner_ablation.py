"""The default learner with one step changed at a time, on planted formulas and on real tables.

Name some of the variants to run only those.
"""

import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from common import load_tables, splits
from deap import base, tools
from formulas import planted
from sklearn.metrics import balanced_accuracy_score
from threadpoolctl import threadpool_limits

from deap_cmgp import CMGPClassifier, lgp, presets, rules

SEEDS, TRAINING_ROWS = range(5), 2000
Change = Callable[[base.Toolbox, Any], None]


class RandomSearch:
    """Counts the programs that evolution makes, and then draws exactly as many at random."""

    def __init__(self) -> None:
        self.due = 0

    def count(self, toolbox: base.Toolbox, rng: Any) -> None:
        def counted(breed: Any, *arguments: Any) -> list[Any]:
            self.due += len(programs := breed(*arguments))
            return programs

        self.due = 0
        toolbox.register("vary", counted, toolbox.vary)
        toolbox.register("extend", counted, toolbox.extend)

    def draw(self, toolbox: base.Toolbox, rng: Any) -> None:
        def random_formulas(*_: Any) -> list[Any]:
            programs = [toolbox.individual() for _ in range(min(self.due, 60))]
            self.due -= len(programs)
            for program in programs:  # So that they have 2 to 4 columns, as evolved ones do.
                for _ in range(rng.randrange(4)):
                    toolbox.mutate(program)
            return programs

        def stop(usual: Any, *arguments: Any) -> bool:
            return usual(*arguments) and not self.due

        toolbox.register("vary", lambda *_: [])
        toolbox.register("extend", random_formulas)
        toolbox.register("stop", stop, toolbox.stop)


def setting(name: str, **keywords: Any) -> Change:
    return lambda toolbox, rng: toolbox.register(name, getattr(toolbox, name), **keywords)


def replacing(name: str, operator: Callable[..., Any], *arguments: Any) -> Change:
    return lambda toolbox, rng: toolbox.register(name, operator, *arguments)


def with_prices(**prices: float) -> Change:
    return replacing("price", lambda *given: replace(rules.priceByEvidence(*given), **prices))


SEARCH = RandomSearch()
VARIANTS: dict[str, Change] = {
    "the defaults": SEARCH.count,
    "random search": SEARCH.draw,
    "greedy steps alone": replacing("nominate", lambda learners: []),
    "no extension": replacing("extend", lambda *_: []),
    "no breeding": replacing("vary", lambda *_: []),
    "no crossover": setting("vary", cxpb=0),
    "gain alone, not Pareto": replacing("select", lambda pool, k: tools.selBest(pool, k * 2 // 5)),
    "no pruning": replacing("prune", lambda *_: []),
    "no joint conditions": setting("grow", max_conditions=1),
    "no sums": setting("grow", max_factors=1),
    "no price on votes": with_prices(ridge=0.0),
    "no price on sharpness": with_prices(sharpness=0.0),
}


def preset(change: Change, toolbox: base.Toolbox, iset: lgp.InstructionSet, rng: Any) -> None:
    presets.tuned(toolbox, iset, rng)
    change(toolbox, rng)


def fitted(names: list[str], X: Any, y: Any, seed: int) -> list[CMGPClassifier]:
    models = [CMGPClassifier(partial(preset, VARIANTS[name]), random_state=seed) for name in names]
    for model in models:
        model.fit(X, y)
    assert "random search" not in names or not SEARCH.due
    return models


if __name__ == "__main__":
    threadpool_limits(1)
    names = [name for name in VARIANTS if name in (sys.argv[1:] or VARIANTS) or "defaults" in name]
    formulas, tables = defaultdict(list), defaultdict(list)
    for seed in SEEDS:
        for _, X, y, columns in planted(seed):
            models = fitted(names, X[:TRAINING_ROWS], y[:TRAINING_ROWS], seed)
            for name, model in zip(names, models, strict=True):
                score = balanced_accuracy_score(y[TRAINING_ROWS:], model.predict(X[TRAINING_ROWS:]))
                is_clean = set(np.flatnonzero(model.feature_importances_)) <= columns
                formulas[name].append((score, score >= 0.97 and is_clean, model.team_.terms))
    for X, y in load_tables().values():
        for seed, (X0, X1, y0, y1) in splits(X, y):
            for name, model in zip(names, fitted(names, X0, y0, seed), strict=True):
                terms = model.team_.terms if y.max() == 1 else np.nan
                tables[name].append((balanced_accuracy_score(y1, model.predict(X1)), terms))
    print("| | Formulas | Solved | Terms | Tables | Terms, two classes |")
    for name in names:
        score, solved, terms = np.mean(formulas[name], axis=0)
        real, real_terms = np.nanmean(tables[name], axis=0)
        cells = f"{score:.3f} | {solved:.0%} | {terms:.1f} | {real:.4f} | {real_terms:.1f}"
        print(f"| {name} | {cells} |")
