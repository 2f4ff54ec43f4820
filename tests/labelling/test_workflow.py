import shutil

import pandas as pd
import pytest

from deap_cmgp import CMGPClassifier, StreamClassifier, load, save
from deap_cmgp.data import synthetic_flows
from deap_cmgp.labelling import Output, Workflow

FLOWS = synthetic_flows(train_rows=200, block_rows=100).drop(columns="block")
FLOWS["email"] = "someone@example.org"
FIRST, LATER = FLOWS[:200], FLOWS[200:].reset_index(drop=True)
SMALL = CMGPClassifier(generations=3, random_state=0)


@pytest.fixture
def workflow(tmp_path):
    workflow = Workflow(tmp_path / "model")
    workflow.fit(FIRST, "label", StreamClassifier(SMALL, "ent", random_state=0), ignore="email")
    return workflow


def test_frames_and_files_give_the_same_and_nothing_is_printed(workflow, tmp_path, capsys):
    notes = []
    by_file = Workflow(shutil.copy(workflow.path, tmp_path / "twin"), notify=notes.append)
    LATER[:100].to_csv(tmp_path / "later.csv", index=False)
    written = by_file.run(tmp_path / "later.csv", tmp_path / "out.csv", tmp_path / "ask.csv")
    result = workflow.run(LATER[:100])
    assert (written.predictions, written.request_files) == (None, [tmp_path / "ask.csv"])
    assert result.predictions.to_csv(index=False) == (tmp_path / "out.csv").read_text()
    assert result.requests.to_csv(index=False) == (tmp_path / "ask.csv").read_text()

    answers = result.requests.assign(label=LATER["label"][:100].str.upper())
    taught = workflow.teach(answers)
    assert (taught.learned, taught.waiting) == (100, 0)
    assert by_file.teach(answers) == taught
    assert "Read the label 'NORMAL' as 'normal'." in notes
    expected = load(workflow.path).predict(LATER.drop(columns=["label", "email"]))
    assert workflow.predict(LATER).predictions["prediction"].tolist() == expected.tolist()
    assert capsys.readouterr() == ("", "")


def test_one_workflow_shows_whole_rows_of_its_earlier_runs(workflow):
    assert workflow.run(LATER[:30]).requests.empty
    requests = workflow.run(LATER[30:50].iloc[:, ::-1]).requests
    assert requests["email"].tolist() == ["someone@example.org"] * 50


def test_a_failed_run_is_not_saved_by_the_next(workflow):
    class Full(Output):
        def add(self, frame):
            raise OSError("no space")

    with pytest.raises(OSError, match="no space"):
        workflow.run(LATER[:30], Full())
    assert workflow.run(LATER[:10]).predictions["row"].tolist() == list(range(10))


def test_a_frame_keeps_its_categories_and_its_empty_rows(tmp_path):
    rows = pd.DataFrame({"port": pd.Categorical([80, 22] * 20), "kind": ["web", "ssh"] * 20})
    workflow = Workflow(tmp_path / "model")
    fitted = workflow.fit(rows, "kind", StreamClassifier(SMALL, random_state=0))
    assert (fitted.text_columns, fitted.held_out.rows) == (["port"], 8)
    assert workflow.predict(pd.DataFrame({"port": [80, None, 22]})).rows == 3


def test_bad_calls_name_the_fault(workflow, tmp_path):
    with pytest.raises(ValueError, match=r"^DataFrame: these columns .* 'duration'"):
        workflow.run(LATER.drop(columns="duration"))
    with pytest.raises(ValueError, match="names that are text"):
        workflow.run(pd.DataFrame([[1, 2]]))
    with pytest.raises(ValueError, match="a file each"):
        workflow.run(LATER, tmp_path / "one.csv", tmp_path / "one.csv")
    with pytest.raises(TypeError, match="not a CMGPClassifier"):
        workflow.fit(FIRST, "label", SMALL)
    workflow.run(LATER[:3])
    with pytest.raises(FileExistsError, match="force=True"):
        workflow.fit(FIRST, "label")


@pytest.mark.parametrize("numbered", [True, False])
def test_a_correction_in_python_is_recorded_though_the_row_is_then_forgotten(
    workflow, tmp_path, numbered
):
    workflow.run(LATER[:20].drop(columns="label"), tmp_path / "out.csv", tmp_path / "asked.csv")
    answer = LATER[:1].assign(row=0) if numbered else LATER[:1]
    assert workflow.teach(answer).learned == 1

    model, cells = load(tmp_path / "model"), LATER[:1].drop(columns=["label", "email"])
    model.teach([0] if numbered else cells, ["other"])
    state = model.state_
    state.memory = state.memory[model.preprocessor_.classes.decode(state.memory.y) != "other"]
    state.history.set_label(0, -1)
    save(model, tmp_path / "model")
    assert workflow.teach(answer).corrected == 1
