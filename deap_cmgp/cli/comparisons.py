"""Running, printing and saving a comparison: what `compare` and `reproduce thesis` share."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deap_cmgp.cli.console import as_table, plural, progress, say
from deap_cmgp.cli.reporting import new_figure, saving

if TYPE_CHECKING:
    import pandas as pd

    from deap_cmgp.experiments import Comparison

TABLES = RUNS, BLOCKS, T_TESTS = "runs.csv", "blocks.csv", "t-tests.csv"
VIOLINS = {"detection-rate.png": "detection_rate", "retriggers.png": "retrains"}
LABEL_COST = "labels.png"
FILES = (*TABLES, *VIOLINS, LABEL_COST)
MOST_BLOCKS_DRAWN = 11


def run_comparison(
    title: str,
    methods: dict[str, Any],
    table: pd.DataFrame,
    reference: str,
    folder: Path,
    **settings: Any,
) -> tuple[dict[str, Any], list[str]]:
    """Compare the methods, and save `FILES`. Returns the results as data and as lines."""
    from deap_cmgp.experiments import compare

    total = settings["runs"] * len(methods)
    with progress("Starting", title, total, unit="runs") as advance:
        comparison = compare(methods, table, cache=folder / ".runs", progress=advance, **settings)
    summary, tests = comparison.summary(), comparison.t_tests(reference)
    _save(comparison, tests, title, folder)
    by_block = comparison.blocks.pivot_table("detection_rate", "block", "method", sort=False)
    document = {"stream": title, "runs": settings["runs"], "reference": reference} | {
        name: json.loads(frame.to_json(orient="index", double_precision=15))
        for name, frame in (("methods", summary), ("blocks", by_block), ("p_values", tests))
    }
    sections = [
        f"{title}: means of {plural(settings['runs'], 'run')}, with 95% intervals",
        _describe_methods(summary),
        _describe_blocks("Detection rate", by_block, "{:.3f}"),
    ]
    if tests.notna().any(axis=None):
        sections.append(_describe_blocks(f"p against {reference}", tests, "{:.2g}"))
    return document, "\n\n".join(sections).split("\n")


def _describe_methods(summary: pd.DataFrame) -> str:
    rows = [
        [
            row.Index,
            f"{row.detection_rate:.3f} ± {row.interval:.3f}".removesuffix(" ± nan"),
            f"{row.label_share:.1%}",
            f"{row.alarms:.1f}",
            f"{row.retrains:.1f}",
        ]
        for row in summary.itertuples()
    ]
    return as_table(["Method", "Detection rate", "Labels", "Alarms", "Retrains"], rows)


def _describe_blocks(heading: str, table: pd.DataFrame, form: str) -> str:
    rows = [[block, *map(form.format, values)] for block, values in table.iterrows()]
    return as_table([heading, *table.columns], rows)


def _save(comparison: Comparison, tests: pd.DataFrame, title: str, folder: Path) -> None:
    from deap_cmgp.data import write_csv
    from deap_cmgp.experiments import plot_label_cost, plot_violins

    blocks = list(tests.index) if len(tests) > 1 else []
    if blocks[MOST_BLOCKS_DRAWN:]:
        say(f"The pictures show the first {MOST_BLOCKS_DRAWN} blocks; {BLOCKS} has them all.")
    panels = [None, *blocks[:MOST_BLOCKS_DRAWN]]
    columns, rows = min(3, len(panels)), -(-len(panels) // 3)
    with saving(folder) as aside:
        frames = comparison.runs, comparison.blocks, tests.reset_index()
        for name, frame in zip(TABLES, frames, strict=True):
            write_csv(aside / name, frame)
        for name, measure in VIOLINS.items():
            figure = new_figure((4.4 * columns, 3.4 * rows), title)
            for place, block in enumerate(panels, start=1):
                plot_violins(comparison, measure, block, figure.add_subplot(rows, columns, place))
            figure.savefig(aside / name)
        figure = new_figure((7, 4.2), title)
        plot_label_cost(comparison, figure.add_subplot())
        figure.savefig(aside / LABEL_COST)
