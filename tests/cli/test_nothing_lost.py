import gzip
import multiprocessing
import os
import signal
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest

from deap_cmgp import load
from deap_cmgp.cli import main
from deap_cmgp.labelling.outputs import FileOutput


@contextmanager
def started(line):
    """Run a command in a fork of this process. Gives the process, and a pipe to its input."""
    reading, writing = os.pipe()

    def run():
        with open(reading) as sys.stdin:
            sys.exit(main(line.split()))

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    os.close(reading)
    try:
        yield process, writing
    finally:
        process.kill()
        process.join()
        os.close(writing)


def status(process):
    process.join(timeout=200)
    return process.exitcode


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def visible_files():
    return {path.name: path.read_bytes() for path in Path().glob("[!.]*")}


@pytest.mark.parametrize(
    "line",
    [
        "run model later.csv --requests mine.csv",
        "run model later.csv -o mine.csv",
        "run model later.csv -o model",
        "predict model later.csv -o later.csv",
        "fit later.csv --label state -o mine.csv",
        "fit later.csv --label state -o later.csv --force",
    ],
)
def test_no_file_is_written_over(line, later, command):
    Path("mine.csv").write_text("row,label\n1,worm\n")
    before = visible_files()
    command(line, fails=True)
    assert visible_files() == before


def test_requests_get_a_new_name_and_a_used_model_needs_force(later, command):
    names = [command("run model later.csv --again")["requests"] for _ in range(2)]
    assert names == [["model-to-label.csv"], ["model-to-label-2.csv"]]
    later[:20].to_csv("few.csv", index=False)
    assert "--force" in command("fit few.csv --label label -o model", fails=True)
    command("fit few.csv --label label -o model --force")
    assert load("model").state_.seen == 0


def test_a_file_that_is_cut_short_is_not_taken_at_all(later, command, monkeypatch):
    monkeypatch.setattr("deap_cmgp.data.reading.source.BLOCK_BYTES", 1000)
    monkeypatch.setattr("deap_cmgp.data.reading.tables.SAMPLE_ROWS", 100)
    monkeypatch.setattr("deap_cmgp.labelling.reading.CHUNK_ROWS", 100)
    Path("bad.gz").write_bytes(gzip.compress(Path("later.csv").read_bytes())[:-100])
    before = visible_files()
    assert "cut short" in command("run model bad.gz -o out.csv", fails=True)
    assert visible_files() == before
    assert not list(Path().glob("*.draft"))


def test_a_file_is_run_twice_only_on_request(later, command):
    command("run model later.csv")
    Path("copy.gz").write_bytes(gzip.compress(Path("later.csv").read_bytes()))
    before = visible_files()
    assert "--again" in command("run model copy.gz -o out.csv", fails=True)
    assert visible_files() == before
    assert command("run model copy.gz --again")["rows_seen"] == 2 * len(later)


def test_a_model_that_another_program_holds_leaves_all_as_it_was(later, command, monkeypatch):
    def replace(self, target, replace=Path.replace):
        if Path(target).name == "model":  # As Windows answers.
            raise PermissionError(13, "Access is denied")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", replace)
    before = visible_files()
    assert "has it open" in command("run model later.csv -o out.csv --alarms a.csv", fails=True)
    assert visible_files() == before


def test_rows_for_a_file_that_another_program_holds_go_to_a_new_one(tmp_path, monkeypatch):
    def held(path, *args, **kwargs):
        if Path(path).name == "ask.csv":
            raise PermissionError(13, "The process cannot access the file")
        return open(path, *args, **kwargs)

    monkeypatch.setattr("deap_cmgp.labelling.outputs.open", held, raising=False)
    with FileOutput(tmp_path / "ask.csv") as output:
        for row in (1, 2):
            output.add(pd.DataFrame({"row": [row]}))
            output.publish()
    assert [path.read_text() for path in output.paths] == ["row\n1\n", "row\n2\n"]


def test_a_file_gets_one_byte_order_mark_once_it_has_an_accent(tmp_path):
    with FileOutput(path := tmp_path / "out.csv") as output:
        for words in (["a"], ["b", "é"], ["ü"]):
            for word in words:
                output.add(pd.DataFrame({"w": [word]}))
            output.publish()
            assert path.read_bytes().isascii() == (words == ["a"])
    assert path.read_bytes() == "w\na\nb\né\nü\n".encode("utf-8-sig")


def test_ctrl_c_between_the_outputs_and_the_model_waits_for_both(later, command, monkeypatch):
    def publish(self, publish=FileOutput.publish):
        publish(self)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(FileOutput, "publish", publish)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    assert "interrupted" in command("run model later.csv -o out.csv", fails=True)
    signal.signal(signal.SIGINT, handler)
    assert load("model").state_.seen == len(pd.read_csv("out.csv")) == len(later)


def test_a_pipe_is_served_as_it_arrives_taught_meanwhile_and_killed(later, command):
    lines = Path("later.csv").read_bytes().splitlines(keepends=True)
    with started("run model - -o out.csv --requests ask.csv") as (_, pipe):

        def feed(start, stop):
            os.write(pipe, b"".join(lines[start:stop]))
            wait_until(lambda: load("model").state_.seen == stop - 1)

        feed(0, 501)
        pd.read_csv("ask.csv").assign(label="worm").to_csv("ask.csv", sep=";", index=False)
        filled = Path("ask.csv").read_bytes()
        assert command("teach model ask.csv")["new_classes"] == ["worm"]
        feed(501, 1301)
    model = load("model")
    assert pd.read_csv("out.csv")["row"].tolist() == list(range(model.state_.seen))
    assert "worm" in model.classes_
    assert Path("ask.csv").read_bytes() == filled
    assert sorted(pd.read_csv("ask-2.csv")["row"]) == model.waiting_.tolist()


def test_a_terminated_run_leaves_no_draft(later):
    with started("run model - -o out.csv") as (process, _):
        wait_until(lambda: len(list(Path().glob("*.draft"))) == 2)
        time.sleep(0.2)
        process.terminate()
        assert status(process) == 143
    assert not list(Path().glob("*.draft"))


def test_the_next_command_clears_the_drafts_of_a_killed_run(later, command):
    with started("run model - -o out.csv"):
        wait_until(lambda: len(list(Path().glob("*.draft"))) == 2)
        command("run model later.csv -o first.csv")
        alive = list(Path().glob("*.draft"))
    assert len(alive) == 2
    command("run model later.csv -o second.csv --again")
    assert not list(Path().glob("*.draft"))


def test_two_runs_at_once_take_turns(later):
    line = "run model later.csv --again -o"
    with started(f"{line} out0.csv") as (first, _), started(f"{line} out1.csv") as (second, _):
        assert [status(first), status(second)] == [0, 0]
    rows = pd.concat(map(pd.read_csv, ["out0.csv", "out1.csv"]))["row"]
    assert sorted(rows) == list(range(2 * len(later)))
    asked = pd.concat(map(pd.read_csv, Path().glob("model-to-label*")))["row"]
    assert sorted(asked) == load("model").waiting_.tolist()
