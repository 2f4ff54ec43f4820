"""The commands' options, and the keywords that they stand for in Python."""

import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

METHODS = ("active", "bv-gp", "bv-pattern", "ent", "ent-pa", "baseline")
DEFAULT_TRAIN_ROWS = 1000

Option = Callable[[Any], object]
"""Adds one or more arguments to a parser."""


class UsageError(Exception):
    """The command was typed wrongly."""


def option(usage: str, meaning: str | None = None, **settings: Any) -> Option:
    """Declare an argument by its names and then its value's placeholder, as in `-o --out FILE`."""
    *names, metavar = usage.split()
    return lambda parser: parser.add_argument(*names, metavar=metavar, help=meaning, **settings)


def flag(name: str, meaning: str, **settings: Any) -> Option:
    """Declare an option that takes no value."""
    settings = {"action": "store_true"} | settings
    return lambda parser: parser.add_argument(name, help=meaning, **settings)


def several(usage: str, meaning: str, **settings: Any) -> Option:
    """Declare an option that takes a list, and may be repeated."""
    return option(usage, meaning, action="extend", nargs="+", default=[], **settings)


def group(*options: Option, title: str = "", exclusive: bool = False) -> Option:
    """Join options. The help lists them under `title`; of exclusive ones, only one may be given."""

    def add_to(parser: Any) -> None:
        parser = parser.add_argument_group(title) if title else parser
        parser = parser.add_mutually_exclusive_group() if exclusive else parser
        for add in options:
            add(parser)

    return add_to


def whole_number(least: int, most: int | None = None) -> Callable[[str], int]:
    """An argument type for a whole number within bounds."""
    bounds = f"of {least} or more" if most is None else f"from {least} to {most}"

    def parse(text: str) -> int:
        if text.isdecimal() and least <= int(text) and (most is None or int(text) <= most):
            return int(text)
        raise ArgumentTypeError(f"expected a whole number {bounds}, not {text!r}")

    return parse


def number(most: float, expected: str) -> Callable[[str], float]:
    """An argument type for a number from 0 to `most`."""

    def parse(text: str) -> float:
        with suppress(ValueError):
            if 0 <= float(text) <= most:
                return float(text)
        raise ArgumentTypeError(f"expected {expected}, not {text!r}")

    return parse


share = number(1, "a share from 0 to 1, such as 0.05")

MODEL_FILE = option("model MODEL", "a model file, as fit writes", type=Path)
FILE = group(
    option("file FILE", "a table or a sensor's log; - is standard input"),
    option("--encoding NAME", "such as cp1251 (default: told from the bytes)"),
    option(
        "--decimal MARK",
        "the decimal mark, '.' or ',', if the file's numbers leave it in doubt",
        choices=(".", ","),
    ),
)
COLUMNS = group(
    several("--ignore COLUMN", "leave these columns out"),
    several("--keep COLUMN", "use these columns, though they look like identifiers or times"),
    several("--categorical COLUMN", "read these columns as categories, though they hold numbers"),
    several(
        "--numeric COLUMN", "read these columns as quantities, though they look like ports or codes"
    ),
    title="columns",
)
LABELLED_FILE = group(
    FILE, option("--label COLUMN", "the column of classes", required=True), COLUMNS
)
SAMPLE = group(
    option("--block COLUMN", "train on this column's first block, and score each later block"),
    option(
        "--train ROWS",
        f"train on this many rows at the start (default: {DEFAULT_TRAIN_ROWS})",
        type=whole_number(1),
    ),
    exclusive=True,
)
MODEL = group(
    option(
        "--method M",
        "how to notice change and ask for labels: %(choices)s (default: %(default)s)",
        choices=METHODS,
        default="active",
    ),
    option(
        "--budget B",
        "the active method asks for at most B * (rows seen + 1000) labels (default: 0.05)",
        type=share,
    ),
    option(
        "--rows-per-false-alarm N",
        "the active method raises at most about one false alarm in N rows (default: 100,000)",
        type=whole_number(1000),
    ),
    flag(
        "--no-examples",
        "let only the team predict, so that all that decides can be read and exported",
        dest="examples",
        action="store_false",
    ),
    option(
        "--allowance A",
        "each 1,000 rows pay for A retrainings of one class's rules (default: 1)",
        type=number(sys.float_info.max, "a number of 0 or more"),
    ),
    option("--benign LABEL", "the harmless class"),
    option(
        "--false-positive-rate R",
        "the share of benign rows that may get another label, such as 0.01",
        type=share,
    ),
    option(
        "--seed N",
        "one seed gives one result (default: %(default)s)",
        type=whole_number(0, 2**32 - 1),
        default=0,
    ),
    title="model",
)
PREDICTIONS = group(
    option("-o --out CSV", "a new file for the predictions (default: standard output)", type=Path),
    flag("--probabilities", "add a column for each class's probability"),
)
TEAM_ALONE = flag(
    "--team-alone",
    "take the team, brought up to date, without the labelled rows that vote beside it",
)
REPORT_FOLDER = option(
    "--out FOLDER",
    "save timeline.png, report.json and predictions.csv there, replacing earlier ones",
    type=Path,
)
DATA = option(
    "--data FOLDER", "where the data is kept (default: $DEAP_CMGP_DATA, then a cache)", type=Path
)
JOBS = option(
    "--jobs N",
    "processes to use; -1 is one a core (default: 1)",
    type=lambda text: -1 if text == "-1" else whole_number(1, 1024)(text),
    default=1,
)


def seeds(runs: int) -> Option:
    """The options of an experiment that is repeated, by default `runs` times."""
    meaning = "run seeds 0 to N - 1 (default: %(default)s)"
    return group(
        option("--runs N", meaning, type=whole_number(1), default=runs),
        JOBS,
        option("--scheduler ADDRESS", "run on this Dask scheduler's workers"),
    )


def comparison(folder: str) -> Option:
    """The options of a comparison, which by default saves in `folder`."""
    meaning = "where tables, pictures and finished runs are kept (default: %(default)s)"
    return group(option("--out FOLDER", meaning, type=Path, default=folder), seeds(20))


def model_settings(args: Namespace) -> dict[str, Any]:
    """Return the keywords for `StreamClassifier`."""
    active_only = _values(args, "budget", "rows_per_false_alarm", "allowance")
    for name, value in active_only.items():
        if value is not None and args.method != "active":
            typed = f"--{name.replace('_', '-')}"
            raise UsageError(f"{typed} binds only --method active; {args.method} would ignore it")
    if (args.benign is None) != (args.false_positive_rate is None):
        raise UsageError("give both --benign and --false-positive-rate, or neither")
    others = _values(args, "method", "examples", "benign", "false_positive_rate")
    return {"random_state": args.seed, **active_only, **others}


def sample_settings(args: Namespace) -> tuple[list[str], int | None]:
    """Return the column to set aside as the blocks, if any, and else the rows to train on."""
    return ([], args.train or DEFAULT_TRAIN_ROWS) if args.block is None else ([args.block], None)


def text_settings(args: Namespace) -> dict[str, Any]:
    """Return the keywords that say how any file's text is read."""
    return _values(args, "decimal", "encoding")


def column_settings(args: Namespace) -> dict[str, Any]:
    """Return the keywords that say how a labelled file is read."""
    return _values(args, "label", "ignore", "keep", "categorical", "numeric") | text_settings(args)


def _values(args: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names}
