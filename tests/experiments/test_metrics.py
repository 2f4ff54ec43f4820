import numpy as np
import pytest
from sklearn.metrics import multilabel_confusion_matrix, precision_recall_fscore_support

from deap_cmgp.experiments import class_scores, detection_rate, rolling_detection_rate


def test_detection_rate_weighs_each_class_alike():
    assert detection_rate(["normal"] * 9 + ["attack"], ["normal"] * 10) == 0.5


def test_a_class_that_is_only_predicted_has_no_recall_to_average():
    assert detection_rate(list("aaaa"), list("aaab")) == 0.75
    _, b = class_scores(list("aaaa"), list("aaab"))
    assert (b.rows, b.recall, b.precision, b.false_positives) == (0, None, 0, 1)


def test_counts_are_whole_numbers_even_if_no_row_is_right():
    assert [repr((s.rows, s.false_positives)) for s in class_scores(["a"], ["b"])] == [
        "(1, 0)",
        "(0, 1)",
    ]


def test_a_class_that_is_never_predicted_has_no_precision():
    _, b = class_scores(list("aab"), list("aaa"))
    assert (b.recall, b.precision) == (0, None)


@pytest.mark.parametrize("gap", [None, np.nan])
def test_a_row_with_no_label_is_neither_a_class_nor_a_false_positive(gap):
    (a,) = class_scores(["a", gap, gap], ["a", "a", "b"])
    assert (a.label, a.precision, a.false_positives) == ("a", 1, 0)
    assert detection_rate([gap], ["a"]) is None


@pytest.mark.parametrize("seed", range(5))
def test_class_scores_agree_with_scikit_learn(seed):
    labels, predictions = np.random.default_rng(seed).integers(4, size=(2, 200))
    precision, recall, _, rows = precision_recall_fscore_support(labels, predictions)
    confusion = multilabel_confusion_matrix(labels, predictions)
    scores = class_scores(labels, predictions)
    assert [score.rows for score in scores] == sorted(rows, reverse=True)
    for score in scores:
        negatives, false_positives = confusion[score.label, 0]
        assert score.recall == pytest.approx(recall[score.label])
        assert score.precision == pytest.approx(precision[score.label])
        assert score.false_positives == false_positives
        assert score.false_positive_rate == false_positives / (negatives + false_positives)
    assert detection_rate(labels, predictions) == pytest.approx(recall.mean())


def test_rolling_rate_looks_back_and_ends_at_the_last_row():
    labels = ["a", "b", None, None, "a", "b", "a"]
    rows, rates = rolling_detection_rate(labels, list("abaabbb"), window=2, step=2)
    assert rows.tolist() == [2, 4, 6, 7]
    np.testing.assert_array_equal(rates, [1, np.nan, 0.5, 0.5])


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="one prediction for each label"):
        detection_rate(["a", "b"], ["a"])
    with pytest.raises(ValueError, match="window and step"):
        rolling_detection_rate(["a"], ["a"], window=0)
