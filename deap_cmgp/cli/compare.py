"""`deap-cmgp compare`: several methods on one labelled file, over many seeds."""

import argparse
from typing import Any

from deap_cmgp.cli import options
from deap_cmgp.cli.comparisons import FILES, run_comparison
from deap_cmgp.cli.console import report
from deap_cmgp.cli.reporting import prepare_folder


def register(commands: Any) -> options.Parser:
    """Add the command's parser."""
    parser = options.add_command(
        commands,
        "compare",
        summary="replay a labelled file through several methods, over many seeds",
        example="deap-cmgp compare datasets/synthetic-flows.csv --label label --block block "
        "--runs 5",
    )
    options.add_labelled_file(parser)
    options.add_sample_options(parser)
    parser.add_argument(
        "--methods",
        nargs="+",
        choices=options.METHODS,
        default=options.METHODS[::-1],
        metavar="M",
        help="any of %(choices)s (default: all)",
    )
    parser.add_argument(
        "--budget",
        nargs="+",
        type=options.share,
        metavar="B",
        help="run the active method with each of these budgets (default: 0.05)",
    )
    parser.add_argument(
        "--reference",
        metavar="M",
        help="the method to test the others against (default: bv-gp, or else the first)",
    )
    options.add_comparison_options(parser, folder="comparison")
    return parser


def run(args: argparse.Namespace) -> None:
    """Read the whole file, run what has not been run yet, and save the tables and pictures."""
    settings = _settings(args)
    reference = args.reference or ("bv-gp" if "bv-gp" in settings else next(iter(settings)))
    if reference not in settings:
        raise options.UsageError(f"--reference must be one of: {', '.join(settings)}")

    import numpy as np

    from deap_cmgp import StreamClassifier
    from deap_cmgp.cli.reading import open_labelled
    from deap_cmgp.data import concat_features
    from deap_cmgp.parallel import Pool

    aside, train = options.sample_settings(args)
    with open_labelled(args, aside) as reader:
        chunks = [(chunk.features, chunk.labels, *chunk.aside.values()) for chunk in reader]
    features, *others = zip(*chunks, strict=True)
    # No feature's name starts with a space, so these cannot be taken.
    columns = dict(zip((" label", " block"), map(np.concatenate, others), strict=False))
    table = concat_features(features).assign(**columns)
    split = {"label": " label", "block": " block" if aside else None, "train": train}

    prepare_folder(args.out, FILES, source=args.file)
    methods = {name: StreamClassifier(**keywords) for name, keywords in settings.items()}
    with Pool(args.jobs, scheduler=args.scheduler) as pool:
        result = run_comparison(
            reader.name, methods, table, reference, args.out, runs=args.runs, pool=pool, **split
        )
    report(*result, as_object=args.json)


def _settings(args: argparse.Namespace) -> dict[str, dict[str, Any]]:
    settings = {method: {"method": method} for method in args.methods}
    if args.budget and settings.pop("active", None) is None:
        raise options.UsageError("--budget binds only the active method, which --methods lacks")
    return settings | {f"active-{budget:g}": {"budget": budget} for budget in args.budget or ()}
