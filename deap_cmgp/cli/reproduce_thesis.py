"""`deap-cmgp reproduce thesis`: the thesis's chapter 5, with the active method beside it."""

import argparse
from pathlib import Path
from typing import Any

from deap_cmgp.cli import options
from deap_cmgp.cli.comparisons import FILES, run_comparison
from deap_cmgp.cli.console import report, say
from deap_cmgp.cli.reporting import prepare_folder

SCENARIOS = ("sps", "sps-nims", "kdd")


def register(commands: Any) -> options.Parser:
    """Add the command's parser."""
    parser = options.add_command(
        commands,
        "thesis",
        summary="compare the thesis's methods, Bv-pattern and the active one on its scenarios",
        example="deap-cmgp reproduce thesis --runs 5 --jobs 2",
    )
    parser.add_argument(
        "--scenarios",
        nargs="+",
        choices=SCENARIOS,
        default=SCENARIOS,
        metavar="NAME",
        help="any of %(choices)s (default: all)",
    )
    parser.add_argument(
        "--literal", action="store_true", help="run the thesis without its repairs (slower)"
    )
    parser.add_argument(
        "--ucis",
        type=Path,
        metavar="FILE",
        help="the real UCIS flows, with a column 'kind', in place of the stand-ins",
    )
    options.add_data_option(parser)
    options.add_comparison_options(parser, folder="thesis-results")
    return parser


def run(args: argparse.Namespace) -> None:
    """Compose each scenario whose source is here, and compare the methods on it."""
    from deap_cmgp.experiments import thesis_methods
    from deap_cmgp.parallel import Pool

    streams, skipped = _compose(args)
    methods, documents, lines = thesis_methods(literal=args.literal), [], []
    with Pool(args.jobs, scheduler=args.scheduler) as pool:
        for title, table in streams.items():
            title += ", literal" * args.literal
            folder = args.out / "-".join(title.lower().replace("'", "").replace(",", "").split())
            prepare_folder(folder, FILES)
            document, text = run_comparison(
                title, methods, table, "bv-gp", folder, runs=args.runs, pool=pool, block="block"
            )
            documents.append(document)
            lines += [*text, ""]
    summary = {"literal": args.literal, "scenarios": documents, "skipped": skipped}
    report(summary, lines[:-1], as_object=args.json)


def _compose(args: argparse.Namespace) -> tuple[dict[str, Any], dict[str, str]]:
    from deap_cmgp.data import load_scenario

    if args.ucis and not args.ucis.is_file():
        raise FileNotFoundError(f"--ucis: there is no file {args.ucis}")
    streams, skipped = {}, {}
    for name in args.scenarios:
        try:
            title, table = load_scenario(name, ucis=args.ucis, data_home=args.data)
            streams[title] = table
        except OSError as error:
            skipped[name] = str(error)
            say(f"Skipped {name}, whose source is missing. {error}")
    if not streams:
        raise FileNotFoundError("no scenario has its source on this machine")
    return streams, skipped
