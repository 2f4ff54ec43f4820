"""One table, saved in the ways that people save it."""

import bz2
import gzip
import io
import lzma
import os
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from deap_cmgp.data import MAX_COLUMNS, MAX_LINE_LENGTH, TableReader, read_table
from deap_cmgp.data.reading import source

HEADER = "size,rate,place,label\n"
ROWS = "1200,0.5,café,ok\n7,1.25,Köln,bad\n3,2,café,ok\n"
CLEAN = HEADER + ROWS
EXPECTED = [[1200, 0.5, "café"], [7, 1.25, "Köln"], [3, 2, "café"]]
ARFF = """% A comment
@RELATION flows
@attribute\t'flow size'\tINTEGER
@attribute seen date "yyyy-MM-dd"
@attribute code {6, 17}
@attribute class {ok,'very bad'}
@data
1.5, 2020-01-02, 6, ok
% Another
?, 2020-01-03, 17, 'very bad'
"""


@pytest.fixture
def read(tmp_path):
    def save_and_read(content, **options):
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return save_and_read


def zipped(*contents):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"{number}.csv", content)
    return buffer.getvalue()


SAVED = {
    "clean": CLEAN,
    "no header": ROWS,
    "numbered header": "0,1,2,3\n" + ROWS,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas, no header": ROWS.replace(",", ";").replace(".", ","),
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "percent": CLEAN.replace("0.5", "50%"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "title": "Flows, May 2020\n\n" + CLEAN,
    "padded title": "Flows,,,\nRows,3,,\n,,,\n" + CLEAN,
    "blank rows": CLEAN.replace("bad\n", "bad\n\n,,,\n  \n-,-,,\n"),
    "joined files": CLEAN.replace("bad\n", "bad\n\ufeff" + HEADER.upper()),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
} | {name: CLEAN.encode(name) for name in ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"]}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_table(read, way):
    table = read(SAVED[way], label=-1)
    assert table.features.to_numpy().tolist() == EXPECTED
    assert table.labels.tolist() == ["ok", "bad", "ok"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("word", ["é", "5 €", "Ærø", "µs", "ÉTÉ", "a\u2013b", "½°"])
def test_a_first_accent_late_in_the_file_is_decoded(read, monkeypatch, encoding, word):
    monkeypatch.setattr(source, "BLOCK_BYTES", 256)
    text = "x,y\n" + "1,a\n" * 100 + f"1,{word}\n"
    assert read(text.encode(encoding), label="y").labels[-1] == word


def test_a_table_of_words_may_or_may_not_have_a_header(read):
    rows = "red,big\nblue,big\nred,small\n"
    assert list(read("colour,size\n" + rows).features) == ["colour", "size"]
    assert len(read(rows)) == 3


def test_lines_are_counted_through_titles_and_cells_with_line_breaks(read):
    assert read('Title\nx,y\n1,"a\nb"\n2,c\n').lines.tolist() == [3, 5]


def test_an_ambiguous_number_needs_its_decimal_mark(read):
    text = "x;y\n1.234;a\n5;b\n"
    with pytest.raises(ValueError, match=r"line 2, column 'x': '1.234' may be 1.234 or 1234"):
        read(text)
    assert read(text, decimal=",").features["x"].tolist() == [1234, 5]
    assert read(text, decimal=".").features["x"].tolist() == [1.234, 5]


REFUSED = {
    "the file is empty": "",
    "no rows of data": HEADER,
    "line 5 has 2 cell": CLEAN + "1,2\n",
    "line 5 has 5 cell": CLEAN + "1,2,a,b,c\n",
    "line 5 has a quote out of place": CLEAN + '1,2,a,"ok\n' + ROWS,
    "line 5 repeats the header": CLEAN + "rate,size,place,label\n",
    "line 5 holds a NUL": CLEAN + "1,2,a,ok\0\n",
    "'.5' is not a number": "x,y\n$5,a\n$6,b\n",
    "cut short": SAVED["gzip"][:-12],
    "several files": zipped(CLEAN, CLEAN),
    "not UTF-8": bytes(range(256)) * 4,
    "limit of 10,000": ",".join("x" * (MAX_COLUMNS + 1)) + "\n",
    "line 2 is longer than the limit": HEADER + "1" * (MAX_LINE_LENGTH + 1),
    "line 11 is not valid ARFF": ARFF + "1, 2020-01-04, 5%, ok\n",
    "line 11, column 'flow size'": ARFF + "big, 2020-01-04, 6, ok\n",
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_file_gets_a_message_with_the_cause(read, message):
    with pytest.raises(ValueError, match=f"table: .*{message}"):
        read(REFUSED[message])


def test_arff_columns_have_their_declared_types(read):
    table = read(ARFF, label="class")
    assert table.features.fillna({"flow size": -1}).to_dict("list") == {
        "flow size": [1.5, -1],
        "code": ["6", "17"],
    }
    assert table.labels.tolist() == ["ok", "very bad"]
    assert table.lines.tolist() == [8, 10]


def test_sparse_arff_rows_are_filled_with_zeros(read):
    text = "@relation r\n@attribute a real\n@attribute b real\n@data\n{1 2.5}\n"
    assert read(text).features.to_numpy().tolist() == [[0, 2.5]]


def test_standard_input_is_handed_on_as_it_arrives(monkeypatch):
    monkeypatch.setattr(source, "PATIENCE_SECONDS", 0.01)
    read_end, write_end = os.pipe()
    with open(read_end) as stdin, ThreadPoolExecutor(1) as pool, open(write_end, "wb", 0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        pipe.write(b"x,y\n1,a\n\n2,")
        chunks = iter(pool.submit(TableReader, "-", label="y").result(timeout=30))
        assert pool.submit(next, chunks).result(timeout=30).labels.tolist() == ["a"]
        pipe.write(b"b\n")
        assert pool.submit(next, chunks).result(timeout=30).labels.tolist() == ["b"]
        pipe.close()
        assert list(chunks) == []
