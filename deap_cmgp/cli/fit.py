"""`deap-cmgp fit`: train a model on a labelled file."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import Any

from deap_cmgp.cli import options
from deap_cmgp.cli.console import percent, plural, progress, report


def register(commands: Any) -> options.Parser:
    """Add the command's parser."""
    parser = options.add_command(
        commands,
        "fit",
        summary="train a model on a labelled file",
        example="deap-cmgp fit labelled.csv --label label -o flows.cmgp",
    )
    options.add_labelled_file(parser)
    parser.add_argument(
        "-o", "--out", required=True, type=Path, metavar="MODEL", help="the model file to write"
    )
    parser.add_argument(
        "--learner",
        choices=("cmgp", "xcs"),
        default="cmgp",
        help="a team of programs, or interval rules (default: %(default)s)",
    )
    parser.add_argument(
        "--force", action="store_true", help="replace a model that has been run or taught"
    )
    options.add_jobs_option(parser)
    options.add_model_options(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    """Read the file, score a model on held-out rows, and save one that has seen them all."""
    settings = options.model_settings(args)

    from deap_cmgp import StreamClassifier, XCSClassifier
    from deap_cmgp.cli.reading import column_options, note
    from deap_cmgp.labelling import Workflow

    estimator = XCSClassifier() if args.learner == "xcs" else None
    model = StreamClassifier(estimator, **settings, n_jobs=args.jobs)
    with progress("Training", "Training"):
        workflow = Workflow(args.out, notify=note)
        result = workflow.fit(args.file, model=model, force=args.force, **column_options(args))
    summary = {"model": str(args.out)} | asdict(result)
    report(summary, _describe(summary, is_limited=args.benign is not None), as_object=args.json)


def _describe(summary: dict[str, Any], *, is_limited: bool) -> list[str]:
    from deap_cmgp.labelling.fitting import HELD_OUT

    classes, score = summary["classes"], summary["held_out"]
    counts = [f"{label} ({rows:,})" for label, rows in classes.items()]
    lines = [
        f"Read {plural(summary['rows'], 'row')}, with "
        f"{plural(len(summary['numeric_columns']), 'numeric column')} and "
        f"{plural(len(summary['text_columns']), 'text column')}.",
        f"{plural(len(classes), 'class', 'classes')}: {', '.join(counts[:30])}"
        + (", ..." if counts[30:] else ""),
    ]
    if summary["unlabelled_rows"]:
        lines.append(f"Left out {plural(summary['unlabelled_rows'], 'row')} with no label.")
    if len(classes) == 1:
        lines.append("There is only one class, so the model can only watch and ask for labels.")
    elif score is None:
        lines.append(f"No held-out score: that takes two classes of {HELD_OUT} rows or more.")
    else:
        lines.append(
            f"On {plural(score['rows'], 'held-out row')} of {score['classes']} classes: detection "
            f"rate {percent(score['detection_rate'])}, accuracy {percent(score['accuracy'])}."
        )
    but = " but the benign ones that set its threshold" * is_limited
    return [*lines, f"Saved {summary['model']}, trained on every labelled row{but}."]
