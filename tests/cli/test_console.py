import sys

import numba

from deap_cmgp.cli.console import COMPILING, as_table, progress


def test_progress_shows_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress("Training", "Streaming", total=10) as advance:
        assert "Training..." in capsys.readouterr().err
        advance(0)
        assert "Streaming" in capsys.readouterr().err


def test_without_a_terminal_only_compiling_is_mentioned(capsys):
    with progress("Training", "Streaming") as advance:
        advance(0)
        advance(numba.njit(lambda: 5)())
    assert capsys.readouterr() == ("", COMPILING + "\n")


def test_a_cell_cannot_steer_the_terminal():
    assert as_table(["Class"], [["\x1b[2J\né"]])[1:] == [r"\x1b[2J\né"]


def test_a_cell_that_looks_like_a_number_is_printed_as_it_is():
    table = as_table(["Class", "p"], [["007", "1e-05"], ["1.50", "0.500"]])
    assert table == ["Class      p", "007    1e-05", "1.50   0.500"]
