"""The commands that hand out labs, and grade them. Neither replaces a file."""

from argparse import Namespace

from deap_cmgp.cli.console import progress, report
from deap_cmgp.cli.options import UsageError
from deap_cmgp.course import grading
from deap_cmgp.course.labs import BUILT_IN, find_labs, students_copy


def handout(args: Namespace) -> None:
    """Write every copy, or none."""
    copies = {}
    for lab in [lab for name in args.labs or [BUILT_IN] for lab in find_labs(name)]:
        path = args.out / lab.with_suffix(".ipynb" if args.notebooks else ".py").name
        if path.exists() or path in copies:
            raise FileExistsError(f"{path} would be replaced; choose another folder")
        copies[path] = students_copy(lab, as_notebook=args.notebooks)
    args.out.mkdir(parents=True, exist_ok=True)
    for path, text in copies.items():
        path.write_text(text, "utf-8")
    report(args, {"files": list(map(str, copies))}, [f"Wrote {path}" for path in copies])


def grade(args: Namespace) -> None:
    """Write a line for each student and exercise."""
    import pandas as pd

    from deap_cmgp.data import write_csv

    lab, *others = find_labs(args.lab)
    if others:
        raise UsageError(f"{args.lab} holds several labs; grade one at a time")
    if args.out.exists():
        raise FileExistsError(f"{args.out} would be replaced; choose another name")
    submissions = grading.find_submissions(args.folder, lab)
    args.out.parent.mkdir(parents=True, exist_ok=True)
    # This also compiles what the lab needs, so that the first student's time is not spent on it.
    for name, result, problem in grading.grade(lab, lab, None):
        if result != "passed":
            raise ValueError(f"{lab} does not pass its own check of {name}. {problem}")
    lines = []
    with progress("Starting", "Grading", len(submissions), unit="submissions") as advance:
        for done, work in enumerate(submissions, start=1):
            student = work.relative_to(args.folder).as_posix()
            lines += [(student, *verdict) for verdict in grading.grade(lab, work, args.seconds)]
            advance(done)
    grades = pd.DataFrame(lines, columns=["student", "exercise", "result", "problem"])
    write_csv(args.out, grades)
    passed = int((grades["result"] == "passed").sum())
    text = f"Wrote {args.out}: {len(submissions)} submission(s) passed {passed} of {len(grades)}."
    summary = {"submissions": len(submissions), "exercises": len(grades), "passed": passed}
    report(args, summary, [text])
