import numpy as np
import pandas as pd
import pytest

from deap_cmgp.data import SCENARIOS, compose, load_scenario
from deap_cmgp.data.sources import recipes
from deap_cmgp.data.sources.composer import rows_needed

X, KINDS = pd.DataFrame({"id": range(30)}), ["web"] * 20 + ["scan"] * 6 + ["leak"] * 4
RECIPE = {
    "train": {"normal": {"web": 8}, "attack": {"scan": 3}},
    "later": {"normal": {"web": 12}, "attack": {"scan": 3, "leak": 2}},
}


def test_a_stream_follows_its_recipe_and_uses_no_row_twice():
    stream = compose(X, KINDS, RECIPE)
    found = stream.assign(kind=np.array(KINDS)[stream["id"]]).value_counts(
        ["block", "label", "kind"]
    )
    assert found.to_dict() == {
        (block, label, kind): rows
        for block, classes in RECIPE.items()
        for label, kinds in classes.items()
        for kind, rows in kinds.items()
    }
    assert stream["id"].is_unique
    assert stream["block"].tolist() == ["train"] * 11 + ["later"] * 17
    assert not stream["label"][11:].is_monotonic_decreasing
    assert stream.equals(compose(X, KINDS, RECIPE))
    assert not stream.equals(compose(X, KINDS, RECIPE, seed=1))


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ({"a": {"normal": {"web": 15}}, "b": {"normal": {"web": 6}}}, "21 rows of 'web'.* are 20"),
        ({"a": {"normal": {"wbe": 1}}}, "'wbe', and there are 0"),
        ({"a": {"normal": 5}}, "must have the form"),
        ({"a": {"normal": {"web": 0.5}}}, "whole numbers"),
        ({}, "no blocks"),
    ],
)
def test_a_bad_recipe_is_refused_by_name(recipe, cause):
    with pytest.raises(ValueError, match=cause):
        compose(X, KINDS, recipe)


@pytest.mark.parametrize(
    ("names", "sizes"),
    [
        (["SPS", "SPS_STAND_IN"], [1000] + [2000] * 5),
        (["SPS_NIMS", "SPS_NIMS_STAND_IN"], [1000] + [3000] * 5),
        (["KDD"], [1000, 3000, 4000, 3000, 3000, 4000]),
    ],
)
def test_the_recipes_have_the_thesis_s_block_sizes(names, sizes):
    for name in names:
        assert [
            rows_needed({0: block}).total() for block in getattr(recipes, name).values()
        ] == sizes


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_real_sources_fill_the_recipes(name, data_home):
    title, stream = load_scenario(name, data_home=data_home, download=False)
    assert ("stand-in" in title) == (name != "kdd")
    assert stream["block"].nunique() == 6
    assert stream.shape[1] - 2 == {"sps": 23, "sps-nims": 22, "kdd": 41}[name]
