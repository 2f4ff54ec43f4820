"""Pictures of a `Comparison`."""

from typing import Any

from deap_cmgp.experiments.comparing import Comparison
from deap_cmgp.experiments.plots.style import Axes, as_text, axes, series


def plot_violins(
    comparison: Comparison,
    measure: str = "detection_rate",
    block: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the thesis's violin-and-box plot: each method's runs, on one block or on all.

    Args:
        comparison: What `compare` returned.
        measure: `"detection_rate"`, `"retrains"`, `"alarms"` or `"labels"`.
        block: A block's name, or None for all.
        ax: Where to draw. None makes a new figure.
    """
    scores = comparison.runs if block is None else comparison.blocks.query("block == @block")
    if scores.empty or measure not in scores:
        raise ValueError(f"the comparison has no {measure!r} for block {block!r}")
    ax, by_method = axes(ax), scores.groupby("method", sort=False)[measure]
    for place, (_, runs) in enumerate(by_method):
        values = runs.dropna().to_numpy(float)
        if len(set(values)) > 1:  # Runs that all agree have no density.
            violin: Any = ax.violinplot(values, [place], widths=0.8, showextrema=False)
            violin["bodies"][0].set(color=series(place)["color"], alpha=0.45)
        box: Any = {"medianprops": {"color": "black", "linewidth": 2}, "widths": 0.2}
        ax.boxplot(values, positions=[place], flierprops={"markersize": 3}, **box)
    names = [as_text(name, 16) for name in scores["method"].unique()]
    tilt: Any = {"rotation": 30, "ha": "right"} if len("".join(names)) > 35 else {}
    ax.set_xticks(range(len(names)), names, **tilt)
    ax.set(title="Whole stream" if block is None else as_text(block))
    ax.set(ylabel=measure.replace("_", " ").capitalize())
    if measure != "detection_rate":
        ax.locator_params(axis="y", integer=True, min_n_ticks=1)
    ax.grid(axis="y", color="0.92")
    return ax


def plot_label_cost(comparison: Comparison, ax: Axes | None = None) -> Axes:
    """Draw each run's detection rate against the labels that it used, and each method's mean.

    Args:
        comparison: What `compare` returned.
        ax: Where to draw. None makes a new figure.
    """
    ax = axes(ax)
    for number, (method, runs) in enumerate(comparison.runs.groupby("method", sort=False)):
        x, y, style = 100 * runs["label_share"], runs["detection_rate"], series(number)
        ax.scatter(x, y, s=14, alpha=0.4, linewidths=0, **style)
        ax.scatter(x.mean(), y.mean(), s=80, edgecolors="black", label=as_text(method), **style)
    ax.set_xscale("symlog", linthresh=1, linscale=0.5)
    ticks = [0, 1, 2, 5, 10, 20, 50, 100]
    ax.set_xticks(ticks, [f"{tick}%" for tick in ticks])
    ax.set(xlim=(-0.15, 130), xlabel="Labels used, share of rows", ylabel="Detection rate")
    ax.grid(color="0.92")
    ax.legend(title="Mean of runs", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax
