import io
import json
import pickle
import re
import shutil
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from deap_cmgp import CMGPClassifier, StreamClassifier, lgp, load, presets, save
from deap_cmgp.storage.description import built, decoded
from deap_cmgp.storage.schema import KINDS

X = np.random.default_rng(0).normal(size=(60, 2))
y = np.where(X[:, 0] > 0, "high", "low")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("original") / "model"
    save(CMGPClassifier(generations=2, random_state=0).fit(X, y), path)
    return path


@pytest.fixture
def path(original, tmp_path):
    return Path(shutil.copy(original, tmp_path))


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


def unzipped(path):
    """Return the members' bytes, or None if `zipfile` itself finds the archive broken."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError):
        return None


def test_a_truncated_file_is_refused(path):
    whole = path.read_bytes()
    for length in [*range(0, len(whole), len(whole) // 40), len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="truncated or damaged"):
            load(path)


def test_a_flipped_bit_is_refused_exactly_if_it_harms_a_member(path):
    whole, members, votes = path.read_bytes(), unzipped(path), load(path).predict_proba(X)
    outcomes = set()
    for position in range(0, len(whole), len(whole) // 200):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 4]) + whole[position + 1 :])
        outcomes.add(is_harmless := unzipped(path) == members)  # Such as a member's date.
        if is_harmless:
            np.testing.assert_array_equal(load(path).predict_proba(X), votes)
        else:
            with pytest.raises(ValueError, match=r"truncated or damaged|too large"):
                load(path)
    assert outcomes == {True, False}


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


def formula(*code):
    return {"kind": "program", "code": list(code), "class": "program", "attributes": {"dict": []}}


def assert_refused(members, fault, path):
    write(path, members)
    with pytest.raises(ValueError, match=rf"damaged \(.*{re.escape(fault)}"):
        load(path)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ({"kind": "Popen"}, "unknown entry"),
        ({"named": "os.system"}, "'os.system'"),
        ({"array": "model.json"}, "unknown entry"),
        ({"object": "absent"}, "unknown entry"),
        ({"object": "loop"}, "recursion"),
        (formula() | {"class": "fitness"}, "Fitness is not a class of programs"),
        (formula() | {"attributes": {"dict": [["pop", 1]]}}, "Program cannot have 'pop'"),
    ],
)
def test_only_listed_kinds_with_plain_attributes_are_built(version, content, fault, path):
    part = {"content": content, "objects": {"loop": {"tuple": [{"object": "loop"}]}}}
    header = {"format": "deap-cmgp", "version": version, "parts": ["continuation"]}
    assert_refused({"model.json": header, "continuation.json": part}, fault, path)


def test_an_array_of_pickled_objects_is_refused(path):
    members = members_of(path) | {"objects.npy": np.array([{}])}
    assert_refused(members, "an array must hold numbers", path)


@pytest.fixture(scope="module")
def stream_file(tmp_path_factory):
    model = StreamClassifier(CMGPClassifier(generations=2, population_size=4), random_state=0)
    model.fit(X, y).run(X + 5)
    earlier = load(Path(__file__).with_name("version-1") / "tuned.cmgp").team_
    thesis = CMGPClassifier("thesis", generations=2, population_size=4, random_state=0).fit(X, y)
    save([model, earlier, thesis], path := tmp_path_factory.mktemp("stream") / "model")
    return path


@pytest.mark.parametrize(
    ("kind", "field", "damage", "fault"),
    [
        ("voting team", "weights", lambda old: old * np.nan, "'weights' of 'voting team'"),
        ("voting team", "weights", lambda old: old[1:], "a weight for each program"),
        ("voting team", "biases", lambda old: old.astype(int), "'biases' of 'voting team'"),
        ("voting team", "programs", lambda old: old[1:], "a wrapper of a known class"),
        ("gaussians", "classes", lambda old: old + 2, "a wrapper of a known class"),
        ("gaussians", "widths", lambda old: old * 0, "a Gaussian needs a width above 0"),
        ("rule team", "coverage", lambda old: old * np.nan, "'coverage' of 'rule team'"),
        ("rule team", "scores", lambda old: [], "every rule needs a coverage"),
        ("rule state", "scores", lambda old: old * 2, "a team on the front has other classes"),
        ("rule learner", "kind", lambda old: "thesis learner", "'team' of 'thesis learner'"),
        ("thesis learner", "kind", lambda old: "rule learner", "'team' of 'rule learner'"),
        ("remembered rows", "weights", lambda old: -old, "'weights' of 'remembered rows'"),
        ("program", "code", lambda old: [["add", 0, "input", 2]], "INPUT, 2) needs an operator"),
        ("program", "code", lambda old: [["add", 9, "register", 0]], "9, Mode.REGISTER, 0) needs"),
        ("program", "code", lambda old: [["tan", 0, "input", 0]], "'tan'"),
        ("input", "column", lambda old: 2, "inputs do not fit its columns"),
        ("input", "spread", lambda old: 0, "'spread' of 'input'"),
        ("preprocessing", "labels", lambda old: old[:1], "unknown classes"),
        ("remembered rows", "cells", lambda old: old[:, :1], "another width"),
        ("remembered rows", "classes", lambda old: old + 1, "a row has an unknown class"),
        ("points", "inputs", lambda old: np.pad(old, (0, 1)), "'classes' of 'points'"),
        ("points", "inputs", lambda old: np.pad(old, [(0, 0), (0, 1)]), "differ in width"),
        ("history", "seen", lambda old: 4000, "do not fill their ring"),
        ("budget", "bank", lambda old: "much", "'bank' of 'budget'"),
        ("python generator", "words", lambda old: old[1:], "'words' of 'python generator'"),
        (
            "labelling record",
            "taught",
            lambda old: np.array([[0, 7]]),
            "an unknown class was taught",
        ),
    ],
)
def test_a_wrong_value_is_refused_on_loading(kind, field, damage, fault, stream_file, tmp_path):
    members = members_of(stream_file)
    entry = next(entry for entry in entries(members) if entry.get("kind") == kind)
    holder, key = (members, entry[field]["array"]) if type(entry[field]) is dict else (entry, field)
    holder[key] = damage(holder[key])
    assert_refused(members, fault, tmp_path / "model")


@pytest.fixture(scope="module")
def rules_file(tmp_path_factory):
    rows = np.column_stack([X.astype(object), ["tcp", "udp"] * 30])
    model = CMGPClassifier(generations=2, population_size=4, random_state=0).fit(rows, y)
    save(model, path := tmp_path_factory.mktemp("rules") / "model")
    return path


def band(factor=0, low=0.5, soft=0.1, if_missing=0):
    return ["band", [factor], [1], low, None, soft, if_missing]


def with_rule(path, holder, rule):
    """Return a file's members, with `rule` in the place of one of those that `holder` has."""
    members = members_of(path)
    objects = members["predictor.json"]["objects"] | members["continuation.json"]["objects"]
    owner = next(entry for entry in entries(members) if entry.get("kind") == holder)
    scores = (objects[each["object"]] for each in owner["scores"])
    next(score for score in scores if score["rules"])["rules"][0] = rule
    return members


@pytest.mark.parametrize("holder", ["rule team", "rule state"])
@pytest.mark.parametrize(
    "conditions",
    [
        [band(), ["one of", 2, [7], False, False], ["one of", 0, [], True, False]],
        [band(formula(["add", 0, "input", 0], ["mul", 0, "input", 1]))],
    ],
)
def test_a_right_rule_is_loaded(holder, conditions, rules_file, tmp_path):
    write(tmp_path / "model", with_rule(rules_file, holder, [123, *conditions]))
    model = load(tmp_path / "model")
    owner = {"rule team": model.team_, "rule state": model.trainer_.evolution}[holder]
    rule = next(score for score in owner.scores if score.rules).rules[0]
    assert (rule.weight, len(rule.conditions)) == (123, len(conditions))


INVALID = "the 'rules' of 'score' is not valid"


@pytest.mark.parametrize("holder", ["rule team", "rule state"])
@pytest.mark.parametrize(
    ("rule", "fault"),
    [
        ([1], INVALID),
        ([{"float": "nan"}, band()], INVALID),
        ([1, band(low={"float": "nan"})], INVALID),
        ([1, band(soft=-1)], INVALID),
        ([1, band(if_missing=2)], INVALID),
        ([1, band(-1)], INVALID),
        ([1, ["band", [0, 1], [1], 0, None, 0, 0]], INVALID),
        ([1, band(formula(["add", 0, "constant", 1]))], INVALID),
        (
            [1, band(formula(["add", 0, "input", 0], ["add", 9, "input", 1]))],
            "9, Mode.INPUT, 1) needs",
        ),
        ([1, band(3)], "unknown column"),
        ([1, band(2)], "a band tests a column of text"),
        ([1, band(formula(["add", 0, "input", 2]))], "a band tests a column of text"),
        ([1, ["one of", 0, [7], False, False]], "a column of numbers has categories"),
    ],
)
def test_a_wrong_rule_is_refused_on_loading(holder, rule, fault, rules_file, tmp_path):
    assert_refused(with_rule(rules_file, holder, rule), fault, tmp_path / "model")


def test_any_missing_field_is_refused_by_name(stream_file):
    members = members_of(stream_file)
    for kind, entry in {entry["kind"]: entry for entry in entries(members)}.items():
        for field in entry.keys() - {"kind"}:
            value = entry.pop(field)
            with pytest.raises(ValueError, match=f"the '{field}' of '{kind}' .*: Field required"):
                built(decoded(members), can_go_on=True)
            entry[field] = value


def test_an_object_without_a_kind_is_refused(path):
    members = members_of(path)
    del entries(members)[0]["kind"]
    assert_refused(members, "unknown entry", path)


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda model: model.set_params(generations=-1), "'generations' of 'team classifier'"),
        (lambda model: model.memory_.y.fill(7), "a row has an unknown class"),
    ],
)
def test_a_model_that_would_not_open_is_not_written(damage, fault, path):
    before, model = path.read_bytes(), load(path)
    damage(model)
    with pytest.raises(ValueError, match=f"cannot store .*{fault}"):
        save(model, path)
    assert path.read_bytes() == before


def test_the_manual_lists_exactly_the_declared_kinds_and_fields():
    """So no edit of the schema changes the format unnoticed."""
    manual = Path(__file__).parents[2].joinpath("docs/api/file-format.md").read_text("utf-8")
    table = manual.partition("## Kinds")[2].partition("##")[0]
    declared = []
    for name, kind in KINDS.items():
        parts = (", ".join(f"`{field}`" for field in each.places()) for each in (kind, kind.ToGoOn))
        declared.append(f"| `{name}` | {' | '.join(parts)} |")
    assert sorted(re.findall(r"^\| `.*", table, re.MULTILINE)) == sorted(declared)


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
