"""A rule's condition on one column, in words. One that excludes nothing is the empty string."""

from math import ceil, inf, isfinite, log10


def interval_text(name: str, least: float, most: float, spread: float = inf) -> str:
    """Return a condition on a number, whose column's values lie about `spread` apart.

    >>> interval_text("age", 18, inf), interval_text("depth", 1000.00025, inf, 0.01)
    ('age >= 18', 'depth >= 1000.00025')
    """
    width = min(spread, most - least or inf)
    low, high = (_end_text(end, width) for end in (least, most))
    if isfinite(least) and isfinite(most):
        return f"{low} <= {name} <= {high}"
    if isfinite(least):
        return f"{name} >= {low}"
    return f"{name} <= {high}" if isfinite(most) else ""


def _end_text(end: float, width: float) -> str:
    """Return six digits, or more where that would be off by over a thousandth of `width`."""
    needed = 4 + ceil(log10(abs(end) / width)) if 0 < width < abs(end) < inf else 0
    whole = len(f"{abs(end):.0f}") if abs(end) < 1e15 else 0  # These need no exponent.
    return f"{end:.{min(max(6, needed, whole), 17)}g}"


def set_text(name: str, admitted: dict[str, bool]) -> str:
    """Return a condition on a category. The last of `admitted` stands for all unlisted ones.

    >>> set_text("protocol", {"tcp": True, "udp": False, "any other": True})
    'protocol not in {udp}'
    """
    inside = list(admitted.values())
    negate = inside[-1] and sum(inside) > len(inside) / 2
    listed = ", ".join(value for value, is_inside in admitted.items() if is_inside != negate)
    return "" if all(inside) else f"{name} {'not in' if negate else 'in'} {{{listed}}}"
