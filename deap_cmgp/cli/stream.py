"""`deap-cmgp stream`: replay a labelled file as a stream, and score it."""

import argparse
from typing import Any

from deap_cmgp.cli import options
from deap_cmgp.cli.console import progress
from deap_cmgp.cli.reporting import FILES, prepare_folder, publish


def register(commands: Any) -> options.Parser:
    """Add the command's parser."""
    parser = options.add_command(
        commands,
        "stream",
        summary="replay a labelled file as a stream, and score the predictions",
        example="deap-cmgp stream datasets/synthetic-flows.csv --label label --block block",
    )
    options.add_labelled_file(parser)
    options.add_sample_options(parser)
    options.add_out_option(parser)
    options.add_model_options(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    """Read the file in chunks, replay it and report."""
    settings = options.model_settings(args)

    from deap_cmgp import StreamClassifier
    from deap_cmgp.cli.reading import open_labelled
    from deap_cmgp.experiments import replay

    aside, train = options.sample_settings(args)
    with open_labelled(args, aside) as reader:
        prepare_folder(args.out, FILES, source=args.file)
        with progress("Training", "Streaming") as advance:
            model = StreamClassifier(**settings)
            report = replay(model, reader, block=args.block, train=train, progress=advance)
    publish(report, args)
