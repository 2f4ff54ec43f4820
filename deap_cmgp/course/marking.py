"""The process that runs one submission: `python -m deap_cmgp.course.marking LAB WORK RESULTS`.

Each verdict is written at once, as a line of JSON, so that a later hang or crash loses none.
"""

import ast
import json
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from deap_cmgp.course.labs import Exercise, read_cells, read_exercises

_MAGIC = re.compile(r"(?m)^(\s*)[%!][%\w].*")  # Such as `%matplotlib inline`.


def mark(lab: Path, work: Path, results: Path) -> None:
    """Run the student's cells, and the lab's own checks on the functions that they define."""
    setup, exercises = read_exercises(lab)
    instructor: dict[str, Any] = {"__name__": "lab"}
    for source in setup:
        exec(source, instructor)
    sys.modules["__main__"] = ModuleType("__main__")
    student, errors = vars(sys.modules["__main__"]), []

    def note(exercise: Exercise, result: str, problem: str) -> None:
        with results.open("a", encoding="utf-8") as file:
            print(json.dumps([exercise.name, result, problem]), file=file)

    try:
        cells = read_cells(work)
    except (ValueError, KeyError, TypeError, SyntaxError) as error:
        cells, errors = [], [f"The file cannot be read: {_described(error)}"]
    unchecked = list(exercises)
    for cell in cells:
        errors += _run(cell.source, student)
        for exercise in [each for each in unchecked if each.name in student]:
            note(exercise, *_verdict(exercise, instructor, student))
            unchecked.remove(exercise)
    for exercise in exercises:  # A later cell may have changed a function, or defined its helper.
        if exercise.name in student:
            note(exercise, *_verdict(exercise, instructor, student))
        else:
            note(exercise, "missing", errors[0] if errors else "It is not defined.")


def _run(source: str, names: dict[str, Any]) -> list[str]:
    """Run every statement, even after one that fails, and return the errors."""
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError) as error:
        plain = _MAGIC.sub(r"\1pass", source)
        return _run(plain, names) if plain != source else [_described(error)]
    errors = []
    for statement in statements:
        try:
            exec(compile(ast.Module([statement], []), "submission", "exec"), names)
        except (Exception, SystemExit) as error:
            errors.append(_described(error))
    return errors


def _verdict(exercise: Exercise, lab: dict[str, Any], student: dict[str, Any]) -> tuple[str, str]:
    try:
        exec(exercise.check, lab | {exercise.name: student[exercise.name]})
    except (Exception, SystemExit) as error:
        return "failed", _described(error)
    return "passed", ""


def _described(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:500]


if __name__ == "__main__":
    mark(*map(Path, sys.argv[1:]))
