"""`deap-cmgp teach`: take labels back from a spreadsheet."""

import argparse
from dataclasses import asdict
from typing import Any

from deap_cmgp.cli import options
from deap_cmgp.cli.console import progress, report

OUTCOMES = {
    "learned": "Learned",
    "corrected": "Corrected",
    "unchanged": "Known already",
    "blank": "Left blank",
    "expired": "Not learned, since the rows have expired and the file lacks their cells",
}


def register(commands: Any) -> options.Parser:
    """Add the command's parser."""
    parser = options.add_command(
        commands,
        "teach",
        summary="teach the labels in a file of requests, of predictions, or of other rows",
        example="deap-cmgp teach flows.cmgp to-label.csv",
    )
    options.add_model_file(parser)
    options.add_file(parser)
    parser.add_argument(
        "--label", metavar="COLUMN", help="the column of labels (default: as for fit)"
    )
    return parser


def run(args: argparse.Namespace) -> None:
    """Teach the whole file, or none of it."""
    from deap_cmgp.cli.reading import note, text_options
    from deap_cmgp.labelling import Workflow

    with progress("Learning", "Learning"):
        workflow = Workflow(args.model, notify=note)
        result = workflow.teach(args.file, args.label, **text_options(args))
    summary = asdict(result)
    shown = [name for name in OUTCOMES if summary[name] or name == "learned"]
    lines = [f"{OUTCOMES[name]}: {summary[name]:,}" for name in shown]
    lines += [f"New class: {label!r}" for label in result.new_classes]
    if result.judged:
        lines.append(
            f"The model had been right on {result.right:,} of these {result.judged:,} rows. "
            "It asks about the hard ones, so that is not its accuracy."
        )
    lines += [f"Rule added: {rule}" for rule in result.rules_added]
    lines += [f"Rule removed: {rule}" for rule in result.rules_removed]
    lines.append(f"Still waiting for a label: {result.waiting:,}")
    report(summary, lines, as_object=args.json)
