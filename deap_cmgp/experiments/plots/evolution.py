"""Pictures of a run of evolution."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from deap import tools

from deap_cmgp import cmgp
from deap_cmgp.experiments.plots.style import (
    BLUE,
    GREY,
    Axes,
    as_text,
    axes,
    hatched,
    legend_below,
    series,
)

MOST_RANKS = 20


def plot_pareto_front(
    individuals: Sequence[Any],
    objectives: tuple[int, int] = (0, 1),
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw two objectives of any DEAP individuals, and mark those that no other dominates.

    Args:
        individuals: Individuals with a valid fitness.
        objectives: The positions of the two to draw. Dominance is over all of them.
        names: One for each objective, drawn or not. The default is `fitness.names`, if any.
        ax: Where to draw. None makes a new figure.
    """
    if not individuals or not all(individual.fitness.valid for individual in individuals):
        raise ValueError("need individuals that have all been evaluated")
    ax, fitness = axes(ax), individuals[0].fitness
    values = np.array([individual.fitness.values for individual in individuals])[:, objectives]
    on_front = cmgp.pareto_ranks(individuals, penalise_ties=False) == 1
    x, y = values.T
    ax.scatter(x[~on_front], y[~on_front], color=GREY, marker="x", s=18, label="Dominated")
    hidden = f" of {len(fitness.weights)} objectives" if len(fitness.weights) > 2 else ""
    ax.scatter(x[on_front], y[on_front], color=BLUE, s=40, label=f"Pareto front{hidden}")
    names = names or getattr(fitness, "names", None)
    for axis, i in zip((ax.xaxis, ax.yaxis), objectives, strict=True):
        name = as_text(names[i]) if names else f"Objective {i}"
        axis.set_label_text(f"{name} ({'more' if fitness.weights[i] > 0 else 'less'} is better)")
    ax.grid(color="0.92")
    ax.legend()
    return ax


def plot_rank_histogram(histograms: Mapping[Any, np.ndarray], ax: Axes | None = None) -> Axes:
    """Draw the first 20 ranks of some results of `cmgp.rank_histogram`, each under its name.

    Args:
        histograms: Each key is what the legend shows.
        ax: Where to draw. None makes a new figure.
    """
    ax, width = axes(ax), 0.8 / max(1, len(histograms))
    for number, (name, histogram) in enumerate(histograms.items()):
        shares = np.trim_zeros(histogram[:MOST_RANKS], "b")
        places = np.arange(len(shares)) + 0.6 + (number + 0.5) * width
        ax.bar(places, shares, width, edgecolor="white", label=as_text(name), **hatched(number))
    ax.axhline(0.5, color="black", linestyle="--", linewidth=1, label="No advance")
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="Pareto rank among both populations", ylabel="The newer population's share")
    ax.set(xlim=(0.4, None), ylim=(0, 1.05), yticks=np.linspace(0, 1, 5))
    legend_below(ax)
    return ax


def plot_archive_growth(logbook: tools.Logbook, ax: Axes | None = None) -> Axes:
    """Draw the sizes of the learner and point archives, by generation.

    Args:
        logbook: What `eaCMGP` returned.
        ax: Where to draw. None makes a new figure.
    """
    ax = axes(ax)
    for number, field in enumerate(("learners", "points")):
        every = max(1, len(logbook) // 12)
        sizes = logbook.select("gen", field)
        ax.plot(*sizes, markevery=every, label=field.capitalize(), **series(number))
    ax.locator_params(integer=True)
    ax.set(xlabel="Generation", ylabel="In the archives of all classes", ylim=(0, None))
    ax.grid(color="0.92")
    ax.legend()
    return ax
