import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from deap_cmgp import CMGPClassifier, StreamClassifier, XCSClassifier


def check(model, X, *, are_shares=False, tolerance=1e-9):
    """Contributions add up to the scores, and the scores give the two likeliest classes' odds."""
    lines, votes = model.explain(X), model.predict_proba(X)
    assert lines.index.unique().tolist() == X.index.tolist()
    for (_, own), label, shares in zip(
        lines.groupby(level=0, sort=False), model.predict(X), votes, strict=True
    ):
        assert (own["predicted"] == label).all()
        sums = {}
        for name, added in zip(own["class"], own["contribution"], strict=True):
            sums[name] = sums.get(name, 0) + added
        assert [sums[name] for name in own["class"]] == pytest.approx(own["score"].tolist())
        scores, best = list(sums.values()), np.sort(shares)[::-1]
        if are_shares:
            assert scores == pytest.approx(best[: len(scores)], abs=tolerance)
        else:
            lead = scores[0] - scores[1] if scores[1:] else scores[0] * (1 if label in sums else -1)
            assert np.exp(-lead) == pytest.approx(best[1] / best[0], abs=tolerance)


def test_rules_add_up_to_the_score(model, table):
    check(model, table[0][::-7].rename(index=str))


def test_a_row_worked_by_hand(models, table):
    X = pd.DataFrame([[7.5, 2, np.nan, "new"]], ["mine"], table[0].columns)
    lines = models[2].explain(X)
    assert lines["contribution"].tolist() == pytest.approx([2.9, 2.325, -0.9, -0.9, 0.2])
    assert lines.iloc[1].tolist() == [
        1,
        1,
        "bytes sent / 'a is b, and c / 2' is above 3 (from 1.5 to 4.5), and kind is not tcp",
        "bytes sent = 7.5; 'a is b, and c / 2' = 2; kind = new; "
        "bytes sent / 'a is b, and c / 2' = 3.75",
        0.75,
        pytest.approx(2.325),
        pytest.approx(3.625),
    ]
    assert lines["values"].iloc[0].endswith(" = missing")
    with pytest.warns(UserWarning, match="feature names"):
        assert models[2].explain(X.to_numpy())["values"].tolist() == lines["values"].tolist()
    assert models[2].explain(X[:0]).columns.tolist() == lines.columns.tolist()


@pytest.mark.parametrize(
    "name", ["tuned", "thesis", "xcs", "stream-active", "stream-ent", "stream-xcs"]
)
def test_models_from_version_1(name, version_1):
    check(*version_1(name), are_shares="xcs" in name, tolerance=1e-4)


@pytest.mark.parametrize("variant", ["modified", "traditional"])
def test_xcs_on_rows_that_it_has_not_seen(variant, table):
    X, y = table
    model = XCSClassifier(variant, 100, min_steps=0, random_state=0).fit(X[:60], y[:60])
    check(model, X[-40:], are_shares=True, tolerance=1e-5)


class Subclass(CMGPClassifier):
    pass


@pytest.mark.parametrize("kind", [CMGPClassifier, Subclass])
def test_a_stream_with_a_new_column_in_another_order(kind, table):
    X, y = table
    model = StreamClassifier(kind(generations=3), random_state=0).fit(X, y)
    model.add_column("new")
    check(model, X[:20].assign(new=1.0).iloc[:, ::-1], tolerance=1e-3)


def test_a_foreign_estimator_is_refused(table):
    model = StreamClassifier(DecisionTreeClassifier()).fit(*table)
    with pytest.raises(ValueError, match="not DecisionTreeClassifier"):
        model.explain(table[0])


@pytest.mark.parametrize("variant", ["tuned", "modified"])
def test_xcs_is_decided_by_the_weightiest_line_for_the_winner(table, variant):
    X, y = table
    model = XCSClassifier(variant, 300, min_steps=1000, random_state=0).fit(X, y)
    lines = model.explain(X[:60])
    lines = lines[(lines["class"] == lines["predicted"]) & (lines["rule"] != "(start)")]
    expected = lines["rule"].groupby(level=0).first()
    assert len(expected) > 50
    assert model.deciding_rules(X[:60])[expected.index].tolist() == expected.tolist()
