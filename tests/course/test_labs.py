import os
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from deap_cmgp.checks import CheckFailed
from deap_cmgp.cli import main
from deap_cmgp.cli.handout import without_solutions
from deap_cmgp.course.labs import read_cells, read_exercises

FOLDER = Path(__file__).parents[2] / "examples" / "labs"
every_lab = pytest.mark.parametrize("lab", sorted(FOLDER.glob("*.py")), ids=lambda lab: lab.stem)


@every_lab
def test_a_solved_lab_passes_its_checks(lab, tmp_path):
    options = {"env": os.environ | {"MPLBACKEND": "Agg"}, "cwd": tmp_path, "text": True}
    done = subprocess.run([sys.executable, lab], capture_output=True, **options)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Passed") == lab.read_text("utf-8").count("**Exercise") == 3


# Typical slips, each as a change to the solution.
SLIPS = {
    "run": [
        ("r[instruction.target], operand)", "operand, r[instruction.target])"),
        ("r[instruction.target] =", "r[0] ="),
    ],
    "is_effective": [
        ("flags[::-1]", "flags"),
        ("flags[-1] and ", ""),
        ("needed.add(instruction.operand)", "needed = {0, instruction.operand}"),
    ],
    "cxTails": [("2 <= len(child) <= 32", "True"), ("ind1[:], ind2[:] = child1, child2", "pass")],
    "sigmoid_error": [("np.mean", "np.sum"), ("-outputs", "outputs"), ("** 2", "** 1")],
    "membership": [
        ("2 * cluster.std() ** 2", "4 * cluster.std()"),
        ("std()", "std(ddof=1)"),
        ("cluster.mean()", "np.median(cluster)"),
    ],
    "is_unknown": [
        (".max(", ".sum("),
        (".max(", ".mean("),
        ("< least", "<= least"),
        ("< least", "< 0.1"),
    ],
    "dominates": [
        ("gaps.min() >= 0", "gaps.min() > 0"),
        (" and gaps.max() > 0", ""),
        ("gaps.min() >= 0", "gaps.sum() > 0"),
    ],
    "ranks": [("scores[:i].count(own)", "0"), ("scores[:i]", "scores[i + 1 :]"), ("sum(", "any(")],
    "front_share": [
        ("/ sum(on_front)", "/ len(newer)"),
        ("for other in both", "for other in older"),
    ],
    "non_dominated": [
        (" and (other > own).any()", ""),
        ("(other >= own).all() and (other > own).any()", "other.sum() > own.sum()"),
    ],
    "points_to_keep": [
        ("distinctions[:1]", "distinctions"),
        ("distinctions[:1]", "distinctions[-1:]"),
        ("kept.isdisjoint(distinctions)", "True"),
    ],
    "evaluations": [("[0, *logbook", "[*logbook"), ("(sample + ", "(100 + ")],
    "entropy": [("np.log2", "np.log"), ("-both / 2", "-1 / len(cells)")],
    "detection_rate": [
        ("set(labels)", "labels"),
        ("predictions[labels == label]", "labels[predictions == label]"),
    ],
    "matches": [("low <= value", "value"), ("low <= value", "low < value"), ("all(", "any(")],
    "updated": [
        ("abs(reward - prediction)", "(reward - prediction)"),
        ("error + beta", "error + 0.2"),
    ],
    "balanced": [("groups, copies)[", "groups)["), ("** 2", "* 3")],
    "holds": [("(end - start)", "abs(end - start)"), (", 0, 1)", ", 0, None)")],
    "newton_step": [
        ("degrees**2", "degrees"),
        ("p * (1 - p)", "p * p"),
        ("labels - p", "p - labels"),
    ],
    "front": [("other != own and ", ""), ("other[0] <= own[0]", "other[0] < own[0]")],
    "detectMine": [("> 0.18", "> 0.02"), ("> 0.18", "> 1")],
}


@every_lab
@pytest.mark.filterwarnings("ignore")
def test_every_check_fails_a_blank_answer_and_typical_slips(lab, monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: plt.close("all"))
    plt.switch_backend("Agg")
    (setup, exercises), names = read_exercises(lab), {}
    solutions = [cell.source for cell in read_cells(lab) if "BEGIN SOLUTION" in cell.source]
    with plt.rc_context():
        exec("".join(setup), names)
    for (name, check), solution in zip(exercises, solutions, strict=True):
        for wrong in [without_solutions(solution), *(solution.replace(*s) for s in SLIPS[name])]:
            exec(wrong, names)
            with pytest.raises(CheckFailed):
                exec(check, names)
                print("This was accepted:", wrong)
        exec(solution, names)  # The next exercise may call it.


def test_the_built_in_labs_need_no_path_and_notebooks_keep_their_checks(tmp_path):
    assert not main(["handout", "-o", str(tmp_path), "--notebooks"])
    notebooks = sorted(tmp_path.glob("*.ipynb"))
    assert [path.stem for path in notebooks] == sorted(lab.stem for lab in FOLDER.glob("*.py"))
    for path in notebooks:
        assert sum(cell.is_check for cell in read_cells(path)) == 3
        assert path.read_text("utf-8").count("Your code goes here") == 3


def test_a_solution_goes_however_its_markers_are_typed():
    source = "def f():\n    #begin  solution \n    return 42\n    # End Solution\nprint(f())\n"
    assert without_solutions(source) == "def f():\n    ...  # Your code goes here.\nprint(f())\n"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("a\n# BEGIN SOLUTION\nb", "line 2: this solution has no"),
        ("a\n# END SOLUTION", "line 2: .* take turns"),
        ("# BEGIN SOLUTION\n# BEGIN SOLUTION", "line 2: .* take turns"),
        ("a", "nothing to leave out"),
    ],
)
def test_a_lab_whose_solutions_might_leak_is_refused(source, cause):
    with pytest.raises(ValueError, match=cause):
        without_solutions(source)


def test_a_students_work_is_never_replaced(tmp_path):
    (tmp_path / "lab6_xcs.py").write_text("my work")
    assert main(["handout", str(FOLDER), "-o", str(tmp_path)]) == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my work"]
