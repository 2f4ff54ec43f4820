"""`deap-cmgp stream`: replay a labelled file as a stream, and score it."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from deap_cmgp.cli import options
from deap_cmgp.cli.console import progress, say
from deap_cmgp.cli.reporting import prepare_folder, publish

if TYPE_CHECKING:
    from deap_cmgp.data import Table, TableReader

__all__ = ["register", "run"]

DEFAULT_TRAIN_ROWS = 1000


def register(commands: Any) -> options.Parser:
    """Add the command's parser."""
    parser = options.add_command(
        commands,
        "stream",
        summary="replay a labelled file as a stream, and score the predictions",
        example="deap-cmgp stream datasets/synthetic-flows.csv --label label --block block",
    )
    parser.add_argument("file", metavar="FILE", help="CSV, TSV or ARFF; - is standard input")
    parser.add_argument("--label", required=True, metavar="COLUMN", help="the column of classes")
    sample = parser.add_mutually_exclusive_group()
    sample.add_argument(
        "--block",
        metavar="COLUMN",
        help="train on this column's first block, and score each later block",
    )
    sample.add_argument(
        "--train",
        type=options.whole_number(1),
        metavar="ROWS",
        help=f"train on this many rows at the start (default: {DEFAULT_TRAIN_ROWS})",
    )
    options.add_out_option(parser)
    options.add_model_options(parser)
    options.add_reading_options(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    """Read the file in chunks, replay it and report."""
    settings = options.model_settings(args)

    from deap_cmgp import StreamClassifier
    from deap_cmgp.data import TableReader
    from deap_cmgp.experiments import replay

    aside = [] if args.block is None else [args.block]
    train = None if aside else args.train or DEFAULT_TRAIN_ROWS
    reading = options.reading_settings(args)
    with TableReader(args.file, label=args.label, aside=aside, **reading) as reader:
        prepare_folder(args.out, source=args.file)
        for note in reader.notes:
            say(note)
        chunks = _without_block_names(reader, args.keep + args.categorical)
        with progress("Training", "Streaming") as advance:
            model = StreamClassifier(**settings)
            report = replay(model, chunks, block=args.block, train=train, progress=advance)
    publish(report, args)


def _without_block_names(reader: TableReader, kept: list[str]) -> Iterable[Table]:
    """Leave out a column called `block`: it would tell the model when the stream changes."""
    from deap_cmgp.data.schema import find_column

    wanted = {reader.columns[find_column(name, reader.columns)] for name in kept}
    features = [feature["name"] for feature in reader.schema["features"]]
    names = [name for name in features if name.casefold() == "block" and name not in wanted]
    for name in names:
        say(f"Left out column {name!r}: score it with --block, or learn from it with --keep.")
    return (replace(chunk, features=chunk.features.drop(columns=names)) for chunk in reader)
