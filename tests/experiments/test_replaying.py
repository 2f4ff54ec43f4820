import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from deap_cmgp.data import TableReader
from deap_cmgp.experiments import BlockScore, replay

#         sample |  x  |  y  | x again
BLOCKS = "ttt" + "xxxx" + "yyy" + "xx"
LABELS = "ab-" + "aabb" + "aa-" + "ab"
GUESSES = "aaa" + "aaab" + "abb" + "ba"


class Scripted:
    """Predicts the `guess` column. At row 5 it raises an alarm and asks for rows 3 to 6."""

    def fit(self, X, y):
        self.sample, self.seen, self.answers = (list(X.columns), list(y)), 0, None

    def run(self, X, oracle):
        rows = range(self.seen, self.seen + len(X))
        self.seen += len(X)
        alarms = [SimpleNamespace(row=np.int64(5), features=("guess",))] if 6 in rows else []
        requested = np.arange(3, 7) if alarms else np.array([], dtype=int)
        if alarms:
            self.answers = list(oracle(requested))
        return SimpleNamespace(
            predictions=X["guess"].to_numpy(),
            confidence=np.ones(len(X)),
            novelty=np.zeros(len(X)),
            requested=requested,
            alarms=alarms,
            retrains=np.array([7] if 7 in rows else [], dtype=int),
        )


def frame_of(labels=LABELS, blocks=BLOCKS):
    cells = {"guess": list(GUESSES), "label": list(labels), "block": list(blocks)}
    return pd.DataFrame(cells).replace("-", None)


@pytest.fixture
def chunks(tmp_path):
    def read(size=100, **cells):
        frame_of(**cells).to_csv(tmp_path / "stream.csv", index=False)
        with TableReader(
            tmp_path / "stream.csv", label="label", aside=["block"], chunk_rows=size
        ) as reader:
            yield from reader

    return read


@pytest.mark.parametrize(("size", "step"), [(100, 100), (1, 100), (5, 100), (100, 2)])
def test_a_hand_worked_stream_however_it_is_cut(chunks, size, step):
    model = Scripted()
    report = replay(model, chunks(size), block="block", step=step)
    assert model.sample == (["guess"], ["a", "b"])
    assert model.answers == ["b", "a", "a", None]
    assert report.blocks == [
        BlockScore("x", start=0, rows=4, detection_rate=0.75, labels=1, alarms=0, retrains=0),
        BlockScore("y", start=4, rows=3, detection_rate=0.5, labels=3, alarms=1, retrains=0),
        BlockScore("x", start=7, rows=2, detection_rate=0.0, labels=0, alarms=0, retrains=1),
    ]
    assert report.detection_rate == pytest.approx(1.25 / 3)
    assert (report.label_share, report.train_rows, report.unlabelled_rows) == (4 / 9, 2, 1)


def test_a_frame_gives_the_same_report_as_its_file(chunks):
    model = Scripted()
    report = replay(model, frame_of(), block="block")
    assert model.sample == (["guess"], ["a", "b"])
    assert report.to_dict() == replay(Scripted(), chunks(), block="block").to_dict()
    with pytest.raises(ValueError, match="no column 'class'"):
        replay(model, frame_of(), label="class", train=3)
    with pytest.raises(ValueError, match="no rows"):
        replay(model, frame_of()[:0], train=3)


def test_the_report_as_json_and_as_a_frame(chunks):
    report = replay(Scripted(), next(chunks()), block="block")
    document = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert document["alarms"] == [{"row": 5, "features": ["guess"]}]
    assert (document["retrains"], document["retrain_rows"], document["labels"]) == (1, [7], 4)
    frame = report.to_frame()
    assert "".join(frame["block"]) == BLOCKS[3:]
    assert "".join(frame["prediction"]) == GUESSES[3:]
    assert frame["row"][frame["requested"]].tolist() == [3, 4, 5, 6]


@pytest.mark.parametrize("size", [2, 3, 100])
def test_train_takes_so_many_rows_and_leaves_one_block(chunks, size):
    report = replay(Scripted(), chunks(size), train=3)
    assert [(block.name, block.rows) for block in report.blocks] == [("stream", 9)]
    assert report.detection_rate == pytest.approx((3 / 5 + 1 / 3) / 2)


def test_a_block_with_no_labels_is_left_out_of_the_mean(chunks):
    report = replay(Scripted(), chunks(labels="ab-" + "aabb" + "---" + "ab"), block="block")
    assert [block.detection_rate for block in report.blocks] == [0.75, None, 0]
    assert report.detection_rate == 0.375


def test_a_chunk_is_streamed_before_the_next_is_read(chunks):
    streamed, streamed_when_read = [0], []

    def reader():
        for chunk in chunks(size=3):
            streamed_when_read.append(streamed[-1])
            yield chunk

    replay(Scripted(), reader(), train=3, progress=streamed.append)
    assert streamed_when_read == [0, 0, 3, 6]
    assert streamed[-1] == 9


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        ({}, {}, "either block or train"),
        ({}, {"block": "block", "train": 3}, "either block or train"),
        ({}, {"train": 0}, "train must be at least 1"),
        ({}, {"train": 12}, "takes all 12 rows"),
        ({}, {"block": "phase"}, "'phase' was not set aside"),
        ({"labels": "---" + LABELS[3:]}, {"train": 3}, "has no labels"),
        ({"labels": "ab" + "-" * 10}, {"train": 3}, "nothing can be scored"),
        ({"blocks": "tttx-xxyyyxx", "size": 2}, {"block": "block"}, "row 5 has no block name"),
    ],
)
def test_errors_name_their_cause(chunks, table, settings, message):
    with pytest.raises(ValueError, match=message):
        replay(Scripted(), chunks(**table), **settings)
