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
        example="deap-cmgp export flows.cmgp -o classifier.py",
    )
    options.add_model_file(parser)
    parser.add_argument(
        "-o", "--out", type=Path, metavar="FILE", help="a new file (default: standard output)"
    )
    return parser


def run(args: argparse.Namespace) -> None:
    """Write the source, or print it."""
    from deap_cmgp.labelling import Workflow

    source = Workflow(args.model).export(args.out)
    saved = f"Saved {args.out}. Its predict(row) takes a dict by column name."
    lines = [saved] if args.out else source.splitlines()
    report({"source": source}, lines, as_object=args.json)
