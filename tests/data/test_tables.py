"""Columns: naming them, typing them, leaving them out, and finding them again in another file."""

import json

import numpy as np
import pandas as pd
import pytest

from deap_cmgp.data import MAX_CLASSES, TableReader, read_table
from deap_cmgp.data.reading.contents import SAMPLE_ROWS


@pytest.fixture
def save(tmp_path):
    def write(*lines):
        path = tmp_path / "table.csv"
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return path

    return write


def test_a_table_has_features_labels_cells_and_lines(save):
    path = save("size,proto,Label,block", "1.50,tcp, ok ,01", "", "?,,bad,02")
    table = read_table(path, label="label", aside=["BLOCK"])
    assert table.features.dtypes.tolist() == [np.float64, "category"]
    np.testing.assert_array_equal(table.features["size"], [1.5, np.nan])
    assert table.features["proto"].tolist() == ["tcp", np.nan]
    assert table.labels.tolist() == ["ok", "bad"]
    assert table.aside["BLOCK"].tolist() == ["01", "02"]
    assert table.cells.iloc[0].tolist() == ["1.50", "tcp", "ok ", "01"]
    assert table.lines.tolist() == [2, 4]
    assert read_table(path).labels is None


def test_a_whole_number_is_one_class_in_any_format(save):
    reader = TableReader(
        save("x,y", "1,1", "2,0.0", "3,1.00", "4,0", "5,01"), label="y", chunk_rows=2
    )
    assert [label for chunk in reader for label in chunk.labels] == ["1", "0.0", "1", "0.0", "01"]


def test_notes_name_a_unit_and_a_column_that_has_gone_empty(save):
    first = read_table(save("a,b,p", *(f"{i % 3},{i % 5},{i}.5 hPa" for i in range(30))))
    assert "'p': its numbers are written with a unit" in first.notes[0]
    later = read_table(save("a,b", *["1,"] * 30), schema=first.schema)
    assert later.notes == ["Column 'b' was learned from, but starts with only gaps."]


def test_labels_stay_as_written(save):
    path = save("x,y", "1,NA", "2,None", "3,007", "4,", "5,?", "6,1.0")
    assert read_table(path, label="y").labels.tolist() == ["NA", "None", "007", None, None, "1.0"]


@pytest.mark.parametrize("gap", ["", "?", "NA", "n/a", "NaN", "inf", "-Infinity", "1e999"])
def test_gaps_and_infinities_are_nan(save, gap):
    table = read_table(save("x,y", "1,a", f"{gap},b"), label="y")
    np.testing.assert_array_equal(table.features["x"], [1, np.nan])


def test_none_is_a_category_and_spreadsheet_spellings_are_not_new_ones(save):
    path = save("plan,flag,code", "none,True,6", "half,TRUE,6.0")
    features = read_table(path, categorical="code").features
    assert features.to_numpy().tolist() == [["none", "true", "6"], ["half", "true", "6"]]


def test_values_that_differ_only_by_case_get_a_note(save):
    table = read_table(save("x,proto", "1,tcp", "2,TCP"))
    assert table.features["proto"].tolist() == ["tcp", "TCP"]
    assert "'tcp' and 'TCP'" in table.notes[0]


@pytest.mark.parametrize("row", [0, 3, SAMPLE_ROWS + 5])
def test_a_stray_word_is_reported_with_its_place(save, row):
    rows = [f"{i % 7},a" for i in range(SAMPLE_ROWS + 10)]
    rows[row] = "oops,a"
    with pytest.raises(ValueError, match=rf"table.csv: line {row + 2}, column 'x': 'oops'"):
        read_table(save("x,y", *rows))


def test_columns_that_start_empty_are_typed_by_their_later_values(save):
    rows = ["1,,,"] * (SAMPLE_ROWS + 10) + ["1,2.5,tcp,"]
    with TableReader(save("x,number,word,never", *rows), chunk_rows=3000) as reader:
        first, last = reader
    assert first.features.dtypes.tolist() == [np.float64, np.float64, "category"]
    assert last.features.iloc[-1].tolist() == [1, 2.5, "tcp"]
    assert reader.notes == ["Left out column 'never': it has only gaps."]


@pytest.mark.parametrize("chunk_rows", [1, 7, 100])
def test_chunks_add_up_to_what_pandas_reads(tmp_path, chunk_rows):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=30), "word": ["a"] * 20 + ["5"] * 10})
    frame.to_csv(tmp_path / "t.csv", index=False)
    with TableReader(tmp_path / "t.csv", chunk_rows=chunk_rows) as reader:
        chunks = [chunk.features for chunk in reader]
    assert max(map(len, chunks)) == min(chunk_rows, 30)
    assert pd.concat(chunks).to_numpy().tolist() == frame.to_numpy().tolist()


@pytest.mark.parametrize(
    ("name", "cell", "reason"),
    [
        ("", lambda i: i * i, "row index"),
        ("ID", lambda i: i * i, "row index"),
        ("n", lambda i: i + 5, "row index"),
        ("when", lambda i: f"16/02/2018 01:{i % 3}0:37", "timestamp"),
        ("when", lambda i: f"2018-02-1{i % 3}T01:47:37Z", "timestamp"),
        ("when", lambda i: f"1{i % 3}.02.2018", "timestamp"),
        ("ts", lambda i: 1518745657.5 + i % 3, "timestamp"),
        ("source", lambda i: f"192.0.2.{i % 3}", "network address"),
        ("uid", lambda i: f"C{i}x", "identifier"),
    ],
)
def test_columns_that_name_rows_are_left_out_unless_kept(save, name, cell, reason):
    path = save(f"{name},x", *(f"{cell(i)},{i % 4}" for i in range(40)))
    table = read_table(path)
    assert list(table.features) == ["x"]
    assert reason in table.notes[0]
    assert read_table(path, keep=[1]).features.shape == (40, 2)


def test_columns_are_named_by_position_in_a_file_without_a_header(save):
    table = read_table(save("0,tcp,ok,20", "5,udp,bad,15"), label="-2", ignore=[4])
    assert table.features.to_dict("list") == {"column 1": [0, 5], "column 2": ["tcp", "udp"]}
    assert table.labels.tolist() == ["ok", "bad"]


def test_a_repeated_name_gives_two_features_but_never_a_leaked_label(save):
    path = save("a,a,b", "1,2,3")
    assert list(read_table(path).features) == ["a", "a (2)", "b"]
    assert list(read_table(path, ignore="a").features) == ["b"]
    with pytest.raises(ValueError, match="columns 1 and 2 are both called 'a'"):
        read_table(path, label="a")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "lable"}, "no column 'lable' .did you mean 'label'"),
        ({"label": 0}, "position from 1 to 2"),
        ({"label": "label", "ignore": [2]}, "both 'label' and 'ignore'"),
        ({"label": "label", "ignore": ["x"]}, "no column is left"),
        ({"chunk_rows": 0}, "chunk_rows"),
        ({"decimal": ";"}, "decimal"),
    ],
)
def test_bad_options_are_named(save, options, message):
    with pytest.raises(ValueError, match=message):
        read_table(save("x,label", "1,a"), **options)


@pytest.mark.parametrize(
    "lines",
    [
        ["extra;PROTO; src bytes", "x;6;2,5"],
        ["2.5,ok,6"],
        ["2.5,6"],
    ],
)
def test_a_schema_gives_the_same_features_from_another_file(save, lines):
    first = read_table(save("src_bytes,y,proto", "1,ok,tcp"), label="y")
    schema = json.loads(json.dumps(first.schema))
    features = read_table(save(*lines), schema=schema).features
    assert list(features.to_dict("list").items()) == [("src_bytes", [2.5]), ("proto", ["6"])]


def test_a_schema_names_what_is_missing(save):
    schema = read_table(save("x,X,z", "1,2,3")).schema
    assert read_table(save("z,X,x", "3,2,1"), schema=schema).features.iloc[0].tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="missing: 'X', 'z'"):
        read_table(save("x,w", "1,2"), schema=schema)


def test_too_many_classes_are_refused(save):
    path = save("x,y", *(f"1,c{i}" for i in range(MAX_CLASSES + 1)))
    with pytest.raises(ValueError, match="limit of 1,000"):
        list(TableReader(path, label="y", chunk_rows=100))


def test_a_later_file_may_spell_a_category_otherwise_but_twins_stay_apart(tmp_path):
    (tmp_path / "first.csv").write_text("size,kind\n1,tcp\n5,Web\n2,web\n")
    (tmp_path / "later.csv").write_text("size,kind\n1,TCP\n5,tcp.\n2,Web\n3,web\n4,\n")
    later = read_table(tmp_path / "later.csv", schema=read_table(tmp_path / "first.csv").schema)
    assert later.features["kind"].tolist()[:4] == ["tcp", "tcp", "Web", "web"]
    assert later.features["kind"].isna().tolist() == [False] * 4 + [True]
