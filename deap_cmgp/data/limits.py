"""The largest tables that are taken, by the reader and by the estimators alike."""

MAX_COLUMNS = 10_000
MAX_CLASSES = 1_000


def require_room(n_columns: int) -> None:
    """Raise if that is too many columns."""
    if n_columns > MAX_COLUMNS:
        raise ValueError(f"{n_columns:,} columns are more than the limit of {MAX_COLUMNS:,}")
