import numpy as np
import pandas as pd
import pytest

from deap_cmgp.data import Columns, Encoder


def learn(table, encoder=None):
    encoder = encoder or Encoder(Columns.of(table))
    encoder.update(encoder.columns.read(table))
    return encoder


def encode(encoder, table):
    return pd.DataFrame(encoder.transform(encoder.columns.read(table)), columns=encoder.names)


def test_numbers_text_and_gaps_by_hand():
    encoder = learn(pd.DataFrame({"n": [1, 3, None], "t": ["a", "a", None]}))
    inputs = encode(encoder, pd.DataFrame({"t": ["a", "new", None], "n": [4, None, np.inf]}))
    assert inputs.to_dict("list") == {
        "n": [2, 0, 50],
        "n=?": [0, 1, 0],
        "t=(other)": [0, 1, 0],
        "t=a": [1, 0, 0],
        "t=?": [0, 0, 1],
    }


def test_an_update_leaves_earlier_rows_as_they_were():
    first = pd.DataFrame({"n": [1.0, 3.0], "flat": 7.0, "empty": None, "t": ["a", "b"]})
    later = pd.DataFrame({"n": [90.0, 70.0], "flat": [7.0, 9.0], "empty": ["u", "v"], "t": "c"})
    encoder = learn(first)
    before = encode(encoder, first)
    after = encode(learn(later, encoder), first)
    pd.testing.assert_frame_equal(after[before.columns], before)
    assert not after.drop(columns=before.columns).to_numpy().any()
    assert {"t=c", "empty=u", "empty=v", "empty!=?"} <= set(encoder.names)
    assert encode(encoder, later)["flat"].tolist() == pytest.approx([0, np.sqrt(2)])


@pytest.mark.parametrize("unit", [1e-9, 1e200])
def test_the_unit_of_a_long_tailed_column_does_not_matter(unit):
    values = np.random.default_rng(0).lognormal(0, 3, (200, 1))
    expected = encode(learn(values), values)
    assert expected.to_numpy().max() < 4
    np.testing.assert_allclose(encode(learn(values * unit), values * unit), expected, atol=1e-5)


def test_identifiers_do_not_become_thousands_of_inputs():
    table = pd.DataFrame({"id": [f"id{i % 1000}" for i in range(5000)], "n": range(5000)})
    assert len(learn(table).names) == 66
    assert learn(table[:1000]).names == ["id=(other)", "n"]


def test_a_list_of_rows_keeps_its_numbers():
    assert learn([[1.5, "a"], [2.5, "b"]]).columns.is_text == [False, True]


def test_a_few_rows_are_read_as_many_are():
    cells = {
        "text": ["a", "", None, "b", np.nan, "80"],
        "mixed": pd.Series([80, 80.0, "x", 2.5, None, pd.NA], dtype=object),
        "number": [1.5, np.nan, -2, 0, 1e300, 3],
        "flag": [True, False] * 3,
        "nullable": pd.array([1, None, 3, 4, 5, 6], "Int64"),
        "digits": pd.Series([1, "2", 3.5, None, "", 6], dtype=object),
    }
    table = pd.concat([pd.DataFrame(cells)] * 50, ignore_index=True)
    table["digits"] = table["digits"].where(table.index < 6, 0)
    columns = Columns.of(table)
    many = columns.read(table)
    for row in range(12):
        np.testing.assert_array_equal(columns.read(table[row : row + 1])[0], many[row])
    assert columns.read_lists(table[:1].to_numpy(object).tolist()) is not None


def test_a_small_frame_is_offered_to_the_quick_path_once(monkeypatch):
    columns, calls = Columns.of(frame := pd.DataFrame({"kind": ["a", "b"]})), []
    monkeypatch.setattr(Columns, "read_lists", lambda self, rows, remember: calls.append(rows))
    columns.read(frame)
    assert len(calls) == 1


@pytest.mark.parametrize("copies", [1, 300])
def test_a_category_is_the_same_in_single_precision(copies):
    columns = Columns.of(first := pd.DataFrame({"port": pd.Categorical([80, 443])}))
    later = pd.DataFrame({"port": pd.array([80, 443, None] * copies, "Float32")})
    assert columns.read(first).tolist() == columns.read(later)[:2].tolist()


def test_a_new_category_is_noticed_at_the_end_of_many_rows():
    encoder = learn(pd.DataFrame({"kind": ["a", "b"]}))
    assert not encoder.update(encoder.columns.read(pd.DataFrame({"kind": ["a"] * 500})))
    assert encoder.update(encoder.columns.read(pd.DataFrame({"kind": ["a"] * 500 + ["c"]})))
    assert "kind=c" in encoder.names


def test_a_category_survives_a_gap_that_turns_it_into_a_float():
    encoder = learn(pd.DataFrame({"port": pd.Categorical([80, 443])}))
    assert encode(encoder, pd.DataFrame({"port": [80, None]}))["port=80"].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (pd.DataFrame({"a": [1]}), "lacks column.* 'b'"),
        (pd.DataFrame({"a": [1], "b": [1], "label": [1]}), "unknown column.* 'label'"),
        (pd.DataFrame({"a": [1, "oops"], "b": [1, 2]}), "'a' holds numbers, but row 1 .*'oops'"),
        (np.zeros((1, 3)), "3 .*2"),
        (np.zeros(2), "Reshape"),
    ],
)
def test_a_table_that_does_not_fit(table, cause):
    encoder = learn(pd.DataFrame({"a": [1, 2], "b": [3, 4]}))
    with pytest.raises(ValueError, match=cause):
        encoder.columns.read(table)


@pytest.mark.parametrize("seed", range(5))
def test_the_quick_look_for_news_misses_none(seed, monkeypatch):
    monkeypatch.setattr("deap_cmgp.data.encoding.encoder.MAX_CATEGORIES", 4)
    monkeypatch.setattr("deap_cmgp.data.encoding.encoder.MAX_NEW_CATEGORIES", 2)
    rng, n = np.random.default_rng(seed), 300
    X = pd.DataFrame(
        {
            "usual": rng.normal(size=n),
            "nearly constant": 1.0 * (rng.random(n) < 0.02),
            "many": rng.choice(list("abcdefgh"), n, p=[0.86] + [0.02] * 7),
            "late": np.where(np.arange(n) < 100, np.nan, rng.integers(2, size=n)),
        }
    ).mask(rng.random((n, 4)) < 0.01)
    quick, thorough = Encoder(columns := Columns.of(X)), Encoder(columns)
    thorough._holds_news, rows = lambda rows: True, columns.read(X)
    for part in np.array_split(rows, 100):
        assert quick.update(part) == thorough.update(part)
        assert quick.inputs == thorough.inputs
    assert not quick._holds_news(rows)
