import json

import pandas as pd
import pytest

from deap_cmgp.cli import main

LAB = """# %%
CASE = 3

# %%
def double(x):
    # BEGIN SOLUTION
    return 2 * x
    # END SOLUTION

# %% tags=["check"]
assert double(CASE) == 6, "Twice 3 is 6."

# %%
def square(x):
    # BEGIN SOLUTION
    return x * x
    # END SOLUTION

# %% tags=["check"]
assert square(CASE) == 9
"""
WRONG = LAB.replace("2 * x", "x")
CELLS = [
    "%matplotlib inline\ndef double(x): return helper(x)",
    "def square(:",
    "helper = lambda x: x + x",
]
NOTEBOOK = {"cells": [{"cell_type": "code", "metadata": {}, "source": [cell]} for cell in CELLS]}
WORK = {
    "=right.py": ("\ufeff" + LAB.replace("\n", "\r\n"), ["passed", "passed"]),
    "own checks.py": (
        WRONG.replace("CASE = 3", "CASE = 6").replace("assert", "#"),
        ["failed", "passed"],
    ),
    "errors.py": ("input()\nraise SystemExit\n" + LAB, ["passed", "passed"]),
    "hangs.py": (LAB.replace("return x * x", "while True: pass"), ["passed", "timed out"]),
    "crashes.py": ("import os\nos._exit(3)\n" + LAB, ["crashed", "crashed"]),
    "zoë/lab1.ipynb": (json.dumps(NOTEBOOK), ["passed", "missing"]),
    "damaged.ipynb": ("{", ["missing", "missing"]),
}


@pytest.fixture
def arguments(tmp_path):
    (tmp_path / "lab1.py").write_text(LAB)
    others = {"zoë/lab2.py": (LAB,), "zoë/.ipynb_checkpoints/lab1.py": (LAB,)}
    for name, (text, *_) in (WORK | others).items():
        (path := tmp_path / "work" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    lab, work, out = (str(tmp_path / name) for name in ("lab1.py", "work", "grades.csv"))
    return ["grade", lab, work, "--seconds", "2", "-o", out]


def test_each_student_gets_a_result_for_each_exercise_whatever_the_others_do(arguments):
    assert main(arguments) == 0
    grades = pd.read_csv(arguments[-1])
    expected = {name.replace("=", "'="): results for name, (_, results) in WORK.items()}
    assert grades.groupby("student")["result"].agg(list).to_dict() == expected
    problems = grades.set_index(["student", "exercise"])["problem"]
    assert "Twice 3 is 6." in problems["own checks.py", "double"]
    assert "SyntaxError" in problems["zoë/lab1.ipynb", "square"]


def test_marks_are_never_replaced(arguments, tmp_path):
    (tmp_path / "grades.csv").write_text("my marks")
    assert main(arguments) == 1
    assert (tmp_path / "grades.csv").read_text() == "my marks"


@pytest.mark.parametrize(("lab", "cause"), [(WRONG, "its own check"), ("pass", "no solution")])
def test_a_lab_that_cannot_grade_is_refused(arguments, tmp_path, capsys, lab, cause):
    (tmp_path / "lab1.py").write_text(lab)
    assert main(arguments) == 1
    assert cause in capsys.readouterr().err
