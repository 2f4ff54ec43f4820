"""`deap-cmgp explain`: say why chosen rows of a file get their labels."""

import argparse
from typing import Any

from deap_cmgp.cli import options
from deap_cmgp.cli.console import report


def register(commands: Any) -> options.Parser:
    """Add the command's parser."""
    parser = options.add_command(
        commands,
        "explain",
        summary="show the rules that give chosen rows of a file their labels",
        example="deap-cmgp explain flows.cmgp predictions.csv --rows 812 813",
    )
    options.add_model_file(parser)
    options.add_file(parser)
    for flag, meaning in (
        ("--rows", "by the 'row' that run wrote, or in any other file by position from 0"),
        ("--lines", "by line in the file, from 1 (with neither option: the first ten rows)"),
    ):
        number = options.whole_number(0)
        parser.add_argument(
            flag, action="extend", nargs="+", type=number, default=[], metavar="N", help=meaning
        )
    return parser


def run(args: argparse.Namespace) -> None:
    """Print each row's label, and what each rule added to its score."""
    from deap_cmgp.cli.reading import note, text_options
    from deap_cmgp.labelling import Workflow

    workflow = Workflow(args.model, notify=note)
    reasons = workflow.explain(args.file, args.rows, args.lines, **text_options(args))
    lines = []
    for (row, line), own in reasons.groupby(["row", "line"], sort=False):
        lines.append(f"Row {row}, on line {line}: {own['predicted'].iloc[0]}")
        for label, votes in own.groupby("class", sort=False):
            lines.append(f"  The score of {label} is {votes['score'].iloc[0]:+.1f}:")
            for added, rule, values in votes[["contribution", "rule", "values"]].to_numpy():
                lines += [
                    f"    {added:+5.1f}  {rule}",
                    *[f"           here {values}"] * bool(values),
                ]
    report({"reasons": reasons.to_dict("records")}, lines, as_object=args.json)
