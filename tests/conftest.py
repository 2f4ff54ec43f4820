import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_home():
    """The folder of real data, which is never committed."""
    if not os.environ.get("DEAP_CMGP_DATA"):
        pytest.skip("needs real data: set DEAP_CMGP_DATA to its folder")
    return Path(os.environ["DEAP_CMGP_DATA"])
