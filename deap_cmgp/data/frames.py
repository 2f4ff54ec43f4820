"""Any library's frame as a flat DataFrame, with its columns under a model's names."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from deap_cmgp.data.cells import as_text, find_names, flattened


def as_table(X: Any) -> Any:
    """Return a pandas, Polars or Arrow frame as a flat DataFrame, and other rows as an array."""
    if sparse.issparse(X):
        raise TypeError("sparse input is not supported: convert it with X.toarray()")
    if not isinstance(X, pd.DataFrame | np.ndarray) and nw.dependencies.is_into_dataframe(X):
        columns = nw.from_native(X, eager_only=True).iter_columns()
        X = pd.concat([pd.Series(_cells_of(c), name=c.name) for c in columns], axis=1)
    table = _flat(X) if isinstance(X, pd.DataFrame) else np.asarray(X)
    if isinstance(table, np.ndarray) and table.dtype.kind in "US":
        table = np.asarray(X, object)  # Otherwise the numbers in a list of rows become text.
    if table.ndim != 2:
        raise ValueError(
            f"X must be a table of rows and columns, but its shape is {table.shape}. "
            "Reshape your data with X.reshape(-1, 1) for one column, or (1, -1) for one row."
        )
    return table


def _cells_of(column: nw.Series[Any]) -> Any:
    if column.dtype in (nw.Categorical, nw.Enum):
        return pd.Categorical(column.to_list())
    # NumPy would make floats of whole numbers beside a gap, and drop a time's zone.
    is_lossy = (column.dtype.is_integer() and column.null_count()) or column.dtype == nw.Datetime
    if is_lossy or column.dtype.is_nested():
        return pd.array(column.to_list(), object)
    return column.to_numpy()


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a column for each name within a column of dicts, and lists as text."""
    parts: dict[int, Any] = {}
    for i in (i for i, kind in enumerate(frame.dtypes) if kind.type in (np.object_, list, dict)):
        column = frame.iloc[:, i]
        cells = column.to_numpy(object)
        filled = (c for c in cells if c is not pd.NA and not isinstance(c, float | None))
        if isinstance(first := next(filled, None), Mapping):
            rows = [flattened({column.name: c}) if isinstance(c, Mapping) else {} for c in cells]
            parts[i] = _flat(pd.DataFrame(rows, frame.index))
        elif isinstance(first, list | np.ndarray):
            parts[i] = pd.Series(list(map(as_text, cells)), frame.index, object, column.name)
    if not parts:
        return frame
    flat = pd.concat([parts.get(i, c) for i, (_, c) in enumerate(frame.items())], axis=1)
    flat.attrs["nested"] = [frame.columns[i] for i, part in parts.items() if part.ndim == 2]
    return flat


def with_nested(frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Return a flat frame with all those of the `names` that lie within one of its columns."""
    parents = {name.partition(".")[0] for name in names if "." in name} - {*names}
    empty = [name for name in parents if name in frame and frame[name].isna().all()]
    if not (nested := (parents & {*frame.attrs.get("nested", ())}) | {*empty}):
        return frame
    wanted = [name for name in names if name in frame or name.partition(".")[0] in nested]
    return frame.reindex(columns=[*wanted, *frame.columns.difference([*wanted, *empty])])


def renamed(frame: pd.DataFrame, names: list[str], unused: list[str]) -> pd.DataFrame:
    """Return a flat frame whose columns are spelled as in `names`, without the `unused` ones."""
    if frame.columns.tolist() == names:
        return frame
    frame, known = with_nested(frame, names), (*names, *unused)
    given = list(map(str, frame))
    for i, name in enumerate(given):  # pandas calls a repeated column a.1, and our reader a (2).
        twin = re.fullmatch(r"(.*)\.([1-9])", name)
        if twin and name not in known and twin[1] in given:
            given[i] = f"{twin[1]} ({int(twin[2]) + 1})"
    ours = {own: name for name, own in find_names(known, tuple(given)).items()}
    frame = frame.set_axis([ours.get(name, name) for name in given], axis=1)
    return frame.loc[:, ~frame.columns.isin(set(unused) - set(names))]
