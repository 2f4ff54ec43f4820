"""The commands that compare methods over many seeds: on the user's file, or as a paper did."""

import json
import math
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deap_cmgp import StreamClassifier, data, experiments
from deap_cmgp.cli.console import as_table, plural, progress, report, say
from deap_cmgp.cli.folders import drawing, prepare_folder, saving
from deap_cmgp.cli.options import UsageError, column_settings, sample_settings
from deap_cmgp.experiments.papers import XCS_PAPER, xcs_scores
from deap_cmgp.labelling.reading import open_labelled
from deap_cmgp.parallel import Pool

RUNS, BLOCKS, T_TESTS, LABEL_COST = "runs.csv", "blocks.csv", "t-tests.csv", "labels.png"
VIOLINS = {"detection-rate.png": "detection_rate", "retriggers.png": "retrains"}
FILES = (RUNS, BLOCKS, T_TESTS, *VIOLINS, LABEL_COST)
MOST_BLOCKS_DRAWN = 11


def compare(args: Namespace) -> None:
    """Read the whole file, run what has not been run yet, and save the tables and pictures."""
    methods = {name: StreamClassifier(method=name) for name in args.methods}
    if args.budget and methods.pop("active", None) is None:
        raise UsageError("--budget binds only the active method, which --methods lacks")
    methods |= {f"active-{each:g}": StreamClassifier(budget=each) for each in args.budget or ()}
    reference = args.reference or ("bv-gp" if "bv-gp" in methods else next(iter(methods)))
    if reference not in methods:
        raise UsageError(f"--reference must be one of: {', '.join(methods)}")

    aside, train = sample_settings(args)
    with open_labelled(args.file, say, aside=aside, **column_settings(args)) as reader:
        chunks = [(chunk.features, chunk.labels, *chunk.aside.values()) for chunk in reader]
    features, *others = zip(*chunks, strict=True)
    # No feature's name starts with a space, so these cannot be taken.
    columns = dict(zip((" label", " block"), map(np.concatenate, others), strict=False))
    table = data.concat_features(features).assign(**columns)
    split = {"label": " label", "block": " block" if aside else None, "train": train}

    prepare_folder(args.out, FILES, source=args.file)
    with Pool(args.jobs, scheduler=args.scheduler) as pool:
        result = _run(reader.name, methods, table, args.runs, reference, args.out, pool, split)
    report(args, *result)


def thesis(args: Namespace) -> None:
    """Compare the methods of the thesis's chapter 5, on each scenario whose source is here."""
    if args.ucis and not args.ucis.is_file():
        raise FileNotFoundError(f"--ucis: there is no file {args.ucis}")
    streams, skipped = {}, {}
    for name in args.scenarios:
        try:
            title, table = data.load_scenario(name, ucis=args.ucis, data_home=args.data)
            streams[f"{title}, literal" if args.literal else title] = table
        except OSError as error:
            skipped[name] = str(error)
            say(f"Skipped {name}, whose source is missing. {error}")
    if not streams:
        raise FileNotFoundError("no scenario has its source on this machine")

    methods, split = experiments.thesis_methods(literal=args.literal), {"block": "block"}
    documents, lines = [], []
    with Pool(args.jobs, scheduler=args.scheduler) as pool:
        for title, table in streams.items():
            folder = args.out / "-".join(title.lower().replace("'", "").replace(",", "").split())
            prepare_folder(folder, FILES)
            document, own = _run(title, methods, table, args.runs, "bv-gp", folder, pool, split)
            documents.append(document)
            lines += ["", *own]
    report(args, {"literal": args.literal, "scenarios": documents, "skipped": skipped}, lines[1:])


def xcs(args: Namespace) -> None:
    """Run every learner of the XCS paper on KDD'99, and print its recall beside the paper's."""
    part = args.train or ("full" if data.find(data.KDD99_FILES["full"].path, args.data) else "10%")
    train = data.load_kdd99(part, distinct=True, data_home=args.data)
    test = data.load_kdd99("corrected", data_home=args.data)
    source = f"Trained on the {len(train[1]):,} distinct rows of the {part} file"
    source += "." if part == "full" else "; the paper used those of the full file."
    say(source)
    with (
        Pool(args.jobs, scheduler=args.scheduler) as pool,
        progress("Starting", "Training and testing", args.runs, unit="runs") as advance,
    ):
        scores = xcs_scores(train, test, args.runs, args.population, pool, advance)

    scores |= {name: dict(zip(data.KDD99_CLASSES, row, strict=True)) for name, row in XCS_PAPER}
    columns = [*data.KDD99_CLASSES, "cost"]
    rows = [
        [learner, *("{:.3f} ± {:.3f}".format(*row[c]) if c in row else "-" for c in columns)]
        for learner, row in scores.items()
    ]
    lines = [*as_table(["Recall on corrected", *columns], rows), ""]
    lines.append(f"{source} Mean ± standard deviation of {args.runs} run(s).")
    lines.append("A line with + is traditional XCS with that one change.")
    report(args, {"training_file": part, "runs": args.runs, "mean_and_deviation": scores}, lines)


def _run(
    title: str,
    methods: dict[str, Any],
    table: pd.DataFrame,
    runs: int,
    reference: str,
    folder: Path,
    pool: Pool,
    split: dict[str, Any],
) -> tuple[dict[str, Any], list[str]]:
    """Compare the methods, and save `FILES`. Return the results as data and as lines."""
    with progress("Starting", title, runs * len(methods), unit="runs") as advance:
        comparison = experiments.compare(
            methods, table, runs, pool=pool, cache=folder / ".runs", progress=advance, **split
        )
    summary, tests = comparison.summary(), comparison.t_tests(reference)
    _save(comparison, tests, title, folder)
    by_block = comparison.blocks.pivot_table("detection_rate", "block", "method", sort=False)
    document = {"stream": title, "runs": runs, "reference": reference}
    for name, frame in ("methods", summary), ("blocks", by_block), ("p_values", tests):
        document[name] = json.loads(frame.to_json(orient="index", double_precision=15))

    rows = []
    for name, (rate, labels, alarms, retrains, interval) in summary.iterrows():
        rate = f"{rate:.3f} ± {interval:.3f}".removesuffix(" ± nan")
        rows.append([name, rate, f"{labels:.1%}", f"{alarms:.1f}", f"{retrains:.1f}"])
    lines = [f"{title}: means of {plural(runs, 'run')}, with 95% intervals", ""]
    lines += as_table(["Method", "Detection rate", "Labels", "Alarms", "Retrains"], rows)
    lines += _describe_blocks("Detection rate", by_block, "{:.3f}")
    if tests.notna().any(axis=None):
        lines += _describe_blocks(f"p against {reference}", tests, "{:.2g}")
    return document, lines


def _describe_blocks(heading: str, table: pd.DataFrame, form: str) -> list[str]:
    rows = [[block, *map(form.format, values)] for block, values in table.iterrows()]
    return ["", *as_table([heading, *table.columns], rows)]


def _save(comparison: experiments.Comparison, tests: pd.DataFrame, title: str, out: Path) -> None:
    blocks = list(tests.index) if len(tests) > 1 else []
    if len(blocks) > MOST_BLOCKS_DRAWN:
        say(f"The pictures show the first {MOST_BLOCKS_DRAWN} blocks; {BLOCKS} has them all.")
    panels = [None, *blocks[:MOST_BLOCKS_DRAWN]]
    columns, rows = min(3, len(panels)), math.ceil(len(panels) / 3)
    with saving(out) as aside:
        data.write_csv(aside / RUNS, comparison.runs)
        data.write_csv(aside / BLOCKS, comparison.blocks)
        data.write_csv(aside / T_TESTS, tests.reset_index())
        for name, measure in VIOLINS.items():
            with drawing(aside / name, (4.4 * columns, 3.4 * rows), title) as figure:
                for place, block in enumerate(panels, start=1):
                    ax = figure.add_subplot(rows, columns, place)
                    experiments.plot_violins(comparison, measure, block, ax)
        with drawing(aside / LABEL_COST, (7, 4.2), title) as figure:
            experiments.plot_label_cost(comparison, figure.add_subplot())
