"""Pictures for reading a team of rules."""

from textwrap import wrap
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from deap_cmgp.experiments.plots.style import BLUE, VERMILION, Axes, as_text, axes, series
from deap_cmgp.rules import OneOf, RuleTeam
from deap_cmgp.rules.model import Condition, ramps
from deap_cmgp.rules.rows import Rows

REACH = 15  # An axis ends within this many of a condition's `soft` from its limits.
GRID = 400  # Points along each side of a rule's shading.


def plot_explanation(model: Any, row: Any, ax: Axes | None = None, *, most: int = 8) -> Axes:
    """Draw what each rule adds to the scores of one row, as `explain` lists it.

    Args:
        model: A fitted estimator.
        row: A table of one row, such as `X[7:8]`.
        ax: Where to draw. None makes a new figure.
        most: The most bars for a class. The lightest rules share the last.
    """
    if np.ndim(row) != 2 or len(row) != 1:
        raise ValueError(f"row must be a table of one row, such as X[7:8]; got {np.shape(row)}")
    lines, bars = model.explain(row), []
    for label, own in lines.groupby("class", sort=False):
        texts = [f"{_lines(r)}\n{_lines(v)}".strip() for r, v in own[["rule", "values"]].values]
        sizes = own["contribution"].tolist()
        if len(own) > most:
            texts[most - 1 :] = [f"{len(own) - most + 1} others"]
            sizes[most - 1 :] = [sum(sizes[most - 1 :])]
        bars.append((f"Score of class {as_text(label)}: {own['score'].iloc[0]:.3g}", texts, sizes))
    ticks = [text for _, texts, _ in bars for text in texts]
    inches = 0.5 + 0.7 * len(ticks)  # Of the bars, without the title and the legend.
    ax, first = axes(ax, (9, 1.3 + inches)), 0
    for (name, _, sizes), colour in zip(bars, (BLUE, VERMILION), strict=False):
        drawn = ax.barh(first + np.arange(len(sizes)), sizes, 0.5, color=colour, label=name)
        ax.bar_label(drawn, fmt="%+.2g", padding=3)
        first += len(sizes)
    ax.set_yticks(range(len(ticks)), ticks, fontsize=8)
    ax.axvline(0, color="k", linewidth=0.8)
    ax.use_sticky_edges = False
    ax.margins(x=0.2)
    ax.invert_yaxis()
    ax.set(xlabel="Contribution", title=f"Predicted: {as_text(lines['predicted'].iloc[0])}")
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.6 / inches), frameon=False)
    return ax


def plot_rule(model: Any, index: int, X: Any, y: Any, ax: Axes | None = None) -> Axes:
    """Draw the rows by a rule's first two conditions, shaded as far as those hold.

    A rule of one condition has the classes on its other axis. Rows that fail a third are faint,
    and those far from the rule's limits are drawn at the border.

    Args:
        model: A fitted estimator with a team of rules, or such a team.
        index: The rule's place in the print, from 0.
        X: A table as the model takes it.
        y: The label of each row.
        ax: Where to draw. None makes a new figure.
    """
    team = _rule_team(model)
    (number, rule), rows, ax = team.rules[index], team.rows(X), axes(ax, (7.5, 4.8))
    codes, labels = pd.factorize(np.asarray(y), sort=True)
    sides = [_side(condition, rows, team) for condition in rule.conditions[:2]]
    if len(sides) == 1:
        sides.append(_slots("Class", codes, list(map(as_text, labels)), np.ones(len(labels))))
    across, up = sides
    shade, extent = np.outer(up.degrees, across.degrees), (*across.ends, *up.ends)
    image = ax.imshow(shade, "Greys", vmin=0, vmax=3, extent=extent, origin="lower", aspect="auto")
    image.set_interpolation("nearest")
    undrawn = [condition.degrees(rows.values) for condition in rule.conditions[2:]]
    others = np.prod([np.ones(len(rows)), *undrawn], axis=0)
    for code, label in enumerate(labels):
        own = codes == code
        style: Any = series(code) | {"s": 12, "linewidths": 0, "clip_on": False}
        style["zorder"] = 3 - own.mean()  # The rarer classes go on top.
        ax.scatter(across.places[own], up.places[own], alpha=0.15 + 0.65 * others[own], **style)
        ax.scatter([], [], label=f"Class {as_text(label)}", **series(code))
    for axis, side in zip((ax.xaxis, ax.yaxis), sides, strict=True):
        axis.set_label_text(_lines(side.name, 50))
        if side.ticks:
            axis.set_ticks(range(len(side.ticks)), side.ticks)
    title = f"{rule.weight:+.1f} for {team.wording.label(number)} if {team.wording.rule(rule)}"
    inches = ax.bbox.width / ax.figure.dpi
    ax.set_title(_lines(title, max(30, round(13 * inches))), fontsize=10)
    ax.set(xlim=across.ends, ylim=up.ends)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax


def plot_front(model: Any, ax: Axes | None = None) -> Axes:
    """Draw the training loss against the terms, for each team on the front.

    Args:
        model: A fitted estimator with a team of rules, or such a team.
        ax: Where to draw. None makes a new figure.
    """
    terms, losses = zip(*((team.terms, team.loss) for team in _rule_team(model).front), strict=True)
    ax = axes(ax)
    ax.step(terms, losses, "o-", where="post", color=BLUE, label="Teams on the front")
    ax.plot(terms[-1], losses[-1], "*", color=VERMILION, markersize=15, label="The team in use")
    ax.set(xlabel="Terms", ylabel="Log loss on the training rows", ylim=(0, None))
    ax.locator_params("x", integer=True)
    ax.legend()
    return ax


class _Side(NamedTuple):
    """An axis: each row's place on it, and how far its condition holds from end to end."""

    name: str
    places: np.ndarray
    ends: tuple[float, float]
    degrees: np.ndarray
    ticks: list[str]


def _side(condition: Condition, rows: Rows, team: RuleTeam) -> _Side:
    if isinstance(condition, OneOf):
        name, holds = team.wording.condition(condition), condition.degrees(rows.values)
        return _slots(name, holds, ["no", "yes"], np.array([0, 1]))
    name, numbers = team.wording.subject(condition), condition.number(rows.values)
    known, soft = numbers[~np.isnan(numbers)], condition.soft
    limits = [end for end in (condition.low, condition.high) if np.isfinite(end)]
    low, high = np.quantile(known if len(known) else limits, [0.01, 0.99])
    reach = REACH * soft or np.inf
    low = np.clip(low, limits[0] - reach, limits[0] - soft)
    high = np.clip(high, limits[-1] + soft, limits[-1] + reach)
    margin = 0.05 * (high - low) or 1
    ends = low - margin, high + margin
    degrees = ramps(np.linspace(*ends, GRID), condition.low, condition.high, soft, 0.0)
    if n_missing := len(numbers) - len(known):
        name += f" (not drawn: {n_missing:,} missing)"
    return _Side(name, numbers.clip(*ends), ends, degrees, [])


def _slots(name: str, codes: np.ndarray, ticks: list[str], degrees: np.ndarray) -> _Side:
    places = codes + np.random.default_rng(0).uniform(-0.3, 0.3, len(codes))
    return _Side(name, places, (-0.5, len(ticks) - 0.5), degrees, ticks)


def _rule_team(model: Any) -> RuleTeam:
    if not isinstance(team := getattr(model, "team_", model), RuleTeam):
        raise ValueError("this picture needs a fitted team of rules, from the default preset")
    return team


def _lines(text: str, width: int = 75) -> str:
    return "\n".join(wrap(text, width, max_lines=3, placeholder=" …")).replace("$", r"\$")
