"""`deap-cmgp export`: write a model's rules as standalone Python."""

import argparse
from pathlib import Path
from typing import Any

from deap_cmgp.cli import options
from deap_cmgp.cli.console import report


def register(commands: Any) -> options.Parser:
    """Add the command's parser."""
    parser = options.add_command(
        commands,
        "export",
        summary="write the rules as a Python file that needs only the standard library",
        example="deap-cmgp export flows.cmgp --team-alone -o classifier.py",
    )
    options.add_model_file(parser)
    parser.add_argument(
        "-o", "--out", type=Path, metavar="FILE", help="a new file (default: standard output)"
    )
    options.add_team_alone_option(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    """Write the source, or print it."""
    from deap_cmgp.cli.reading import note
    from deap_cmgp.labelling import Workflow

    source = Workflow(args.model, notify=note).export(args.out, team_alone=args.team_alone)
    saved = f"Saved {args.out}. Its predict(row) takes a dict by column name."
    lines = [saved] if args.out else source.splitlines()
    report({"source": source}, lines, as_object=args.json)
