"""Every command: its summary, an example, its arguments, and the function that runs it."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from deap_cmgp.cli import options
from deap_cmgp.cli.options import FILE, MODEL, MODEL_FILE, flag, option, several, whole_number

SCENARIOS = ("sps", "sps-nims", "kdd")
# With a default of its own, a paper's `--json` would undo that of `reproduce`.
JSON = flag("--json", "print the result as one JSON object", default=argparse.SUPPRESS)


class Command(NamedTuple):
    """`function` is `module:name` in this package. `analyst:run` is the command `run`."""

    function: str
    summary: str
    example: str
    options: Sequence[options.Option]


def _papers(parser: Any) -> None:
    _add(PAPERS, parser.add_subparsers(title="papers", metavar="PAPER", required=True))


COMMANDS = [
    Command(
        "replays:demo",
        "classify a synthetic stream of network flows as new attacks arrive",
        "demo --out results",
        [options.REPORT_FOLDER, MODEL],
    ),
    Command(
        "analyst:fit",
        "train a model on a labelled file",
        "fit labelled.csv --label label -o flows.cmgp",
        [
            options.LABELLED_FILE,
            option("-o --out MODEL", "the model file to write", required=True, type=Path),
            option(
                "--learner {cmgp,xcs}",
                "a team of programs, or interval rules (default: %(default)s)",
                choices=("cmgp", "xcs"),
                default="cmgp",
            ),
            flag("--force", "replace a model that has been run or taught"),
            options.JOBS,
            MODEL,
        ],
    ),
    Command(
        "analyst:run",
        "classify the next rows of the stream, and write the few to label",
        "run flows.cmgp monday.csv -o predictions.csv --requests to-label.csv",
        [
            MODEL_FILE,
            FILE,
            options.PREDICTIONS,
            option(
                "--requests CSV",
                "a new file for the rows to label (default: MODEL-to-label.csv, numbered if need "
                "be)",
                type=Path,
            ),
            option("--alarms CSV", "a new file for the alarms", type=Path),
            flag("--again", "take a file that was run before"),
        ],
    ),
    Command(
        "analyst:teach",
        "teach the labels in a file of requests, of predictions, or of other rows",
        "teach flows.cmgp to-label.csv",
        [MODEL_FILE, FILE, option("--label COLUMN", "the column of labels (default: as for fit)")],
    ),
    Command(
        "analyst:predict",
        "classify a file without changing the model",
        "predict flows.cmgp monday.csv -o predictions.csv",
        [MODEL_FILE, FILE, options.PREDICTIONS],
    ),
    Command(
        "analyst:explain",
        "show the rules that give chosen rows of a file their labels",
        "explain flows.cmgp predictions.csv --rows 812 813",
        [
            MODEL_FILE,
            FILE,
            several(
                "--rows N",
                "by the 'row' that run wrote, or in any other file by position from 0",
                type=whole_number(0),
            ),
            several(
                "--lines N",
                "by line in the file, from 1 (with neither option: the first ten rows)",
                type=whole_number(0),
            ),
        ],
    ),
    Command(
        "analyst:show",
        "print a model's team or rules, and the columns that it uses",
        "show flows.cmgp",
        [MODEL_FILE],
    ),
    Command(
        "analyst:export",
        "write the rules as a Python file that needs only the standard library",
        "export flows.cmgp --team-alone -o classifier.py",
        [
            MODEL_FILE,
            option("-o --out FILE", "a new file (default: standard output)", type=Path),
            options.TEAM_ALONE,
        ],
    ),
    Command(
        "analyst:share",
        "save a copy that can only predict and show, and holds none of your rows",
        "share flows.cmgp --team-alone -o predictor.cmgp",
        [
            MODEL_FILE,
            option("-o --out FILE", "a new file for the copy", required=True, type=Path),
            options.TEAM_ALONE,
        ],
    ),
    Command(
        "replays:stream",
        "replay a labelled file as a stream, and score the predictions",
        "stream datasets/synthetic-flows.csv --label label --block block",
        [options.LABELLED_FILE, options.SAMPLE, options.REPORT_FOLDER, MODEL],
    ),
    Command(
        "comparisons:compare",
        "replay a labelled file through several methods, over many seeds",
        "compare datasets/synthetic-flows.csv --label label --block block --runs 5",
        [
            options.LABELLED_FILE,
            options.SAMPLE,
            option(
                "--methods M",
                "any of %(choices)s (default: all)",
                nargs="+",
                choices=options.METHODS,
                default=options.METHODS[::-1],
            ),
            option(
                "--budget B",
                "run the active method with each of these budgets (default: 0.05)",
                nargs="+",
                type=options.share,
            ),
            option(
                "--reference M",
                "the method to test the others against (default: bv-gp, or else the first)",
            ),
            options.comparison("comparison"),
        ],
    ),
    Command("reproduce", "run a paper's experiments", "reproduce thesis --runs 5", [_papers]),
    Command(
        "instructor:handout",
        "copy labs without their solutions",
        "handout lab1 lab2 -o week-1 --notebooks",
        [
            option(
                "labs LAB", "lab1 to lab9 (default: all), or your own file or folder", nargs="*"
            ),
            option("-o --out FOLDER", required=True, type=Path),
            flag("--notebooks", "write .ipynb files, not scripts"),
        ],
    ),
    Command(
        "instructor:grade",
        "run a folder of students' labs, with your rights, and check each exercise",
        "grade lab2 submissions -o lab2.csv",
        [
            option("lab LAB", "your solved copy, or one of lab1 to lab9"),
            option("folder FOLDER", "scripts and notebooks", type=Path),
            option("-o --out CSV", required=True, type=Path),
            option(
                "--seconds N",
                "the time limit of each submission (default: %(default)s)",
                type=whole_number(1),
                default=120,
            ),
        ],
    ),
]

PAPERS = [
    Command(
        "comparisons:thesis",
        "compare the thesis's methods, Bv-pattern and the active one on its scenarios",
        "reproduce thesis --runs 5 --jobs 2",
        [
            option(
                "--scenarios NAME",
                "any of %(choices)s (default: all)",
                nargs="+",
                choices=SCENARIOS,
                default=SCENARIOS,
            ),
            flag("--literal", "run the thesis without its repairs (slower)"),
            option(
                "--ucis FILE",
                "the real UCIS flows, with a column 'kind', in place of the stand-ins",
                type=Path,
            ),
            options.DATA,
            options.comparison("thesis-results"),
        ],
    ),
    Command(
        "comparisons:xcs",
        "train XCS on KDD'99, and print its recall beside the paper's",
        "reproduce xcs --runs 3 --jobs 2",
        [
            option(
                "--train FILE",
                "10%% or full, the paper's (default: full if it is on this machine)",
                choices=("10%", "full"),
            ),
            option(
                "--population N",
                "the most rules (default: %(default)s)",
                type=whole_number(10),
                default=8000,
            ),
            options.DATA,
            options.seeds(30),
        ],
    ),
]


class _Parser(argparse.ArgumentParser):
    """A parser that keeps its examples' line breaks, and whose errors take one line."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **settings)

    def error(self, message: str) -> NoReturn:
        raise options.UsageError(f"{message} (see '{self.prog} --help')")


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    """Return the arguments, with the command's `function` among them."""
    parser = _Parser(
        prog="deap-cmgp",
        description="Classify a drifting stream on few labels, with a team of small programs.",
        epilog="examples:\n  deap-cmgp demo\n  deap-cmgp stream --help",
    )
    parser.set_defaults(json=False)
    _add(COMMANDS, parser.add_subparsers(title="commands", metavar="COMMAND", required=True))
    args = parser.parse_args(argv)
    if "method" in args:  # Checked here, so that a mistake does not wait for the slow imports.
        args.model_settings = options.model_settings(args)
    return args


def _add(commands: Sequence[Command], subparsers: Any) -> None:
    for function, summary, example, own in commands:
        parser = subparsers.add_parser(
            function.split(":")[-1],
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=f"example:\n  deap-cmgp {example}",
        )
        parser.set_defaults(function=function)
        for add in (JSON, *own):
            add(parser)
