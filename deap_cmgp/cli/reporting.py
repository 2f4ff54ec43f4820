"""Printing the report of a replay, and saving results in a folder."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import TYPE_CHECKING

from deap_cmgp.cli.console import as_json, as_table, percent, say

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from deap_cmgp.experiments import Report


TIMELINE, REPORT, PREDICTIONS = FILES = ("timeline.png", "report.json", "predictions.csv")


def prepare_folder(folder: Path | None, files: Iterable[str], source: str | None = None) -> None:
    """Find out before a long run, not after it, whether its results can be saved."""
    if folder is None:
        return
    for path in (folder / name for name in files):
        if source and source != "-" and path.exists() and path.samefile(source):
            raise ValueError(f"--out would replace the input, {source}: choose another folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise OSError(f"cannot use {folder} as the --out folder: {error.strerror}") from error


@contextmanager
def saving(folder: Path) -> Iterator[Path]:
    """Yield a place to write files, and then move them to `folder`, so none is half-written."""
    with TemporaryDirectory(dir=folder) as aside:
        yield Path(aside)
        names = sorted(path.name for path in Path(aside).iterdir())
        for name in names:
            Path(aside, name).replace(folder / name)
    say(f"Saved {', '.join(names)} in {folder}")


def new_figure(inches: tuple[float, float], title: str = "") -> Figure:
    """Return a figure that needs no display, unlike one made by pyplot."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=inches, dpi=150, layout="constrained")
    if title:
        figure.suptitle(title, parse_math=False)
    return figure


def publish(report: Report, args: argparse.Namespace) -> None:
    """Print the report and save it, as `--json` and `--out` ask."""
    document = as_json({"method": args.method, "seed": args.seed} | report.to_dict())
    try:
        print(document if args.json else describe(report), flush=True)
    finally:  # A closed pipe does not cost the files, nor a full disk the printed scores.
        if args.out:
            _save(report, document, args.out)


def describe(report: Report) -> str:
    """The report as text: its blocks, its classes, and the totals."""
    return "\n\n".join([_blocks(report), _classes(report), _totals(report)])


def _blocks(report: Report) -> str:
    return as_table(
        ["Block", "Rows", "Detection rate", "Labels", "Alarms", "Retrains"],
        [
            [b.name, b.rows, percent(b.detection_rate), b.labels, b.alarms, b.retrains]
            for b in report.blocks
        ],
    )


def _classes(report: Report) -> str:
    return as_table(
        ["Class", "Rows", "Recall", "Precision", "False positives"],
        [
            [str(c.label), c.rows, percent(c.recall), percent(c.precision), c.false_positives]
            for c in report.classes
        ],
    )


def _totals(report: Report) -> str:
    lines = [
        f"Detection rate: {percent(report.detection_rate)} (mean over blocks)",
        f"Labels: {len(report.requested):,} of {report.rows:,} streamed rows "
        f"({percent(report.label_share)}), after a labelled sample of {report.train_rows:,}",
        f"Alarms: {len(report.alarms):,}",
        f"Retrains: {len(report.retrains):,}",
    ]
    if report.unlabelled_rows:
        lines.append(f"Rows with no label, not scored: {report.unlabelled_rows:,}")
    return "\n".join(lines)


def _save(report: Report, document: str, folder: Path) -> None:
    from deap_cmgp.data import write_csv
    from deap_cmgp.experiments.plots import TIMELINE_INCHES, plot_timeline

    figure = new_figure(TIMELINE_INCHES)
    plot_timeline(report, figure.add_subplot())
    with saving(folder) as aside:
        figure.savefig(aside / TIMELINE)
        (aside / REPORT).write_text(document + "\n", encoding="utf-8")
        write_csv(aside / PREDICTIONS, report.to_frame())
