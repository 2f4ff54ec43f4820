"""Reading tables, encoding them as numbers, and generating streams."""

from deap_cmgp.data.encoding.columns import Columns
from deap_cmgp.data.encoding.encoder import Encoder
from deap_cmgp.data.encoding.unit_scaling import UnitScaler
from deap_cmgp.data.limits import MAX_CLASSES, MAX_COLUMNS
from deap_cmgp.data.reading.chunks import Table, concat_features
from deap_cmgp.data.reading.source import MAX_LINE_LENGTH
from deap_cmgp.data.reading.tables import TableReader, read_table
from deap_cmgp.data.reading.writing import protect_cell, restore_cell, write_csv
from deap_cmgp.data.sources.composer import Recipe, compose
from deap_cmgp.data.sources.downloads import RemoteFile, fetch, find
from deap_cmgp.data.sources.drift import DRIFTS, DriftingStream, drifting_stream
from deap_cmgp.data.sources.generators import synthetic_flows
from deap_cmgp.data.sources.kdd99 import (
    KDD99_CLASSES,
    KDD99_COSTS,
    KDD99_FILES,
    kdd99_cost,
    load_kdd99,
)
from deap_cmgp.data.sources.scenarios import SCENARIOS, load_scenario

__all__ = [
    "DRIFTS",
    "KDD99_CLASSES",
    "KDD99_COSTS",
    "KDD99_FILES",
    "MAX_CLASSES",
    "MAX_COLUMNS",
    "MAX_LINE_LENGTH",
    "SCENARIOS",
    "Columns",
    "DriftingStream",
    "Encoder",
    "Recipe",
    "RemoteFile",
    "Table",
    "TableReader",
    "UnitScaler",
    "compose",
    "concat_features",
    "drifting_stream",
    "fetch",
    "find",
    "kdd99_cost",
    "load_kdd99",
    "load_scenario",
    "protect_cell",
    "read_table",
    "restore_cell",
    "synthetic_flows",
    "write_csv",
]
