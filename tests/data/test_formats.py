"""One table, saved in the ways that people save it."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

import pandas as pd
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
DNS = '{"timestamp": "2024-01-01T00:00:00", "event_type": "dns", "dns": {"type": "query"}}\n'
FLOW = '{"timestamp": "2024-01-01T00:00:01", "event_type": "flow", "flow": {"bytes": 60}}\n'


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


def workbook(*frames):
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="openpyxl") as writer:
        for number, frame in enumerate(frames):
            frame.to_excel(writer, sheet_name=f"day {number}", index=False, startrow=2)
    return buffer.getvalue()


def understated(content):
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(new := io.BytesIO(), "w") as z,
    ):
        for name in old.namelist():
            z.writestr(
                name, re.sub(rb'dimension ref="[^"]*"', b'dimension ref="A1:B4"', old.read(name))
            )
    return new.getvalue()


FRAME = pd.read_csv(io.StringIO(CLEAN))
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
    "totals": CLEAN + "Total,3.75,,\n",
    "a summary": CLEAN + "Summary\nflows,bytes\n3,1210\n",
    "years for names": "2019,2020,place,label\n" + ROWS,
    "hexadecimal": CLEAN.replace("1200", "0x04b0"),
    "parquet": FRAME.to_parquet(),
    "workbook": workbook(FRAME),
    "workbook that understates its size": understated(workbook(FRAME)),
    "money": CLEAN.replace("1200", '"$1,200"').replace("7,", "$7 ,"),
    "money in euros": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200,00 €"),
    "workbook with remarks": workbook(pd.DataFrame({"Read me": ["May"]}), FRAME),
    "json lines": FRAME.to_json(orient="records", lines=True),
} | {name: CLEAN.encode(name) for name in ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"]}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_table(read, way):
    table = read(SAVED[way], label=-1)
    assert table.features.to_numpy().tolist() == EXPECTED
    assert table.labels.tolist() == ["ok", "bad", "ok"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("word", ["é", "5 €", "Ærø", "µs", "ÉTÉ", "a\u2013b"])
def test_a_first_accent_late_in_the_file_is_decoded(read, monkeypatch, encoding, word):
    monkeypatch.setattr(source, "BLOCK_BYTES", 256)
    text = "x,y\n" + "1,a\n" * 100 + f"1,{word}\n"
    assert read(text.encode(encoding), label="y").labels[-1] == word


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("utf-8", ["✓", "✗"]), ("utf-8", ["ok", "攻击"]), ("cp1251", ["норма", "атака"])],
)
def test_labels_in_any_script_are_decoded(read, encoding, words):
    text = "x,y\n" + "".join(f"{i * 7 % 10},{words[i % 2]}\n" for i in range(40))
    assert read(text.encode(encoding), label="y").labels[:2].tolist() == words


def test_a_guessed_encoding_is_noted_and_can_be_overruled(read):
    content = "x,y\n1,½°\n".encode("cp1252")  # Two bytes are too few to tell by.
    assert "give the 'encoding'" in read(content, label="y").notes[0]
    assert read(content, label="y", encoding="cp1252").labels.tolist() == ["½°"]
    with pytest.raises(ValueError, match="no encoding 'hex'"):
        read(content, encoding="hex")


@pytest.mark.parametrize("way", ["gzip", "parquet", "workbook", "json lines", "utf-16"])
def test_a_pipe_takes_every_format(way, tmp_path, monkeypatch):
    content = SAVED[way]
    (tmp_path / "in").write_bytes(content.encode() if isinstance(content, str) else content)
    with open(tmp_path / "in") as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert read_table("-", label=-1).features.to_numpy().tolist() == EXPECTED


@pytest.mark.parametrize(
    "bad", [b"oops,1,a,ok", b"1,2", b"1,2,a,b,c", b'1,2,"a,ok', b"1,2,\0,ok", b"1,2,a\xff,ok"]
)
def test_a_tolerant_reader_marks_a_bad_row_and_loses_no_other(read, bad):
    table = read(
        CLEAN.encode() + bad + b"\n" + ROWS.encode(), label=-1, tolerant=True, encoding="utf-8"
    )
    assert table.lines.tolist() == list(range(2, 9))
    assert [fault[:6] for fault in table.faults] == ["", "", "", "line 5", "", "", ""]
    assert table.features[4:].to_numpy().tolist() == EXPECTED


@pytest.mark.parametrize(
    "rows",
    [
        "1,2,no,\n3,4,yes,",
        "1\t2\tno\n3 4 yes",
        "1,2,no % a\n3,4,'yes'",
        "1,2,no,{5}\n{0 3,1 4,2 yes},{.5}",
    ],
)
def test_arff_as_weka_and_moa_take_it(read, rows):
    head = (
        "@relation r,,\n@attribute a real,,\n@attribute b real\n@attribute c {no,yes},\n@data,,\n"
    )
    table = read(head + rows, label="c")
    assert (table.features.to_numpy().tolist(), list(table.labels)) == (
        [[1, 2], [3, 4]],
        ["no", "yes"],
    )
    assert bool(table.notes) == ("{" in rows)


def test_a_zeek_log_is_named_and_typed_by_its_own_lines(read):
    lines = [
        "#separator \\x09",
        "#unset_field\t-",
        "#fields\tts\tuid\tid.orig_h\tid.resp_p\tcode\tlocal\tbytes\tparents   label",
        "#types\ttime\tstring\taddr\tport\tstring\tbool\tcount\tset[string]   string",
        "1.5\tCa\t::1\t53\t007\tT\t-\t(empty)   ok",
        '2.5\tCb\t::1\t80\t"8\tF\t12\t-   -',
        "#close\t2024-01-01-01-00-00",
    ]
    table = read("\n".join(lines * 2), label="label")
    assert table.features[:2].astype(object).fillna("gap").to_dict("list") == {
        "id.resp_p": ["53", "80"],
        "code": ["007", '"8'],
        "local": ["true", "false"],
        "bytes": ["gap", 12],
        "parents": ["(empty)", "gap"],
    }
    assert (table.labels.tolist(), table.lines.tolist()) == (["ok", None] * 2, [5, 6, 12, 13])


def test_a_joined_zeek_log_whose_types_are_cut_short_loses_no_cell(read):
    head = "#separator \\x09\n#fields\ta\tb\n#types\tcount"
    table = read(f"{head}\tcount\n3\t9\n{head}\n5\t2\n")
    assert table.features.to_numpy().tolist() == [[3, 9], [5, 2]]


def test_suricatas_flows_are_flattened_and_its_other_records_skipped(read):
    stats = '{"timestamp": "2024-01-01T00:00:00", "event_type": "stats", "stats": {"up": 1}}\n'
    flow = '{"timestamp": "2024-01-01T00:00:01", "event_type": "flow", "flow": {"bytes": 60}%s}\n'
    first = read(stats * 3 + flow % "" + flow % ', "tcp": {"flags": "02", "syn": true}')
    assert first.features.iloc[1].to_dict() == {
        "event_type": "flow",
        "flow.bytes": 60,
        "tcp.flags": "02",
        "tcp.syn": "true",
    }
    assert "not of the type 'flow'" in first.notes[0]
    later = read(flow % "" + stats, schema=first.schema)
    assert later.features.isna().to_numpy().tolist() == [[False, False, True, True]]
    assert len(read(stats, schema=first.schema)) == 0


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
    "'€6' is among amounts in": "x,y\n$5,a\n€6,b\n",
    "'€12,500' may be 12500 or 12.5": 'x,y\n"€12,500",a\n€6,b\n',
    "`nfdump -o csv`": "Date first seen          Duration\n2024-01-01 00:01:00.250  0.0\n",
    "`ra -c ,`": "   StartTime  Flgs  SrcAddr  Sport\n  00:01:00.25  e s  192.0.2.1.40000\n",
    "line 5001 is a flow": DNS * 5000 + FLOW,
    "cut short": SAVED["gzip"][:-12],
    "'9.000' may be 9 or 9000": workbook(pd.DataFrame({"x": [1, "9.000"], "y": "a"})),
    "several sheets": workbook(FRAME, FRAME),
    "several files": zipped(CLEAN, CLEAN),
    "not UTF-8": bytes(range(256)) * 4,
    "limit of 10,000": ",".join("x" * (MAX_COLUMNS + 1)) + "\n",
    "line 2 is longer than the limit": HEADER + "1" * (MAX_LINE_LENGTH + 1),
    "line 11 is not valid ARFF": ARFF + "1, 2020-01-04, 5, ok\n",
    "one record on each line": '[{"x": 1},\n{"x": 2}]',
    "line 2 is not a whole JSON": '{"x": 1}\n{"x": \n',
    "'1_000' is not a number": "x,y\n1_000,a\n2,b\n3,b\n",
    "'2_000' is not a number": "x,y\n2_000,a\n,b\n3,b\n",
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


@pytest.mark.parametrize(
    ("cell", "value"),
    [("1.2 M", 1.2e6), ("2.5 G", 2.5e9), ("-$5.50", -5.5), ("$-5", -5), ("($1,250)", -1250)],
)
def test_scaled_counts_and_losses(read, cell, value):
    assert read(f'x,y\n3,a\n"{cell}",b\n').features["x"].tolist() == [3, value]


def test_arff_attributes_may_have_ranges_and_comments(read):
    head = "@relation r\n@attribute '5% up' integer [1,10] % a\n@attribute c {'a%',b} % it's\n"
    table = read(head + "@data % rows\n2,'a%'\n9,b\n")
    assert table.features.to_dict("list") == {"5% up": [2, 9], "c": ["a%", "b"]}


def test_the_advice_on_two_labels_works(read):
    with pytest.raises(ValueError, match="--label 2 --ignore 3"):
        read(text := "x,label,label\n1,ok,0\n", label="label")
    first = read(text, label="2", ignore="3")
    assert list(first.features) == ["x"]
    assert read(text, label="label", schema=first.schema).labels.tolist() == ["ok"]


@contextmanager
def open_pipe(monkeypatch, first, **options):
    """Yield a function that writes to standard input, and returns the reader's next chunk."""
    monkeypatch.setattr(source, "PATIENCE_SECONDS", 0.01)
    read_end, write_end = os.pipe()
    with open(read_end) as stdin, ThreadPoolExecutor(1) as pool, open(write_end, "wb", 0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        pipe.write(first.encode())
        opened = pool.submit(lambda: iter(TableReader("-", **options)))
        wait([opened], timeout=0.2)  # So that the pipe pauses here.

        def send(text):
            pipe.write(text.encode())
            return pool.submit(lambda: next(opened.result())).result(timeout=30)

        yield send
        pipe.close()
        assert list(opened.result()) == []


def test_standard_input_is_handed_on_as_it_arrives(monkeypatch):
    with open_pipe(monkeypatch, "x,y\n1,a\n\n2,", label="y") as send:
        assert send("").labels.tolist() == ["a"]
        assert send("b\n").labels.tolist() == ["b"]


def test_a_pipe_that_starts_with_other_records_waits_for_flows(monkeypatch):
    with open_pipe(monkeypatch, DNS * 3) as send:
        assert send(FLOW * 2).features["flow.bytes"].tolist() == [60, 60]


def test_an_open_quote_does_not_stall_a_pipe(monkeypatch):
    with open_pipe(monkeypatch, 'x,y\n1,a\n2,b\n3,"c\n', label="y", tolerant=True) as send:
        assert send("").labels.tolist() == ["a", "b"]
        assert send('d"\n').labels.tolist() == ["c\nd"]
        chunk = send('"4,e\n5,f\n6,g\n')
        assert chunk.is_sound.tolist() == [False, True, True]
        assert chunk.lines.tolist() == [6, 7, 8]
