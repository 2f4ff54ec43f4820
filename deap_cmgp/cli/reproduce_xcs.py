"""`deap-cmgp reproduce xcs`: the XCS paper's tables, on KDD'99."""

import argparse
from typing import Any

from deap_cmgp.cli import options
from deap_cmgp.cli.console import as_json, as_table, progress, say


def register(commands: Any) -> options.Parser:
    """Add the command's parser."""
    parser = options.add_command(
        commands,
        "xcs",
        summary="train XCS on KDD'99, and print its recall beside the paper's",
        example="deap-cmgp reproduce xcs --runs 3 --jobs 2",
    )
    parser.add_argument(
        "--train",
        choices=("10%", "full"),
        metavar="FILE",
        help="10%% or full, the paper's (default: full if it is on this machine)",
    )
    parser.add_argument(
        "--population",
        type=options.whole_number(10),
        default=8000,
        metavar="N",
        help="the most rules (default: %(default)s)",
    )
    options.add_data_option(parser)
    options.add_run_options(parser, runs=30)
    return parser


def run(args: argparse.Namespace) -> None:
    """Load the data, run every learner for each seed, and print the table."""
    import pandas as pd

    from deap_cmgp import data
    from deap_cmgp.experiments.xcs_paper import XCS_PAPER, xcs_runs
    from deap_cmgp.parallel import Pool

    part = args.train or ("full" if data.find(data.KDD99_FILES["full"].path, args.data) else "10%")
    train = data.load_kdd99(part, distinct=True, data_home=args.data)
    test = data.load_kdd99("corrected", data_home=args.data)
    source = f"Trained on the {len(train[1]):,} distinct rows of the {part} file"
    source += "." if part == "full" else "; the paper used those of the full file."
    say(source)
    tables = []
    with (
        Pool(args.jobs, scheduler=args.scheduler) as pool,
        progress("Starting", "Training and testing", args.runs, unit="runs") as advance,
    ):
        advance(0)
        for table in xcs_runs(train, test, args.runs, pool, args.population):
            tables.append(table)
            advance(len(tables))
    by_learner = pd.concat(tables).groupby(level=0, sort=False)
    means, deviations = by_learner.mean(), by_learner.std().fillna(0)
    results = {
        learner: dict(
            zip(means.columns, zip(row, deviations.loc[learner], strict=True), strict=True)
        )
        for learner, row in means.iterrows()
    }
    results |= {
        name: dict(zip(data.KDD99_CLASSES, row, strict=True)) for name, row in XCS_PAPER.items()
    }
    if args.json:
        print(as_json({"training_file": part, "runs": args.runs, "mean_and_deviation": results}))
        return
    rows = [
        [learner, *("{:.3f} ± {:.3f}".format(*row[c]) if c in row else "-" for c in means.columns)]
        for learner, row in results.items()
    ]
    print(as_table(["Recall on corrected", *means.columns], rows))
    print(f"\n{source} Mean ± standard deviation of {args.runs} run(s).")
    print("A line with + is traditional XCS with that one change.")
