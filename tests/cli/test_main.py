import os
import subprocess
import sys

import pytest

from deap_cmgp.cli import main
from deap_cmgp.cli.commands import parse

NAMES = ["demo", "fit", "run", "teach", "predict", "explain", "show", "export", "share", "stream"]
NAMES += ["compare", "reproduce", "handout", "grade"]
PAPERS = [["reproduce", "xcs"], ["reproduce", "thesis"]]


@pytest.mark.parametrize("command", [[], *([name] for name in NAMES), *PAPERS])
def test_help_has_an_example(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*command, "--help"])
    assert "deap-cmgp" in capsys.readouterr().out.split("\nexample")[1]


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "deap_cmgp", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "deap_cmgp.cli" in imported
    assert not imported & {"numpy", "pandas", "sklearn", "numba", "matplotlib", "deap", "tqdm"}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "COMMAND"),
        ("stream flows.csv", "--label"),
        ("stream flows.csv --label y --block b --train 5", "not allowed with"),
        ("stream flows.csv --label y --train 0", "1 or more"),
        ("stream flows.csv --label y --method ent --budget 0.1", "only --method active"),
        ("demo --method active --budget 5", "from 0 to 1"),
        ("demo --method active --budget nan", "from 0 to 1"),
        ("demo --method magic", "bv-gp"),
        ("demo --seed -1", "whole number"),
    ],
)
def test_a_mistyped_command_gets_one_line(command, cause, capsys):
    assert main(command.split()) == 2
    out, err = capsys.readouterr()
    assert not out
    assert cause in err
    assert err.count("\n") == 1


def test_json_counts_before_or_after_the_name_of_a_paper():
    lines = "reproduce --json xcs", "reproduce xcs --json", "reproduce xcs"
    assert [parse(line.split()).json for line in lines] == [True, True, False]


def test_ctrl_c_ends_quietly(monkeypatch, capsys):
    def interrupted(args):
        raise KeyboardInterrupt

    monkeypatch.setattr("deap_cmgp.cli.replays.stream", interrupted)
    assert main(["stream", "flows.csv", "--label", "y"]) == 130
    assert capsys.readouterr().err == "deap-cmgp: interrupted\n"


def test_a_closed_pipe_ends_quietly(tmp_path):
    command = [sys.executable, "-m", "deap_cmgp", "handout", "lab1", "-o", tmp_path]
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")
