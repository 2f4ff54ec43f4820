"""The commands that replay one labelled stream, and score it."""

from argparse import Namespace

from deap_cmgp import StreamClassifier
from deap_cmgp.cli.console import as_json, as_table, percent, plural, progress, say
from deap_cmgp.cli.folders import drawing, prepare_folder, saving
from deap_cmgp.cli.options import column_settings, sample_settings
from deap_cmgp.data import synthetic_flows, write_csv
from deap_cmgp.experiments import Report, plot_timeline, replay
from deap_cmgp.experiments.plots.timeline import TIMELINE_INCHES
from deap_cmgp.labelling.reading import open_labelled
from deap_cmgp.rules.model import ABSENT
from deap_cmgp.rules.team import RuleTeam
from deap_cmgp.rules.wording import number_text

TIMELINE, REPORT, PREDICTIONS = FILES = ("timeline.png", "report.json", "predictions.csv")


def demo(args: Namespace) -> None:
    """Generate network flows, replay them, and print the scores and the final team."""
    model = StreamClassifier(**args.model_settings)
    prepare_folder(args.out, FILES)
    say(f"Synthetic network flows, classified by {args.method}. It is trained on normal traffic")
    say("and floods; then three new kinds of attack arrive, and one of them comes back.")
    flows = synthetic_flows(args.seed)
    with progress("Training", "Streaming", total=int((flows["block"] != "train").sum())) as advance:
        report = replay(model, flows, block="block", step=500, progress=advance)
    _publish(report, args)
    if not args.json:
        print("", *_final_team(model), sep="\n")


def _final_team(model: StreamClassifier) -> list[str]:
    """Return the team's rules without the shares and notes of its print, to fit on one screen."""
    team = model.team_
    if not isinstance(team, RuleTeam):
        return [f"The final team has {plural(len(team), 'program')}: print(model.team_) in Python."]
    lines = [
        "The final team gives each class a score, and the highest wins. A rule adds its",
        "vote, or a part of it when a number is near its limit, as the brackets show.",
        "",
    ]
    for label, score in enumerate(team.scores):
        if score != ABSENT:
            lines.append(f"{team.wording.label(label)} starts at {number_text(score.bias)}")
        for vote, conditions in score.rules:
            first, *others = map(team.wording.condition, conditions)
            lines += [f"{vote:+7.1f}  {first}", *(f"    and  {other}" for other in others)]
    return lines + ["", str(model.examples_)] * bool(model.examples_)


def stream(args: Namespace) -> None:
    """Read the file in chunks, replay it, and print the scores."""
    model = StreamClassifier(**args.model_settings)
    aside, train = sample_settings(args)
    with open_labelled(args.file, say, aside=aside, **column_settings(args)) as reader:
        prepare_folder(args.out, FILES, source=args.file)
        with progress("Training", "Streaming") as advance:
            report = replay(model, reader, block=args.block, train=train, progress=advance)
    _publish(report, args)


def _publish(report: Report, args: Namespace) -> None:
    document = as_json({"method": args.method, "seed": args.seed} | report.to_dict())
    try:
        print(document if args.json else "\n".join(_describe(report)), flush=True)
    finally:  # A closed pipe does not cost the files, nor a full disk the printed scores.
        if args.out:
            with saving(args.out) as aside, drawing(aside / TIMELINE, TIMELINE_INCHES) as figure:
                plot_timeline(report, figure.add_subplot())
                (aside / REPORT).write_text(document + "\n", encoding="utf-8")
                write_csv(aside / PREDICTIONS, report.to_frame())


def _describe(report: Report) -> list[str]:
    blocks = [
        [b.name, b.rows, percent(b.detection_rate), b.labels, b.alarms, b.retrains]
        for b in report.blocks
    ]
    classes = [
        [str(c.label), c.rows, percent(c.recall), percent(c.precision), c.false_positives]
        for c in report.classes
    ]
    lines = [
        *as_table(["Block", "Rows", "Detection rate", "Labels", "Alarms", "Retrains"], blocks),
        "",
        *as_table(["Class", "Rows", "Recall", "Precision", "False positives"], classes),
        "",
        f"Detection rate: {percent(report.detection_rate)} (mean over blocks)",
        f"Labels: {len(report.requested):,} of {report.rows:,} streamed rows "
        f"({percent(report.label_share)}), after a labelled sample of {report.train_rows:,}",
        f"Alarms: {len(report.alarms):,}",
        f"Retrains: {len(report.retrains):,}",
    ]
    if report.unlabelled_rows:
        lines.append(f"Rows with no label, not scored: {report.unlabelled_rows:,}")
    return lines
