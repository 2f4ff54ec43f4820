"""`deap-cmgp grade`: run students' work against the instructor's checks."""

import argparse
from pathlib import Path
from typing import Any

from deap_cmgp.cli import options
from deap_cmgp.cli.console import progress, report
from deap_cmgp.course.grading import find_submissions, grade
from deap_cmgp.course.labs import find_labs


def register(commands: Any) -> options.Parser:
    """Add the command's parser."""
    parser = options.add_command(
        commands,
        "grade",
        summary="run a folder of students' labs, with your rights, and check each exercise",
        example="deap-cmgp grade lab2 submissions -o lab2.csv",
    )
    parser.add_argument("lab", metavar="LAB", help="your solved copy, or one of lab1 to lab7")
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="scripts and notebooks")
    parser.add_argument("-o", "--out", required=True, type=Path, metavar="CSV")
    parser.add_argument(
        "--seconds",
        type=options.whole_number(1),
        default=120,
        metavar="N",
        help="the time limit of each submission (default: %(default)s)",
    )
    return parser


def run(args: argparse.Namespace) -> None:
    """Write a line for each student and exercise. An existing file may hold marks, so it stays."""
    import pandas as pd

    from deap_cmgp.data import write_csv

    lab, *others = find_labs(args.lab)
    if others:
        raise options.UsageError(f"{args.lab} holds several labs; grade one at a time")
    if args.out.exists():
        raise FileExistsError(f"{args.out} would be replaced; choose another name")
    submissions = find_submissions(args.folder, lab)
    args.out.parent.mkdir(parents=True, exist_ok=True)
    # This also compiles what the lab needs, so that the first student's time is not spent on it.
    for name, result, problem in grade(lab, lab, None):
        if result != "passed":
            raise ValueError(f"{lab} does not pass its own check of {name}. {problem}")
    lines = []
    with progress("Starting", "Grading", len(submissions), unit="submissions") as advance:
        for done, work in enumerate(submissions, start=1):
            student = work.relative_to(args.folder).as_posix()
            lines += [(student, *verdict) for verdict in grade(lab, work, args.seconds)]
            advance(done)
    grades = pd.DataFrame(lines, columns=["student", "exercise", "result", "problem"])
    write_csv(args.out, grades)
    passed = int((grades["result"] == "passed").sum())
    text = f"Wrote {args.out}: {len(submissions)} submission(s) passed {passed} of {len(grades)}."
    summary = {"submissions": len(submissions), "exercises": len(grades), "passed": passed}
    report(summary, [text], as_object=args.json)
