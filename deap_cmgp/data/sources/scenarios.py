"""The thesis's scenarios, composed from whichever source data is on this machine."""

import os

import numpy as np
import pandas as pd

from deap_cmgp.data.reading.tables import read_table
from deap_cmgp.data.sources import recipes
from deap_cmgp.data.sources.composer import compose
from deap_cmgp.data.sources.downloads import Folder, find, folders
from deap_cmgp.data.sources.kdd99 import load_kdd99

SCENARIOS = ("sps", "sps-nims", "kdd")

_VPN = (
    "sources/iscx-vpn-b-15s.arff.gz",
    "the 15-second ARFF file of scenario B of ISCX VPN-nonVPN 2016, from the Canadian Institute "
    "for Cybersecurity",
)
_NIMS = "sources/nims-cleaned.csv.gz", "the NIMS NetMate flows, from projects.cs.dal.ca/projectx"


def load_scenario(
    name: str,
    *,
    ucis: str | os.PathLike[str] | None = None,
    seed: int = 0,
    data_home: Folder = None,
    download: bool = True,
) -> tuple[str, pd.DataFrame]:
    """Return a scenario's title, which says if it is a stand-in, and its stream.

    Args:
        name: One of `SCENARIOS`.
        ucis: A table of the real flows for `"sps"` and `"sps-nims"`. Its column `kind` holds
            `ssl`, `skype` and `p2p`; for `"sps-nims"`, also `http`, `nims-http` and `nims-ssl`.
        seed: Decides which rows are drawn.
        data_home: As for `load_kdd99`.
        download: Whether to download KDD'99 if it is not there. The other sources never are.

    Raises:
        OSError: The source is missing. The message says how to get it.
    """
    if name not in SCENARIOS:
        raise ValueError(f"name must be one of {', '.join(SCENARIOS)}, got {name!r}")
    if name == "kdd":
        X, attacks = load_kdd99(categories=False, data_home=data_home, download=download)
        return "KDD'99", compose(X, attacks, recipes.KDD, seed)
    if ucis is not None:
        flows = read_table(ucis, label="kind")
        kinds = pd.Series(flows.labels).str.lower()
        recipe = recipes.SPS if name == "sps" else recipes.SPS_NIMS
        return name.upper(), compose(flows.features, kinds, recipe, seed)
    if name == "sps":
        X, services = _read_source(*_VPN, data_home)
        kinds = pd.Series(services).replace("^VPN-.*", "VPN", regex=True)
        return "SPS stand-in", compose(X, kinds, recipes.SPS_STAND_IN, seed)
    X, services = _read_source(*_NIMS, data_home)
    return "SPS-NIMS stand-in", compose(X, services, recipes.SPS_NIMS_STAND_IN, seed)


def _read_source(path: str, origin: str, data_home: Folder) -> tuple[pd.DataFrame, np.ndarray]:
    if not (found := find(path, data_home)):
        raise FileNotFoundError(f"Get {origin}, and save it as {folders(data_home)[0] / path}")
    table = read_table(found, label=-1)
    return table.features, np.asarray(table.labels)
