"""`deap-cmgp teach`: take labels back from a spreadsheet."""

import argparse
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
    from deap_cmgp.cli.answers import read_answers
    from deap_cmgp.cli.desk import Desk
    from deap_cmgp.cli.teaching import teach

    desk = Desk(args.model)
    desk.open(stream=True)
    answers = read_answers(args, desk.schema)
    with desk.locked(), progress("Learning", "Learning"):
        before = set(desk.open(stream=True).classes_.tolist())
        counts = teach(desk, answers)
        if counts["learned"] or counts["corrected"]:
            desk.commit()
    new = [label for label in desk.model.classes_.tolist() if label not in before]
    summary = {name: counts[name] for name in OUTCOMES}
    lines = [f"{OUTCOMES[name]}: {n:,}" for name, n in summary.items() if n or name == "learned"]
    lines += [f"New class: {label!r}" for label in new]
    waiting = len(desk.model.waiting_)
    lines.append(f"Still waiting for a label: {waiting:,}")
    report(summary | {"new_classes": new, "waiting": waiting}, lines, as_object=args.json)
