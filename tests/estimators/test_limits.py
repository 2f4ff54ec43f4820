import numpy as np
import pytest

from deap_cmgp import CMGPClassifier, StreamClassifier, XCSClassifier


@pytest.mark.parametrize("kind", [CMGPClassifier, StreamClassifier, XCSClassifier])
def test_too_many_columns_or_classes_are_refused(kind):
    with pytest.raises(ValueError, match="10,001 columns are more than the limit of 10,000"):
        kind().fit(np.zeros((4, 10_001)), [0, 1, 0, 1])
    with pytest.raises(ValueError, match="1001 classes are more than the limit of 1000"):
        kind().fit(np.zeros((100_100, 1)), np.arange(100_100) % 1001)
