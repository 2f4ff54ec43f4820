"""`deap-cmgp fit`: train a model on a labelled file."""

import argparse
from collections import Counter
from pathlib import Path
from typing import Any

from deap_cmgp.cli import options
from deap_cmgp.cli.console import percent, plural, progress, report

HELD_OUT = 5  # One row in this many, of each class.


def register(commands: Any) -> options.Parser:
    """Add the command's parser."""
    parser = options.add_command(
        commands,
        "fit",
        summary="train a model on a labelled file",
        example="deap-cmgp fit labelled.csv --label label -o flows.cmgp",
    )
    options.add_labelled_file(parser)
    parser.add_argument(
        "-o", "--out", required=True, type=Path, metavar="MODEL", help="the model file to write"
    )
    parser.add_argument(
        "--learner",
        choices=("cmgp", "xcs"),
        default="cmgp",
        help="a team of programs, or interval rules (default: %(default)s)",
    )
    parser.add_argument(
        "--force", action="store_true", help="replace a model that has been run or taught"
    )
    options.add_jobs_option(parser)
    options.add_model_options(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    """Read the file, score a model on held-out rows, and save one that has seen them all."""
    settings = options.model_settings(args)

    from sklearn.base import clone

    from deap_cmgp import StreamClassifier, XCSClassifier
    from deap_cmgp.cli.desk import Desk
    from deap_cmgp.cli.reading import read_labelled

    desk = Desk(args.out)
    _check_replaceable(desk, args)
    X, y, reader = read_labelled(args)
    estimator = XCSClassifier() if args.learner == "xcs" else None
    model = StreamClassifier(estimator, **settings, n_jobs=args.jobs)
    with progress("Training", "Training"):
        score = _held_out_score(clone(model), X, y, args.seed)
        desk.model = model.fit(X, y)
    desk.notes["schema"] = reader.schema
    with desk.locked():
        _check_replaceable(Desk(args.out), args)
        desk.commit()

    features = reader.schema["features"]
    classes = Counter(label for label in y if label is not None)
    summary = {
        "model": str(args.out),
        "rows": len(y),
        "unlabelled_rows": len(y) - classes.total(),
        "classes": dict(classes.most_common()),
        "numeric_columns": [f["name"] for f in features if f["kind"] == "numeric"],
        "text_columns": [f["name"] for f in features if f["kind"] == "text"],
        "notes": reader.notes,
        "held_out": score,
    }
    report(summary, _describe(summary), as_object=args.json)


def _check_replaceable(desk: Any, args: argparse.Namespace) -> None:
    if not args.out.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {args.out.parent} to save the model in")
    if not args.out.exists() or (args.out.is_file() and not args.out.stat().st_size):
        return
    if args.file != "-" and args.out.samefile(args.file):
        raise ValueError(f"-o would replace the input, {args.file}: choose another name")
    if args.force:
        return
    try:
        is_fresh = not desk.open(stream=True).state_.seen and set(desk.notes) == {"schema"}
    except ValueError:
        is_fresh = False
    if not is_fresh:
        raise FileExistsError(
            f"{args.out} holds work that would be lost; choose another name, or add --force"
        )


def _held_out_score(model: Any, X: Any, y: Any, seed: int) -> dict[str, Any] | None:
    import numpy as np
    import pandas as pd

    from deap_cmgp.experiments import detection_rate

    shuffled = pd.Series(y).dropna().sample(frac=1, random_state=seed)
    turns = shuffled.groupby(shuffled).cumcount() % HELD_OUT
    held = np.isin(np.arange(len(y)), turns.index[turns == HELD_OUT - 1])
    if len(set(y[held])) < 2:
        return None
    predictions = model.fit(X[~held], y[~held]).predict(X[held])
    return {
        "rows": int(held.sum()),
        "classes": len(set(y[held])),
        "detection_rate": detection_rate(y[held], predictions),
        "accuracy": float(np.mean(predictions == y[held])),
    }


def _describe(summary: dict[str, Any]) -> list[str]:
    classes, score = summary["classes"], summary["held_out"]
    counts = [f"{label} ({rows:,})" for label, rows in classes.items()]
    lines = [
        f"Read {plural(summary['rows'], 'row')}, with "
        f"{plural(len(summary['numeric_columns']), 'numeric column')} and "
        f"{plural(len(summary['text_columns']), 'text column')}.",
        f"{plural(len(classes), 'class', 'classes')}: {', '.join(counts[:30])}"
        + (", ..." if counts[30:] else ""),
    ]
    if summary["unlabelled_rows"]:
        lines.append(f"Left out {plural(summary['unlabelled_rows'], 'row')} with no label.")
    if len(classes) == 1:
        lines.append("There is only one class, so the model can only watch and ask for labels.")
    elif score is None:
        lines.append(f"No held-out score: that takes two classes of {HELD_OUT} rows or more.")
    else:
        lines.append(
            f"On {plural(score['rows'], 'held-out row')} of {score['classes']} classes: detection "
            f"rate {percent(score['detection_rate'])}, accuracy {percent(score['accuracy'])}."
        )
    return [*lines, f"Saved {summary['model']}, trained on every labelled row."]
