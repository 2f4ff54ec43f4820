"""What the pictures share."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
else:
    Axes = Any  # matplotlib is slow to import, so that waits until something is drawn.

# Okabe and Ito's colour-blind-safe palette. Each series also has a shape of its own.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, VERMILION, GREEN = COLOURS[:3]
GREY = "#999999"
MARKERS = "o^sDvPX*"


def series(number: int) -> dict[str, Any]:
    """Return the colour and marker of a series. No two of the first 56 have both the same."""
    return {"color": COLOURS[number % len(COLOURS)], "marker": MARKERS[number % len(MARKERS)]}


def hatched(number: int) -> dict[str, Any]:
    """Return the colour and hatching of a series of bars."""
    return {"color": series(number)["color"], "hatch": ("", "//", "..")[number % 3]}


def legend_below(ax: Axes) -> None:
    """Put the legend in a row under the axes."""
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=3, frameon=False)


def axes(ax: Axes | None, inches: tuple[float, float] = (6.4, 4.2)) -> Axes:
    """Return `ax`, or that of a new figure."""
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=inches, layout="constrained")
    ax.set_axisbelow(True)
    return ax


def shortened(name: Any, letters: int) -> str:
    """Return a name on one line of so many letters, or nothing if too little would be left."""
    text = " ".join(str(name).split())
    if len(text) <= letters:
        return text
    return text[: letters - 1] + "…" if letters > 3 else ""


def as_text(name: Any, letters: int = 30) -> str:
    """Return a user's name so that matplotlib neither typesets it nor drops it from a legend."""
    text = shortened(name, letters).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text
