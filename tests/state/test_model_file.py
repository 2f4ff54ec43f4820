import json
import pickle
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from deap_cmgp import CMGPClassifier, StreamClassifier, lgp, load, presets, save

X = np.random.default_rng(0).normal(size=(60, 2))
y = np.where(X[:, 0] > 0, "high", "low")


@pytest.fixture
def path(tmp_path):
    save(CMGPClassifier(generations=2, random_state=0).fit(X, y), tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        description, arrays = archive.read("model.json").decode(), archive.read("arrays.bin")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.json", change(description))
        archive.writestr("arrays.bin", arrays)


def test_a_truncation_or_a_flipped_bit_never_gives_another_model(path):
    whole, votes, harmless = path.read_bytes(), load(path).predict_proba(X), 0
    for position in range(100, len(whole) - 300, len(whole) // 40):
        path.write_bytes(whole[:position])
        with pytest.raises(ValueError, match="truncated or damaged"):
            load(path)
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 4]) + whole[position + 1 :])
        with suppress(ValueError):  # A few bits of a ZIP file mean nothing.
            np.testing.assert_array_equal(load(path).predict_proba(X), votes)
            harmless += 1
    assert harmless <= 3


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", pickle.dumps(CMGPClassifier())])
def test_a_foreign_file_is_refused(content, path):
    path.write_bytes(content)
    with pytest.raises(ValueError, match="not a deap-cmgp model"):
        load(path)


def test_a_numpy_generator_as_the_seed_is_stored(path):
    model = CMGPClassifier(generations=2, random_state=np.random.RandomState(0)).fit(X, y)
    save(model, path)
    assert load(path).random_state.rand() == model.random_state.rand()


def test_a_newer_file_asks_for_an_upgrade(path):
    rewrite(path, lambda text: text.replace('"version": 1', '"version": 99'))
    with pytest.raises(ValueError, match=r"version 99.*upgrade"):
        load(path)


def test_an_oversized_file_is_refused_unread(path, monkeypatch):
    monkeypatch.setattr("deap_cmgp.estimators.model_file.MAX_FILE_BYTES", 1000)
    with pytest.raises(ValueError, match="too large"):
        load(path)


@pytest.mark.parametrize(
    "content",
    [
        ["object", "Popen", ["true"], {}],
        ["constant", "os.system"],
        ["array", "O", [1], 0],
        ["array", "<f8", [10**12], 0],
        ["object", "CMGPClassifier", None, {"predict": 1}],
        ["object", "CMGPClassifier", None, {"__class__": 1}],
    ],
)
def test_only_listed_types_with_plain_attributes_are_built(content, path):
    rewrite(path, lambda text: json.dumps(json.loads(text) | {"content": content}))
    with pytest.raises(ValueError, match="damaged"):
        load(path)


def my_preset(toolbox, iset, rng):
    presets.tuned(toolbox, iset, rng)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (CMGPClassifier(my_preset, generations=1), "model.preset, my_preset"),
        (CMGPClassifier(operators=[lgp.Operator("tanh", 1, np.tanh)], generations=1), "tanh"),
        (StreamClassifier(LogisticRegression()), "model.estimator, LogisticRegression"),
    ],
)
def test_code_is_refused_by_name_and_the_old_file_stays(model, name, path):
    before = path.read_bytes()
    with pytest.raises(TypeError, match=name):
        save(model.fit(X, y), path)
    assert path.read_bytes() == before
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


def test_an_interrupted_save_leaves_the_old_file_and_nothing_else(path, monkeypatch):
    def interrupt(descriptor):
        raise KeyboardInterrupt

    before = path.read_bytes()
    monkeypatch.setattr("os.fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save([1, 2], path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def test_a_file_of_version_1_opens_whole():
    """Never write this file again: a later format migrates it."""
    stored = load(Path(__file__).with_name("version-1.cmgp"))
    rows = np.array(stored["rows"], object)
    assert len(stored["models"]) == 4
    for model, votes in zip(stored["models"], stored["votes"], strict=True):
        assert model.predict_proba(rows) == pytest.approx(votes, abs=1e-4)
        if isinstance(model, StreamClassifier):
            waiting = model.waiting_.tolist()
            assert model.teach(waiting, ["late"] * len(waiting)).learned == waiting != []
            assert len(model.run(rows).predictions) == len(rows)
        else:
            assert "late" in model.partial_fit(rows, ["late"] * len(rows)).classes_
