import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from deap_cmgp import CMGPClassifier, StreamClassifier, XCSClassifier, load, presets, save
from deap_cmgp.cli import main
from deap_cmgp.data.encoding.columns import fingerprint

FOLDER = Path(__file__).with_name("version-1")
rng = np.random.default_rng(0)
X = pd.DataFrame({"size": rng.normal(size=200), "proto": rng.choice(["tcp", "udp"], 200)})
y = np.where(X["size"] > 0, "high", "low")
TEAM, RULES = CMGPClassifier(generations=2), XCSClassifier(population_size=60, min_steps=400)


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def own_preset(toolbox, iset, rng):
    presets.thesis(toolbox, iset, rng)


@pytest.mark.parametrize(
    "model",
    [CMGPClassifier(own_preset, generations=2), TEAM, RULES, *map(StreamClassifier, (TEAM, RULES))],
)
def test_a_predictor_predicts_and_prints_alike_and_holds_no_row(model, tmp_path):
    path, later = tmp_path / "model", X.assign(proto="secret", size=X["size"] + 3)
    model = clone(model).set_params(random_state=0).fit(pd.concat([X, later[:1]]), [*y, None])
    if is_stream := isinstance(model, StreamClassifier):
        assert len(model.run(later).requested)
    save(model, path, predictor_only=True)
    save(load(path), path)
    predictor, stored = pickle.loads(pickle.dumps(load(path))), contents(path)

    table = pd.concat([X, later])[X.columns[::-1] if is_stream else X.columns]
    assert np.array_equal(predictor.predict_proba(table), model.predict_proba(table))
    assert np.array_equal(predictor.predict(table), model.predict(table))
    assert np.array_equal(predictor.feature_importances_, model.feature_importances_)
    printed = "team_" if hasattr(model, "team_") else "rules_"
    assert str(getattr(predictor, printed)) == str(getattr(model, printed))
    assert predictor.explain(table[195:205]).equals(model.explain(table[195:205]))

    assert b"secret" not in stored
    assert b"continuation" not in stored
    sizes = np.sort(X["size"])[1:-1]  # XCS's scale has the least and the greatest.
    for size in (*sizes, *later["size"]):
        assert np.float64(size).tobytes() not in stored
        assert repr(float(size)).encode() not in stored
    for learn in (predictor.fit, predictor.partial_fit, predictor.run, predictor.teach):
        with pytest.raises(ValueError, match="predictor_only"):
            learn(X, y)


@pytest.mark.parametrize("model", [CMGPClassifier(generations=5), StreamClassifier()])
def test_rules_are_shared_with_only_the_categories_that_they_test(model, tmp_path):
    path, table = tmp_path / "model", X.assign(user=["alice", "bob", "carol", "mallory"] * 50)
    labels = np.where((table["user"] == "mallory") | (table["size"] > 1), "bad", "good")
    model = clone(model).set_params(random_state=0).fit(table, labels)
    printed = "".join(map(str, model.team_.front))
    for shared, is_predictor in ((model, True), (model.team_, False)):
        save(shared, path, predictor_only=is_predictor)
        assert np.array_equal(load(path).predict(table), model.predict(table))
        stored = contents(path)
        for name in ("alice", "bob", "carol", "mallory", "tcp", "udp"):
            assert (name.encode() in stored) == (name in printed)
            assert (b"%d" % fingerprint(name) in stored) == (name in printed)
        assert np.float64(table["size"][0]).tobytes() not in stored
    assert "udp" not in printed
    assert "".join(map(str, load(path).front)) == printed


def test_a_team_of_gaussians_is_saved_without_names_that_it_has_no_input_for(tmp_path):
    table = pd.concat([X, X[:1].assign(proto="secret")])
    model = CMGPClassifier("thesis", generations=2, random_state=0).fit(table, [*y, None])
    save(model.team_, tmp_path / "team")
    assert b"secret" not in contents(tmp_path / "team")
    assert np.array_equal(load(tmp_path / "team").predict(table), model.predict(table))


def test_a_predictor_has_the_front_and_transforms_and_exports(tmp_path):
    model = clone(TEAM).set_params(random_state=0).fit(X, y)
    save(model, tmp_path / "model", predictor_only=True)
    predictor = load(tmp_path / "model")
    assert predictor.front_.equals(model.front_)
    assert np.array_equal(predictor.transform(X), model.transform(X))
    assert predictor.to_python() == model.to_python()


def test_a_predictor_of_one_class_explains_it(tmp_path):
    save(StreamClassifier(RULES).fit(X, ["ok"] * 200), tmp_path / "model", predictor_only=True)
    assert load(tmp_path / "model").explain(X[:2])["class"].tolist() == ["ok", "ok"]


@pytest.mark.parametrize("model", [CMGPClassifier(), [1, 2]])
def test_only_a_fitted_estimator_has_a_predictor(model, tmp_path):
    with pytest.raises(ValueError, match="only a fitted estimator"):
        save(model, tmp_path / "model", predictor_only=True)


def test_the_commands_predict_with_a_predictor_and_show_it(tmp_path, capsys):
    model, path, out = load(FOLDER / "command-line.cmgp"), tmp_path / "model", tmp_path / "out.csv"
    columns = model.preprocessor_.encoder.columns
    columns.spellings[columns.names.index("proto")].texts.append("secret")
    save(model, path, predictor_only=True)
    assert b"secret" not in contents(path)

    rows = pd.read_csv(FOLDER / "rows.csv").drop(columns="label")
    rows.assign(proto=rows["proto"].replace("tcp", "TCP")).to_csv(tmp_path / "in.csv", index=False)
    assert not main(["predict", str(path), str(tmp_path / "in.csv"), "-o", str(out)])
    assert pd.read_csv(out)["prediction"].tolist() == model.predict(rows).tolist()
    assert not main(["show", str(path)])
    assert str(model.team_).split("\n")[2] in capsys.readouterr().out
    assert main(["run", str(path), str(tmp_path / "in.csv")])
    assert "predict" in capsys.readouterr().err
