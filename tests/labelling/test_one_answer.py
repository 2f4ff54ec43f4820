"""A model gives a row one answer, whichever door it comes through and however it is spelled."""

import csv
import io
import json
import random
import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pytest

from deap_cmgp import CMGPClassifier, load, save
from deap_cmgp.cli import main
from deap_cmgp.labelling import Workflow
from deap_cmgp.river import RiverClassifier

CATEGORIES = {
    "proto": ["tcp", "udp", "ftp_data"],
    "site": ["siège", "dépôt", "Köln"],
    "zip": ["02134", "10012", "90224"],
    "dst_port": [445, 80, 418],
    "local": [True, False],
    "history": ["S", "s", "ShAr", "ShAR"],
}
# For each column, ways to write one value. Any may also be padded.
SPELLINGS = {
    "proto": [str, str.upper, lambda text: text.replace("_", " ")],
    "site": [str, lambda text: unicodedata.normalize("NFD", text)],
    "zip": [str, lambda code: str(int(code))],
    "dst_port": [str, hex, "{:.2f}".format, "{:.3E}".format],
    "local": [str, lambda flag: str(flag).upper(), lambda flag: str(flag)[0]],
    "history": [str],
    "flow.bytes": [str, lambda n: hex(int(n)), "${:,.0f}".format],
    "rate": [str, "{:e}".format, "{:.0%}".format, lambda x: str(x).replace(".", ",")],
}


def generated(seed, n=400):
    """Return typed rows with gaps, in which every column has a say in the label."""
    rng = np.random.default_rng(seed)
    codes = {name: rng.integers(len(values), size=n) for name, values in CATEGORIES.items()}
    X = pd.DataFrame({k: np.array(CATEGORIES[k], object)[own] for k, own in codes.items()})
    X["flow.bytes"], X["rate"] = rng.integers(20_000, size=n) * 1.0, rng.random(n).round(2)
    points = sum(own == 0 for own in codes.values()) + (X["flow.bytes"] > 9000) + (X["rate"] > 0.5)
    return X.mask(rng.random(X.shape) < 0.05), np.where(points > 3, "bad", "ok")


def respelled(X, rng):
    def spell(name, cell):
        if pd.isna(cell):
            return rng.choice(["", "?", "-", "NA"] + ["Infinity"] * (name == "rate"))
        return rng.choice(["{}", " {}  "]).format(rng.choice(SPELLINGS[name])(cell))

    return pd.DataFrame({f" {k.upper()}": [spell(k, cell) for cell in X[k]] for k in X})


def nested(X):
    rows = [{k: v for k, v in row.items() if not pd.isna(v)} for row in X.to_dict("records")]
    return [{"flow": {"bytes": row.pop("flow.bytes", None)}} | row for row in rows]


def sources(X, folder, rng):
    """Yield the rows in each format: as a source, as pandas reads that, and as dicts."""
    yield X, X, X.to_dict("records")
    yield (polars := pl.DataFrame(nested(X), infer_schema_length=None)), polars, polars.to_dicts()
    for name, separator, rows in (("tidy.csv", ",", X), ("untidy.csv", "\t", respelled(X, rng))):
        rows.to_csv(path := folder / name, sep=separator, index=False)
        dicts = csv.DictReader(io.StringIO(path.read_text("utf-8")), delimiter=separator)
        yield path, pd.read_csv(path, sep=separator), list(dicts)
    (path := folder / "rows.json").write_text("\n".join(map(json.dumps, nested(X))))
    yield path, pd.read_json(path, lines=True), nested(X)
    polars.write_parquet(path := folder / "rows.parquet")
    yield path, (frame := pd.read_parquet(path)), frame.to_dict("records")
    X.to_excel(path := folder / "rows.xlsx", index=False)
    yield path, (frame := pd.read_excel(path)), frame.to_dict("records")


@pytest.fixture(scope="module", params=range(3))
def tables(request, tmp_path_factory):
    """Labelled rows, later rows, and those in every format."""
    seed, folder = request.param, tmp_path_factory.mktemp("later")
    later = generated(seed + 10, 60)[0]
    return *generated(seed), later, list(sources(later, folder, random.Random(seed)))


@pytest.mark.parametrize("fitted_on", ["file", "frame", "estimator"])
def test_every_door_gives_the_same_labels_and_probabilities(fitted_on, tables, tmp_path):
    X, y, later, formats = tables
    workflow = Workflow(path := tmp_path / "model")
    if fitted_on == "estimator":
        save(
            CMGPClassifier(random_state=0).fit(X.astype(dict.fromkeys(CATEGORIES, "category")), y),
            path,
        )
    elif fitted_on == "frame":
        workflow.fit(X.assign(label=y), "label")
    else:
        X.assign(label=y).to_csv(tmp_path / "first.csv", index=False)
        assert not main(["fit", str(tmp_path / "first.csv"), "--label=label", f"-o{path}"])
    model = load(path)
    assert len({c for _, rule in model.team_.rules for c in rule.columns}) == X.shape[1]
    save(model, tmp_path / "predictor", predictor_only=True)
    predictor, expected = load(tmp_path / "predictor"), model.predict_proba(later)
    exec(model.to_python(), exported := {})

    for source, frame, dicts in formats:
        frame = frame if isinstance(frame, pd.DataFrame) else frame.to_pandas()
        if fitted_on == "estimator":  # It keeps infinity as a number, and its columns' order.
            frame = model.preprocessor_.encoder.columns.in_order(frame)
            is_finite = np.array(["Infinity" not in row.values() for row in dicts])
        else:
            is_finite = np.ones(len(later), bool)
        shares = model.predict_proba(frame)
        np.testing.assert_allclose(shares[is_finite], expected[is_finite], atol=1e-12)
        np.testing.assert_array_equal(predictor.predict_proba(frame), shares)
        with pytest.warns(UserWarning, match="feature names"):
            cells = model.preprocessor_.encoder.columns.in_order(frame).to_numpy()
            np.testing.assert_array_equal(model.predict_proba(cells), shares)
        out = workflow.predict(source, probabilities=True).predictions
        np.testing.assert_allclose(out[["p(bad)", "p(ok)"]], shares, atol=5.1e-5)
        by_export = [list(exported["predict_proba"](row).values()) for row in dicts]
        np.testing.assert_allclose(by_export, shares, atol=1e-12)
        labels = model.predict(frame).tolist()
        assert out["prediction"].tolist() == list(map(exported["predict"], dicts)) == labels


def test_rivers_dicts_are_read_as_frames_are():
    X, y = generated(0)
    X = X.drop(columns=["zip", "dst_port", "local"])
    river = RiverClassifier(warm_up=len(X), seed=0)
    for row, label in zip(nested(X), y, strict=True):
        river.learn_one(row, label)
    later = generated(1, 60)[0][X.columns]
    untidy = respelled(later, random.Random(0))
    columns = river.model.preprocessor_.encoder.columns
    expected = river.model.predict_proba(later[columns.names].to_numpy())
    for rows in (nested(later), untidy.replace("Infinity", "").to_dict("records")):
        shares = [list(river.predict_proba_one(row).values()) for row in rows]
        np.testing.assert_allclose(shares, expected)


@pytest.mark.parametrize(
    ("name", "first", "later", "is_same"),
    [
        ("proto", ["tcp", "udp"], "TCP", True),
        ("kind", ["DoS", "Probe", "normal"], "dos", True),
        ("service", ["ftp_data", "http"], "FTP data", True),
        ("paid", ["Card", "Cash", "_"], "CARD", True),
        ("tags", ["['a', 'b']", "[]"], ["a", "b"], True),
        ("dose", ["0.10", "none given", "unknown"], np.float32(0.1).item(), True),
        ("history", ["S", "D"], "s", False),
        ("seen", ["ShAr", "ShADadFf"], "ShAR", False),
        ("genes", ["Bb", "Aa", "aa"], "BB", False),
        ("State", ["RA_", "CON"], "_RA", False),
        ("State", ["S_RA", "CON"], "SR_A", False),
        ("version", ["1.1", "beta", "rc"], "1.10", False),
    ],
)
def test_case_and_underscores_matter_in_some_columns(name, first, later, is_same, tmp_path):
    rows = pd.DataFrame({name: first * 30}).assign(label=lambda t: t[name] == first[0])
    (workflow := Workflow(tmp_path / "model")).fit(rows, "label")
    asked = pd.DataFrame({name: [first[0], later]})
    assert workflow.predict(asked).predictions["unfamiliar"].tolist() == [False, not is_same]
    keys = load(workflow.path).preprocessor_.cells(asked)[:, 0]
    assert (keys[0] == keys[1]) == is_same


def test_a_predictor_keeps_apart_the_twins_of_a_value_that_it_names(tmp_path):
    X = pd.DataFrame({"kind": ["web", "Web", "ssh", "ftp"] * 30})
    save(CMGPClassifier().fit(X, X["kind"] == "Web"), tmp_path / "model", predictor_only=True)
    assert load(tmp_path / "model").predict(X[:4]).tolist() == [False, True, False, False]


def test_a_word_for_nothing_is_a_category_only_if_it_was_one_at_first(tmp_path):
    X = pd.DataFrame({"plan": ["None", "half", None] * 30})
    model = CMGPClassifier().fit(X, X["plan"].fillna("gap"))
    later = pd.DataFrame({"plan": ["none", "NA", "-"]})
    assert model.predict(later).tolist() == ["None", "gap", "gap"]


def test_durations_twins_and_unused_columns_are_taken_from_a_frame(tmp_path):
    sizes = np.arange(60) * 37 % 60
    (tmp_path / "t.csv").write_text(
        "uid,wait,wait,label\n" + "".join(f"C{n},0,{n},{n > 30}\n" for n in sizes)
    )
    Workflow(tmp_path / "model").fit(tmp_path / "t.csv", "label")
    frame = pd.read_csv(tmp_path / "t.csv").assign(**{"wait.1": pd.to_timedelta(sizes, "s")})
    assert load(tmp_path / "model").predict(frame).tolist() == [str(n > 30) for n in sizes]


@pytest.mark.parametrize("backend", [{}, {"dtype_backend": "pyarrow"}])
def test_lists_and_absent_nested_names_are_read_alike(backend, tmp_path):
    rows = [{"tags": ["a", "b"][: i % 3], "s": {"a": 1, "b": i % 2}} for i in range(60)]
    pl.DataFrame(rows).write_parquet(tmp_path / "t.parquet")
    X = pd.read_parquet(tmp_path / "t.parquet", **backend)
    (workflow := Workflow(tmp_path / "model")).fit(X.assign(label=np.arange(60) % 3), "label")
    exec(workflow.export(), exported := {})
    assert list(map(exported["predict"], X[:3].to_dict("records"))) == ["0", "1", "2"]
    for inner in ({"a": 1}, None):
        later = pd.DataFrame([{"tags": ["a"], "s": inner}])
        assert workflow.predict(later).predictions["prediction"][0] == "1"
        assert workflow.model.predict(later)[0] == "1"


def test_a_later_decimal_mark_is_followed_by_every_door():
    X = pd.DataFrame({"x": np.arange(200) * 50.0, "z": np.arange(200) % 2})
    model = CMGPClassifier().fit(X, (X["x"] > 5000) & (X["z"] > 0))
    exec(model.to_python(), exported := {})
    row = {"x": "7.250", "z": "1,0"}
    assert model.predict(pd.DataFrame([row]))[0] and exported["predict"](row)


def test_polars_keeps_whole_numbers_beside_a_gap(tmp_path):
    rows = pl.DataFrame({"x": [1.0, 9.0, 5.0] * 9, "label": [0, 1, None] * 9})
    assert Workflow(tmp_path / "model").fit(rows, "label").classes == {"0": 9, "1": 9}


def test_a_frames_cells_keep_their_types_and_its_labels_become_text(tmp_path):
    X, y = generated(0)
    (workflow := Workflow(tmp_path / "model")).fit(rows := X.assign(label=(y == "ok") * 1), "label")
    assert workflow.model.classes_.tolist() == ["0", "1"]
    result = workflow.run(rows[:90])
    assert result.predictions["rate"].equals(X["rate"][:90])
    assert set(result.predictions["label"]) == {"0", "1"}
    requests = pd.concat([result.requests, Workflow(workflow.path).run(rows[90:]).requests])
    np.testing.assert_array_equal(requests["rate"], X["rate"][requests["row"]])
