import csv
from itertools import product

import pandas as pd
import pytest

from deap_cmgp.data import protect_cell, read_table, restore_cell, write_csv


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\tx", "-inf"])
def test_formulas_become_text(cell):
    assert protect_cell(cell) == "'" + cell


@pytest.mark.parametrize("cell", ["-1", "-1.5e-3", "-0,5", "+2", "a=b", "'tis", ""])
def test_numbers_and_words_are_left_alone(cell):
    assert protect_cell(cell) == restore_cell(cell) == cell


def test_restoring_undoes_protecting():
    cells = ("".join(cell) for n in range(6) for cell in product("'=+-@ \t1.a", repeat=n))
    assert [cell for cell in cells if restore_cell(protect_cell(cell)) != cell] == []


def test_written_cells_are_safe_and_come_back_unchanged(tmp_path):
    notes = ["=A1", "'=A1", " x", 'a "b", c', "two\nlines", "é;=1"]
    frame = pd.DataFrame({"=size": "-1.50", "note": notes, "label": "-bad"})
    write_csv(tmp_path / "out.csv", frame)
    with open(tmp_path / "out.csv", encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[:2] == [
            ["'=size", "note", "label"],
            ["-1.50", "'=A1", "'-bad"],
        ]
    table = read_table(tmp_path / "out.csv", label="label")
    assert table.cells.to_dict("list") == frame.to_dict("list")
    assert set(table.labels) == {"-bad"}
