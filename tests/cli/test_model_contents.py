"""What reaches the model file, and whether its record of labels tells the truth."""

import runpy
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from deap_cmgp import load, save


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


@pytest.mark.usefixtures("brief_evolution")
@pytest.mark.parametrize("method", ["active", "bv-gp"])
def test_no_cell_of_an_unused_column_reaches_the_model(method, later, command):
    rows = later[:513].assign(
        email=[f"secret{i % 3}@example.org" for i in range(513)],
        ticket=[f"secret-{i}" for i in range(513)],
        block="secret block",
    )
    rows[:400].to_csv("first.csv", index=False)
    rows[400:].assign(note="secret note", label="secret label").to_csv("next.csv", index=False)
    command(f"fit first.csv --label label --ignore email --method {method} -o own")
    command("run own next.csv -o out.csv")
    pd.read_csv("out.csv")[:5].assign(label="normal").to_csv("done.csv", index=False)
    assert command("teach own done.csv")["learned"] == 5
    content = unzipped("own")
    assert b"normal" in content
    for encoding in ("utf-8", "utf-32-le"):
        assert "secret".encode(encoding) not in content


@pytest.mark.usefixtures("brief_evolution")
@pytest.mark.parametrize("decimal", [".", ","])
def test_a_request_for_a_row_of_an_earlier_command_can_be_taught(decimal, later, command):
    rows = later[:450].assign(email="someone@example.org")
    rows.loc[402, ["duration", "service"]] = None
    for name, part in {"first": rows[:400], "a": rows[400:430], "b": rows[430:]}.items():
        part.rename(columns=str.upper if name == "b" else str).to_csv(
            f"{name}.csv", index=False, sep=";", decimal=decimal
        )
    command("fit first.csv --label label --ignore email --method ent -o own")
    command("run own a.csv -o out.csv")
    command("run own b.csv -o out2.csv --requests ask.csv")
    asked = pd.read_csv("ask.csv", decimal=decimal).rename(columns=str.lower)
    assert asked["row"].tolist() == list(range(50))
    assert asked["email"].isna().tolist() == [True] * 30 + [False] * 20
    expected = rows[400:].drop(columns=["label", "email"]).reset_index(drop=True)
    pd.testing.assert_frame_equal(asked[expected.columns], expected, check_dtype=False)
    text = pd.read_csv("ask.csv", dtype=str).assign(label=rows["label"][400:].to_numpy())
    text.to_csv("done.csv", index=False)
    assert command("teach own done.csv")["learned"] == 50


@pytest.fixture
def teach(later, command):
    """Teach rows 0 to 2 of a stream, by number or by cells. Gives learned, corrected, unchanged."""
    command("run model later.csv -o out.csv")

    def by_command(labels, numbered=True):
        rows = pd.read_csv("out.csv", dtype=str)[:3].assign(label=labels)
        rows.drop(columns=[] if numbered else "row").to_csv("done.csv", index=False)
        report = command("teach model done.csv")
        return report["learned"], report["corrected"], report["unchanged"]

    return by_command


def teach_in_python(rows, labels):
    model = load("model")
    model.teach(rows, labels)
    save(model, "model")


@pytest.mark.parametrize("numbered", [True, False])
def test_labels_are_new_again_after_a_python_fit(numbered, teach, later):
    assert teach("worm", numbered) == (3, 0, 0)
    model, X = load("model"), later.drop(columns="label")
    model.fit(X[300:500], later["label"][300:500].replace("normal", "worm")).run(X[:100])
    save(model, "model")
    assert teach("worm", numbered) == (3, 0, 0)


@pytest.mark.parametrize("numbered", [True, False])
def test_labels_given_in_python_count(numbered, teach, later):
    assert teach(["worm", "worm", ""], numbered) == (2, 0, 0)
    cells = later.drop(columns="label")[:3]
    teach_in_python([0, 1, 2] if numbered else cells, ["spam"] * 3)
    assert teach(["worm", "spam", "spam"], numbered) == (0, 1, 2)
    assert teach(["worm", "spam", "spam"], numbered) == (0, 0, 3)
    model = load("model")
    remembered = model.preprocessor_.classes.decode(model.state_.memory.y).tolist()
    assert (remembered.count("worm"), remembered.count("spam")) == (1, 2)


def test_a_python_correction_counts_after_its_row_is_forgotten(teach, later, command):
    teach("worm")
    teach_in_python([0], ["spam"])
    pd.concat([later] * 4).to_csv("long.csv", index=False)
    command("run model long.csv -o long-out.csv")
    model = load("model")
    model.state_.memory = model.state_.memory[model.state_.memory.rows < 0]
    save(model, "model")
    assert teach("worm") == (0, 1, 2)


def test_a_shared_copy_predicts_the_same_and_cannot_be_run(later, command):
    command("run model later.csv -o out.csv")
    command("share model -o copy")
    original, copy = (command(f"predict {name} later.csv") for name in ("model", "copy"))
    for ours, theirs in zip(copy["predictions"], original["predictions"], strict=True):
        assert ours["prediction"] == theirs["prediction"]
        distance = theirs["novelty"] / (
            1 - theirs["novelty"]
        )  # The copy has no rows to measure by.
        tempered = ours["confidence"] * (1 + 2 / (1 + (distance / 2) ** 4)) / 3
        assert theirs["confidence"] == pytest.approx(tempered, abs=1e-3)
    assert command("show copy")["model"] == command("show model")["model"]
    for verb in ("run", "teach"):
        assert "can only 'predict'" in command(f"{verb} copy later.csv", fails=True)
    before = Path("model").read_bytes()
    assert "exists" in command("share model -o model", fails=True)
    assert Path("model").read_bytes() == before


def test_a_taught_model_leaves_only_as_its_team_alone(later, command):
    command("run model later.csv -o out.csv")
    later[:300].to_csv("lesson.csv", index=False)
    command("teach model lesson.csv")
    before = Path("model").read_bytes()
    for verb in ("share", "export"):
        assert "--team-alone" in command(f"{verb} model -o {verb}.out", fails=True)
        command(f"{verb} model --team-alone -o {verb}.out")
    assert Path("model").read_bytes() == before
    X, predict = later.drop(columns="label"), runpy.run_path("export.out")["predict"]
    assert list(map(predict, X.to_dict("records"))) == load("share.out").predict(X).tolist()
    assert command("show model")["examples"]["voters"] == len(load("model").state_.memory)
    predicted = [row["prediction"] for row in command("predict model later.csv")["predictions"]]
    assert predicted == load("model").predict(X).tolist()


def test_a_model_with_no_examples_always_exports(later, command):
    later[:200].to_csv("some.csv", index=False)
    later[200:].to_csv("more.csv", index=False)
    command("fit some.csv --label label -o plain --no-examples --allowance 2")
    command("teach plain more.csv")
    assert (load("plain").examples, load("plain").allowance) == (False, 2)
    assert "def predict" in command("export plain")["source"]
