import io
import json
import pickle
import zipfile
from contextlib import nullcontext, suppress
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from deap_cmgp import CMGPClassifier, StreamClassifier, lgp, load, presets, save
from deap_cmgp.storage.description import Reader
from deap_cmgp.storage.kinds import KINDS

X = np.random.default_rng(0).normal(size=(60, 2))
y = np.where(X[:, 0] > 0, "high", "low")


@pytest.fixture
def path(tmp_path):
    save(CMGPClassifier(generations=2, random_state=0).fit(X, y), tmp_path / "model")
    return tmp_path / "model"


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        read = {".json": json.load, ".npy": lambda file: np.load(io.BytesIO(file.read()))}
        return {name: read[Path(name).suffix](archive.open(name)) for name in archive.namelist()}


def write(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, value in members.items():
            with archive.open(name, "w") as member:
                if name.endswith(".npy"):
                    np.save(member, value)
                else:
                    member.write(json.dumps(value).encode())


def entries(members):
    parts = (members[f"{part}.json"] for part in members["model.json"]["parts"])
    return [entry for part in parts for entry in part["objects"].values()]


def test_a_truncation_or_a_flipped_bit_never_gives_another_model(path):
    whole, votes, harmless = path.read_bytes(), load(path).predict_proba(X), 0
    for position in range(100, len(whole) - 300, len(whole) // 40):
        path.write_bytes(whole[:position])
        with pytest.raises(ValueError, match="truncated or damaged"):
            load(path)
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 4]) + whole[position + 1 :])
        with suppress(ValueError):
            np.testing.assert_array_equal(load(path).predict_proba(X), votes)
            harmless += 1
    assert harmless <= 20  # Each member has a header, most of which is not read.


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
    write(path, {"model.json": {"format": "deap-cmgp", "version": 99}})
    with pytest.raises(ValueError, match=r"version 99.*upgrade"):
        load(path)


def test_an_oversized_file_is_refused_unread(path, monkeypatch):
    monkeypatch.setattr("deap_cmgp.storage.container.MAX_FILE_BYTES", 1000)
    with pytest.raises(ValueError, match="too large"):
        load(path)


@pytest.mark.parametrize(
    "content",
    [
        {"kind": "Popen"},
        {"named": "os.system"},
        {"array": "objects.npy"},
        {"array": "model.json"},
        {"object": "loop"},
        {"kind": "program", "code": [], "class": "fitness", "attributes": {"dict": []}},
        {"kind": "program", "code": [], "class": "program", "attributes": {"dict": [["pop", 1]]}},
    ],
)
def test_only_listed_kinds_with_plain_attributes_are_built(content, path):
    part = {"content": content, "objects": {"loop": {"tuple": [{"object": "loop"}]}}}
    header = {"format": "deap-cmgp", "version": 2, "parts": ["continuation"]}
    arrays = {"objects.npy": np.array([{}])} if "objects.npy" in str(content) else {}
    write(path, {"model.json": header, "continuation.json": part, **arrays})
    with pytest.raises(ValueError, match="damaged"):
        load(path)


@pytest.fixture(scope="module")
def stream_file(tmp_path_factory):
    model = StreamClassifier(CMGPClassifier(generations=2, population_size=4), random_state=0)
    model.fit(X, y).run(X + 5)
    earlier = load(Path(__file__).with_name("version-1") / "tuned.cmgp").team_
    thesis = CMGPClassifier("thesis", generations=2, population_size=4, random_state=0).fit(X, y)
    save([model, earlier, thesis], path := tmp_path_factory.mktemp("stream") / "model")
    return path


@pytest.mark.parametrize(
    ("kind", "field", "damage"),
    [
        ("voting team", "weights", lambda old: old * np.nan),
        ("voting team", "weights", lambda old: old[1:]),
        ("voting team", "biases", lambda old: old.astype(int)),
        ("voting team", "programs", lambda old: old[1:]),
        ("gaussians", "classes", lambda old: old + 2),
        ("gaussians", "widths", lambda old: old * 0),
        ("rule team", "coverage", lambda old: old * np.nan),
        ("rule team", "scores", lambda old: []),
        ("rule state", "scores", lambda old: old * 2),
        ("rule learner", "kind", lambda old: "thesis learner"),
        ("thesis learner", "kind", lambda old: "rule learner"),
        ("remembered rows", "weights", lambda old: -old),
        ("program", "code", lambda old: [["add", 0, "input", 2]]),
        ("program", "code", lambda old: [["add", 9, "register", 0]]),
        ("program", "code", lambda old: [["tan", 0, "input", 0]]),
        ("input", "column", lambda old: 2),
        ("input", "spread", lambda old: 0),
        ("preprocessing", "labels", lambda old: old[:1]),
        ("remembered rows", "cells", lambda old: old[:, :1]),
        ("remembered rows", "classes", lambda old: old + 1),
        ("points", "inputs", lambda old: np.pad(old, (0, 1))),
        ("history", "seen", lambda old: 4000),
        ("budget", "bank", lambda old: "much"),
        ("python generator", "words", lambda old: old[1:]),
        ("labelling record", "taught", lambda old: np.array([[0, 7]])),
    ],
)
def test_a_wrong_value_is_refused_on_loading(kind, field, damage, stream_file, tmp_path):
    members = members_of(stream_file)
    entry = next(entry for entry in entries(members) if entry.get("kind") == kind)
    holder, key = (members, entry[field]["array"]) if type(entry[field]) is dict else (entry, field)
    holder[key] = damage(holder[key])
    write(tmp_path / "model", members)
    with pytest.raises(ValueError, match="damaged"):
        load(tmp_path / "model")


@pytest.fixture(scope="module")
def rules_file(tmp_path_factory):
    rows = np.column_stack([X.astype(object), ["tcp", "udp"] * 30])
    model = CMGPClassifier(generations=2, population_size=4, random_state=0).fit(rows, y)
    save(model, path := tmp_path_factory.mktemp("rules") / "model")
    return path


def band(factor=0, low=0.5, soft=0.1, if_missing=0):
    return ["band", [factor], [1], low, None, soft, if_missing]


def formula(*code):
    return {"kind": "program", "code": list(code), "class": "program", "attributes": {"dict": []}}


@pytest.mark.parametrize("holder", ["rule team", "rule state"])
@pytest.mark.parametrize(
    ("rule", "fault"),
    [
        ([1, band(), ["one of", 2, [7], False, False], ["one of", 0, [], True, False]], None),
        ([1, band(formula(["add", 0, "input", 0], ["mul", 0, "input", 1]))], None),
        ([1], "not valid"),
        ([{"float": "nan"}, band()], "not valid"),
        ([1, band(low={"float": "nan"})], "not valid"),
        ([1, band(soft=-1)], "not valid"),
        ([1, band(if_missing=2)], "not valid"),
        ([1, band(-1)], "not valid"),
        ([1, ["band", [0, 1], [1], 0, None, 0, 0]], "not valid"),
        ([1, band(formula(["add", 0, "constant", 1]))], "not valid"),
        ([1, band(formula(["add", 0, "input", 0], ["add", 9, "input", 1]))], "damaged"),
        ([1, band(3)], "unknown column"),
        ([1, band(2)], "a band tests a column of text"),
        ([1, band(formula(["add", 0, "input", 2]))], "a band tests a column of text"),
        ([1, ["one of", 0, [7], False, False]], "a column of numbers has categories"),
    ],
)
def test_a_wrong_rule_is_refused_on_loading(holder, rule, fault, rules_file, tmp_path):
    members = members_of(rules_file)
    objects = members["predictor.json"]["objects"] | members["continuation.json"]["objects"]
    owner = next(entry for entry in entries(members) if entry.get("kind") == holder)
    scores = (objects[each["object"]] for each in owner["scores"])
    next(score for score in scores if score["rules"])["rules"][0] = rule
    write(tmp_path / "model", members)
    with pytest.raises(ValueError, match=fault) if fault else nullcontext():
        load(tmp_path / "model")


def test_any_missing_field_is_refused_on_loading(stream_file):
    members = members_of(stream_file)
    for entry in {tuple(entry): entry for entry in entries(members)}.values():
        for field in list(entry):
            value = entry.pop(field)
            with pytest.raises(ValueError, match=r"lacks its|unknown entry"):
                Reader(members).content()
            entry[field] = value


def test_the_manual_lists_every_kind_and_field():
    manual = Path(__file__).parents[2].joinpath("docs", "saving.md").read_text()
    for name, kind in KINDS.items():
        parts = (", ".join(f"`{field}`" for field in each) for each in (kind.fields, kind.to_go_on))
        assert f"| `{name}` | {' | '.join(parts)} |" in manual


def test_a_program_is_stored_by_its_operators_names(path):
    program = lgp.parse("r1 = r1 + x0\nr0 = r0 * 2.5", lgp.InstructionSet(1))
    save(program, path)
    (entry,) = entries(members_of(path))
    assert entry["code"] == [["add", 1, "input", 0], ["mul", 0, "constant", 2.5]]


def test_plain_values_and_unfitted_estimators_come_back(path):
    plain = {1: (np.inf, "a", None), (2, 3): [True, {"kind": "x"}]}
    models = [StreamClassifier(budget=0.1), CMGPClassifier(presets.thesis, operators=("div",))]
    save([plain, models], path)
    assert load(path)[0] == plain
    assert [m.get_params() for m in load(path)[1]] == [m.get_params() for m in models]


def my_preset(toolbox, iset, rng):
    presets.tuned(toolbox, iset, rng)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (CMGPClassifier(my_preset, generations=1), "model.preset, my_preset"),
        (CMGPClassifier(operators=[lgp.Operator("tanh", 1, np.tanh)], generations=1), "tanh"),
        (StreamClassifier(LogisticRegression()), "LogisticRegression"),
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
