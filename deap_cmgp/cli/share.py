"""`deap-cmgp share`: save a model's predictor, without the rows that it remembers."""

import argparse
from pathlib import Path
from typing import Any

from deap_cmgp.cli import options
from deap_cmgp.cli.console import report


def register(commands: Any) -> options.Parser:
    """Add the command's parser."""
    parser = options.add_command(
        commands,
        "share",
        summary="save a copy that can only predict and show, and holds none of your rows",
        example="deap-cmgp share flows.cmgp --team-alone -o predictor.cmgp",
    )
    options.add_model_file(parser)
    parser.add_argument(
        "-o", "--out", required=True, type=Path, metavar="FILE", help="a new file for the copy"
    )
    options.add_team_alone_option(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    """Write the copy."""
    from deap_cmgp.cli.reading import note
    from deap_cmgp.labelling import Workflow

    Workflow(args.model, notify=note).share(args.out, team_alone=args.team_alone)
    line = f"Saved {args.out}, which can predict and show, and holds none of the model's rows."
    report({"model": str(args.out)}, [line], as_object=args.json)
