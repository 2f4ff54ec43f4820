"""Draw the manual's pictures again. All their data is synthetic, or bundled with scikit-learn."""

import random
from itertools import pairwise
from pathlib import Path

import matplotlib.pyplot as plt
from deap import base
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.datasets import load_wine, make_moons

from deap_cmgp import CMGPClassifier, StreamClassifier, cmgp, experiments, lgp, presets
from deap_cmgp.data import synthetic_flows

LOOPS = {
    "One generation of the default learner": {
        "sample": "draw the rows\nin doubt",
        "extend, vary": "evolve formulas\nfor the errors",
        "grow, prune": "propose larger\nand smaller rules",
        "fit": "fit the votes\nand the limits",
        "price": "keep a change\nonly if it pays",
        "archive": "keep the front of\nloss against terms",
    },
    "One turn of a stream's loop": {
        "classify, examples": "the team and the\nlabelled rows vote",
        "novelty": "how far from the\nlabelled rows?",
        "detect": "raise an alarm,\nwith no label",
        "query": "ask for a\nfew labels",
        "weigh, merge": "judge the voters;\nkeep the labels",
        "retrain": "evolve the team,\nif it is behind",
    },
}


def diagram() -> Figure:
    figure, axes = plt.subplots(2, figsize=(11, 4.2), layout="constrained")
    for ax, (title, steps), colour in zip(axes, LOOPS.items(), ("#DCEBF5", "#FBE6D6"), strict=True):
        draw_loop(ax, steps, colour)
        ax.set_title(title, loc="left", weight="bold")
    return figure


def draw_loop(ax: Axes, steps: dict[str, str], colour: str) -> None:
    ax.set(xlim=(-0.5, len(steps) - 0.5), ylim=(-1, 0.55))
    ax.axis("off")
    for x, (name, text) in enumerate(steps.items()):
        ax.add_patch(plt.Rectangle((x - 0.43, -0.5), 0.86, 1, facecolor=colour, edgecolor="0.4"))
        ax.text(x, 0.25, name, ha="center", va="center", family="monospace", weight="bold", size=9)
        ax.text(x, -0.15, text, ha="center", va="center")
    arrow, last = {"arrowstyle": "->", "shrinkA": 0, "shrinkB": 0}, len(steps) - 1
    for x, following in pairwise(range(len(steps))):
        ax.annotate("", (following - 0.43, 0), (x + 0.43, 0), arrowprops=arrow)
    ax.plot([last, last, 0], [-0.5, -0.85, -0.85], color="black", linewidth=1)
    ax.annotate("", (0, -0.5), (0, -0.85), arrowprops=arrow)


def timeline() -> Figure:
    report = experiments.replay(StreamClassifier(random_state=0), synthetic_flows(), block="block")
    return experiments.plot_timeline(report).figure


def gallery() -> Figure:
    figure, axes = plt.subplots(2, 3, figsize=(14, 8), layout="constrained")
    X, y = make_moons(400, noise=0.15, random_state=0)
    model = CMGPClassifier(random_state=0).fit(X, y)
    experiments.plot_rule(model, 0, X, y, axes[0, 0])
    experiments.plot_decision_regions(model, X, y, axes[0, 1])
    wine = CMGPClassifier(random_state=0).fit(*load_wine(return_X_y=True, as_frame=True))
    experiments.plot_feature_use(wine, axes[0, 2])

    random.seed(0)
    toolbox = base.Toolbox()
    presets.thesis(toolbox, lgp.InstructionSet(2))
    state = cmgp.Evolution(toolbox.population(100))
    _, logbook = cmgp.eaCMGP(state, toolbox, X, y, 8, verbose=False)
    experiments.plot_pareto_front(state.members()[0], ax=axes[1, 0])
    histograms = {f"Class {i}": niche.histogram for i, niche in enumerate(state.niches)}
    experiments.plot_rank_histogram(histograms, axes[1, 1])
    experiments.plot_archive_growth(logbook, axes[1, 2])
    return figure


if __name__ == "__main__":
    for draw in (diagram, timeline, gallery):
        draw().savefig(Path(__file__).with_name("pictures") / f"{draw.__name__}.png", dpi=100)
