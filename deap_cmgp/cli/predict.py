"""`deap-cmgp predict`: classify a file, and leave the model as it is."""

import argparse
from typing import Any

from deap_cmgp.cli import options
from deap_cmgp.cli.console import plural, progress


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
    from deap_cmgp.cli.printing import PrintedOutput, conclude
    from deap_cmgp.cli.reading import note
    from deap_cmgp.labelling import Workflow
    from deap_cmgp.labelling.signals import ending_cleanly

    workflow = Workflow(args.model, notify=note)
    out = args.out or PrintedOutput(as_json=args.json)
    with ending_cleanly(), progress("Reading", "Classifying") as advance:
        rows = workflow.predict(args.file, out, decimal=args.decimal, progress=advance).rows
    conclude(out, {"rows": rows}, [f"Classified {plural(rows, 'row')}."], as_json=args.json)
