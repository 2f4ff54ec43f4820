"""`deap-cmgp reproduce`: run a paper's experiments."""

import argparse
from typing import Any

from deap_cmgp.cli import options, reproduce_thesis, reproduce_xcs

PAPERS = (reproduce_thesis, reproduce_xcs)


def register(commands: Any) -> options.Parser:
    """Add the command's parser, with one of its own for each paper."""
    parser = options.add_command(
        commands,
        "reproduce",
        summary="run a paper's experiments",
        example="deap-cmgp reproduce thesis --runs 5",
    )
    papers = parser.add_subparsers(title="papers", metavar="PAPER", required=True)
    for paper in PAPERS:
        paper.register(papers).set_defaults(reproduce=paper.run)
    return parser


def run(args: argparse.Namespace) -> None:
    """Run the chosen paper's experiments."""
    args.reproduce(args)
