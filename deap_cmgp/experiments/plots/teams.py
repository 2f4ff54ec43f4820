"""Pictures of what a model has learned. A model is a fitted estimator, or a team."""

from typing import Any

import numpy as np
import pandas as pd

from deap_cmgp import cmgp
from deap_cmgp.experiments.plots.rules import plot_rule
from deap_cmgp.experiments.plots.style import (
    BLUE,
    Axes,
    as_text,
    axes,
    hatched,
    legend_below,
    series,
)
from deap_cmgp.rules import RuleTeam

GRID = 250  # Points along each side of a map.


def plot_gp_out(model: Any, index: int, X: Any, y: Any, ax: Axes | None = None) -> Axes:
    """Draw where one program puts each class's rows, and its wrapper. For rules, `plot_rule`.

    Args:
        model: A fitted estimator, or a team.
        index: The program's place in the team, from 0.
        X: A table as the model takes it.
        y: The label of each row.
        ax: Where to draw. None makes a new figure.
    """
    if isinstance(team := getattr(model, "team_", model), RuleTeam):
        return plot_rule(team, index, X, y, ax)
    ax, inputs = axes(ax), np.asarray(team.inputs(X), np.float32)
    outputs, wrapper = team.execute([team.programs[index]], inputs)[0], team.wrappers[[index]]
    # One wild output would squeeze all the others into a line.
    ends = [*np.quantile(outputs, [0.01, 0.99]), *wrapper.centres]
    margin = 0.1 * (max(ends) - min(ends)) or 1
    low, high = min(ends) - margin, max(ends) + margin
    for number, label in enumerate(np.unique(y)):
        counts, edges = np.histogram(outputs[np.asarray(y) == label], 50, (low, high))
        style = hatched(number)
        heights = 0.8 * counts / max(1, counts.max())
        ax.stairs(heights, edges, fill=True, alpha=0.5, label=f"Class {as_text(label)}", **style)
    line = np.union1d(np.linspace(low, high, 500), wrapper.centres).astype(np.float32)
    own = int(wrapper.labels[0])
    name = team.legend.classes[own] if team.legend and team.legend.classes else own
    ax.plot(line, wrapper.membership(line[None])[0], "k", label=f"Class {as_text(name)} program")
    ax.set(xlabel="The program's output, gpOut", ylabel="Membership; rows, scaled by class")
    ax.set(xlim=(low, high), ylim=(0, 1.05))
    legend_below(ax)
    return ax


def plot_decision_regions(
    model: Any, X: Any, y: Any, ax: Axes | None = None, *, margin: float = 0.3
) -> Axes:
    """Draw the class that a model of two numeric columns gives to every place, under the rows.

    Colours fade to white where a team of rules is in doubt, or where no program of a thesis team
    recognises the place.

    Args:
        model: A fitted estimator, or a team.
        X: A table of two numeric columns.
        y: The label of each row.
        ax: Where to draw. None makes a new figure.
        margin: How far the map reaches beyond the rows, as a share of their range.
    """
    from matplotlib.colors import to_rgba_array

    rows = np.asarray(X, float)
    if rows.ndim != 2 or rows.shape[1] != 2:
        raise ValueError(f"X must have two columns, got shape {rows.shape}")
    ax, names = axes(ax), list(getattr(X, "columns", ["x0", "x1"]))
    low, high = np.nanmin(rows, axis=0), np.nanmax(rows, axis=0)
    reach = np.where(high > low, margin * (high - low), 1)
    sides = np.linspace(low - reach, high + reach, GRID).T
    grid: Any = np.reshape(np.meshgrid(*sides), (2, -1)).T
    grid = pd.DataFrame(grid, columns=names) if isinstance(X, pd.DataFrame) else grid
    predictions = model.predict(grid)
    classes = np.union1d(y, predictions)
    colours = to_rgba_array([series(number)["color"] for number in range(len(classes))], 0.4)
    image = colours[np.searchsorted(classes, predictions)]
    if isinstance(team := getattr(model, "team_", model), cmgp.Team | RuleTeam):
        image[:, 3] *= team.vote(grid)[1]
    extent = (sides[0, 0], sides[0, -1], sides[1, 0], sides[1, -1])
    ax.imshow(image.reshape(GRID, GRID, 4), extent=extent, origin="lower", aspect="auto")
    for number, label in enumerate(classes):
        style: Any = series(number) | {"s": 18, "edgecolors": "white", "linewidths": 0.4}
        ax.scatter(*rows[np.asarray(y) == label].T, label=f"Class {as_text(label)}", **style)
    ax.set(xlabel=as_text(names[0]), ylabel=as_text(names[1]))
    ax.legend()
    return ax


def plot_feature_use(model: Any, ax: Axes | None = None, *, most: int = 15) -> Axes:
    """Draw an estimator's `feature_importances_`, for the `most` columns that it leans on.

    Args:
        model: A fitted estimator.
        ax: Where to draw. None makes a new figure.
        most: How many columns to show.
    """
    shares = pd.Series(model.feature_importances_, getattr(model, "feature_names_in_", None))
    shares = shares if hasattr(model, "feature_names_in_") else shares.add_prefix("x")
    used = shares[shares > 0].sort_values(ascending=False)
    ax, shown = axes(ax), used[:most][::-1]
    ax.barh(range(len(shown)), shown, color=BLUE)
    ax.set_yticks(range(len(shown)), [as_text(name) for name in shown.index])
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    ax.set(xlabel=f"Share of the model\n({len(used):,} of {len(shares):,} columns are read)")
    ax.grid(axis="x", color="0.92")
    return ax
