import numpy as np
import pytest
from scipy.stats import ks_2samp
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from deap_cmgp.data import DRIFTS, drifting_stream


def blocks(kind, seed=0, **settings):
    table, _ = drifting_stream(kind, seed, block_rows=800, **settings)
    return [
        (block.drop(columns=["label", "block"]), block["label"])
        for _, block in table.groupby("block", sort=False)
    ]


def scores(kind, seed=0):
    train, *later = blocks(kind, seed)
    model = KNeighborsClassifier().fit(*train)
    return [model.score(*block) for block in later]


@pytest.mark.parametrize("kind", DRIFTS)
def test_changes_are_where_blocks_start_and_a_seed_repeats(kind):
    table, changes = drifting_stream(kind, 3, n_changes=4, block_rows=50, train_rows=20)
    names = table["block"].to_numpy()[20:]
    assert changes == (np.flatnonzero(names[1:] != names[:-1]) + 1).tolist() == [50, 100, 150, 200]
    assert table.equals(drifting_stream(kind, 3, n_changes=4, block_rows=50, train_rows=20).table)


def test_only_labels_change():
    assert scores("labels") == pytest.approx([1, 0.75, 0.5], abs=0.05)
    _, (before, _), (after, _), _ = blocks("labels")
    assert min(ks_2samp(before[column], after[column]).pvalue for column in before) > 0.001


def test_a_concept_recurs_and_a_class_joins():
    assert scores("recurring")[::2] == pytest.approx([1, 1], abs=0.01)
    assert [y.nunique() for _, y in blocks("new-class")] == [2, 2, 3, 4]


@pytest.mark.parametrize(
    ("kind", "shares"), [("abrupt", [0.25] * 4), ("gradual", [0.06, 0.19, 0.25, 0.25])]
)
def test_a_quarter_of_the_rows_move_at_once_or_over_half_a_block(kind, shares):
    (X0, y0), _, (X, _), _ = blocks(kind, n_features=20)
    distances, _ = KNeighborsClassifier(1).fit(X0, y0).kneighbors(X)
    assert (distances > 7).reshape(4, -1).mean(axis=1) == pytest.approx(shares, abs=0.08)


def test_stagger_s_rules():
    _, (X1, y1), (X2, y2), (X3, y3) = blocks("stagger")
    assert (y1 == X1.eval("size == 'small' and colour == 'red'")).all()
    assert (y2 == X2.eval("colour == 'green' or shape == 'circle'")).all()
    assert (y3 == X3["size"].isin(["medium", "large"])).all()


def test_the_hyperplane_turns_by_45_degrees():
    _, *later = blocks("hyperplane")
    normals = [LogisticRegression(C=1e4).fit(X[400:], y[400:]).coef_[0] for X, y in later]
    first, second, third = (normal / np.linalg.norm(normal) for normal in normals)
    assert [first @ second, first @ third] == pytest.approx([0.707, 0], abs=0.05)
