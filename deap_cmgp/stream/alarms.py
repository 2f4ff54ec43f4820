"""What a detector reports."""

from typing import NamedTuple

Cell = float | str | None


class Move(NamedTuple):
    """How one column differs between the rows that raised an alarm and the usual ones.

    Attributes:
        column: Its name.
        before: Its median in the alarm's `usual_rows`, or its commonest category. None is a gap.
        after: Its typical value where it moved. One of the alarm's `examples` has this value.
    """

    column: str
    before: Cell
    after: Cell

    def __str__(self) -> str:
        return f"{self.column} went from {_in_words(self.before)} to {_in_words(self.after)}"


class Alarm(NamedTuple):
    """A change was detected.

    Attributes:
        row: The row at which the alarm fired. The change began at or before it.
        cause: Which test fired.
        features: The columns that moved most, where the detector can tell.
        moves: Their values before and after.
        examples: The numbers of a few rows that show the change.
        usual_rows: The first and last of the rows that give the values before. It is empty if the
            stream has only begun, and the labelled rows give them.
    """

    row: int
    cause: str
    features: tuple[str, ...] = ()
    moves: tuple[Move, ...] = ()
    examples: tuple[int, ...] = ()
    usual_rows: tuple[int, ...] = ()

    def __str__(self) -> str:
        what = "; ".join(map(str, self.moves)) or ", ".join(self.features) or self.cause
        usual = usual_rows_text(self.usual_rows)
        notes = [f"see rows {', '.join(map(str, self.examples))}"] * bool(self.examples)
        notes += [f"the earlier values are typical of {usual}"] * bool(self.moves)
        return f"Alarm at row {self.row}: {what}" + f" ({'; '.join(notes)})" * bool(notes)


def usual_rows_text(span: tuple[int, ...]) -> str:
    """Return an alarm's `usual_rows` in words."""
    return "rows {} to {}".format(*span) if span else "the labelled rows"


def _in_words(cell: Cell) -> str:
    if cell is None or isinstance(cell, str):
        return "a gap" if cell is None else repr(cell)
    return f"{cell:.0f}" if 1e3 <= abs(cell) < 1e15 else f"{cell:.4g}"
