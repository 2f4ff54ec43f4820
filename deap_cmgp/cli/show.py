"""`deap-cmgp show`: print what a model has learned."""

import argparse
from typing import Any

from deap_cmgp.cli import options
from deap_cmgp.cli.console import as_table, plural, report


def register(commands: Any) -> options.Parser:
    """Add the command's parser."""
    parser = options.add_command(
        commands,
        "show",
        summary="print a model's team or rules, and the columns that it uses",
        example="deap-cmgp show flows.cmgp",
    )
    options.add_model_file(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    """Describe the model."""
    from deap_cmgp.labelling import Workflow

    model = Workflow(args.model).model
    # A team without rules is falsy, but still prints its starting scores.
    learned = getattr(model, "team_", getattr(model, "rules_", None) or "")
    shares = zip(
        model.preprocessor_.encoder.columns.names, model.feature_importances_.tolist(), strict=True
    )
    used = {name: share for name, share in sorted(shares, key=lambda pair: -pair[1]) if share}
    summary = {"classes": model.classes_.tolist(), "features": used, "model": str(learned)}
    lines = (str(learned) or "There are no rules yet.").split("\n")
    rows = [[name, f"{share:.1%}"] for name, share in used.items()]
    lines += ["", *as_table(["Column used", "Share"], rows).split("\n")]
    lines += ["", f"Classes: {', '.join(map(str, summary['classes']))}"]
    if hasattr(model, "state_"):
        summary |= {"rows_seen": model.state_.seen, "waiting": model.waiting_.tolist()}
        lines.append(
            f"The stream has had {plural(model.state_.seen, 'row')}; "
            f"{len(model.waiting_):,} wait for a label."
        )
        summary["examples"] = (part := model.examples_) and {
            name: value for name, value in part._asdict().items() if value == value
        }
        if limit := model.state_.limit:
            kept = f"About {limit.rate * 100:g}% of the {model.benign} rows may be flagged."
            lines.append(model.rate_in_doubt_ or kept)
    report(summary, lines, as_object=args.json)
