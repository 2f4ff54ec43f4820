"""The picture of one replay."""

from typing import Any

import numpy as np

from deap_cmgp.experiments.metrics import rolling_detection_rate
from deap_cmgp.experiments.plots.style import (
    BLUE,
    GREEN,
    GREY,
    VERMILION,
    Axes,
    axes,
    legend_below,
    shortened,
)
from deap_cmgp.experiments.report import Report

TIMELINE_INCHES = (10, 4.5)
_POINTS = 1000  # About one for each pixel of width.
_LETTERS = 110  # About as many as fit across the picture.
_MOST_EDGES = 100  # More would hide the curves.


def plot_timeline(report: Report, ax: Axes | None = None) -> Axes:
    """Draw a replay: rolling detection rate, block edges, alarms and labels spent.

    Args:
        report: What `replay` returned.
        ax: Where to draw. None makes a new figure.
    """
    ax = axes(ax, TIMELINE_INCHES)
    window = min(max(report.rows // 5000, 2) * 100, max(report.rows // 4, 1))
    step = max(report.rows // _POINTS, 1)
    rows, rates = rolling_detection_rate(report.labels, report.predictions, window, step)
    ax.plot(rows, rates, color=BLUE, label=f"Detection rate, last {window:,} rows")

    rows = np.linspace(0, report.rows, _POINTS + 1)
    spent = np.searchsorted(np.sort(report.requested), rows) / report.rows
    label = f"Labels spent so far ({report.label_share:.1%} of rows in all)"
    ax.plot(rows, spent, "--", color=GREEN, label=label)
    ax.fill_between(rows, spent, color=GREEN, alpha=0.12, linewidth=0)

    # Ticks in a strip of their own: hundreds of full-height lines would hide everything else.
    alarms, n = [alarm.row for alarm in report.alarms], len(report.alarms)
    ticks: Any = {"color": VERMILION, "markersize": 11, "markeredgewidth": 2 if n < 100 else 0.7}
    ax.plot(alarms, [1.055] * n, "|", label=f"Alarms ({n:,})", **ticks)

    if 1 < len(report.blocks) <= _MOST_EDGES:
        _draw_blocks(report, ax)
    ax.set(xlim=(0, report.rows), ylim=(0, 1.1), yticks=np.linspace(0, 1, 5))
    ax.set(xlabel="Rows streamed", ylabel="Detection rate, share of rows")
    ax.locator_params(axis="x", integer=True)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.grid(axis="y", color="0.92")
    legend_below(ax)
    return ax


def _draw_blocks(report: Report, ax: Axes) -> None:
    for block in report.blocks[1:]:
        ax.axvline(block.start, color=GREY, linewidth=0.8, zorder=1)
    for block in report.blocks:
        ax.annotate(
            shortened(block.name, int(_LETTERS * block.rows / report.rows) - 1),
            xy=(block.start + block.rows / 2, 1),
            xycoords=ax.get_xaxis_transform(),
            xytext=(0, 4),
            textcoords="offset points",
            horizontalalignment="center",
            fontsize="small",
            parse_math=False,  # A `$` in a block's name is only a dollar sign.
        )
