"""`deap-cmgp predict`: classify a file, and leave the model as it is."""

import argparse
from typing import Any

from deap_cmgp.cli import options
from deap_cmgp.cli.console import plural, progress
from deap_cmgp.cli.signals import ending_cleanly


def register(commands: Any) -> options.Parser:
    """Add the command's parser."""
    parser = options.add_command(
        commands,
        "predict",
        summary="classify a file without changing the model",
        example="deap-cmgp predict flows.cmgp monday.csv -o predictions.csv",
    )
    options.add_model_file(parser)
    options.add_file(parser)
    options.add_predictions_option(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    """Write each row's prediction beside its cells."""
    from deap_cmgp.cli.desk import Desk
    from deap_cmgp.cli.reading import cells_to_copy, open_like
    from deap_cmgp.cli.sheets import FileSheet, Sheet, beside_cells, conclude

    desk = Desk(args.model)
    model, schema = desk.open(), desk.schema
    with (
        ending_cleanly(),
        FileSheet(args.out) if args.out else Sheet(as_json=args.json) as out,
        open_like(args, schema) as reader,
        progress("Reading", "Classifying") as advance,
    ):
        advance(0)
        for turn in [reader] if reader.is_file else ([chunk] for chunk in reader):
            for chunk in turn:
                ours = _verdicts(model, chunk.features)
                cells = cells_to_copy(chunk, reader)
                out.add(beside_cells(ours, cells, schema["label"], schema["columns"]))
                advance(out.rows)
            out.prepare()
            out.publish()
    conclude(out, {"rows": out.rows}, [f"Classified {plural(out.rows, 'row')}."], as_json=args.json)


def _verdicts(model: Any, X: Any) -> dict[str, Any]:
    from deap_cmgp.cli.running import verdicts

    if hasattr(model, "assess"):
        return verdicts(model.assess(X))
    votes = model.predict_proba(X)
    return {
        "prediction": model.classes_[votes.argmax(axis=1)],
        "confidence": votes.max(axis=1).round(4),
    }
