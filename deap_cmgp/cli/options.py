"""The parser, and the options that several commands share."""

import argparse
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

METHODS = ("active", "bv-gp", "bv-pattern", "ent", "ent-pa", "baseline")
DEFAULT_METHOD = "active"
DEFAULT_TRAIN_ROWS = 1000


class UsageError(Exception):
    """The command was typed wrongly."""


class Parser(argparse.ArgumentParser):
    """A parser that keeps its examples' line breaks, and whose errors take one line."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **settings)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see '{self.prog} --help')")


def add_command(commands: Any, name: str, summary: str, example: str) -> Parser:
    """Add a command, with what every command has: an example and `--json`."""
    parser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=f"example:\n  {example}",
    )
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    return parser


def add_out_option(parser: Parser) -> None:
    """Add `--out`, for a command that replays a stream."""
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FOLDER",
        help="save timeline.png, report.json and predictions.csv there, replacing earlier ones",
    )


def add_data_option(parser: Parser) -> None:
    """Add `--data`, for a command that needs public data."""
    parser.add_argument(
        "--data",
        type=Path,
        metavar="FOLDER",
        help="where the data is kept (default: $DEAP_CMGP_DATA, then a cache)",
    )


def add_jobs_option(parser: Parser) -> None:
    """Add `--jobs`."""
    parser.add_argument(
        "--jobs",
        type=_jobs,
        default=1,
        metavar="N",
        help="processes to use; -1 is one a core (default: 1)",
    )


def add_run_options(parser: Parser, runs: int) -> None:
    """Add the options of an experiment that is repeated over seeds."""
    parser.add_argument(
        "--runs",
        type=whole_number(1),
        default=runs,
        metavar="N",
        help="run seeds 0 to N - 1 (default: %(default)s)",
    )
    add_jobs_option(parser)
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers"
    )


def add_comparison_options(parser: Parser, folder: str) -> None:
    """Add the options of a comparison."""
    parser.add_argument(
        "--out",
        type=Path,
        default=folder,
        metavar="FOLDER",
        help="where tables, pictures and finished runs are kept (default: %(default)s)",
    )
    add_run_options(parser, runs=20)


def add_sample_options(parser: Parser) -> None:
    """Add the two ways to say where the labelled sample ends."""
    sample = parser.add_mutually_exclusive_group()
    sample.add_argument(
        "--block",
        metavar="COLUMN",
        help="train on this column's first block, and score each later block",
    )
    sample.add_argument(
        "--train",
        type=whole_number(1),
        metavar="ROWS",
        help=f"train on this many rows at the start (default: {DEFAULT_TRAIN_ROWS})",
    )


def sample_settings(args: argparse.Namespace) -> tuple[list[str], int | None]:
    """Return the column to set aside as the blocks, if any, and else the rows to train on."""
    return ([], args.train or DEFAULT_TRAIN_ROWS) if args.block is None else ([args.block], None)


def add_model_options(parser: Parser) -> None:
    """Add the options that `model_settings` reads."""
    group = parser.add_argument_group("model")
    group.add_argument(
        "--method",
        choices=METHODS,
        default=DEFAULT_METHOD,
        metavar="M",
        help="how to notice change and ask for labels: %(choices)s (default: %(default)s)",
    )
    group.add_argument(
        "--budget",
        type=share,
        metavar="B",
        help="the active method asks for at most B * (rows seen + 1000) labels (default: 0.05)",
    )
    group.add_argument(
        "--rows-per-false-alarm",
        type=whole_number(1000),
        metavar="N",
        help="the active method raises at most about one false alarm in N rows (default: 100,000)",
    )
    group.add_argument(
        "--no-examples",
        dest="examples",
        action="store_false",
        help="let only the team predict, so that all that decides can be read and exported",
    )
    group.add_argument(
        "--allowance",
        type=_allowance,
        metavar="A",
        help="each 1,000 rows pay for A retrainings of one class's rules (default: 1)",
    )
    group.add_argument("--benign", metavar="LABEL", help="the harmless class")
    group.add_argument(
        "--false-positive-rate",
        type=share,
        metavar="R",
        help="the share of benign rows that may get another label, such as 0.01",
    )
    group.add_argument(
        "--seed",
        type=whole_number(0, 2**32 - 1),
        default=0,
        metavar="N",
        help="one seed gives one result (default: %(default)s)",
    )


def model_settings(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords for `StreamClassifier`."""
    settings = {"method": args.method, "random_state": args.seed}
    for name in ("budget", "rows_per_false_alarm", "allowance"):
        if getattr(args, name) is not None and args.method != "active":
            flag = f"--{name.replace('_', '-')}"
            raise UsageError(f"{flag} binds only --method active; {args.method} would ignore it")
    if (args.benign is None) != (args.false_positive_rate is None):
        raise UsageError("give both --benign and --false-positive-rate, or neither")
    names = (
        "budget",
        "rows_per_false_alarm",
        "benign",
        "false_positive_rate",
        "examples",
        "allowance",
    )
    return settings | {name: getattr(args, name) for name in names}


def add_file(parser: Parser) -> None:
    """Add the file to read, with `--encoding` and `--decimal`."""
    parser.add_argument(
        "file", metavar="FILE", help="a table or a sensor's log; - is standard input"
    )
    parser.add_argument(
        "--encoding", metavar="NAME", help="such as cp1251 (default: told from the bytes)"
    )
    parser.add_argument(
        "--decimal",
        choices=(".", ","),
        metavar="MARK",
        help="the decimal mark, '.' or ',', if the file's numbers leave it in doubt",
    )


def add_model_file(parser: Parser) -> None:
    """Add the model to open."""
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model file, as fit writes")


def add_team_alone_option(parser: Parser) -> None:
    """Add `--team-alone`, for a command that writes a model without its rows."""
    parser.add_argument(
        "--team-alone",
        action="store_true",
        help="take the team, brought up to date, without the labelled rows that vote beside it",
    )


def add_predictions_option(parser: Parser) -> None:
    """Add `-o` and `--probabilities`."""
    parser.add_argument(
        "-o",
        "--out",
        type=Path,
        metavar="CSV",
        help="a new file for the predictions (default: standard output)",
    )
    parser.add_argument(
        "--probabilities", action="store_true", help="add a column for each class's probability"
    )


def add_labelled_file(parser: Parser) -> None:
    """Add a file with labels, and the options that `reading.open_labelled` reads."""
    add_file(parser)
    parser.add_argument("--label", required=True, metavar="COLUMN", help="the column of classes")
    group = parser.add_argument_group("columns")
    for flag, purpose in (
        ("--ignore", "leave these columns out"),
        ("--keep", "use these columns, though they look like identifiers or times"),
        ("--categorical", "read these columns as categories, though they hold numbers"),
        ("--numeric", "read these columns as quantities, though they look like ports or codes"),
    ):
        group.add_argument(
            flag, action="extend", nargs="+", default=[], metavar="COLUMN", help=purpose
        )


def whole_number(least: int, most: int | None = None) -> Callable[[str], int]:
    """An argument type for a whole number within bounds."""
    bounds = f"of {least} or more" if most is None else f"from {least} to {most}"

    def parse(text: str) -> int:
        if text.isdecimal() and least <= int(text) and (most is None or int(text) <= most):
            return int(text)
        raise argparse.ArgumentTypeError(f"expected a whole number {bounds}, not {text!r}")

    return parse


def share(text: str) -> float:
    """An argument type for a number from 0 to 1."""
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a share from 0 to 1, such as 0.05, not {text!r}")


def _allowance(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) < float("inf"):
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number of 0 or more, not {text!r}")


def _jobs(text: str) -> int:
    return -1 if text == "-1" else whole_number(1, 1024)(text)
