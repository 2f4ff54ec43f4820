"""What a column is taken for, which is the same in every format."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pytest

from deap_cmgp.data import read_table
from deap_cmgp.labelling import Workflow

N = 60
RISING = np.cumsum(np.random.default_rng(0).integers(2, 40, N))
MIXED = np.random.default_rng(0).permutation(RISING)
PORTS = np.resize([80, 443, 53, 8080], N)
CASES = [
    ("firstSeen", 1704067200.25 + RISING, "timestamp"),
    ("LastTime", 1704067200.25 + RISING, "timestamp"),
    ("created_at", 1704067200000 + MIXED, "timestamp"),
    ("time_first", 1704067200 + MIXED, "timestamp"),
    ("OrderDate", 45293 + RISING, "timestamp"),
    ("date_of_birth", 19700101 + MIXED % 28, "timestamp"),
    ("signed_up_at", 1704067200 + MIXED, "timestamp"),
    ("created_on", 1704067200 + MIXED, "timestamp"),
    ("response_timestamp_ms", 1704067200000 + MIXED, "timestamp"),
    ("check_in_date", 45293 + RISING, "timestamp"),
    ("sold_to_id", 310016 + MIXED, "identifier"),
    ("spt", 49152 + MIXED, "client's port"),
    ("ship_to_zip", 10012 + MIXED, "text"),
    ("votes_candidate", 45293 + RISING, "numeric"),
    ("salary_at_hire_date", 45293 + RISING, "numeric"),
    ("market_cap_at_start", 1704067200 + MIXED, "numeric"),
    ("id_02", 310016 + MIXED, "numeric"),
    ("time_on_site", [f"00:{n % 60:02}:45" for n in MIXED], "numeric"),
    ("when", pd.to_datetime(1704067200 + RISING, unit="s"), "timestamp"),
    ("CustomerID", 310016 + MIXED, "identifier"),
    ("Loan_Number", 88000317 + MIXED, "identifier"),
    ("invoice no", 1000 + RISING, "identifier"),
    ("account", [f"{8000 + n}-KKHG" for n in MIXED], "identifier"),
    ("Sport", 49152 + RISING, "client's port"),
    ("id.orig_p", 49152 + MIXED, "client's port"),
    ("L4_SRC_PORT", 49152 + MIXED, "client's port"),
    ("sp", 49152 + MIXED, "client's port"),
    ("Dport", MIXED, "text"),
    ("Destination Port", PORTS, "text"),
    ("id.resp_p", PORTS, "text"),
    ("dp", PORTS, "text"),
    ("Zip", 10012 + MIXED, "text"),
    ("postal_code", 10012 + MIXED, "text"),
    ("store_id", MIXED % 7, "text"),
    ("sport", np.resize(["tennis", "golf"], N), "text"),
    ("field", np.resize(["1.5 T", "3.0 T"], N), "text"),
    ("time_on_site", 45293 + RISING, "numeric"),
    ("time", RISING, "numeric"),
    ("bytes", 1704067200 + RISING, "numeric"),
    ("bytes", np.arange(N), "numeric"),
    ("response_time_ns", 1704067200 + MIXED, "numeric"),
    ("sales_to_date", 45293 + RISING, "numeric"),
    ("amount_paid", 10000 + RISING, "numeric"),
    ("platelet_number", 90 * MIXED, "numeric"),
    ("%", MIXED % 100, "numeric"),
    ("#", MIXED, "row index"),
    ("support", PORTS, "numeric"),
    ("recent_ports", MIXED, "numeric"),
    ("bytes_per_port", MIXED, "numeric"),
    ("same_src_port", MIXED / 2000, "numeric"),
    ("dp", MIXED % 19, "numeric"),
    ("sp", MIXED, "numeric"),
    ("duration", pd.to_timedelta(MIXED, "s"), "numeric"),
]


def saved(frame, folder):
    yield frame
    frame.to_parquet(folder / "t.parquet")
    yield folder / "t.parquet"
    if "timedelta" not in str(frame.dtypes.iloc[0]):
        frame.to_csv(folder / "t.csv", index=False)
        frame.to_json(folder / "t.json", orient="records", lines=True, date_format="iso")
        frame.to_excel(folder / "t.xlsx", index=False)
        yield from (folder / f"t.{suffix}" for suffix in ("csv", "json", "xlsx"))


def tables():
    """Return the cases of each role side by side, since every file takes time to write."""
    columns, seen = defaultdict(dict), Counter()
    for name, values, role in CASES:
        seen[role, name] += 1
        # A file that starts with % may be taken for ARFF, and only some formats hold durations.
        apart = name if name in ("%", "duration") else seen[role, name]
        columns[role, apart][name] = values
    return [pytest.param(own, role, id=f"{role} {key}") for (role, key), own in columns.items()]


@pytest.mark.parametrize(("columns", "role"), tables())
def test_a_column_is_judged_by_its_name_and_values(columns, role, tmp_path):
    for source in saved(pd.DataFrame(columns | {"x": MIXED % 5}), tmp_path):
        table = read_table(source)
        kinds = {feature["name"]: feature["kind"] for feature in table.schema["features"]}
        if role in ("text", "numeric"):
            assert kinds == dict.fromkeys(columns, role) | {"x": "numeric"}
        else:
            assert list(kinds) == ["x"]
            for name, note in zip(columns, table.notes, strict=True):
                assert repr(name) in note and role in note and "--keep" in note
            assert list(read_table(source, keep=columns).features) == [*columns, "x"]


def test_a_declared_type_settles_it_but_a_dictionary_is_only_storage(tmp_path):
    frame = pd.DataFrame({"ticket": pd.Categorical([f"T-{n}" for n in MIXED]), "flags": "02"})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    assert read_table(tmp_path / "t.xlsx").features.iloc[0].to_dict() == {"flags": "02"}
    frame.to_parquet(tmp_path / "t.parquet")
    assert list(read_table(frame).features) == ["ticket", "flags"]
    assert read_table(tmp_path / "t.parquet").features.iloc[0].to_dict() == {"flags": "02"}
    head = '@relation r\n@attribute n date "yyMMdd"\n@attribute id {1,2}\n@data\n'
    (tmp_path / "t.arff").write_text(head + "240101,1\n240109,2\n")
    assert list(read_table(tmp_path / "t.arff").features) == ["id"]


def test_a_rule_names_a_port_unless_it_is_made_a_number(tmp_path):
    rows = pd.DataFrame({"Dport": np.resize([80, 445, 53, 22], N)})
    rows["label"], later = rows["Dport"] == 445, pd.DataFrame({"Dport": [445, 993]})
    workflow = Workflow(tmp_path / "model")
    assert "--numeric Dport" in workflow.fit(rows, "label").notes[0]
    assert "445" in str(workflow.model.team_)
    assert workflow.predict(later).predictions["prediction"].tolist() == ["True", "False"]
    assert workflow.fit(rows, "label", numeric="Dport").numeric_columns == ["Dport"]
    assert workflow.predict(later).predictions["prediction"].tolist() == ["True", "True"]


def test_ports_may_be_names_or_hexadecimal(tmp_path):
    (tmp_path / "t.csv").write_text("Proto,Dport\ntcp,http\nicmp,0x01a2\ntcp,8081\n")
    assert read_table(tmp_path / "t.csv").features["Dport"].tolist() == ["http", "418", "8081"]


def test_a_row_index_is_left_out_when_written_with_the_shortest_exponents(tmp_path):
    rows = (f"{np.format_float_scientific(i, trim='-')},{i * i % 7},{i % 2}" for i in range(30))
    (tmp_path / "t.csv").write_text("n,size,label\n" + "\n".join(rows))
    assert list(read_table(tmp_path / "t.csv", label="label").features) == ["size"]
